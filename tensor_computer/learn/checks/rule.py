"""What a family of checks is given, and what it gives back."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.algebra.binary import reflected
from tensor_computer.language.tree import Comprehension, Fold, State, Tree, Variable, call, constant
from tensor_computer.language.types import INT

Message: TypeAlias = Sequence[int]

ITEM_NAMES = {1: "bit", 4: "nibble", 8: "byte"}
INDEX = Variable("i", INT)
_MIRRORED_BYTES = bytes(reflected(byte, 8) for byte in range(256))


class Sample(NamedTuple):
    """Messages and their checks. Messages are made on demand, as the first few refute most guesses."""

    messages: Iterable[Message]
    checks: Sequence[int]
    unit: int  # the bits of an item
    width: int  # the bits of the check's field
    digits: bool = False  # the items are decimal digits

    @property
    def rows(self) -> Iterator[tuple[Message, int]]:
        """Each message with its check."""
        return zip(self.messages, self.checks, strict=True)

    @property
    def item(self) -> Variable:
        """The variable of a loop over a message."""
        return Variable("digit" if self.digits else ITEM_NAMES.get(self.unit, "word"), INT)


@dataclass(frozen=True)
class Rule:
    """A way to compute a check from a message."""

    description: str
    cost: float  # the bits that pick it out within its family
    value: Callable[[Message], int]
    tree: Callable[[Tree], Tree]  # the same as `value`, given the tree of the message
    parameters: Mapping[str, Any] = field(default_factory=dict)
    wraps: bool = False  # the tree's integers must wrap at 64 bits
    caveat: str = ""  # what the sample leaves open, and the packet that would settle it
    settling_length: int | None = None  # of a message that would, in items


def constant_cost(value: int, modulus: int) -> float:
    """The bits that spell a residue. Protocols favour 0, then 1 and all ones."""
    if value % modulus == 0:
        return 1.0
    return 2.5 if value % modulus in (1, modulus - 1) else 2.0 + math.log2(modulus)


def mirrored(message: Message, unit: int) -> Message:
    """A message with each item's bits in the opposite order."""
    return bytes(message).translate(_MIRRORED_BYTES) if unit == 8 else [reflected(item, unit) for item in message]


def bit_of(value: Tree, position: Tree | int) -> Tree:
    """The tree of one bit of a value."""
    return call("bit_and", value if position == 0 else call("shift_right", value, position), 1)


def reflection(value: Tree, width: int) -> Tree:
    """The tree of a value with its bits in the opposite order."""
    place = Variable("place", INT)
    moved = call("shift_left", bit_of(value, place), call("subtract", width - 1, place))
    return call("sum", Comprehension((place,), (call("range", 0, width),), moved))


def unless_neutral(operation: str, tree: Tree, operand: int) -> Tree:
    """A tree XORed with, shifted by or added to a number, if that is not 0."""
    return call(operation, tree, operand) if operand else tree


def fold(item: Variable, source: Tree, state: Variable, start: Tree | int, update: Tree, indexed: bool = False) -> Tree:
    """The tree of a loop with one state, whose last value is the result. `INDEX` counts the turns, if `indexed`."""
    first = constant(start) if isinstance(start, int) else start
    return Fold((item,), (source,), (State(state, first, update),), state, INDEX if indexed else None)


def sliced(items: Tree, start: int, stop: int) -> Tree:
    """The tree of a slice. A stop of zero or less counts from the end, in a way that holds where integers wrap."""
    if stop:
        items = call("take", items, stop if stop > 0 else call("subtract", call("length", items), -stop))
    return call("drop", items, start) if start else items
