"""Times shipped pipelines through the command line, Go and Python, which needs the package and PyTorch installed."""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from bench import annotations, datasets, work
from bench.rounds import ROOT, first_epoch_rate

# The seconds from loading the pipeline to its first batch, and the samples a second from there on.
Timing = tuple[float, float]


def make_images(dataset: work.Dataset, images: Path, folder: Path) -> Path:
    files = datasets.cached_files(dataset, images, convert=dataset is work.TINY, cache=folder.parent / "files")
    link = annotations.link_annotated if dataset is work.ANNOTATED else datasets.link_image_folder
    link(files, dataset.samples, folder)
    return folder


def make_clips(_: Path, folder: Path) -> Path:
    clips = [folder.parent / f"{seconds}.wav" for seconds in range(2, 17)]
    for clip in clips:
        soundfile.write(clip, np.random.default_rng(0).uniform(-0.5, 0.5, 16000 * int(clip.stem)), 16000)
    datasets.link_image_folder(clips, 3000 * work.CORES, folder)
    return folder


def make_tokens(_: Path, folder: Path) -> Path:
    np.random.default_rng(0).integers(0, 50257, 1 << 26, np.uint16).tofile(folder.parent / "tokens.bin")
    for n in range(16):
        os.link(folder.parent / "tokens.bin", folder / f"{n}.bin")
    return folder / "*.bin"


PIPELINES: dict[str, Callable[[Path, Path], Path]] = {
    "imagenet-train": partial(make_images, work.ORIGINAL),
    "cifar10": partial(make_images, work.TINY),
    "coco-detection": partial(make_images, work.ANNOTATED),
    "speech-logmel": make_clips,
    "lm-tokens": make_tokens,
}


def through_command(binary: Path, pipeline: str, data: Path) -> Timing:
    """The start-up is the whole of a process that makes one batch."""
    command = [str(binary), "run", pipeline, "--set", f"data={data}", "--device", "cpu"]
    start = time.perf_counter()
    subprocess.run([*command, "--max-batches", "1"], check=True, capture_output=True)
    start_up = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*command, "--report", f"{scratch}/report"], check=True, capture_output=True)
        return start_up, first_epoch_rate(Path(scratch, "report"))


def through_go(binary: Path, pipeline: str, data: Path) -> Timing:
    start_up, rate = subprocess.check_output([binary, ROOT / f"pipelines/{pipeline}.yaml", data]).split()
    return float(start_up), float(rate)


def first_epoch(pipeline: str, data: Path) -> Timing:
    import stoker.torch

    start = time.perf_counter()
    with stoker.torch.Loader(pipeline, {"data": data}, device="cpu") as loader:
        batches = iter(loader)
        next(batches)
        first = time.perf_counter()
        samples = sum(len(batch["index"]) for batch in batches)
        return first - start, samples / (time.perf_counter() - first)


def through_python(pipeline: str, data: Path) -> Timing:
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(first_epoch, [pipeline, data])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.interfaces", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of images like ImageNet's")
    parser.add_argument("--rounds", type=int, default=3, help="measurements of each")
    parser.add_argument("--only", nargs="+", choices=PIPELINES, default=list(PIPELINES), help="the pipelines to time")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["go", "build", "-o", scratch, "./cmd/stoker", "./bench/trainer"], cwd=ROOT, check=True)
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"  # so that no stored index helps
        ways: dict[str, Callable[[str, Path], Timing]] = {
            "command line": partial(through_command, Path(scratch, "stoker")),
            "Go": partial(through_go, Path(scratch, "trainer")),
            "Python": through_python,
        }
        print(f"| pipeline | {' | '.join(ways)} |\n|---|{'---:|' * len(ways)}")
        for pipeline in arguments.only:
            Path(scratch, pipeline).mkdir()
            data = PIPELINES[pipeline](arguments.data, Path(scratch, pipeline))
            taken: dict[str, list[Timing]] = {name: [] for name in ways}
            for number in range(arguments.rounds):
                for name in sorted(ways, reverse=number % 2 == 1):  # none always goes first
                    taken[name].append(ways[name](pipeline, data))
            medians = [map(statistics.median, zip(*timings, strict=True)) for timings in taken.values()]
            print(f"| `{pipeline}` |", *(f"{rate:,.0f} after {start * 1000:.0f} ms |" for start, rate in medians))
    print(f"\nMedian samples a second, and the time to the first batch; cores: {work.CORES}.")


if __name__ == "__main__":
    main()
