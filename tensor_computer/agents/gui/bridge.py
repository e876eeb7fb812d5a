"""The devices through which a program uses a page. docs/gui.md gives the layout of their memory."""

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from tensor_computer.agents.gui.page import HEIGHT, MAX_ACTIONS, WIDTH, Element, Fields, Surface
from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.rings import Peripheral
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.isa.devices import Port, mouse_event
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import SP
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError

INSTRUCTION = Region(0x4000_0000, 0x4000)
TABLE = Region(INSTRUCTION.end, 0x3_C000)
ACT, UNDERSTAND = 0x2000_0060, 0x2000_0064
ROW = ("kind", "id", "style", "text", "value", "state", "point", "left", "top", "right", "bottom")
MAX_EVENTS = 4096  # in an action
MAX_STEPS = 200_000_000  # in an episode
MAX_CODE_POINT = 0x10FFFF

Reader = Callable[[str], Fields]


class _EndedError(Exception):
    """Stops a program whose episode is over."""


class Bridge(Device):
    """Shows a surface's page in memory and on the screen. A write to ACT delivers the input written since the last."""

    window_bytes = INSTRUCTION.size + TABLE.size

    def __init__(self) -> None:
        self.screen = Screen(WIDTH, HEIGHT)
        self.mouse = Peripheral(Port.MOUSE, sink=lambda word: self._queue(Port.MOUSE, word))
        self.keyboard = Peripheral(Port.KEYBOARD, sink=lambda word: self._queue(Port.KEYBOARD, word))
        self._events: list[tuple[Port, int]] = []

    def attach(self, bus: Bus) -> None:
        """Map the memory and the register."""
        self._memory = bus.map_plain(self, Region(INSTRUCTION.start, self.window_bytes)).bytes.data
        bus.writers[ACT] = lambda _: self._act()

    def show(self, surface: Surface, fields: Fields) -> None:
        """Begin on a surface."""
        self.surface, self._events, self._actions = surface, [], 0
        self.show_fields(fields)
        self._look()

    def show_fields(self, fields: Fields) -> None:
        """Put the request and these fields in memory."""
        self._write(INSTRUCTION, _instruction(self.surface.page.request, fields))

    def halt(self) -> None:
        """Deliver what input is left."""
        self._act()

    def _queue(self, port: Port, word: int) -> None:
        if len(self._events) == MAX_EVENTS:
            raise DeviceError(Fault.BUFFER_FULL, f" ({port.name.lower()})")
        if port == Port.MOUSE or 0 < word <= MAX_CODE_POINT:
            self._events.append((port, word))

    def _act(self) -> None:
        if self._events:
            action, self._events = tuple(self._events), []
            self.surface.act(action)
            self._actions += 1
            if self.surface.page.over or self._actions == MAX_ACTIONS:
                raise _EndedError
            self._look()

    def _look(self) -> None:
        page = self.surface.page
        self._write(TABLE, _table(page.elements))
        if page.pixels:
            self.screen.pixels.reshape(-1)[:] = np.frombuffer(page.pixels, np.uint8)

    def _write(self, region: Region, contents: bytes) -> None:
        start = region.start - INSTRUCTION.start
        self._memory[start : start + len(contents)] = contents


class LanguageDevice(Device):
    """A write to UNDERSTAND has a frozen model read the request, and puts its answer in memory as the fields."""

    def __init__(self, bridge: Bridge, reader: Reader) -> None:
        self.bridge, self.reader = bridge, reader

    def attach(self, bus: Bus) -> None:
        """Map the register."""
        bus.writers[UNDERSTAND] = lambda _: self.bridge.show_fields(self.reader(self.bridge.surface.page.request))


class Player:
    """A computer with the bridge attached. With a `reader`, the page's own fields are withheld."""

    def __init__(self, program: Program, reader: Reader | None = None) -> None:
        self.bridge, self.reader = Bridge(), reader
        devices = [self.bridge, self.bridge.screen, self.bridge.mouse, self.bridge.keyboard]
        self.computer = Computer(program, devices=devices + ([LanguageDevice(self.bridge, reader)] if reader else []))

    def play(self, surface: Surface, data: bytes | None = None) -> None:
        """Run the program until it halts or the episode ends. `data` replaces the start of its data."""
        self.computer.status["pc"], self.computer.registers[SP] = 0, self.computer.layout.stack.start
        if data is not None:
            self.computer.bus.write(self.computer.layout.data.start, data)
        self.bridge.show(surface, () if self.reader else surface.page.fields)
        try:
            self.computer.advance(MAX_STEPS)
        except _EndedError:
            return


def packed(region: Region, values: Sequence[int | str]) -> bytes:
    """A word for each value, a text's being its address. The texts follow, in UTF-8 and each ended by a zero."""
    words, texts, places = [], bytearray(), dict[str, int]()
    for value in values:
        if isinstance(value, str) and value not in places:
            places[value] = region.start + WORD_BYTES * len(values) + len(texts)
            texts += terminated(value)
        words.append(places[value] if isinstance(value, str) else value)
    contents = struct.pack(f"<{len(words)}i", *words) + texts
    if len(contents) > region.size:
        raise UserError(f"The page's text takes {len(contents):,} bytes of memory, and the limit is {region.size:,}.")
    return contents


def terminated(text: str) -> bytes:
    """A text as programs hold it."""
    return text.encode(errors="replace") + b"\0"


@lru_cache(maxsize=256)
def _instruction(request: str, fields: Fields) -> bytes:
    return packed(INSTRUCTION, [request, len(fields), *(text for field in fields for text in field)])


@lru_cache(maxsize=1024)
def _table(elements: Iterable[Element]) -> bytes:
    rows = ((*element[:6], mouse_event(element.x, element.y), *element[8:]) for element in elements)
    return packed(TABLE, [*(value for row in rows for value in row), 0])
