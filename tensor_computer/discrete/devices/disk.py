"""The disk as a program sees it: memory, reached through a buffer of one sector.

`Disk(path, sectors=16384)` maps 64 MB in sectors of 4,096 bytes. Without a path it lives in memory. Loads, stores and
blocks go through a buffer of one sector, which is committed, if it has changed, when another sector is touched, on a
write to `DISK_SYNC`, and when the program halts. A commit is acknowledged once that instruction completes. A run that
ends in a fault, a step limit or Ctrl-C drops the buffer, as a power cut would, so a half-written sector never reaches
the image.

Counters: `disk/loads`, the times that the buffer moved to a sector, and `disk/commits`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.devices.images import FileImage, MemoryImage
from tensor_computer.isa.devices import DISK_SECTORS, DISK_START, SECTOR_BYTES, Register
from tensor_computer.isa.memory_map import Region
from train_harness.errors import UserError


class Disk(Device):
    """A disk in memory, or in the image at `path`, which it holds until it is closed: `with Disk(path) as disk:`.

    `sectors` is the size of a new disk. An image that exists keeps its own.
    """

    window_bytes = SECTOR_BYTES

    def __init__(self, path: str | Path | None = None, sectors: int = DISK_SECTORS) -> None:
        if not 1 <= sectors <= DISK_SECTORS:
            raise UserError(f"A disk has 1 to {DISK_SECTORS:,} sectors, not {sectors}.")
        self.image = MemoryImage(sectors) if path is None else FileImage(path, sectors)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.image.close()

    def attach(self, bus: Bus) -> None:
        """Map the disk, with an empty buffer. The sectors keep their contents."""
        self._window = bus.window(self)
        self._buffer = self._window.bytes.data
        self._sector: int | None = None
        self._stored = b""  # what the image holds of that sector
        self._loads = self._commits = 0
        bus.memories.append((Region(DISK_START, self.image.sectors * SECTOR_BYTES), self))
        bus.writers[Register.DISK_SYNC] = lambda _: self.commit()
        bus.readers[Register.DISK_SECTORS] = lambda: self.image.sectors

    def halt(self) -> None:
        """Commit the buffer."""
        self.commit()

    def commit(self) -> None:
        """Make the buffer's contents durable, if they have changed."""
        if self._sector is not None and (contents := self._buffer.tobytes()) != self._stored:
            self.image.write(self._sector, contents)
            self._stored = contents
            self._commits += 1

    def read(self, offset: int, size: int) -> bytes:
        """The bytes at an offset."""
        return b"".join(self._buffer[inside].tobytes() for inside, _ in self._pieces(offset, size))

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the bytes at an offset."""
        for inside, outside in self._pieces(offset, len(contents)):
            self._buffer[inside] = contents[outside]

    def peek(self, offset: int, size: int) -> bytes:
        """The bytes at an offset, leaving the buffer where it is."""
        first, start = divmod(offset, SECTOR_BYTES)
        sectors = range(first, -(-(offset + size) // SECTOR_BYTES))
        whole = b"".join(self._buffer if sector == self._sector else self.image.read(sector) for sector in sectors)
        return whole[start : start + size]

    @property
    def counters(self) -> dict[str, int]:
        """Sectors loaded and committed."""
        return {"disk/loads": self._loads, "disk/commits": self._commits}

    def _pieces(self, offset: int, size: int) -> Iterator[tuple[slice, slice]]:
        """Load each sector of a block in turn, and give the part's place in the buffer and in the block."""
        done = 0
        while done < size:
            sector, start = divmod(offset + done, SECTOR_BYTES)
            length = min(size - done, SECTOR_BYTES - start)
            if sector != self._sector:
                self._load(sector)
            yield slice(start, start + length), slice(done, done + length)
            done += length

    def _load(self, sector: int) -> None:
        self.commit()
        self._stored = self.image.read(sector)
        self._buffer[:] = self._stored
        self._sector = sector
        self._window.show(Region(DISK_START + sector * SECTOR_BYTES, SECTOR_BYTES))
        self._loads += 1
