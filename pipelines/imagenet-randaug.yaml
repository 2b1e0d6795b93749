# ImageNet training with torchvision's RandAugment, erasing, mixup and cutmix. The labels come out soft.
name: imagenet-randaug
params:
  data: ../testdata/images
  classes: 1000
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
  - op: rand_augment
    num_ops: 2
    magnitude: 9
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
  - op: random_erasing
    p: 0.25
  - op: one_hot
    classes: ${classes}
    smoothing: 0.1
  - op: one_of
    choices:
      - {op: mixup, alpha: 0.2}
      - {op: cutmix, alpha: 1}
outputs: [image, label]
