"""Held-out rows that fall inside a gap, which the known rows never claimed to decide."""

from dataclasses import replace

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import Function
from tensor_computer.learn.answers import TreeAnswer
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import places
from tensor_computer.learn.cleanup.thresholds import with_round_thresholds
from tensor_computer.learn.cleanup.trees import MOST_NODES, checked_rows
from tensor_computer.learn.evidence.gaps import gaps
from tensor_computer.learn.evidence.outliers import by_majority
from tensor_computer.learn.evidence.verdict import Choice, known_table
from tensor_computer.tasks.dataset import Dataset

MOST_MOVED = 8  # rows


def with_narrowed_gaps(dataset: Dataset, choice: Choice) -> tuple[Dataset, Choice]:
    """The chosen program, with each gap narrowed by the held-out rows that it fails there. Its form stays as it is.

    Those rows have then been learned from, so the dataset that is returned has them at the end of its known rows.
    The program must pay for itself on the known rows, since the others then no longer test it independently.
    """
    answer = choice.fit.answer
    if not isinstance(answer, TreeAnswer) or choice.fit.evidence < 0 or len(places(answer.function)) > MOST_NODES:
        return dataset, choice
    function, agreed, moved = answer.function, by_majority(dataset), list[Row]()
    if not (failed := _failed(function, agreed.held_out)):
        return dataset, choice
    wrong = set(choice.fit.wrong)
    checker = Checker(function, checked_rows(function, [row for at, row in enumerate(agreed.known) if at not in wrong]))
    while len(moved) < MOST_MOVED and (found := _inside_gap(function, checker, _failed(function, agreed.held_out))):
        row, variant = found
        moved.append(row)
        checker.rows.insert(0, row)
        function = with_round_thresholds(variant, checker)
    if len(_failed(function, agreed.held_out)) >= len(failed):
        return dataset, choice
    held_out = [row for row in dataset.held_out if row not in moved]
    narrowed = replace(dataset, known=dataset.known + moved, held_out=held_out)
    fit = known_table(narrowed).fit(replace(answer, function=function))
    if fit.evidence < 0 or not set(fit.wrong) <= wrong:
        return dataset, choice
    return narrowed, choice._replace(fit=fit)


def _failed(function: Function, rows: list[Row]) -> list[Row]:
    run = runner(function)
    return [row for row in rows if run(row.arguments) != row.results]


def _inside_gap(function: Function, checker: Checker, failed: list[Row]) -> tuple[Row, Function] | None:
    """A failed row, and the program at the end of a gap where it gets that row right."""
    for gap in gaps(function, checker) if failed else ():
        for variant in gap.variants:
            run = runner(variant, checker.turns)
            if row := next((row for row in failed if run(row.arguments) == row.results), None):
                return row, variant
    return None
