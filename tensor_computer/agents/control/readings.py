"""What a policy can read of an observation, each in one statement. It follows from the shape and from random play.

Any cell can be read. In a grid, shaped (height, width, channels), a marker is a value that its channel never shows
twice at once, such as a player or a ball. Its row and column can be read, and so can the cells around one that is
always there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.memory_map import lay_out
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import Family, Form, template
from tensor_computer.statements.pseudocode import identifier
from tensor_computer.statements.vocabulary import VARIABLE, Vocabulary
from train_harness.errors import UserError

SIGNATURE = Signature((Argument("observation", is_array=True),), "action")
BASE, ACTION, MEMORY, X, Y = (VARIABLE + register for register in (4, 6, 7, 8, 9))
OPERATIONS = (Op.ADD, Op.SUB, Op.MUL, Op.SHL, Op.SRA, Op.SLT, Op.CMOV_N)  # none can fault
AXES = ("row", "column")
PLACES = lay_out(0, WORD_BYTES, 0, ()).scratch.start  # each marker's row and column, found once a step
REACH = 2  # cells around a marker
FEW_VALUES = 12  # up to which a number is taken to name things, not to measure them
MOST_MARKERS, MOST_CELLS_READ = 8, 1024


class Marker(NamedTuple):
    """A value in a channel. Where it is absent, its row and column are -1."""

    channel: int
    value: int
    always: bool


class Neighbour(NamedTuple):
    """A cell at an offset from a marker. Outside the grid it reads 0."""

    marker: int
    down: int
    right: int
    channel: int


class Readings:
    """In order: each marker's row and column, the markers' neighbours, then the cells."""

    def __init__(self, shape: tuple[int, ...], survey: NDArray[np.int32], labels: Sequence[str] = ()) -> None:
        """`survey` is (steps, words), from random play. `labels` name the cells."""
        self.shape, self.labels = shape, [identifier(str(label)) for label in labels]
        if labels and not len(labels) == len({*self.labels}) == survey.shape[1]:
            raise UserError(f"task.labels: give {survey.shape[1]} different names, one for each observed number.")
        self.grid = (*shape, 1)[:3] if len(shape) in (2, 3) else None
        channels = self.grid[2] if self.grid else survey.shape[1]
        by_channel = survey.reshape(len(survey), -1, channels)
        self.markers = [*_markers(by_channel)][:MOST_MARKERS] if self.grid else []
        around = [*product(range(-REACH, REACH + 1), repeat=2)]
        self.neighbours = [
            Neighbour(number, down, right, channel)
            for (down, right), (number, marker) in product(sorted(around, key=np.linalg.norm), enumerate(self.markers))
            for channel in range(channels)
            if marker.always
        ][:MOST_CELLS_READ]
        varying = np.ptp(survey, axis=0) != 0
        cells = np.argsort(~varying, kind="stable")[: max(varying.sum(), MOST_CELLS_READ)]
        self.cells = cells[:: -(-len(cells) // MOST_CELLS_READ)]  # evenly spread, if too many vary
        self.channels = [each.channel for each in self.neighbours] + (self.cells % channels).tolist()
        self.samples = {channel: by_channel[:, :, channel].ravel() for channel in {*self.channels}}

    def read(self, words: NDArray[np.int32]) -> NDArray[np.int32]:
        """(steps, words) to (readings, steps), as the statements would give them."""
        values, steps = [], np.arange(len(words))
        if self.markers and self.grid:
            (height, width, _), grids = self.grid, words.reshape(-1, *self.grid)
            for channel, value, _ in self.markers:
                shown = (grids[..., channel] == value).reshape(len(words), -1)
                last = height * width - 1 - shown[:, ::-1].argmax(axis=1)
                values += [*np.where(shown.any(axis=1), np.divmod(last, width), -1)]
            around = {}
            for marker, down, right, channel in self.neighbours:
                if (marker, down, right) not in around:
                    row, column = values[2 * marker] + down, values[2 * marker + 1] + right
                    inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
                    around[marker, down, right] = grids[steps, row * inside, column * inside].T * inside
                values.append(around[marker, down, right][channel])
        return np.concatenate([np.array(values, np.int32).reshape(-1, len(words)), words[:, self.cells].T])

    def forms(self) -> Iterator[Form]:
        """A statement for each reading. A CALL in one goes to the routine `cell`."""
        for marker, axis in product(range(len(self.markers)), range(2)):
            yield _form(f"{AXES[axis]}{marker}", f"RAM_LOAD d, {place_of(marker, axis)}")
        for marker, *offsets, channel in self.neighbours:
            texts, lines = [], []
            for axis, offset in enumerate(offsets):
                texts.append(f"{AXES[axis]}{marker}")
                lines.append(f"RAM_LOAD R{axis}, {place_of(marker, axis)}")
                if offset:
                    texts[-1] += f" + {offset}" if offset > 0 else f" - {-offset}"
                    lines.append(f"ADD R{axis}, R{axis}, {offset}")
            yield _form(f"cell({', '.join(texts)}, {channel})", *lines, f"MOV R2, {channel}", "CALL 0", "MOV d, R0")
        for cell in self.cells.tolist():
            index = "".join(f"[{each}]" for each in np.unravel_index(cell, self.shape))
            yield _form(
                "{A0}" + (f".{self.labels[cell]}" if self.labels else index),
                f"RAM_LOAD d, R{BASE - VARIABLE}, {WORD_BYTES * cell}",
            )

    def markers_read(self, reading: int) -> set[int]:
        """The markers that a reading depends on."""
        neighbour = reading - 2 * len(self.markers)
        if neighbour < 0:
            return {reading // 2}
        return {self.neighbours[neighbour].marker} if neighbour < len(self.neighbours) else set()


@dataclass(frozen=True)
class PolicyVocabulary(Vocabulary):
    """Arithmetic, branches and readings. With no loop and no division, a step always ends and never faults."""

    loads: tuple[Form, ...] = ()

    @classmethod
    def of(cls, readings: Readings) -> "PolicyVocabulary":
        """The statements for these readings, which are the last kinds."""
        families = (Family.COMPUTE, Family.IF, Family.ELSE)
        return cls(SIGNATURE, OPERATIONS, families=families, loads=tuple(readings.forms()))

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        """The usual statements, then the readings."""
        return (*Vocabulary(self.signature, self.operations, families=self.families).forms, *self.loads)

    @cached_property
    def readable(self) -> tuple[int, ...]:
        """All but the observation's address and length."""
        return tuple(range(ACTION, BASE + self.registers))

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        """None, since every observation is as long as the next."""
        return ()

    @cached_property
    def locals(self) -> tuple[int, ...]:
        """MEMORY is no local: it starts each step as the last one left it."""
        return tuple(variable for variable in self.readable if variable != MEMORY)

    @property
    def first_reading(self) -> int:
        """The kind of reading 0."""
        return len(self.forms) - len(self.loads)


def place_of(marker: int, axis: int = 0) -> int:
    """The address of a marker's row or column."""
    return PLACES + WORD_BYTES * (2 * marker + axis)


def _form(text: str, *lines: str) -> Form:
    return Form(text, Family.LOAD, "{d} = " + text, template("|".join(lines)))


def _markers(survey: NDArray[np.int32]) -> Iterator[Marker]:
    """`survey` is (steps, places, channels). Values that are always in the same place are left out."""
    for channel in range(survey.shape[2]):
        values = np.unique(cells := survey[:, :, channel])
        for value in values.tolist() if len(values) <= FEW_VALUES else ():
            shown = cells == value
            counts = shown.sum(axis=1)
            if counts.max() == 1 and shown.any(axis=0).sum() > 1:
                yield Marker(channel, value, bool(counts.min()))
