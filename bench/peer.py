"""What the peers' processes share: their arguments and the clock."""

import sys
import time
from collections.abc import Callable, Iterator

from bench.work import Recipe

SECONDS = 3.0


def serve(open_loader: Callable[[Recipe, str], Iterator[object]], burst: int = 1) -> None:
    """Times the recipe and the folder that the arguments name."""
    recipe, folder = Recipe(sys.argv[1]), sys.argv[2]
    print_rate(open_loader(recipe, folder), recipe.batch_size, burst)


def print_rate(batches: Iterator[object], batch_size: int, burst: int) -> None:
    """Prints the samples per second of an endless loader, counted from its first batch.

    A loader that makes `burst` batches side by side is timed over whole bursts, or work done
    before the clock started would count.
    """
    next(batches)
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        for _ in range(burst):
            next(batches)
        count += burst
    print(count * batch_size / elapsed, flush=True)
