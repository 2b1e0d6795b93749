"""NVIDIA DALI with its CPU operators, one thread per core."""

from collections.abc import Iterator
from typing import Any

from nvidia.dali import Pipeline, fn, types

from bench.peer import serve
from bench.work import CORES, Recipe


def train(files: Any) -> Any:
    windows = fn.decoders.image_random_crop(files, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3])
    return fn.resize(windows, size=[224, 224], interp_type=types.INTERP_TRIANGULAR)


def val(files: Any) -> Any:
    # Faster than resizing and then cropping, since it resamples only the centre.
    images = fn.decoders.image(files)
    return fn.resize_crop_mirror(images, resize_shorter=256, crop=[224, 224], interp_type=types.INTERP_TRIANGULAR)


def cifar(files: Any) -> Any:
    corner = fn.random.uniform(values=list(range(-4, 5)), shape=[2], dtype=types.INT32)
    return fn.slice(fn.decoders.image(files), start=corner, shape=[32, 32], out_of_bounds_policy="pad")


CROPS = {Recipe.TRAIN: train, Recipe.VAL: val, Recipe.CIFAR: cifar}


def open_loader(recipe: Recipe, folder: str) -> Iterator[object]:
    training = recipe is not Recipe.VAL
    pipeline = Pipeline(batch_size=recipe.batch_size, num_threads=CORES, device_id=None, seed=0)
    with pipeline:
        # Reading small files is faster than mapping them.
        files, labels = fn.readers.file(file_root=folder, shuffle_after_epoch=training, dont_use_mmap=True)
        mirror = fn.random.coin_flip() if training else 0
        images = fn.crop_mirror_normalize(CROPS[recipe](files), mirror=mirror, mean=recipe.mean, std=recipe.std)
        pipeline.set_outputs(images, labels)
    while True:
        yield pipeline.run()


if __name__ == "__main__":
    serve(open_loader)
