device: cpu
batch_size: 4
seed: 7
source: {op: file_list, files: list.txt, shuffle: true, subset: 0.9}
graph:
  - op: decode_image
  - {op: random_resized_crop, size: 8}
  - {op: flip, p: 0.5}
  - {op: normalize, mean: [0.5, 0.5, 0.5], std: [0.25, 0.25, 0.25]}
outputs: [image, label]
