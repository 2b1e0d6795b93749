"""Turns measurements into a table and JSON."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from bench.loaders import DALI, PEERS, Measurement
from bench.work import CORES

STOKER = "Stoker"
LOADERS = [STOKER, *(peer.name for peer in PEERS)]


@dataclass(frozen=True)
class Row:
    work: str
    rounds: dict[str, list[float]]
    median: dict[str, float]
    spread: dict[str, float]
    ratio_to_dali: float
    ratio_to_best_peer: float
    peak_memory_bytes: int


def summarize(work: str, measurements: dict[str, list[Measurement]]) -> Row:
    rounds = {loader: [each.images_per_second for each in measurements[loader]] for loader in LOADERS}
    median = {loader: statistics.median(rates) for loader, rates in rounds.items()}
    return Row(
        work=work,
        rounds=rounds,
        median=median,
        spread={loader: (max(rates) - min(rates)) / median[loader] for loader, rates in rounds.items()},
        ratio_to_dali=median[STOKER] / median[DALI.name],
        ratio_to_best_peer=median[STOKER] / max(median[peer.name] for peer in PEERS),
        peak_memory_bytes=max(each.peak_memory_bytes or 0 for each in measurements[STOKER]),
    )


def as_markdown(rows: Sequence[Row]) -> str:
    header = ["work", *LOADERS, "vs DALI", "vs best peer", "spread", "Stoker's memory"]
    table = [header, ["---"] + ["---:"] * (len(header) - 1)]
    table += [
        [
            row.work,
            *(f"{row.median[loader]:,.0f}" for loader in LOADERS),
            f"{row.ratio_to_dali:.2f}x",
            f"{row.ratio_to_best_peer:.2f}x",
            " / ".join(f"{row.spread[loader]:.0%}" for loader in LOADERS),
            f"{row.peak_memory_bytes / 1e6:,.0f} MB",
        ]
        for row in rows
    ]
    caption = (
        f"Median images/s; cores: {CORES}; rounds: {len(rows[0].rounds[STOKER])}. "
        "Spread is each loader's range over its median. Memory is the peak resident size."
    )
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in table), "", caption])


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps({"cores": CORES, "rows": [asdict(row) for row in rows]}, indent=2) + "\n"
