"""Compares batches that `stoker run --out` wrote with torchvision on Pillow.

Reads a JSON list of cases on standard input, and prints each one's distance from torchvision as a JSON list.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torchvision import datasets
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional


def rows(folder):
    for path in sorted(Path(folder).glob("*.npz")):
        with np.load(path, allow_pickle=False) as archive:
            batch = dict(archive)
        assert batch["valid"].dtype == bool and batch["index"].dtype == np.int64
        for row in range(len(batch["key"])):
            yield {name: array[row] for name, array in batch.items()}


def normalized(image, mean, std):
    return functional.normalize(functional.pil_to_tensor(image).float().div(255), mean, std)


def reduced(path, side):
    image = Image.open(path)
    image.draft(None, (side, side))
    return ImageOps.exif_transpose(image).convert("RGB")


def evaluate(case, key):
    path = Path(case["Data"], key)
    stored = Image.open(path)
    upright = ImageOps.exif_transpose(stored).convert("RGB")
    return eval(case["Python"], globals() | {"path": path, "stored": stored, "im": upright, "F": functional, "v2": v2})


def levels(case):
    """The largest difference of an element."""
    differences = []
    for row in rows(case["Out"]):
        got, want = row["image"], np.asarray(evaluate(case, row["key"]))
        assert (got.shape, got.dtype) == (want.shape, want.dtype), (case, row["key"], got.shape, got.dtype, want.shape)
        differences.append(np.abs(got.astype(float) - want).max())
    return max(differences)


def distribution(case):
    """The largest Kolmogorov-Smirnov distance among features of the crop. Pixels hold their own coordinates."""

    def features(images):
        images = np.stack(images).astype(int)
        (left, top), (right, bottom) = images[:, 0, 0, :2].T, images[:, -1, -1, :2].T
        width, height = right - left + 1, bottom - top + 1
        return left, top, right, bottom, width, height, width * height, left * top, images.sum((1, 2, 3))

    samples = list(rows(case["Out"]))
    transform, image = (
        evaluate(case, samples[0]["key"]),
        Image.open(Path(case["Data"], samples[0]["key"])).convert("RGB"),
    )
    torch.manual_seed(0)
    ours, theirs = (
        features([row["image"] for row in samples]),
        features([np.asarray(transform(image)) for _ in samples]),
    )
    return furthest_apart(ours, theirs)


def furthest_apart(ours, theirs):
    """The largest Kolmogorov-Smirnov distance between two lists of features, each with equally many values."""
    distances = []
    for a, b in zip(ours, theirs, strict=True):
        values = np.union1d(a, b)
        below = [np.searchsorted(np.sort(side), values, "right") for side in (a, b)]
        distances.append(np.abs(below[0] - below[1]).max() / len(a))
    return max(distances)


def listing(case):
    """The number of places where the path or the label is not ImageFolder's."""
    ours = [(str(Path(case["Data"], row["key"])), row["label"]) for row in rows(case["Out"])]
    return sum(a != b for a, b in zip(ours, datasets.ImageFolder(case["Data"]).samples, strict=True))


def main(names):
    """Measures the cases. Another script passes its own names, for their measures and expressions to use."""
    globals().update(names)
    torch.set_num_threads(1)
    print(json.dumps([float(globals()[case["Measure"]](case)) for case in json.load(sys.stdin)]))


if __name__ == "__main__":
    main({})
