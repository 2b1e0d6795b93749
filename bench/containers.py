"""Times Stoker on a folder and on the same images in each container, beside each format's usual Python loader."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import datasets
from bench.rounds import ROOT, first_epoch_rate, new_parser, take_turns
from bench.work import CORES, ORIGINAL

FOLDER = "folder"
PEERS = {"webdataset": "webdataset", "tfrecord": "tf.data", "parquet": "datasets"}


def parse_arguments() -> argparse.Namespace:
    parser = new_parser("bench.containers", __doc__)
    parser.add_argument("data", type=Path, help="a folder of images like ImageNet's")
    parser.add_argument("--samples", type=int, default=ORIGINAL.samples, help="the size of the dataset")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.samples < 256:
        parser.error("--rounds must be at least 1, and --samples at least 256")
    return arguments


def measure_stoker(binary: Path, name: str, work: Path) -> float:
    """Times a first epoch from its first batch on."""
    pipeline, data = (ROOT / "pipelines/imagenet-train.yaml").read_text(), work / name
    if name != FOLDER:
        pipeline, data = pipeline.replace("op: image_folder", f"op: {name}").replace("root:", "files:"), data / "*"
    (work / "pipeline.yaml").write_text(pipeline)
    result = subprocess.run(
        [binary, "run", "pipeline.yaml", "--set", f"data={data}", "--device", "cpu", "--report", "report.json"],
        cwd=work,
        env=os.environ | {"XDG_CACHE_HOME": str(work / "cache")},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise SystemExit(f"{result.stderr}\nbench: stoker failed on {name}")
    return first_epoch_rate(work / "report.json")


def start_peer(python: Path, name: str, work: Path, stack: ExitStack) -> Callable[[], float]:
    """Starts a process that packs the folder, and then takes a measurement whenever it is sent a line."""
    log = work / f"{name}.log"
    with log.open("w") as errors:
        process = subprocess.Popen(
            [python, "-m", "bench.container_peers", name, work / FOLDER, work / name],
            cwd=ROOT,
            env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(work / "huggingface")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
    stack.enter_context(process)

    def answer() -> str:
        assert process.stdout
        if line := process.stdout.readline():
            return str(line)
        raise SystemExit(f"{log.read_text()}\nbench: {PEERS[name]} failed")

    def measure() -> float:
        print(file=process.stdin, flush=True)
        return float(answer())

    answer()
    return measure


def as_markdown(taken: dict[str, list[float]]) -> str:
    median = {loader: statistics.median(rates) for loader, rates in taken.items()}
    lines = [
        "| data | Stoker | of the folder's speed | Python loader | its speed | Stoker is |",
        "| --- | ---: | ---: | --- | ---: | ---: |",
        f"| {FOLDER} | {median[FOLDER]:,.0f} | | | | |",
    ]
    for name, peer in PEERS.items():
        own, theirs = median[f"Stoker on {name}"], median[peer]
        share = own / median[FOLDER]
        lines.append(f"| {name} | {own:,.0f} | {share:.0%} | {peer} | {theirs:,.0f} | {own / theirs:.2f}x |")
    return "\n".join([*lines, "", f"Median images/s; cores: {CORES}; rounds: {len(taken[FOLDER])}."])


def main() -> None:
    arguments = parse_arguments()
    tools, stoker = arguments.tools.resolve(), arguments.stoker.resolve()
    cache = tools / "bench"
    cache.mkdir(exist_ok=True)
    with ExitStack() as stack:
        # Hard links must stay on the file system of their targets.
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache)))
        files = datasets.cached_files(ORIGINAL, arguments.data, convert=False, cache=cache)
        datasets.link_image_folder(files, arguments.samples, work / FOLDER)
        runs: dict[str, Callable[[], float]] = {FOLDER: partial(measure_stoker, stoker, FOLDER, work)}
        for name, peer in PEERS.items():
            print(f"packing {name}", file=sys.stderr)
            runs[peer] = start_peer(tools / "formats/bin/python", name, work, stack)
            runs[f"Stoker on {name}"] = partial(measure_stoker, stoker, name, work)
        os.sync()  # or writing the new files back would take from the first round
        taken = take_turns(runs, arguments.rounds, float)
    print(as_markdown(taken))


if __name__ == "__main__":
    main()
