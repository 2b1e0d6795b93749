"""PyTorch's DataLoader with torchvision, one worker per core."""

from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, RandomSampler
from torchvision.datasets import ImageFolder
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from bench.peer import serve
from bench.work import CORES, Recipe

TRANSFORMS = {
    Recipe.TRAIN: [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()],
    Recipe.VAL: [v2.Resize(256), v2.CenterCrop(224)],
    Recipe.CIFAR: [v2.RandomCrop(32, padding=4), v2.RandomHorizontalFlip()],
}


def decode(path: str) -> object:
    return decode_image(path, ImageReadMode.RGB)


def open_loader(recipe: Recipe, folder: str) -> Iterator[object]:
    torch.set_num_threads(1)
    dataset = ImageFolder(folder, v2.Compose(TRANSFORMS[recipe]), loader=decode)
    # One endless epoch, so that the workers never run dry.
    sampler = RandomSampler(dataset, num_samples=10**12)
    # The workers send uint8, a quarter of the bytes, and one buffer takes each normalized batch.
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (recipe.mean, recipe.std))
    normalized = torch.empty(0)
    for images, labels in DataLoader(dataset, recipe.batch_size, sampler=sampler, num_workers=CORES):
        yield normalized.resize_(images.shape).copy_(images).sub_(mean).div_(std), labels


if __name__ == "__main__":
    serve(open_loader, burst=CORES)
