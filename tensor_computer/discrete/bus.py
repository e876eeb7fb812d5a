"""The bus as devices see it: it decodes physical addresses to RAM, to a device's memory, or to a register."""

import struct
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import Core
from tensor_computer.isa.devices import Master
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.memory_map import Layout, Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import MASK, WORD_BYTES


class Memory(Protocol):
    """Bytes that a device maps. The bus has checked that they lie within its region."""

    def read(self, offset: int, size: int) -> bytes:
        """The bytes at an offset."""

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the bytes at an offset."""

    def peek(self, offset: int, size: int) -> bytes:
        """What `read` gives, with no effect on the device."""


class Plain:
    """Memory that does nothing but hold its bytes."""

    def __init__(self, core: Core, place: int, size: int) -> None:
        self.place, self._view = place, core.bytes[place : place + size].data

    def read(self, offset: int, size: int) -> bytes:
        """The bytes at an offset."""
        return self._view[offset : offset + size].tobytes()

    peek = read

    def write(self, offset: int, contents: bytes) -> None:
        """Replace the bytes at an offset."""
        self._view[offset : offset + len(contents)] = contents


class Window:
    """A device's bytes, which the instruction loop reaches wherever the device shows them."""

    def __init__(self, core: Core, index: int, size: int) -> None:
        self._record = core.windows[index]
        self.place = int(self._record["place"])
        self.bytes = core.bytes[self.place : self.place + size]

    def show(self, region: Region) -> None:
        """Have the first bytes appear at these addresses, and at no others."""
        self._record["start"], self._record["end"] = region.start, region.end


class Device:
    """Something on the bus."""

    window_bytes = 0  # memory that the instruction loop reaches without leaving compiled code

    def attach(self, bus: "Bus") -> None:
        """Map the device's registers and memory, and start afresh. Every reset calls this."""
        raise NotImplementedError

    def connect(self, bus: "Bus") -> None:
        """Every device has been attached."""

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

    def __init__(self, core: Core, layout: Layout, program: Program, devices: Sequence[Device]) -> None:
        self.core, self.program = core, program
        self.memories: list[tuple[Region, Memory]] = [(region, Plain(core, *region)) for region in layout.regions]
        self.readers: dict[int, Callable[[], int]] = {}
        self.writers: dict[int, Callable[[int], Any]] = {}
        self.instructions: dict[Op, Callable[[int, int], None]] = {}
        self.stages: dict[str, Any] = {}  # the state of paging, cache and arbiter, for hierarchy.py
        self.occupy: Callable[[Master, int], None] = lambda master, words: None
        self.wait_for: Callable[[Master], None] = lambda master: None
        self._windowed = [device for device in devices if device.window_bytes]

    def window(self, device: Device) -> Window:
        """The bytes that a device asked for."""
        return Window(self.core, self._windowed.index(device), device.window_bytes)

    def map_plain(self, device: Device, region: Region) -> Window:
        """Map a device's window as memory that does nothing but hold its bytes."""
        window = self.window(device)
        window.show(region)
        self.memories.append((region, Plain(self.core, window.place, region.size)))
        return window

    def map_variable(self, address: int, variable: NDArray[np.int64]) -> None:
        """Map a register that reads back what was written, and is held unsigned in an array of one value."""
        self.readers[address] = variable.item
        self.writers[address] = lambda word: variable.fill(word & MASK)

    @property
    def clock(self) -> int:
        """The instructions executed before the current one."""
        return int(self.core.status[0]["steps"])

    def load(self, address: int, size: int) -> int:
        """What the processor reads at an address."""
        if size == WORD_BYTES and address in self.readers:
            return int(self.readers[address]())
        self._check_access(address, size)
        return int.from_bytes(self.read(address, size), "little")

    def store(self, address: int, size: int, word: int) -> None:
        """Have the processor write the low `size` bytes of a word at an address."""
        if size == WORD_BYTES and address in self.writers:
            self.writers[address](word)
        else:
            self._check_access(address, size)
            self.write(address, (word & MASK).to_bytes(WORD_BYTES, "little")[:size])

    def check(self, address: int, size: int, fault: Fault = Fault.BAD_ADDRESS) -> None:
        """Refuse a block that does not lie wholly within one region of memory. An empty block lies anywhere."""
        if size:
            self.decode(address, size, fault)

    def check_transfer(self, block: Region, alignment: int = WORD_BYTES) -> None:
        """Refuse a block that the DMA or the GPU cannot move."""
        self.check(block.start, block.size, Fault.DMA_OUT_OF_RANGE)
        if block.size and block.start % alignment:
            raise DeviceError(Fault.DMA_OUT_OF_RANGE, f" {block.start:#x} (unaligned)")

    def read(self, address: int, size: int) -> bytes:
        """A block of memory."""
        if not size:
            return b""
        memory, offset = self.decode(address, size)
        return memory.read(offset, size)

    def peek(self, address: int, size: int) -> bytes:
        """A block of memory, with no effect on any device."""
        memory, offset = self.decode(address, size)
        return memory.peek(offset, size)

    def write(self, address: int, contents: bytes) -> None:
        """Replace a block of memory."""
        if contents:
            memory, offset = self.decode(address, len(contents))
            memory.write(offset, contents)

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        """Unsigned words from an aligned address. An instruction may yet fault, so no device sees this read."""
        self._check_access(address, WORD_BYTES)
        return struct.unpack(f"<{count}I", self.peek(address, WORD_BYTES * count))

    def decode(self, address: int, size: int, fault: Fault = Fault.BAD_ADDRESS) -> tuple[Memory, int]:
        """The memory that holds a block, and the block's offset in it."""
        for (start, length), memory in self.memories:
            if start <= address and address + size <= start + length:
                return memory, address - start
        raise DeviceError(fault, f" {address:#x}" + (f" ({size:,} bytes)" if size > WORD_BYTES else ""))

    def _check_access(self, address: int, size: int) -> None:
        self.decode(address, size)
        if address % size:
            raise DeviceError(Fault.UNALIGNED_ADDRESS, f" {address:#x}")
