"""A user's examples with their types, divided into those to learn from and those held out."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tensor_computer.language.cost import WORD
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.types import Value
from tensor_computer.language.values import NO_DATE, leaves, to_json
from train_harness.errors import UserError

ROWS_FOR_WORDS, MOST_WORDS = 200, 32
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 2000
FEWEST_TO_HOLD_OUT = 30  # rows
LAST_TERMS = 5  # held out of a sequence: a fifth could hide a price list's whole top bracket
MISTYPED_SHARE = 0.05  # of a table's rows, up to which contradictions are taken for typing mistakes


@dataclass(frozen=True)
class Dataset:
    """No held-out row has the arguments of a known one, and no row is there twice."""

    name: str
    schema: Schema
    known: list[Row]
    held_out: list[Row]
    notes: list[str] = field(default_factory=list)  # what was assumed, in sentences
    source: str = ""  # the file's name, if there is a file
    repeats: dict[int, list[int]] = field(default_factory=dict)  # for a row's line, the later lines that say the same

    @property
    def rows(self) -> list[Row]:
        """Known and held-out rows."""
        return self.known + self.held_out

    def place(self, row: Row) -> str:
        """Where the user can find a row, such as "scores.csv, line 7"; empty for a function's call."""
        return place_of(self.source, row.line)

    def keeping(self, positions: Sequence[int]) -> "Dataset":
        """The same rows with only these arguments, which must include any that a result replaces."""

        def narrowed(rows: list[Row]) -> list[Row]:
            return [row._replace(arguments=tuple(row.arguments[at] for at in positions)) for row in rows]

        results = tuple(
            column if column.replaces is None else replace(column, replaces=positions.index(column.replaces))
            for column in self.schema.results
        )
        schema = Schema(tuple(self.schema.arguments[at] for at in positions), results, self.schema.bits)
        return replace(self, schema=schema, known=narrowed(self.known), held_out=narrowed(self.held_out))

    def ranges(self) -> dict[str, dict[str, Any]]:
        """What the rows cover of each argument, as JSON: `low` and `high` or `labels`, and `lengths`."""
        columns = zip(*(row.arguments for row in self.rows), strict=True)
        return {c.name: _range(values, c) for c, values in zip(self.schema.arguments, columns, strict=True)}

    def describe_ranges(self, positions: Sequence[int] | None = None) -> str:
        """The ranges in words, such as "n: from 0 to 99; frame: 2 elements from 0 to 255"."""
        ranges = self.ranges()
        columns = self.schema.arguments if positions is None else [self.schema.arguments[at] for at in positions]
        return "; ".join(f"{c.name}: {_in_words(ranges[c.name], c)}" for c in columns)


def divided(name: str, schema: Schema, rows: list[Row], notes: Sequence[str], source: str, seed: int) -> Dataset:
    """Repeated rows count once. `seed` chooses which are held out: a fifth, at most 2,000, and none of under 30."""
    groups: dict[Any, list[Row]] = defaultdict(list)
    has_lists = any(column.depth for column in schema.arguments)
    for row in rows:
        groups[key_of(row.arguments) if has_lists else row.arguments].append(row)
    notes = [
        *notes,
        *_contradictions([group for group in groups.values() if len(group) > 1], schema, source, len(rows)),
    ]
    count = min(round(HELD_OUT_SHARE * len(groups)), MOST_HELD_OUT) if len(groups) >= FEWEST_TO_HOLD_OUT else 0
    chosen = set(np.random.default_rng(seed).choice(len(groups), count, replace=False).tolist())
    if _is_sequence(schema, [*groups]):
        chosen = set(range(len(groups) - min(count, LAST_TERMS), len(groups)))
    known, held_out, repeats = list[Row](), list[Row](), dict[int, list[int]]()
    for at, group in enumerate(groups.values()):
        (held_out if at in chosen else known).extend(_distinct(group, repeats) if len(group) > 1 else group)
    if repeats:
        notes.append(f"Left out for repeating another: {sum(map(len, repeats.values())):,} of {len(rows):,} rows.")
    return Dataset(
        name, replace(schema, words=_recurring_words(schema, known)), known, held_out, notes, source, repeats
    )


def _recurring_words(schema: Schema, rows: list[Row]) -> tuple[str, ...]:
    """Words that the text arguments of several rows hold. A program that mentions one need not spell it out."""
    texts = [at for at, column in enumerate(schema.arguments) if column.kind == "text"]
    counts: Counter[str] = Counter()
    for row in rows[:ROWS_FOR_WORDS]:
        found = (word for at in texts for text in leaves(row.arguments[at]) for word in WORD.findall(text[:1000]))
        counts.update(dict.fromkeys(found, 1))
    return tuple(
        word for word, count in counts.most_common(MOST_WORDS) if count > max(1, len(rows[:ROWS_FOR_WORDS]) / 20)
    )


def key_of(values: Sequence[Any]) -> Hashable:
    """Equal for equal values."""
    try:
        key = tuple([tuple(value) if isinstance(value, list) else value for value in values])
        hash(key)
    except TypeError:  # lists of lists
        return tuple([key_of(value) if isinstance(value, list) else value for value in values])
    return key


def place_of(source: str, line: int) -> str:
    """A line of a file, or a row of a list, as messages name it."""
    if source:
        return f"{source}, line {line}"
    return f"row {line}" if line else ""


def _is_sequence(schema: Schema, arguments: list[Any]) -> bool:
    """Whether the one argument counts up in ones. The last terms then test a rule best, and leave no gaps."""
    if [(column.kind, column.depth) for column in schema.arguments] != [("integer", 0)]:
        return False
    return all(later[0] == earlier[0] + 1 for earlier, later in pairwise(arguments))


def _distinct(group: list[Row], repeats: dict[int, list[int]]) -> list[Row]:
    first: dict[Hashable, Row] = {}
    for row in group:
        if (earlier := first.setdefault(key_of(row.results), row)) is not row:
            repeats.setdefault(earlier.line, []).append(row.line)
    return list(first.values())


def _contradictions(groups: list[list[Row]], schema: Schema, source: str, total: int) -> list[str]:
    """A note if a few rows disagree with others of the same arguments. More are an error."""
    pairs = []
    for group in groups:
        keys = [key_of(row.results) for row in group]
        usual = group[keys.index(Counter(keys).most_common(1)[0][0])]
        pairs += [(row, usual) for row in group if row.results != usual.results]
    if not pairs:
        return []
    row, other = min(pairs, key=lambda pair: pair[0].line)
    clash = f"contradicts {'line' if source else 'row'} {other.line}"
    if total >= FEWEST_TO_HOLD_OUT and len(pairs) <= MISTYPED_SHARE * total:
        first = f"{place_of(source, row.line)} {clash}"
        return [f"{first}. Such rows, {len(pairs):,} of {total:,}, are kept as possible typing mistakes."]
    here, there = (", ".join(map(repr, map(to_json, r.results, schema.results))) for r in (row, other))
    has_labels = any(column.kind == "category" and column.notation.loose for column in schema.arguments)
    advice = " If a label's letter case matters, add task.types={COLUMN:text}." if has_labels else ""
    raise UserError(
        f"{place_of(source, row.line)}: {clash}. The same arguments give {here:.60} here and {there:.60} there; "
        f"correct one, or add the argument that tells them apart.{advice}"
    )


def _range(values: Sequence[Any], column: Column) -> dict[str, Any]:
    found: dict[str, Any] = {"lengths": None}
    if column.depth or column.kind == "text":
        found["lengths"] = [min(map(len, values)), max(map(len, values))]
    items: set[Value] = set(leaves(list(values)) if column.depth else values)
    if column.kind == "category":
        found["labels"] = sorted(items)
    elif column.kind != "text":
        numbers = (items - {NO_DATE} if column.kind == "date" else items) or {0}
        found |= {"low": to_json(min(numbers), column), "high": to_json(max(numbers), column)}
    return found


def _in_words(found: dict[str, Any], column: Column) -> str:
    words = []
    if found["lengths"]:
        lengths = " to ".join(f"{length:,}" for length in sorted(set(found["lengths"])))
        words.append(f"{lengths} {'elements' if column.depth else 'characters'}")
    if "labels" in found:
        words.append(f"{len(found['labels'])} labels")
    if "low" in found:
        low, high = (f"{end:,}" if type(end) in (int, float) else end for end in (found["low"], found["high"]))
        words.append(f"from {low} to {high}")
    return " ".join(words)
