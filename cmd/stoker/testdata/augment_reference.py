"""More measures for torchvision_reference.py's protocol: colour steps, policies and mixing, also against timm."""

import itertools
import random
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import timm.data
import torch
import torchvision_reference as reference
from PIL import Image

CLASSES = 4


def timm_policy(text, **settings):
    """RandAugment alone, as timm's training script sets it up."""
    settings = {"interpolation": "random"} | settings
    _, policy, _ = timm.data.create_transform(24, is_training=True, auto_augment=text, separate=True, **settings)
    return policy


def timm_erasing(**settings):
    erase = timm.data.random_erasing.RandomErasing(device="cpu", **settings)
    return lambda image: erase(reference.normalized(image, [0], [1]))


def timm_mixing(**settings):
    return timm.data.Mixup(num_classes=CLASSES, **settings)


def after_normalize(transform):
    return lambda image: transform(reference.normalized(image, [0], [1]))


def as_floats(transform):
    return lambda image: after_normalize(transform)(image).mul(255).round().permute(1, 2, 0)


def only_image(case):
    """The case's transform, its one image, and what Stoker made of that."""
    samples = list(reference.rows(case["Out"]))
    key = samples[0]["key"]
    ours = np.stack([row["image"] for row in samples])
    image = Image.open(Path(case["Data"], key)).convert("L" if ours.shape[-1] == 1 else "RGB")
    return reference.evaluate(case, key), image, ours


class Script:
    """Stands in for the random generators, and leads a transform down each of its paths in turn."""

    def __init__(self):
        self.waiting, self.path, self.depth, self.probability = [()], (), 0, 1.0

    def choose(self, odds):
        if self.depth == len(self.path):
            first, *others = (choice for choice, odd in enumerate(odds) if odd > 0)
            self.waiting += [(*self.path, choice) for choice in others]
            self.path += (first,)
        choice = self.path[self.depth]
        self.depth, self.probability = self.depth + 1, self.probability * odds[choice]
        return choice

    def pick(self, items):
        return items[self.choose([1 / len(items)] * len(items))]

    # A uniform draw is the script itself, which decides when it is compared.
    def __le__(self, p):
        return self.choose([p, 1 - p]) == 0

    def __gt__(self, p):
        return not self <= p

    def outcomes(self, transform, image):
        with (
            mock.patch.multiple(
                torch,
                rand=lambda _: self,
                randint=lambda count, _: self.pick(range(count)),
                randperm=lambda count: self.pick(list(itertools.permutations(range(count)))),
            ),
            mock.patch.multiple(random, random=lambda: self, choice=self.pick),
            mock.patch.object(np.random, "choice", lambda items, count, **_: [self.pick(items) for _ in range(count)]),
        ):
            while self.waiting:
                self.path, self.depth, self.probability = self.waiting.pop(), 0, 1.0
                yield np.asarray(transform(image)).ravel(), self.probability


@cache
def match(**case):
    """Pairs each sample with the nearest of all that a transform with finitely many paths can give."""
    transform, image, ours = only_image(case)
    odds_of = {}
    for outcome, probability in Script().outcomes(transform, image):
        odds_of[outcome.tobytes()] = odds_of.get(outcome.tobytes(), 0) + probability
    theirs = np.stack([np.frombuffer(outcome, np.uint8) for outcome in odds_of]).astype(float)
    ours = ours.reshape(len(ours), -1).astype(float)
    nearest = ((theirs**2).sum(1) - 2 * ours @ theirs.T).argmin(1)
    expected = np.array(list(odds_of.values())) * len(ours)
    return np.abs(ours - theirs[nearest]).max(), np.bincount(nearest, minlength=len(theirs)), expected


def outcomes(case):
    """The largest difference of a level from the nearest possible outcome."""
    return match(**case | {"Measure": None})[0]


def odds(case):
    """By how many of its standard deviations Pearson's chi-square, over all outcomes, exceeds its mean."""
    _, counts, expected = match(**case | {"Measure": None})
    freedom = len(counts) - 1
    variance = 2 * freedom + (1 / expected).sum() - (len(counts) ** 2 + 2 * freedom) / counts.sum()
    return (((counts - expected) ** 2 / expected).sum() - freedom) / np.sqrt(variance)


def changes(case):
    """The largest Kolmogorov-Smirnov distance among features of what a transform changes."""
    transform, image, ours = only_image(case)
    theirs = np.stack([np.asarray(transform(image)) for _ in ours]).reshape(ours.shape)
    original = np.asarray(image if ours.dtype == np.uint8 else reference.normalized(image, [0], [1]))

    def features(images):
        change = images.astype(float) - original.reshape(images.shape[1:])
        flat, changed = change.reshape(len(change), -1), change != 0
        lines = [changed.any(axes) for axes in itertools.combinations((1, 2, 3), 2)]
        extents = [line.argmax(1) for line in lines] + [line.sum(1) for line in lines]
        return np.abs(flat).mean(1), flat.std(1), (flat != 0).sum(1), *extents, *flat[:, 40::199].T

    return reference.furthest_apart(map(coarse, features(ours)), map(coarse, features(theirs)))


def coarse(values):
    """Keeps values together that differ only in rounding."""
    return np.round(np.asarray(values, float) * 97.3)


def batches(case):
    """The case's transform, the one batch that it is given, and the mixed batches that Stoker made of that."""
    mixed = [dict(np.load(path)) for path in sorted(Path(case["Out"]).glob("*.npz"))]
    keys = mixed[0]["key"]
    images = torch.stack([reference.normalized(Image.open(Path(case["Data"], key)), [0], [1]) for key in keys])
    return reference.evaluate(case, keys[0]), images, [(batch["image"], batch["label"]) for batch in mixed]


def mixed(case):
    """The largest difference of an element from torchvision's, given the draw that each batch shows."""
    transform, images, ours = batches(case)
    labels, differences = torch.arange(CLASSES), []
    for got_images, got_labels in ours:
        rows, columns = np.nonzero((got_images[0] != images[0].numpy()).any(0))
        box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else (0, 0, 0, 0)
        draw = {"lam": float(got_labels[0, 0]), "box": box, "lam_adjusted": 1 - len(rows) / images[0, 0].numel()}
        for got, given in ((got_images, images), (got_labels, labels)):
            want = transform.transform(given, draw | {"labels": labels, "batch_size": CLASSES})
            differences.append(np.abs(got - want.numpy()).max())
    return max(differences)


def mixes(case):
    """The largest Kolmogorov-Smirnov distance among a batch's labels and some of its elements."""
    transform, images, ours = batches(case)
    theirs = [transform(images.clone(), torch.arange(CLASSES)) for _ in ours]

    def features(side):
        return coarse([np.append(np.ravel(labels), np.ravel(pixels)[::211]) for pixels, labels in side]).T

    return reference.furthest_apart(features(ours), features(theirs))


def soft_labels(case):
    """The largest difference of a label from timm's."""
    want = reference.evaluate(case, next(reference.rows(case["Out"]))["key"])
    return np.abs(np.stack([row["label"] for row in reference.rows(case["Out"])]) - want.numpy()).max()


for seed in (random.seed, np.random.seed, torch.manual_seed):
    seed(0)
reference.main(globals())
