# DINO's multi-crop recipe: two global views, which differ in blur and solarization, and eight local ones,
# all from one decoded image.
name: dino
params:
  data: ../testdata/images
batch_size: 64
source:
  op: image_folder
  root: ${data}
  shuffle: true
graph:
  - op: decode_image

  - {op: random_resized_crop, in: image, out: global1, size: 224, scale: [0.4, 1], interpolation: bicubic}
  - &flip {op: flip, p: 0.5}
  - &jitter {op: color_jitter, p: 0.8, brightness: 0.4, contrast: 0.4, saturation: 0.2, hue: 0.1}
  - &grayscale {op: grayscale, p: 0.2}
  - {op: gaussian_blur, kernel_size: 13, sigma: [0.1, 2]}
  - &normalize {op: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}

  - {op: random_resized_crop, in: image, out: global2, size: 224, scale: [0.4, 1], interpolation: bicubic}
  - *flip
  - *jitter
  - *grayscale
  - {op: gaussian_blur, p: 0.1, kernel_size: 13, sigma: [0.1, 2]}
  - {op: solarize, p: 0.2, threshold: 128}
  - *normalize

  - op: views
    in: image
    out: local
    count: 8
    steps:
      - {op: random_resized_crop, size: 96, scale: [0.05, 0.4], interpolation: bicubic}
      - *flip
      - *jitter
      - *grayscale
      - {op: gaussian_blur, p: 0.5, kernel_size: 13, sigma: [0.1, 2]}
      - *normalize
outputs: [global1, global2, local, label]
