"""Prints, for each path on standard input, the CRC-32 of Pillow's R, G and B planes, or "-" if it is refused."""

import sys
import zlib

from PIL import Image

for path in sys.stdin.read().splitlines():
    try:
        planes = Image.open(path).convert("RGB").split()
    except OSError:
        print("-")
    else:
        print(zlib.crc32(b"".join(plane.tobytes() for plane in planes)))
