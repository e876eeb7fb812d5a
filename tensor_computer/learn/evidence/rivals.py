"""Other programs that fit the same rows, each with an input on which it differs from the answer."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from tensor_computer.language.evaluation import runner
from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Row, Schema
from tensor_computer.language.tree import Function, parameters
from tensor_computer.language.types import Value
from tensor_computer.language.values import to_json
from tensor_computer.learn.answers import Answer, TreeAnswer
from tensor_computer.learn.cleanup.checking import Checker, sample_of
from tensor_computer.learn.cleanup.edits import edited, look_alikes, nearby_constants, places
from tensor_computer.learn.evidence.gaps import Gap
from tensor_computer.learn.evidence.probes import probes

PROBES, MOST_COMPARED, MOST_SHOWN = 300, 16, 3
PROBED_CHARACTERS = 20_000  # long inputs get fewer probes


class Alternative(NamedTuple):
    """Another program that fits, and what it and the answer make of the same arguments."""

    routine: Answer
    arguments: tuple[Any, ...]  # as JSON gives them
    gives: str
    chosen_gives: str
    description: str = ""


def neighbours(function: Function, checker: Checker) -> Iterator[TreeAnswer]:
    """The programs one edit away that pass the checker too. A search that keeps one of each behaviour misses them."""
    arguments = parameters(function.schema)
    for place, node in places(function):
        others = (edited(function, place, new) for new in (*look_alikes(node, arguments), *nearby_constants(node)))
        yield from map(TreeAnswer, islice(filter(checker.passes, others), MOST_SHOWN))


def rivals(
    answer: Answer, others: Sequence[Answer], schema: Schema, rows: Sequence[Row], gaps: Sequence[Gap]
) -> list[Alternative]:
    """The shortest of `others` that get these rows right, and differ from the answer and from each other.

    They must differ on inputs like the rows', and outside the gaps.
    """
    if not others or not rows:
        return []
    sample = sample_of(rows)
    count = min(PROBES, PROBED_CHARACTERS // len(str(sample[len(sample) // 2].arguments)) + 16)
    inputs = probes(schema, sample, count, Random(0))
    variants = [runner(variant) for gap in gaps for variant in gap.variants]
    decided = [
        (probe, own)
        for probe, own in zip(inputs, answer.outputs(inputs), strict=True)
        if own is not None and all(variant(probe) == own for variant in variants)
    ]
    seen, found = [], list[Alternative]()
    for other in sorted(others, key=lambda other: other.bits)[:MOST_COMPARED]:
        outputs = other.outputs([probe for probe, _ in decided])
        pairs = zip(decided, outputs, strict=True)
        parting = next(((probe, theirs, own) for (probe, own), theirs in pairs if theirs not in (own, None)), None)
        if parting is None or outputs in seen:
            continue
        if other.outputs([row.arguments for row in rows]) == [row.results for row in rows]:
            found.append(alternative(other, schema, *parting))
            seen.append(outputs)
        if len(found) == MOST_SHOWN:
            break
    return found


def alternative(
    other: Answer,
    schema: Schema,
    arguments: Sequence[Value],
    gives: Sequence[Value] | None,
    own: Sequence[Value] | None,
) -> Alternative:
    """A rival, with the two programs' results in the table's notation."""
    shown = tuple(map(to_json, arguments, schema.arguments))
    return Alternative(other, shown, results_text(gives, schema), results_text(own, schema))


def results_text(results: Sequence[Value] | None, schema: Schema) -> str:
    """A row's results, as its table would write them."""
    return "nothing" if results is None else " and ".join(map(to_text, results, schema.results))
