batch_size: 4
device: cpu
source:
  op: image_folder
  root: ../../testdata/images
  epoch_size: 4
graph:
  - op: decode_image
  - op: center_crop
    size: 8
  - op: lift
    most: 20
  - op: brightest
outputs: [image, peak]
