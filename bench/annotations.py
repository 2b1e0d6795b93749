"""Gives the benchmark's images boxes and masks, laid out as coco-detection and segmentation expect."""

import itertools
import json
import os
import random
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

OBJECTS = 7  # in an average image of COCO
CLASSES = 80
Box = tuple[float, float, float, float]


def draw_boxes(size: tuple[int, int], chance: random.Random) -> list[Box]:
    """Each is left, top, width and height."""
    sides = [(size[0] * chance.uniform(0.05, 0.6), size[1] * chance.uniform(0.05, 0.6)) for _ in range(OBJECTS)]
    return [(chance.uniform(0, size[0] - w), chance.uniform(0, size[1] - h), w, h) for w, h in sides]


def link_annotated(files: Sequence[Path], samples: int, root: Path) -> None:
    for folder in ("images", "masks", "annotations"):
        (root / folder).mkdir()
    (root / "train2017").symlink_to("images")
    chance, sizes, boxes = random.Random(0), [], []
    for n, file in enumerate(files):
        with Image.open(file) as image:
            sizes.append(ImageOps.exif_transpose(image).size)
        boxes.append(draw_boxes(sizes[n], chance))
        mask = Image.new("L", sizes[n])
        for label, (left, top, width, height) in enumerate(boxes[n], 1):
            ImageDraw.Draw(mask).ellipse((left, top, left + width, top + height), label)
        mask.save(root / f"masks/{n}.png")

    images, objects = [], list[dict[str, object]]()
    for n, (source, file) in zip(range(max(samples, len(files))), itertools.cycle(enumerate(files)), strict=False):
        os.link(file, root / f"images/{n}{file.suffix}")
        if n != source:
            os.link(root / f"masks/{source}.png", root / f"masks/{n}.png")
        images.append(
            {"id": n, "file_name": f"{n}{file.suffix}", "width": sizes[source][0], "height": sizes[source][1]}
        )
        for box in boxes[source]:
            objects.append({"id": len(objects), "image_id": n, "category_id": chance.randint(1, CLASSES), "bbox": box})
    categories = [{"id": n, "name": str(n)} for n in range(1, CLASSES + 1)]
    coco = {"images": images, "annotations": objects, "categories": categories}
    (root / "annotations/instances_train2017.json").write_text(json.dumps(coco))
