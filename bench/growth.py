"""Times opening each source, and the commands, on many tiny samples and on ten times as many.

It runs in the tools' environment formats. Each time is that of a whole process, and a peer's leaves out its imports.
"""

import argparse
import io
import json
import os
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import pyarrow.parquet
import tensorflow as tf
from PIL import Image
from torchvision.datasets import ImageFolder

from bench import datasets


def load_coco(work: Path) -> Any:
    """As pycocotools does."""
    coco, by_image = json.loads((work / "coco.json").read_text()), dict[int, list[Any]]()
    for annotation in coco["annotations"]:
        by_image.setdefault(annotation["image_id"], []).append(annotation)
    return by_image


# Each source, and what Python users open the same data with, where that needs an index too.
SOURCES: dict[str, tuple[str, Callable[[Path], Any] | None]] = {
    "image_folder": ("root: images", lambda work: ImageFolder(work / "images")),
    "file_list": ("files: list.csv", lambda work: pandas.read_csv(work / "list.csv")),
    "coco": ("images: ., annotations: coco.json", load_coco),
    "webdataset": ("files: data.tar", None),
    "tfrecord": ("files: data.tfrecord", None),
    "parquet": ("files: data.parquet", None),
}


def make_data(work: Path, count: int) -> None:
    files = [work / f"{n}.png" for n in range(100)]  # a file may have only so many links
    for file in files:
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)).save(file)
    png = files[0].read_bytes()
    datasets.link_image_folder(files, count, work / "images")
    names, labels = [f"images/{n // 1000}/{n % 1000}.png" for n in range(count)], [n // 1000 for n in range(count)]
    pandas.DataFrame({"path": names, "label": labels}).to_csv(work / "list.csv", index=False)
    box = {"category_id": 1, "bbox": [1.25, 1.5, 4.75, 4.5], "area": 21.375, "iscrowd": 0}
    coco = {
        "images": [{"id": n, "file_name": name, "width": 8, "height": 8} for n, name in enumerate(names)],
        "annotations": [{"id": n, "image_id": n // 2, **box} for n in range(2 * count)],
        "categories": [{"id": 1, "name": "thing"}],
    }
    (work / "coco.json").write_text(json.dumps(coco))
    with tarfile.open(work / "data.tar", "w") as tar:
        for n, label in enumerate(labels):
            for suffix, content in (("png", png), ("cls", b"%d" % label)):
                member = tarfile.TarInfo(f"{n}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    example = tf.train.Example()
    example.features.feature["image/encoded"].bytes_list.value.append(png)
    example.features.feature["image/class/label"].int64_list.value.append(0)
    with tf.io.TFRecordWriter(str(work / "data.tfrecord")) as records:
        for _ in labels:
            records.write(example.SerializeToString())
    table = pyarrow.table({"image": [{"bytes": png, "path": name} for name in names], "label": labels})
    pyarrow.parquet.write_table(table, work / "data.parquet", row_group_size=1000, use_dictionary=False)
    for source, (keys, _) in SOURCES.items():
        graph = "graph: [{op: decode_image}" + (", {op: pad_batch}]" if source == "coco" else "]")
        text = f"source: {{op: {source}, {keys}, shuffle: true}}\n{graph}\noutputs: [image, label]\ndevice: cpu"
        (work / f"{source}.yaml").write_text(text)
    os.sync()


def time_stoker(binary: Path, work: Path, command: str) -> str:
    """The peak comes from GNU time, since a child of this process would count its parent's memory."""
    start = time.perf_counter()
    result = subprocess.run(
        ["time", "-f", "%M", binary, *command.split()],
        cwd=work,
        env=os.environ | {"XDG_CACHE_HOME": str(work / "cache")},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise SystemExit(f"{result.stderr}\nbench: stoker {command} failed")
    return f"{time.perf_counter() - start:.2f} s, {int(result.stderr.split()[-1]) * 1024 / 1e6:.0f} MB"


def measure(binary: Path, work: Path) -> dict[str, str]:
    rows = {}
    for source, (_, peer) in SOURCES.items():
        rows[f"`{source}`, first batch"] = time_stoker(binary, work, f"run {source}.yaml --max-batches 1")
        if peer:
            start = time.perf_counter()
            peer(work)
            rows[f"`{source}`, first batch"] += f" (peer {time.perf_counter() - start:.2f} s)"
        else:
            rows[f"`{source}`, with its index"] = time_stoker(binary, work, f"run {source}.yaml --max-batches 1")
    for name, command in {
        "`check`": "check image_folder.yaml",
        "`preview`": "preview image_folder.yaml -o sheet.png",
        "an epoch": "run image_folder.yaml --checkpoint state",
        "resuming, to the first batch": "run image_folder.yaml --checkpoint state --epochs 2 --max-batches 1",
        "`scan`": "scan image_folder.yaml",
    }.items():
        rows[name] = time_stoker(binary, work, command)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.growth", description=__doc__)
    parser.add_argument("--stoker", type=Path, default=Path("bin/stoker"), help="the stoker binary")
    parser.add_argument("--samples", type=int, default=100_000, help="the smaller number of samples")
    arguments = parser.parse_args()
    counts, columns = (arguments.samples, 10 * arguments.samples), []
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            make_data(Path(scratch), count)
            columns.append(measure(arguments.stoker.resolve(), Path(scratch)))
    print(f"| work | {counts[0]:,} samples | {counts[1]:,} samples |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {columns[0][name]} | {columns[1][name]} |")


if __name__ == "__main__":
    main()
