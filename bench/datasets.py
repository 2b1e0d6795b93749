"""Makes the benchmark's image folders from the user's files, which it only reads."""

import hashlib
import itertools
import os
import random
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from bench import work
from bench.work import Dataset

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}
MAX_ORIGINALS = 5000
MAX_CONVERTED = 500
PHOTO_COUNT = 16
PHOTO_SIZE = (4000, 3000)

# A maker writes one file, given the path without its suffix and the sources, of which most use only the first.
Maker = Callable[[Sequence[Path], Path], None]


def copy(sources: Sequence[Path], stem: Path) -> None:
    shutil.copyfile(sources[0], stem.with_suffix(sources[0].suffix))


def read_rgb(path: Path) -> Image.Image:
    with Image.open(path) as image:
        rgb = image.convert("RGB")
    rgb.info.clear()
    return rgb


def converter(suffix: str, size: tuple[int, int] | None = None, **options: int | str) -> Maker:
    def convert(sources: Sequence[Path], stem: Path) -> None:
        image = read_rgb(sources[0])
        image.resize(size or image.size).save(stem.with_suffix(suffix), None, **options)

    return convert


def tile_photo(sources: Sequence[Path], stem: Path) -> None:
    """Tiles images at their own scale: an enlarged one has little detail, and decodes faster than a photograph."""
    photo = Image.new("RGB", PHOTO_SIZE)
    tiles = map(read_rgb, itertools.cycle(sources))
    top = 0
    while top < photo.height:
        left, row_height = 0, photo.height
        while left < photo.width:
            tile = next(tiles)
            photo.paste(tile, (left, top))
            left, row_height = left + tile.width, min(row_height, tile.height)
        top += row_height
    photo.save(stem.with_suffix(".jpg"), quality=90, subsampling="4:2:0")


MAKERS: dict[Dataset, tuple[Maker, int]] = {
    work.WEB: (converter(".jpg", quality=80, subsampling="4:2:0"), MAX_CONVERTED),
    work.PROGRESSIVE: (converter(".jpg", quality=90, subsampling="4:2:0", progressive=True), MAX_CONVERTED),
    work.PHOTOS: (tile_photo, PHOTO_COUNT),
    work.TINY: (converter(".png", (32, 32)), MAX_CONVERTED),
    work.PNG: (converter(".png", (500, 375)), MAX_CONVERTED),
    work.WEBP: (converter(".webp", quality=80), MAX_CONVERTED),
}


def choose_images(root: Path, limit: int) -> list[Path]:
    """Returns the same random choice of a folder's images each time."""
    found = sorted(
        Path(folder, name)
        for folder, _, names in os.walk(root.resolve(), followlinks=True)
        for name in names
        if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES
    )
    if not found:
        raise SystemExit(f"bench: no images under {root}")
    return random.Random(0).sample(found, min(limit, len(found)))


def cached_files(dataset: Dataset, root: Path, convert: bool, cache: Path) -> list[Path]:
    """Returns a dataset's distinct files, and makes them unless the same sources and code already have."""
    sources = choose_images(root, MAX_ORIGINALS)
    make, count = MAKERS[dataset] if convert else (copy, dataset.samples)
    count = min(count, len(sources))
    identity = repr([convert, count, [(path, path.stat().st_mtime_ns) for path in sources]])
    digest = hashlib.sha256(identity.encode() + Path(__file__).read_bytes()).hexdigest()
    folder = cache / f"{dataset.name}-{digest[:12]}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)

        def make_one(n: int) -> None:
            first = n * len(sources) // count
            make(sources[first:] + sources[:first], partial / f"{n:04d}")

        with ThreadPoolExecutor(work.CORES) as threads:
            list(threads.map(make_one, range(count)))
        partial.rename(folder)
    return sorted(folder.iterdir())


def link_image_folder(files: Sequence[Path], samples: int, root: Path) -> None:
    """Repeats files as an image folder, and reads them once so that no loader waits for the disk."""
    for file in files:
        file.read_bytes()
    for n, file in zip(range(samples), itertools.cycle(files), strict=False):
        label, place = divmod(n, 1000)
        if place == 0:
            (root / str(label)).mkdir(parents=True)
        os.link(file, f"{root}/{label}/{place}{file.suffix}")
