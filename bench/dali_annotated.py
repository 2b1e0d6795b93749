"""coco-detection and segmentation with DALI's CPU operators."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from nvidia.dali import fn, types

from bench.work import Recipe

MEAN, STD = Recipe.DETECTION.mean, Recipe.DETECTION.std


def detection(folder: str) -> tuple[Any, ...]:
    files, boxes, labels = fn.readers.coco(
        file_root=f"{folder}/images",
        annotations_file=f"{folder}/annotations/instances_train2017.json",
        ratio=True,
        ltrb=True,
        shuffle_after_epoch=True,
        dont_use_mmap=True,
    )
    zoom = 1 + fn.random.coin_flip() * fn.random.uniform(range=[0, 3])
    x, y = fn.random.uniform(range=[0, 1]), fn.random.uniform(range=[0, 1])
    boxes = fn.bbox_paste(boxes, ratio=zoom, paste_x=x, paste_y=y, ltrb=True)
    corner, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        aspect_ratio=[0.5, 2],
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        scaling=[0.3, 1],
        bbox_layout="xyXY",
        num_attempts=40,
        total_num_attempts=400,
    )
    # The zoom and the crop are one slice, so the whole canvas is never made.
    images = fn.slice(
        fn.decoders.image(files),
        corner * zoom - fn.stack(x, y) * (zoom - 1),
        shape * zoom,
        out_of_bounds_policy="pad",
        fill_values=[124, 116, 104],
    )
    images, mirror = fn.resize(images, size=[640, 640], interp_type=types.INTERP_TRIANGULAR), fn.random.coin_flip()
    return (
        fn.crop_mirror_normalize(images, mirror=mirror, mean=MEAN, std=STD),
        fn.pad(fn.bb_flip(boxes, ltrb=True, horizontal=mirror)),
        fn.pad(labels, fill_value=-1),
    )


def segmentation(folder: str) -> tuple[Any, ...]:
    names = sorted(Path(folder, "images").iterdir())
    side = fn.random.uniform(range=[320, 1280])
    crop = {
        "crop": [512, 512],
        "crop_pos_x": fn.random.uniform(range=[0, 1]),
        "crop_pos_y": fn.random.uniform(range=[0, 1]),
        "mirror": fn.random.coin_flip(),
        "out_of_bounds_policy": "pad",
    }

    def scaled(paths: list[str], colours: Any, interpolation: Any) -> Any:
        files, _ = fn.readers.file(files=paths, shuffle_after_epoch=True, dont_use_mmap=True)
        return fn.resize(fn.decoders.image(files, output_type=colours), resize_longer=side, interp_type=interpolation)

    images = scaled([str(name) for name in names], types.RGB, types.INTERP_TRIANGULAR)
    masks = scaled([f"{folder}/masks/{name.stem}.png" for name in names], types.GRAY, types.INTERP_NN)
    return (
        fn.crop_mirror_normalize(images, mean=MEAN, std=STD, **crop),
        fn.crop_mirror_normalize(masks, dtype=types.UINT8, fill_values=255, **crop),
    )


GRAPHS: dict[Recipe, Callable[[str], tuple[Any, ...]]] = {
    Recipe.DETECTION: detection,
    Recipe.SEGMENTATION: segmentation,
}
