"""What the learned odds say of a goal: the order of its bank, and each strategy's share of the effort."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tensor_computer.language.tree import Tree
from tensor_computer.language.types import INT
from tensor_computer.learn.odds.signatures import MOST_COLUMNS, ROWS
from tensor_computer.learn.odds.table import Odds, prior
from tensor_computer.learn.trees.goal import Goal

BANK = "bank"  # in the place of a strategy's name
EXHAUSTIVE_BITS = 30.0  # a bank can try every tree that is this short
READING_WORK = 25_000  # for each column that the model reads
WORTH_READING = 4  # times that work, which a bank must be about to spend
# Shares fade to 1 at this effort: what fails in a short search may be all that is left in a long one.
UNTRAINED_EFFORT = 100_000_000
LEAST_FOR_BANK = 1 / 3  # of the effort, since every strategy draws on the bank


class Attempt(NamedTuple):
    """A strategy that begins on a goal, with the work done and the goal's best tree until then."""

    strategy: str
    situation: str
    share: float  # of the usual effort
    goal: Goal
    work: int
    best: Tree | None


def odds_of(goal: Goal, sample: Sequence[int] | None = None) -> Odds:
    """The guide's odds for a goal, from the first few of these rows or of all its rows."""
    setting, rows = goal.context.setting, (sample or range(len(goal.wanted)))[:ROWS]
    if None in (wanted := [goal.wanted[row] for row in rows]):
        return prior(setting.bits is not None)
    columns = [(each.type, [values[row] for row in rows]) for each, values in goal.context.variables.items()]
    return setting.guide.odds([each for each in columns if None not in each[1]], (goal.type, wanted), setting.bits)


class Schedule:
    """The effort that each strategy gets on a goal: more if it has paid on such goals, and less if it has not."""

    def __init__(self, goal: Goal, effort: int, *, splitting: bool) -> None:
        self._goal, self._effort, self._setting = goal, effort, goal.context.setting
        self._situation = _situation(goal, splitting)
        self._supplies_parts = splitting and not goal.steps  # to strategies, more than whole programs

    def odds(self, sample: Sequence[int]) -> Odds:
        """The bank's odds, from these rows. They are the model's, unless it has a reason to keep to the prior."""
        goal, setting = self._goal, self._setting
        reading = READING_WORK * (1 + min(MOST_COLUMNS, len(goal.context.variables)))
        odds = prior(setting.bits is not None)
        if goal.limit <= EXHAUSTIVE_BITS:  # a rival must not be missed because the model finds it unlikely
            return odds
        if not (self._supplies_parts or self._effort < WORTH_READING * reading):
            odds = odds_of(goal, sample)
            setting.work += reading
        return setting.guide.reweighted(odds, goal.near_misses)

    def ordered(self, strategies: Iterable[str]) -> list[str]:
        """Those that pay come first. A smaller task ends at its first good solution, so it keeps to the usual order."""
        return sorted(strategies, key=lambda name: -1.0 if self._goal.steps else -round(math.log2(self._share(name))))

    def begin(self, strategy: str) -> int:
        """The effort for a strategy, or for the bank, that is about to start."""
        share, setting = self._share(strategy), self._setting
        if setting.log is not None:
            setting.log.append(Attempt(strategy, self._situation, share, self._goal, setting.work, self._goal.best))
        return int(share * self._effort)

    def _share(self, strategy: str) -> float:
        furthest = max(1.0, math.sqrt(UNTRAINED_EFFORT / self._effort))
        share = min(furthest, max(1 / furthest, self._setting.guide.share(self._situation, strategy)))
        if strategy == BANK:
            return max(LEAST_FOR_BANK, min(1.0, share))
        return min(1.0, share) if self._goal.steps else share  # or smaller tasks could grow without end


def _situation(goal: Goal, splitting: bool) -> str:
    """A name for the goals on which the same strategies should pay."""
    if goal.steps:
        return f"{goal.steps[-1]}: {goal.type.kind}"
    variables = goal.context.variables
    given = " ".join(sorted({each.type.kind for each in variables}))
    if [each.type for each in variables] == [INT]:
        given = "counter" if all(b == a + 1 for a, b in pairwise(*variables.values())) else "one int"
    wrapping = goal.context.setting.bits is not None
    return f"{'split' if splitting else 'whole'} {given}: {'word' if wrapping else goal.type.kind}"
