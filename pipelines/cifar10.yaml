# The usual CIFAR-10 training recipe, for a folder of 32x32 images.
name: cifar10
params:
  data: ../testdata/tiny
batch_size: 128
source:
  op: image_folder
  root: ${data}
  shuffle: true
graph:
  - op: decode_image
  - op: random_crop
    size: 32
    padding: 4
  - op: flip
    p: 0.5
  - op: normalize
    mean: [0.4914, 0.4822, 0.4465]
    std: [0.2470, 0.2435, 0.2616]
outputs: [image, label]
