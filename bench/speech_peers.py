"""The work of speech-logmel in DALI and in PyTorch. Each imports its libraries itself, from its own environment."""

import functools
import operator
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.peer import print_rate
from bench.work import CORES

BATCH_SIZE = 32
RATE, WINDOW, HOP, BANDS, TOP_DB = 16000, 400, 160, 80, 80
MASKS, MASK_BANDS, MASK_FRAMES = 2, 27, 100


def dali(folder: str) -> Iterator[object]:
    from nvidia.dali import fn, pipeline_def

    def mask(features: Any, axis: int, width: int) -> Any:
        anchor, shape = (fn.random.uniform(range=[0, most], shape=[MASKS]) for most in (1, width))
        return fn.erase(features, anchor=anchor, shape=shape, axes=[axis], normalized_anchor=True)

    def graph() -> tuple[Any, ...]:
        files, labels = fn.readers.file(file_root=folder, shuffle_after_epoch=True, dont_use_mmap=True)
        # This quality gives the six lobes that the others use, where the default gives 16.
        audio, _ = fn.decoders.audio(files, downmix=True, sample_rate=RATE, quality=28)
        # DALI is faster with the window padded to a power of two, which hardly changes the mel bands.
        power = fn.spectrogram(audio, nfft=512, window_length=WINDOW, window_step=HOP)
        bands = fn.mel_filter_bank(power, sample_rate=RATE, nfilter=BANDS, mel_formula="htk", normalize=False)
        features = mask(mask(fn.to_decibels(bands, cutoff_db=-TOP_DB), 0, MASK_BANDS), 1, MASK_FRAMES)
        return fn.pad(features), features.shape(), labels

    pipeline = pipeline_def(graph)(batch_size=BATCH_SIZE, num_threads=CORES, device_id=None, seed=0)
    while True:
        yield pipeline.run()


def pytorch(folder: str) -> Iterator[object]:
    import soundfile
    import torch
    from torch.utils.data import DataLoader, RandomSampler
    from torchaudio import transforms

    torch.set_num_threads(1)
    resampler = functools.cache(lambda rate: transforms.Resample(rate, RATE))
    mel = transforms.MelSpectrogram(RATE, WINDOW, hop_length=HOP, n_mels=BANDS)
    to_decibels = transforms.AmplitudeToDB(top_db=TOP_DB)

    def prepare(path: Path) -> torch.Tensor:
        samples, rate = soundfile.read(path, dtype="float32")
        if samples.ndim == 2:  # several times faster than mean
            samples = functools.reduce(operator.add, samples.T) / samples.shape[1]
        features: torch.Tensor = to_decibels(mel(resampler(rate)(torch.from_numpy(samples))))
        # In place, since torchaudio's masks each make a copy.
        for axis, widest in [(0, MASK_BANDS), (1, MASK_FRAMES)] * MASKS:
            width = random.randrange(min(widest, features.shape[axis]))
            features.narrow(axis, random.randrange(features.shape[axis] - width), width).zero_()
        return features

    def collate(paths: list[Path]) -> tuple[torch.Tensor, ...]:
        clips = [prepare(path) for path in paths]
        lengths = [clip.shape[1] for clip in clips]
        # The batch is made in new shared memory, which holds zeros, as default_collate makes it.
        storage = torch.UntypedStorage._new_shared(4 * len(clips) * BANDS * max(lengths))  # type: ignore[no-untyped-call]
        batch = torch.empty(0).set_(storage).view(len(clips), BANDS, -1)
        for row, clip in zip(batch, clips, strict=True):
            row[:, : clip.shape[1]] = clip
        return batch, torch.tensor(lengths), torch.tensor([int(path.parent.name) for path in paths])

    paths: Any = sorted(Path(folder).glob("*/*"))
    # One endless epoch, so that the workers never run dry.
    sampler = RandomSampler(paths, num_samples=10**12)
    yield from DataLoader(paths, BATCH_SIZE, sampler=sampler, num_workers=CORES, collate_fn=collate)


if __name__ == "__main__":
    name, folder = sys.argv[1:]
    open_loader, burst = {"DALI": (dali, 1), "PyTorch": (pytorch, CORES)}[name]
    print_rate(open_loader(folder), BATCH_SIZE, burst)
