"""One description of a task's arguments and results, for readers, learners, printers, the runner and the exporters."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from tensor_computer.language.types import BOOL, INT, TEXT, Type, Value, list_of

Kind: TypeAlias = Literal["integer", "boolean", "decimal", "date", "category", "text"]

MAX_ARGUMENTS = 16
MAX_RESULTS = 16
MAX_DEPTH = 2
MAX_PLACES = 12
WIDTHS = (8, 16, 32, 64)
COMPUTED_AS = {"integer": INT, "boolean": BOOL, "decimal": INT, "date": INT, "category": TEXT, "text": TEXT}


@dataclass(frozen=True)
class Notation:
    """How a table writes a column's values, so that new rows are read, and results written, in the same way."""

    prefix: str = ""  # such as "$" or "0x"
    suffix: str = ""  # such as " €" or "%"
    point: str = "."
    grouping: str = ""  # between thousands
    width: int = 0  # the fewest digits, made up with zeros
    zeros: int = 0  # after an integer's point, as in 12.00
    capitals: bool = False  # of hex digits
    truth: tuple[str, ...] = ("false", "true")
    date: str = "%Y-%m-%d"
    separator: str | None = None  # between a list's items; None for a list in brackets
    packed: int = 0  # the number of bytes that an integer is written as, the highest first
    loose: bool = False  # whether spaces around text, and a label's letter case, mean nothing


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
    unsigned: bool = False  # it is hex or reaches 2**31, so a 32-bit word that holds it has no sign
    ignored: bool = False  # for an argument: the program never reads it, so new rows may leave it out
    blanks: bool = False  # some example left it blank, and that stood for 0, false, "" or []
    bytes: bool = False  # for a list: its items are bytes, as they were written in hex or given as `bytes`
    notation: Notation = Notation()

    @property
    def type(self) -> Type:
        """The type that trees see."""
        found = COMPUTED_AS[self.kind]
        for _ in range(self.depth):
            found = list_of(found)
        return found

    @property
    def type_name(self) -> str:
        """The type as the user is told it, such as "list of hex integer"."""
        name = f"hex {self.kind}" if self.hexadecimal else self.kind
        return "list of " * self.depth + (f"decimal{self.places}" if self.kind == "decimal" else name)


@dataclass(frozen=True)
class Schema:
    """A function's arguments and results. With `bits`, every integer is unsigned and wraps at that width."""

    arguments: tuple[Column, ...]
    results: tuple[Column, ...]
    bits: int | None = None
    words: tuple[str, ...] = field(default=(), compare=False)  # that recur in the arguments' text; never stored

    @property
    def used(self) -> list[Column]:
        """The arguments that are not ignored, and the results."""
        return [column for column in (*self.arguments, *self.results) if not column.ignored]

    def __str__(self) -> str:
        arguments, results = (
            ", ".join(f"{column.name}: {column.type_name}" for column in columns)
            for columns in (self.arguments, self.results)
        )
        return f"({arguments}) -> {results}"


class Row(NamedTuple):
    """One example, in the values that trees compute on."""

    arguments: tuple[Value, ...]
    results: tuple[Value, ...]
    line: int = 0  # in the user's file or list of rows, from 1; 0 where there is neither
