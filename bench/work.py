"""The rows of the benchmark: which files are read, and what is done to them."""

import os
from dataclasses import dataclass
from enum import Enum

CORES = len(os.sched_getaffinity(0))


class Recipe(Enum):
    """One of Stoker's shipped pipelines, which each peer reproduces."""

    TRAIN = "imagenet-train"
    VAL = "imagenet-val"
    CIFAR = "cifar10"
    RANDAUG = "imagenet-randaug"
    DINO = "dino"
    A2 = "resnet50-a2"
    DETECTION = "coco-detection"
    SEGMENTATION = "segmentation"

    @property
    def batch_size(self) -> int:
        return {Recipe.CIFAR: 128, Recipe.DETECTION: 16, Recipe.SEGMENTATION: 16}.get(self, 64)

    @property
    def mean(self) -> list[float]:
        """Per channel, in levels of a uint8 pixel."""
        return [125.3, 123.0, 113.9] if self is Recipe.CIFAR else [123.675, 116.28, 103.53]

    @property
    def std(self) -> list[float]:
        return [63.0, 62.1, 66.7] if self is Recipe.CIFAR else [58.395, 57.12, 57.375]


@dataclass(frozen=True)
class View:
    """One of DINO's crops, with its chances of blur and solarization."""

    size: int
    area: tuple[float, float]
    blur: float
    solarize: float = 0


DINO_VIEWS = [View(224, (0.4, 1), 1), View(224, (0.4, 1), 0.1, 0.2), *[View(96, (0.05, 0.4), 0.5)] * 8]


class Epoch(Enum):
    """Which of Stoker's epochs are timed. The peers keep nothing between epochs, so theirs are all alike."""

    FIRST = "first"
    LATER = "later"
    SCANNED = "first, after stoker scan"


@dataclass(frozen=True)
class Dataset:
    name: str
    samples_per_core: int  # a few seconds of work for the fastest loader

    @property
    def samples(self) -> int:
        return min(self.samples_per_core * CORES, 1_000_000)


@dataclass(frozen=True)
class Work:
    dataset: Dataset
    recipe: Recipe = Recipe.TRAIN
    epoch: Epoch = Epoch.FIRST


ORIGINAL = Dataset("original", 3200)
ANNOTATED = Dataset("annotated", 1600)
WEB = Dataset("web", 4800)
PROGRESSIVE = Dataset("progressive", 1600)
PHOTOS = Dataset("photos", 160)
TINY = Dataset("tiny", 64_000)
PNG = Dataset("png", 640)
WEBP = Dataset("webp", 640)

WORK = {
    "train": Work(ORIGINAL),
    "train-later": Work(ORIGINAL, epoch=Epoch.LATER),
    "train-scanned": Work(ORIGINAL, epoch=Epoch.SCANNED),
    "val": Work(ORIGINAL, Recipe.VAL),
    "randaug": Work(ORIGINAL, Recipe.RANDAUG),
    "dino": Work(ORIGINAL, Recipe.DINO),
    "a2": Work(ORIGINAL, Recipe.A2),
    "detection": Work(ANNOTATED, Recipe.DETECTION),
    "segmentation": Work(ANNOTATED, Recipe.SEGMENTATION),
    "web": Work(WEB),
    "progressive": Work(PROGRESSIVE),
    "photos": Work(PHOTOS),
    "photos-later": Work(PHOTOS, epoch=Epoch.LATER),
    "tiny": Work(TINY, Recipe.CIFAR),
    "png": Work(PNG),
    "webp": Work(WEBP),
}
