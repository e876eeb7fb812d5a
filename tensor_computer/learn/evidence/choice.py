"""Choosing among the programs that were found, by the known rows alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from tensor_computer.language.tree import Function
from tensor_computer.learn.answers import RoutineAnswer, TreeAnswer
from tensor_computer.learn.cleanup.checking import Checker, sample_of
from tensor_computer.learn.cleanup.edits import places
from tensor_computer.learn.cleanup.statements import with_plain_constants
from tensor_computer.learn.cleanup.trees import MOST_NODES, cleaned, pruned
from tensor_computer.learn.evidence.coincidences import cut_at_separators
from tensor_computer.learn.evidence.hypotheses import Fit, Table
from tensor_computer.learn.evidence.rivals import rivals
from tensor_computer.learn.evidence.verdict import Choice
from tensor_computer.statements.trees import to_tree

MOST_CLEANED, CLEANED_WITHIN_BITS = 3, 12.0  # of the best; cleaning may change their order


def choose(
    table: Table,
    fits: Sequence[Fit],
    routines: Literal["to trees", "cleaned", "as they are"] = "to trees",
    barred: Collection[str] = (),
) -> Choice:
    """The best of some programs, cleaned up without the `barred` tree operations."""

    def clean(fit: Fit) -> Fit:
        answer, wrong = fit.answer, set(fit.wrong)
        right = [row for at, row in enumerate(table.rows) if at not in wrong]
        if isinstance(answer, TreeAnswer):
            return table.fit(cleaned(answer.function, right, barred), None if wrong else ())
        if routines == "to trees" and (function := _as_tree(answer, fit, table)):
            return clean(table.fit(function, fit.wrong))
        if wrong or routines == "as they are":
            return fit
        return table.fit(replace(answer, routine=with_plain_constants(answer, right)), ())

    best, *rest = table.ranked(fits)
    close = [fit for fit in rest if table.explains(fit) and fit.total < best.total + CLEANED_WITHIN_BITS]
    best, *rest = table.ranked([*map(clean, [best, *close][:MOST_CLEANED])])
    while (general := _with_separator(best, table, barred)) is not None:
        best, rest = clean(general), [best, *rest]
    others = [fit.answer for fit in (*rest, *fits) if {*fit.wrong} <= {*best.wrong} and fit.answer != best.answer]
    if isinstance(best.answer, RoutineAnswer):
        return Choice(best, others, tree=_as_tree(best.answer, best, table))
    if best.evidence <= 0 or (simpler := pruned(best.answer.function, best, table)) is best:
        return Choice(best, others)
    if table.explains(simpler) and simpler.total < best.total:
        return Choice(clean(simpler))
    return Choice(best, others, simpler)


def _with_separator(fit: Fit, table: Table, barred: Collection[str]) -> Fit | None:
    """The program with one cut at a separator in place of a count, if words of other lengths would part the two.

    It may be the longer of them, but a count that is right only for words of the rows' lengths is seldom what is meant.
    """
    if fit.wrong or not isinstance(fit.answer, TreeAnswer) or len(places(fit.answer.function)) > MOST_NODES:
        return None
    checker = Checker(fit.answer.function, sample_of(table.rows), barred)
    others = [*map(TreeAnswer, cut_at_separators(fit.answer.function, checker))]
    found = rivals(fit.answer, others, table.schema, table.rows, ())
    return table.fit(found[0].routine, ()) if found else None


def _as_tree(answer: RoutineAnswer, fit: Fit, table: Table) -> Function | None:
    """The routine as a tree, if there is one that gets the same rows right."""
    function = to_tree(answer.routine, table.schema)
    return function if function is not None and {*table.fit(function).wrong} <= {*fit.wrong} else None
