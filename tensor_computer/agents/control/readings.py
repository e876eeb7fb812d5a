"""What a policy can read of an observation. It follows from the shape and from random play.

Any cell can be read. In a grid, shaped (height, width, channels), a marker is a value that its channel never shows
twice at once, such as a player or a ball. Its row and column can be read, and so can the cells around one that is
always there. A policy is a tree over the readings, and each reading is a tree over the observation's words.
"""

import keyword
import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import Encoding
from tensor_computer.algebra.terms import joined
from tensor_computer.language.printing.names import Names
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Let, State, Tree, Variable, While, call, constant, parameters, walk
from tensor_computer.language.types import INT, list_of

WORDS = Variable("words", list_of(INT))
REACH = 2  # cells around a marker
FEW_VALUES = 12  # up to which a number is taken to name things, not to measure them
MOST_MARKERS, MOST_CELLS_READ = 8, 1024


class Reading(NamedTuple):
    """How it is printed and computed, values that it takes, and the marker that it needs."""

    text: str
    tree: Tree
    sample: NDArray[Any]
    marker: int | None = None


class Marker(NamedTuple):
    """How it is printed, and the variables that hold its place in the words, its row and its column."""

    text: str
    bindings: tuple[tuple[Variable, Tree], ...]


class Readings:
    """In order: each marker's row and column, the markers' neighbours, the cells, and last the memory."""

    def __init__(self, encoding: Encoding, survey: NDArray[np.int32], labels: Sequence[str]) -> None:
        """`survey` is (steps, words), from random play. `labels` name every cell, or none."""
        names = Names({*keyword.kwlist, "min", "max", "abs", "int", "previous_action"})
        self.size, self.arguments = encoding.size, [names.take(str(label)) for label in labels]
        self.markers: list[Marker] = []
        self.steady: list[int] = []  # the markers that are always there
        self.all: list[Reading] = []
        cells: list[tuple[str, tuple[int, ...], NDArray[Any]]] = []
        for shape, _, path in encoding.parts:
            keys = " ".join(map(str, path)) if any(isinstance(key, str) for key in path) else ""
            name = "" if labels else names.take(keys) if keys else "obs"
            self.arguments += [name] if name and name not in self.arguments else []
            channels = (*shape, 1)[2] if len(shape) in (2, 3) else math.prod(shape)
            values = survey[:, len(cells) :][:, : math.prod(shape)].reshape(len(survey), -1, channels)
            samples = [*values.reshape(-1, channels).T]
            if len(shape) in (2, 3) and not self.markers:
                self._add_markers(values, samples, shape[1], len(cells))
            for at, index in enumerate(np.ndindex(shape)):
                cells.append((name, index if keys else (*path, *index), samples[at % channels]))  # type: ignore[arg-type]
        varying = np.ptp(survey[:, :-1], axis=0) != 0
        read = np.argsort(~varying, kind="stable")[: max(varying.sum(), MOST_CELLS_READ)]
        for at in read[:: -(-len(read) // MOST_CELLS_READ)].tolist():  # evenly spread, if too many vary
            name, index, sample = cells[at]
            text = name + "".join(f"[{each}]" for each in index) if name else self.arguments[at]
            self.all.append(Reading(text, call("item", WORDS, at), sample))
        remembered = survey[:, -1] if encoding.actions.space == "Discrete" else np.zeros(len(survey), np.int32)
        self.all.append(Reading("previous_action", call("item", WORDS, encoding.size), remembered))
        self.schema = Schema(tuple(Column(each.text) for each in self.all), (Column("action"),))
        self.variables = parameters(self.schema)
        self.named = dict(zip(self.variables, self.all, strict=True))
        self.update: Tree | None = None  # of the memory, if that is not the previous action

    def remember(self, update: Tree) -> None:
        """Make the last reading a word that starts at 0, and is this tree of the previous step's readings."""
        self.update = update
        self.all[-1] = self.named[self.variables[-1]] = self.all[-1]._replace(text="memory")

    def remembers(self, tree: Tree) -> bool:
        """Whether a policy reads its memory."""
        return any(each is self.all[-1] for each in self.read_by(tree))

    def read_by(self, tree: Tree) -> list[Reading]:
        """The readings in a tree, with repeats."""
        return [self.named[node] for node in walk(tree) if isinstance(node, Variable) and node in self.named]

    def with_markers(self, tree: Tree) -> Tree:
        """A tree that first finds the markers that it needs."""
        for number in sorted({each.marker for each in self.read_by(tree) if each.marker is not None}):
            for variable, value in reversed(self.markers[number].bindings):
                tree = Let(variable, value, tree)
        return tree

    def _add_markers(self, survey: NDArray[np.int32], samples: list[Any], width: int, start: int) -> None:
        """`survey` is (steps, places, channels). A marker's variables are -1 where it is absent."""
        (_, places, channels), turn = survey.shape, Variable("place", INT)

        def word(place: Tree, offset: int) -> Tree:
            return call("item", WORDS, call("add", call("multiply", place, channels), start + offset))

        for number, (channel, value, always) in enumerate([*_markers(survey)][:MOST_MARKERS]):
            place, row, column = (Variable(f"{name} of marker {number}", INT) for name in ("place", "row", "column"))
            missed = call("and", call("at_most", 0, turn), call("unequal", word(turn, channel), value))
            search = While((State(turn, constant(places - 1), call("subtract", turn, 1)),), missed, turn)
            remainder = call("if", call("less", place, 0), -1, call("modulo", place, width))
            bindings = (place, search), (row, call("divide", place, width)), (column, remainder)
            self.markers.append(Marker(f"row{number}, column{number} = find({channel=}, {value=})", bindings))
            self.steady += [number] if always else []
            self.all.append(Reading(f"row{number}", row, np.arange(-1, places // width), number))
            self.all.append(Reading(f"column{number}", column, np.arange(-1, width), number))
        around = sorted(product(range(-REACH, REACH + 1), repeat=2), key=np.linalg.norm)
        for (down, right), number, channel in [*product(around, self.steady, range(channels))][:MOST_CELLS_READ]:
            texts, inside = [], list[Tree]()
            for axis, offset in zip(self.all[2 * number :], (down, right), strict=False):
                texts.append(f"{axis.text} {'+-'[offset < 0]} {abs(offset)}" if offset else axis.text)
                inside += [call("at_most", max(0, -offset), axis.tree)] if offset < 0 or not inside else []
                inside += [call("at_most", axis.tree, int(axis.sample[-1]) - offset)] if offset > 0 else []
            cell = word(self.markers[number].bindings[0][0], (down * width + right) * channels + channel)
            tree = call("if", joined("and", inside), cell, 0)
            self.all.append(Reading(f"cell({', '.join(texts)}, {channel})", tree, samples[channel], number))


def _markers(survey: NDArray[np.int32]) -> Iterator[tuple[int, int, bool]]:
    """Each one's channel and value, and whether it is always there. Values that never move are left out."""
    for channel in range(survey.shape[2]):
        values = np.unique(cells := survey[:, :, channel])
        for value in values.tolist() if len(values) <= FEW_VALUES else ():
            shown = cells == value
            counts = shown.sum(axis=1)
            if counts.max() == 1 and shown.any(axis=0).sum() > 1:
                yield channel, value, bool(counts.min())
