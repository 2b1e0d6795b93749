"""Measures how far the audio steps are from torchaudio. The cases come as for torchvision_reference.py."""

import json
import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from torchaudio import functional as F  # noqa: F401, N812
from torchaudio import transforms as T  # noqa: F401, N812


def rows(case):
    """Each sample's key, and its output without the batch's padding."""
    for path in sorted(Path(case["Out"]).glob("*.npz")):
        batch = np.load(path)
        for row, key in enumerate(batch["key"]):
            shape = batch["audio_shape"][row] if "audio_shape" in batch else batch["audio"].shape[1:]
            yield key, torch.from_numpy(batch["audio"][row][tuple(map(slice, shape))])


def expected(case, key):
    """Evaluates the case's expression, in which x is the clip, stereo its channels, and y the clip at 16 kHz."""
    samples, rate = soundfile.read(Path(case["Data"], key), dtype="float32", always_2d=True)
    stereo = torch.from_numpy(samples.T.copy())
    x = stereo.mean(0)
    return eval(case["Python"], globals(), {"x": x, "stereo": stereo, "rate": rate, "y": resampled(x, rate, 16000)})


def resampled(x, rate, to, **options):
    """In float64, because torchaudio's float32 places the taps of a long filter up to a thousandth of a sample off."""
    return F.resample(x.double(), rate, to, **options).float()


def pairs(case):
    for key, ours in rows(case):
        theirs = expected(case, key)
        assert ours.shape == theirs.shape, (case["Python"], key, ours.shape, theirs.shape)
        yield ours, theirs


def values(case):
    return max((ours - theirs).abs().max() for ours, theirs in pairs(case))


def shares(case):
    """The largest difference, as a share of the sample's largest value."""
    return max((ours - theirs).abs().max() / theirs.abs().max() for ours, theirs in pairs(case))


def snr(case):
    """How far the ratio of signal to noise lies from 20 dB."""
    return max((10 * torch.log10(x.square().sum() / (ours - x).square().sum()) - 20).abs() for ours, x in pairs(case))


def masks(case):
    """The largest Kolmogorov-Smirnov distance between the masks' areas and their places."""

    def features(spectrograms):
        blank = torch.stack(spectrograms).eq(0).flatten(1)
        return blank.sum(1).sort().values, blank.int().argmax(1).sort().values

    keys, ours = zip(*rows(case), strict=True)
    torch.manual_seed(0)
    transform = eval(case["Python"])
    theirs = [transform(torch.ones(ours[0].shape)) for _ in keys]
    distances = []
    for a, b in zip(features(ours), features(theirs), strict=True):
        points = torch.cat([a, b])
        distances.append((torch.searchsorted(a, points) - torch.searchsorted(b, points)).abs().max() / len(a))
    return max(distances)


torch.set_num_threads(1)
print(json.dumps([float(globals()[case["Measure"]](case)) for case in json.load(sys.stdin)]))
