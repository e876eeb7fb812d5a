"""Examples from a file of either kind."""

import re
from pathlib import Path

from tensor_computer.isa.calling import Signature
from tensor_computer.tasks.readers.examples import Examples, Layout
from tensor_computer.tasks.readers.records import examples_from_json
from tensor_computer.tasks.readers.tabular import examples_from_table
from train_harness.errors import UserError
from train_harness.storage import read_text

MAX_FILE_BYTES = 2**25
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SPREADSHEET_SUFFIXES = (".ods", ".xls", ".xlsx")


def read_examples(path: str | Path, layout: Layout, expected: Signature | None = None) -> Examples:
    """A file's examples. With a program's signature as `expected`, they are read as its arguments."""
    suffix = Path(path).suffix.lower()
    if suffix in SPREADSHEET_SUFFIXES:
        raise UserError(f"{path}: a spreadsheet cannot be read as it is. Save it as CSV.")
    text = read_text(path, MAX_FILE_BYTES)
    if suffix not in JSON_SUFFIXES and not re.match(r"\s*(\[\s*)?\{", text):
        return examples_from_table(text, str(path), layout, expected)
    if layout != Layout(spelling=layout.spelling):
        raise UserError(f"{path}: JSON has no columns, so the settings that choose or describe them do not apply.")
    return examples_from_json(text, str(path), expected)
