"""Solving one goal with a given effort: enumerate a bank, then apply each strategy to it.

A strategy offers trees to the goal. One that is a generator may also yield smaller tasks, which are solved in the same
way before it goes on, or None, to let the search pause.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from tensor_computer.language.tree import constant
from tensor_computer.language.types import BOOL
from tensor_computer.learn.odds.table import Odds
from tensor_computer.learn.trees import (
    algebraic,
    beam,
    branches,
    chains,
    composition,
    concatenation,
    counting,
    fields,
    fitting,
    folds,
    inversion,
    loops,
    masking,
    meeting,
    recurrences,
    reductions,
    states,
)
from tensor_computer.learn.trees.bank import LEVELS, Bank
from tensor_computer.learn.trees.context import frozen, size_of
from tensor_computer.learn.trees.goal import Goal, Steps
from tensor_computer.learn.trees.guidance import BANK, Schedule

SLICE = 2_000_000  # of work in a kernel, between two pauses
LEAST_EFFORT = 60_000  # for a smaller task to be tried at all
MOST_STRATEGY_EFFORT = 120_000_000  # since a strategy can be paused only where it yields
CHECKING_SHARE = 0.3  # of the effort, for checking candidates beyond those that the bank keeps
MOST_COUNTEREXAMPLES, MOST_REBUILDS = 4, 6
WIDE = 40  # bits in one result, of which few are needed to tell expressions apart
FEWEST_BITS = 2.0
REARRANGING = {"characters", "chunks", "join", "join each", "reverse", "whole"}  # steps to smaller tasks


class Strategy(NamedTuple):
    """A way to find solutions. Below its least effort, what it spends to start would be out of proportion."""

    apply: Callable[[Goal, Bank, int], Steps | None]
    least_effort: int = 0
    splits: bool = False  # whether it makes smaller tasks
    by_rows: bool = False  # whether it only groups the rows, and so gains nothing from values that were rearranged


STRATEGIES = {
    "meeting": Strategy(meeting.meet),
    "remainders": Strategy(meeting.solve_remainder),
    "thresholds": Strategy(meeting.solve_threshold),
    "fields": Strategy(fields.solve_field, 250_000),
    "spans": Strategy(fitting.fit_entries),
    "regression": Strategy(fitting.regress, 250_000),
    "algebra": Strategy(algebraic.solve_algebraically, 600_000, splits=True),
    "concatenation": Strategy(concatenation.concatenate, 200_000, splits=True),
    "parts": Strategy(inversion.take_apart, splits=True),
    "repetition": Strategy(inversion.unrepeat, splits=True),
    "grouping": Strategy(inversion.regroup, splits=True),
    "states": Strategy(states.scan_with_state, 1_500_000, splits=True),
    "map": Strategy(loops.map_items, splits=True),
    "filter": Strategy(loops.filter_items, splits=True),
    "branches": Strategy(branches.branch, 500_000),
    "reductions": Strategy(reductions.reduce_items, 600_000, splits=True),
    "flat map": Strategy(reductions.flat_map, 600_000, splits=True),
    "inversion": Strategy(inversion.invert, splits=True),
    "composition": Strategy(composition.compose, 500_000, splits=True, by_rows=True),
    "recurrences": Strategy(recurrences.recur, splits=True),
    "until": Strategy(counting.count_until, 2_000_000, splits=True),
    "folds": Strategy(folds.fold_steps, 15_000_000),
    "peeling": Strategy(branches.peel, 1_000_000, splits=True, by_rows=True),
    "first": Strategy(loops.find_first, 500_000, splits=True),
    "positions": Strategy(inversion.locate, 500_000, splits=True),
    "selection": Strategy(recurrences.select, splits=True),
    "beam": Strategy(beam.extend_nearest, 2_000_000),
    "splitting": Strategy(branches.split, 4_000_000, splits=True, by_rows=True),
    "masks": Strategy(masking.meet_under_masks, 4_000_000),
    "operands": Strategy(inversion.subtract_entries, 4_000_000),
    "chains": Strategy(chains.run_chains, 20_000_000, splits=True),
}


def solve(goal: Goal, effort: int, bank: Bank | None = None, *, splitting: bool = True) -> Iterator[None]:
    """Search for a goal's solutions, pausing now and then. `bank` is one that was built on the same context."""
    commonest, count = goal.counts.most_common(1)[0]
    if len(goal.wanted) - count <= goal.allowed_wrong:
        goal.offer(constant(commonest, goal.type))
    schedule = Schedule(goal, effort, splitting=splitting)
    own = schedule.begin(BANK)
    if bank is None or goal.type not in bank.types:
        bank = yield from enumerated(goal, own, schedule.odds)
    else:
        for tree in bank.find(goal):
            goal.offer(tree)
    for name in schedule.ordered(STRATEGIES):
        if _settled(goal, bank.level):
            return
        (apply, least_effort, splits, by_rows), own = STRATEGIES[name], schedule.begin(name)
        if own < least_effort or (splits and not splitting) or (by_rows and {*goal.steps[-1:]} & REARRANGING):
            continue
        if name not in goal.skipped:
            before = goal.context.setting.work
            for _ in _steps(apply(goal, bank, min(own, MOST_STRATEGY_EFFORT)), goal, bank, own):
                goal.spent[name] = goal.context.setting.work - before
                yield


def _steps(subtasks: Steps | None, goal: Goal, bank: Bank, effort: int) -> Iterator[None]:
    """Solve a strategy's smaller tasks as it yields them."""
    for subtask in subtasks or ():
        if _settled(goal, bank.level):
            return
        if subtask is not None:
            smaller, share = subtask
            if share * effort >= LEAST_EFFORT and smaller.bound >= FEWEST_BITS and smaller.wanted:
                yield from solve(smaller, int(share * effort), bank if smaller.context is goal.context else None)
        yield
    yield


def _settled(goal: Goal, level: int) -> bool:
    """Whether nothing useful is left to find. The whole task, which has a margin, goes on looking for rivals."""
    return goal.limit < level or (not goal.margin and goal.explained)


def enumerated(
    goal: Goal, effort: int, odds_for: Callable[[list[int]], Odds] | None = None
) -> Generator[None, None, Bank]:
    """Grow a bank on a sample of the rows. If a tree fits the sample and not the rest, begin again with more rows."""
    setting, sample = goal.context.setting, _sample(goal)
    begun, rebuilds, odds = setting.work, 0, odds_for(sample) if odds_for else None
    while True:
        bank, failures = Bank(goal, sample, effort, odds), list[int]()
        started = setting.work
        while not failures and not _settled(goal, bank.level) and bank.level < LEVELS:
            if (spent := setting.work - started) >= effort * (1 + CHECKING_SHARE):
                break
            if spent >= effort:
                bank.stop_storing()
            wrong = [goal.offer(tree) for tree in bank.grow(min(SLICE, effort // 4), goal.limit)]
            if wrong and not goal.solutions and rebuilds < MOST_REBUILDS and setting.work - begun < effort + SLICE // 2:
                failures = [row for rows in zip(*wrong, strict=False) for row in rows if row not in sample]
            yield
        if not failures:
            return bank
        sample, rebuilds = [*list(dict.fromkeys(failures))[:MOST_COUNTEREXAMPLES], *sample], rebuilds + 1


def _sample(goal: Goal) -> list[int]:
    """Rows with varied results: short ones, since they are quick, but not only the shortest, since those say little."""
    context, count = goal.context, len(goal.wanted)
    sizes = [size + size_of(wanted) for size, wanted in zip(context.sizes, goal.wanted, strict=True)]
    size = 12 if any(sizes) or goal.information > WIDE * count else 24
    if goal.type == BOOL or goal.information < 3 * count:
        size *= 2
    shuffled = context.setting.random.permutation(count).tolist()
    ranked = sorted(shuffled, key=lambda row: (sizes[row] < 3) + max(0, sizes[row] - 16) // 8)
    repeats: dict[Any, int] = {}
    order = {}
    for row in ranked[: max(count // 2, 4 * size)] if any(sizes) and len(goal.counts) > size else ranked:
        order[row] = repeats[frozen(goal.wanted[row])] = repeats.get(frozen(goal.wanted[row]), -1) + 1
    return sorted(order, key=order.__getitem__)[:size]
