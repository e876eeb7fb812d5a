"""A table written out again, with its blank outputs filled in as its other cells are written."""

from typing import Any

from tensor_computer.isa.calling import Signature
from tensor_computer.isa.semantics import unsigned
from tensor_computer.tasks.readers.columns import Column
from tensor_computer.tasks.readers.examples import Answers
from tensor_computer.tasks.readers.table import Table


def completed(
    table: Table,
    result: Column | None,
    after: list[Column],
    expected: Signature | None,
    any_hex: bool,
    answers: Answers,
) -> str:
    """The table's text. Outputs that have no column get one. Beside bare hex, a new result is written with 0x."""
    names, rows = list(table.names), [list(row) for row in table.rows]
    outputs: list[tuple[Column, dict[int, Any]]] = [
        (column, {at: case.arrays[number] for at, case in answers.items()}) for number, column in enumerate(after)
    ]
    outputs += [(result, {at: case.result for at, case in answers.items()})] if result else []
    for column, values in outputs:
        style = _Style(column, any_hex)
        for at in (at for at in values if not column.cells[at]):
            for place, cell in zip(column.field, style.cells(values[at]), strict=False):
                rows[at][place] = cell
    if expected and not outputs:
        changed = any(list(case.arrays) != case.inputs for case in answers.values())
        names += [f"{array.name} after" for array in expected.arrays if changed] + [*filter(None, [expected.result])]
        for at, case in answers.items():
            rows[at] += [str(array) for array in case.arrays if changed]
            rows[at] += [] if case.result is None else [hex(unsigned(case.result)) if any_hex else str(case.result)]
    return table.text(names, rows)


class _Style:
    def __init__(self, column: Column, any_hex: bool) -> None:
        self.notation, self.columns = column.notation, len(column.field)
        filled = [(cell, value) for cell, value in zip(column.cells, column.values, strict=True) if cell]
        first = filled[0][0].lower() if filled else "0x" * (any_hex and not self.notation.hex)
        self.prefix = "0x" * first.startswith("0x")
        shortest = min((len(cell) for cell, _ in filled), default=0)
        self.digits = 2 if self.notation.array else max(1, shortest - len(self.prefix))
        self.is_unsigned = any(cell.isdigit() and isinstance(value, int) and value < 0 for cell, value in filled)
        self.bytes = max(self.columns, len(first.split()), len(first) // 2 if first.isalnum() else 0)

    def cells(self, value: int | list[int]) -> list[str]:
        if isinstance(value, int):
            if not self.notation.array:
                return [self._number(value)]
            value = [*unsigned(value).to_bytes(max(self.bytes, (unsigned(value).bit_length() + 7) // 8))]
        texts = [*map(self._number, value)]
        if self.columns >= max(2, len(texts)):
            return texts
        return [" ".join(texts) if self.notation.hex else f"[{', '.join(texts)}]"]

    def _number(self, value: int) -> str:
        if self.notation.hex or self.prefix:
            return f"{self.prefix}{unsigned(value):0{self.digits}x}"
        return str(unsigned(value) if self.is_unsigned else value)
