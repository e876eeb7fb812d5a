"""Examples from a table: one column for each argument, and the result last."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.language.schema import Column, Notation
from tensor_computer.language.values import blank
from tensor_computer.tasks.readers.cells import BETWEEN, ColumnReader, habits_of
from tensor_computer.tasks.readers.columns import Field, Fields, choose_fields, label_of, name_of, named
from tensor_computer.tasks.readers.completion import completed
from tensor_computer.tasks.readers.examples import (
    CellError,
    Examples,
    Expected,
    Layout,
    Names,
    Series,
    Stated,
    as_learned,
    assembled,
    check_counts,
    fewer_places,
    stated_type,
    without_blanks,
)
from tensor_computer.tasks.readers.table import HEX_BYTE, SAMPLE, Table
from train_harness.errors import UserError

BLANK_MEANINGS = {"integer": "0", "decimal": "0", "boolean": "no", "date": "no date"}
FORMULA_ERRORS = {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}  # as a result, they are none


def examples_from_table(table: Table, layout: Layout, expected: Expected | None = None) -> Examples:
    """The examples in a table. For an `expected` program, the results may be missing."""
    fields = choose_fields(table, layout, expected.schema if expected else None)
    if expected is None and not (fields.arguments and fields.outputs):
        raise UserError(f"{table.place(0)}: an example needs an argument and a result, in two columns.")
    advice = f" Choose among the columns with {layout.setting('arguments', '[...]')}."
    check_counts(len(fields.arguments), len(fields.outputs), table.title, advice)
    reader = _Reader(table, layout, fields)
    arguments, results = reader.for_program(expected) if expected else reader.for_learning()
    bits = expected.schema.bits if expected else layout.bits
    schema, rows = assembled(arguments, results, table.lines, table.source, bits, infer=expected is None)
    return Examples(schema, rows, reader.notes, table.source, partial(completed, table, fields.outputs, schema, rows))


class _Reader:
    """Reads the chosen fields, and gathers the notes."""

    def __init__(self, table: Table, layout: Layout, fields: Fields) -> None:
        self.table, self.layout, self.fields, self.notes = table, layout, fields, table.notes + fields.notes
        self.columns = [*zip(*table.rows, strict=True)]
        self.cells = {field: self._joined(field) for field in fields.arguments + fields.outputs if field}
        for field in filter(None, fields.outputs):
            self.cells[field] = ["" if cell in FORMULA_ERRORS else cell for cell in self.cells[field]]
        self.floats = table.floats or frozenset()
        written = [cells for field, cells in self.cells.items() if field[0] not in self.floats]
        self.habits = habits_of(written, table.separator if table.floats is None else "")
        self.types = {self._named(key)[0][0]: stated_type(name) for key, name in (layout.types or {}).items()}
        cells = [cell for row in table.rows[:SAMPLE] for cell in row if cell]
        self.is_dump = self.habits.has_hex and not any(table.names) and all(map(HEX_BYTE.fullmatch, cells))

    def for_learning(self) -> tuple[list[Series], list[Series]]:
        arguments = [self._argument(field, Stated()) for field in self.fields.arguments]
        lists = [at for at, series in enumerate(arguments) if series.column.depth]
        after = self._named(self.layout.after)
        if after and len(after) != len(lists):
            raise UserError(f"{self.table.title}: there are {len(lists)} arrays, and final contents for {len(after)}.")
        if self.layout.result is None and not after and len(arguments) > 2:
            result, setting = label_of(self.table, self.fields.outputs[0]), self.layout.setting("result", "[A,B]")
            self.notes.append(f"The one result is in {result}. To learn others, name them with {setting}.")
        results = []
        for field in self.fields.outputs:
            series = self._read(field, Stated(depth=1 if field in after else None))
            if field in after:
                series = self._final_contents(series, arguments, lists[after.index(field)])
            elif self.layout.result is None and len(lists) == 1 and _mirrors(series, arguments[lists[0]]):
                self.notes.append(f"The array is to end as in {label_of(self.table, field)}.")
                series = self._final_contents(series, arguments, lists[0])
            elif _holds_a_word(series, field):
                self.notes.append(f"The bytes in {label_of(self.table, field)} are one number, the first the highest.")
                series = _packed(series)
            elif _marks_only_yes(series):
                self.notes.append(f"Blank cells are read as no in {label_of(self.table, field)}.")
                series = without_blanks(series)
            else:
                series = _with_empty_results(series)
            results.append(Series(replace(series.column, name=series.column.name or "result"), series.values))
        return arguments, results

    def for_program(self, expected: Expected) -> tuple[list[Series], list[Series]]:
        count, arguments, results = len(self.table.rows), [], []
        for field, column in zip(self.fields.arguments, expected.schema.arguments, strict=True):
            if column.ignored:
                arguments.append(Series(column, [blank(column)] * count))
            else:
                arguments.append(_as(column, self._argument(field, as_learned(column, expected.remembers))))
        for field, column in zip(self.fields.outputs, expected.schema.results, strict=True):
            if not (field and any(map(str.strip, self.cells[field]))):
                if self.habits.has_hex and not expected.remembers:  # bare digits would be read back as decimal
                    column = replace(column, hexadecimal=True, notation=Notation("0x"))
                results.append(Series(column, [None] * count))
                continue
            stated = as_learned(column, expected.remembers)
            series = self._read(field, stated if expected.remembers or column.depth else stated._replace(depth=None))
            if series.column.depth > column.depth:
                if not _holds_a_word(series, field):
                    raise self._error(field, 0, "the program's result is one number, of up to four bytes.")
                series = _packed(series)
            results.append(_as(column, series))
        return arguments, results

    def _argument(self, field: Field, stated: Stated) -> Series:
        column, values = self._read(field, stated)
        if None in values and not column.depth and column.kind in BLANK_MEANINGS:
            where = f"{label_of(self.table, field)}, first in line {self.table.lines[values.index(None)]}"
            self.notes.append(
                f"Blank cells are read as {BLANK_MEANINGS[column.kind]}: {values.count(None):,} in {where}."
            )
        return without_blanks(Series(column, values))

    def _read(self, field: Field, stated: Stated) -> Series:
        def states(setting: str) -> bool:
            return any(field[0] in other for other in self._named(getattr(self.layout, setting)))

        stated = self.types.get(field[0], stated)
        if states("hex") or states("decimal") or self.is_dump:
            stated = stated._replace(hex=not states("decimal"))
        if len(field) > 1 or states("arrays"):
            stated = stated._replace(depth=stated.depth or 1)
        name = self.table.names[field[0]]
        key = name if name.isascii() and name.isidentifier() else str(field[0] + 1)
        reader = ColumnReader(name_of(self.table, field), key, self.layout, self.habits, field[0] in self.floats)
        try:
            series = reader.read(self.cells[field], stated._replace(digits=states("digits")))
        except CellError as error:
            raise self._error(field, error.row, error) from None
        if len(field) > 1:
            reader.notes.append("each row has one array.")
        self.notes += [f"In {label_of(self.table, field)}, {note}" for note in reader.notes]
        return series if stated.places is not None else fewer_places(series, self.notes)

    def _joined(self, field: Field) -> Sequence[str]:
        """A field as one cell for each row. In a run of columns, blanks at the end make a shorter array."""
        if len(field) == 1:
            return self.columns[field[0]]
        cells = []
        for row, parts in enumerate(zip(*(map(str.strip, self.columns[column]) for column in field), strict=True)):
            cells.append(" ".join(parts).rstrip())
            count = len(parts) - parts.count("")
            if BETWEEN.search("".join(parts)) or not all(parts[:count]):
                raise self._error(field, row, "each cell holds one element, with blanks only at the end.")
        return cells

    def _final_contents(self, series: Series, arguments: list[Series], at: int) -> Series:
        pairs = zip(arguments[at].values, series.values, strict=True)
        values = [old if new is None and not old else new for old, new in pairs]
        return Series(replace(series.column, replaces=at), values)

    def _named(self, setting: Names) -> list[Field]:
        return named(self.table.names, setting, self.table.title)

    def _error(self, field: Field, row: int, message: object) -> UserError:
        return UserError(f"{self.table.place(row)}, {label_of(self.table, field)}: {message}")


def _as(column: Column, series: Series) -> Series:
    """The program's column, in the notation of the rows at hand."""
    return Series(
        replace(column, hexadecimal=series.column.hexadecimal, notation=series.column.notation), series.values
    )


def _mirrors(result: Series, argument: Series) -> bool:
    """Whether a result is a list of the argument's type, and as long in every row."""
    pairs = zip(argument.values, result.values, strict=True)
    is_alike = (result.column.kind, result.column.depth) == (argument.column.kind, argument.column.depth)
    return is_alike and all(new is None or len(old) == len(new) for old, new in pairs)


def _holds_a_word(series: Series, field: Field) -> bool:
    """Whether a result is up to four bytes: in hex and always as many, or else in a run of columns."""
    column, lists = series.column, [value for value in series.values if value is not None]
    if (
        column.depth != 1
        or column.kind != "integer"
        or not (column.hexadecimal or len(field) > 1 or column.notation.packed)
    ):
        return False
    lengths = {*map(len, lists)}
    is_even = len(lengths) == 1 or column.notation.separator == ""
    return is_even and max(lengths) <= WORD_BYTES and all(0 <= byte <= 0xFF for value in lists for byte in value)


def _packed(series: Series) -> Series:
    notation = replace(series.column.notation, packed=min(len(value) for value in series.values if value is not None))
    values = [None if value is None else int.from_bytes(bytes(value)) for value in series.values]
    return Series(replace(series.column, depth=0, notation=notation), values)


def _marks_only_yes(series: Series) -> bool:
    """Whether a column says yes or nothing, as a column of ticks does."""
    return series.column.kind == "boolean" and not series.column.depth and {*series.values} == {True, None}


def _with_empty_results(series: Series) -> Series:
    """A blank among texts or lists is an empty one, unless only blanks follow: those rows wait for their results."""
    column, values = series
    if not (column.depth or column.kind in ("text", "category")) or None not in values:
        return series
    is_waiting = all(value is None for value in values[values.index(None) :])
    return series if is_waiting else without_blanks(series)
