"""A step applied over and over: to each item of a list, to each digit of a number, or so many times."""

from collections.abc import Iterator
from dataclasses import replace

from tensor_computer.language.tree import Tree, call, constant
from tensor_computer.language.types import INT, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled.codes import ARITHMETIC, CHOICES
from tensor_computer.learn.trees.context import Context
from tensor_computer.learn.trees.goal import Goal

STEP_OPERATIONS = frozenset([*ARITHMETIC.split(), *CHOICES.split(), "fold"])
BASES = (10, 2, 3, 4, 5, 6, 7, 8, 9, 16)
MOST_TURNS, MOST_NUMBERS = 100, 3
SLICES = 4


def fold_steps(goal: Goal, bank: Bank, effort: int) -> Iterator[None]:
    """Grow a bank of only arithmetic and folds, with the likely sources given, so that it reaches longer steps."""
    context, setting = goal.context, goal.context.setting
    if goal.type != INT or goal.steps or len(context.variables) > MOST_NUMBERS or "fold" not in setting.allowed:
        return
    numbers = {leaf: bits for leaf, bits in context.leaves.items() if leaf.type == INT}
    for leaves, share in _sources(context):
        own = replace(setting, allowed=setting.allowed & STEP_OPERATIONS, work=0, tried=0)
        inner = Context(own, context.variables, numbers | dict.fromkeys(leaves, -1.0), depth=context.depth + 1)
        work = int(share * effort)
        steps = Bank(goal.smaller("fold", INT, goal.wanted, 0.0, inner), bank.sample[:12], work)
        for _ in range(SLICES):
            for tree in steps.grow(work // SLICES, goal.limit):
                goal.offer(tree)
            setting.work, setting.tried, own.work, own.tried = setting.work + own.work, setting.tried + own.tried, 0, 0
            yield None


def _sources(context: Context) -> Iterator[tuple[list[Tree], float]]:
    """Lists to fold over, each group with its share of the effort. Digits come from either end, with their base."""
    numbers = [each for each in context.variables if each.type == INT and min(context.column(each)) >= 0]
    counts = [each for each in numbers if max(context.column(each)) <= MOST_TURNS]
    given: list[Tree] = [each for each in context.variables if each.type == list_of(INT)]
    if given or counts:
        yield [*given, *(call("range", 0, count) for count in counts)], 0.5
    for number in [each for each in numbers if each not in counts][:1]:
        for base in BASES:
            digits = call("digits", number, base)
            yield [digits, call("reverse", digits), constant(base)], 0.1 if base == 10 else 0.05
