"""Dates as people write them: `2025-03-04`, `4/3/25`, `04.03.2025`, `4 Mar 2025`, `Tuesday, March 4th, 2025`."""

import re
from collections.abc import Sequence
from datetime import date

from tensor_computer.language.notation import MONTHS
from tensor_computer.language.schema import Column, Notation
from tensor_computer.tasks.readers.examples import CellError, Series

MONTH_NUMBERS = {name.lower()[:length]: at for at, name in enumerate(MONTHS, 1) for length in (3, 9)} | {"sept": 9}
MONTH = "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True))
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
TIME = (
    r"(?P<time>(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?))?)?"
)
DAY, YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)"
FORMS = [
    re.compile(WEEKDAY + form + TIME, re.IGNORECASE)
    for form in (
        r"(?P<y>\d{4})(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/]|\. ?)(?P<second>\d\d?)(?P=mark){YEAR}",
        rf"{DAY}\.?[-/ ]?(?:of )?(?P<m>{MONTH})\.?,?[-/ ]?{YEAR}",
        rf"(?P<m>{MONTH})\.?[-/ ]{DAY}(?:, ?|[-/ ]){YEAR}",
        rf"(?P<y>\d{{4}})[-/ ](?P<m>{MONTH})[-/ ]{DAY}",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
    )
]
COMPACT = re.compile(r"(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)")
VERSION_NUMBER = re.compile(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")
SERIAL = re.compile(r"[2-7]\d{4}(?:\.0*)?")  # a spreadsheet's days, from 1954 to 2119
SERIAL_ZERO = date(1899, 12, 30).toordinal()
NAMES_A_DATE = re.compile(r"(?<![a-z])(?:[Dd]ate|DATE|[Dd]atum)(?![a-z])|[a-z]Date(?![a-z])")
CENTURY_TURN = 69  # two-digit years from here on are 19xx, as in POSIX


def is_date(cell: str, name: str = "") -> bool:
    """Whether a cell is a date in some order. A bare number is one only in a column that is named as a date."""
    if COMPACT.fullmatch(cell) or SERIAL.fullmatch(cell):
        return bool(NAMES_A_DATE.search(name))
    found = None if VERSION_NUMBER.fullmatch(cell) else _match(cell)
    return found is not None and any(_day(found, order) for order in ("dmy", "mdy"))


def proven_order(sample: Sequence[str]) -> str | None:
    """The order of day and month that most cells need, if any needs one. With dots, the day is first."""
    found = [*filter(None, map(FORMS[1].fullmatch, sample))]
    fits = {order: sum(bool(_day(match, order)) for match in found) for order in ("dmy", "mdy")}
    if fits["dmy"] != fits["mdy"]:
        return max(fits, key=fits.__getitem__)
    return "dmy" if fits["dmy"] and found[0]["mark"].startswith(".") else None


def order_of(notation: Notation) -> str | None:
    """The order of a notation that writes day and month as numbers before the year, or all three in two digits."""
    order = "".join(re.findall(r"%-?([dmyY])", notation.date))
    return order.lower() if len(order) == 3 and order != "Ymd" else None


def has_time(sample: Sequence[str]) -> bool:
    """Whether any cell has a time other than midnight."""
    times = [found.groupdict().get("time") or "" for found in filter(None, map(_match, sample))]
    return any(re.match(r"\D+(?!0?0:00(?!:(?!00)))\d", time) for time in times)


def read_dates(name: str, cells: Sequence[str], order: str | None, advice: str) -> Series:
    """Day numbers. Without an `order`, a cell that needs one is refused with the `advice`. No cell is blank."""
    days: dict[str, int] = {}
    for row, cell in enumerate(cells):
        if cell in days:
            continue
        if SERIAL.fullmatch(cell):
            days[cell] = SERIAL_ZERO + int(float(cell))
            continue
        found = _match(cell)
        day = found and _day(found, order or "dmy")
        if found and order is None and found.re is FORMS[1] and day != _day(found, "mdy"):
            raise CellError(row, f'"{cell:.40}" could have the day or the month first. {advice}')
        if not day:
            raise CellError(row, f'"{cell:.40}" is not a date{f" in the order {order}" if found and order else ""}.')
        days[cell] = day
    notation = Notation(date=_format([*days][:64], order or "dmy"))
    return Series(Column(name, "date", notation=notation), [days[cell] for cell in cells])


def _match(cell: str) -> re.Match[str] | None:
    for form in (*FORMS, COMPACT):
        if found := form.fullmatch(cell):
            return found
    return None


def _groups(found: re.Match[str], order: str) -> dict[str, str]:
    """For y, m and d, the group that holds it."""
    return dict(zip(order, ("first", "second", "y") if found.re is FORMS[1] else order, strict=True))


def _day(found: re.Match[str], order: str) -> int | None:
    groups = _groups(found, order)
    year, month, day = found[groups["y"]], found[groups["m"]], found[groups["d"]]
    century = 0 if len(year) > 2 else 1900 if int(year) >= CENTURY_TURN else 2000
    try:
        return date(century + int(year), MONTH_NUMBERS.get(month.lower()) or int(month), int(day)).toordinal()
    except ValueError:
        return None


def _format(cells: Sequence[str], order: str) -> str:
    """The first cell's form in `strftime`'s codes, without its weekday and time."""
    matches = [*filter(None, map(_match, cells))]
    if not matches:
        return Notation().date
    alike = [match for match in matches if match.re is matches[0].re]
    pieces, end = [], None
    for part, group in sorted(_groups(alike[0], order).items(), key=lambda pair: alike[0].start(pair[1])):
        texts = [match[group] for match in alike]
        if part == "y":
            code = "%Y" if len(texts[0]) > 2 else "%y"
        elif texts[0].isalpha():
            code = "%B" if max(map(len, texts)) > len("Sept") else "%b"
        else:
            code = f"%-{part}" if min(map(len, texts)) == 1 else f"%{part}"
        between = "" if end is None else alike[0].string[end : alike[0].start(group)]
        pieces += [re.sub("^(?:st|nd|rd|th)", "", between), code]
        end = alike[0].end(group)
    return "".join(pieces) + ("日" if alike[0].re is FORMS[-1] else "")
