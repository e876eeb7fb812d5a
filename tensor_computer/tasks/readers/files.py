"""Examples from a file of any kind."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tensor_computer.tasks.readers.delimited import read_table
from tensor_computer.tasks.readers.examples import Examples, Expected, Layout
from tensor_computer.tasks.readers.records import examples_from_json
from tensor_computer.tasks.readers.sheets import read_workbook
from tensor_computer.tasks.readers.tabular import examples_from_table
from train_harness.errors import UserError
from train_harness.storage import read_bytes, read_text

MAX_FILE_BYTES = 2**25
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".numbers", ".ods", ".xls", ".xlsb")


def read_examples(path: str | Path, layout: Layout, expected: Expected | None = None) -> Examples:
    """A file's examples. For an `expected` program, they are read as its arguments and results."""
    suffix = Path(path).suffix.lower()
    known = [column.name for column in expected.schema.arguments + expected.schema.results] if expected else []
    if suffix in OTHER_SPREADSHEETS:
        raise UserError(f"{path}: this kind of spreadsheet cannot be read. Save it as .xlsx or CSV.")
    with no_collection():
        if suffix in WORKBOOK_SUFFIXES:
            table = read_workbook(read_bytes(path, MAX_FILE_BYTES), str(path), layout, known)
            return examples_from_table(table, layout, expected)
        text = read_text(path, MAX_FILE_BYTES)
        if suffix in JSON_SUFFIXES or re.match(r"\s*(\[\s*)?\{", text):
            return examples_from_json(text, str(path), layout, expected)
        return examples_from_table(read_table(text, str(path), layout.header, known), layout, expected)


@contextmanager
def no_collection() -> Iterator[None]:
    """Rows hold no cycles, and looking for some again and again would take as long as reading them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
