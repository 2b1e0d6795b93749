"""Writes arrays of every kind into a folder, and prints what NumPy reads from those and from another folder's."""

import json
import sys
from pathlib import Path

import numpy as np

out, corpus = map(Path, sys.argv[1:])
numbers = np.random.default_rng(1).uniform(-100, 100, (2, 3, 4))
for name in ["?", "i1", "u1", ">i2", "<u2", ">u4", "<i4", ">i8", "<u8", "<f2", ">f2", ">f4", "<f4", ">f8"]:
    array = (abs(numbers) if "u" in name else numbers.clip(0) if name == "?" else numbers).astype(name)
    for number, variant in enumerate([array, np.asfortranarray(array), array[0, 0, 0, ...], array[:0]]):
        with open(out / f"{array.dtype.name}-{ord(name[0])}-{number}.npy", "wb") as file:
            np.lib.format.write_array(file, variant, version=(number % 3 + 1, 0))

for path in [*out.iterdir(), *corpus.glob("*.npy")]:
    array = np.load(path)
    dtype = {"f2": "float16", "f4": "float32", "f8": "float32", "b1": "bool"}.get(array.dtype.str[1:], "int64")
    print(
        json.dumps(
            {"File": str(path), "DType": dtype, "Shape": array.shape, "Hex": array.astype(dtype).tobytes().hex()}
        )
    )
