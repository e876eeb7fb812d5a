"""Examples from JSON Lines, or from the same records in Python.

{"args": [[3, 1, 2], 5], "result": 1, "after": [[1, 2, 3]]}
{"kg": 4, "tier": "Gold", "fee": 4.35}
"""

import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.values import is_list, to_json
from tensor_computer.tasks.dataset import key_of, place_of
from tensor_computer.tasks.readers.columns import named
from tensor_computer.tasks.readers.examples import (
    Answers,
    CellError,
    Examples,
    Expected,
    Layout,
    Series,
    Stated,
    as_learned,
    assembled,
    check_counts,
    default_names,
    fewer_places,
    stated_type,
    without_blanks,
)
from tensor_computer.tasks.readers.inference import refined, series_of
from train_harness.errors import UserError

KEYS = {"args", "result", "results", "after"}
SHAPE = 'An example looks like {"args": [[3, 1, 2], 5], "result": 1}.'
TABLE_SETTINGS = ("after", "hex", "decimal", "arrays", "digits", "header", "dates", "decimal_mark", "sheet")


@dataclass
class Records:
    """Examples as columns of JSON or Python values. A name is empty where the records give none."""

    source: str
    lines: list[int]
    names: list[str]  # of the arguments, then of the results
    arguments: list[Sequence[Any]]
    results: list[Sequence[Any]]
    after: list[Any]  # for each row, its lists' final contents; None if they stay, and () if they are left open
    notes: list[str]

    def error(self, row: int, message: object) -> UserError:
        """An error that names the row."""
        return UserError(f"{place_of(self.source, self.lines[row]) or 'Among the results of the calls'}: {message}")


def examples_from_json(text: str, source: str, layout: Layout, expected: Expected | None = None) -> Examples:
    """The examples in JSON Lines, in objects that span several lines, or in one JSON array of objects."""
    lines, objects = _objects(io.StringIO(text, newline=None).read(), source)
    if not objects:
        raise UserError(f"{source}, line 1: the file is empty. {SHAPE}")
    return _examples(objects, lines, source, layout, expected, ())


def examples_from_rows(rows: Iterable[Any], layout: Layout, names: Sequence[str] = ()) -> Examples:
    """The examples in Python rows. Each is a record, or the arguments followed by the result."""
    objects = list(rows)
    if not objects:
        raise UserError("There are no rows.")
    return _examples(objects, [*range(1, len(objects) + 1)], "", layout, None, names)


def typed(records: Records, stated: Sequence[Stated], bits: int | None) -> tuple[Schema, list[Row]]:
    """Records for learning, in the types that they show. `stated` is for the arguments, then the results."""
    count, given = len(records.arguments), records.arguments + records.results
    columns = [_series(records, *parts) for parts in zip(records.names, given, stated, strict=True)]
    columns = [fewer_places(series, records.notes) for series in _refined(columns, stated, count)]
    arguments = [*map(without_blanks, columns[:count])]
    results = []
    for at, (column, values) in enumerate(columns[count:], 1):
        name = column.name or ("result" if len(records.results) == 1 else f"result{at}")
        results.append(Series(replace(column, name=name), values))
    finals = _final_contents(records, arguments, None)
    results += [s for s in finals if s.values != arguments[s.column.replaces or 0].values] or (
        [] if results else finals
    )
    check_counts(len(arguments), len(results), place_of(records.source, records.lines[0]) or "The function")
    return assembled(arguments, results, records.lines, records.source, bits, infer=True)


def _objects(text: str, source: str) -> tuple[list[int], list[Any]]:
    """Each object, and the line on which it begins. In an array on one line, they are counted instead."""
    decoder, gap = json.JSONDecoder(), re.compile(r"(?:[\s,\ufeff]+|(?://|#|```).*)*+")
    wrapped = re.match(r"\s*\[(?=\s*\{)", text)
    lines, objects, line, start, at = [], [], 1, 0, wrapped.end() if wrapped else 0
    text = text.rstrip().removesuffix("]") if wrapped else text
    while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, at), at
        try:
            found, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise UserError(f"{source}, line {line}: not JSON: {error.msg}. {SHAPE}") from None
        except (RecursionError, ValueError):
            raise UserError(f"{source}, line {line}: nested too deeply, or with a number far beyond 64 bits.") from None
        lines.append(line)
        objects.append(found)
    return lines if len(set(lines)) == len(lines) else [*range(1, len(lines) + 1)], objects


def _examples(
    objects: list[Any], lines: list[int], source: str, layout: Layout, expected: Expected | None, names: Sequence[str]
) -> Examples:
    if idle := [name for name in TABLE_SETTINGS if getattr(layout, name) is not None]:
        raise UserError(
            f"{source or 'The rows'}: {layout.setting(idle[0], '...')} is for a table's cells, not for JSON."
        )
    records = Records(source, lines, [], [], [], [None] * len(lines), [])
    is_flat = isinstance(objects[0], Mapping) and "args" not in objects[0]
    if is_flat:
        _gather_by_key(records, objects, layout, expected)
    else:
        if layout.arguments is not None or layout.result is not None:
            raise UserError(f"{source or 'The rows'}: these examples have no columns for the settings to choose.")
        objects = _as_records(records, objects)
        _gather(records, objects, expected)
    if names:
        count = len(records.arguments)
        if len(names) - count not in (0, max(1, len(records.results))):
            raise UserError(f"There are {len(names)} names for {count} arguments and the result.")
        records.names[: len(names)] = [*map(str, names)][: len(records.names)]
    if expected:
        schema, rows = _for_program(records, expected)
    else:
        schema, rows = typed(records, _stated(records, layout), layout.bits)
    if not schema.results:
        raise records.error(0, f'no example has a "result" or an "after". {SHAPE}')
    keys = records.names[len(records.arguments) :] if is_flat else None
    return Examples(schema, rows, records.notes, source, partial(_completed, objects, keys, schema, rows))


def _as_records(records: Records, rows: list[Any]) -> list[Any]:
    """Records in place of rows that end in their result. One as long as the only list argument is its final state."""
    if all(isinstance(row, dict) for row in rows):
        return rows
    for at, row in enumerate(rows):
        if not isinstance(row, Mapping) and not (is_list(row) and len(row) >= 2):
            raise records.error(at, f"not an example. {SHAPE}")
    split = [row if isinstance(row, Mapping) else {"args": [*row][:-1], "result": [*row][-1]} for row in rows]
    for row in split:
        lists = [*filter(is_list, row["args"])] if is_list(row.get("result")) and is_list(row.get("args")) else []
        if [*map(len, lists)] != [len(row["result"]) if lists else None]:
            return split
        if not all(hasattr(item, "__index__") and not isinstance(item, bool) for item in (*lists[0], *row["result"])):
            return split
    return [{"args": row["args"], "after": [row["result"]]} for row in split]


def _gather(records: Records, objects: list[Any], expected: Expected | None) -> None:
    """From records that have `args`, which may be an object of named arguments."""
    first = objects[0].get("args")
    names = [*first] if isinstance(first, Mapping) else []
    if names and expected and set(names) == {column.name for column in expected.schema.arguments}:
        names = [column.name for column in expected.schema.arguments]
    given, wanted, keys = [], [], set[str]()
    for at, record in enumerate(objects):
        arguments, result, results = record.get("args"), record.get("result"), record.get("results")
        if names and isinstance(arguments, Mapping) and arguments.keys() == set(names):
            arguments = [arguments[name] for name in names]
        if type(arguments) is not list and not is_list(arguments):
            raise records.error(at, f'"args" must list the arguments. {SHAPE}')
        if results is not None and (result is not None or not is_list(results)):
            raise records.error(at, '"results" lists several results, in place of "result".')
        given.append(arguments)
        wanted.append(results if result is None else (result,))
        if "after" in record or (expected and wanted[-1] is None):
            records.after[at] = () if record.get("after") is None else record["after"]
        keys.update(record)
    count = next((len(results) for results in wanted if results is not None), 0)
    for part, length, what in ((given, len(given[0]), "arguments"), (wanted, count, "results")):
        for at, row in enumerate(part):
            if row is not None and len(row) != length:
                raise records.error(at, f"the {what} differ in number from those of the first example.")
    check_counts(len(given[0]), count, place_of(records.source, records.lines[0]))
    if not len(given[0]):
        raise records.error(0, f"an example needs an argument. {SHAPE}")
    records.arguments = [*zip(*given, strict=True)]
    records.results = [*zip(*([None] * count if results is None else results for results in wanted), strict=True)]
    records.names = [*map(str, names or [""] * len(given[0])), *[""] * count]
    records.notes += [f'The key "{key!s:.40}" is not used.' for key in sorted(keys - KEYS, key=str)[:3]]


def _gather_by_key(records: Records, objects: list[Any], layout: Layout, expected: Expected | None) -> None:
    """From records with a key for each column, the result's being the last."""
    for at, record in enumerate(objects):
        if not isinstance(record, Mapping):
            raise records.error(at, f"not an example. {SHAPE}")
    keys = [*{key: None for record in objects for key in record}]
    arguments, results = (
        [keys[at] for field in named([*map(str, keys)], setting, records.source or "The rows") for at in field]
        for setting in (layout.arguments, layout.result)
    )
    if expected:
        arguments = arguments or [column.name for column in expected.schema.arguments]
        results = results or [column.name for column in expected.schema.results if column.replaces is None]
        for key, column in zip(arguments, expected.schema.arguments, strict=False):
            if key not in keys and not column.ignored:
                raise records.error(0, f'there is no "args", and no key for the argument "{key:.40}".')
    results = (
        results or [key for key in keys if key in ("result", "output")] or [k for k in keys if k not in arguments][-1:]
    )
    arguments = arguments or [key for key in keys if key not in results]
    if not (arguments and results):
        raise records.error(0, f"an example needs an argument and a result. {SHAPE}")
    advice = f" Choose among the keys with {layout.setting('arguments', '[...]')}."
    check_counts(len(arguments), len(results), records.source or "The rows", advice)
    records.names = [*map(str, arguments + results)]
    records.arguments = [[record.get(key) for record in objects] for key in arguments]
    records.results = [[record.get(key) for record in objects] for key in results]


def _stated(records: Records, layout: Layout) -> list[Stated]:
    names = records.names
    if len(records.results) == 1 and not names[-1]:
        names = [*names[:-1], "result"]
    stated = [Stated()] * len(names)
    for key, name in (layout.types or {}).items():
        stated[named(names, key, records.source or "The rows")[0][0]] = stated_type(name)
    return stated


def _series(records: Records, name: str, values: Sequence[Any], stated: Stated) -> Series:
    try:
        return series_of(name, values, stated)
    except CellError as error:
        raise records.error(error.row, error) from None


def _refined(columns: list[Series], stated: Sequence[Stated], count: int) -> list[Series]:
    """Dates and categories, unless a result is other text: that could be made of the arguments' characters."""
    if not any(series.column.kind == "text" for series in columns):
        return columns
    distinct = len({key_of(row) for row in zip(*(series.values for series in columns[:count]), strict=True)})
    better = [s if own.kind else refined(s, distinct) for s, own in zip(columns, stated, strict=True)]
    return columns if any(series.column.kind == "text" for series in better[count:]) else better


def _final_contents(records: Records, arguments: list[Series], expected: Schema | None) -> list[Series]:
    """A column for each list argument, if any record has `after` or a program is expected."""
    lists = [at for at, series in enumerate(arguments) if series.column.depth]
    if expected is None and not any(after is not None and after != () for after in records.after):
        return []
    for row, after in enumerate(records.after):
        if after is not None and after != () and not (is_list(after) and len(after) == len(lists)):
            raise records.error(row, '"after" must list the final contents of each array argument.')
    finals, names = [], default_names([series.column for series in arguments])
    for number, at in enumerate(lists):
        column, before = arguments[at]
        given = [None if after is None or after == () else after[number] for after in records.after]
        values = _series(records, "", given, as_learned(column)).values
        values = [old if after is None else new for old, new, after in zip(before, values, records.after, strict=True)]
        finals.append(Series(replace(column, name=f"{names[at].name} after", replaces=at), values))
    return finals


def _for_program(records: Records, expected: Expected) -> tuple[Schema, list[Row]]:
    schema, count = expected.schema, len(records.lines)
    returned = [column for column in schema.results if column.replaces is None]
    if len(records.arguments) != len(schema.arguments):
        raise records.error(0, f"there are {len(records.arguments)} arguments, and the program takes {schema}.")
    if records.results and len(records.results) != len(returned):
        raise records.error(0, f"there are {len(records.results)} results, and the program returns {len(returned)}.")
    arguments = []
    for column, given in zip(schema.arguments, records.arguments, strict=True):
        is_read = column.depth or not column.ignored
        values = _series(records, "", given, as_learned(column)).values if is_read else [None] * count
        arguments.append(without_blanks(Series(column, values)))
    pairs = zip(returned, records.results or [[None] * count] * len(returned), strict=True)
    results = [_series(records, "", given, as_learned(column)) for column, given in pairs]
    results += _final_contents(records, arguments, schema)
    return assembled(arguments, results, records.lines, records.source, schema.bits, infer=False)


def _completed(objects: list[Any], keys: list[str] | None, schema: Schema, rows: list[Row], answers: Answers) -> str:
    lines = []
    for at, record in enumerate(objects):
        if at in answers:
            record = {**record, **_filled(record, keys, schema.results, rows[at], answers[at])}
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return "".join(lines)


def _filled(record: Any, keys: list[str] | None, columns: Sequence[Column], row: Row, answer: Any) -> dict[str, Any]:
    pairs = [*zip(answer, columns, strict=True)]
    returned = [to_json(value, column) for value, column in pairs if column.replaces is None]
    finals = [(value, column) for value, column in pairs if column.replaces is not None]
    if keys is not None:
        return dict(zip(keys, returned, strict=False))
    filled: dict[str, Any] = {}
    if returned:
        filled = {"result": returned[0]} if len(returned) == 1 and "results" not in record else {"results": returned}
    if "after" in record or not returned or any(value != row.arguments[c.replaces or 0] for value, c in finals):
        filled["after"] = [to_json(*pair) for pair in finals]
    return filled
