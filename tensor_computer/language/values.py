"""A schema and its values, to and from JSON.

In JSON a decimal is a number such as 4.95, a date is "2025-03-04", and a category is one of its labels.
"""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from datetime import date
from decimal import Decimal, InvalidOperation
from enum import Enum
from itertools import chain
from numbers import Real
from typing import Any

from tensor_computer.language.schema import (
    COMPUTED_AS,
    MAX_ARGUMENTS,
    MAX_DEPTH,
    MAX_PLACES,
    MAX_RESULTS,
    WIDTHS,
    Column,
    Notation,
    Schema,
)
from tensor_computer.language.types import LARGEST, SMALLEST, Value
from train_harness.errors import UserError

VERSION = 1
NO_DATE = 0  # the day number of a blank date
FLOAT_DIGITS = 15  # significant digits that a float keeps, and that a spreadsheet shows
MAX_WIDTH = 64  # of a number that is padded with zeros


def schema_to_json(schema: Schema) -> dict[str, Any]:
    """The schema, without the fields that have their default."""
    return {
        "version": VERSION,
        "arguments": [*map(_changed_fields, schema.arguments)],
        "results": [*map(_changed_fields, schema.results)],
        "bits": schema.bits,
    }


def schema_from_json(stored: Any) -> Schema:
    """The schema that `schema_to_json` stored."""
    if isinstance(stored, dict) and stored.get("version", VERSION) != VERSION:
        raise UserError(f"The program's types are in version {stored['version']!r:.20}, and this release reads 1.")
    try:
        arguments, results = (tuple(map(_column, stored[part])) for part in ("arguments", "results"))
        lists = [None, *(at for at, column in enumerate(arguments) if column.depth)]
        if len(arguments) > MAX_ARGUMENTS or len(results) > MAX_RESULTS or stored["bits"] not in (None, *WIDTHS):
            raise ValueError
        if any(column.replaces not in lists for column in results):
            raise ValueError
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UserError("The program's types are damaged.") from None
    return Schema(arguments, results, stored["bits"] and int(stored["bits"]))


def to_json(value: Value, column: Column) -> Any:
    """A value as JSON gives it. A decimal with more digits than a float keeps is a string, and a blank date is None."""
    if isinstance(value, list):
        return [to_json(item, column) for item in value]
    if isinstance(value, str) or column.kind == "integer":
        return value
    if column.kind == "boolean":
        return bool(value)
    if column.kind == "date":
        return date.fromordinal(value).isoformat() if NO_DATE < value <= date.max.toordinal() else None
    number = Decimal(value).scaleb(-column.places)
    return float(number) if abs(value) < 10**FLOAT_DIGITS else str(number)


def from_json(given: Any, column: Column, bits: int | None = None) -> Value:
    """The value that trees see for one from JSON or from Python. None is a blank: 0, false, "" or an empty list."""
    if given is None:
        return blank(column)
    if column.depth:
        if not is_list(given):
            raise UserError(f"{_shown(given)} is not a list.")
        item = replace(column, depth=column.depth - 1)
        return [from_json(each, item, bits) for each in given]
    given = plain(given)
    if column.kind in ("text", "category"):
        if not isinstance(given, str):
            raise UserError(f"{_shown(given)} is not text. Put it in quotation marks.")
        return label_for(given, column)
    if column.kind == "date":
        return _day(given)
    number = _scaled(given, column.places)
    if column.kind != "boolean":
        return fitted(number, bits)
    if number not in (0, 1):
        raise UserError(f"{_shown(given)} is not true or false.")
    return bool(number)


def blank(column: Column) -> Value:
    """What an empty cell stands for."""
    if column.depth:
        return []
    if column.kind in ("text", "category"):
        return ""
    return False if column.kind == "boolean" else 0


def fitted(number: int, bits: int | None) -> int:
    """An integer that trees can hold. With `bits`, a negative one is the unsigned integer of the same bits."""
    low, high = (SMALLEST, LARGEST) if bits is None else (-(1 << bits - 1), (1 << bits) - 1)
    if not low <= number <= high:
        raise UserError(f"{number if number.bit_length() < 128 else 'a number'} does not fit in {bits or 64} bits.")
    return number if bits is None else number & high


def folded(text: str) -> str:
    """The same for labels that differ only in letter case, spaces, a final period, or how Unicode spells them."""
    words = unicodedata.normalize("NFKC", text).split()
    return "".join(filter(str.isprintable, " ".join(words))).casefold().removesuffix(".")


def label_for(text: str, column: Column) -> str:
    """The column's own spelling of a label. Any other text stays as it is."""
    if not column.notation.loose or text in column.labels:
        return text
    return next((label for label in column.labels if folded(label) == folded(text)), text)


def is_list(given: Any) -> bool:
    """Whether a Python value stands for a list, as a tuple, bytes or a NumPy array does."""
    return hasattr(given, "__len__") and not isinstance(given, str | Mapping) and getattr(given, "ndim", 1) > 0


def plain(given: Any) -> Any:
    """A NumPy or torch scalar as a Python one, and an Enum's member as its label."""
    if isinstance(given, Enum):
        return given.value if isinstance(given.value, str) else given.name
    return given.item() if getattr(given, "ndim", None) == 0 else given


def leaves(value: Any) -> Iterator[Any]:
    """The value itself, or all the items of a list, however deep."""
    if not isinstance(value, list):
        return iter((value,))
    return chain.from_iterable(map(leaves, value)) if list in map(type, value) else iter(value)


def mapped(function: Callable[[int], int], value: Any) -> Any:
    """A number, or a list however deep, with a function applied to each number. None stays None."""
    if isinstance(value, list):
        return [mapped(function, item) for item in value]
    return None if value is None else function(value)


def exact_decimal(number: float | Decimal | str) -> Decimal:
    """A number without the noise of floating point: 0.1 + 0.2 gives 0.3. It keeps at most `MAX_PLACES` places."""
    if isinstance(number, float):
        number = int(number) if number.is_integer() else f"{number:.{FLOAT_DIGITS}g}"
    exact = Decimal(number)
    if not exact.is_finite() or exact.adjusted() > 40:
        raise InvalidOperation
    if -int(exact.as_tuple().exponent) <= MAX_PLACES:
        return exact
    return Decimal(f"{exact:.{MAX_PLACES}f}".rstrip("0"))


def _scaled(given: Any, places: int) -> int:
    if isinstance(given, int):
        return given * int(10**places)
    try:
        if isinstance(given, str) and given.lower().lstrip("-").startswith(("0x", "0b")):
            return int(given, 0) * int(10**places)
        numerator, denominator = exact_decimal(float(given) if isinstance(given, Real) else given).as_integer_ratio()
    except (ArithmeticError, TypeError, ValueError):
        raise UserError(f"{_shown(given)} is not a number that fits in 64 bits.") from None
    scaled, rest = divmod(numerator * int(10**places), denominator)
    if rest:
        cause = f"has more than the {places} decimal places that are computed on" if places else "is not an integer"
        raise UserError(f"{given!s:.40} {cause}.")
    return scaled


def _day(given: Any) -> int:
    try:
        return (given if isinstance(given, date) else date.fromisoformat(given)).toordinal()
    except (TypeError, ValueError):
        raise UserError(f'{_shown(given)} is not a date such as "2025-03-04".') from None


def _shown(given: Any) -> str:
    return "a number" if isinstance(given, int) and given.bit_length() > 128 else f"{given!r:.40}"


def _changed_fields(record: Column | Notation) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, Notation) and value != field.default:
            changed[field.name] = _changed_fields(value)
        elif value != field.default:
            changed[field.name] = list(value) if isinstance(value, tuple) else value
    return changed


def _column(stored: dict[str, Any]) -> Column:
    notation = _with_fields(Notation(), stored.get("notation", {}))
    column: Column = _with_fields(Column(stored["name"]), {**stored, "notation": notation})
    if not (
        column.kind in COMPUTED_AS
        and 0 <= column.depth <= MAX_DEPTH
        and 0 <= column.places <= MAX_PLACES
        and len(notation.truth) == 2
        and all(0 <= count <= MAX_WIDTH for count in (notation.width, notation.zeros, notation.packed))
    ):
        raise ValueError
    return column


def _with_fields(defaults: Any, stored: dict[str, Any]) -> Any:
    """A dataclass with stored values in place of its defaults, each of the right type."""
    types = {"name": str, "replaces": int, "separator": str}
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    for name, value in values.items():
        if type(value) is not types.get(name, type(getattr(defaults, name))):
            raise TypeError
        if isinstance(value, tuple) and not all(isinstance(item, str) for item in value):
            raise TypeError
    return replace(defaults, **values)
