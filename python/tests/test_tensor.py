import ctypes
import io
import json
import threading

import numpy as np
import pytest
import torch
from dlpack import consume
from PIL import Image
from support import IMAGES, first_image, pipeline

import stoker
import stoker.torch

CONSUMERS = {
    "numpy.asarray": np.asarray,
    "numpy.from_dlpack": np.from_dlpack,
    "torch": lambda tensor: torch.from_dlpack(tensor).numpy(),
    "legacy capsule": lambda tensor: torch.from_dlpack(tensor.__dlpack__()).numpy(),
}


@pytest.mark.parametrize("convert", CONSUMERS.values(), ids=CONSUMERS)
def test_a_view_shares_memory_and_outlives_its_batch_and_loader(convert):
    with stoker.Loader(pipeline()) as loader:
        tensor = next(iter(loader))["image"]
        view = convert(tensor)
        assert (view.ctypes.data, view.shape, view.flags.writeable) == (tensor.address, tensor.shape, True)
        del tensor
        for _ in range(5):
            assert all(batch["image"].address != view.ctypes.data for batch in loader)
    assert np.array_equal(view, np.array(first_image()))


def test_memory_is_recycled_whichever_way_its_last_holder_goes():
    def on_another_thread(tensor):
        managed = consume(tensor)
        thread = threading.Thread(target=managed.deleter, args=[ctypes.addressof(managed)])  # without the GIL
        thread.start()
        thread.join()

    unconsumed = [stoker.Tensor.__dlpack__, lambda tensor: tensor.__dlpack__(max_version=(1, 0))]
    for use in [*CONSUMERS.values(), *unconsumed, on_another_thread]:
        labels, addresses = [], set()
        with stoker.Loader(pipeline(), {"size": 96}, prefetch=1, batch_size=1) as loader:
            for batch in loader:
                use(batch["image"])
                addresses.add(batch["image"].address)
                labels.append(batch["label"])
        assert len(addresses) < len(labels) / 2


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_torch_gets_every_type(dtype):
    batch = next(iter(stoker.torch.Loader(pipeline(dtype=dtype))))
    assert batch["image"].dtype == getattr(torch, dtype)
    assert torch.equal(batch["image"], torch.from_dlpack(first_image()).to(getattr(torch, dtype)))
    assert (batch["label"].dtype, batch["valid"].dtype, type(batch["key"])) == (torch.int64, torch.bool, list)


@pytest.mark.parametrize("convert", CONSUMERS.values(), ids=CONSUMERS)
@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "uint16", "uint32", "float64"])
def test_arrays_keep_their_type(tmp_path, dtype, convert):
    rows = np.arange(-6, 6).reshape(4, 3).astype(dtype)
    np.save(tmp_path / "x.npy", rows)
    source = {"op": "numpy", "root": tmp_path, "rows": True, "fields": {"x": {"dtype": dtype, "shape": [3]}}}
    with stoker.Loader({"source": source, "outputs": ["x"], "device": "cpu"}) as loader:
        np.testing.assert_array_equal(convert(next(iter(loader))["x"]), rows, strict=True)


def test_copies_are_made_only_when_asked_for():
    tensor = first_image()
    for copy in np.array(tensor), np.from_dlpack(tensor, copy=True), np.asarray(tensor, np.float64):
        assert copy.ctypes.data != tensor.address and np.array_equal(copy, tensor)
    assert (consume(tensor).flags, consume(tensor, copy=True).flags) == (0, 2)
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 0))
    with pytest.raises(TypeError, match="bfloat16"):
        np.asarray(next(iter(stoker.Loader(pipeline(dtype="bfloat16"))))["image"])


def test_a_state_survives_torchs_safe_loading():
    loader, file = stoker.torch.Loader(pipeline()), io.BytesIO()
    next(iter(loader))
    torch.save(loader.state_dict(), file)
    file.seek(0)
    loader.load_state_dict(torch.load(file, weights_only=True))
    assert len(list(loader)) == len(loader) - 1


def test_a_batch_without_boxes_has_empty_tensors(tmp_path):
    width, height = Image.open(IMAGES / "star/00.jpg").size
    image = {"id": 1, "file_name": "star/00.jpg", "width": width, "height": height}
    file = tmp_path / "instances.json"
    file.write_text(json.dumps({"images": [image], "annotations": [], "categories": [{"id": 1, "name": "star"}]}))
    source = {"op": "coco", "images": IMAGES, "annotations": file}
    graph = [{"op": "decode_image"}, {"op": "pad_batch"}]
    (batch,) = stoker.Loader({"source": source, "graph": graph, "outputs": ["image", "boxes"]}, device="cpu")
    assert [convert(batch["boxes"]).shape for convert in CONSUMERS.values()] == [(1, 0, 4)] * len(CONSUMERS)
    assert not consume(batch["boxes"]).data
