"""Meet in the middle: solve the outermost operation for its operands, and find those in the bank."""

import numpy as np

from tensor_computer.language.cost import shortest_integer
from tensor_computer.language.tree import Tree, call
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import at_least, at_most, linear, shifted
from tensor_computer.learn.trees.compiled import scans
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import UNDEFINED
from tensor_computer.learn.trees.goal import Goal

MOST_OFFERS = 8  # of each kind. Those after the cheapest few are the same in disguise, or fit the sample by chance.
LOOKUP_WORK, SCAN_WORK = 30, 3  # for one entry
MOST_OPERANDS = 20_000


def meet(goal: Goal, bank: Bank, effort: int) -> None:
    """Try `a + b`, `a - b`, `a ^ b`, `a * b`, `a & b`, `a | b`, min and max on any two entries."""
    if goal.type != INT:
        return
    setting, wanted = goal.context.setting, bank.words(bank.sampled(goal.wanted))
    entries, found = bank.of_type(INT, effort // LOOKUP_WORK), np.zeros((64 * MOST_OFFERS, 3), np.int64)
    count = scans.partners(bank.store, entries, bank.number_of(INT), wanted, found)
    setting.work += LOOKUP_WORK * len(entries)
    for op, a, b in sorted(found[:count].tolist(), key=lambda hit: bank.cost(hit[1]) + bank.cost(hit[2]))[:MOST_OFFERS]:
        goal.offer(call(Op(op).name.lower(), bank.tree(a), bank.tree(b)))
    entries, width = bank.of_type(INT, effort // (5 * SCAN_WORK)), setting.bits or 0
    places, positions = bank.places(entries), np.zeros(MOST_OPERANDS, np.int64)
    for op in (Op.MULTIPLY, Op.MIN, Op.MAX, Op.BIT_AND, Op.BIT_OR):
        count = scans.possible_operands(bank.store.values, places, op.value, wanted, width, positions)
        operands, most = entries[positions[:count]], min(effort // 8, count**2)
        count = scans.pairs(bank.matrix(operands), op.value, wanted, width, most, found[:MOST_OFFERS])
        setting.work += SCAN_WORK * len(entries) + most // 2
        for a, b, _ in found[:count].tolist():
            goal.offer(call(op.name.lower(), bank.tree(operands[a]), bank.tree(operands[b])))


def solve_remainder(goal: Goal, bank: Bank, effort: int) -> None:
    """Try `(e + k) % m + j` and `(k - e) % m + j` on any entry, for any j, k and m."""
    if goal.type != INT or len(goal.counts) < 2 or max(map(abs, goal.counts)) >= scans.SMALL:
        return
    entries, wanted = bank.of_type(INT, effort // (8 * SCAN_WORK)), bank.words(bank.sampled(goal.wanted))
    found = np.zeros((MOST_OFFERS, 3), np.int64)
    count = scans.remainders(bank.store.values, bank.places(entries), wanted, found)
    goal.context.setting.work += 4 * SCAN_WORK * len(entries)
    for at, sign, modulus in found[:count].tolist():
        low, high = max(goal.counts) - modulus + 1, min(goal.counts)
        base = shortest_integer(low, high) if low <= high else high
        offset = (int(wanted[0]) - base - sign * int(bank.matrix(entries[at : at + 1])[0, 0])) % modulus
        if sign > 0 and offset > modulus // 2 and goal.context.setting.bits is None:
            offset -= modulus
        goal.offer(shifted(call("modulo", linear([(sign, bank.tree(entries[at]))], offset), modulus), base))


def solve_threshold(goal: Goal, bank: Bank, effort: int) -> None:
    """Try `e >= k`, `e <= k`, `e == k` and `j <= e <= k` on any entry, or their opposites."""
    if goal.type != BOOL or len(goal.counts) < 2:
        return
    entries, found = bank.of_type(INT, effort // (8 * SCAN_WORK)), np.zeros(MOST_OFFERS, np.int64)
    places = bank.places(entries)
    for inside in (True, False):
        wanted = [value == inside for value in goal.wanted]
        count = scans.separators(bank.store.values, places, bank.words(bank.sampled(wanted)), found)
        goal.context.setting.work += 2 * SCAN_WORK * len(entries)
        for tree in map(bank.tree, entries[found[:count]]):
            if (test := _within(tree, goal.context.column(tree), wanted)) is not None:
                goal.offer(test if inside else call("not", test))


def _within(tree: Tree, values: list[int], wanted: list[bool]) -> Tree | None:
    if None in values or UNDEFINED in values:
        return None
    inside = [value for value, keep in zip(values, wanted, strict=True) if keep]
    low, high = min(inside), max(inside)
    if low == high:
        return call("equal", tree, low)
    below = max((value for value in values if value < low), default=None)
    above = min((value for value in values if value > high), default=None)
    tests = [] if below is None else [at_least(tree, below, low)]
    tests += [] if above is None else [at_most(tree, high, above)]
    return call("and", *tests) if len(tests) == 2 else tests[0] if tests else None
