"""coco-detection and segmentation in PyTorch's DataLoader, with torchvision's transforms on uint8 tensors."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from pycocotools.coco import COCO
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, RandomSampler
from torchvision import tv_tensors
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from bench.work import CORES, Recipe


class Detection:
    def __init__(self, folder: Path) -> None:
        self.folder, self.coco = folder, COCO(folder / "annotations/instances_train2017.json")
        self.transform = v2.Compose(
            [
                v2.RandomZoomOut([124, 116, 104]),
                v2.RandomIoUCrop(),
                v2.SanitizeBoundingBoxes(),
                v2.Resize((640, 640)),
                v2.RandomHorizontalFlip(),
            ]
        )

    def __len__(self) -> int:
        return len(self.coco.imgs)

    def __getitem__(self, n: int) -> tuple[Any, Any]:
        image = decode_image(str(self.folder / "images" / self.coco.imgs[n]["file_name"]), ImageReadMode.RGB)
        objects = self.coco.imgToAnns[n]
        corners = [(x, y, x + w, y + h) for x, y, w, h in (each["bbox"] for each in objects)]
        target = {
            "boxes": tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=image.shape[1:]),
            "labels": torch.tensor([each["category_id"] for each in objects]),
        }
        image, target = self.transform(image, target)
        return image, torch.cat([target["boxes"], target["labels"][:, None]], 1)


class Segmentation:
    def __init__(self, folder: Path) -> None:
        self.folder, self.images = folder, sorted((folder / "images").iterdir())
        self.transform = v2.Compose(
            [
                v2.ScaleJitter((640, 640), (0.5, 2)),
                v2.RandomCrop(512, pad_if_needed=True, fill={tv_tensors.Mask: 255, "others": 0}),
                v2.RandomHorizontalFlip(),
            ]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, n: int) -> Any:
        mask = tv_tensors.Mask(decode_image(str(self.folder / "masks" / f"{self.images[n].stem}.png")))
        return self.transform(decode_image(str(self.images[n]), ImageReadMode.RGB), mask)


DATASETS: dict[Recipe, Any] = {Recipe.DETECTION: Detection, Recipe.SEGMENTATION: Segmentation}


def collate(samples: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    images, targets = zip(*samples, strict=True)
    return torch.utils.data.default_collate(list(images)), pad_sequence(list(targets), batch_first=True)


def batches(recipe: Recipe, folder: str) -> Iterator[object]:
    with contextlib.redirect_stdout(None):  # pycocotools reports its progress there
        dataset = DATASETS[recipe](Path(folder))
    sampler, buffer = RandomSampler(dataset, num_samples=10**12), torch.empty(0)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (recipe.mean, recipe.std))
    for images, targets in DataLoader(
        dataset, recipe.batch_size, sampler=sampler, num_workers=CORES, collate_fn=collate
    ):
        yield buffer.resize_(images.shape).copy_(images).sub_(mean).div_(std), targets
