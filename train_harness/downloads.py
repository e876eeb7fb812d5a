"""Public data, downloaded into the cache once and checked against a hash."""

import hashlib
import http.client
import struct
import urllib.request
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock

from train_harness.errors import UserError
from train_harness.storage import cache_folder, replacing

TIMEOUT_SECONDS = 30


class Contents(NamedTuple):
    """What a file holds once it is unpacked."""

    length: int
    algorithm: str
    digest: str

    def matches(self, contents: bytes) -> bool:
        """Whether these are the bytes."""
        return hashlib.new(self.algorithm, contents).hexdigest() == self.digest


def cached(name: str, expected: Contents) -> Path | None:
    """The file, if it has been downloaded."""
    path = cache_folder("data") / name
    return path if path.is_file() and path.stat().st_size == expected.length else None


def fetch(
    name: str, expected: Contents, url: str, unpack: Callable[[BinaryIO, int], Iterable[bytes]], advice: str
) -> Path:
    """The cached file, downloaded if need be. `unpack(response, length)` gives its pieces; `advice` ends an error."""
    path = cache_folder("data") / name
    with FileLock(path.with_name(f"{name}.lock")):
        if cached(name, expected):
            return path
        digest = hashlib.new(expected.algorithm)
        with replacing(path) as file:
            try:
                with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                    for piece in unpack(response, expected.length):
                        digest.update(piece)
                        file.write(piece)
                if digest.hexdigest() != expected.digest:
                    raise ValueError("what came does not have the expected hash")
            except (OSError, EOFError, ValueError, http.client.HTTPException, struct.error, zlib.error) as error:
                raise UserError(f"{url}: the download failed: {getattr(error, 'reason', error)}. {advice}") from None
    return path
