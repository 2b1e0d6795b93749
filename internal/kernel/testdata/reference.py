"""Runs each case on standard input through Pillow and torchvision, and prints the tensors' bytes."""

import base64
import json
import sys

import torch
from PIL import Image
from torchvision.transforms import functional as F

FILL = (7, 255, 130)


def resize(image, width, height, resample):
    # To save time Pillow takes columns first for some shapes: in 12.3 very tall
    # ones, and in 13 all those that lose mostly height. Keep it to rows first.
    tall = image.height > 100 * image.width
    if tall or image.height - height > 2 * (image.width - width):
        image = image.resize((width, image.height), resample)
    return image.resize((width, height), resample)


def apply(image, step):
    values, fill = step["Values"], FILL[: len(image.getbands())]
    match step["Op"], step["Sizes"]:
        case "crop", box:
            return image.crop(box)
        case "resize", size:
            return resize(image, *size, Image.Resampling[step["Mode"].upper()])
        case "pad", sides:
            return F.pad(image, sides, fill, step["Mode"])
        case "hflip", _:
            return F.hflip(image)
        case "vflip", _:
            return F.vflip(image)
        case ("brightness" | "contrast" | "saturation" | "sharpness" | "hue") as op, _:
            return getattr(F, "adjust_" + op)(image, *values)
        case ("equalize" | "autocontrast") as op, _:
            return getattr(F, op)(image)
        case "solarize", [threshold]:
            return F.solarize(image, threshold)
        case "grayscale", _:
            return F.rgb_to_grayscale(image, len(image.getbands()))
        case "blur", kernel:
            return F.gaussian_blur(image, kernel, values)
        case ("affine" | "perspective") as op, size:
            method, resample = Image.Transform[op.upper()], Image.Resampling[step["Mode"].upper()]
            return image.transform(tuple(size), method, values[: 6 if op == "affine" else 8], resample, fillcolor=fill)
        case "erase", [left, top, right, bottom]:
            value = torch.tensor(fill)[:, None, None]
            return F.to_pil_image(F.erase(F.pil_to_tensor(image), top, left, bottom - top, right - left, value))


def run(case):
    mode = "RGB" if case["Channels"] == 3 else "L"
    image = Image.frombytes(mode, (case["Width"], case["Height"]), base64.b64decode(case["Pixels"]))
    for step in case["Steps"] or []:
        image = apply(image, step)
    if case["DType"] == "uint8":
        tensor = F.pil_to_tensor(image)
    else:
        tensor = F.normalize(F.to_tensor(image), case["Mean"], case["Std"]).to(getattr(torch, case["DType"]))
    if case["Layout"] == "hwc":
        tensor = tensor.permute(1, 2, 0)
    return base64.b64encode(tensor.flatten().contiguous().view(torch.uint8).numpy().tobytes()).decode()


torch.set_num_threads(1)
json.dump([run(case) for case in json.load(sys.stdin)], sys.stdout)
