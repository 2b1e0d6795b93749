# The usual ImageNet evaluation recipe.
name: imagenet-val
params:
  data: ../testdata/images
batch_size: 64
source:
  op: image_folder
  root: ${data}
graph:
  - op: decode_image
  - op: resize
    size: 256
  - op: center_crop
    size: 224
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
outputs: [image, label]
