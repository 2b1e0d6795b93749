"""Times Stoker's speech-logmel pipeline beside DALI and PyTorch doing the same work."""

import argparse
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from bench import datasets
from bench.loaders import Peer
from bench.rounds import ROOT, first_epoch_rate, new_parser, take_turns
from bench.speech_peers import RATE
from bench.work import CORES

STOKER = "Stoker"
PEERS = [Peer("DALI", "dali", "bench.speech_peers"), Peer("PyTorch", "formats", "bench.speech_peers")]
LOADERS = [STOKER, *(peer.name for peer in PEERS)]
DISTINCT_CLIPS = 64


@dataclass(frozen=True)
class Clips:
    """The files of one row. An epoch has that many hours of them."""

    title: str
    suffix: str
    hours: float
    seconds: tuple[float, float] = (10, 16)  # as most of LibriSpeech
    rate: int = RATE
    channels: int = 1


WORK = {
    "flac": Clips("FLAC, 16 kHz, 10 to 16 s", "flac", 12),
    "wav": Clips("WAV, 16 kHz, 10 to 16 s", "wav", 24),
    "short": Clips("FLAC, 16 kHz, 1 to 3 s", "flac", 12, seconds=(1, 3)),
    "flac44": Clips("FLAC, 44.1 kHz stereo, 10 to 16 s", "flac", 3, rate=44100, channels=2),
    "wav44": Clips("WAV, 44.1 kHz stereo, 10 to 16 s", "wav", 9, rate=44100, channels=2),
}


def parse_arguments() -> argparse.Namespace:
    parser = new_parser("bench.speech", __doc__)
    parser.add_argument("data", type=Path, help="a folder with mono 16 kHz FLAC files at any depth, like LibriSpeech")
    parser.add_argument("--work", default=",".join(WORK), help="the rows to measure, among %(default)s")
    arguments = parser.parse_args()
    arguments.work = arguments.work.split(",")
    if arguments.rounds < 1 or not WORK.keys() >= set(arguments.work):
        parser.error(f"--rounds must be at least 1, and --work must choose among {','.join(WORK)}")
    return arguments


def read_speech(root: Path) -> np.ndarray:
    """Joins the first clips under a folder, end to end."""
    clips = (soundfile.read(path) for path in sorted(root.rglob("*.flac")))
    usable = (samples for samples, rate in clips if rate == RATE and samples.ndim == 1)
    if found := list(itertools.islice(usable, DISTINCT_CLIPS)):
        return np.concatenate(found)
    raise SystemExit(f"bench: no mono 16 kHz FLAC files under {root}")


def make_dataset(speech: np.ndarray, clips: Clips, work: Path) -> float:
    """Fills work/data with excerpts of the speech, and returns their mean length in seconds."""
    random, lengths, files = np.random.default_rng(0), np.linspace(*clips.seconds, DISTINCT_CLIPS), []
    for number, seconds in enumerate(random.permutation(lengths)):
        starts = random.integers(len(speech), size=(clips.channels, 1))
        samples = speech.take(starts + np.arange(round(seconds * RATE)), mode="wrap")
        if clips.rate != RATE:
            samples = np.fft.irfft(np.fft.rfft(samples), round(seconds * clips.rate)) * clips.rate / RATE
        files.append(work / f"{number}.{clips.suffix}")
        soundfile.write(files[-1], samples.clip(-1, 1).T, clips.rate, "PCM_16")
    repeats = round(clips.hours * 3600 / lengths.sum())
    datasets.link_image_folder(files, repeats * len(files), work / "data")
    os.sync()  # or writing the new files back would take from the first round
    return float(lengths.mean())


def measure_stoker(binary: Path, work: Path) -> float:
    """Gives the clips per second of a first epoch, from its first batch on."""
    # The peers do not group clips by length, so all three pad as much.
    pipeline = re.sub(r".*group_by_length.*\n", "", (ROOT / "pipelines/speech-logmel.yaml").read_text())
    (work / "pipeline.yaml").write_text(pipeline)
    command = ["run", "pipeline.yaml", "--set", "data=data", "--device", "cpu", "--report", "report.json"]
    result = subprocess.run([binary, *command], cwd=work, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{result.stderr}\nbench: stoker failed")
    return first_epoch_rate(work / "report.json")


def measure_row(speech: np.ndarray, clips: Clips, arguments: argparse.Namespace) -> str:
    print(clips.title, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        seconds = make_dataset(speech, clips, work)
        runs = {
            STOKER: partial(measure_stoker, arguments.stoker.resolve(), work),
            **{peer.name: partial(peer.ask, arguments.tools.resolve(), peer.name, work / "data") for peer in PEERS},
        }
        counted = take_turns(runs, arguments.rounds, lambda rate: seconds * rate)
    taken = {loader: [seconds * rate for rate in rates] for loader, rates in counted.items()}
    own, *theirs = medians = [statistics.median(rates) for rates in taken.values()]
    spread = " / ".join(f"{(max(rates) - min(rates)) / statistics.median(rates):.0%}" for rates in taken.values())
    cells = [clips.title, *(f"{rate:,.0f}" for rate in medians), *(f"{own / rate:.2f}x" for rate in theirs), spread]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    arguments = parse_arguments()
    speech = read_speech(arguments.data)
    rows = [measure_row(speech, WORK[name], arguments) for name in arguments.work]
    header = [*LOADERS, *(f"vs {peer.name}" for peer in PEERS), "spread"]
    print(f"| files | {' | '.join(header)} |", "| --- |" + " ---: |" * len(header), *rows, sep="\n")
    print(f"\nMedian seconds of audio per second; cores: {CORES}; rounds: {arguments.rounds}.", end=" ")
    print("Spread is each loader's range over its median.")


if __name__ == "__main__":
    main()
