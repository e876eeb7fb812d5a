"""The guard on every output: nothing that a person made is replaced.

A command writes a file that the user names with `write_output`. A run writes into a `RunFolder`.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from train_harness.errors import UserError
from train_harness.storage import cache_folder, check_writable, read_bytes, write_atomically

CHECKPOINT, RECORD, LOCK = "checkpoint.pt", "settings.json", ".lock"
SIGNS_OF_A_RUN = (RECORD, CHECKPOINT, "result.json", "summary.json")
PROGRAMS = ("program.asm", "program.py", "program.txt")
KEPT, KEPT_VERSION, KEPT_LIMIT = ".kept.json", 1, 1 << 26  # the names that a folder held before its run

Inputs = Sequence[str | Path | None]


def check_output(path: str | Path, inputs: Inputs = (), force: bool = False) -> None:
    """Refuse an output before the work that would make it.

    An input or a read-only file is never replaced. Any other needs `force`, unless it is an earlier output, unchanged.
    """
    path = Path(path)
    if any(source and _same_file(path, Path(source)) for source in inputs):
        raise UserError(f"{path}: is also an input, and would be overwritten. Choose another name.")
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"{path}: cannot be written. Name a file in a folder that exists.")
    check_writable(path)
    if path.is_file() and path.stat().st_size and not (force or _is_earlier_output(path)):
        raise UserError(
            f"{path}: is not an earlier output, or was changed since, and would be overwritten. "
            "Choose another name, or add --force."
        )


def write_output(path: str | Path, contents: str | bytes, inputs: Inputs = (), force: bool = False) -> None:
    """Write a file that the user named, if `check_output` allows it or the file already holds the same."""
    write_outputs({Path(path): contents}, inputs, force)


def write_outputs(files: Mapping[Path, str | bytes], inputs: Inputs = (), force: bool = False) -> None:
    """Write files that belong together, or none if one is refused."""
    encoded = {path: contents.encode() if isinstance(contents, str) else contents for path, contents in files.items()}
    digests = {path: hashlib.sha256(contents).digest() for path, contents in encoded.items()}
    for path, digest in digests.items():
        check_output(path, inputs, force or _digest(path) == digest)
    for path, contents in encoded.items():
        write_atomically(path, contents)
        with suppress(OSError):  # with no cache, the next command asks for --force
            _receipt(path).write_bytes(digests[path])


def numbered(path: Path, is_taken: Callable[[str], bool]) -> Path:
    """The first of `name-1.suffix`, `name-2.suffix` and so on whose name is not taken."""
    paths = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
    return next(each for each in paths if not is_taken(each.name))


def _same_file(path: Path, other: Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:  # such as a disk image that is yet to be made
        return os.path.realpath(path) == os.path.realpath(other)


def _receipt(path: Path) -> Path:
    """Where the cache holds the hash of what was last written to a path."""
    return cache_folder("outputs") / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _is_earlier_output(path: Path) -> bool:
    try:
        return _receipt(path).read_bytes() == _digest(path)
    except OSError:
        return False


def _digest(path: Path) -> bytes | None:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class RunFolder:
    """A folder that holds no run but the one in `resume`. Inside `with`, other runs are kept out of it."""

    def __init__(self, path: str | Path, resume: str | Path | None = None) -> None:
        from filelock import FileLock  # slow to import, and only runs need it

        self.path = Path(os.path.expanduser(path))
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            names = {*os.listdir(self.path)} - {LOCK, KEPT}
        except OSError as error:
            raise UserError(f"{self.path}: cannot be made a run's folder: {error.strerror}.") from None
        self._lock = FileLock(self.path / LOCK, thread_local=False)
        self._renamed: set[str] = set()
        if resume is not None and _same_file(self.path, Path(os.path.expanduser(resume))):
            self._kept = _kept_names(self.path / KEPT)
            return
        if not names.isdisjoint(SIGNS_OF_A_RUN):
            raise UserError(f"{self.path}: holds another run. Choose a new folder, or continue with resume={path}.")
        if taken := sorted(names.intersection(PROGRAMS)):
            raise UserError(f"{self.path / taken[0]}: would be overwritten by the run. Choose another folder.")
        self._kept = names
        if names:
            write_atomically(self.path / KEPT, json.dumps({"version": KEPT_VERSION, "names": sorted(names)}))

    def __enter__(self) -> Self:
        try:
            self._lock.acquire(blocking=False)
        except TimeoutError:
            raise UserError(f"{self.path}: another run is using this folder.") from None
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def file(self, name: str) -> Path:
        """Where to write `name`, which may be in a subfolder. If that was there before the run, it gets a number."""
        first, *rest = Path(name).parts
        if first in self._kept:
            free = numbered(Path(first), self._kept.__contains__).name
            if first not in self._renamed:
                self._renamed.add(first)
                print(f"{self.path / first} was there before this run, which writes {free} instead.", file=sys.stderr)
            first = free
        path = self.path.joinpath(first, *rest)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _kept_names(path: Path) -> set[str]:
    if not path.exists():
        return set()
    try:
        stored = json.loads(read_bytes(path, KEPT_LIMIT))
        if stored["version"] > KEPT_VERSION:
            raise UserError(f"{path}: version {stored['version']} is newer than this release reads. Upgrade it.")
        return set(map(str, stored["names"]))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UserError(f"{path}: damaged. Resume into another folder, with hydra.run.dir=DIR.") from None
