# Semantic segmentation with random scales, crops and flips. Data holds the folders images and masks.
# The mask keeps its class indices, and is 255 where a small image was padded.
name: segmentation
params:
  data: ../testdata/segmentation
batch_size: 16
source:
  op: paired_folders
  images: ${data}/images
  masks: ${data}/masks
  shuffle: true
graph:
  - op: decode_image
  - op: decode_mask
    in: mask
  - op: scale_jitter
    target_size: 640
    scale_range: [0.5, 2]
  - op: random_crop
    size: 512
    pad_if_needed: true
  - op: flip
    p: 0.5
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
outputs: [image, mask]
