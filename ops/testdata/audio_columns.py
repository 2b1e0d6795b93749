"""Packs a few clips into a folder in each format, and writes there the lines that a pipeline should make of them."""

import io
import json
import sys
from pathlib import Path

import datasets
import numpy as np
import soundfile
import webdataset as wds
from tensorflow.core.example.example_pb2 import Example
from tensorflow.io import TFRecordWriter

OUT = Path(sys.argv[1])
CLIPS = [
    ("a.flac", [0.5, -0.25, 0.125], "one"),
    ("b.wav", [[0.5, 0.25], [-1, 0.5]], "two words"),
    ("c.flac", [[0.75, -0.25]], "três"),
]


def encode(name, samples):
    file = io.BytesIO()
    soundfile.write(file, (np.array(samples) * 32768).astype("int16"), 16000, format=Path(name).suffix[1:])
    return file.getvalue()


rows = [(name, encode(name, samples), text) for name, samples, text in CLIPS]
with (
    wds.TarWriter(str(OUT / "clips.tar")) as shard,
    TFRecordWriter(str(OUT / "clips.tfrecord")) as records,
    (OUT / "nemo.json").open("w") as manifest,
):
    for name, data, text in rows:
        key, suffix = name.split(".")
        shard.write({"__key__": key, suffix: data, "txt": text, "json": {"text": text}})
        example = Example()
        example.features.feature["audio"].bytes_list.value.append(data)
        example.features.feature["text"].bytes_list.value.append(text.encode())
        records.write(example.SerializeToString())
        (OUT / name).write_bytes(data)
        print(json.dumps({"audio_filepath": str(OUT / name), "duration": 0.1, "text": text}), file=manifest)

datasets.disable_progress_bars()
columns = {"audio": [{"bytes": data, "path": name} for name, data, _ in rows], "text": [text for *_, text in rows]}
datasets.Dataset.from_dict(columns).cast_column("audio", datasets.Audio(decode=False)).to_parquet(OUT / "clips.parquet")

with (OUT / "want").open("w", encoding="utf-8") as want:
    print("[]", file=want)
    for _, data, text in rows:
        mean = soundfile.read(io.BytesIO(data), always_2d=True)[0].mean(axis=1)
        print(f'... [{" ".join(map(str, mean))}] "{text}"', file=want)
