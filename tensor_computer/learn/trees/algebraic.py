"""The solvers of `learn/solvers`, which find constants by linear algebra, as a strategy for integer results."""

from tensor_computer.language.types import INT
from tensor_computer.learn.solvers.catalogue import SOLVERS
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.goal import Goal

MOST_ROWS, MOST_VARIABLES = 200, 6
CHEAP_WORK, DEAR_WORK = 60_000, 1_000_000  # estimates, for one solver
DEAR_EFFORT = 2_000_000


def solve_algebraically(goal: Goal, bank: Bank, effort: int) -> None:
    """A solver's answer does not depend on the effort, so it is asked once, however many passes meet the goal."""
    context, setting = goal.context, goal.context.setting
    if goal.type != INT or len(context.variables) > MOST_VARIABLES:
        return
    arguments, wanted = list(zip(*context.variables.values(), strict=True))[:MOST_ROWS], goal.wanted[:MOST_ROWS]
    for solver in SOLVERS:
        if goal.explained or (solver.dear and (effort < DEAR_EFFORT or len(goal.steps) > 1)):
            return
        if (key := (solver.name, *context.variables, hash(tuple(wanted)))) not in setting.solved:
            setting.solved[key] = list(solver(list(context.variables), arguments, wanted, setting.bits))
        setting.work += DEAR_WORK if solver.dear else CHEAP_WORK
        for tree in setting.solved[key]:
            goal.offer(tree)
