"""How routines are called: arguments fill R0-R3, an array takes two registers, and the result is in R0."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.isa.memory_map import Layout
from tensor_computer.isa.semantics import INT_MIN, MASK, wrap
from train_harness.errors import UserError

ARGUMENT_REGISTERS = 4
CALLEE_SAVED = range(4, 12)

Value: TypeAlias = int | list[int]


class Argument(NamedTuple):
    """A parameter: a word, or an array of words that is passed as its address and its length."""

    name: str
    is_array: bool = False


class Signature(NamedTuple):
    """A routine's parameters, and the name of its result if it has one."""

    arguments: tuple[Argument, ...]
    result: str | None = "result"

    @property
    def registers(self) -> int:
        """How many registers the arguments take."""
        return sum(1 + argument.is_array for argument in self.arguments)

    @property
    def arrays(self) -> tuple[Argument, ...]:
        """The array parameters."""
        return tuple(argument for argument in self.arguments if argument.is_array)

    def __str__(self) -> str:
        listed = ", ".join(f"{name}[]" if is_array else name for name, is_array in self.arguments)
        return f"({listed})" + (f" -> {self.result}" if self.result is not None else "")


FOUR_WORDS = Signature(tuple(Argument(f"R{number}") for number in range(ARGUMENT_REGISTERS)))  # when none is declared


def as_word(value: Any) -> int:
    """A user's integer, signed or unsigned, as a signed word."""
    if not isinstance(value, Integral):
        raise UserError(f"{value!r:.40} is not an integer. The machine computes on 32-bit integers.")
    if not INT_MIN <= int(value) <= MASK:
        raise UserError(f"{value} does not fit in 32 bits.")
    return int(wrap(int(value)))


def is_array(argument: Any) -> bool:
    """Whether a user's argument stands for an array."""
    return hasattr(argument, "__len__") and not isinstance(argument, str | dict)


def argument_words(arguments: Sequence[Any], layout: Layout) -> list[int]:
    """What the registers from R0 on hold at the start of a run."""
    regions = iter(layout.arrays)
    words: list[int] = []
    for argument in arguments:
        words += (next(regions).start, len(argument)) if is_array(argument) else (as_word(argument),)
    if len(words) > ARGUMENT_REGISTERS:
        raise UserError(f"The arguments need {len(words)} registers, and there are four. An array takes two.")
    return words
