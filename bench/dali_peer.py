"""NVIDIA DALI with its CPU operators, one thread per core."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.auto_aug.rand_augment import rand_augment

from bench import dali_annotated
from bench.mixing import ENDINGS
from bench.peer import serve
from bench.work import CORES, DINO_VIEWS, Recipe, View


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


def randaug(files: Any) -> Any:
    return rand_augment(train(files), n=2, m=9, fill_value=0, interp_type=types.INTERP_NN)


def chance(probability: float) -> Any:
    return fn.random.coin_flip(probability=probability, dtype=types.BOOL)


def dino_view(images: Any, view: View) -> Any:
    images = fn.random_resized_crop(images, size=view.size, random_area=view.area, interp_type=types.INTERP_CUBIC)
    # One colour matrix stands for the jitter and the grayscale. That is less work than DINO's five passes.
    jittered, coloured = chance(0.8), chance(0.8)
    if jittered or not coloured:
        brightness, contrast, saturation, hue = (
            jittered * fn.random.uniform(range=[-most, most]) for most in (0.4, 0.4, 0.2, 36.0)
        )
        images = fn.color_twist(
            images, brightness=1 + brightness, contrast=1 + contrast, saturation=(1 + saturation) * coloured, hue=hue
        )
    if view.blur == 1 or chance(view.blur):
        images = fn.gaussian_blur(images, sigma=fn.random.uniform(range=[0.1, 2.0]))
    if view.solarize and chance(view.solarize):
        levels = [*range(128), *reversed(range(128))]
        images = fn.lookup_table(images, keys=[*range(256)], values=levels, dtype=types.UINT8)
    return images


def a2(files: Any) -> Any:
    # DALI lacks timm's policy. This has its chance of a half for each of two transformations, with cheaper filters.
    return rand_augment(train(files), n=1, m=21, fill_value=128, interp_type=types.INTERP_LINEAR)


CROPS = {Recipe.TRAIN: train, Recipe.VAL: val, Recipe.CIFAR: cifar, Recipe.RANDAUG: randaug, Recipe.A2: a2}


def graph(recipe: Recipe, folder: str) -> tuple[Any, ...]:
    if recipe in dali_annotated.GRAPHS:
        return dali_annotated.GRAPHS[recipe](folder)
    training = recipe is not Recipe.VAL
    # Reading small files is faster than mapping them.
    files, labels = fn.readers.file(file_root=folder, shuffle_after_epoch=training, dont_use_mmap=True)
    if recipe is Recipe.DINO:
        images = fn.decoders.image(files)
        views = [dino_view(images, view) for view in DINO_VIEWS]
    else:
        views = [CROPS[recipe](files)]
    # Mirroring costs nothing here, so it comes last in every recipe.
    normalized = [
        fn.crop_mirror_normalize(
            view, mirror=fn.random.coin_flip() if training else 0, mean=recipe.mean, std=recipe.std
        )
        for view in views
    ]
    return *normalized, labels


def open_loader(recipe: Recipe, folder: str) -> Iterator[object]:
    define = pipeline_def(graph, enable_conditionals=recipe in (Recipe.RANDAUG, Recipe.DINO, Recipe.A2))
    pipeline = define(recipe, folder, batch_size=recipe.batch_size, num_threads=CORES, device_id=None, seed=0)
    while True:
        outputs = pipeline.run()
        if recipe in ENDINGS:
            images, labels = (np.asarray(output.as_tensor()) for output in outputs)
            outputs = ENDINGS[recipe](images, labels.ravel())
        yield outputs


if __name__ == "__main__":
    serve(open_loader)
