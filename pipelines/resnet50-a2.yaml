# The data side of timm's A2 recipe, from "ResNet strikes back". It trains on 2048 images a step,
# over all ranks, with binary cross-entropy on the soft labels.
name: resnet50-a2
params:
  data: ../testdata/images
  classes: 1000
batch_size: 64
source:
  op: image_folder
  root: ${data}
  shuffle: true
  repeat: 3 # repeated augmentation
graph:
  - op: decode_image
  - op: one_of # timm's random interpolation
    choices:
      - {op: random_resized_crop, size: 224, interpolation: bilinear}
      - {op: random_resized_crop, size: 224, interpolation: bicubic}
  - op: flip
    p: 0.5
  - op: rand_augment
    timm: rand-m7-mstd0.5-inc1
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
  - op: one_hot
    classes: ${classes}
  - op: one_of
    choices:
      - {op: mixup, alpha: 0.1, pairing: flip}
      - {op: cutmix, alpha: 1, pairing: flip}
outputs: [image, label]
