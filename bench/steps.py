"""Times each codec and step alone on one core, on small and large inputs, beside the faster of PyTorch and Pillow.

It runs in the tools' environment formats. A time is the CPU's for a sample, from its input to its place in a batch.
"""

import argparse
import contextlib
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from PIL import Image
from torchaudio import transforms as audio
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from bench import datasets
from bench.step_cases import ARRAY_STEPS, AUDIO_STEPS, CODECS, IMAGE_STEPS

SECONDS = 0.5
SAMPLES = 8
# An image's side, a clip's seconds and a volume's side.
SIZES = {"small": (64, 1, 16), "large": (1024, 30, 128)}


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    steps: str
    output: str
    peers: list[Callable[[], Any]]


def chain(read: Callable[[], Any], step: Callable[[Any], Any]) -> Callable[[], Any]:
    return lambda: step(read())


def steps_of(table: dict[str, str], side: int) -> Iterator[tuple[str, str, Callable[[Any], Any]]]:
    """Yields each step's name, its YAML and its peer."""
    names = {"v2": v2, "audio": audio, "torch": torch, "S": side, "H": side // 2}
    for step, python in table.items():
        yaml = re.sub(r"\b[SH]\b", lambda letter: str(names[letter[0]]), step)
        yield step.split("op: ")[-1], f"{{op: {yaml}}}", eval(python, names)


def image_cases(photo: Image.Image, side: int, work: Path) -> Iterator[Case]:
    image = photo.crop((0, 0, side, side))
    source = f"op: image_folder, root: {work}"
    for name, (suffix, mode, options) in CODECS.items():
        file = work / f"0.{suffix}"
        image.convert(mode).save(file, None, **options)
        peers = [partial(datasets.read_rgb, file), partial(decode_image, str(file), ImageReadMode.RGB)]
        yield Case(name, source, "{op: decode_image}", "image", list(peers))
        file.unlink()
    image.save(work / "0.bmp")
    for name, yaml, step in steps_of(IMAGE_STEPS, side):
        inputs = [partial(step, image), partial(step, v2.functional.pil_to_tensor(image).contiguous())]
        yield Case(name, source, "{op: decode_image}, {op: cache}, " + yaml, "image", list(inputs))
    (work / "0.bmp").unlink()


def audio_cases(seconds: int, work: Path) -> Iterator[Case]:
    file = work / "0.wav"
    soundfile.write(file, np.random.default_rng(0).uniform(-0.5, 0.5, 16000 * seconds), 16000)
    for name, yaml, step in steps_of(AUDIO_STEPS, seconds):
        peer = chain(lambda: torch.from_numpy(soundfile.read(file, dtype="float32")[0]), step)
        yield Case(name, f"op: audio_folder, root: {work}", "{op: decode_audio}, " + yaml, "audio", [peer])


def array_cases(side: int, work: Path) -> Iterator[Case]:
    file, shape = work / "0.npy", [4, side, side, side]
    np.save(file, np.random.default_rng(0).random(shape, np.float32))
    source = f"op: numpy, root: {work}, fields: {{data: {{dtype: float32, shape: {shape}}}}}"
    readers = [partial(np.load, file), partial(np.load, file, "c")]
    for name, yaml, step in steps_of(ARRAY_STEPS, side):
        peers = [chain(chain(read, torch.from_numpy), step) for read in readers]
        yield Case(f"volume: {name}", source, yaml, "data", peers)


def time_peer(make: Callable[[], Any]) -> float:
    def as_tensor(sample: Any) -> Any:
        return torch.from_numpy(np.array(sample)) if isinstance(sample, Image.Image) else sample

    batch = torch.empty((SAMPLES, *(first := as_tensor(make())).shape), dtype=first.dtype).zero_()
    start, count = time.process_time(), 0
    while (elapsed := time.process_time() - start) < SECONDS:
        batch[count % SAMPLES] = as_tensor(make())
        count += 1
    return elapsed / count


def time_best_peer(case: Case) -> float:
    times = []
    for peer in case.peers:
        with contextlib.suppress(AttributeError, RuntimeError, TypeError, ValueError):  # it takes only the other input
            times.append(time_peer(peer))
    return min(times)


def time_stoker(binary: Path, case: Case, work: Path) -> float:
    (work / "case.yaml").write_text(
        f"source: {{{case.source}, epoch_size: 1000000000}}\ngraph: [{case.steps}]\noutputs: [{case.output}]"
    )
    flags = f"--json --device cpu --workers 1 --seek-index false --batch-size {SAMPLES} --duration {SECONDS}s".split()
    result = subprocess.run([binary, "bench", work / "case.yaml", *flags], stdout=subprocess.PIPE, check=True)
    stats = json.loads(result.stdout)["stats"]
    return float(stats["cpu_seconds"] / stats["samples"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.steps", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of photographs")
    parser.add_argument("--stoker", type=Path, default=Path("bin/stoker"), help="the stoker binary")
    parser.add_argument("--only", default="", help="a regular expression for the rows' names")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        datasets.tile_photo(datasets.choose_images(arguments.data, 100), Path(scratch, "photo"))
        photo = datasets.read_rgb(Path(scratch, "photo.jpg"))
        for size, (side, seconds, volume) in SIZES.items():
            work = Path(scratch, size)
            work.mkdir()
            for cases in (image_cases(photo, side, work), audio_cases(seconds, work), array_cases(volume, work)):
                for case in (case for case in cases if re.search(arguments.only, case.name)):
                    own, theirs = time_stoker(arguments.stoker, case, Path(scratch)), time_best_peer(case)
                    rows.setdefault(case.name, []).append(f"{own * 1e6:,.0f} | {theirs / own:.1f}x")
    print("| work | small, µs | over the peer | large, µs | over the peer |\n|---|---:|---:|---:|---:|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
