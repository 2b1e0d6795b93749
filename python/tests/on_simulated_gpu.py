"""Plays a CUDA consumer. The simulated driver runs a stream's work only when something waits for it."""

import ctypes
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest
from dlpack import consume
from support import contents, first_image, pipeline

import stoker

driver = ctypes.CDLL("libcuda.so.1")
SIZE = c_size_t(8 * 3 * 64 * 64 * 4)


def cuda(function, *arguments):
    assert getattr(driver, function)(*arguments) == 0, function


def create(function, *arguments):
    handle = c_void_p()
    cuda(function, byref(handle), *arguments)
    return handle


def finish(stream):
    event = create("cuEventCreate", 1)
    cuda("cuEventRecord", event, stream)
    cuda("cuEventSynchronize", event)
    cuda("cuEventDestroy_v2", event)


def reads_survive_recycling(streams, name):
    """Queues a read of the first batch on each stream, drops it, and lets later batches take its memory."""
    buffers = [create("cuMemHostAlloc", SIZE, 0) for _ in streams]
    with stoker.Loader(pipeline(), device="cuda", prefetch=1) as loader:
        tensor = next(iter(loader))["image"]
        address, taken = tensor.address, [consume(tensor, stream=name(stream)) for stream in streams]
        del tensor
        for managed, stream, buffer in zip(taken, streams, buffers, strict=True):
            assert (managed.data, list(managed.device), managed.shape[:4]) == (address, [2, 0], [8, 3, 64, 64])
            cuda("cuMemcpyDtoHAsync_v2", buffer, c_void_p(address), SIZE, stream)
            managed.deleter(ctypes.addressof(managed))
        kept = [batch for _ in range(2) for batch in loader]
        del kept
        for stream in streams:
            finish(stream)
    expected = np.asarray(first_image()).tobytes()
    return all(ctypes.string_at(buffer, SIZE.value) == expected for buffer in buffers)


cuda("cuInit", 0)
cuda("cuCtxPushCurrent_v2", create("cuDevicePrimaryCtxRetain", 0))
default, sides = c_void_p(), [create("cuStreamCreate", 1) for _ in range(3)]

for special in None, 1, 2, -1:
    assert reads_survive_recycling([default], lambda _, special=special: special), special
for streams in sides[:1], sides, [default, sides[0]]:
    assert reads_survive_recycling(streams, lambda stream: stream.value), len(streams)
assert not reads_survive_recycling(sides[:1], lambda _: None), "a stream that was not named should lose its data"

with stoker.Loader(pipeline(), device="cuda") as loader:
    batches = list(loader)
assert contents(batches) == contents(stoker.Loader(pipeline()))
image = batches[0]["image"]
assert (loader.device, image.device, batches[0]["valid"].device) == ("cuda:0", "cuda:0", "cpu")
assert np.array_equal(np.from_dlpack(image, device="cpu"), first_image())
with pytest.raises(BufferError):
    np.from_dlpack(image, device="cpu", copy=False)
with pytest.raises(TypeError, match="cpu"):
    np.asarray(image)
with pytest.raises(ValueError, match="stream"):
    image.__dlpack__(stream=-2)

still_running = iter(stoker.Loader(pipeline(), device="cuda"))
next(still_running)
