"""Waking: search a real task, and keep its program, those of its smaller tasks, and which strategies paid."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import MAX_ARGUMENTS, MAX_DEPTH
from tensor_computer.language.tree import Function, Tree, walk
from tensor_computer.learn.odds.model import Guide
from tensor_computer.learn.trees.building import renamed
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.guidance import Attempt
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.learn.wake_sleep.examples import Example, function_of
from tensor_computer.tasks.dataset import Dataset

ROUND_WORK, EASY_WORK = 1_000_000, 2_000_000
KEPT_ROWS = 40
SHORT, COMPRESSION = 40.0, 1.5  # a program counts if it has so few bits, or is so many times shorter than its results
POLISHING = 0.5  # of the work that found a program, spent again on looking for a shorter one


class Tally(NamedTuple):
    """One attempt by a strategy. It succeeded if its tree went into the task's program."""

    situation: str
    strategy: str
    succeeded: bool
    work: float  # as it would have been with the usual effort


def wake(
    dataset: Dataset, guide: Guide, work: int, seed: int, stopping: Callable[[], bool]
) -> tuple[list[Example], list[Tally]]:
    """Search for up to so much work. There are no examples unless the task is solved."""
    log: list[Attempt] = []
    search = TreeSearch(dataset.schema, dataset.known, seed, guide=guide, log=log)

    def advance(until: float, done: Callable[[], object]) -> None:
        while search.work < until and not (done() or search.finished or stopping()):
            search.advance(ROUND_WORK)

    information = sum(
        search.goal(at, search.setting(0), splitting=True).information for at in range(len(dataset.schema.results))
    )

    def solution() -> tuple[Tree, ...]:
        best = search.candidates()[0]
        if best.wrong or best.bits > max(SHORT, information / COMPRESSION):
            return ()
        run = runner(Function(dataset.name, dataset.schema, best.results))
        return best.results if all(run(row.arguments) == row.results for row in dataset.held_out) else ()

    advance(work, solution)
    first = solution()
    outcomes = list(_outcomes(log, first))
    # A task that the first bank solves says nothing of how to share effort.
    tallies = [tally for _, tally in outcomes] if search.work > EASY_WORK else []
    if not first:
        return [], tallies
    parts = {id(goal): goal for goal, tally in outcomes if tally.succeeded and goal.steps}
    examples = [_example(goal, goal.solutions[0].tree, dataset.name) for goal in parts.values()]
    advance(search.work * (1 + POLISHING) + ROUND_WORK, lambda: False)
    for at, tree in enumerate(solution() or first):
        examples.append(_example(search.goal(at, search.setting(0), splitting=True), tree, dataset.name))
    return [each for each in examples if each is not None], tallies


def _example(goal: Goal, tree: Tree, task: str) -> Example | None:
    context = goal.context
    types = [node.type for node in (*context.variables, *walk(tree))]
    if len(context.variables) > MAX_ARGUMENTS or max(each.depth for each in types) > MAX_DEPTH:
        return None
    rows = [row for row in zip(*context.variables.values(), strict=True) if None not in row]
    return Example(
        function_of(tree, context.variables, context.setting.bits), rows[:: 1 + len(rows) // KEPT_ROWS], task
    )


def _outcomes(log: Sequence[Attempt], solution: Sequence[Tree]) -> Iterator[tuple[Goal, Tally]]:
    """An attempt lasts until the next one in its pass that is not on a smaller task."""
    passes = defaultdict(list)
    for attempt in log:
        passes[id(attempt.goal.context.setting)].append(attempt)
    for attempts in passes.values():
        succeeded: dict[int, bool] = {}  # the latest attempt at each depth
        for at, (strategy, situation, share, goal, work, best) in enumerate(attempts):
            depth = len(goal.steps)
            end = next((each for each in attempts[at + 1 :] if len(each.goal.steps) <= depth), None)
            found = end.best if end and end.goal is goal else goal.best
            if found is None or found == best or found != goal.best:
                succeeded[depth] = False
            else:
                succeeded[depth] = succeeded.get(depth - 1, False) if depth else renamed(found) in solution
            spent = (end.work if end else goal.context.setting.work) - work
            yield goal, Tally(situation, strategy, succeeded[depth], spent / share)
