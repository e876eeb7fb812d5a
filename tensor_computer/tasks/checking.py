"""A program run on a file of new rows: which it gets right, and what it gives for those that have no result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Signature
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MIN, MASK, wrap
from tensor_computer.language import passing
from tensor_computer.language.machine import DEFAULT_STEPS, Outcome, run_rows
from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.stored import schema_of, with_schema
from tensor_computer.language.types import Value
from tensor_computer.language.values import blank, folded, leaves, mapped, to_json
from tensor_computer.tasks.dataset import place_of
from tensor_computer.tasks.readers.examples import Examples, Expected, Layout
from tensor_computer.tasks.readers.files import read_examples
from train_harness.errors import UserError

LISTED_FAILURES = 100


@dataclass
class Checked:
    """Every row has passed, has failed, or has answers for its blanks."""

    examples: Examples
    notes: list[str]
    passed: int = 0
    failed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)  # the `source` and the `cause` of the first few
    answers: dict[int, Sequence[Value]] = field(default_factory=dict)  # by the row's position

    def completed(self) -> str:
        """The file's text, with its blanks filled in."""
        return self.examples.completed(self.answers)

    def filled(self) -> list[dict[str, Any]]:
        """The answers as JSON: the `result`, or several `results`, and the `arrays` as they end."""
        schema, rows, _, source, _ = self.examples
        records = []
        for at, answer in self.answers.items():
            pairs = [(column.replaces, to_json(v, column)) for v, column in zip(answer, schema.results, strict=True)]
            returned = [value for replaces, value in pairs if replaces is None]
            arrays = {n: to_json(rows[at].arguments[n], c) for n, c in enumerate(schema.arguments) if c.depth}
            arrays |= {replaces: value for replaces, value in pairs if replaces is not None}
            results = {"results": returned} if len(returned) > 1 else {"result": next(iter(returned), None)}
            records.append({"source": place_of(source, rows[at].line), **results, "arrays": [*arrays.values()]})
        return records


def check_file(program: Program, path: str | Path, layout: Layout, max_steps: int | None = None) -> Checked:
    """Read the rows as the program's training rows were read, and run each on the exact machine."""
    stored = schema_of(program)
    schema = stored or (_schema_for(program.signature) if program.signature else None)
    examples = read_examples(path, layout, Expected(schema, remembers=stored is not None) if schema else None)
    outcomes = _typed(program, stored, examples, max_steps) if stored else _untyped(program, examples, max_steps)
    checked = Checked(examples, [*examples.notes, *(_new_labels(stored, examples) if stored else ())])
    columns = examples.schema.results
    for at, (row, (results, _, fault)) in enumerate(zip(examples.rows, outcomes, strict=True)):
        if results == row.results:
            checked.passed += 1
            continue
        cause = fault if results is None else _mismatch(row, results, columns, is_typed=stored is not None)
        if cause or results is None:
            checked.failed += 1
            if len(checked.failures) < LISTED_FAILURES:
                cause = (results is None and _fault(program, row, max_steps)) or cause
                checked.failures.append({"source": place_of(examples.source, row.line), "cause": cause})
        elif any(_is_open(*parts) for parts in zip(row.results, results, columns, strict=True)):
            checked.answers[at] = results
        else:
            checked.passed += 1
    return checked


def _schema_for(signature: Signature) -> Schema:
    """All that a program of words says of its types. It may change any of its arrays."""
    arguments = tuple(Column(name, depth=int(is_array)) for name, is_array in signature.arguments)
    finals = [Column(f"{c.name} after", depth=1, replaces=at) for at, c in enumerate(arguments) if c.depth]
    return Schema(arguments, (*([] if signature.result is None else [Column(signature.result)]), *finals))


def _typed(program: Program, stored: Schema, examples: Examples, max_steps: int | None) -> list[Outcome]:
    """Outcomes in the order of the examples' results. A list that the program does not replace stays as it was."""
    outcomes = run_rows(program, [row.arguments for row in examples.rows], max_steps)
    wanted, given = ([column.replaces for column in schema.results] for schema in (examples.schema, stored))
    if wanted == given:
        return outcomes

    def ordered(row: Row, results: tuple[Value, ...]) -> tuple[Value, ...]:
        returned = iter([value for value, replaces in zip(results, given, strict=True) if replaces is None])
        finals = dict(enumerate(row.arguments)) | dict(zip(given, results, strict=True))
        return tuple(next(returned) if replaces is None else finals[replaces] for replaces in wanted)

    pairs = zip(examples.rows, outcomes, strict=True)
    return [outcome._replace(results=outcome.results and ordered(row, outcome.results)) for row, outcome in pairs]


def _untyped(program: Program, examples: Examples, max_steps: int | None) -> list[Outcome]:
    """A word has no sign of its own, so each result takes that of its column."""
    schema, rows, _, source, _ = examples
    if passing.in_words(schema) is None:
        raise UserError(f"{source}: the rows hold {schema}, and the program takes only words in four registers.")
    for row in rows:
        for number in leaves([*row.arguments, *row.results]):
            if not INT_MIN <= (number or 0) <= MASK:
                raise UserError(f"{place_of(source, row.line)}: {number} does not fit in 32 bits.")
    arguments = [[mapped(lambda number: number & MASK, value) for value in row.arguments] for row in rows]
    outcomes = run_rows(with_schema(program, replace(schema, bits=32)), arguments, max_steps)
    signs = [int if column.unsigned or column.hexadecimal else wrap for column in schema.results]
    return [o._replace(results=o.results and tuple(map(mapped, signs, o.results))) for o in outcomes]


def _mismatch(row: Row, results: Sequence[Value], columns: Sequence[Column], is_typed: bool) -> str:
    for wanted, given, column in zip(row.results, results, columns, strict=True):
        if wanted is None or wanted == given or (not is_typed and mapped(wrap, wanted) == mapped(wrap, given)):
            continue
        if column.kind == "category" and column.notation.loose and folded(str(wanted)) == folded(str(given)):
            continue
        here, there = (repr(value) if isinstance(value, str) else to_text(value, column) for value in (wanted, given))
        which = f" for {column.name}" if sum(other.replaces is None for other in columns) > 1 else ""
        return f"expected {here:.60}{which}, but the program gives {there:.60}"
    return ""


def _is_open(wanted: "Value | None", given: Value, column: Column) -> bool:
    """Whether there is something to fill in. A table's blank cell already says "" or an empty list."""
    return wanted is None and not (given == blank(column) and column.blanks)


def _fault(program: Program, row: Row, max_steps: int | None) -> str:
    """The machine's own account of a fault in a program of words."""
    if passing.TYPED not in program.labels:
        try:
            run(program, *row.arguments, max_steps=DEFAULT_STEPS if max_steps is None else max_steps)
        except UserError as error:
            return str(error)
    return ""


def _new_labels(stored: Schema, examples: Examples) -> list[str]:
    notes = []
    for at, column in enumerate(stored.arguments):
        if column.kind == "category" and not (column.depth or column.ignored):
            labels = set(column.labels)
            if rows := [row for row in examples.rows if row.arguments[at] not in labels]:
                notes.append(
                    f'{place_of(examples.source, rows[0].line)}: "{rows[0].arguments[at]!s:.40}" is a "{column.name}" '
                    f"that the program never saw, so its result is a guess. Rows with such a label: {len(rows):,}."
                )
    return notes
