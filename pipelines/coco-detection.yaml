# Object detection with SSD's zoom and crop. Data is laid out as COCO 2017 is.
# Rows of boxes past a sample's own have the label -1. Add masks or keypoints to outputs to get those too.
name: coco-detection
params:
  data: ../testdata/coco
  split: train2017
batch_size: 16
source:
  op: coco
  images: ${data}/${split}
  annotations: ${data}/annotations/instances_${split}.json
  crowds: false
  shuffle: true
graph:
  - op: decode_image
  - op: zoom_out
    p: 0.5
    fill: [124, 116, 104]
  - op: iou_crop
  - op: flip
    p: 0.5
  - op: resize
    size: [640, 640]
  - op: normalize
    mean: [0.485, 0.456, 0.406]
    std: [0.229, 0.224, 0.225]
  - op: pad_batch
outputs: [image, boxes, label, image_id]
