"""The table in an Excel workbook or a pandas DataFrame, with each cell as the text that a CSV file would hold."""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from tensor_computer.language.values import FLOAT_DIGITS, is_list, plain
from tensor_computer.tasks.readers.examples import Layout
from tensor_computer.tasks.readers.table import Table, table_among
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

MAX_UNPACKED_BYTES = 2**28
MAX_CELLS = 2**23  # from A1 to a sheet's last value: the library sets memory aside for each
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
FAR_CELL = re.compile(rb'r="(?:[A-Z]{2,}\d|[A-Z]\d{7}|[A-Z][3-9]\d{5})')  # 26 columns of 300,000 rows always fit


def read_workbook(contents: bytes, source: str, layout: Layout, known: Sequence[str] = ()) -> Table:
    """The table on the chosen sheet, or else on the visible one with the most rows. A line is a row's number."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        has_merged_cells = _checked(contents, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = names if layout.sheet is None else [_sheet_named(book.sheet_names, layout.sheet, source)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=has_merged_cells) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
        cells, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        for (row, column), (last, _) in sheet.merged_cell_ranges if has_merged_cells else ():
            if 0 <= row - top < len(cells) and 0 <= column - left < len(cells[0]):
                for below in cells[row - top + 1 : last - top + 1]:  # a cell that spans rows belongs to each
                    below[column - left] = cells[row - top][column - left]
    except (UserError, KeyboardInterrupt):
        raise
    except BaseException:  # noqa: BLE001 - a panic in the library is not an Exception
        raise UserError(f"{source}: not an .xlsx workbook, or a damaged or encrypted one.") from None
    columns = [*zip(*cells, strict=True)]
    rows = dict(enumerate(map(list, zip(*map(_texts, columns), strict=True)), top + 1))
    rows = {line: row for line, row in rows.items() if "".join(row).strip()}
    table = table_among([*rows.values()], [*rows], source, ",", layout.header, known)
    if len(names) > 1:
        table.notes.insert(0, f'The sheet "{sheet.name}" is read. {layout.setting("sheet", "NAME")} chooses another.')
    return replace(table, floats=_with_floats(columns))


def is_frame(rows: Any) -> bool:
    """Whether rows are a pandas DataFrame, which is told without importing pandas."""
    return hasattr(rows, "columns") and hasattr(rows, "isna")


def read_frame(frame: Any) -> Table:
    """A DataFrame's columns. Its index is left out, and so are the numbers that pandas gives unnamed columns."""
    if frame.empty:
        raise UserError("There are no rows.")
    names = [*map(str, frame.columns)]
    if names == [*map(str, range(len(names)))]:
        names = [""] * len(names)
    columns = [_values(column) for _, column in frame.items()]
    rows = [*map(list, zip(*map(_texts, columns), strict=True))]
    return Table("", ",", names, rows, [*range(1, len(rows) + 1)], [], _with_floats(columns))


def _values(column: Any) -> list[Any]:
    if str(column.dtype).lower() == "float32":  # 4.95 as text, and 4.949999809 if it is only widened
        column = column.astype(str).where(column.notna(), "nan").astype(float)
    return ["" if missing else value for value, missing in zip(column.tolist(), column.isna().tolist(), strict=True)]


def _with_floats(columns: Sequence[Sequence[Any]]) -> frozenset[int]:
    found = set()
    for at, values in enumerate(columns):
        if Decimal in map(type, values) or not all(value.is_integer() for value in values if type(value) is float):
            found.add(at)
    return frozenset(found)


def _texts(values: Sequence[Any]) -> list[str]:
    if {*map(type, values)} == {float} and max(map(abs, values)) < 10**FLOAT_DIGITS:
        return [f"{value:.15g}" for value in values]
    return [value if type(value) is str else _text(value) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if is_list(value):
        return json.dumps(list(value), default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    return str(plain(value))


def _sheet_named(names: list[str], wanted: str | int, source: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if found := (numbered | {name.casefold(): name for name in names}).get(str(wanted).casefold()):
        return found
    raise UserError(f'{source}: there is no sheet "{wanted}". {suggestion(str(wanted), names)}')


def _checked(contents: bytes, source: str) -> bool:
    """Refuse a workbook past the limits, and say whether it merges cells, which the library reads twice for."""
    merges = False
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(f"{source}: larger than the limit of {MAX_UNPACKED_BYTES:,} bytes, once unpacked.")
        for member in archive.infolist():
            text = archive.read(member)
            merges = merges or b"mergeCell " in text
            if FAR_CELL.search(text):
                cells = FILLED_CELL.findall(text)
                letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
                if columns * max((int(row) for _, row in cells), default=0) > MAX_CELLS:
                    raise UserError(f"{source}: a sheet spans more than the limit of {MAX_CELLS:,} cells.")
    return merges
