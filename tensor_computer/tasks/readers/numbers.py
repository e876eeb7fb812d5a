"""Numbers as people write them: `31`, `3.1e1`, `0x1F`, `$1,204.50`, `1.234,50 €`, `(12)`, `10%`, `4 kg`."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache

from tensor_computer.language.notation import PERCENT_PLACES
from tensor_computer.language.schema import Column, Notation
from tensor_computer.language.values import FLOAT_DIGITS, exact_decimal
from tensor_computer.tasks.readers.examples import CellError, Series, Stated

SIGNS = "$€£¥₹₩₽₺₪₫฿₴₦₱￥"
CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|SGD|HKD|kr\\.?|Rs\\.?|Fr\\."
CURRENCY = rf"(?:[A-Z]{{0,2}}[{SIGNS}]|{CODES})"
UNIT = rf"(?:\s?(?:[%％{SIGNS}]|°[CF]?|kg|km|cm|mm|ml|ms|lbs?|oz|min)|\s[^\W\d_][^\s\d]{{0,7}})"
MINUS = r"\-−–－"
SPACES = " \u00a0\u202f\u2009"
PREFIXED = re.compile(r"[-+]?0(?:x[0-9a-f]+|b[01]+)", re.IGNORECASE)
DASH = re.compile(rf"(?:{CURRENCY}\s*)?[-–—]\s*{CURRENCY}?")  # as accountants write zero
CENTS = 2
WRITTEN_PLACES = 4  # trailing zeros beyond these come from a program's format, and say nothing of the data


@cache
def _pattern(point: str) -> re.Pattern[str]:
    mark = "[.．]" if point == "." else "[,，]"
    group = f"[{',' if point == '.' else '.'}'’{SPACES}]"
    lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}|" if point == "." else ""
    return re.compile(
        rf"(?P<sign>[+({MINUS}]?)(?P<prefix>{CURRENCY}\s*|)(?P<inner>[({MINUS}]?)(?={mark}?\d)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<group>{group})\d{{3}}(?:(?P=group)\d{{3}})*|{lakhs}\d*)"
        rf"(?:{mark}(?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d{{1,9}}))?(?P<suffix>{UNIT}|)(?P<end>[-)]?)"
    )


def is_number(cell: str, point: str | None = None) -> bool:
    """Whether a cell is one number with this decimal mark, or else with either."""
    if any(_pattern(mark).fullmatch(cell) for mark in point or ".,"):
        return True
    return bool(PREFIXED.fullmatch(cell) or DASH.fullmatch(cell))


def has_one_unit(sample: Sequence[str]) -> bool:
    """Whether the numbers count the same thing, as `3 kg` and `4 lb` do not, nor `12 Main` and `7 High`."""
    found = [match for cell in sample if (match := _pattern(".").fullmatch(cell) or _pattern(",").fullmatch(cell))]
    return len({(match["prefix"] + match["suffix"]).strip().lower().rstrip("s") for match in found} - {""}) <= 1


def is_spaced(cell: str) -> bool:
    """Whether a number could as well be a list, as `1 200` could."""
    return bool(re.fullmatch(r"-?\d{1,3}(?: [1-9]\d\d)+", cell))


def is_sum(total: str, cells: Sequence[str]) -> bool:
    """Whether a cell is the sum of several others, with either decimal mark."""
    for point in ".,":
        with suppress(ArithmeticError, ValueError):
            if len(cells) > 2 and 0 != _number(total, point) == sum(_number(cell, point) for cell in cells):
                return True
    return False


def proven_point(sample: Sequence[str]) -> str | None:
    """The decimal mark that most cells need, if any needs one."""
    marked = [cell for cell in sample if "." in cell or "," in cell]
    fits = {point: sum(is_number(cell, point) for cell in marked) for point in ".,"}
    return None if fits["."] == fits[","] else max(fits, key=fits.__getitem__)


def likely_point(sample: Sequence[str], separator: str) -> str | None:
    """The decimal mark of a column whose only marks stand before three digits. None if it could be either."""
    marked = [cell for cell in sample if ("." in cell or "," in cell) and is_number(cell)]
    if not marked:
        return "."
    mark, other = (".", ",") if "." in marked[0] else (",", ".")
    digits = [re.sub(r"\D", "", cell) for cell in marked]
    small = [cell for cell in sample if 0 < len(re.sub(r"\D", "", cell)) <= 3]
    if len(marked) > 2 and small and any(text.endswith("0") for text in digits):
        return other  # a format that drops ".000" would drop that last zero
    if money := next((cell for cell in marked if re.search(CURRENCY, cell)), None):
        is_continental = money.endswith("€") or (separator == ";" and not re.search("[$£¥₹]", money))
        return other if mark == ("." if is_continental else ",") else None  # `$3.459` may be the price of a gallon
    if separator == "," and (mark == "," or not all(text.endswith("000") for text in digits)):
        return "."
    return None


def read_numbers(name: str, cells: Sequence[str], sample: Sequence[str], point: str, stated: Stated) -> Series:
    """Integers, or decimals scaled to the most places that any cell needs. No cell is blank."""
    notation = _notation(sample, point)
    is_percent = notation.suffix.endswith("%") or bool(stated.learned and stated.learned.notation.suffix.endswith("%"))
    values, places = _alike(cells, notation) or _one_by_one(cells, point, is_percent)
    needed = next(n for n in range(places + 1) if not any(value % 10 ** (places - n) for value in values))
    wanted = 0 if stated.kind == "integer" else stated.places
    if wanted is None:
        is_money = places == CENTS and bool(re.search(CURRENCY, notation.prefix + notation.suffix))
        is_decimal = needed or is_money or is_percent or stated.kind == "decimal"
        wanted = (max(needed, places if places <= WRITTEN_PLACES else 0) or CENTS) if is_decimal else 0
    if wanted < needed:
        row = next(row for row, value in enumerate(values) if value % 10 ** (places - wanted))
        cause = f"has more than the {wanted} decimal places that are computed on" if wanted else "is not an integer"
        raise CellError(row, f"{cells[row]:.40} {cause}.")
    if wanted != places:
        up, down = 10 ** max(wanted - places, 0), 10 ** max(places - wanted, 0)
        values = [value * up // down for value in values]
    if not wanted and places <= WRITTEN_PLACES and not is_percent:
        notation = replace(notation, zeros=places)
    kind = "decimal" if wanted else "integer"
    return Series(Column(name, kind, 0, wanted, hexadecimal=notation.prefix == "0x", notation=notation), values)  # type: ignore[arg-type]


def padded_width(digits: Sequence[str]) -> int:
    """The width that zeros fill numbers to, or 0 if they do not."""
    padded = [len(text) for text in digits if len(text) > 1 and text.startswith("0")]
    return min(map(len, digits)) if padded and min(padded) <= 64 else 0


def _notation(sample: Sequence[str], point: str) -> Notation:
    prefixed = [cell.lstrip("+-") for cell in sample if PREFIXED.fullmatch(cell)]
    if 2 * len(prefixed) > len(sample):
        digits = [cell[2:] for cell in prefixed]
        return Notation(prefixed[0][:2].lower(), width=padded_width(digits), capitals=any(map(str.isupper, digits)))
    found = [*filter(None, map(_pattern(point).fullmatch, sample))]
    prefix, suffix, group = (
        Counter(match[part] for match in found if match[part]).most_common(1) or [("", 0)]
        for part in ("prefix", "suffix", "group")
    )
    width = padded_width([match["whole"] for match in found])
    return Notation(prefix[0][0], suffix[0][0].replace("％", "%"), point, group[0][0], width)


def _alike(cells: Sequence[str], notation: Notation) -> tuple[list[int], int] | None:
    """The quick way, if every cell is short and in exactly this notation: its scaled value, and the places."""
    prefix, suffix, point, group = map(re.escape, (notation.prefix, notation.suffix, notation.point, notation.grouping))
    whole = f"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}}){{1,2}}|[0-9]{{1,9}})" if group else "[0-9]{1,9}"
    text = "\n".join(cells) + "\n"
    if notation.prefix in ("0x", "0b") or text.count("\n") != len(cells):
        return None
    if not re.fullmatch(f"(?:-?{prefix}{whole}(?:{point}[0-9]{{1,{WRITTEN_PLACES}}})?{suffix}\n)*+", text):
        return None
    for part in filter(None, (notation.prefix, notation.suffix, notation.grouping)):
        text = text.replace(part, "")
    text = text.replace(notation.point, ".")
    places = next((n for n in range(WRITTEN_PLACES, 0, -1) if re.search(rf"\.[0-9]{{{n}}}", text)), 0)
    scale = 10**places  # thirteen digits are exact in a float
    values = [round(number * scale) for number in map(float, text.split())]
    return values, places + (PERCENT_PLACES if notation.suffix.endswith("%") else 0)


def _one_by_one(cells: Sequence[str], point: str, is_percent: bool) -> tuple[list[int], int]:
    numbers: dict[str, Decimal] = {}
    for row, cell in enumerate(cells):
        if cell not in numbers:
            try:
                numbers[cell] = _number(cell, point)
            except ValueError:
                raise CellError(row, f'"{cell:.40}" is not a number.') from None
            except ArithmeticError:
                raise CellError(row, f"{cell:.40} does not fit in 64 bits.") from None
            if is_percent and abs(numbers[cell]) > 1 and not re.search("[%％]", cell):
                raise CellError(row, f'"{cell:.40}" has no % sign, in a column of percentages. Add one.')
    places = max([0, *(-int(number.as_tuple().exponent) for number in numbers.values())])
    scaled = {cell: int(number.scaleb(places)) for cell, number in numbers.items()}
    return [scaled[cell] for cell in cells], places


def _number(cell: str, point: str) -> Decimal:
    if not (found := _pattern(point).fullmatch(cell)):
        return Decimal(0) if DASH.fullmatch(cell) else exact_decimal(Decimal(_prefixed(cell)))
    opening = found["sign"] + found["inner"]
    if ("(" in opening) != (found["end"] == ")"):
        raise ValueError
    whole, fraction = re.sub(r"\D", "", found["whole"]), found["fraction"] or ""
    exponent = int(found["exponent"] or 0) - (PERCENT_PLACES if found["suffix"].endswith(("%", "％")) else 0)
    text = f"{'-' if opening.strip('+') or found['end'] else ''}{whole or 0}.{fraction}e{exponent}"
    is_noisy = len(fraction) > WRITTEN_PLACES and len(whole + fraction) > FLOAT_DIGITS
    number = exact_decimal(float(text) if is_noisy else text)
    return number.normalize() if found["exponent"] else number


def _prefixed(cell: str) -> int:
    if not PREFIXED.fullmatch(cell):
        raise ValueError
    return int(cell, 0)
