"""PNG files from the specification and zlib alone, as a reference for libpng's."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# First column and row, then their steps.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
         (0, 1, 1, 2)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def header(width, height, depth, colour, interlaced=False):
    fields = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    return SIGNATURE + chunk(b"IHDR", fields)


def pack_row(row, depth):
    if depth == 16:
        return row.astype(">u2").tobytes()
    bits = np.unpackbits(row.astype(np.uint8).reshape(-1, 1), axis=1)
    return np.packbits(bits[:, 8 - depth:]).tobytes()


def encode(samples, depth, colour, interlaced=False, extra=b""):
    """`extra` holds chunks to put before the pixels."""
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    rows = b"".join(b"\0" + pack_row(row, depth) for part in passes if part.size for row in part)
    return (header(samples.shape[1], samples.shape[0], depth, colour, interlaced) + extra +
            chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


def predict(method, left, above, corner):
    paeth = min((left, above, corner), key=lambda value: abs(left + above - corner - value))
    return (0, left, above, (left + above) // 2, paeth)[method]


def decode(data):
    """Gives rows of columns of channels, from a file of 8 or 16 bits that is not interlaced."""
    assert data.startswith(SIGNATURE) and data.endswith(chunk(b"IEND", b""))
    width, height, depth, colour = struct.unpack_from(">IIBB", data, 16)
    packed, at = b"", len(SIGNATURE)
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8:at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    step = CHANNELS[colour] * depth // 8
    filtered = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, 1 + width * step)
    plain = np.zeros((height + 1, (width + 1) * step), int)
    for y, row in enumerate(filtered.astype(int)):
        for x, byte in enumerate(row[1:]):
            guess = predict(row[0], plain[y + 1, x], plain[y, x + step], plain[y, x])
            plain[y + 1, x + step] = (byte + guess) % 256
    stored = plain[1:, step:].astype(np.uint8).view(f">u{depth // 8}")
    return stored.astype(f"u{depth // 8}").reshape(height, width, -1)
