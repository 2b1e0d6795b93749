"""Runs each case on standard input through Pillow and torchvision, and prints the tensors' bytes."""

import base64
import json
import sys

import torch
from PIL import Image
from torchvision.transforms import functional as F


def resize(image, width, height, resample):
    # To save time Pillow takes columns first for some shapes: in 12.3 very tall
    # ones, and in 13 all those that lose mostly height. Keep it to rows first.
    tall = image.height > 100 * image.width
    if tall or image.height - height > 2 * (image.width - width):
        image = image.resize((width, image.height), resample)
    return image.resize((width, height), resample)


def apply(image, step):
    match step["Op"], step["Sizes"]:
        case "crop", box:
            return image.crop(box)
        case "resize", size:
            return resize(image, *size, Image.Resampling[step["Mode"].upper()])
        case "pad", sides:
            return F.pad(image, sides, tuple(step["Fill"][: len(image.getbands())]), step["Mode"])
        case "hflip", _:
            return F.hflip(image)
        case "vflip", _:
            return F.vflip(image)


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
