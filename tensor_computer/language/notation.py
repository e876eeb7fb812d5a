"""A value as its table writes it: `$1,204.50`, `09/03/2024`, `4a`, `Yes`."""

import json
import re
from dataclasses import replace
from datetime import date

from tensor_computer.language.schema import Column
from tensor_computer.language.types import Value
from tensor_computer.language.values import to_json

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
PERCENT_PLACES = 2


def to_text(value: Value, column: Column) -> str:
    """The cell that holds a value."""
    if isinstance(value, list):
        return _list_text(value, column)
    if isinstance(value, str):
        return value
    if column.kind == "boolean":
        return column.notation.truth[bool(value)]
    if column.kind == "date":
        return _date_text(date.fromordinal(value), column.notation.date) if to_json(value, column) else ""
    if column.notation.packed and value >= 0:
        count = max(column.notation.packed, (value.bit_length() + 7) // 8)
        return _list_text([*value.to_bytes(count)], replace(column, notation=replace(column.notation, packed=0)))
    return _number_text(value, column)


def _list_text(items: list[Value], column: Column) -> str:
    if column.notation.separator is not None:
        return column.notation.separator.join(to_text(item, column) for item in items)
    if column.kind == "integer":
        return f"[{', '.join(to_text(item, column) for item in items)}]"
    return json.dumps(to_json(items, column), ensure_ascii=False)


def _date_text(day: date, pattern: str) -> str:
    """As `strftime` would, but the same in every locale and on every system."""
    month = MONTHS[day.month - 1]
    parts = {
        "Y": f"{day.year:04}", "y": f"{day.year % 100:02}", "B": month, "b": month[:3],
        "m": f"{day.month:02}", "-m": str(day.month), "d": f"{day.day:02}", "-d": str(day.day),
    }  # fmt: skip
    return re.sub(r"%(-[md]|[YyBbmd])", lambda found: parts[found[1]], pattern)


def _number_text(value: int, column: Column) -> str:
    notation, size, fraction = column.notation, abs(value), ""
    if column.hexadecimal:
        digits = f"{size:X}" if notation.capitals else f"{size:x}"
    elif notation.prefix == "0b":
        digits = f"{size:b}"
    else:
        places = column.places - PERCENT_PLACES if notation.suffix.endswith("%") else column.places
        whole, rest = divmod(size, 10**places) if places > 0 else (size * 10**-places, 0)
        digits = f"{whole:,}".replace(",", notation.grouping)
        fraction = (f"{rest:0{places}}" if places > 0 else "").ljust(notation.zeros, "0")
    number = digits.zfill(notation.width) + (notation.point + fraction if fraction else "")
    return f"{'-' if value < 0 else ''}{notation.prefix}{number}{notation.suffix}"
