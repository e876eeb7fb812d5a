"""A task or a smaller task: the values wanted in a context, and the best trees found for them."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.language.cost import literal_bits
from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.tree import Tree
from tensor_computer.language.types import Type
from tensor_computer.learn.odds.table import NearMisses
from tensor_computer.learn.trees.context import Context, frozen

KEPT = 6  # solutions for each goal
OUTLIER_BITS = 16.0  # for each wrong row, beside those that name it and spell its value
CONVINCING = 2.5  # a solution this many times shorter than the values that it explains ends a smaller task
SHORT = 100.0  # bits
SPELLED = 64  # distinct values whose bits are counted, to estimate those of the rest


class Solution(NamedTuple):
    """A tree that is right in every row but `wrong`. Its `score` is its bits plus those that correct these rows."""

    score: float
    bits: float
    tree: Tree
    wrong: tuple[int, ...]


@dataclass
class Goal:
    """`tolerance` is the share of rows that may be mistyped. A solution whose score is over `bound` is of no use."""

    context: Context
    type: Type
    wanted: list[Any]
    tolerance: float = 0.0
    bound: float = math.inf
    steps: tuple[str, ...] = ()  # that led here from the whole task
    margin: float = 0.0  # how much worse than the best a solution may be, and still be looked for as a rival
    repeats: float = 1.0  # how many rows of the whole task each of these rows stands for
    solutions: list[Solution] = field(default_factory=list)
    leads: list[Tree] = field(default_factory=list)  # trees that were right in most of the rows tried
    nearest: Solution | None = None
    skipped: Collection[str] = ()  # strategies that other processes apply
    spent: Counter[str] = field(default_factory=Counter)  # the work of each strategy that has begun
    near_misses: NearMisses = ()  # from earlier passes

    @cached_property
    def keys(self) -> list[Hashable]:
        """The wanted values, hashable."""
        return [frozen(value) for value in self.wanted] if self.type.kind == "list" else self.wanted

    @cached_property
    def counts(self) -> Counter[Any]:
        """How often each value is wanted."""
        return Counter(self.keys)

    @cached_property
    def information(self) -> float:
        """The bits that list the wanted values: each distinct one spelled once, and then chosen by its frequency."""
        some = list(self.counts)[:SPELLED]
        spelling = sum(literal_bits(value, self.context.setting.bits) for value in some) / len(some)
        choosing = sum(count * math.log2(len(self.wanted) / count) for count in self.counts.values())
        return min(spelling * len(self.wanted), spelling * len(self.counts) + choosing) * self.repeats

    @property
    def allowed_wrong(self) -> int:
        """How many rows a solution may get wrong."""
        return int(self.tolerance * len(self.wanted))

    @cached_property
    def outlier_bits(self) -> float:
        """What one wrong row adds to a score."""
        return OUTLIER_BITS + math.log2(len(self.wanted)) + self.information / len(self.wanted)

    @property
    def best(self) -> Tree | None:
        """The best solution's tree."""
        return self.solutions[0].tree if self.solutions else None

    @property
    def limit(self) -> float:
        """The score above which a further solution is of no use."""
        return min(self.bound, self.solutions[0].score + self.margin) if self.solutions else self.bound

    @property
    def convinced(self) -> bool:
        """Whether a solution is too short to fit by chance."""
        return bool(self.solutions) and CONVINCING * self.solutions[0].score < self.information / self.repeats

    @property
    def explained(self) -> bool:
        """Whether a convincing solution is right in every row and, if this is the whole task, short as well."""
        return self.convinced and not self.solutions[0].wrong and not (self.margin and self.solutions[0].bits > SHORT)

    def offer(self, tree: Tree) -> list[int]:
        """Keep a tree if it is among the best solutions. Returns the rows that it gets wrong, or the first few."""
        context, wrong = self.context, []
        if known := [each for each in self.solutions if each.tree == tree]:
            return list(known[0].wrong)
        if context.is_slow(tree):
            return list(range(len(self.wanted)))
        evaluate, work, most = evaluator(tree, context.setting.bits), context.work_of(tree), self.allowed_wrong
        context.setting.tried += 1
        for row, (scope, wanted) in enumerate(zip(context.scopes, self.wanted, strict=True)):
            context.setting.work += work
            if value_or_none(evaluate, scope) != wanted:
                wrong.append(row)
                if len(wrong) > most + 2:
                    break
        if len(wrong) <= most and context.setting.permits(tree):
            self.keep(self.scored(tree, wrong))
        if wrong and 2 * len(wrong) <= row + 1 and len(self.leads) < KEPT:
            self.leads.append(tree)
        return wrong

    def scored(self, tree: Tree, wrong: Sequence[int]) -> Solution:
        """A tree with its score."""
        bits = self.context.bits_of(tree)
        return Solution(bits + self.outlier_bits * len(wrong), bits, tree, tuple(wrong))

    def keep(self, solution: Solution) -> None:
        """Keep the best few solutions, and the best of those with no wrong row."""
        ranked = sorted([*self.solutions, solution], key=lambda each: each.score)
        exact = [each for each in ranked if not each.wrong][:1]
        self.solutions = ranked[:KEPT] + [each for each in exact if each not in ranked[:KEPT]]

    def note_nearest(self, tree: Tree, wrong: Sequence[int]) -> None:
        """Remember the tree with the best score among those that are too often wrong to be solutions."""
        solution = self.scored(tree, wrong)
        if self.context.setting.permits(tree) and (self.nearest is None or solution.score < self.nearest.score):
            self.nearest = solution

    def smaller(self, step: str, kind: Type, wanted: list[Any], spent: float, context: Context | None = None) -> "Goal":
        """A smaller task, whose solution becomes part of one that takes at least `spent` bits more."""
        context = self.context if context is None else context
        return Goal(
            context, kind, wanted, self.tolerance, self.limit - spent, (*self.steps, step), repeats=self.repeats
        )


class Subtask(NamedTuple):
    """What a strategy yields to have a smaller task searched, with a share of its own effort."""

    goal: Goal
    share: float


Steps: TypeAlias = Iterator[Subtask | None]  # None lets the search pause
