"""What the comparisons share: their options, and the taking of turns."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).parent.parent
T = TypeVar("T")


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    tools = os.environ.get("STOKER_TOOLS", cache / "stoker-tools")
    parser = argparse.ArgumentParser(prog=name, description=description)
    parser.add_argument("--tools", type=Path, default=tools, help="the folder that scripts/install-tools fills")
    parser.add_argument("--stoker", type=Path, default=ROOT / "bin/stoker", help="the stoker binary")
    parser.add_argument("--rounds", type=int, default=3, help="measurements of each loader")
    return parser


def first_epoch_rate(report_file: Path) -> float:
    """The samples a second in a report of `stoker run`, from the first batch on."""
    report = json.loads(report_file.read_text())
    samples, seconds = (report["epochs"][0][key] - report["first_batch"][key] for key in ("samples", "seconds"))
    return float(samples / seconds)


def take_turns(runs: Mapping[str, Callable[[], T]], rounds: int, rate: Callable[[T], float]) -> dict[str, list[T]]:
    """Measures each loader once in each round."""
    taken: dict[str, list[T]] = {name: [] for name in runs}
    order = list(runs)
    for number in range(1, rounds + 1):
        for name in order:
            taken[name].append(runs[name]())
        rates = ", ".join(f"{name} {rate(taken[name][-1]):,.0f}" for name in runs)
        print(f"round {number}: {rates}", file=sys.stderr)
        order.append(order.pop(0))  # no loader always goes first
    return taken
