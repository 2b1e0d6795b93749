"""Writes arrays into a folder, each with steps to run on it and what NumPy or torchvision makes of it."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torchvision.transforms.v2 import functional

out = Path(sys.argv[1])
random = np.random.default_rng(1)
cases = []


def case(steps, array, result, tolerance=0):
    name = len(cases)
    np.save(out / f"{name}_in.npy", array)
    np.save(out / f"{name}_out.npy", np.array(result, order="C"))
    cases.append({"Steps": steps, "DType": array.dtype.name, "Shape": array.shape, "Tolerance": tolerance})


def vision(function, array, *arguments):
    return function(torch.from_numpy(array), *arguments).numpy()


volume = random.normal(3, 50, (2, 5, 6, 7)).astype("f4")
for dtype in "u1", "i2", "f4", "f8":
    array = abs(volume).astype(dtype)
    case("{op: transpose, axes: [3, 0, -2, 1]}", array, array.transpose(3, 0, 2, 1))
    case("{op: flip, p: 1, axis: [1, -1]}", array, np.flip(array, (1, -1)))
    margins = [(0, 0), (3, 6), (2, 5), (1, 4)]
    case("{op: pad, padding: [1, 2, 3, 4, 5, 6], fill: 9}", array, np.pad(array, margins, constant_values=9))
    case("{op: cast, dtype: float16}", array, array.astype("f2"))
case("{op: transpose}", volume, volume.T)
case("{op: transpose}", volume[0, 0, 0, 0, ...], volume[0, 0, 0, 0])
case("{op: reshape, shape: [-1, 3, 7]}", np.asfortranarray(volume), volume.reshape(-1, 3, 7))
case("{op: reshape, shape: []}", volume[:1, :1, :1, :1], volume[0, 0, 0, 0])
case("{op: flip, p: 1}", volume, vision(functional.horizontal_flip, volume))
case("{op: flip, p: 1, direction: vertical}", volume, vision(functional.vertical_flip, volume))
case("{op: flip, p: 0}", volume, volume)
for index in ["1", "-1, 2, -6, 0", "..., ::-1", "None, ..., 1:3, None", ":, 9:", "0, ..., 2", "::-9, -99:99, 4:-99:-2"]:
    case(f'{{op: slice, index: "{index}"}}', volume, eval(f"volume[{index}]"))
bounds = ["", *range(-8, 9)]
for _ in range(15):
    index = ", ".join(f"{random.choice(bounds)}:{random.choice(bounds)}:{random.choice([-3, -1, 1, 2])}" for _ in "ab")
    case(f'{{op: slice, index: "{index}"}}', volume[0, 0], eval(f"volume[0, 0][{index}]"))
for size in [3], [5, 4], [9, 2], [1, 10], [8, 12]:
    case(f"{{op: center_crop, size: {size}}}", volume, vision(functional.center_crop, volume, size))
case("{op: center_crop, size: [3, -1, 1]}", volume, volume[:, 1:4, :, 3:4])
case("{op: center_crop, size: 3}", volume[0, 0, 0], volume[0, 0, 0, 2:5])
for padding in [2], [1, 3], [0, 1, 2, 3]:
    case(f"{{op: pad, padding: {padding}, fill: -0.5}}", volume, vision(functional.pad, volume, padding, -0.5))
for mode in "edge", "reflect", "symmetric":
    padded = np.pad(volume, [(0, 0), (2, 2), (1, 1), (17, 17)], mode)
    case(f"{{op: pad, padding: [17, 1, 2], padding_mode: {mode}}}", volume, padded)
    case(f"{{op: random_crop, size: [9, -1, 41], padding: [17, 1, 2], padding_mode: {mode}}}", volume, padded)

bands, mean, std = volume[0], [100, -2, 0.3, 4, 5], [50, 0.001, 3, 4, 5000]
normalized = vision(functional.normalize, bands, mean, std)
case(f"{{op: normalize, mean: {mean}, std: {std}}}", bands, normalized)
case(f"{{op: normalize, mean: {mean}, std: {std}, layout: hwc}}", bands.T.copy(), normalized.T)
whole = volume.astype("i2")
case("{op: normalize, mean: 40, std: 7, dtype: float16}", whole, ((whole.astype("f4") - 40) / 7).astype("f2"))
for axes in (-1,), (0,), (1, 2), (3, 2, 1), (0, 1, 2, 3):
    exact = volume.astype("f8")
    result = (exact - exact.mean(axes, keepdims=True)) / np.sqrt(exact.var(axes, keepdims=True) + 0.5)
    case(f"{{op: normalize, standardize: {list(axes)}, epsilon: 0.5}}", volume, result.astype("f4"), 1e-5)
case("{op: normalize, standardize: -1}", np.full((2, 9), 0.1, "f4"), np.zeros((2, 9), "f4"))
rounded = torch.from_numpy(volume).bfloat16().float().numpy()
case("{op: cast, dtype: bfloat16}, {op: cast, dtype: float32}", volume, rounded)
print(json.dumps(cases))
