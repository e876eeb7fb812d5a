"""A smaller task on words, given to MCMC over statements. That finds loops whose turns depend on their own state."""

from collections.abc import Iterator

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Variable, parameters, substituted
from tensor_computer.language.types import BOOL, INT, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.context import EVERYTHING, frozen
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.guidance import odds_of

CHAINS = 2
SHARE = 0.5  # of the effort
FEWEST_ROWS = 16


def run_chains(goal: Goal, bank: Bank, effort: int) -> Iterator[None]:
    """Offer the routines that fit, as trees. The whole task is left out, since it has chains of its own."""
    context, setting = goal.context, goal.context.setting
    words = [each for each in context.variables if each.type in (INT, list_of(INT))]
    is_open = goal.steps and not goal.convinced and setting.allowed == EVERYTHING and not setting.bits
    if not is_open or goal.type not in (INT, BOOL) or words != list(context.variables):
        return
    if len(rows := _rows(goal, words)) < FEWEST_ROWS:
        return
    # These load the exact machine and the chains' kernels, which most tasks never need.
    from tensor_computer.learn.limits import Limits
    from tensor_computer.learn.mcmc.method import MCMC
    from tensor_computer.learn.mcmc.prior import guided
    from tensor_computer.learn.mcmc.settings import Search
    from tensor_computer.learn.problem import Problem
    from tensor_computer.statements.trees import to_tree
    from tensor_computer.statements.vocabulary import NO_ROW
    from tensor_computer.tasks.dataset import Dataset
    from tensor_computer.tasks.typed import TypedTask

    arguments = tuple(Column(f"x{at}", depth=each.type.depth) for at, each in enumerate(words))
    schema = Schema(arguments, (Column("result", "boolean" if goal.type == BOOL else "integer"),))
    if (task := TypedTask(Dataset("part", schema, rows, [])).words) is None:
        return
    problem = Problem(task, Limits(), [], "length", setting.random)
    chains = MCMC(problem, Search(chains=CHAINS, prior=guided(odds_of(goal))), [NO_ROW], [], setting.random)
    for _ in range(int(SHARE * effort) // chains.round_work):
        setting.work += chains.advance(chains.round_work)
        for routine in map(problem.routine, chains.candidates()):
            if problem.submit(routine) and (function := to_tree(routine, schema)) is not None:
                goal.offer(substituted(function.results[0], dict(zip(parameters(schema), words, strict=True))))
        chains.catch_up()
        yield None


def _rows(goal: Goal, variables: list[Variable]) -> list[Row]:
    """The goal's rows, with no arguments twice."""
    arguments = zip(*map(goal.context.column, variables), strict=True)
    rows = {tuple(map(frozen, each)): Row(each, (value,)) for each, value in zip(arguments, goal.wanted, strict=False)}
    return list(rows.values())
