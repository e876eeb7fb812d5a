"""A table written out again, with its blank results filled in as its other cells are written."""

from dataclasses import replace

from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.types import Value
from tensor_computer.tasks.readers.columns import Field
from tensor_computer.tasks.readers.examples import Answers
from tensor_computer.tasks.readers.table import Table


def completed(table: Table, fields: list[Field], schema: Schema, rows: list[Row], answers: Answers) -> str:
    """The table's text. A result that has no column gets one, unless it is an array that no row changes."""
    names, cells = list(table.names), [list(row) for row in table.rows]
    for number, (field, column) in enumerate(zip(fields, schema.results, strict=True)):
        blanks = {at: answer[number] for at, answer in answers.items() if rows[at].results[number] is None}
        if not field:
            if column.replaces is not None and all(rows[at].arguments[column.replaces] == blanks[at] for at in blanks):
                continue
            field = (len(names),)
            names.append(column.name)
            for row in cells:
                row.append("")
        for at, value in blanks.items():
            for place, text in zip(field, _texts(value, column, len(field)), strict=False):
                cells[at][place] = text
    return table.text(names, cells)


def _texts(value: Value, column: Column, count: int) -> list[str]:
    """One cell, or one for each element where the result is a run of enough columns."""
    if count > 1:
        elements = to_text(value, replace(column, notation=replace(column.notation, separator=" "))).split()
        if len(elements) <= count:
            return elements
    return [to_text(value, column)]
