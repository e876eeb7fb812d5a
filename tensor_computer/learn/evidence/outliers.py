"""Telling mistyped rows, which fall anywhere, from rows that share something: a case that the program lacks."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.tasks.dataset import Dataset, key_of

CHANCE = 0.01  # that rows which were picked at random are taken to share something
EDGE_SHARE = 0.05  # of the rows, up to which those at the end of a range count as edge cases


def lines_of(dataset: Dataset, row: Row) -> list[int]:
    """Every line on which a row stands."""
    return [row.line, *dataset.repeats.get(row.line, ())]


def by_majority(dataset: Dataset) -> Dataset:
    """The dataset without each row that more rows of the same arguments contradict: an outlier to any program."""
    if not dataset.repeats:
        return dataset
    most = defaultdict[Hashable, int](int)  # only a row that is repeated can outvote another
    for row in (row for row in dataset.rows if row.line in dataset.repeats):
        key = key_of(row.arguments)
        most[key] = max(most[key], len(lines_of(dataset, row)))

    def kept(rows: list[Row]) -> list[Row]:
        votes = ((row, most.get(key_of(row.arguments))) for row in rows)
        return [row for row, count in votes if count is None or len(lines_of(dataset, row)) == count]

    return replace(dataset, known=kept(dataset.known), held_out=kept(dataset.held_out))


def shared_trait(schema: Schema, rows: Sequence[Row], wrong: Sequence[int]) -> str | None:
    """What the wrong rows have in common, in words, if that is too much for chance."""
    chances = []
    for at, column in enumerate(schema.arguments):
        values: list[Any] = [row.arguments[at] for row in rows]
        by_length = bool(column.depth) or column.kind == "text"
        measures = [*map(len, values)] if by_length else values
        low, high = min(measures[at] for at in wrong), max(measures[at] for at in wrong)
        if low != high and column.kind == "category" and not by_length:
            continue
        share = sum(low <= measure <= high for measure in measures) / len(rows)
        is_edge = by_length and high == min(measures) and share <= EDGE_SHARE
        chance = 0.0 if is_edge else len(schema.arguments) * len(wrong) * share ** (len(wrong) - 1)
        ends = dict.fromkeys(to_text(end, Column("length") if by_length else column) for end in (low, high))
        chances.append((chance, f"{'a length of ' if by_length else ''}{' to '.join(ends)} in {column.name}"))
    chance, trait = min(chances, default=(1.0, ""))
    return trait if chance < CHANCE else None
