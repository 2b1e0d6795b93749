# The usual ImageNet training recipe.
name: imagenet-train
params:
  data: ../testdata/images
batch_size: 64
source:
  op: image_folder
  root: ${data}
  shuffle: true
graph:
  - op: decode_image
  - op: random_resized_crop
    size: 224
  - op: flip
    p: 0.5
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
outputs: [image, label]
