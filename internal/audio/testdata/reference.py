"""Writes audio files of many kinds into a folder, and libsndfile's samples for those and for the corpus.

usage: reference.py OUT CORPUS

Line N of the output gives a file's rate, channels and path. OUT/N.planes and OUT/N.mean hold its samples as float32.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

INTEGERS = ["PCM_U8", "PCM_16", "PCM_24", "PCM_32"]
KINDS = [
    *[
        (form, subtype, "FILE")
        for form in ("WAV", "WAVEX", "RF64")
        for subtype in [*INTEGERS, "FLOAT", "DOUBLE", "ULAW", "ALAW"]
    ],
    *[("WAV", subtype, "BIG") for subtype in [*INTEGERS, "FLOAT", "DOUBLE", "ULAW"]],
    *[("FLAC", subtype, "FILE") for subtype in ("PCM_S8", "PCM_16", "PCM_24")],
]
OTHERS = {
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "ogg": ("OGG", "VORBIS"),
    "opus": ("OGG", "OPUS"),
    "aiff": ("AIFF", "PCM_16"),
    "sph": ("NIST", "PCM_16"),
    "adpcm": ("WAV", "IMA_ADPCM"),
}


def main(out: Path, corpus: Path) -> None:
    random = np.random.default_rng(0)
    tone = 0.9 * np.sin(np.arange(4099)[:, None] * [0.01, 0.011, 0.3, 1, 2, 3, 0.5]) + random.uniform(
        -0.1, 0.1, (4099, 7)
    )
    for form, subtype, endian in KINDS:
        for channels in (1, 2, 7):
            path = out / f"{form}-{subtype}-{endian}-{channels}.{'flac' if form == 'FLAC' else 'wav'}"
            soundfile.write(path, tone[:, :channels], 24000, subtype, endian, form)
    for suffix, (form, subtype) in OTHERS.items():
        soundfile.write(out / f"other.{suffix}", tone[:, 0], 16000, subtype, format=form)

    paths = sorted(path for root in (out, corpus) for suffix in ("wav", "flac") for path in root.rglob(f"*.{suffix}"))
    for number, path in enumerate(paths):
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        samples.T.tofile(out / f"{number}.planes")
        samples.mean(axis=1).tofile(out / f"{number}.mean")
        print(rate, samples.shape[1], path, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
