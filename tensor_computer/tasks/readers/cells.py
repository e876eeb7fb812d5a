"""From a column's text to its type and values. A column has one notation, and one that could be two is refused."""

import ast
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from tensor_computer.language.schema import MAX_DEPTH, Column, Notation
from tensor_computer.tasks.readers import dates, hexadecimal, labels, numbers
from tensor_computer.tasks.readers.examples import DECIMAL_MARKS, CellError, Layout, Series, Stated
from tensor_computer.tasks.readers.inference import series_of

SAMPLE = 500  # cells that decide a column's notation
WORDS_FOR_NONE = ("n/a", "na", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "?")
MISSING = {"", "NaN", "NaT"} | {case(word) for word in WORDS_FOR_NONE for case in (str.lower, str.upper, str.title)}
ITEM = r"[-+−]?(?:0x[0-9a-f]+|0b[01]+|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
LISTED = re.compile(rf"{ITEM}(?:(?:\s*[,;:|]\s*|\s+){ITEM})*+", re.IGNORECASE)
BRACKETED = re.compile(r"\[.*\]|\(\)|\([^,]*,(?:\s.*)?\)", re.DOTALL)
BETWEEN = re.compile(r"\s*[,;:|]\s*|\s+")
SPACED = str.maketrans(",;:|", "    ")
TIME = re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?")
LONGEST_INTEGER = len(str(2**64))


class Habits(NamedTuple):
    """What a table's columns show of how it is written, for a column whose own cells leave that open."""

    separator: str = ","
    point: str | None = None
    order: str | None = None
    has_hex: bool = False


def habits_of(columns: Sequence[Sequence[str]], separator: str) -> Habits:
    """The habits of these columns."""
    samples = [sample for cells in columns if (sample := sample_of([cell.strip() for cell in _spread(cells)]))]
    points = {numbers.proven_point(sample) for sample in samples if _mostly(numbers.is_number, sample)} - {None}
    orders = {*map(dates.proven_order, samples)} - {None}
    return Habits(
        separator,
        points.pop() if len(points) == 1 else None,
        orders.pop() if len(orders) == 1 else None,
        any(map(hexadecimal.is_hex, samples)),
    )


def is_data(cell: str) -> bool:
    """Whether a cell looks like a number, a date or an array, and not like a name, as the hex byte `b0` does."""
    cell = cell.strip()
    if numbers.DASH.fullmatch(cell):
        return False
    if numbers.is_number(cell) or dates.is_date(cell) or LISTED.fullmatch(cell):
        return True
    if BRACKETED.fullmatch(cell):
        return not re.fullmatch(r"\[[^\d,'\"]+\]", cell)  # a unit, as in [kg]
    return cell[:1].isdigit() and bool(hexadecimal.BARE.fullmatch(cell))


def sample_of(cells: Sequence[str]) -> list[str]:
    """Some of the cells that hold a value."""
    return [*_spread([cell for cell in cells if cell not in MISSING])]


@dataclass
class ColumnReader:
    """Reads one column. `key` is how settings name it, and `notes` gathers what was assumed."""

    name: str
    key: str
    layout: Layout
    habits: Habits
    has_floats: bool = False  # whether its numbers came as numbers, and so have a point
    notes: list[str] = field(default_factory=list)

    def read(self, raw: Sequence[str], stated: Stated) -> Series:
        """The column's type, and each cell's value or None."""
        learned = stated.learned
        if stated.kind == "text" and not stated.depth and not (learned and learned.notation.loose):
            return Series(Column(self.name, "text"), [cell or None for cell in raw])
        cells = [*map(str.strip, raw)]
        if stated.depth or stated.kind not in ("text", "category"):
            filled = [cell for cell in cells if cell not in MISSING]
            if not filled and (stated.kind or stated.depth or not any(cells)):
                unseen = Column(self.name, stated.kind or "integer", stated.depth or 0, stated.places or 0)
                return Series(learned or unseen, [None] * len(cells))
            if filled and (series := _around(cells, filled, MISSING, lambda: self._values(filled, stated))):
                return series
        words = [*filter(None, cells)]
        series = _around(cells, words, {""}, lambda: labels.read_words(self.name, words, stated))
        assert series is not None
        return series

    def _values(self, cells: list[str], stated: Stated) -> Series | None:
        """Anything but words. No cell is blank."""
        sample, learned = [*_spread(cells)], stated.learned
        if learned and stated.hex is None and learned.hexadecimal and not learned.notation.prefix:
            stated = stated._replace(hex=True)
        if stated.digits or (learned and learned.depth and learned.notation.separator == "" and not stated.hex):
            return self._digits(cells)
        if stated.depth or (learned and learned.notation.packed):
            return self._lists(cells, sample, stated)
        if stated.kind == "boolean" or (stated.kind is None and labels.are_booleans(cells)):
            return labels.read_booleans(self.name, cells)
        if stated.kind == "integer" and labels.are_booleans(cells):
            series = labels.read_booleans(self.name, cells)
            return Series(Column(self.name), [*map(int, series.values)])
        if stated.kind is None and stated.depth is None and _mostly(BRACKETED.fullmatch, sample):
            return self._lists(cells, sample, stated)
        is_open = stated.kind is None and stated.hex is None
        if stated.kind == "date" or (is_open and _mostly(lambda cell: dates.is_date(cell, self.name), sample)):
            return self._dates(cells, sample, stated)
        if self._is_hex(sample, stated):
            several = any(re.search(r"\w[\s,;:-]", cell) for cell in sample)
            if stated.depth is None and (several or hexadecimal.are_joined_bytes(sample, self.layout.bits)):
                return self._lists(cells, sample, stated._replace(hex=True))
            return hexadecimal.read_hex(self.name, cells, sample)
        if stated.depth is None and self._are_lists(cells, sample):
            return self._lists(cells, sample, stated)
        if stated.kind or stated.hex is not None or _are_numbers(sample):
            return self._numbers(cells, sample, stated)
        if 2 * sum(map(numbers.is_number, sample)) > len(sample):
            self.notes.append("the numbers are too long, in several units or among words, so they are read as text.")
        return None

    def _is_hex(self, sample: list[str], stated: Stated) -> bool:
        if stated.hex is not None or stated.kind == "decimal":
            return bool(stated.hex)
        return hexadecimal.is_hex(sample, self.habits.has_hex and stated.learned is None)

    def _are_lists(self, cells: list[str], sample: list[str]) -> bool:
        several = [cell for cell in sample if LISTED.fullmatch(cell) and BETWEEN.search(cell)]
        if 4 * len(several) < len(sample) or not _mostly(LISTED.fullmatch, sample):
            return False
        if not any(all(numbers.is_number(cell, point) for cell in several) for point in ".,"):
            return True
        if all(map(numbers.is_spaced, several)):
            settings = f"{self._type_setting('integer')} or {self._setting('arrays')}"
            raise CellError(cells.index(several[0]), f'"{several[0]}" could be one number or an array. Add {settings}.')
        return False

    def _numbers(self, cells: list[str], sample: list[str], stated: Stated) -> Series:
        if stated.hex is None and stated.learned is None and hexadecimal.is_padded(sample):
            doubtful = [cell for cell in sample if not cell.isdigit() or (self.habits.has_hex and int(cell) > 9)]
            if doubtful and len(set(sample)) < hexadecimal.DECIMAL_PROOF:
                raise self._hex_or_decimal(cells, doubtful[0])
            if self.habits.has_hex and not doubtful:  # it reads the same, and is filled in like the others
                return hexadecimal.read_hex(self.name, cells, sample)
        if stated.kind != "decimal" and all(re.fullmatch("-?[0-9]+", cell) for cell in sample):
            with suppress(ValueError):
                notation = Notation(width=numbers.padded_width([cell.lstrip("-") for cell in sample]))
                return Series(Column(self.name, notation=notation), [*map(int, cells)])
        try:
            return numbers.read_numbers(self.name, cells, sample, self._point(cells, sample, stated), stated)
        except CellError as error:
            raise CellError(error.row, f"{error}{self._hint(cells[error.row], stated)}") from None

    def _point(self, cells: list[str], sample: list[str], stated: Stated) -> str:
        if self.has_floats:
            return "."
        if self.layout.decimal_mark:
            return DECIMAL_MARKS[self.layout.decimal_mark]
        marked = [*_spread([cell for cell in cells if "." in cell or "," in cell])]
        learned = stated.learned and stated.learned.notation.point
        point = numbers.proven_point(marked) or self.habits.point or learned or ("." if stated.hex is False else None)
        if point := point or numbers.likely_point([*{*sample, *marked}], self.habits.separator):
            return point
        cell = next(filter(numbers.is_number, marked))
        settings = " or ".join(self.layout.setting("decimal_mark", mark) for mark in DECIMAL_MARKS)
        raise CellError(cells.index(cell), f'"{cell:.40}" could be in thousands, or have decimals. Add {settings}.')

    def _dates(self, cells: list[str], sample: list[str], stated: Stated) -> Series:
        learned = stated.learned and dates.order_of(stated.learned.notation)
        order = self.layout.dates or (learned if learned == "ymd" else None) or dates.proven_order(sample)
        order = order or self.habits.order or learned or dates.proven_order([*set(cells)])
        if dates.has_time(sample):
            self.notes.append("the time of day is not used.")
        settings = " or ".join(self.layout.setting("dates", order) for order in ("dmy", "mdy"))
        return dates.read_dates(self.name, cells, order, f"Say which with {settings}.")

    def _digits(self, cells: list[str]) -> Series:
        for row, cell in enumerate(cells):
            if not re.fullmatch(r"[\d -]*", cell):
                raise CellError(row, f'"{cell:.40}" is not all digits.')
        values = [[int(digit) for digit in cell if digit not in " -"] for cell in cells]
        return Series(Column(self.name, depth=1, notation=Notation(separator="")), values)

    def _lists(self, cells: list[str], sample: list[str], stated: Stated) -> Series:
        bracketed = any(map(BRACKETED.fullmatch, sample))
        if stated.depth == MAX_DEPTH or (bracketed and any(re.search(r"""['"[(]""", cell[1:]) for cell in cells)):
            return series_of(self.name, [_literal(row, cell) for row, cell in enumerate(cells)], stated)
        stated = stated._replace(hex=self._is_hex(sample, stated) or stated.hex)
        are_pairs = all(map(hexadecimal.PAIRS.fullmatch, sample))
        if stated.hex and not bracketed and (are_pairs or not any(map(BETWEEN.search, sample))):
            try:
                return hexadecimal.read_bytes(self.name, cells, sample)
            except CellError:
                if not are_pairs:
                    raise
        if stated.hex is None and stated.learned is None and are_pairs and not all(map(TIME.fullmatch, sample)):
            items = {item for cell in sample for item in BETWEEN.split(cell)}
            doubtful = [cell for cell in sample if len(cell) > 2 and re.search(r"[1-9]\w", cell)]
            if doubtful and len(items) < hexadecimal.DECIMAL_PROOF:
                raise self._hex_or_decimal(cells, doubtful[0])
        return self._items(cells, sample, stated, bracketed)

    def _items(self, cells: list[str], sample: list[str], stated: Stated, bracketed: bool) -> Series:
        """Lists whose items are read together, as one column."""
        lists = [cell.strip("[]()").translate(SPACED).split() for cell in cells]
        ends = [0, *accumulate(map(len, lists))]
        learned = stated.learned and replace(stated.learned, depth=0, notation=Notation())
        reader = replace(self, habits=Habits(), has_floats=True)
        try:
            column, items = reader.read([*chain.from_iterable(lists)], stated._replace(depth=0, learned=learned))
            if None in items:
                raise CellError(items.index(None), "an item of the array is missing.")
        except CellError as error:
            raise CellError(bisect_right(ends, error.row) - 1, error) from None
        between = next(filter(None, map(BETWEEN.search, sample)), None)
        separator = None if bracketed else between[0] if between else " "
        column = replace(column, depth=1, notation=replace(column.notation, separator=separator))
        return Series(column, [items[start:end] for start, end in pairwise(ends)])

    def _hex_or_decimal(self, cells: list[str], cell: str) -> CellError:
        settings = f"{self._setting('hex')} or {self._setting('decimal')}"
        return CellError(cells.index(cell), f'"{cell:.40}" could be hex or decimal. Say which with {settings}.')

    def _hint(self, cell: str, stated: Stated) -> str:
        if numbers.is_number(cell):
            return ""
        if hexadecimal.BARE.fullmatch(cell) and hexadecimal.LETTER.search(cell):
            return f" If the column is in hex, add {self._setting('hex')}."
        if stated.kind is not None:
            return ""
        if LISTED.fullmatch(cell):
            return f" If the column holds arrays, add {self._setting('arrays')}."
        return f" Correct it, or if the column is text, add {self._type_setting('text')}."

    def _setting(self, name: str) -> str:
        return self.layout.setting(name, self.key)

    def _type_setting(self, kind: str) -> str:
        return self.layout.setting("types", f"{{{self.key}:{kind}}}")


def _spread(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: 1 + len(cells) // SAMPLE]


def _mostly(test: Callable[[str], Any], sample: Sequence[str]) -> bool:
    """Whether the cells that fail are few enough to be slips."""
    allowed = max(len(sample) // 10, len(sample) > 2)
    for cell in sample:
        allowed -= not test(cell)
        if allowed < 0:
            return False
    return True


def _are_numbers(sample: list[str]) -> bool:
    """Numbers too long to compute on are text, as account numbers are."""
    too_long = sum(cell.isdigit() and len(cell) >= LONGEST_INTEGER and cell[:2] > "18" for cell in sample)
    too_long = max(too_long, sum(cell.isdigit() and len(cell) > LONGEST_INTEGER for cell in sample))
    if 2 * too_long > len(sample) or all(map(numbers.DASH.fullmatch, sample)):
        return False
    return _mostly(numbers.is_number, sample) and numbers.has_one_unit(sample)


def _around(cells: list[str], filled: list[str], blanks: set[str], read: Callable[[], Series | None]) -> Series | None:
    """What `read` makes of the filled cells, with None in the place of each blank."""
    if len(filled) == len(cells):
        return read()
    try:
        series = read()
    except CellError as error:
        raise CellError([row for row, cell in enumerate(cells) if cell not in blanks][error.row], error) from None
    if series is None:
        return None
    values = iter(series.values)
    return Series(series.column, [None if cell in blanks else next(values) for cell in cells])


def _literal(row: int, cell: str) -> Any:
    """A list as JSON or Python writes it."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            return parse(cell)
    raise CellError(row, f'"{cell:.40}" is not a list such as [[1, 2], [3]] or ["a", "b"].')
