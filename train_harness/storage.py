"""Reading users' files within a size limit, writing files atomically, and the cache folder."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from train_harness.errors import UserError

WRITE_BITS = 0o222


def cache_folder(*parts: str) -> Path:
    """A folder in the user's cache, created if need be. `TC_CACHE_DIR` moves the whole cache."""
    folder = Path(os.environ.get("TC_CACHE_DIR") or user_cache_path("tensor-computer"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def read_bytes(path: str | Path, limit: int) -> bytes:
    """The contents of a user's file, which may be a pipe, refused if longer than `limit` bytes."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            contents = file.read(size or limit + 1) if size <= limit else b""
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from None
    if max(size, len(contents)) > limit:
        raise UserError(f"{path}: larger than the limit of {limit:,} bytes.")
    return contents


def decode_text(contents: bytes, name: str | Path) -> str:
    """UTF-8 text, with or without a byte-order mark."""
    try:
        return contents.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = contents.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: str | Path, limit: int) -> str:
    """The text of a user's file, refused if longer than `limit` bytes."""
    return decode_text(read_bytes(path, limit), path)


def check_writable(path: str | Path) -> None:
    """Refuse a read-only file, which renaming another over it would replace all the same."""
    if os.path.isfile(path) and not (os.stat(path).st_mode & WRITE_BITS and os.access(path, os.W_OK)):
        raise UserError(f"{path}: is read-only, and would be overwritten. Choose another name.")


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file to write that takes the place of `path` only once it is whole and on disk."""
    check_writable(path)
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
            with open(path, "wb") as file:
                yield file
            return
        target = Path(path).resolve()
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with open(partial, "xb") as file:
                with suppress(OSError):  # there is no earlier file, or the drive keeps no permissions
                    partial.chmod(target.stat().st_mode & 0o777)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}.") from None


def write_atomically(path: str | Path, contents: bytes | str) -> None:
    """Write a whole file, leaving the old one in place if that fails."""
    with replacing(path) as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)


def write_cached(path: str | Path, contents: bytes) -> None:
    """Write a file of the cache, with its checksum beside it."""
    write_atomically(path, contents)
    write_atomically(f"{path}.crc", _checksum(contents))


def read_cached(path: str | Path) -> bytes | None:
    """What `write_cached` wrote, or None if the file is missing or damaged, and so must be made again."""
    try:
        contents, checksum = Path(path).read_bytes(), Path(f"{path}.crc").read_bytes()
    except OSError:
        return None
    return contents if _checksum(contents) == checksum else None


def _checksum(contents: bytes) -> bytes:
    return b"%08x\n" % zlib.crc32(contents)
