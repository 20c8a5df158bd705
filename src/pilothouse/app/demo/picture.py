"""The customer's photo of a torn parcel, drawn here so that the package carries no image file."""

import base64
import struct
import zlib
from functools import cache

import numpy as np

WIDTH, HEIGHT = 360, 240


@cache
def torn_parcel() -> str:
    """A PNG, in Base64."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    pixels = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    front = (x >= 70) & (x < 240) & (y >= 90) & (y < 205)
    top = (y >= 50) & (y < 90) & (x + y >= 160) & (x + y < 330)
    side = (x >= 240) & (x < 280) & (x + y >= 330) & (x + y < 445)
    label = (x >= 82) & (x < 134) & (y >= 152) & (y < 192)
    zigzag = abs(y % 18 - 9)
    for region, colour in (
        (y >= 0, (226, 229, 233)),
        (y >= 160, (176, 181, 188)),
        (((x - 180) / 130) ** 2 + ((y - 198) / 18) ** 2 < 1, (148, 153, 161)),
        (front, (196, 150, 98)),
        (top, (219, 178, 128)),
        (side, (163, 120, 74)),
        (top & (abs(x + y - 245) < 11) | front & (abs(x - 155) < 11) & (y < 125), (236, 214, 172)),
        (label, (250, 250, 247)),
        (label & (abs(x - 108) < 20) & (abs(y - 176) < 10) & (x * x % 7 < 2), (40, 40, 44)),
        (front & (abs(x - 214 + (y - 90) // 4 - zigzag) < (185 - y) // 5), (58, 40, 26)),
    ):
        pixels[region] = colour
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    png = b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", rows) + _chunk(b"IEND", b"")
    return base64.b64encode(png).decode()


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
