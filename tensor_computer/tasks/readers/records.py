"""Examples from JSON Lines, or from the same records in Python.

{"args": [[3, 1, 2], 5], "result": 1, "after": [[1, 2, 3]]}
"""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

from tensor_computer.isa.calling import Argument, Signature, Value, is_array
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.tasks.readers.cells import word
from tensor_computer.tasks.readers.examples import Answers, Examples, default_names
from tensor_computer.tasks.task import Case
from train_harness.errors import UserError

KEYS = {"args", "result", "after"}
SHAPE = 'An example looks like {"args": [[3, 1, 2], 5], "result": 1}.'


def examples_from_json(text: str, source: str, expected: Signature | None = None) -> Examples:
    """The examples in JSON Lines, or in one JSON array of the same objects."""
    if text.lstrip().startswith("[") and text.lstrip()[1:].lstrip().startswith("{"):
        records = [(f"{source}, record {at}", record) for at, record in enumerate(_parsed(text, source, 1), 1)]
    else:
        lines = enumerate(io.StringIO(text, newline=None), 1)
        records = [(f"{source}, line {at}", _parsed(line.rstrip(), source, at)) for at, line in lines if line.strip()]
    if not records:
        raise UserError(f"{source}, line 1: the file is empty. {SHAPE}")
    return _examples(records, expected)


def examples_from_rows(rows: Iterable[Any]) -> Examples:
    """The examples in Python rows. Each is a record, or the arguments followed by the result."""
    records = [(f"row {at}", row) for at, row in enumerate(rows, 1)]
    if not records:
        raise UserError("There are no rows.")
    return _examples(records, None)


def _parsed(text: str, source: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{source}, line {line + error.lineno - 1}: not JSON: {error.msg}. {SHAPE}") from None
    except (RecursionError, ValueError):
        raise UserError(f"{source}, line {line}: nested too deeply, or with a number far beyond 32 bits.") from None


def _examples(rows: list[tuple[str, Any]], expected: Signature | None) -> Examples:
    records, cases, open_arrays, shape, unknown = [], list[Case](), set(), None, set[str]()
    for place, row in rows:
        try:
            record = row if type(row) is dict else _record(row)
            case = _case(record, place)
        except UserError as error:
            raise UserError(f"{place}: {error}") from None
        arrays = [type(argument) is list for argument in case.arguments]
        if arrays != (shape := arrays if shape is None else shape):
            raise UserError(f"{place}: the arguments differ in number or in kind from those of {rows[0][0]}.")
        if record.get("after") is None and ("after" in record or (expected and case.result is None)):
            open_arrays.add(len(cases))
        unknown.update(record)
        records.append(record)
        cases.append(case)
    has_result = any(case.result is not None for case in cases)
    if not (expected or has_result or "after" in unknown):
        raise UserError(f'{rows[0][0]}: no example has a "result" or an "after". {SHAPE}')
    arguments = map(Argument, default_names(shape or ()), shape or ())
    notes = [f'The key "{key!s:.40}" is not used.' for key in sorted(unknown - KEYS, key=str)[:3]]
    signature = Signature(tuple(arguments), "result" if has_result else None)
    return Examples(signature, cases, open_arrays, notes, partial(_completed, records, open_arrays))


def _record(row: Any) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return row
    if not is_array(row) or len(row) < 2:
        raise UserError(f"not an example. {SHAPE}")
    *arguments, last = row
    return {"args": arguments, "after": [last]} if is_array(last) else {"args": arguments, "result": last}


def _case(record: Mapping[str, Any], place: str) -> Case:
    given, result, after = record.get("args"), record.get("result"), record.get("after")
    if type(given) is not list and (given is None or not is_array(given)):
        raise UserError(f'"args" must list the arguments. {SHAPE}')
    arguments = tuple(map(_value, given))
    arrays: Sequence[Any] = [argument for argument in arguments if type(argument) is list]
    if after is not None:
        lengths = [*map(len, arrays)]
        arrays = [*map(_value, after)] if is_array(after) else [None]
        if [len(array) if type(array) is list else None for array in arrays] != lengths:
            raise UserError('"after" must list the final contents of each array argument, at the same length.')
    return Case(arguments, None if result is None else _word(result), tuple(arrays), place)


def _value(value: Any) -> Value:
    if type(value) is not list and (type(value) is int or not is_array(value)):
        return _word(value)
    values = list(value)
    if {*map(type, values)} == {int} and min(values) >= INT_MIN and max(values) <= INT_MAX:
        return values
    return [*map(_word, values)]


def _word(value: Any) -> int:
    if type(value) is int and INT_MIN <= value <= INT_MAX:
        return value
    if isinstance(value, int) and value.bit_length() > 128:
        raise UserError("a number does not fit in 32 bits.")
    if not isinstance(value, Real | str) and not hasattr(value, "item"):
        raise UserError(f"{'null' if value is None else repr(value):.40} stands where an integer should.")
    return word(str(value.item() if getattr(value, "ndim", None) == 0 else value))


def _completed(records: list[Mapping[str, Any]], open_arrays: set[int], answers: Answers) -> str:
    def lines() -> Iterator[str]:
        for at, record in enumerate(records):
            filled = dict(record)
            if (case := answers.get(at)) is not None:
                if case.result is not None and record.get("result") is None:
                    filled["result"] = case.result
                if at in open_arrays and (list(case.arrays) != case.inputs or case.result is None or "after" in record):
                    filled["after"] = case.arrays
            yield json.dumps(filled, ensure_ascii=False) + "\n"

    return "".join(lines())
