"""Finding the table among rows of cells: its header, and its rows with their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from tensor_computer.tasks.dataset import place_of
from tensor_computer.tasks.readers.cells import MISSING, is_data
from tensor_computer.tasks.readers.numbers import is_sum
from train_harness.errors import UserError

SAMPLE = 64  # rows that decide the separator and the header
MAX_COLUMNS = 4096
HEX_PAIRS = re.compile(r"(?:[0-9a-f]{2} ?)+", re.IGNORECASE)
HEX_DIGITS = re.compile(r"[0-9a-f :-]+", re.IGNORECASE)
HEX_BYTE = re.compile(r"\s*[0-9a-f]{2}\s*", re.IGNORECASE)
NUMBERED = re.compile(r"(.*?)[ _\[]?(\d{1,9})\]?")
INDEX_NAMES = ("", "Unnamed: 0")  # pandas saves its index under the first, and reads it back as the second
RULE = re.compile(r"[\s:|+]*[-=]{3}[-=\s:|+]*")  # as under a Markdown table's header
SUMMARY = re.compile(
    r"(?:grand |sub-?)?total[es]?\b.*|(?:sum|\w*summe|gesamt\w*|average|mean|count|合计|合計)\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class Table:
    """Cells as text. Every row has a cell for each name; without a header, the names are empty."""

    source: str
    separator: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    floats: frozenset[int] | None = None  # where cells have types: the columns with numbers that have a point

    @property
    def has_index(self) -> bool:
        """Whether the first column is a data frame's row labels."""
        return any(self.names) and self.names[0] in INDEX_NAMES

    @property
    def title(self) -> str:
        """The table as messages name it."""
        return self.source or "The rows"

    def place(self, row: int) -> str:
        """A row as messages name it."""
        return place_of(self.source, self.lines[row])

    def text(self, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """Other cells, written with this table's separator. No spreadsheet will take one for a formula."""
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator, lineterminator="\n")
        for row in (names, *rows) if any(self.names) else rows:
            writer.writerow(["'" + cell if _is_formula(cell) else cell for cell in row])
        return text.getvalue()


def table_among(
    rows: list[list[str]], lines: list[int], source: str, separator: str, header: bool | None, known: Collection[str]
) -> Table:
    """The table in rows of which none is empty. `known` holds the names that a program gives its columns."""
    if not rows:
        raise UserError(f"{source}, line 1: the file is empty. It needs a row for each example, with the result last.")
    if len(widest := max(rows[:SAMPLE], key=len)) > MAX_COLUMNS:
        raise UserError(f"{source}, line {lines[rows.index(widest)]}: more than the limit of {MAX_COLUMNS:,} columns.")
    head = [[cell.strip() for cell in row] for row in rows[:SAMPLE]]
    width, numeric = _shape(head)
    top, first = _header(head, width, numeric, header, known)
    if top is None:
        names, notes = [""] * width, [f"There is no header, so line {lines[first]} is an example."]
    else:
        names, notes = head[top], [] if numeric else [f"Line {lines[top]} is taken for the header."]
        names[:1] = [] if names[0] == "#" and len(names) > width else [names[0].removeprefix("# ")]  # as NumPy writes
    if above := first if top is None else top:
        notes.append(f"What stands above line {lines[above]} is taken for a title.")
    if top is not None and first > top + 1:
        notes.append(f"Line {lines[top + 1]} is taken for part of the header.")
    end = _end(rows, first, width, numeric)
    if end < len(rows):
        notes.append(f"What stands below line {lines[end - 1]} is taken for totals or notes.")
    repeated = None if top is None or not numeric else rows[top]
    kept = [at for at in range(first, end) if not _is_ornament(rows[at], width, repeated)]
    if not kept:
        raise UserError(f"{source}, line {lines[-1]}: there is a header, but no example below it.")
    table = Table(
        source,
        separator,
        [" ".join(n.split()) for n in names],
        [rows[at] for at in kept],
        [lines[at] for at in kept],
        notes,
    )
    _even_out(table)
    return table


def numbered_run(names: Sequence[str], start: int = 0) -> int:
    """How many names from `start` on count upward under one stem, as b0, b1, b2 do."""
    if not (first := NUMBERED.fullmatch(names[start])):
        return 1
    for length, name in enumerate(islice(names, start, None)):
        found = NUMBERED.fullmatch(name)
        if not found or (found[1], int(found[2])) != (first[1], int(first[2]) + length):
            return length
    return len(names) - start


def _is_formula(cell: str) -> bool:
    return cell.lstrip().startswith(tuple("=+-@")) and len(cell) > 1 and not is_data(cell)


def _shape(head: list[list[str]]) -> tuple[int, list[int]]:
    """The usual number of cells, and the columns in which the later rows hold numbers, dates or arrays."""
    later = head[len(head) // 2 :][-16:]
    later = [row for row in later if any(map(is_data, row))] or later
    width = max(Counter(map(len, later)).items(), key=lambda pair: pair[::-1])[0]
    columns = zip(*(row for row in later if len(row) == width), strict=True)
    return width, [at for at, cells in enumerate(columns) if _are_data([c for c in cells if c not in MISSING])]


def _are_data(cells: list[str]) -> bool:
    count = sum(is_data(cell) or bool(HEX_DIGITS.fullmatch(cell)) for cell in cells)
    return any(map(is_data, cells)) and 4 * count > 3 * len(cells)


def _header(
    head: list[list[str]], width: int, numeric: list[int], header: bool | None, known: Collection[str]
) -> tuple[int | None, int]:
    """The row of names if there is one, and the first row of examples."""
    full = [at for at, row in enumerate(head) if len(row) >= width and 2 * sum(map(bool, row)) > min(width, 3)]
    if not numeric:
        first = full[0] if full else 0
        names = {cell.casefold() for cell in head[first]}
        recurs = _recurs(head[first], head[first + 1 :], range(width))
        if header is None:
            header = bool(names & {name.casefold() for name in known}) if known else not recurs
        return (first, first + 1) if header else (None, first)
    first = next((at for at, row in enumerate(head) if _is_example(row, head[-1], width, numeric)), 0)
    if header is not False and head[0][1:] and head[0] == ["", *map(str, range(max(2, width - 1)))]:
        return 0, 1  # pandas' default names
    named = [at for at in range(first) if _names_in(head[at], numeric) and 2 * len(head[at]) > width]
    named = [at for at in named if not _recurs(head[at], head[first:], numeric)]
    if header is False or not named or max(_distinct(head[at]) for at in named) < min(2, width - 1):
        is_named = header is None and len(head) > first + 2 and _has_name(head[first], head[first + 1 :], numeric)
        return (first, first + 1) if header or is_named else (None, first)
    top = named[-1]
    while top - 1 in named and _distinct(head[top - 1]) >= _distinct(head[top]):  # units stand below the names
        top -= 1
    return top, named[-1] + 1


def _is_example(row: list[str], last: list[str], width: int, numeric: list[int]) -> bool:
    """Whether a row is neither names nor a detail of the title, such as `Rows:,300`."""
    filled = [*filter(None, row)]
    are_bytes = all(map(HEX_PAIRS.fullmatch, filled)) and numbered_run(filled) < max(2, len(filled) - 1)
    are_bytes = are_bytes and (any(map(is_data, row)) or all(map(HEX_PAIRS.fullmatch, filter(None, last))))
    if len(filled) >= min(2, width) and (are_bytes or all(map(is_data, filled))):
        return True
    if 2 * len(row) <= width or filled[0].endswith(":"):
        return False
    if not is_data(filled[0]) and (len(row) < width or 2 * len(filled) <= width):
        return False
    cells = [row[at] for at in numeric if at < len(row) and row[at] not in MISSING]
    return 2 * sum(map(is_data, cells)) >= max(1, len(cells))


def _recurs(row: list[str], below: list[list[str]], columns: Iterable[int]) -> bool:
    """Whether a word of this row stands again further down its column, as a label would and a name would not."""
    others = [other for other in below if other != row]
    words = [(at, row[at]) for at in columns if at < len(row) and row[at] and not is_data(row[at])]
    return any(other[at : at + 1] == [word] for at, word in words for other in others)


def _names_in(row: list[str], numeric: list[int]) -> bool:
    cells = [row[at] for at in numeric if at < len(row) and row[at] not in MISSING]
    return any(not is_data(cell) and not RULE.fullmatch(cell) for cell in cells)


def _has_name(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row with numbers, such as `region,2024,2025,total`, has a word above a column that has no other."""
    return any(
        row[at][:1].isalpha()
        and row[at] not in MISSING
        and not HEX_DIGITS.fullmatch(row[at])
        and not is_data(row[at])
        and all(is_data(other[at]) for other in below if at < len(other) and other[at])
        for at in numeric
        if at < len(row)
    )


def _distinct(row: list[str]) -> int:
    return len(set(row) - {""})


def _end(rows: list[list[str]], first: int, width: int, numeric: list[int]) -> int:
    """Where the examples end, above any rows of totals and notes."""
    end = len(rows)
    while end > max(first + 1, len(rows) - 8):
        row = rows[end - 1]
        at, word = next((at, cell.strip()) for at, cell in enumerate(row) if cell.strip())
        is_alone = sum(bool(cell.strip()) for cell in row) == 1 and word not in MISSING
        is_note = is_alone and width > 1 and not is_data(word) and (len(row) == 1 or width > 2 or 0 in numeric)
        is_note = is_note and not HEX_PAIRS.fullmatch(word)
        above = rows[first : end - 1]
        is_summary = SUMMARY.fullmatch(word) and not any(word in other for other in above[:SAMPLE])
        is_marked = at in numeric or "" in row or "total" in word.lower()  # a label could be "sum" or "mean"
        is_labelled = is_summary and is_marked and numeric and at < max(numeric)
        if not (is_note or is_labelled or ((is_summary or _has_gap(row, above)) and _adds_up(row, above, numeric))):
            break
        end -= 1
    return end


def _has_gap(row: list[str], above: list[list[str]]) -> bool:
    """Whether a row is blank where the others are not."""
    columns = zip(row, *above[:SAMPLE], strict=False)
    return any(not cell.strip() and all(map(str.strip, others)) for cell, *others in columns)


def _adds_up(row: list[str], above: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row's last number is the sum of those above it."""
    last = max((at for at in numeric if at < len(row) and row[at].strip()), default=None)
    if last is None:
        return False
    cells = (other[last].strip() for other in above if last < len(other))
    return is_sum(row[last].strip(), [cell for cell in cells if cell not in MISSING])


def _is_ornament(row: list[str], width: int, header: list[str] | None) -> bool:
    """Whether a row is the header again, a comment or a line of dashes."""
    if row == header or (len(row) != width and row[0].startswith("#")):
        return True
    return "---" in row[len(row) // 2] and bool(RULE.fullmatch("".join(row)))


def _even_out(table: Table) -> None:
    """Drop the empty cells that trailing separators leave, and refuse rows of any other width."""
    names, rows = table.names, table.rows
    if not any(names) and len({*map(len, rows)}) > 1 and all(all(map(HEX_BYTE.fullmatch, row)) for row in rows):
        names[:] = [""] * max(map(len, rows))  # packets of several lengths, each ending in its result
        for row in rows:
            row[-1:-1] = [""] * (len(names) - len(row))
    while len(names) > 1 and not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in rows):
        if not any(names) and table.separator != " " and sum(bool(cell.strip()) for cell in rows[0]) < 2:
            break
        names.pop()
    for at, row in enumerate(rows):
        if len(row) == len(names):
            continue
        if len(row) < len(names) or "".join(row[len(names) :]).strip():
            raise UserError(
                f"{table.place(at)}: the row has {_counted(len(row), 'cell')}, and the table "
                f"{_counted(len(names), 'column')}. Give every row as many, with an array in one cell."
            )
        del row[len(names) :]


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
