"""Finding the table in a text file: its separator, its header, and its rows with their line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tensor_computer.tasks.readers.cells import is_value
from train_harness.errors import UserError

SEPARATORS = "\t;,|"
SAMPLE = 64  # rows that decide the separator and the header
MAX_COLUMNS = 4096
QUOTED_OR_BRACKETED = re.compile(r'"[^"]*"|(?<![^\s,;|])\[[^][\n"]*\]')
HEX_PAIRS = re.compile(r"(?:[0-9a-f]{2} ?)+", re.IGNORECASE)
NUMBERED = re.compile(r"(.*?)[ _\[]?(\d{1,9})\]?")
INDEX_NAMES = ("", "Unnamed: 0")  # pandas saves its index under the first, and reads it back as the second


@dataclass(frozen=True)
class Table:
    """Cells as text. Every row has a cell for each name; without a header, the names are empty."""

    source: str
    separator: str
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    notes: list[str]

    @property
    def has_index(self) -> bool:
        """Whether the first column is a data frame's row labels."""
        return any(self.names) and self.names[0] in INDEX_NAMES

    def text(self, names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """Other cells, written with this table's separator. No spreadsheet will take one for a formula."""
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator, lineterminator="\n")
        for row in (names, *rows) if any(self.names) else rows:
            writer.writerow(
                "'" + cell if cell.startswith(tuple("=+-@")) and not is_value(cell) else cell for cell in row
            )
        return text.getvalue()


def read_table(text: str, source: str, header: bool | None = None, spaces: bool = True) -> Table:
    """The table in a file's text. `header` says whether it has one, and `spaces` whether they may part columns."""
    if "[" in text:  # an array typed without quotes is still one cell
        text = QUOTED_OR_BRACKETED.sub(lambda found: found[0] if found[0][0] == '"' else f'"{found[0]}"', text)
    separator = _separator(text) or (" " if spaces else ",")
    rows, lines = _rows(text, separator, source)
    if not rows:
        raise UserError(f"{source}, line 1: the file is empty. It needs a row for each example, with the result last.")
    width = _usual_width(rows[:SAMPLE])
    top = None if header is False else _header_row(rows[:SAMPLE], width)
    if top is None:
        first = next((at for at, row in enumerate(rows[:SAMPLE]) if any(map(_is_data, row))), 0)
        top = first if header else None
    if top is None:
        names, skipped, notes = [""] * width, first, [f"There is no header, so line {lines[first]} is an example."]
    else:
        names, skipped, first, notes = [cell.strip() for cell in rows[top]], top, top + 1, []
        names[:1] = [] if names[0] == "#" and len(names) > width else [names[0].removeprefix("# ")]  # as NumPy writes
    if skipped:
        notes.append(f"What stands above line {lines[skipped]} is taken for a title.")
    if first == len(rows):
        raise UserError(f"{source}, line {lines[-1]}: there is a header, but no example below it.")
    if len(names) > MAX_COLUMNS:
        raise UserError(f"{source}, line {lines[skipped]}: more than the limit of {MAX_COLUMNS:,} columns.")
    table = Table(source, separator, names, rows[first:], lines[first:], notes)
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


def _rows(text: str, separator: str, source: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows, lines, line = [], [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{source}, line {line}: {error}. Is a quotation mark left open?") from None
    return rows, lines


def _separator(text: str) -> str | None:
    """The one that gives most rows the same width, if any divides them."""
    sample = [*islice(filter(str.strip, io.StringIO(text[: 1 << 16], newline=None)), SAMPLE)]

    def agreement(separator: str) -> int:
        widths = Counter(map(len, csv.reader(sample, delimiter=separator, skipinitialspace=True)))
        divided = sum(count for width, count in widths.items() if width > 1)
        return divided + max((count for width, count in widths.items() if width > 1), default=0)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) else None


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(len(row) for row in [row for row in rows if any(map(_is_data, row))] or rows).most_common(1)[0][0]


def _is_data(cell: str) -> bool:
    """Whether a cell cannot be a name, as the hex byte `b0` can."""
    return is_value(cell) and not cell.strip()[0].isalpha()


def _header_row(rows: list[list[str]], width: int) -> int | None:
    """Of the rows of names above the data, the first of the last group."""
    found = None
    for at, row in enumerate(rows):
        cells = [cell.strip() for cell in row]
        filled = [cell for cell in cells if cell]
        if at == 0 and len(cells) > 2 and cells == ["", *map(str, range(len(cells) - 1))]:  # pandas' default names
            return at
        hex_bytes = all(map(HEX_PAIRS.fullmatch, filled)) and numbered_run(filled) < max(2, len(filled) - 1)
        if hex_bytes or 2 * sum(map(_is_data, filled)) > width:
            break
        if any(map(_is_data, filled)) or len(filled) < min(2, width - (cells[0] == "")):
            continue
        above = [] if found is None else [cell for cell in rows[found] if cell.strip()]
        if found != at - 1 or len(set(above)) < len(filled):
            found = at
    return found


def _even_out(table: Table) -> None:
    """Drop the empty cells that trailing separators leave, and refuse rows of any other width."""
    names = table.names
    while len(names) > 1 and not names[-1] and not any("".join(row[len(names) - 1 :]).strip() for row in table.rows):
        if not any(names) and table.separator != " " and sum(map(_is_data, table.rows[0])) < 2:
            break
        names.pop()
    for row, line in zip(table.rows, table.lines, strict=True):
        if len(row) == len(names):
            continue
        if len(row) < len(names) or "".join(row[len(names) :]).strip():
            raise UserError(
                f"{table.source}, line {line}: the row has {len(row)} cell{'s' * (len(row) > 1)}, and the table "
                f"{len(names)} column{'s' * (len(names) > 1)}. Give every row as many, with an array in one cell."
            )
        del row[len(names) :]
