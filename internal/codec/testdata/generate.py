"""Writes files with features that the public test data lacks into the given folder."""

import os
import struct
import sys

import numpy as np
from PIL import Image, PngImagePlugin

os.chdir(sys.argv[1])
random = np.random.default_rng(1)


def noise(width, height, mode="RGB"):
    return Image.frombytes(mode, (width, height), random.bytes(width * height * len(mode)))


def edit(path, change):
    with open(path, "r+b") as file:
        data = bytearray(file.read())
        change(data)
        file.seek(0)
        file.write(data)


def text(keyword, value, international=False, compressed=False):
    info = PngImagePlugin.PngInfo()
    (info.add_itxt if international else info.add_text)(keyword, value, zip=compressed)
    return info


image = noise(83, 37)
for value in range(10):
    exif = Image.Exif()
    exif[274] = value
    for suffix in ("jpg", "png", "webp") + (("tiff",) if 1 <= value <= 8 else ()):
        image.save(f"exif-{value}.{suffix}", exif=exif)

exif[274] = 6
digits = exif.tobytes().hex()
profile = f"\nexif\n{len(digits) // 2:8}\n{digits[:24]}\n{digits[24:]}\n"
attribute, element = '<x tiff:Orientation="8"/>', "<tiff:Orientation>5</tiff:Orientation>"
for compressed in (False, True):
    image.save(f"profile-{compressed}.png", pnginfo=text("Raw profile type exif", profile, False, compressed))
    image.save(f"xmp-{compressed}.png", pnginfo=text("XML:com.adobe.xmp", element, True, compressed))
image.save("xmp.tiff", tiffinfo={700: attribute.encode()})
for suffix in ("jpg", "webp"):
    image.save(f"xmp.{suffix}", xmp=attribute.encode())
    image.save(f"xmp-and-exif.{suffix}", xmp=attribute.encode(), exif=exif)

for width, height in ((1, 1), (2, 2), (1, 9), (9, 1), (16, 16), (33, 18), (34, 67)):
    noise(width, height).save(f"lossy-{width}x{height}.webp")
for lossless in (False, True):
    noise(40, 30, "RGBA").save(f"alpha-{lossless}.webp", lossless=lossless, exact=True)
    first = Image.new("RGBA", (40, 30))
    first.paste(noise(11, 9, "RGBA"), (6, 8))
    first.save(f"inset-{lossless}.webp", lossless=lossless, save_all=True, append_images=[noise(40, 30, "RGBA")])

for mode in ("1", "L", "P", "RGB", "RGBA"):
    for suffix in ("png", "bmp", "tiff"):
        noise(45, 20, "RGBA").convert("RGB").convert(mode).save(f"mode-{mode}.{suffix}")
noise(45, 20, "L").save("gray.jpg")
for suffix in ("png", "tiff"):
    noise(45, 20, "RGBA").save(f"alpha.{suffix}")
    Image.fromarray(random.integers(0, 256, (20, 45), np.uint16)).save(f"small-values.{suffix}")


def premultiply(data):
    data[data.index(struct.pack("<HHIH", 338, 3, 1, 2)) + 8] = 1


noise(45, 20, "RGBA").save("premultiplied.tiff")
edit("premultiplied.tiff", premultiply)

for name, screen in (("inset", (70, 50)), ("overhanging", (20, 20))):

    def move_frame(data, screen=screen):
        struct.pack_into("<HH", data, 6, *screen)
        struct.pack_into("<HH", data, data.index(b"," + struct.pack("<4H", 0, 0, 45, 20)) + 1, 7, 3)

    for options in ({}, {"transparency": 5}):
        path = f"{name}-{len(options)}.gif"
        noise(45, 20).quantize(40).save(path, **options)
        edit(path, move_frame)
