"""Which of a table's columns are the arguments, the result and the arrays' final contents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Signature
from tensor_computer.tasks.readers.cells import Notation, is_value
from tensor_computer.tasks.readers.examples import Layout, Names
from tensor_computer.tasks.readers.table import NUMBERED, SAMPLE, Table, numbered_run
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

Field: TypeAlias = tuple[int, ...]  # one column, or a run of them that holds an array


@dataclass
class Column:
    """A field, read."""

    field: Field
    label: str
    cells: list[str]
    notation: Notation
    values: list[Any]
    setting: Callable[[str], str]
    stated: bool  # whether a setting gave its base


class Fields(NamedTuple):
    """Where a case's parts are. A table that names neither kind of output has them last, among `outputs`."""

    arguments: list[Field]
    outputs: list[Field]
    notes: list[str]


def named(table: Table, names: Names) -> list[Field]:
    """The fields that a setting names."""
    fields = []
    for name in [] if names is None else [names] if isinstance(names, str | int) else names:
        first, dots, last = (str(name), "", "") if name in table.names else str(name).partition("..")
        start, stop = _column(table, first), _column(table, last if dots else first)
        step = 1 if start <= stop else -1
        fields.append(tuple(range(start, stop + step, step)))
    return fields


def name_of(table: Table, field: Field) -> str:
    """A column's name, or the stem of a run's; empty where there is none."""
    names = [table.names[column] for column in field]
    if len(field) == 1:
        return names[0]
    return stem[1] if (stem := NUMBERED.fullmatch(names[0])) and numbered_run(names) == len(names) else ""


def label_of(table: Table, field: Field) -> str:
    """A field as messages name it."""
    first, last = (f'"{table.names[c]:.40}"' if table.names[c] else str(c + 1) for c in (field[0], field[-1]))
    return " ".join((f"column {first}" if len(field) == 1 else f"columns {first} to {last}").split())


def choose_fields(table: Table, layout: Layout, expected: Signature | None) -> Fields:
    """The fields that the layout names, and the likeliest for the rest. `expected` is a program's signature."""
    arguments, outputs = named(table, layout.arguments), named(table, layout.result) + named(table, layout.after)
    taken = {column for field in arguments + outputs for column in field}
    if len(taken) < sum(map(len, arguments + outputs)):
        raise UserError(f"{table.source}: the settings name one column twice.")
    free, notes = _usable(table, taken, expected)
    if expected is None and not outputs:
        _check_no_labels(table, max([*free, *taken], default=-1) + 1)
    runs = _runs(table, free)
    if expected is not None and not arguments:
        arguments = _by_name(table, runs, expected) or _by_position(table, free, runs, expected, bool(outputs))
        free = [column for column in free if not any(column in field for field in arguments)]
        runs = _runs(table, free)
        by_name: list[Field] = [(c,) for c in free if _same(table.names[c], expected.result)]
        outputs = outputs or by_name[-1:]
        free = [column for column in free if (column,) not in outputs]
    if not outputs and free:
        lengths = [len(field) for field in arguments + runs[:-1]]
        mirrors = len(runs[-1]) in lengths and len(free) + len(taken) > ARGUMENT_REGISTERS + 1
        outputs = [runs[-1] if mirrors or (expected and expected.result is None) else (free[-1],)]
        free = free[: -len(outputs[0])]
    if not arguments:
        arguments, free = _grouped(table, free, [*map(len, outputs)]), []
    if free:
        notes.append(f"Not used: {', '.join(label_of(table, run) for run in _runs(table, free))}.")
    return Fields(arguments, outputs, notes)


def _column(table: Table, name: str) -> int:
    found = [column for column, known in enumerate(table.names) if known == name]
    found = found or [column for column, known in enumerate(table.names) if _same(known, name)]
    if len(found) > 1:
        raise UserError(f'{table.source}: several columns are named "{name}". Give a number instead, counting from 1.')
    if not found and not (name.isdecimal() and 1 <= int(name) <= len(table.names)):
        known = suggestion(name, table.names) if any(table.names) else f"Give a number from 1 to {len(table.names)}."
        raise UserError(f'{table.source}: there is no column "{name}". {known}')
    return found[0] if found else int(name) - 1


def _same(name: str, other: str | None) -> bool:
    return bool(name) and other is not None and name.casefold() == other.casefold()


def _usable(table: Table, taken: set[int], expected: Signature | None) -> tuple[list[int], list[str]]:
    """The columns that no setting names, less the row labels and those of text."""
    free, notes = [], []
    for column in range(len(table.names)):
        if column in taken:
            continue
        filled = [row[column] for row in table.rows[:SAMPLE] if row[column].strip()]
        if column == 0 and table.has_index:
            notes.append("The first column has no name, so it is taken for row numbers and left out.")
        elif filled and not any(is_value(row[column]) for row in table.rows):
            notes.append(f"There are no numbers in {label_of(table, (column,))}, so it is left out.")
        elif table.names[column] or expected or any(row[column].strip() for row in table.rows):
            free.append(column)
    return free, notes


def _check_no_labels(table: Table, first: int) -> None:
    """Refuse a last column of a few recurring words. Unlike a comment, it could be meant as the result."""
    for column in range(first, len(table.names)):
        cells = [row[column].strip() for row in table.rows[:SAMPLE]]
        if all(cells) and 1 < len(set(cells)) <= len(cells) // 2:
            raise UserError(
                f"{table.source}, line {table.lines[0]}, {label_of(table, (column,))}: "
                f'"{cells[0]:.40}" is not a number. If this is the result, number its labels; if not, name the result '
                "with task.result=COLUMN."
            )


def _runs(table: Table, columns: list[int]) -> list[Field]:
    """The columns, with those whose names count upward joined."""
    names, runs, at = [table.names[column] for column in columns], [], 0
    while at < len(columns):
        length = numbered_run(names, at)
        runs.append(tuple(columns[at : at + length]))
        at += length
    return runs


def _grouped(table: Table, columns: list[int], output_lengths: Sequence[int] = ()) -> list[Field]:
    """One argument for each column, unless the registers run out or an output mirrors a run; then arrays."""
    runs = _runs(table, columns)
    if len(columns) <= ARGUMENT_REGISTERS and not any(len(run) > 2 and len(run) in output_lengths for run in runs):
        return [(column,) for column in columns]
    return runs if sum(1 + (len(run) > 1) for run in runs) <= ARGUMENT_REGISTERS else [tuple(columns)]


def _by_name(table: Table, runs: list[Field], expected: Signature) -> list[Field]:
    choices = [run[:-1] if len(run) > 1 and _same(table.names[run[-1]], expected.result) else run for run in runs]
    choices += [(column,) for run in runs for column in run]
    found = [next((f for f in choices if _same(name_of(table, f), name)), ()) for name, _ in expected.arguments]
    return found if all(found) and len(set(found)) == len(found) else []


def _by_position(
    table: Table, free: list[int], runs: list[Field], expected: Signature, has_output: bool
) -> list[Field]:
    inputs = free if has_output else free[:-1]
    choices: list[list[Field]] = [[(column,) for column in columns] for columns in (free, inputs)]
    choices += [runs[:-1], _grouped(table, inputs), [tuple(inputs)]] if expected.arrays else []
    known = {name.casefold() for name, _ in expected.arguments} | {(expected.result or "").casefold()}
    for fields in choices:
        pairs = zip(fields, expected.arguments, strict=False)
        misplaced = any(name_of(table, f).casefold() in known - {"", name.casefold()} for f, (name, _) in pairs)
        if len(fields) == len(expected.arguments) and all(fields) and not misplaced:
            return fields
    raise UserError(
        f"{table.source}: the columns do not fit the program, which takes {expected}. Name them as it does."
    )
