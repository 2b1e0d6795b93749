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

# Halfway between two float16 values but for a part that float32 cannot keep, and past either end of their range.
np.save(out / "rounding.npy", [1 + 2**-11 + 2**-40, 1 + 3 * 2**-11 - 2**-40, 2**-25 + 2**-60, 1e-300, 65520, -1e300])
for name in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]:
    for end in np.iinfo(name).min, np.iinfo(name).max:
        np.save(out / f"{name}-{end}.npy", np.array([end] * 9, name))
        np.save(out / f"real-{end}.npy", np.array([end], "f4"))

np.seterr(all="ignore")
for path in [*out.iterdir(), *corpus.glob("*.npy")]:
    array = np.load(path)
    for dtype in ["?", "u1", "u2", "u4", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]:
        converted = array.astype(dtype)
        refused = "f" not in dtype and converted.tolist() != array.tolist()  # Python compares exactly
        result = {"File": str(path), "DType": converted.dtype.name, "Shape": array.shape, "Refused": refused}
        print(json.dumps(result | {"Hex": converted.tobytes().hex()}))
