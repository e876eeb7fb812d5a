"""Peripherals that pass words through a pair of ring buffers: keyboard, mouse, network, console and timer.

    Port  Device                                Words
    0     Keyboard: Peripheral(Port.KEYBOARD)   Unicode code points
    1     Mouse: Peripheral(Port.MOUSE)         x + (y << 12) + (buttons << 24)
    2     Timer(period=1000)                    Counts of instructions
    3     Console(stdin, stdout, stderr)        Bytes
    4     Network: Peripheral(Port.NETWORK)     Whatever the host program and the machine's program agree on; no socket
                                                is opened
    5     HostFiles(console, files, arguments)  Requests

Port p has its registers at `0x20000100 + 0x100·p`. `IO_READ` and `IO_WRITE` reach `DATA` by the port's number, and
fault with *no device* where it is not attached.

    Offset  Register  Meaning
    0       DATA      A read takes the next word of the input ring, or gives -1. A write adds to the output ring, or
                      faults with *buffer full*.
    4       WAITING   The words in the input ring
    8       ROOM      The free slots in the output ring

A ring has 256 slots and holds 255 words. The host program calls `feed(words)` and `drain()`, or passes a `source` and a
`sink` that are called as the program runs. Words fed beyond the ring's capacity wait their turn. The console reads its
stream when its ring is empty, and writes straight through.

The timer is only read. Its `DATA` is the number of instructions executed so far. Every `period` instructions it adds
that count to its ring, unless the ring is full; `TICK`, at offset 12, takes the next one. It has no `ROOM`.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from typing import BinaryIO

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.calling import as_word
from tensor_computer.isa.device_checks import check_ring, check_timer
from tensor_computer.isa.devices import EMPTY, RING_SLOTS, TIMER_PERIOD, Field, Port, peripheral_register
from tensor_computer.isa.faults import DeviceError, Fault


class Peripheral(Device):
    """A port with an input ring that the host program feeds, and an output ring that it drains.

    `source` is asked for words whenever the program reads an empty ring. `sink` takes each word as it is written.
    """

    def __init__(
        self,
        port: Port,
        slots: int = RING_SLOTS,
        source: Callable[[], Iterable[int]] | None = None,
        sink: Callable[[int], object] | None = None,
    ) -> None:
        check_ring(slots)
        self.port, self.capacity, self.source, self.sink = port, slots - 1, source, sink
        self._input: deque[int] = deque()  # words past the ring's capacity wait on the host's side
        self._output: list[int] = []

    def attach(self, bus: Bus) -> None:
        """Map the registers. The rings keep their words, so input can be fed before the run starts."""
        bus.readers[peripheral_register(self.port)] = self.read
        bus.writers[peripheral_register(self.port)] = self.write
        bus.readers[peripheral_register(self.port, Field.WAITING)] = self.waiting
        bus.readers[peripheral_register(self.port, Field.ROOM)] = lambda: self.capacity - len(self._output)

    def feed(self, words: Iterable[int]) -> None:
        """Give the program words to read."""
        self._input += [as_word(word) for word in words]

    def drain(self) -> list[int]:
        """Take the words that the program has written."""
        words, self._output = self._output, []
        return words

    def waiting(self) -> int:
        """The number of words in the input ring."""
        return min(len(self._input), self.capacity)

    def read(self) -> int:
        """The program's next word, or EMPTY."""
        if not self._input and self.source:
            self.feed(self.source())
        return self._input.popleft() if self._input else EMPTY

    def write(self, word: int) -> None:
        """Take a word from the program."""
        if self.sink:
            self.sink(word)
        elif len(self._output) < self.capacity:
            self._output.append(word)
        else:
            raise DeviceError(Fault.BUFFER_FULL, f" ({self.port.name.lower()})")


class Console(Peripheral):
    """Bytes from and to binary streams, which are the process's own unless others are given."""

    def __init__(
        self, stdin: BinaryIO | None = None, stdout: BinaryIO | None = None, stderr: BinaryIO | None = None
    ) -> None:
        super().__init__(Port.CONSOLE, source=self._receive, sink=self._send)
        self._streams = (stdin, stdout, stderr)
        self._unflushed = False

    def stream(self, number: int) -> BinaryIO:
        """Standard input, output or error: 0, 1 or 2."""
        return self._streams[number] or (sys.stdin, sys.stdout, sys.stderr)[number].buffer

    def pause(self) -> None:
        """Show what has been written."""
        if self._unflushed:
            self._unflushed = False
            self.stream(1).flush()

    def _receive(self) -> bytes:
        self.pause()
        return self.stream(0).read(1)

    def _send(self, word: int) -> None:
        byte = bytes([word & 0xFF])
        self.stream(1).write(byte)
        self._unflushed = True
        if byte == b"\n":
            self.pause()


class Timer(Peripheral):
    """Counts instructions. Every `period` of them it puts the count in its ring, unless that is full."""

    def __init__(self, period: int = TIMER_PERIOD, slots: int = RING_SLOTS) -> None:
        check_timer(period)
        super().__init__(Port.TIMER, slots)
        self.period = period

    def attach(self, bus: Bus) -> None:
        """Map the registers, which are all read-only, and start from 0."""
        self._bus, self._next_tick = bus, self.period
        self._input.clear()
        bus.readers[peripheral_register(self.port)] = lambda: bus.clock
        bus.readers[peripheral_register(self.port, Field.WAITING)] = self.waiting
        bus.readers[peripheral_register(self.port, Field.TICK)] = lambda: self.read() if self.waiting() else EMPTY

    def waiting(self) -> int:
        """The number of ticks in the ring."""
        due = range(self._next_tick, self._bus.clock + 1, self.period)
        self._input += due[: self.capacity - len(self._input)]
        self._next_tick += len(due) * self.period
        return len(self._input)
