"""One description of a task's arguments and results, for readers, learners, printers, the runner and the exporters."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from tensor_computer.language.types import BOOL, INT, TEXT, Type, Value, list_of

Kind: TypeAlias = Literal["integer", "boolean", "decimal", "date", "category", "text"]

MAX_ARGUMENTS = 16
COMPUTED_AS = {"integer": INT, "boolean": BOOL, "decimal": INT, "date": INT, "category": TEXT, "text": TEXT}


@dataclass(frozen=True)
class Column:
    """An argument or a result.

    A decimal is computed on as an integer, scaled by 10 ** places; a date as its `date.toordinal()`; and a category as
    the text of one of its labels.
    """

    name: str  # as the user wrote it, so any text
    kind: Kind = "integer"
    depth: int = 0  # 1 for a list of that kind, 2 for a list of lists
    places: int = 0
    labels: tuple[str, ...] = ()
    hexadecimal: bool = False
    replaces: int | None = None  # for a result: the position of the list argument whose final contents it is

    @property
    def type(self) -> Type:
        """The type that trees see."""
        found = COMPUTED_AS[self.kind]
        for _ in range(self.depth):
            found = list_of(found)
        return found


@dataclass(frozen=True)
class Schema:
    """A function's arguments and results. With `bits`, every integer is unsigned and wraps at that width."""

    arguments: tuple[Column, ...]
    results: tuple[Column, ...]
    bits: int | None = None


class Row(NamedTuple):
    """One example, in the values that trees compute on."""

    arguments: tuple[Value, ...]
    results: tuple[Value, ...]
    line: int = 0  # in the user's file, from 1; 0 where there is no file
