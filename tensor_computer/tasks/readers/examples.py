"""What every reader returns, and the settings that guide one."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK, wrap
from tensor_computer.language.runtime import divide_half_up
from tensor_computer.language.schema import (
    COMPUTED_AS,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_PLACES,
    MAX_RESULTS,
    WIDTHS,
    Column,
    Kind,
    Row,
    Schema,
)
from tensor_computer.language.types import LARGEST, SMALLEST, Value
from tensor_computer.language.values import blank, fitted, from_json, leaves, mapped
from tensor_computer.tasks.dataset import place_of
from train_harness.errors import UserError

Names: TypeAlias = str | int | Sequence[str | int] | None  # columns, by name or by number from 1
Answers: TypeAlias = Mapping[int, Sequence[Value]]  # a program's results for some rows, by their positions

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = {"point": ".", "comma": ","}
TYPE_NAME = re.compile(r"((?:list of )*)([a-z]+)(\d{0,2})")
SYNONYMS = {"int": "integer", "bool": "boolean", "str": "text", "string": "text"}
NEARLY = 2**16
FEWEST_TO_FILL = 8  # distinct results, below which they say nothing of a width


@dataclass(frozen=True)
class Layout:
    """How to read examples. Whatever is left out is worked out from the examples themselves."""

    arguments: Names = None  # `first..last` makes a run of columns one array
    result: Names = None
    after: Names = None  # the final contents of each array argument
    hex: Names = None
    decimal: Names = None  # columns in base ten
    arrays: Names = None  # columns in which every cell is an array
    digits: Names = None  # columns in which every cell is an array of its decimal digits
    header: bool | None = None
    types: Mapping[Any, str] | None = None  # by column, such as {"zip": "text", "price": "decimal2"}
    bits: int | None = None  # the width at which integers wrap
    dates: str | None = None  # the order of day, month and year: one of DATE_ORDERS
    decimal_mark: str | None = None  # one of DECIMAL_MARKS
    sheet: str | int | None = None  # of a workbook, by name or by number from 1
    spelling: str = "task.{}={}"  # how messages write one of these settings

    def __post_init__(self) -> None:
        for name, choices in (("bits", WIDTHS), ("dates", DATE_ORDERS), ("decimal_mark", tuple(DECIMAL_MARKS))):
            if (given := getattr(self, name)) not in (None, *choices):
                raise UserError(f"{self.setting(name, given)}: choose from {', '.join(map(str, choices))}.")
        if not isinstance(self.types, Mapping | None):
            raise UserError(f"Give each column's type by its name, as in {self.setting('types', '{zip:text}')}.")

    def setting(self, name: str, value: object) -> str:
        """A setting as the user would type it."""
        return self.spelling.format(name.replace("_", "-") if self.spelling.startswith("-") else name, value)


class Expected(NamedTuple):
    """The program that rows are read for. Unless it `remembers` a table, its schema only tells words from arrays."""

    schema: Schema
    remembers: bool = True


class Stated(NamedTuple):
    """What the settings, or the program, say of one column. None leaves the matter open."""

    kind: Kind | None = None
    depth: int | None = None
    places: int | None = None
    hex: bool | None = None
    digits: bool = False
    learned: Column | None = None  # as the training rows had it


class Series(NamedTuple):
    """A column with its value in each row, or None for a blank."""

    column: Column
    values: list[Any]


class Examples(NamedTuple):
    """A row for each example, in order. A blank result is None."""

    schema: Schema
    rows: list[Row]
    notes: list[str]  # what was assumed, in sentences
    source: str  # the file's name, if there is a file
    completed: Callable[[Answers], str]  # the file's text, with its blanks filled in from these answers


class CellError(UserError):
    """A value that cannot be read. Whoever knows where its column lies adds that."""

    def __init__(self, row: int, message: object) -> None:
        super().__init__(str(message).replace("\n", " "))
        self.row = row


def stated_type(name: str) -> Stated:
    """What a type's name says, such as "date", "decimal2" or "list of text"."""
    found = TYPE_NAME.fullmatch(" ".join(str(name).lower().replace("_", " ").split()))
    if found:
        kind: Any = SYNONYMS.get(found[2], found[2])
        depth, places = found[1].count("list"), int(found[3]) if found[3] else None
        has_places = kind == "decimal" and 0 < (places or 0) <= MAX_PLACES
        if kind in COMPUTED_AS and depth <= MAX_DEPTH and (places is None or has_places):
            return Stated(kind, depth, places)
    raise UserError(f'There is no type "{name!s:.40}". Use {", ".join(COMPUTED_AS)}, decimal2 or list_of_integer.')


def as_learned(column: Column, remembers: bool = True) -> Stated:
    """What a program says of one of its columns."""
    return Stated(column.kind, column.depth, column.places, learned=column if remembers else None)


def default_names(columns: Sequence[Column]) -> list[Column]:
    """The arguments, with names for those that have none."""
    unused = {
        "list": iter(("values", "others")),
        "text": iter(("text", "other_text")),
        "word": iter("abcdefghijklmnop"),
    }
    named = []
    for at, column in enumerate(columns, 1):
        names = unused["list" if column.depth else "text" if column.kind == "text" else "word"]
        named.append(replace(column, name=column.name or next(names, f"argument{at}")))
    return named


def check_counts(arguments: int, results: int, place: str, advice: str = "") -> None:
    """Refuse more arguments or results than a function may have."""
    for count, most, what in ((arguments, MAX_ARGUMENTS, "arguments"), (results, MAX_RESULTS, "results")):
        if count > most:
            raise UserError(f"{place}: there are {count:,} {what}, and the limit is {most}.{advice}")


def assembled(
    arguments: list[Series], results: list[Series], lines: Sequence[int], source: str, bits: int | None, infer: bool
) -> tuple[Schema, list[Row]]:
    """Columns as rows, with every integer within the width. With `infer`, the integers may show what that is."""
    numbers = [_integers(series) for series in arguments + results]
    if bits is None and infer and all(s.column.kind in ("integer", "boolean") for s in arguments + results):
        bits = _width(numbers, numbers[len(arguments) :])
    fit = [_within(s, own, bits, lines, source) for s, own in zip(arguments + results, numbers, strict=True)]
    arguments, results = fit[: len(arguments)], fit[len(arguments) :]
    schema = Schema(tuple(default_names([s.column for s in arguments])), tuple(s.column for s in results), bits)
    given, wanted = (
        zip(*(series.values for series in part), strict=True) if part else [()] * len(lines)
        for part in (arguments, results)
    )
    return schema, [*map(Row._make, zip(given, wanted, lines, strict=True))]


def without_blanks(series: Series) -> Series:
    """The column with 0, false, "" or an empty list in each blank."""
    column, values = series
    if None not in values:
        return series
    if column.kind == "category" and not column.depth and "" not in column.labels:
        column = replace(column, labels=("", *column.labels))
    return Series(replace(column, blanks=True), [blank(column) if value is None else value for value in values])


def fewer_places(series: Series, notes: list[str]) -> Series:
    """Decimals rounded until they fit 64 bits, as a quotient's endless places must be."""
    column, values = series
    if column.kind != "decimal":
        return series
    largest, dropped = max(map(abs, _integers(series)), default=0), 0
    while largest > LARGEST * 10**dropped and dropped < column.places - 1:
        dropped += 1
    if dropped:
        column = replace(column, places=column.places - dropped)
        values = [mapped(lambda number: divide_half_up(number, 10**dropped), value) for value in values]
    if dropped or column.places == MAX_PLACES:
        notes.append(f'"{column.name:.40}" is rounded to {column.places} places. An exact rule is unlikely to give it.')
    return Series(column, values)


def _integers(series: Series) -> set[int]:
    if series.column.kind not in ("integer", "decimal"):
        return set()
    values: Any = series.values
    for _ in range(series.column.depth):
        values = chain.from_iterable(filter(None, values))
    return set(values) - {None}


def _width(columns: list[set[int]], results: list[set[int]]) -> int | None:
    """64 if an integer needs that, or 32 if a result spreads over exactly that width, as wrapped arithmetic does."""
    filled = [*filter(None, columns)]
    if not filled or min(map(min, filled)) < 0:
        return None
    if (highest := max(map(max, filled))) > MASK:
        return 64 if highest > LARGEST else None
    for values in results:
        if len(values) >= FEWEST_TO_FILL and max(values) >= 0.8 * MASK:
            return 32 if 3 * sum(value > INT_MAX for value in values) >= len(values) else None
    return None


def _within(series: Series, numbers: set[int], bits: int | None, lines: Sequence[int], source: str) -> Series:
    column, values = series
    low, high = min(numbers, default=0), max(numbers, default=0)
    if bits is not None and column.kind in ("decimal", "date"):
        raise UserError(
            f'{source or "The rows"}: "{column.name:.40}" is a {column.kind}, so it cannot wrap at a width.'
        )
    if column.depth and column.hexadecimal and low >= 0 and high <= 0xFF:
        column = replace(column, bytes=True)
    if bits is None and low >= 0 and high <= MASK and (high > INT_MAX or column.hexadecimal):
        column = replace(column, unsigned=True)
    if bits is None and column.kind == "integer" and INT_MIN <= low < 0 and MASK - NEARLY < high <= MASK:
        return Series(
            column, [mapped(wrap, value) for value in values]
        )  # one column writes -1 both as -1 and as 4294967295
    if (low >= SMALLEST and high <= LARGEST) if bits is None else (low >= 0 and high < 1 << bits):
        return Series(column, values)
    for line, value in zip(lines, values, strict=True):
        try:
            for number in leaves(value or 0):
                fitted(number, bits)
        except UserError as error:
            raise UserError(f"{place_of(source, line) or column.name}: {error}") from None
    return Series(column, [value and from_json(value, column, bits) for value in values])
