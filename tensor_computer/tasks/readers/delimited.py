"""The table in a text file, whatever separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from tensor_computer.tasks.readers.table import SAMPLE, Table, table_among
from train_harness.errors import UserError

SEPARATORS = "\t;,|"
NUMBERS = r"[-+.,;\s0-9a-fA-FxX]"
ARRAY = rf"\[(?:{NUMBERS}|\[{NUMBERS}*+\])*+\]"


def read_table(text: str, source: str, header: bool | None = None, known: Sequence[str] = ()) -> Table:
    """`header` says whether the table has one, and `known` holds the names that a program gives its columns."""
    with _cells_up_to(2 * len(text) + 2):
        is_one_column = bool(known) and text.lstrip()[:256].splitlines()[:1] == [known[0]]
        separator = "," if is_one_column else _separator(_arrays_quoted(text[: 1 << 16], SEPARATORS)) or " "
        rows, lines = _rows(_arrays_quoted(text, separator), separator, source)
    return table_among(rows, lines, source, separator, header, known)


@contextmanager
def _cells_up_to(length: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, of 131,072 characters."""
    before = csv.field_size_limit(length)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _arrays_quoted(text: str, separators: str) -> str:
    """An array of numbers that is typed without quotes is still one cell."""
    if "[" not in text:
        return text
    edge = f"[{re.escape(separators)}\r\n]"
    cell = re.compile(rf'(?:^|(?<={edge})) *+(?:"(?:[^"]|"")*+"|({ARRAY})(?= *(?:{edge}|$)))')
    return cell.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)


def _rows(text: str, separator: str, source: str) -> tuple[list[list[str]], list[int]]:
    """The rows that are not empty, and the line on which each begins."""
    reader = csv.reader(io.StringIO(f"{text}\n\n", newline=None), delimiter=separator, skipinitialspace=True)
    rows, lines, line, row = [], [], 1, list[str]()
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(row)
                lines.append(line)
            start, line = line, reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{source}, line {line}: {error}.") from None
    if row:  # the empty line that was added is part of a cell
        raise UserError(f"{source}, line {start}: a quotation mark is left open.")
    return rows, lines


def _separator(text: str) -> str | None:
    """The one that gives most rows the same width, if any divides them."""
    sample = [*islice(filter(str.strip, io.StringIO(text, newline=None)), SAMPLE)]

    def agreement(separator: str) -> int:
        widths = Counter(map(len, csv.reader(sample, delimiter=separator, skipinitialspace=True)))
        divided = sum(count for width, count in widths.items() if width > 1)
        return divided + max((count for width, count in widths.items() if width > 1), default=0)

    best = max(SEPARATORS, key=agreement)
    return best if agreement(best) else None
