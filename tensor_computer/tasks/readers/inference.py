"""The type of a column of JSON or Python values. A string is never changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

from tensor_computer.language.schema import MAX_DEPTH, Column, Kind
from tensor_computer.language.values import exact_decimal, from_json, is_list, plain
from tensor_computer.tasks.readers.examples import CellError, Series, Stated
from train_harness.errors import UserError

MOST_LABELS, ROWS_A_LABEL = 12, 8  # strings that recur this often are a category
FEW_PLACES = 4
NATIVE = {"integer": int, "boolean": bool, "text": str}  # kinds whose values need no conversion


def series_of(name: str, values: Sequence[Any], stated: Stated) -> Series:
    """The values as trees see them. None stays None."""
    depth, items = 0, [value for value in values if value is not None]
    while (types := {*map(type, items)}) and (types == {list} or (not types <= {int, str} and is_list(items[0]))):
        if depth == MAX_DEPTH or not (types == {list} or all(map(is_list, items))):
            break
        depth, items = depth + 1, [*chain.from_iterable(items)]
    if types - {int, bool, str, float}:
        items = [*map(plain, items)]
    are_floats = depth == 0 and float in types and types <= {int, float}
    if (
        are_floats
        and stated.kind in (None, "decimal")
        and not stated.depth
        and (quick := _short_decimals(name, values, stated))
    ):
        return quick
    kind = stated.kind or _kind(items)
    column = Column(name, kind, depth if stated.depth is None else stated.depth)
    if kind == "decimal":
        places = _places(items) if stated.places is None else stated.places
        column = replace(column, kind="decimal" if places else "integer", places=places)
    if kind == "category":
        column = replace(column, labels=tuple(sorted({item for item in items if isinstance(item, str)})))
    if column.depth and any(isinstance(value, bytes | bytearray) for value in values[:1]):
        column = replace(column, bytes=True)
    column = stated.learned or column
    if types == {NATIVE.get(column.kind)} and depth == column.depth == 0:
        return Series(column, list(values))
    if types == {NATIVE.get(column.kind)} and depth == column.depth == 1:
        return Series(column, [None if value is None else list(value) for value in values])
    return Series(column, [_converted(row, value, column) for row, value in enumerate(values)])


def refined(series: Series, rows: int) -> Series:
    """Strings as dates or as a category, where each would be written back exactly as it was given.

    `rows` is the number of distinct examples.
    """
    column, values = series
    if column.kind != "text" or column.depth:
        return series
    distinct = set(values) - {None}
    if distinct and all(map(_is_iso_date, distinct)):
        days = {text: date.fromisoformat(text).toordinal() for text in distinct}
        return Series(replace(column, kind="date"), [*map(days.get, values)])
    if 1 < len(distinct) <= min(MOST_LABELS, rows // ROWS_A_LABEL):
        return Series(replace(column, kind="category", labels=tuple(sorted(distinct))), values)
    return series


def _kind(items: list[Any]) -> Kind:
    types = {*map(type, items)} - {type(None)}
    if types <= {int, bool}:
        return "boolean" if types == {bool} else "integer"
    if all(issubclass(each, date) for each in types):
        return "date"
    words = [item for item in items if isinstance(item, str) and not _is_numeral(item)]
    if all(issubclass(each, str) for each in types) or (10 * len(words) > len(items) and types <= {int, str}):
        return "text"
    return "decimal"


def _short_decimals(name: str, values: Sequence[Any], stated: Stated) -> Series | None:
    """The quick way, if every value is the float that is nearest to a decimal of a few places."""
    if None in values or not all(abs(value) < 10**9 for value in values):
        return None
    for places in range(FEW_PLACES + 1):
        scale = 10**places
        if stated.places in (None, places) and all(round(value * scale) / scale == value for value in values):
            column = stated.learned or Column(name, "decimal" if places else "integer", places=places)
            return Series(column, [round(value * scale) for value in values])
    return None


def _places(items: list[Any]) -> int:
    """The most that any number needs. A Decimal needs those that it is written with."""
    places = 0
    for item in items:
        if isinstance(item, Real | Decimal | str) and not isinstance(item, int):
            with suppress(ArithmeticError, ValueError):  # the conversion will name the row
                exact = exact_decimal(float(item) if isinstance(item, Real) else item)
                places = max(places, -int(exact.as_tuple().exponent))
    return places


def _converted(row: int, value: Any, column: Column) -> Any:
    if value is None or (isinstance(value, float) and value != value):
        return None
    try:
        if column.depth and is_list(value):
            item = replace(column, depth=column.depth - 1)
            items = [_converted(row, each, item) for each in value]
            if None in items:
                raise UserError("a list holds null.")
            return items
        if not column.depth and is_list(value):
            raise UserError(f"a list stands where others have no list, or lists are more than {MAX_DEPTH} deep.")
        value = plain(value)
        if type(value) is int and not column.depth and column.kind in ("integer", "text"):
            return value if column.kind == "integer" else str(value)
        return from_json(value, column)
    except (UserError, ValueError) as error:
        raise CellError(row, error) from None


def _is_numeral(text: str) -> bool:
    try:
        return bool(int(text, 0) + 1 if text.startswith("0x") else exact_decimal(text).is_finite())
    except (ArithmeticError, ValueError):
        return False


def _is_iso_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
