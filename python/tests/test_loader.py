import itertools
import json
import logging
import os
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image
from support import IMAGES, contents, pipeline
from torch.utils.data import DataLoader

import stoker


def test_pixels_and_labels_are_those_of_the_files():
    plain = pipeline() | {"batch_size": 1, "graph": [{"op": "decode_image"}]}
    loader = stoker.Loader(plain)
    batches = list(loader)
    assert len(batches) == len(loader) == 48
    assert sorted(int(np.asarray(batch["index"])[0]) for batch in batches) == list(range(48))
    for batch in batches:
        (key,) = batch["key"]
        assert np.array_equal(np.asarray(batch["image"])[0], Image.open(IMAGES / key).convert("RGB"))
        assert loader.classes[np.asarray(batch["label"])[0]] == key.split("/")[0]
        assert np.asarray(batch["valid"]).tolist() == [True]


def test_a_file_a_name_and_a_dict_agree(tmp_path):
    file = tmp_path / "pipeline.yaml"
    file.write_text(json.dumps(pipeline(str(IMAGES))))
    assert contents(stoker.Loader(file)) == contents(stoker.Loader(pipeline()))
    shipped = stoker.Loader("imagenet-train", {"data": IMAGES}, device="cpu", batch_size=5, shard=False, seed=2**60 + 1)
    assert next(iter(shipped))["image"].shape == (5, 3, 224, 224)
    assert shipped.state_dict()["fingerprints"]["seed"] == str(2**60 + 1)


def test_text_arrives_as_strings(tmp_path):
    captions = "une étoile", '⭐\u2028\n"\\\ufffd'
    rows = [{"path": str(IMAGES / "star/00.jpg"), "caption": caption} for caption in captions]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    source = {
        "op": "file_list",
        "files": tmp_path / "rows.jsonl",
        "fields": {"data": "path", "caption": {"kind": "text"}},
    }
    (batch,) = stoker.Loader({"source": source, "outputs": ["caption"]}, device="cpu")
    assert batch["caption"] == [row["caption"] for row in rows]


def test_a_key_names_a_file_whose_name_is_not_utf8(tmp_path):
    folder, key = os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe9/\xff\xc3\xa9\xc3.jpg")
    (tmp_path / folder).mkdir()
    shutil.copy(IMAGES / "star/00.jpg", tmp_path / key)
    loader = stoker.Loader(pipeline(tmp_path))
    assert (next(iter(loader))["key"], loader.classes) == ([key], [folder])


def test_common_mistakes_are_explained():
    loader = stoker.Loader(pipeline())
    for text, mistake in [
        ("params is a dict", lambda: stoker.Loader("imagenet-train", IMAGES)),
        ("integer", lambda: stoker.Loader(pipeline(), rank="0", world_size="2")),
        ("integer", lambda: loader.set_epoch(None)),
        ("place of a DataLoader", lambda: next(iter(DataLoader(loader)))),
        ("state_dict", lambda: pickle.dumps(loader)),
    ]:
        with pytest.raises(TypeError, match=text):
            mistake()


def test_leaving_an_epoch_ends_it():
    unbroken = stoker.Loader(pipeline())
    epochs = [contents(unbroken) for _ in range(4)]
    loader = stoker.Loader(pipeline())
    for _ in loader:
        break
    assert loader.state_dict()["offset"] == 8
    assert contents(loader) == epochs[1]
    kept = iter(loader)
    next(kept)
    assert contents(loader) == epochs[3]
    with pytest.raises(stoker.Error, match="ended by a newer iterator"):
        next(kept)


def test_set_epoch_keeps_a_restored_position():
    loader = stoker.Loader(pipeline())
    loader.set_epoch(3)
    batches = iter(loader)
    begun = contents(itertools.islice(batches, 2))
    state = json.loads(json.dumps(loader.state_dict()))
    rest = contents(batches)

    resumed = stoker.Loader(pipeline(), workers=1)
    resumed.load_state_dict(state)
    assert resumed.epoch == 3
    resumed.set_epoch(3)
    assert contents(resumed) == rest
    resumed.set_epoch(3)
    assert contents(resumed) == begun + rest

    with pytest.raises(stoker.Error, match="the seed"):
        stoker.Loader(pipeline(), seed=1).load_state_dict(state)
    forced = stoker.Loader(pipeline(), seed=1, force_resume=True)
    forced.load_state_dict(state)
    assert len(list(forced)) == len(rest)


def test_a_changed_parameter_is_kept_in_the_state():
    loader = stoker.Loader(pipeline())
    loader.set(size=[np.int64(16), 24])
    resumed = stoker.Loader(pipeline())
    resumed.load_state_dict(loader.state_dict())
    assert next(iter(resumed))["image"].shape == (8, 3, 16, 24)


def test_the_rank_comes_from_arguments_or_the_current_environment(monkeypatch, caplog):
    given = stoker.Loader(pipeline(), rank=1, world_size=3)
    with monkeypatch.context() as environment, caplog.at_level(logging.INFO, "stoker"):
        environment.setenv("RANK", "1")
        environment.setenv("WORLD_SIZE", "3")
        launched = stoker.Loader(pipeline())
    assert "rank=1 world_size=3" in caplog.text
    assert (launched.rank, launched.world_size, len(launched)) == (1, 3, 2)
    assert contents(launched) == contents(given)
    assert stoker.Loader(pipeline()).world_size == 1
    with pytest.raises(TypeError, match="both rank and world_size"):
        stoker.Loader(pipeline(), rank=1)


def test_failures_carry_their_reason(tmp_path):
    for reason, text, open_loader in [
        ("invalid_pipeline", "decode_image", lambda: stoker.Loader(pipeline() | {"graph": [{"op": "decode_imag"}]})),
        ("invalid_pipeline", "batch_siz", lambda: stoker.Loader(pipeline(), batch_siz=3)),
        ("source_unavailable", "absent", lambda: stoker.Loader(pipeline(tmp_path / "absent"))),
    ]:
        with pytest.raises(stoker.Error, match=text) as raised:
            open_loader()
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.reason, error.retryable) == (reason, reason == "source_unavailable")


def test_a_bad_sample_is_raised_or_logged(tmp_path, caplog):
    root = shutil.copytree(IMAGES, tmp_path / "images")
    (root / "star/03.jpg").write_bytes(b"")
    with pytest.raises(stoker.Error) as raised:
        list(stoker.Loader(pipeline(root)))
    assert (raised.value.reason, raised.value.sample["key"]) == ("bad_sample", "star/03.jpg")

    loader = stoker.Loader(pipeline(root), on_error="skip")
    assert sum(len(batch["key"]) for batch in loader) == 47
    assert loader.skipped == 1
    (record,) = caplog.records
    assert record.levelno == logging.WARNING and "star/03.jpg" in record.getMessage()


def test_stats_count_what_was_received():
    loader = stoker.Loader(pipeline())
    assert loader.stats()["samples"] == 0
    list(loader)
    stats = loader.stats()
    assert (stats["batches"], stats["samples"]) == (6, 48)
    assert stats["verdict"]["bottleneck"]


def test_a_closed_loader_says_so():
    with stoker.Loader(pipeline()) as loader:
        batches = iter(loader)
        next(batches)
    loader.close()
    assert loader.state_dict()["offset"] == 8
    for iterator in batches, iter(loader):
        with pytest.raises(stoker.Error, match="closed"):
            next(iterator)


def test_a_dataloaders_arguments_get_advice():
    with pytest.raises(TypeError, match='shuffle is not an argument: .* source; drop_last .* last_batch="drop"'):
        stoker.Loader(pipeline(), shuffle=True, drop_last=True)
