"""`run PROGRAM --args JSON`, for a program that knows the types of its arguments and results."""

import json
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from tensor_computer.commands.status import NoResultError
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import wrap
from tensor_computer.language.machine import run_rows
from tensor_computer.language.notation import to_text
from tensor_computer.language.passing import in_words
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.types import Value
from tensor_computer.language.values import from_json, to_json
from train_harness.errors import UserError


def run_typed(program: Program, schema: Schema, given: Sequence[Any], options: Namespace) -> int:
    """Print the results: as JSON Lines would hold them, or else as the program's table writes them."""
    if len(given) != len(schema.arguments):
        raise UserError(f"--args has {len(given)} arguments, and the program takes {len(schema.arguments)}: {schema}.")
    arguments = [_argument(value, column, schema) for value, column in zip(given, schema.arguments, strict=True)]
    results, steps, fault = run_rows(program, [arguments], options.max_steps)[0]
    if results is None:
        raise NoResultError(f"There is no result for these arguments: {fault}.")
    if options.json:
        print(json.dumps(_as_json(schema, arguments, results) | {"steps": steps}))
        return 0
    lines = [(column.name, to_text(value, column)) for value, column in zip(results, schema.results, strict=True)]
    for line in (*lines, ("steps", str(steps))):
        print(": ".join(text if text.isprintable() else repr(text) for text in line))
    return 0


def _argument(value: Any, column: Column, schema: Schema) -> Value:
    """A value as JSON gives it, or else a string as the program's table would hold it, such as "$10" or "4a"."""
    try:
        if isinstance(value, str) and (column.hexadecimal or not _is_json(value, column, schema)):
            value = _from_cell(value, column)
        return from_json(value, column, schema.bits)
    except UserError as error:
        raise UserError(f"--args, {column.name!r}: {error}") from None


def _is_json(text: str, column: Column, schema: Schema) -> bool:
    try:
        from_json(text, column, schema.bits)
    except UserError:
        return False
    return True


def _from_cell(text: str, column: Column) -> Any:
    from tensor_computer.tasks.readers.cells import ColumnReader, Habits
    from tensor_computer.tasks.readers.examples import Layout, as_learned

    (value,) = ColumnReader(column.name, column.name, Layout(), Habits()).read([text], as_learned(column)).values
    if value is None:
        raise UserError(f"{text!r:.40} is no value. Write null for a blank.")
    return to_json(value, column)


def _as_json(schema: Schema, arguments: Sequence[Value], results: Sequence[Value]) -> dict[str, Any]:
    """`result` is a list where there are several. `arrays` has the final contents of the list arguments."""
    words = in_words(schema)

    def shown(value: Value, column: Column) -> Any:
        if isinstance(value, list):
            return [shown(item, column) for item in value]
        is_word = words is not None and column.kind == "integer" and schema.bits == 32
        return wrap(value) if is_word else to_json(value, column)

    pairs = list(zip(results, schema.results, strict=True))
    returned = [shown(value, column) for value, column in pairs if column.replaces is None]
    places = words.places if words else [column.replaces for column in schema.results]
    given: dict[int | None, tuple[Any, Column]] = dict(enumerate(zip(arguments, schema.arguments, strict=True)))
    final = given | {
        at: (value, column)
        for at, (value, column) in zip(places, pairs, strict=True)
        if isinstance(value, list) and at is not None and (column.replaces == at or len(value) == len(given[at][0]))
    }
    arrays = [shown(*final[at]) for at, column in enumerate(schema.arguments) if column.depth]
    return {"result": returned[0] if len(returned) == 1 else returned or None, "arrays": arrays}
