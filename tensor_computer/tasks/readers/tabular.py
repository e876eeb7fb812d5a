"""Examples from a table: one column for each argument, and the result last."""

from functools import partial
from itertools import repeat

from tensor_computer.isa.calling import Argument, Signature, as_word
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.tasks.readers.cells import CellError, Notation, is_padded, notation_of, read_cells
from tensor_computer.tasks.readers.columns import Column, Field, choose_fields, label_of, name_of, named
from tensor_computer.tasks.readers.completion import completed
from tensor_computer.tasks.readers.examples import Examples, Layout, default_names
from tensor_computer.tasks.readers.table import Table, read_table
from tensor_computer.tasks.task import Case
from train_harness.errors import UserError


def examples_from_table(text: str, source: str, layout: Layout, expected: Signature | None = None) -> Examples:
    """The examples in a table's text. With a program's signature as `expected`, the outputs may be missing."""
    one_column = expected is not None and text.lstrip()[:256].splitlines()[:1] == [a.name for a in expected.arguments]
    table = read_table(text, source, layout.header, spaces=not one_column)
    fields = choose_fields(table, layout, expected)
    if expected is None and not (fields.arguments and fields.outputs):
        raise UserError(f"{source}, line {table.lines[0]}: an example needs an argument and a result, in two columns.")
    arrays = [argument.is_array for argument in expected.arguments] if expected else []
    arguments = [_read(table, layout, field, any(arrays[at : at + 1])) for at, field in enumerate(fields.arguments)]
    outputs = [_read(table, layout, field, False) for field in fields.outputs]
    any_hex = any(column.notation.hex for column in arguments + outputs)
    notes = table.notes + fields.notes + _notation_notes(table, arguments + outputs, any_hex)
    for column in arguments:
        if not column.notation.array and None in column.values:
            raise _error(table, column.label, column.values.index(None), "the cell is empty. Only a result may be.")
    inputs = [column for column in arguments if column.notation.array]
    result, after = _sort_outputs(table, layout, inputs, outputs, expected, notes)
    names = default_names([bool(column.notation.array) for column in arguments])
    signature = Signature(
        tuple(
            Argument(name_of(table, c.field) or name, bool(c.notation.array))
            for c, name in zip(arguments, names, strict=True)
        ),
        (name_of(table, result.field) or "result") if result else None,
    )
    open_arrays = {
        row
        for before, column in zip(inputs, after, strict=False)
        for row, (old, new) in enumerate(zip(before.values, column.values, strict=True))
        if old and not new
    }
    if expected and not outputs:
        open_arrays = set(range(len(table.rows)))
    finals = zip(*(column.values for column in after or inputs), strict=True) if inputs else repeat(())
    given = zip(*(column.values for column in arguments), strict=True)
    places = (f"{source}, line {line}" for line in table.lines)
    cases = [*map(Case._make, zip(given, result.values if result else repeat(None), finals, places, strict=False))]
    return Examples(signature, cases, open_arrays, notes, partial(completed, table, result, after, expected, any_hex))


def _error(table: Table, label: str, row: int, message: object) -> UserError:
    return UserError(f"{table.source}, line {table.lines[row]}, {label}: {message}")


def _read(table: Table, layout: Layout, field: Field, is_array: bool) -> Column:
    def states(setting: str) -> bool:
        return any(field[0] in other for other in named(table, getattr(layout, setting)))

    def setting(name: str) -> str:
        column = table.names[field[0]]
        return layout.spelling.format(name, column if column.isascii() and column.isidentifier() else field[0] + 1)

    label = label_of(table, field)
    cells = [row[field[0]].strip() for row in table.rows] if len(field) == 1 else _joined(table, field)
    base = True if states("hex") else False if states("decimal") else None
    stated = Notation(base, is_array or len(field) > 1 or states("arrays") or None, states("digits"))
    try:
        notation = notation_of(cells, stated, setting)
        return Column(field, label, cells, notation, read_cells(cells, notation, setting), setting, base is not None)
    except CellError as error:
        raise _error(table, label, error.row, error) from None


def _joined(table: Table, field: Field) -> list[str]:
    """A run of columns as one cell for each row. Blanks at the end make a shorter array."""
    cells = []
    for at, row in enumerate(table.rows):
        parts = [row[column].strip() for column in field]
        cell = " ".join(parts).rstrip()
        count = len(cell.translate(str.maketrans(",;:", "   ")).split())
        if count != len(parts) - parts.count("") or not all(parts[:count]):
            raise _error(table, label_of(table, field), at, "each cell holds one element, with blanks only at the end.")
        cells.append(cell)
    return cells


def _notation_notes(table: Table, columns: list[Column], any_hex: bool) -> list[str]:
    notes = []
    for column in columns:
        if column.notation.hex:
            kind = "an array of hex numbers" if column.notation.array else "a hex number"
            notes.append(f"Each row has {kind} in {column.label}.")
        elif len(column.field) > 1:
            notes.append(f"Each row has an array in {column.label}.")
        elif any_hex and not (column.stated or column.notation.array) and is_padded(column.cells):
            for row, cell in enumerate(column.cells):
                if cell and int(cell) > 9:
                    settings = f"{column.setting('hex')} or {column.setting('decimal')}"
                    raise _error(
                        table, column.label, row, f'"{cell}" could be hex or decimal. Say which with {settings}.'
                    )
            column.notation = column.notation._replace(hex=True)  # it reads the same, and is filled in like the others
    return notes


def _sort_outputs(
    table: Table,
    layout: Layout,
    inputs: list[Column],
    outputs: list[Column],
    expected: Signature | None,
    notes: list[str],
) -> tuple[Column | None, list[Column]]:
    """The result's column, and those of the arrays' final contents."""
    after = [column for column in outputs if column.field in named(table, layout.after)]
    results = [column for column in outputs if column not in after]
    if len(results) > 1:
        raise UserError(f"{table.source}: a routine has one result, and the settings name {len(results)}.")
    if results and not after and layout.result is None and len(inputs) == 1:
        last = results[0]
        if expected.result is None if expected else last.notation.array and not _misfits(inputs[0], last):
            after, results = results, []
            notes.append(f"The array is to end as in {last.label}.")
    if after and len(after) != len(inputs):
        raise UserError(f"{table.source}: there are {len(inputs)} arrays, and final contents for {len(after)}.")
    for before, column in zip(inputs, after, strict=False):
        if not column.notation.array:
            column.values = [[] if value is None else [value] for value in column.values]
        if rows := _misfits(before, column):
            raise _error(table, column.label, rows[0], "an array changes in place, so it must keep its length.")
    if results and results[0].notation.array:
        _pack(table, results[0])
        notes.append(f"The bytes in {results[0].label} are one number, the first being the highest.")
    return (results[0] if results else None), after


def _misfits(before: Column, after: Column) -> list[int]:
    pairs = enumerate(zip(before.values, after.values, strict=True))
    return [row for row, (old, new) in pairs if new and len(old) != len(new)]


def _pack(table: Table, column: Column) -> None:
    width = max(map(len, column.values))
    for row, value in enumerate(column.values):
        if (
            width > WORD_BYTES
            or not all(0 <= byte <= 0xFF for byte in value)
            or (0 < len(value) < width and not column.notation.hex)
        ):
            cause = "a result is one number, up to four bytes, or an array as long as the array argument."
            raise _error(table, column.label, row, cause)
    column.values = [as_word(int.from_bytes(bytes(value))) if value else None for value in column.values]
