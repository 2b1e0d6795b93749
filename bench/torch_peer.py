"""PyTorch's DataLoader with torchvision, one worker per core."""

import random
from collections.abc import Iterator
from typing import Any

import torch
from PIL import Image, ImageFilter
from timm.data.auto_augment import rand_augment_transform
from torch.utils.data import DataLoader, RandomSampler
from torchvision.datasets import ImageFolder
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from bench import torch_annotated
from bench.mixing import ENDINGS
from bench.peer import serve
from bench.work import CORES, DINO_VIEWS, Recipe, View


def blur(image: Image.Image) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))


def dino_view(view: View) -> Any:
    return v2.Compose(
        [
            v2.RandomResizedCrop(view.size, view.area, interpolation=v2.InterpolationMode.BICUBIC),
            v2.ToPILImage(),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([blur], view.blur),
            *([v2.RandomSolarize(128, view.solarize)] if view.solarize else []),
            v2.PILToTensor(),
        ]
    )


# Decoding and resizing are faster on tensors, and colour, warps and blur in Pillow.
TRAIN = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]
A2 = [
    v2.RandomChoice([v2.RandomResizedCrop(224), v2.RandomResizedCrop(224, interpolation=v2.InterpolationMode.BICUBIC)]),
    v2.RandomHorizontalFlip(),
    v2.ToPILImage(),
    rand_augment_transform("rand-m7-mstd0.5-inc1", {}),
    v2.PILToTensor(),
]
VIEWS = {
    Recipe.A2: [v2.Compose(A2)],
    Recipe.TRAIN: [v2.Compose(TRAIN)],
    Recipe.VAL: [v2.Compose([v2.Resize(256), v2.CenterCrop(224)])],
    Recipe.CIFAR: [v2.Compose([v2.RandomCrop(32, padding=4), v2.RandomHorizontalFlip()])],
    Recipe.RANDAUG: [v2.Compose([*TRAIN, v2.ToPILImage(), v2.RandAugment(), v2.PILToTensor()])],
    Recipe.DINO: [dino_view(view) for view in DINO_VIEWS],
}


def decode(path: str) -> object:
    return decode_image(path, ImageReadMode.RGB)


def open_loader(recipe: Recipe, folder: str) -> Iterator[object]:
    torch.set_num_threads(1)
    if recipe in torch_annotated.DATASETS:
        yield from torch_annotated.batches(recipe, folder)
    dataset = ImageFolder(folder, lambda image: [view(image) for view in VIEWS[recipe]], loader=decode)
    # One endless epoch, so that the workers never run dry.
    sampler = RandomSampler(dataset, num_samples=10**12)
    # The workers send uint8, a quarter of the bytes, and one buffer for each view takes the normalized batches.
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (recipe.mean, recipe.std))
    buffers = [torch.empty(0) for _ in VIEWS[recipe]]
    for views, labels in DataLoader(dataset, recipe.batch_size, sampler=sampler, num_workers=CORES):
        for buffer, images in zip(buffers, views, strict=True):
            buffer.resize_(images.shape).copy_(images).sub_(mean).div_(std)
        yield ENDINGS[recipe](buffers[0].numpy(), labels.numpy()) if recipe in ENDINGS else (buffers, labels)


if __name__ == "__main__":
    serve(open_loader, burst=CORES)
