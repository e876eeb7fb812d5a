"""The files that a program may reach: none, those in one folder, or ones held in memory."""

import errno
import io
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from train_harness.errors import UserError

NEW_FILE_PERMISSIONS = 0o666


class FileSystem:
    """No files at all. A subclass offers some, and raises OSError to refuse."""

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file in one of Python's binary modes."""
        raise refusal(errno.ENOENT)

    def remove(self, path: str) -> None:
        """Delete a file."""
        raise refusal(errno.ENOENT)


class Folder(FileSystem):
    """The regular files in and below one folder. Neither `..` nor a symbolic link leads out of it."""

    def __init__(self, path: str | Path) -> None:
        self.root = Path(os.path.realpath(path))
        if not self.root.is_dir():
            raise UserError(f"{path}: not a folder.")

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file in one of Python's binary modes."""
        target = Path(os.path.realpath(self.root / path))

        def opener(_: str, flags: int) -> int:
            with self._descend(target.parent) as parent:
                # Without O_NONBLOCK, opening a named pipe would wait for its other end.
                flags |= os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(target.name, flags, NEW_FILE_PERMISSIONS, dir_fd=parent)
            if not stat.S_ISREG(kind := os.fstat(descriptor).st_mode):
                os.close(descriptor)
                raise refusal(errno.EISDIR if stat.S_ISDIR(kind) else errno.EACCES)
            return descriptor

        return cast(BinaryIO, open(path, mode, opener=opener))

    def remove(self, path: str) -> None:
        """Delete a file. Of a link, the link goes and its target stays."""
        target = self.root / path
        with self._descend(Path(os.path.realpath(target.parent))) as parent:
            os.unlink(target.name, dir_fd=parent)

    @contextmanager
    def _descend(self, folder: Path) -> Iterator[int]:
        """Open a resolved folder one name at a time, so that a link swapped in meanwhile is not followed."""
        if not folder.is_relative_to(self.root):
            raise refusal(errno.EACCES)
        descriptors = [os.open(self.root, os.O_DIRECTORY)]
        try:
            for name in folder.relative_to(self.root).parts:
                descriptors.append(os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptors[-1]))
            yield descriptors[-1]
        finally:
            for descriptor in descriptors:
                os.close(descriptor)


class MemoryFiles(FileSystem):
    """Files that the host program supplies by name. What a program writes is in `contents` once it closes or halts."""

    def __init__(self, contents: Mapping[str, bytes] | None = None) -> None:
        self.contents = dict(contents or {})

    def open(self, path: str, mode: str) -> BinaryIO:
        """Open a file in one of Python's binary modes."""
        if "r" in mode and path not in self.contents:
            raise refusal(errno.ENOENT)
        if "w" in mode or path not in self.contents:
            self.contents[path] = b""
        return _MemoryFile(self.contents, path, mode)

    def remove(self, path: str) -> None:
        """Delete a file."""
        if self.contents.pop(path, None) is None:
            raise refusal(errno.ENOENT)


class _MemoryFile(io.BytesIO):
    def __init__(self, contents: dict[str, bytes], path: str, mode: str) -> None:
        super().__init__(contents[path])
        self._contents, self._path, self._saves = contents, path, mode != "rb"

    def close(self) -> None:
        if self._saves and not self.closed and self._path in self._contents:
            self._contents[self._path] = self.getvalue()
        super().close()


def refusal(number: int) -> OSError:
    """The error that the system gives for this `errno`."""
    return OSError(number, os.strerror(number))
