"""The end of imagenet-randaug and resnet50-a2 for both peers: erasing, soft labels, and mixup or cutmix.

DALI has no operator for mixing, and torchvision's copy the batch several times. This works in place, a row at a time.
"""

import math
import random

import numpy as np
from numpy.typing import NDArray

from bench.work import Recipe

CLASSES, SMOOTHING, ERASED = 1000, 0.1, 0.25
Floats = NDArray[np.float32]


def erase(image: Floats) -> None:
    _, height, width = image.shape
    for _ in range(10):
        area, ratio = height * width * random.uniform(0.02, 0.33), 0.3 * 11 ** random.random()
        rows, columns = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if rows < height and columns < width:
            top, left = random.randint(0, height - rows), random.randint(0, width - columns)
            image[:, top : top + rows, left : left + columns] = 0
            return


def mixup(images: Floats) -> float:
    weight = random.betavariate(0.2, 0.2)
    before, own = images[-1] * (1 - weight), np.empty_like(images[0])
    for image in images:
        np.multiply(image, 1 - weight, out=own)
        image *= weight
        image += before
        before, own = own, before
    return weight


def cutmix(images: Floats) -> float:
    half = math.sqrt(1 - random.betavariate(1, 1)) / 2

    def span(length: int) -> slice:
        centre, reach = random.randrange(length), int(half * length)
        return slice(max(centre - reach, 0), centre + reach)

    boxes = images[:, :, span(images.shape[2]), span(images.shape[3])]
    boxes[:] = np.roll(boxes, 1, axis=0)
    return 1 - boxes.size / images.size


def erase_and_mix(images: Floats, labels: NDArray[np.integer]) -> tuple[Floats, Floats]:
    for image in images:
        if random.random() < ERASED:
            erase(image)
    return mix(images, labels)


def mix(images: Floats, labels: NDArray[np.integer]) -> tuple[Floats, Floats]:
    weight = random.choice([mixup, cutmix])(images)
    soft, rows = np.full((len(labels), CLASSES), SMOOTHING / CLASSES, np.float32), np.arange(len(labels))
    soft[rows, labels] += (1 - SMOOTHING) * weight
    soft[rows, np.roll(labels, 1)] += (1 - SMOOTHING) * (1 - weight)
    return images, soft


ENDINGS = {Recipe.RANDAUG: erase_and_mix, Recipe.A2: mix}
