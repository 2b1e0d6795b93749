"""Packs an image folder with a format's own tool, and times that format's usual loader on the training recipe.

Each format imports its libraries itself, since TensorFlow and PyTorch are best kept in separate processes.
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from bench.peer import SECONDS
from bench.work import CORES, Recipe

RECIPE = Recipe.TRAIN
SIDE = 224
SHUFFLE_BUFFER = 500

Samples = Iterable[tuple[bytes, int]]
# A format packs samples into a file, and opens an endless loader over such files.
Pack = Callable[[Samples, str], None]
Load = Callable[[list[str]], Iterator[object]]


def augmenter() -> Callable[[bytes], Any]:
    """Decodes with torchvision, which is faster than the Pillow that these loaders use by default."""
    import torch
    from torchvision.io import ImageReadMode, decode_image
    from torchvision.transforms import v2

    transform = v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()])
    return lambda data: transform(decode_image(torch.frombuffer(data, dtype=torch.uint8), ImageReadMode.RGB))


def torch_batches(dataset: Any) -> Iterator[object]:
    import torch

    torch.set_num_threads(1)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (RECIPE.mean, RECIPE.std))
    normalized = torch.empty(0)
    for batch in torch.utils.data.DataLoader(dataset, RECIPE.batch_size, num_workers=CORES):
        yield normalized.resize_(batch["image"].shape).copy_(batch["image"]).sub_(mean).div_(std), batch["label"]


def webdataset() -> tuple[Pack, Load]:
    import webdataset as wds

    augment = augmenter()

    def pack(samples: Samples, path: str) -> None:
        with wds.TarWriter(path) as shard:
            for number, (image, label) in enumerate(samples):
                shard.write({"__key__": f"{Path(path).name}-{number}", "jpg": image, "cls": label})

    def load(files: list[str]) -> Iterator[object]:
        samples = wds.WebDataset(files, shardshuffle=len(files)).shuffle(SHUFFLE_BUFFER)
        return torch_batches(samples.map(lambda s: {"image": augment(s["jpg"]), "label": int(s["cls"])}).repeat())

    return pack, load


def tfrecord() -> tuple[Pack, Load]:
    import tensorflow as tf

    def pack(samples: Samples, path: str) -> None:
        with tf.io.TFRecordWriter(path) as writer:
            for image, label in samples:
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(image)
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())

    def prepare(record: Any) -> Any:
        features = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}
        example = tf.io.parse_single_example(record, features)
        corner, size, _ = tf.image.sample_distorted_bounding_box(
            tf.io.extract_jpeg_shape(example["image"]),
            tf.zeros([1, 0, 4]),
            min_object_covered=0,
            area_range=(0.08, 1),
            max_attempts=10,
            use_image_if_no_bounding_boxes=True,
        )
        image = tf.io.decode_and_crop_jpeg(example["image"], tf.concat([corner[:2], size[:2]], 0), channels=3)
        # Without antialiasing, as is usual with tf.data, though Stoker does that work.
        image = tf.image.random_flip_left_right(tf.image.resize(image, [SIDE, SIDE]))
        return (image - RECIPE.mean) / RECIPE.std, example["label"]

    def load(files: list[str]) -> Iterator[object]:
        auto = tf.data.AUTOTUNE
        records = (
            tf.data.Dataset.list_files(files).repeat().interleave(tf.data.TFRecordDataset, num_parallel_calls=auto)
        )
        yield from records.shuffle(SHUFFLE_BUFFER).map(prepare, auto).batch(RECIPE.batch_size).prefetch(auto)

    return pack, load


def parquet() -> tuple[Pack, Load]:
    import datasets

    augment = augmenter()
    features = datasets.Features({"image": datasets.Image(decode=False), "label": datasets.Value("int64")})

    def pack(samples: Samples, path: str) -> None:
        rows = [{"image": {"bytes": image, "path": None}, "label": label} for image, label in samples]
        datasets.Dataset.from_list(rows, features).to_parquet(path, batch_size=100)  # the Hub's row groups for images

    def transform(rows: dict[str, Any]) -> dict[str, Any]:
        return rows | {"image": [augment(image["bytes"]) for image in rows["image"]]}

    def load(files: list[str]) -> Iterator[object]:
        # The first call converts the files to Arrow, before the clock starts.
        dataset = datasets.Dataset.from_parquet(files, features=features)
        order = list(range(len(dataset))) * 8  # one long epoch, so that the workers never run dry
        return torch_batches(dataset.shuffle().select(order).with_transform(transform))

    return pack, load


def measure(batches: Iterator[object]) -> float:
    """Counts from the first batch, in whole rounds of the workers."""
    next(batches)
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        count += len(list(itertools.islice(batches, CORES)))
    return count * RECIPE.batch_size / elapsed


def main() -> None:
    pack, load = {"webdataset": webdataset, "tfrecord": tfrecord, "parquet": parquet}[sys.argv[1]]()
    folder, out = map(Path, sys.argv[2:])
    images = sorted(folder.glob("*/*"))
    out.mkdir()
    files = [str(out / f"{number:04}") for number in range(4 * CORES)]
    for number, file in enumerate(files):
        share = images[number * len(images) // len(files) : (number + 1) * len(images) // len(files)]
        pack(((path.read_bytes(), int(path.parent.name)) for path in share), file)
    print("ready", flush=True)
    for _ in sys.stdin:
        # The loader is dropped, and its workers stop, before the answer starts the next measurement.
        print(measure(load(files)), flush=True)


if __name__ == "__main__":
    main()
