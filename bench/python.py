"""Times the Python package beside the command line, on the same files and cores. Both come from the installed wheel."""

import argparse
import multiprocessing
import os
import statistics
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import datasets
from bench.loaders import measure_stoker
from bench.work import CORES, WORK

TRAIN = WORK["train"]


def first_epoch(folder: Path) -> float:
    """Counts from the first batch, as the command line's measurement does."""
    import stoker.torch

    with stoker.torch.Loader(TRAIN.recipe.value, {"data": folder}, device="cpu") as loader:
        batches = iter(loader)
        next(batches)
        start = time.perf_counter()
        images = sum(len(batch["image"]) for batch in batches)
        return images / (time.perf_counter() - start)


def measure_python(folder: Path) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(first_epoch, [folder])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.python", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of images like ImageNet's")
    parser.add_argument("--stoker", type=Path, default=Path(sysconfig.get_path("scripts"), "stoker"), help="the binary")
    parser.add_argument("--rounds", type=int, default=5, help="measurements of each")
    parser.add_argument("--samples", type=int, default=TRAIN.dataset.samples, help="images in each measurement")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch  # so that no stored index helps
        folder = Path(scratch, "images")
        files = datasets.cached_files(TRAIN.dataset, arguments.data, convert=False, cache=Path(scratch, "files"))
        datasets.link_image_folder(files, arguments.samples, folder)
        runs: dict[str, Callable[[], float]] = {
            "command line": lambda: measure_stoker(arguments.stoker.resolve(), TRAIN, folder).images_per_second,
            "Python": lambda: measure_python(folder),
        }
        rates: dict[str, list[float]] = {name: [] for name in runs}
        for number in range(arguments.rounds):
            for name in sorted(runs, reverse=number % 2 == 1):  # neither always goes first
                rates[name].append(runs[name]())

    median = {name: statistics.median(taken) for name, taken in rates.items()}
    for name, taken in rates.items():
        print(f"{name}: median {median[name]:,.0f} images/s, from {min(taken):,.0f} to {max(taken):,.0f}")
    print(f"Python reaches {median['Python'] / median['command line']:.1%} of the command line; cores: {CORES}")


if __name__ == "__main__":
    main()
