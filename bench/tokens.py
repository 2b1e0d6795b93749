"""Times Stoker's token windows beside a NumPy memmap under PyTorch's DataLoader, and beside a plain copy of memory."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from bench.rounds import ROOT, new_parser, take_turns
from bench.work import CORES

STOKER, COPY = "Stoker", "a copy of as many bytes, on every core"
VOCABULARY = 50257
TOKENS_PER_CORE = 2 * 10**9  # a few seconds of work for Stoker


def parse_arguments() -> argparse.Namespace:
    parser = new_parser("bench.tokens", __doc__)
    parser.add_argument("--tokens", type=int, default=2**28, help="the size of the dataset")
    parser.add_argument("--length", type=int, default=1024, help="the tokens in a window")
    parser.add_argument("--batch-size", type=int, default=32, help="the windows in a batch")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.length, arguments.batch_size) < 1 or arguments.tokens < 10**6:
        parser.error("--tokens must be at least a million, and the other numbers at least 1")
    return arguments


def run(name: str, command: list[object]) -> str:
    result = subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{result.stderr}\nbench: {name} failed")
    return result.stdout


def measure_stoker(arguments: argparse.Namespace, data: Path) -> float:
    """Times the epochs after the first, which maps the pages."""
    report, epochs = data.with_name("report.json"), 2 + TOKENS_PER_CORE * CORES // arguments.tokens
    settings = ["--set", f"data={data}", "--set", f"length={arguments.length}", "--batch-size", arguments.batch_size]
    flags = ["--device", "cpu", "--epochs", epochs, "--report", report]
    run(STOKER, [arguments.stoker.resolve(), "run", "lm-tokens", *settings, *flags])
    later = json.loads(report.read_text())["epochs"][1:]
    return float(sum(epoch["samples"] for epoch in later) / sum(epoch["seconds"] for epoch in later))


def measure_peer(arguments: argparse.Namespace, data: Path, style: str, workers: int) -> float:
    peer = [arguments.tools.resolve() / "ref/bin/python", "-m", "bench.token_peer"]
    return float(run("PyTorch", [*peer, data, style, arguments.length, arguments.batch_size, workers]))


def measure_copy(length: int) -> float:
    """The windows per second whose int64 input and target a copy from memory to memory could write."""
    size, repeats = 2**28, 8
    pairs = [(np.ones(size, np.uint8), np.ones(size, np.uint8)) for _ in range(CORES)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda pair: np.copyto(*pair), pairs * repeats))
    return CORES * size * repeats / (time.perf_counter() - start) / (16 * length)


def as_markdown(taken: dict[str, list[float]], length: int) -> str:
    median = {loader: statistics.median(rates) for loader, rates in taken.items()}
    lines = ["| loader | windows/s | GB/s written | Stoker is |", "| --- | ---: | ---: | ---: |"]
    for loader, rate in median.items():
        lines.append(f"| {loader} | {rate:,.0f} | {rate * 16 * length / 1e9:.1f} | {median[STOKER] / rate:.2f}x |")
    return "\n".join([*lines, "", f"Medians; window: {length} tokens; cores: {CORES}; rounds: {len(taken[STOKER])}."])


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as work:
        data = Path(work, "tokens.bin")
        np.random.default_rng(0).integers(VOCABULARY, size=arguments.tokens, dtype=np.uint16).tofile(data)
        runs: dict[str, Callable[[], float]] = {STOKER: partial(measure_stoker, arguments, data)}
        for style in "window", "batch":
            for workers in 0, CORES:
                name = f"DataLoader, a {style} at a time, {workers} workers"
                runs[name] = partial(measure_peer, arguments, data, style, workers)
        runs[COPY] = partial(measure_copy, arguments.length)
        os.sync()  # or writing the new file back would take from the first round
        taken = take_turns(runs, arguments.rounds, float)
    print(as_markdown(taken, arguments.length))


if __name__ == "__main__":
    main()
