"""Windows of tokens from a NumPy memmap, under PyTorch's DataLoader."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.utils.data import BatchSampler, DataLoader, RandomSampler

from bench.peer import SECONDS


class Windows:
    """Takes one window's number, or a whole batch's numbers, which one NumPy call then gathers."""

    def __init__(self, path: str, length: int) -> None:
        tokens = np.asarray(np.memmap(path, np.uint16, "r"))  # a plain view is quicker to index than the subclass
        self.windows = sliding_window_view(tokens, length + 1)[::length]

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int | list[int]) -> tuple[Any, Any]:
        tokens = self.windows[index]
        return torch.from_numpy(tokens[..., :-1].astype(np.int64)), torch.from_numpy(tokens[..., 1:].astype(np.int64))


def batches(windows: Any, batch_size: int, by_batch: bool, workers: int) -> Iterator[Any]:
    order = RandomSampler(windows)
    if by_batch:
        settings: dict[str, Any] = {"sampler": BatchSampler(order, batch_size, drop_last=False), "batch_size": None}
    else:
        settings = {"sampler": order, "batch_size": batch_size}
    loader = DataLoader(windows, num_workers=workers, persistent_workers=workers > 0, **settings)
    while True:
        yield from loader


def main() -> None:
    """Prints the windows per second, once every page has been touched."""
    path, style = sys.argv[1:3]
    length, batch_size, workers = map(int, sys.argv[3:])
    torch.set_num_threads(1)
    windows = Windows(path, length)
    loader = batches(windows, batch_size, style == "batch", workers)
    count = 0
    while count < len(windows) // 4:  # the system maps a page's neighbours with it
        count += len(next(loader)[0])
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        count += len(next(loader)[0])
    print(count / elapsed, flush=True)


if __name__ == "__main__":
    main()
