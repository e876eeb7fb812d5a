"""Generated images in MNIST's format: bars, crosses and rings, shifted and in noise."""

import gzip
import struct

import numpy as np

SIZE, CLASSES = 12, 4


def drawn(count, seed):
    random = np.random.default_rng(seed)
    labels = random.integers(CLASSES, size=count)
    y, x = np.mgrid[:SIZE, :SIZE][:, None] - random.uniform(4, 7, (2, count, 1, 1))
    near = np.maximum(abs(x), abs(y)) < 4
    strokes = np.stack([abs(x), abs(y), abs(abs(x) - abs(y)), abs(np.hypot(x, y) - 3)])[labels, np.arange(count)]
    pixels = 200 * near * (strokes < 0.9) + random.integers(56, size=strokes.shape)
    return pixels.astype(np.uint8), labels.astype(np.uint8)


def idx(array):
    return struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()


def files(train=1500, test=300):
    """The unpacked contents of the four files, by name."""
    contents = {}
    for seed, (part, count) in enumerate([("train", train), ("t10k", test)]):
        pixels, labels = drawn(count, seed)
        contents |= {f"{part}-images-idx3-ubyte": idx(pixels), f"{part}-labels-idx1-ubyte": idx(labels)}
    return contents


def write(folder, **counts):
    for name, contents in files(**counts).items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(contents, 1))
    return folder
