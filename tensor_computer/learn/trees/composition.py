"""Where the wanted values depend on one expression alone, the function of it is a smaller task with one variable."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tensor_computer.language.tree import call
from tensor_computer.language.types import INT, TEXT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import applied
from tensor_computer.learn.trees.context import Context
from tensor_computer.learn.trees.goal import Goal, Subtask

EVIDENCE_BITS = 12.0  # that rows with equal values of the expression must give, beyond its own bits


def compose(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Look for cheap entries, and remainders, that take the same value only in rows that want the same."""
    context = goal.context
    if "outer" in goal.steps or len(goal.counts) < 2:
        return
    count = int(min(600, (effort / (len(context) + 20)) ** 0.6))
    row_bits, found = goal.information / len(context), []
    numbers = [each for each in context.variables if each.type == INT][:2]
    periods = [call("modulo", each, period) for each in numbers for period in range(2, min(count, len(context)))]
    for tree in dict.fromkeys([*bank.cheapest(INT, count), *bank.cheapest(TEXT, count // 4), *periods]):
        context.setting.work += 5000 + 10 * len(context)
        if [tree] != list(context.variables) and (table := _function_of(context.column(tree), goal)) is not None:
            largest = Counter(context.column(tree)).most_common(1)[0][1]  # as when every empty text gives nothing
            evidence = row_bits * (len(context) - len(table) - (largest - 1)) - context.bits_of(tree)
            found += [(evidence, tree, table)] if evidence > EVIDENCE_BITS else []
    found.sort(key=lambda each: context.bits_of(each[1]))
    for (_, tree, table), share in zip(
        found[:1] + sorted(found[1:], key=lambda each: -each[0]), (0.5, 0.2), strict=False
    ):
        inner = context.fresh("inner", tree.type)
        values = Context(context.setting, {inner: list(table)}, {inner: 0.0}, depth=context.depth + 1)
        outer = goal.smaller(
            "outer", goal.type, [goal.wanted[row] for row in table.values()], context.bits_of(tree) - 3, values
        )
        outer.tolerance, outer.repeats = 0.0, goal.repeats * len(context) / len(table)
        yield Subtask(outer, share)
        if outer.best is not None:
            goal.offer(applied(outer.best, inner, tree))


def _function_of(values: list[Any], goal: Goal) -> dict[Any, int] | None:
    """The first row with each value, if rows with equal values all want the same."""
    first: dict[Any, int] = {}
    for row, value in enumerate(values):
        if value is None or goal.keys[first.setdefault(value, row)] != goal.keys[row]:
            return None
    return first
