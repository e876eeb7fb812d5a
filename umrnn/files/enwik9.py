"""enwik9, the first 10⁹ bytes of English Wikipedia in 2006, as prepared by Matt Mahoney."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from train_harness.downloads import Contents, cached, fetch
from train_harness.errors import UserError
from umrnn.files import text

URL = "https://mattmahoney.net/dc/enwik9.zip"
ADVICE = "Get enwik9.zip another way, unzip it, and name the file with data.path=enwik9."
PIECE_BYTES = 2**14
ZIP_HEADER = struct.Struct("<4s4xH16xHH")  # signature, method, and the lengths of the name and of the extra field
ZIP_SIGNATURE, DEFLATE = b"PK\x03\x04", 8

# The starts of enwik9 whose hashes are known.
PREFIXES = (
    Contents(1024, "sha256", "ef3e698d40b8b36d6d1776feccc25bab3d01de872a4fd8e56f5b929631568496"),
    Contents(10**6, "sha256", "369b688978f649681136198fb96db14c1616756260c55fb4b65e9bc049552cad"),
    Contents(10**8, "sha1", "57b8363b814821dc9d47aa4d41f58733519076b2"),
    Contents(10**9, "sha1", "2996e86fb978f93cca8f566cc56998923e7fe581"),
)


def load(path: str | None = None, offset: int = 0, length: int | None = 1024, url: str = URL) -> text.Text:
    """A window of enwik9, from the copy at `path`, or else from as much of it as has to be downloaded, once."""
    text.check_window(offset, length)
    whole = text.file(
        _cached(PREFIXES[-1].length if length is None else offset + length, url) if path is None else path
    )
    first = PREFIXES[0]
    if not first.matches(whole.data[: first.length].tobytes()):
        raise UserError(f"{whole.name}: does not start as enwik9 does. Unzip it or, for other text, use data=file.")
    return text.Text("enwik9", whole.data).window(offset, length)


def _cached(end: int, url: str) -> Path:
    enough = {f"enwik9-{p.length}": p for p in PREFIXES if p.length >= min(end, PREFIXES[-1].length)}
    for name, prefix in enough.items():
        if path := cached(name, prefix):
            return path
    return fetch(*next(iter(enough.items())), url, _unzipped, ADVICE)


def _unzipped(stream: BinaryIO, length: int) -> Iterator[bytes]:
    """The first `length` bytes of an archive's first member. `zipfile` would need the archive's end."""
    signature, method, *skipped = ZIP_HEADER.unpack(stream.read(ZIP_HEADER.size))
    if (signature, method) != (ZIP_SIGNATURE, DEFLATE):
        raise ValueError("what came is not a deflated zip archive")
    stream.read(sum(skipped))
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while length:
        if inflater.eof or not (packed := stream.read(PIECE_BYTES)):
            raise ValueError("it ended early")
        piece = inflater.decompress(packed, length)
        length -= len(piece)
        yield piece
