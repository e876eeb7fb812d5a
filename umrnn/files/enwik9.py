"""enwik9, the first 10⁹ bytes of English Wikipedia in 2006, as prepared by Matt Mahoney."""

import hashlib
import http.client
import struct
import urllib.request
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock

from train_harness.errors import UserError
from train_harness.storage import cache_folder, replacing
from umrnn.files import text

URL = "https://mattmahoney.net/dc/enwik9.zip"
TIMEOUT_SECONDS = 30
PIECE_BYTES = 2**14
ZIP_HEADER = struct.Struct("<4s4xH16xHH")  # signature, method, and the lengths of the name and of the extra field
ZIP_SIGNATURE, DEFLATE = b"PK\x03\x04", 8


class Prefix(NamedTuple):
    """A start of enwik9 whose hash is known."""

    length: int
    algorithm: str
    digest: str


PREFIXES = (
    Prefix(1024, "sha256", "ef3e698d40b8b36d6d1776feccc25bab3d01de872a4fd8e56f5b929631568496"),
    Prefix(10**6, "sha256", "369b688978f649681136198fb96db14c1616756260c55fb4b65e9bc049552cad"),
    Prefix(10**8, "sha1", "57b8363b814821dc9d47aa4d41f58733519076b2"),
    Prefix(10**9, "sha1", "2996e86fb978f93cca8f566cc56998923e7fe581"),
)


def load(path: str | None = None, offset: int = 0, length: int | None = 1024, url: str = URL) -> text.Text:
    """A window of enwik9, from the copy at `path`, or else from as much of it as has to be downloaded, once."""
    text.check_window(offset, length)
    whole = text.file(
        _cached(PREFIXES[-1].length if length is None else offset + length, url) if path is None else path
    )
    first = PREFIXES[0]
    if hashlib.new(first.algorithm, whole.data[: first.length].tobytes()).hexdigest() != first.digest:
        raise UserError(f"{whole.name}: does not start as enwik9 does. Unzip it or, for other text, use data=file.")
    return text.Text("enwik9", whole.data).window(offset, length)


def _cached(end: int, url: str) -> Path:
    folder = cache_folder("data")
    enough = {folder / f"enwik9-{p.length}": p for p in PREFIXES if p.length >= min(end, PREFIXES[-1].length)}
    with FileLock(folder / "enwik9.lock"):
        for path, prefix in enough.items():
            if path.is_file() and path.stat().st_size == prefix.length:
                return path
        path, prefix = next(iter(enough.items()))
        with replacing(path) as file:
            _download(url, prefix, file)
    return path


def _download(url: str, prefix: Prefix, file: BinaryIO) -> None:
    digest = hashlib.new(prefix.algorithm)
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            for piece in _unzipped(response, prefix.length):
                digest.update(piece)
                file.write(piece)
        if digest.hexdigest() != prefix.digest:
            raise ValueError("what came does not have enwik9's hash")
    except (OSError, ValueError, http.client.HTTPException, struct.error, zlib.error) as error:
        raise UserError(
            f"{url}: the download failed: {getattr(error, 'reason', error)}. "
            "Get enwik9.zip another way, unzip it, and name the file with data.path=enwik9."
        ) from None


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
