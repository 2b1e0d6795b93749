"""Compares batches of annotated images with pycocotools and torchvision.

annotations_reference.py draw DIR    writes a COCO dataset of awkward outlines
annotations_reference.py measure     reads cases as JSON, and prints the largest differences of each
"""

import contextlib
import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO


def draw(folder):
    random = np.random.default_rng(1)
    images, objects = [], []
    for number in range(24):
        height, width = random.integers(1, 70, 2).tolist()
        Image.new("RGB", (width, height)).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": width, "height": height})
        size = np.array([width, height])
        for kind in range(40):
            # Polygons cross themselves and leave the image. Rounding puts vertices on ties and on each other.
            reach = random.choice([0, 0.3, 20])
            outline = [
                (random.uniform(-reach, 1 + reach, (random.integers(3, 12), 2)) * size).round(kind % 3).ravel().tolist()
                for _ in range(random.integers(1, 3))
            ]
            if kind % 8 == 0:
                pixels = random.random((height, width)) < random.choice([0, 0.01, 0.5, 0.99, 1])
                outline = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
                outline["counts"] = outline["counts"].decode()
            box = [0, 0, width, height]
            objects.append(
                {"id": len(objects), "image_id": number, "category_id": 1, "bbox": box, "segmentation": outline}
            )
    random.shuffle(objects)
    content = {"annotations": objects, "images": images, "categories": [{"id": 1, "name": "thing"}]}
    (folder / "instances.json").write_text(json.dumps(content))


def samples(folder):
    """Yields each sample's key, its arrays without their padding, and whether all of that had the right value."""
    for path in sorted(Path(folder).glob("*.npz")):
        batch = dict(np.load(path))
        for row, key in enumerate(batch["key"]):
            sample, padded_rightly = {name: array[row] for name, array in batch.items()}, True
            for name in [name for name in sample if f"{name}_shape" in sample]:
                inside = tuple(slice(length) for length in sample[f"{name}_shape"])
                outside = np.ones(sample[name].shape, bool)
                outside[inside] = False
                padded_rightly &= bool((sample[name][outside] == {"label": -1, "mask": 255}.get(name, 0)).all())
                sample[name] = sample[name][inside]
            yield str(key), sample, padded_rightly


def load_objects(coco, key, size):
    entry = next(entry for entry in coco.imgs.values() if entry["file_name"] == key)
    objects = coco.imgToAnns[entry["id"]]
    boxes = torch.tensor([o["bbox"] for o in objects], dtype=torch.float64).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    target = {
        "boxes": F.clamp_bounding_boxes(tv_tensors.BoundingBoxes(boxes.float(), format="XYXY", canvas_size=size)),
        "masks": tv_tensors.Mask(np.array([coco.annToMask(o) for o in objects], np.uint8).reshape(-1, *size)),
        "label": torch.tensor([o["category_id"] for o in objects]),
        "crowd": torch.tensor([o.get("iscrowd", 0) for o in objects]),
        "image_id": torch.tensor(entry["id"]),
    }
    if names := next(iter(coco.cats.values())).get("keypoints"):
        points = torch.tensor([o["keypoints"] for o in objects], dtype=torch.float32).reshape(-1, len(names), 3)
        target["keypoints"], target["seen"] = tv_tensors.KeyPoints(points[..., :2], canvas_size=size), points[..., 2:]
        swapped = [name.replace("left", "?").replace("right", "left").replace("?", "right") for name in names]
        target["twins"] = [names.index(name) for name in swapped]
    return target


def finish_objects(target, mirrored):
    """Does what torchvision leaves to its user: drops empty boxes, hides points out of view, and swaps sides."""
    boxes = F.clamp_bounding_boxes(target["boxes"])
    if "keypoints" in target:
        points, limits = target["keypoints"], torch.tensor(boxes.canvas_size[::-1])
        in_view = ((points >= 0) & (points < limits)).all(-1, keepdim=True) & (target["seen"] > 0)
        points = torch.cat([points, target["seen"]], -1) * in_view
        target["keypoints"] = points[:, target["twins"]] if mirrored else points
    target["boxes"], kept = boxes, (boxes[:, 2:] > boxes[:, :2]).all(1)
    for name in {"boxes", "masks", "label", "crowd", "keypoints"} & set(target):
        target[name] = target[name][kept]


def difference(name, got, want):
    if got.shape != want.shape:
        print(f"{name} has the shape {got.shape}, not {want.shape}", file=sys.stderr)
        return 1e9
    if got.size == 0:
        return 0
    return float((got != want).mean() if name.startswith("mask") else np.abs(got.astype(float) - want).max())


def measure(case):
    transform, coco = eval(case["Python"]), None
    if case["Targets"].endswith(".json"):
        with contextlib.redirect_stdout(None):
            coco = COCO(case["Targets"])
    worst = {"padding": 0}
    for key, sample, padded_rightly in samples(case["Out"]):
        image = Image.open(Path(case["Images"], key)).convert("RGB")
        if coco:
            target = load_objects(coco, key, image.size[::-1])
        else:
            target = {
                "mask": tv_tensors.Mask(np.array(Image.open(Path(case["Targets"], key).with_suffix(".png")))[None])
            }
        target = transform(target | {"image": image})
        if coco:
            finish_objects(target, "Flip" in case["Python"])
        else:
            target["mask"] = target["mask"][0]
        for name in set(sample) & set(target):
            worst[name] = max(worst.get(name, 0), difference(name, sample[name], np.asarray(target[name])))
        worst["padding"] += not padded_rightly
    return worst


def resize(*size):
    """Resizes masks as Pillow does. torchvision's own nearest neighbour is shifted by up to a pixel."""

    def resize_one(value):
        if not isinstance(value, tv_tensors.Mask):
            return F.resize(value, size)
        planes = [Image.fromarray(plane.numpy()).resize(size[::-1], Image.NEAREST) for plane in value]
        return tv_tensors.Mask(np.array(planes, np.uint8).reshape(-1, *size))

    return v2.Lambda(resize_one, Image.Image, tv_tensors.TVTensor)


if sys.argv[1] == "draw":
    draw(Path(sys.argv[2]))
else:
    import torch
    from torchvision import tv_tensors
    from torchvision.transforms import v2
    from torchvision.transforms.v2 import functional as F

    torch.set_num_threads(1)
    json.dump([measure(case) for case in json.load(sys.stdin)], sys.stdout)
