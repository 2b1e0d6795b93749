"""Checks and times the installed stoker package on a real GPU. Needs torch and torchvision; JAX is optional.

usage: python gpu_check.py IMAGE_FOLDER
"""

import faulthandler
import importlib.util
import itertools
import os
import sys
import time
import traceback

import numpy as np
import torch

# The sources beside this file have no library, and must not hide the installed package.
sys.path.append(sys.path.pop(0))

import stoker
import stoker.torch

BATCHES = 12
PATIENCE = 120  # seconds for one check, after which it counts as hung
SLEEP_CYCLES = 100_000_000  # long enough for the loader to refill a batch's memory if it does not wait


def pipeline(samples, **normalize):
    return {
        "source": {"op": "image_folder", "root": sys.argv[1], "shuffle": True, "epoch_size": samples},
        "graph": [
            {"op": "decode_image"},
            {"op": "random_resized_crop", "size": 224},
            {"op": "flip", "p": 0.5},
            {"op": "normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225], **normalize},
        ],
        "outputs": ["image", "label"],
    }


def small(loader, device, **normalize):
    return loader(pipeline(16 * BATCHES, **normalize), device=device, batch_size=16, prefetch=2)


def count_wrong(images, **normalize):
    torch.cuda.synchronize()
    pairs = zip(images, small(stoker.torch.Loader, "cpu", **normalize), strict=True)
    return sum(not torch.equal(image.cpu(), batch["image"]) for image, batch in pairs)


def torch_shares_memory():
    for dtype in "float32", "float16", "bfloat16":
        with small(stoker.Loader, "cuda", dtype=dtype) as loader:
            tensors = [batch["image"] for batch in loader]
        images = [torch.from_dlpack(tensor) for tensor in tensors]
        assert all(image.is_cuda for image in images)
        assert [image.data_ptr() for image in images] == [tensor.address for tensor in tensors]
        assert torch.from_dlpack(tensors[0].__dlpack__()).data_ptr() == tensors[0].address
        del tensors
        wrong = count_wrong(images, dtype=dtype)
        assert wrong == 0, f"{wrong} of {BATCHES} {dtype} batches differ from the CPU's"
    return "three types, with the CPU's bytes, after the loader closed"


def wrong_late_reads(streams, named=True):
    """Each stream reads each batch long after Python has dropped it, and each is later than the one before."""
    copies = [[torch.empty(16, 3, 224, 224, device="cuda") for _ in range(BATCHES)] for _ in streams]
    torch.cuda.synchronize()
    with small(stoker.Loader, "cuda") as loader:
        for number, batch in enumerate(loader):
            for place, stream in enumerate(streams):
                with torch.cuda.stream(stream):
                    image = torch.from_dlpack(batch["image"] if named else batch["image"].__dlpack__(stream=-1))
                    torch.cuda._sleep(SLEEP_CYCLES * (place + 1) // len(streams))
                    copies[place][number].copy_(image)
            del batch, image
        return sum(count_wrong(images) for images in copies)


def streams_are_waited_for():
    default, side, other = torch.cuda.default_stream(), torch.cuda.Stream(), torch.cuda.Stream()
    for streams in [default], [side], [default, side, other]:
        wrong = wrong_late_reads(streams)
        assert wrong == 0, f"{wrong} batches were wrong on {streams}"
    unnamed = wrong_late_reads([side], named=False)
    assert unnamed, "inconclusive: the named streams read the right bytes, but so did one that was not named"
    return f"default, side and three streams; as a control, an unnamed stream lost {unnamed} of {BATCHES} batches"


def jax_shares_memory():
    if not importlib.util.find_spec("jax"):
        return "skipped: JAX is not installed"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    device, doubled = "cuda" if jax.default_backend() == "gpu" else "cpu", []
    square = jax.numpy.ones((8192, 8192) if device == "cuda" else (8, 8))
    for batch in small(stoker.Loader, device):
        image = jax.dlpack.from_dlpack(batch["image"])
        assert image.unsafe_buffer_pointer() == batch["image"].address
        for _ in range(20):  # so that the read below runs long after Python has dropped the batch
            square = square @ square / len(square)
        doubled.append(image * 2)
    wrong = count_wrong([torch.from_numpy(np.array(image) / 2) for image in doubled])
    assert wrong == 0, f"{wrong} of {BATCHES} batches changed before JAX read them"
    return f"JAX {jax.__version__} on {device}"


def images_per_second(batches, step, warm_up=8, seconds=4):
    for batch in itertools.islice(batches, warm_up):
        step(batch)
    torch.cuda.synchronize()
    start, images = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        batch = next(batches)
        step(batch)
        images += len(batch["image"])
    torch.cuda.synchronize()
    return images / (time.perf_counter() - start)


def endless(device, **normalize):
    return stoker.torch.Loader(pipeline(1_000_000, **normalize), device=device, batch_size=256)


def loader_speed():
    rates = []
    for device in "cuda", "cpu":
        with endless(device) as loader:
            rates.append(f"{device} {images_per_second(iter(loader), lambda _: None, seconds=2):,.0f}")
    return f"images/s on {len(os.sched_getaffinity(0))} cores, reading the folder again and again: {', '.join(rates)}"


def training_speed():
    import torchvision

    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def step(batch):
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(batch["image"].permute(0, 3, 1, 2))
            loss = torch.nn.functional.cross_entropy(scores, batch["label"] % 1000)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    with endless("cuda", layout="hwc", dtype="bfloat16") as loader:
        batches = iter(loader)
        constant = itertools.repeat(next(batches))
        before, fed, after = (images_per_second(each, step, seconds=3) for each in (constant, batches, constant))
    share = 2 * fed / (before + after)
    return f"ResNet-50 images/s: fed by Stoker {fed:,.0f}, constant data {before:,.0f} and {after:,.0f} ({share:.1%})"


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {stoker.__file__}", flush=True)
    failed = False
    for check in torch_shares_memory, streams_are_waited_for, loader_speed, training_speed, jax_shares_memory:
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        start = time.perf_counter()
        try:
            outcome = check()
        except Exception:
            failed, outcome = True, f"FAILED\n{traceback.format_exc()}"
        print(f"{check.__name__} ({time.perf_counter() - start:.0f} s): {outcome}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
