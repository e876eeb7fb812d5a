"""The bus as devices see it: it decodes physical addresses to RAM, to a device's memory, or to a register."""

import struct
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import Core
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.memory_map import Layout, Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import MASK, WORD_BYTES


class Memory(Protocol):
    """Bytes that a device maps. The bus has checked that they lie within its region."""

    def read(self, offset: int, size: int) -> bytes:
        """The bytes at an offset."""

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the bytes at an offset."""


class Plain:
    """Memory that does nothing but hold its bytes."""

    def __init__(self, contents: NDArray[np.uint8]) -> None:
        self._view = contents.data

    def read(self, offset: int, size: int) -> bytes:
        """The bytes at an offset."""
        return self._view[offset : offset + size].tobytes()

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the bytes at an offset."""
        self._view[offset : offset + len(contents)] = contents


class Device:
    """Something on the bus."""

    def attach(self, bus: "Bus") -> None:
        """Map the device's registers and memory, and start afresh. Every reset calls this."""
        raise NotImplementedError

    def pause(self) -> None:
        """The machine has handed control back to the host program, for whatever reason."""

    def halt(self) -> None:
        """The program has halted."""

    @property
    def counters(self) -> dict[str, int]:
        """What the device has counted since the last reset."""
        return {}


class Bus:
    """Everything that one run maps. An access that fails raises DeviceError and changes nothing."""

    def __init__(self, core: Core, layout: Layout) -> None:
        self.core = core
        self.memories: list[tuple[Region, Memory]] = [
            (region, Plain(core.bytes[region.start : region.end])) for region in layout.regions
        ]
        self.readers: dict[int, Callable[[], int]] = {}
        self.writers: dict[int, Callable[[int], Any]] = {}
        self.instructions: dict[Op, Callable[[int, int], None]] = {}

    @property
    def clock(self) -> int:
        """The instructions executed before the current one."""
        return int(self.core.status[0]["steps"])

    def load(self, address: int, size: int) -> int:
        """What the processor reads at an aligned address."""
        if size == WORD_BYTES and address in self.readers:
            return int(self.readers[address]())
        return int.from_bytes(self.read(address, size), "little")

    def store(self, address: int, size: int, word: int) -> None:
        """Have the processor write the low `size` bytes of a word at an aligned address."""
        if size == WORD_BYTES and address in self.writers:
            self.writers[address](word)
        else:
            self.write(address, (word & MASK).to_bytes(WORD_BYTES, "little")[:size])

    def check(self, address: int, size: int, fault: Fault = Fault.BAD_ADDRESS) -> None:
        """Refuse a block that does not lie wholly within one region of memory. An empty block lies anywhere."""
        if size:
            self._decode(address, size, fault)

    def read(self, address: int, size: int) -> bytes:
        """A block of memory."""
        if not size:
            return b""
        memory, offset = self._decode(address, size)
        return memory.read(offset, size)

    def write(self, address: int, contents: bytes) -> None:
        """Replace a block of memory."""
        if contents:
            memory, offset = self._decode(address, len(contents))
            memory.write(offset, contents)

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        """Unsigned words from an aligned address."""
        if address % WORD_BYTES:
            raise DeviceError(Fault.UNALIGNED_ADDRESS, f" {address:#x}")
        return struct.unpack(f"<{count}I", self.read(address, WORD_BYTES * count))

    def _decode(self, address: int, size: int, fault: Fault = Fault.BAD_ADDRESS) -> tuple[Memory, int]:
        for (start, length), memory in self.memories:
            if start <= address and address + size <= start + length:
                return memory, address - start
        raise DeviceError(fault, f" {address:#x}" + (f" ({size:,} bytes)" if size > WORD_BYTES else ""))
