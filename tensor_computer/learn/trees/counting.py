"""The first number that passes a test, counting up or down: the next prime, or the least k that will do."""

from collections.abc import Iterator
from statistics import median

from tensor_computer.language.tree import State, Tree, While, constant
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import negated, shifted
from tensor_computer.learn.trees.context import Context
from tensor_computer.learn.trees.goal import Goal, Subtask

LOOP_BITS = 14.0
MOST_NUMBERS, MOST_STARTS = 3, 2
USUAL_TURNS, MOST_TURNS = 200, 20_000
FAILING = 600  # numbers that the test is shown to fail on, over all rows


def count_until(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """The test must hold at the wanted number, and fail at every number before it. That is a smaller task."""
    outer, random = goal.context, goal.context.setting.random
    if goal.type != INT or goal.steps or outer.setting.bits or len(outer.variables) > MOST_NUMBERS:
        return
    number = outer.fresh("number", INT)
    for (start, step), share in zip(_starts(goal)[:MOST_STARTS], (0.3, 0.15), strict=False):
        cases = dict.fromkeys(enumerate(goal.wanted), True)
        for row, (first, last) in enumerate(zip(outer.column(start), goal.wanted, strict=True)):
            passed, most = range(first, last, step), 1 + FAILING // len(goal.wanted)
            some = [*passed[:1], *passed[-1:], *(passed[at] for at in random.permutation(len(passed))[:most])]
            cases |= {(row, each): False for each in some}
        variables = outer.restricted([row for row, _ in cases]).variables | {number: [each for _, each in cases]}
        inner = Context(outer.setting, variables, {number: 0.0, **outer.leaves}, outer.categories, outer.depth + 1)
        test = goal.smaller("until", BOOL, list(cases.values()), LOOP_BITS, inner)
        test.tolerance = 0.0
        yield Subtask(test, share)
        if test.best is not None:
            goal.offer(While((State(number, start, shifted(number, step)),), negated(test.best), number))


def _starts(goal: Goal) -> list[tuple[Tree, int]]:
    """Each start and step from which the wanted numbers are near, the nearest first. Some row stops at once."""
    found = []
    origins: list[Tree] = [constant(0), *(each for each in goal.context.variables if each.type == INT)]
    for origin in origins:
        for step in (1, -1):
            turns = [
                step * (last - first) for first, last in zip(goal.context.column(origin), goal.wanted, strict=True)
            ]
            if (
                0 <= min(turns) <= 2
                and len(set(turns)) > 2
                and median(turns) <= USUAL_TURNS
                and max(turns) <= MOST_TURNS
            ):
                start = constant(step * min(turns)) if origin == constant(0) else shifted(origin, step * min(turns))
                found.append((median(turns), start, step))
    return [(start, step) for _, start, step in sorted(found, key=lambda each: each[0])]
