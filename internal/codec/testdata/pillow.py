"""Prints, as a line of JSON for each path on standard input, checksums of the planes that Pillow decodes."""

import json
import sys
import warnings
import zlib

import numpy as np
from PIL import Image, ImageOps


def checksum(planes):
    crc = 0
    for plane in planes:
        crc = zlib.crc32(plane.tobytes(), crc)
    return crc


def describe(path):
    with open(path, "rb") as file:
        image = ImageOps.exif_transpose(Image.open(file))
    indices = None
    if image.mode in ("1", "L", "LA", "P", "I;16", "I;16B"):
        values = np.array(image.getchannel(0) if image.mode == "LA" else image)
        if image.mode == "1":
            values = values.view(np.uint8) != 0
        if values.max() <= 255:
            indices = checksum([values.astype(np.uint8)])
        if image.mode.startswith("I;16"):  # convert would clip
            image = Image.fromarray((values >> 8).astype(np.uint8))
    rgb = image.convert("RGB")
    return {
        "Size": {"X": rgb.width, "Y": rgb.height},
        "RGB": checksum(rgb.split()),
        "Gray": checksum([rgb.convert("L")]),
        "Indices": indices,
    }


warnings.simplefilter("ignore")
for line in sys.stdin:
    try:
        print(json.dumps(describe(line.rstrip("\n"))), flush=True)
    except (OSError, SyntaxError, ValueError) as error:
        print(json.dumps({"Error": repr(error)}), flush=True)
