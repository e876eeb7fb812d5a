"""Where a disk's sectors are kept: in memory, or in a file with a write-ahead journal.

A commit writes the sector and its checksum to the journal, waits for the drive, writes the sector in place, waits
again, and clears the journal. Opening an image replays a whole record and ignores a torn one. So a kill at any point
leaves each sector wholly old or wholly new, and loses no acknowledged write.

A missing image is created, as a sparse file. An image that another run has open, a file that is no image, and an image
of a newer version are refused untouched. The file is a header sector, two sectors of journal, and then the disk's.
"""

import fcntl
import hashlib
import os
import secrets
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tensor_computer.isa.devices import DISK_SECTORS, SECTOR_BYTES
from train_harness.errors import UserError

MAGIC, VERSION = b"tensor-computer disk", 1
HEADER = struct.Struct(f"<{len(MAGIC)}sII")  # magic, version, sectors
RECORD = struct.Struct(f"<I{SECTOR_BYTES}s")  # a sector's number and contents; in the journal, after its checksum
CHECKSUM_BYTES = hashlib.sha256().digest_size
JOURNAL_OFFSET, DATA_OFFSET = SECTOR_BYTES, 3 * SECTOR_BYTES


class MemoryImage:
    """Sectors that last as long as the object."""

    def __init__(self, sectors: int) -> None:
        self.sectors = sectors
        self._written: dict[int, bytes] = {}

    def read(self, sector: int) -> bytes:
        """A sector's contents."""
        return self._written.get(sector, bytes(SECTOR_BYTES))

    def write(self, sector: int, contents: bytes) -> None:
        """Replace a sector."""
        self._written[sector] = contents

    def close(self) -> None:
        """There is nothing to release."""


class FileImage:
    """Sectors in a file, which is locked while it is open. A missing file is created with this many."""

    def __init__(self, path: str | Path, sectors: int) -> None:
        self.path = Path(path)
        with self._reporting("cannot be opened"):
            if not os.path.lexists(path):
                _create(self.path, sectors)
            if not stat.S_ISREG(os.stat(path).st_mode):
                raise UserError(f"{path}: not a disk image, or even a file.")
            self._file = open(path, "r+b", buffering=0)  # noqa: SIM115
            try:
                self._lock()
                self.sectors = self._check()
                self._replay()
            except BaseException:
                self.close()
                raise

    def read(self, sector: int) -> bytes:
        """A sector's contents."""
        with self._reporting("cannot be read"):
            return os.pread(self._file.fileno(), SECTOR_BYTES, DATA_OFFSET + sector * SECTOR_BYTES)

    def write(self, sector: int, contents: bytes) -> None:
        """Replace a sector. Once this returns the change is durable, and before that it is whole or absent."""
        record = RECORD.pack(sector, contents)
        with self._reporting("cannot be written"):
            self._replay()  # a write that an error or Ctrl-C cut short must not lose its record
            self._put(JOURNAL_OFFSET, hashlib.sha256(record).digest() + record)
            os.fsync(self._file.fileno())
            self._apply(sector, contents)

    def close(self) -> None:
        """Release the file."""
        self._file.close()

    def _apply(self, sector: int, contents: bytes) -> None:
        self._put(DATA_OFFSET + sector * SECTOR_BYTES, contents)
        os.fsync(self._file.fileno())
        # Replaying a record twice does no harm, so this need not wait for the drive.
        self._put(JOURNAL_OFFSET, bytes(CHECKSUM_BYTES))

    def _replay(self) -> None:
        journal = os.pread(self._file.fileno(), CHECKSUM_BYTES + RECORD.size, JOURNAL_OFFSET)
        checksum, record = journal[:CHECKSUM_BYTES], journal[CHECKSUM_BYTES:]
        sector, contents = RECORD.unpack(record)
        if any(checksum) and checksum == hashlib.sha256(record).digest() and sector < self.sectors:
            self._apply(sector, contents)

    def _put(self, offset: int, contents: bytes) -> None:
        while contents:
            written = os.pwrite(self._file.fileno(), contents, offset)
            offset, contents = offset + written, contents[written:]

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"{self.path}: in use by another run. Wait for it to end, or use a copy.") from None

    def _check(self) -> int:
        magic, version, sectors = HEADER.unpack(self._file.read(HEADER.size).ljust(HEADER.size, b"\0"))
        if magic != MAGIC:
            raise UserError(f"{self.path}: not a disk image. Name a file that does not exist to make a new one.")
        if version > VERSION:
            raise UserError(f"{self.path}: disk image version {version} is newer than {VERSION}. Upgrade to open it.")
        if not 1 <= sectors <= DISK_SECTORS or os.fstat(self._file.fileno()).st_size != _file_size(sectors):
            raise UserError(f"{self.path}: a damaged disk image: its size is not the one that its header gives.")
        return int(sectors)

    @contextmanager
    def _reporting(self, failure: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"{self.path}: {failure}: {error.strerror}.") from None


def _file_size(sectors: int) -> int:
    return DATA_OFFSET + sectors * SECTOR_BYTES


def _create(path: Path, sectors: int) -> None:
    """Make an image appear whole. A link, unlike a rename, cannot replace one that another run has just made."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb") as file:
            file.write(HEADER.pack(MAGIC, VERSION, sectors))
            file.truncate(_file_size(sectors))
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(partial)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_DIRECTORY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
