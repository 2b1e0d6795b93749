"""Times two PyTorch ways of getting ImageNet training batches into device memory, and prints JSON.

usage: python gpu_peers.py IMAGE_FOLDER IMAGES

Each is timed for IMAGES images or about 8 seconds, whichever ends first, and repeats a small folder.
This file stands alone and needs only torch and torchvision, so that it can be copied to a GPU machine.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision.io import ImageReadMode, decode_image, decode_jpeg, read_file
from torchvision.transforms import v2

DEVICE = "cuda"
CORES = len(os.sched_getaffinity(0))
SECONDS = 8.0
SIDE = 224
MAX_FILES = 2000

Batches = Generator[Tensor, None, None]
Result = dict[str, object]


def normalizer() -> Callable[[Tensor], Tensor]:
    mean = torch.tensor([123.675, 116.28, 103.53], device=DEVICE).view(3, 1, 1)
    std = torch.tensor([58.395, 57.12, 57.375], device=DEVICE).view(3, 1, 1)

    def normalize(batch: Tensor) -> Tensor:
        return (batch - mean).div_(std)

    # Loading the kernels is slow, and workers would get ahead of the clock meanwhile.
    normalize(torch.zeros(1, 3, SIDE, SIDE, dtype=torch.uint8, device=DEVICE))
    return normalize


def images_per_second(batches: Batches, images: int, seconds: float, burst: int) -> float:
    """Times whole bursts, each of as many batches as are made side by side, after two to warm up."""

    def take() -> int:
        return sum(len(batch) for batch in itertools.islice(batches, burst))

    take()
    take()
    torch.cuda.synchronize()
    start, count = time.perf_counter(), 0
    while count < images and time.perf_counter() - start < seconds:
        count += take()
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    batches.close()
    return count / elapsed


class Crops(Dataset[Tensor]):
    def __init__(self, files: list[str]) -> None:
        self.files = files
        self.transform: Callable[[Tensor], Tensor] = v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()])

    def __getitem__(self, index: int) -> Tensor:
        return self.transform(decode_image(self.files[index], ImageReadMode.RGB))


def dataloader_batches(files: list[str]) -> Batches:
    normalize = normalizer()
    endless = RandomSampler(files, num_samples=10**12)
    loader = DataLoader(
        Crops(files), 64, sampler=endless, num_workers=CORES, pin_memory=True, multiprocessing_context="fork"
    )
    for batch in loader:
        yield normalize(batch.to(DEVICE, non_blocking=True))


def time_dataloader(files: list[str], images: int) -> Result:
    rate = images_per_second(dataloader_batches(files), images, SECONDS, burst=CORES)
    return {"images_per_second": rate, "workers": CORES, "batch_size": 64}


def nvjpeg_refuses(file: str) -> bool:
    data = read_file(file)
    if data[:2].tolist() != [0xFF, 0xD8]:
        return True
    try:
        decode_jpeg([data], ImageReadMode.RGB, device=DEVICE)
    except RuntimeError:
        return True
    return False


def decode_batch(files: list[str], refused: set[str]) -> list[Tensor]:
    images = [decode_image(file, ImageReadMode.RGB).to(DEVICE) for file in files if file in refused]
    if accepted := [read_file(file) for file in files if file not in refused]:
        images += decode_jpeg(accepted, ImageReadMode.RGB, device=DEVICE)
    return images


def crop_and_flip(images: list[Tensor]) -> Tensor:
    """Does what the v2 transforms do, in two kernels for each image where they launch up to five."""
    crops = []
    for image in images:
        top, left, height, width = v2.RandomResizedCrop.get_params(image, [0.08, 1.0], [3 / 4, 4 / 3])
        window = image[None, :, top : top + height, left : left + width].float()
        crops.append(torch.nn.functional.interpolate(window, (SIDE, SIDE), mode="bilinear", antialias=True))
    batch = torch.cat(crops)
    return torch.where(torch.rand(len(batch), 1, 1, 1, device=DEVICE) < 0.5, batch.flip(-1), batch)


def nvjpeg_batches(files: list[str], refused: set[str], batch_size: int) -> Batches:
    normalize, endless = normalizer(), itertools.cycle(files)
    # torchvision decodes one batch at a time. A second thread reads the next, and this one transforms the last.
    with ThreadPoolExecutor(2) as threads:
        decodes = (
            threads.submit(decode_batch, list(itertools.islice(endless, batch_size)), refused)
            for _ in itertools.count()
        )
        ahead = deque([next(decodes)])
        for decode in decodes:
            ahead.append(decode)
            yield normalize(crop_and_flip(ahead.popleft().result()))


def time_nvjpeg(files: list[str], images: int) -> Result:
    refused = set(filter(nvjpeg_refuses, files))
    if len(refused) == len(files):
        raise RuntimeError("nvJPEG decoded none of the files")
    rates = {
        size: images_per_second(nvjpeg_batches(files, refused, size), images, SECONDS / 2, burst=1)
        for size in (64, 256)
    }
    return {"images_per_second": max(rates.values()), "by_batch_size": rates, "files_decoded_on_cpu": len(refused)}


def isolated(measure: Callable[[list[str], int], Result], files: list[str], images: int) -> Result:
    """Measures in a child process, so that one peer's crash does not lose the other's figure."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        try:
            return child.submit(measure, files, images).result()
        except Exception as error:
            return {"error": repr(error)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("images", type=int)
    arguments = parser.parse_args()
    files = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(arguments.folder, followlinks=True)
        for name in names
        if not name.startswith(".") and name.lower().endswith((".jpg", ".jpeg", ".png"))
    )
    if not files or arguments.images < 1:
        parser.error("needs a folder with JPEG or PNG files, and at least 1 image")
    files = random.Random(0).sample(files, min(len(files), MAX_FILES))
    torch.set_num_threads(1)
    results = {
        "torch": torch.__version__,
        "cores": CORES,
        "dataloader": isolated(time_dataloader, files, arguments.images),
        "nvjpeg": isolated(time_nvjpeg, files, arguments.images),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
