"""What the peers' processes share: their arguments and the clock."""

import sys
import time
from collections.abc import Callable, Iterator

from bench.work import Recipe

SECONDS = 3.0


def serve(open_loader: Callable[[Recipe, str], Iterator[object]], burst: int = 1) -> None:
    """Prints the images per second of an endless loader, counted from its first batch.

    A loader that makes `burst` batches side by side is timed over whole bursts, or work done
    before the clock started would count.
    """
    recipe, folder = Recipe(sys.argv[1]), sys.argv[2]
    batches = open_loader(recipe, folder)
    next(batches)
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        for _ in range(burst):
            next(batches)
        count += burst
    print(count * recipe.batch_size / elapsed, flush=True)
