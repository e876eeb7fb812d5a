"""Which of a table's columns are the arguments, the results and the arrays' final contents."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tensor_computer.isa.calling import ARGUMENT_REGISTERS
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.values import folded
from tensor_computer.tasks.readers.cells import is_data
from tensor_computer.tasks.readers.examples import Layout, Names
from tensor_computer.tasks.readers.table import NUMBERED, SAMPLE, Table, numbered_run
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

Field: TypeAlias = tuple[int, ...]  # one column, or a run of them that holds an array; empty if the table lacks it

ELEMENT = re.compile(r"\s*(?:[-+−]?(?:0x)?(?:[0-9a-f]{1,8}|\d+(?:\.0*)?))?\s*", re.IGNORECASE)
REMARKS = re.compile(r"(?:comment|note|remark|memo)s?", re.IGNORECASE)


class Fields(NamedTuple):
    """Where an example's parts are. For a program, there is a field for each of its arguments and results."""

    arguments: list[Field]
    outputs: list[Field]
    notes: list[str]


def named(names: Sequence[str], setting: Names, source: str) -> list[Field]:
    """The fields that a setting names."""
    fields = []
    for name in [] if setting is None else [setting] if isinstance(setting, str | int) else setting:
        first, dots, last = (str(name), "", "") if name in names else str(name).partition("..")
        start, stop = _column(names, first, source), _column(names, last if dots else first, source)
        step = 1 if start <= stop else -1
        fields.append(tuple(range(start, stop + step, step)))
    return fields


def name_of(table: Table, field: Field) -> str:
    """A column's name, or the stem of a run's; empty where there is none."""
    names = [table.names[column] for column in field]
    if len(field) <= 1:
        return "".join(names)
    return stem[1] if (stem := NUMBERED.fullmatch(names[0])) and numbered_run(names) == len(names) else ""


def label_of(table: Table, field: Field) -> str:
    """A field as messages name it."""
    first, last = (f'"{table.names[c]:.40}"' if table.names[c] else str(c + 1) for c in (field[0], field[-1]))
    return f"column {first}" if len(field) == 1 else f"columns {first} to {last}"


def choose_fields(table: Table, layout: Layout, expected: Schema | None) -> Fields:
    """The fields that the layout names, and the likeliest for the rest."""
    arguments, results, after = (
        named(table.names, s, table.title) for s in (layout.arguments, layout.result, layout.after)
    )
    outputs = results + after
    taken = [column for field in arguments + outputs for column in field]
    if len(set(taken)) < len(taken):
        raise UserError(f"{table.title}: the settings name one column twice.")
    free, notes = [column for column in range(len(table.names)) if column not in set(taken)], []
    if table.has_index and 0 in free:
        notes.append("The first column has no name, so it is taken for row numbers and left out.")
        free.remove(0)
    if expected is not None:
        arguments, outputs = _for_program(table, free, arguments, outputs, expected)
    else:
        arguments, outputs = _for_learning(table, free, arguments, outputs)
    used = {column for field in arguments + outputs for column in field}
    unused = [column for column in free if column not in used and (table.names[column] or _is_filled(table, column))]
    if unused and expected is None:
        notes.append(f"Not used: {', '.join(label_of(table, run) for run in _runs(table, unused))}.")
    return Fields(arguments, outputs, notes)


def _for_learning(
    table: Table, free: list[int], arguments: list[Field], outputs: list[Field]
) -> tuple[list[Field], list[Field]]:
    free = [column for column in free if table.names[column] or _is_filled(table, column)]
    while not outputs and len(free) + len(arguments) > 2 and free and _holds_remarks(table, free[-1]):
        free = free[:-1]
    if not outputs and free:
        runs = _runs(table, free)
        mirrors = len(runs[-1]) in map(len, arguments + runs[:-1])
        is_wide = len(free) + sum(map(len, arguments)) > ARGUMENT_REGISTERS + 1
        outputs = [runs[-1] if mirrors and is_wide else (free[-1],)]
        free = free[: -len(outputs[0])]
    if not arguments:
        arguments = _grouped(table, free, [*map(len, outputs)])
        arguments = [field for field in arguments if _is_filled(table, field[0])] or arguments
    return arguments, outputs


def _for_program(
    table: Table, free: list[int], arguments: list[Field], outputs: list[Field], expected: Schema
) -> tuple[list[Field], list[Field]]:
    if not arguments:
        arguments = _by_name(table, free, expected.arguments, expected.results)
        if not all(field or column.ignored for field, column in zip(arguments, expected.arguments, strict=True)):
            arguments = _by_position(table, free, expected, bool(outputs))
    if len(arguments) != len(expected.arguments) or len(outputs) > len(expected.results):
        raise UserError(f"{table.title}: the settings do not fit the program, which takes {expected}.")
    free = [column for column in free if not any(column in field for field in arguments)]
    if not outputs:
        outputs = _by_name(table, free, expected.results, ())
    if not any(outputs):
        last = max((field[-1] for field in arguments if field), default=-1)
        free = [column for column in free if column > last and not _holds_remarks(table, column)]
        results = [column for column in expected.results if column.replaces is None] or expected.results[:1]
        in_runs = any(column.depth or column.notation.packed for column in results)
        rest: list[Field] = _runs(table, free) if in_runs else [(column,) for column in free]
        outputs = rest[-len(results) :] if len(rest) >= len(results) else []
    return arguments, outputs + [()] * (len(expected.results) - len(outputs))


def _column(names: Sequence[str], name: str, source: str) -> int:
    found = [column for column, known in enumerate(names) if known == name]
    found = found or [column for column, known in enumerate(names) if _same(known, name)]
    if len(found) > 1:
        raise UserError(f'{source}: several columns are named "{name}". Give a number instead, counting from 1.')
    if not found and not (name.isdecimal() and 1 <= int(name) <= len(names)):
        known = suggestion(name, names) if any(names) else f"Give a number from 1 to {len(names)}."
        raise UserError(f'{source}: there is no column "{name}". {known}')
    return found[0] if found else int(name) - 1


def _same(name: str, other: str) -> bool:
    return bool(name) and folded(name.replace("_", " ")) == folded(other.replace("_", " "))


def _is_filled(table: Table, column: int) -> bool:
    return any(row[column].strip() for row in table.rows)


def _holds_remarks(table: Table, column: int) -> bool:
    """Whether a column is named as comments are and holds no numbers, or is mostly blank with no word twice."""
    cells = [row[column].strip() for row in table.rows[:SAMPLE]]
    filled = [*filter(None, cells)]
    if 2 * sum(map(is_data, filled)) > len(filled):
        return False
    is_sparse = 1 < len(set(filled)) == len(filled) < len(cells) / 2 and " " in "".join(filled)
    return bool(REMARKS.fullmatch(table.names[column])) or is_sparse


def _holds_elements(table: Table, columns: Sequence[int]) -> bool:
    """Whether the columns hold integers, as an array's would."""
    cells = [row[column] for row in table.rows[:8] for column in columns]
    return all(map(ELEMENT.fullmatch, cells)) and not any(len(cell) == 1 and cell.isupper() for cell in cells)


def _runs(table: Table, columns: list[int]) -> list[Field]:
    """The columns, with those of integers joined where their names count upward."""
    names, runs, at = [table.names[column] for column in columns], list[Field](), 0
    while at < len(columns):
        run = columns[at : at + numbered_run(names, at)]
        runs += [tuple(run)] if len(run) == 1 or _holds_elements(table, run) else [(column,) for column in run]
        at += len(run)
    return runs


def _grouped(table: Table, columns: list[int], output_lengths: Sequence[int] = ()) -> list[Field]:
    """One argument a column. Among more than four, integers are arrays if they are numbered or have no header."""
    runs = _runs(table, columns)
    if len(columns) <= ARGUMENT_REGISTERS and not any(len(run) > 2 and len(run) in output_lengths for run in runs):
        return [(column,) for column in columns]
    if not any(table.names) and _holds_elements(table, columns):
        return [tuple(columns)]
    return [field for run in runs for field in ([run] if len(run) > 2 else [(column,) for column in run])]


def _by_name(table: Table, free: list[int], wanted: Sequence[Column], others: Sequence[Column]) -> list[Field]:
    free = [column for column in free if not any(table.names[column] == other.name for other in others)]
    choices, found = [*_runs(table, free), *((column,) for column in free)], list[Field]()
    for column in wanted:
        unused = [field for field in choices if field not in found]
        alike = [field for field in unused if _same(name_of(table, field), column.name)]
        found.append(min(alike, key=lambda field: name_of(table, field) != column.name, default=()))
    return found


def _by_position(table: Table, free: list[int], expected: Schema, has_outputs: bool) -> list[Field]:
    results = 0 if has_outputs else max(1, sum(column.replaces is None for column in expected.results))
    inputs = free[: len(free) - results]
    choices: list[list[Field]] = [[(column,) for column in columns] for columns in (free, inputs)]
    if any(column.depth for column in expected.arguments):
        choices += [_runs(table, free)[:-1], _grouped(table, inputs), [tuple(inputs)]]
    known = {column.name.casefold() for column in expected.arguments + expected.results}
    for fields in choices:
        pairs = zip(fields, expected.arguments, strict=False)
        misplaced = any(name_of(table, f).casefold() in known - {"", c.name.casefold()} for f, c in pairs)
        if len(fields) == len(expected.arguments) and all(fields) and not misplaced:
            return fields
    needed = ", ".join(f'"{column.name:.40}"' for column in expected.arguments if not column.ignored)
    raise UserError(f"{table.title}: the columns do not fit the program, which takes {needed}. Name them as it does.")
