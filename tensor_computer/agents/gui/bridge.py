"""The devices through which a program uses a page. docs/guides/pages.md gives the layout of their memory."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tensor_computer.agents.gui.page import HEIGHT, MAX_ACTIONS, WIDTH, Element, Fields, State, Surface
from tensor_computer.agents.gui.terms import ARGUMENTS as COLUMNS
from tensor_computer.agents.gui.terms import View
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
from tensor_computer.language.passing import encode
from train_harness.errors import UserError

INSTRUCTION = Region(0x4000_0000, 0x4000)
TABLE = Region(INSTRUCTION.end, 0x3_C000)
ARGUMENTS = Region(TABLE.end, 0x10_0000)  # of the steps' function, as `language/passing.py` lays them out
ACT, UNDERSTAND, GIVE_UP = 0x2000_0060, 0x2000_0064, 0x2000_0068
MAX_EVENTS = 4096  # in an action
MAX_STEPS = 200_000_000  # in an episode
MAX_CODE_POINT = 0x10FFFF
SERIAL_SHIFT = len(State)  # above its flags, a row's state has a number that its element keeps when rows come and go

Reader = Callable[[str], Fields]


class _EndedError(Exception):
    """Stops a program whose episode is over."""


class Bridge(Device):
    """Shows a surface's page in memory and on the screen. A write to ACT delivers the input written since the last."""

    window_bytes = ARGUMENTS.end - INSTRUCTION.start

    def __init__(self, version: int) -> None:
        self.version = version
        self.screen = Screen(WIDTH, HEIGHT)
        self.mouse = Peripheral(Port.MOUSE, sink=lambda word: self._queue(Port.MOUSE, word))
        self.keyboard = Peripheral(Port.KEYBOARD, sink=lambda word: self._queue(Port.KEYBOARD, word))
        self._events: list[tuple[Port, int]] = []

    def attach(self, bus: Bus) -> None:
        """Map the memory and the registers."""
        self._memory = bus.map_plain(self, Region(INSTRUCTION.start, self.window_bytes)).bytes.data
        bus.writers[ACT], bus.writers[GIVE_UP] = lambda _: self._act(), _give_up

    def show(self, surface: Surface, fields: Fields) -> None:
        """Begin on a surface."""
        self.surface, self._events, self._actions, self._serials = surface, [], 0, dict[str, int]()
        self.show_fields(fields)

    def show_fields(self, fields: Fields) -> None:
        """Put the request and these fields in memory."""
        self._fields, texts = fields, (text for field in fields for text in field)
        self._write(INSTRUCTION, _packed(INSTRUCTION, [self.surface.page.request, len(fields), *texts]))
        self._look()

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
        page, words = self.surface.page, list[int]()
        self._write(TABLE, self._table(page.elements))
        scope = View(replace(page, fields=self._fields)).scope
        for column in COLUMNS:
            encode(scope[column.name], column.type, None, words)
        self._write(ARGUMENTS, np.array(words).astype("<u4").tobytes())
        if page.pixels:
            self.screen.pixels.reshape(-1)[:] = np.frombuffer(page.pixels, np.uint8)

    def _table(self, elements: Sequence[Element]) -> bytes:
        values = list[int | str]()
        for e in elements:
            state = e.state | self._serials.setdefault(e.path, len(self._serials)) << SERIAL_SHIFT
            if self.version == 1:  # its programs count rows and compare states, so they get those that they learned on
                if e.state & State.UNREACHED:
                    continue
                state %= State.STEPS
            values += [*e[:5], state, mouse_event(max(e.x, 0), max(e.y, 0)), e.left, e.top, e.right, e.bottom]
        return _packed(TABLE, [*values, 0])

    def _write(self, region: Region, contents: bytes) -> None:
        if (size := len(contents)) > region.size:
            raise UserError(f"The page's text takes {size:,} bytes of memory, and the limit is {region.size:,}.")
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

    def __init__(self, program: Program, reader: Reader | None = None, version: int = 2) -> None:
        self.bridge, self.reader, self._data = Bridge(version), reader, program.data
        devices = [self.bridge, self.bridge.screen, self.bridge.mouse, self.bridge.keyboard]
        self.computer = Computer(program, devices=devices + ([LanguageDevice(self.bridge, reader)] if reader else []))

    def play(self, surface: Surface, fields: Fields | None = None) -> None:
        """Run the program until it halts or the episode ends. `fields` replace the page's."""
        self.computer.status["pc"], self.computer.registers[SP] = 0, self.computer.layout.stack.start
        if self._data:
            self.computer.bus.write(self.computer.layout.data.start, self._data)
        self.bridge.show(surface, fields or (() if self.reader else surface.page.fields))
        try:
            self.computer.advance(MAX_STEPS)
        except _EndedError:
            return


def _give_up(step: int) -> None:
    raise UserError(f"Step {step} of the program found nothing to act on, so it stopped there. Check the fields.")


def _packed(region: Region, values: Sequence[int | str]) -> bytes:
    """A word for each value, a text's being its address. The texts follow, in UTF-8 and each ended by a zero."""
    words, texts, places = [], bytearray(), dict[str, int]()
    for value in values:
        if isinstance(value, str) and value not in places:
            places[value] = region.start + WORD_BYTES * len(values) + len(texts)
            texts += value.encode(errors="replace") + b"\0"
        words.append(places[value] if isinstance(value, str) else value)
    return struct.pack(f"<{len(words)}i", *words) + texts
