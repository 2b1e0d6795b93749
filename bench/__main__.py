"""Times Stoker beside DALI and PyTorch on the same files and cores, and prints a Markdown table."""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import annotations, datasets, report
from bench.loaders import PEERS, Measurement, measure_stoker
from bench.rounds import new_parser, take_turns
from bench.work import ANNOTATED, ORIGINAL, PHOTOS, TINY, WORK, Dataset, Recipe


def work_names(text: str) -> list[str]:
    names = list(WORK) if text == "all" else list(dict.fromkeys(text.split(",")))
    if unknown := [name for name in names if name not in WORK]:
        raise argparse.ArgumentTypeError(f"unknown work {unknown[0]!r}; choose all, or among {', '.join(WORK)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = new_parser("bench", __doc__)
    parser.add_argument("data", type=Path, help="a folder of images like ImageNet's")
    parser.add_argument("--work", type=work_names, default="train,train-later,val", help=f"all, or {','.join(WORK)}")
    parser.add_argument("--photos", type=Path, help="large photographs, in place of tiled ones")
    parser.add_argument("--tiny", type=Path, help="32x32 images, in place of shrunken ones")
    parser.add_argument("--json", type=Path, help="also write every measurement to this file")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def prepare(dataset: Dataset, arguments: argparse.Namespace, cache: Path, folder: Path) -> None:
    print(f"preparing the {dataset.name} files", file=sys.stderr)
    given = {ORIGINAL: arguments.data, ANNOTATED: arguments.data, PHOTOS: arguments.photos, TINY: arguments.tiny}.get(
        dataset
    )
    files = datasets.cached_files(dataset, given or arguments.data, convert=given is None, cache=cache)
    link = annotations.link_annotated if dataset is ANNOTATED else datasets.link_image_folder
    link(files, dataset.samples, folder)


def compare(names: list[str], arguments: argparse.Namespace, folder: Path) -> list[report.Row]:
    """Measures rows that differ only in Stoker's epoch, and so share the peers' figures."""
    tools, recipe = arguments.tools.resolve(), WORK[names[0]].recipe
    runs: dict[str, Callable[[], Measurement]] = {
        **{name: partial(measure_stoker, arguments.stoker.resolve(), WORK[name], folder) for name in names},
        **{peer.name: partial(peer.measure, tools, recipe, folder) for peer in PEERS},
    }
    taken = take_turns(runs, arguments.rounds, lambda measurement: measurement.images_per_second)
    return [report.summarize(name, taken | {report.STOKER: taken[name]}) for name in names]


def main() -> None:
    arguments = parse_arguments()
    plan: dict[Dataset, dict[Recipe, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in arguments.work:
        plan[WORK[name].dataset][WORK[name].recipe].append(name)

    cache = arguments.tools.resolve() / "bench"
    cache.mkdir(exist_ok=True)
    rows: list[report.Row] = []
    for dataset, recipes in plan.items():
        # Hard links must stay on the file system of their targets.
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            prepare(dataset, arguments, cache, Path(folder))
            for names in recipes.values():
                rows += compare(names, arguments, Path(folder))

    print(report.as_markdown(rows))
    if arguments.json:
        arguments.json.write_text(report.as_json(rows))


if __name__ == "__main__":
    main()
