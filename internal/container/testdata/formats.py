"""Writes files with a format's own tools, and prints what those read back from them and from the corpus.

usage: formats.py FORMAT OUT CORPUS IMAGE_FOLDER

Each line is a case in JSON. OUT/images-* holds the samples of the image folder.
"""

import json
import sys
import zlib
from pathlib import Path

import numpy as np

FORMAT, OUT, CORPUS, FOLDER = sys.argv[1], *map(Path, sys.argv[2:])
CLASSES = sorted(path.name for path in FOLDER.iterdir())
IMAGES = [
    (path.read_bytes(), label) for label, name in enumerate(CLASSES) for path in sorted((FOLDER / name).iterdir())
]
RANDOM = np.random.default_rng(1)


def field(name, kind="bytes", dtype="", shape=(), key="", source=None):
    kind = "tensor" if dtype else kind
    return {"Name": name, "From": [source or name], "Kind": kind, "DType": dtype, "Shape": shape, "Key": key}


def spell(value, declared):
    if value is None:
        return "bad"
    if declared["DType"]:
        array = np.asarray(value, declared["DType"])
        return f"{list(array.shape)} {zlib.crc32(array.tobytes())}"
    return f"[] {zlib.crc32(value.encode() if isinstance(value, str) else value)}"


def case(path, fields, rows, keys=None, classes=None):
    rows = [[spell(value, declared) for value, declared in zip(row, fields, strict=True)] for row in rows]
    print(json.dumps({"File": str(path), "Fields": fields, "Rows": rows, "Keys": keys, "Classes": classes}))


def webdataset():
    import webdataset as wds

    def read(path, fields, pick, decoders=()):
        samples = list(wds.WebDataset(str(path), shardshuffle=False).decode(*decoders))
        case(path, fields, map(pick, samples), keys=[sample["__key__"] for sample in samples])

    with wds.ShardWriter(str(OUT / "images-%d.tar"), maxcount=5, verbose=0) as shards:
        for number, (image, label) in enumerate(IMAGES):
            shards.write({"__key__": f"{number:04}", "jpg": image, "cls": label})

    label = field("label", dtype="int64", source="cls")
    fields = [
        field("seg.png"),
        label,
        field("txt", "text"),
        field("npy", dtype="float32", shape=[-1, 3]),
        field("name", "text", key="meta.name", source="json"),
        field("boxes", dtype="float32", shape=[-1, 2], key="boxes", source="json"),
    ]
    for name in ["rich.tar", "rich.tar.gz"]:
        with wds.TarWriter(str(OUT / name)) as shard:
            for n in range(40):
                sample = {
                    "__key__": f"v1.0/{'long' * n}é{n}",
                    "seg.png": RANDOM.bytes(n * 1000),
                    "cls": n % 7,
                    "txt": f"café {n}\n",
                    "npy": np.asfortranarray(RANDOM.random((n, 3))),
                    "json": {"meta": {"name": f'"ü" {n}'}, "boxes": RANDOM.random((n + 1, 2)).tolist()},
                }
                shard.write(sample)
        read(
            OUT / name,
            fields,
            lambda s: [s["seg.png"], s["cls"], s["txt"], s["npy"], s["json"]["meta"]["name"], s["json"]["boxes"]],
        )

    corpus = CORPUS / "webdataset"
    read(corpus / "go-tfdata/small-10.tar", [field("jpg"), label], lambda s: [s["jpg"], s["cls"]])
    read(corpus / "webdataset/sample.tgz", [field("png"), label], lambda s: [s["png"], s["cls"]])
    read(corpus / "webdataset/compressed.tar", [field("txt.gz", "text")], lambda s: [s["txt.gz"]])
    raw = [field("img", dtype="uint8", shape=[28, 28, 4])]
    read(corpus / "go-tfdata/small-mnist-21.tar", raw, lambda s: [np.frombuffer(s["img"], "u1").reshape(28, 28, 4)])


def tfrecord():
    import tensorflow as tf

    def write(path, rows, compression=""):
        with tf.io.TFRecordWriter(str(path), compression) as writer:
            for row in rows:
                example = tf.train.Example()
                for name, (kind, values) in row.items():
                    getattr(example.features.feature[name], kind + "_list").value.extend(values)
                writer.write(example.SerializeToString())

    def read(path, fields, compression=""):
        types = {"": tf.string, "int64": tf.int64, "float32": tf.float32}
        spec = {
            each["Name"]: tf.io.FixedLenSequenceFeature([], types[each["DType"]], allow_missing=True)
            if each["Shape"]
            else tf.io.FixedLenFeature([], types[each["DType"]])
            for each in fields
        }
        parsed = [tf.io.parse_single_example(each, spec) for each in tf.data.TFRecordDataset(str(path), compression)]
        case(path, fields, [[row[name].numpy() for name in spec] for row in parsed])

    rows = [{"image/encoded": ("bytes", [image]), "image/class/label": ("int64", [label])} for image, label in IMAGES]
    write(OUT / "images-0.tfrecord", rows[:7])
    write(OUT / "images-1.tfrecord", rows[7:])

    label = field("label", dtype="int64")
    fields = [field("blob"), label, field("ids", dtype="int64", shape=[-1]), field("xs", dtype="float32", shape=[-1])]
    rows = [
        {
            "blob": ("bytes", [RANDOM.bytes(n * 1000)]),
            "label": ("int64", [n - 5]),
            "ids": ("int64", RANDOM.integers(-(2**63), 2**63 - 1, n)),
            "xs": ("float", RANDOM.random(n)),
        }
        for n in range(40)
    ]
    for compression in ["", "GZIP", "ZLIB"]:
        write(OUT / f"rich{compression}", rows, compression)
        read(OUT / f"rich{compression}", fields, compression)

    corpus = CORPUS / "tfrecord"
    read(corpus / "go-tfdata/tf-train-medium.record", [field("image_raw"), label, field("width", dtype="int64")])
    read(corpus / "tensorflow-recorder/validation-00000-of-00001.tfrecord.gz", [field("image"), label], "GZIP")


def parquet():
    import datasets
    import pyarrow as pa
    import pyarrow.parquet as pq

    def declare(column):
        """Returns the field for a column, or None if its type cannot be one."""
        kind, shape = column.type, []
        if pa.types.is_list(kind):
            kind, shape = kind.value_type, [-1]
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_floating(kind):
            return field(column.name, dtype="float32" if pa.types.is_floating(kind) else "int64", shape=shape)
        is_bytes = kind in (pa.string(), pa.binary(), pa.large_string()) or pa.types.is_fixed_size_binary(kind)
        return field(column.name) if is_bytes and not shape else None

    def cell(value, declared):
        if declared["Shape"]:
            return None if None in (value or []) else value or []
        return None if isinstance(value, int) and value >= 2**63 else value

    def read(path):
        table = pq.read_table(path).flatten()
        fields = [declared for column in table.schema if (declared := declare(column))]
        features = datasets.Features.from_arrow_schema(pq.read_schema(path)) if "label" in table.column_names else {}
        rows = [[cell(row[each["Name"]], each) for each in fields] for row in table.to_pylist()]
        if fields:
            case(path, fields, rows, classes=getattr(features.get("label"), "names", None))

    datasets.disable_progress_bars()
    features = datasets.Features({"image": datasets.Image(), "label": datasets.ClassLabel(names=CLASSES)})
    columns = {"image": [{"bytes": image, "path": "a.jpg"} for image, _ in IMAGES], "label": [n for _, n in IMAGES]}
    datasets.Dataset.from_dict(columns, features).to_parquet(OUT / "images-0.parquet", batch_size=5)
    read(OUT / "images-0.parquet")

    count = 300
    table = pa.table(
        {
            "image": [{"bytes": RANDOM.bytes(n * 20) if n != 7 else None, "path": f"{n}.jpg"} for n in range(count)],
            "label": [n % 9 if n != 11 else None for n in range(count)],
            "scores": [RANDOM.random(n % 90).tolist() if n != 3 else [1.0, None] for n in range(count)],
            "unsigned": pa.array(RANDOM.integers(2**31, 2**32, count), pa.uint32()),
            "half": RANDOM.random(count).astype("float16"),
        }
    )
    for codec, version in [("none", "1.0"), ("snappy", "2.0"), ("zstd", "1.0"), ("gzip", "2.0"), ("brotli", "1.0")]:
        path = OUT / f"rich-{codec}"
        options = {"row_group_size": 128, "data_page_size": 4096, "write_batch_size": 16}
        pq.write_table(table, path, compression=codec, data_page_version=version, **options)
        read(path)

    # Values as large as images stay in the file until they are used.
    blobs = [RANDOM.bytes(size) if size is not None else None for size in [90_000, None, 0, 1, 70_000, 5, 0] * 6]
    plain = {"compression": "none", "use_dictionary": False, "row_group_size": 25, "write_batch_size": 4}
    required = pa.field("required", pa.binary(), nullable=False)
    columns = [blobs, [blob or b"" for blob in blobs]]
    table = pa.table(columns, pa.schema([("optional", pa.binary()), required]))
    pq.write_table(table, OUT / "large", data_page_size=100_000, **plain)
    read(OUT / "large")

    for path in sorted(CORPUS.glob("parquet/*/*.parquet")):
        read(path)


{"webdataset": webdataset, "tfrecord": tfrecord, "parquet": parquet}[FORMAT]()
