"""Cleaning up a tree: greedy descent on description length by small edits, each of which must still fit the rows."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tensor_computer.language.cost import description_length
from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import Function, Tree, parameters
from tensor_computer.learn.cleanup.arithmetic import as_mask, equivalents, in_reading_order, reduced, to_nearest
from tensor_computer.learn.cleanup.categories import tabulated
from tensor_computer.learn.cleanup.checking import Checker, sample_of
from tensor_computer.learn.cleanup.edits import (
    edited,
    nearby_constants,
    on_one_branch,
    parts,
    places,
    plain_values,
    with_fresh_names,
)
from tensor_computer.learn.cleanup.idioms import without_tricks
from tensor_computer.learn.cleanup.loops import last_turn_only, natural_starts, simpler_loops
from tensor_computer.learn.cleanup.thresholds import rows_near_thresholds, with_round_thresholds
from tensor_computer.learn.evidence.hypotheses import ENOUGH_EVIDENCE, Fit, Table

MOST_NODES = 160  # a larger program is a list of the rows, and no cleaning makes it readable
MOST_PASSES = 6
MOST_REFUTATIONS = 4  # by rows outside the sample
NEW_ROWS = 16  # that join the sample after each


def cleaned(function: Function, rows: Sequence[Row], barred: Collection[str] = ()) -> Function:
    """A program that gets these rows right, as this one does, without any constant or case that they do not force.

    It gains none of the `barred` operations.
    """
    if len(places(function)) > MOST_NODES or not rows:
        return function
    sample = checked_rows(function, rows)
    for _ in range(MOST_REFUTATIONS):
        clean = _cleaned(function, Checker(function, sample, barred), barred)
        if clean == function or len(sample) == len(rows):
            return clean
        run = runner(clean)
        if not (failures := [row for row in rows if run(row.arguments) != row.results]):
            return clean
        sample += failures[:: 1 + len(failures) // NEW_ROWS]
    return function


def pruned(function: Function, fit: Fit, table: Table) -> Fit:
    """The program without each part that has too little evidence, against listing the rows that need it."""
    while len(places(function)) <= MOST_NODES and table.explains(fit):
        wrong, margin = set(fit.wrong), 0.0 if fit.wrong else ENOUGH_EVIDENCE
        checker = Checker(function, sample_of([row for at, row in enumerate(table.rows) if at not in wrong]))
        smaller = ((each, table.fit(each)) for each in _worth_weighing(function, checker, table, len(wrong), margin))
        if (found := next((pair for pair in smaller if pair[1].total < fit.total + margin), None)) is None:
            break
        function, fit = found
    return fit


def checked_rows(function: Function, rows: Sequence[Row]) -> list[Row]:
    """The rows that edits of a program are tried on: all of them, unless they are many."""
    sample = sample_of(rows)
    if len(sample) < len(rows):
        sample += rows_near_thresholds(function, rows)
    return list({id(row): row for row in sample}.values())


def _cleaned(function: Function, checker: Checker, barred: Collection[str]) -> Function:
    bits = function.schema.bits
    function = _shortened(function, checker)
    if (plain := without_tricks(function, checker, barred)) != function:
        function = _shortened(plain, checker)
    for rewrite in (natural_starts, last_turn_only):
        if (rewritten := _rewritten(function, checker, rewrite)) != function:
            function = _shortened(rewritten, checker, lambda node: [*equivalents(node, bits), *simpler_loops(node)])
    for edits in (
        partial(tabulated, schema=function.schema),
        partial(in_reading_order, arguments=parameters(function.schema), bits=bits),
        partial(reduced, bits=bits),
    ):  # these make it plainer, even if no shorter
        function = _rewritten(function, checker, edits)
    if any(column.hexadecimal for column in function.schema.results):
        function = _rewritten(function, checker, as_mask)
    if any(column.kind == "decimal" for column in function.schema.results):
        function = _rewritten(function, checker, to_nearest)
    return with_round_thresholds(function, checker)


def _shortened(function: Function, checker: Checker, edits: Callable[[Tree], list[Tree]] | None = None) -> Function:
    def every_edit(node: Tree) -> list[Tree]:
        rewrites = [*equivalents(node, function.schema.bits), *simpler_loops(node)]
        return [*rewrites, *parts(node), *on_one_branch(node), *plain_values(node), *nearby_constants(node)]

    def shorter(node: Tree) -> list[Tree]:
        own, sized = _bits(function, node), [(_bits(function, new), new) for new in (edits or every_edit)(node)]
        return [new for bits, new in sorted(sized, key=lambda pair: pair[0]) if bits < own - 1e-6]

    for _ in range(MOST_PASSES):
        before, function = function, _rewritten(function, checker, shorter)
        if function == before:
            break
    return function


def _rewritten(function: Function, checker: Checker, edits: Callable[[Tree], Iterable[Tree]]) -> Function:
    """One pass over the nodes, in which each takes the first of its edits that fits."""
    position, nodes = 0, places(function)
    while position < len(nodes):
        place, node = nodes[position]
        candidates = (with_fresh_names(edited(function, place, new)) for new in edits(node) if new != node)
        if (found := next(filter(checker.passes, candidates), None)) is not None:
            function, nodes = found, places(found)
        position += 1
    return function


def _worth_weighing(
    function: Function, checker: Checker, table: Table, wrong: int, margin: float
) -> Iterator[Function]:
    """The program less one part, where few enough rows need that part. The greatest saving comes first."""
    sizes = {id(node): _bits(function, node) for _, node in places(function)}

    def bits(node: Tree) -> float:
        return sizes.get(id(node)) or _bits(function, node)

    edits = [
        (bits(node) - bits(part) + margin, place, part) for place, node in places(function) for part in parts(node)
    ]
    bits_per_row = max(1.0, math.log2(len(table.rows)) / 2)  # at least, for saying which rows are wrong
    for saving, place, part in sorted(edits, key=lambda edit: -edit[0]):
        smaller = edited(function, place, part)
        failures = checker.failures(smaller, min(int(saving / bits_per_row), len(checker.rows) // 4 + 1))
        if failures and table.position_bits(wrong + len(failures)) - table.position_bits(wrong) < saving:
            yield smaller


def _bits(function: Function, node: Tree) -> float:
    return description_length(replace(function, results=(node,)))
