"""Branches: find expressions that are each right on some rows, or make a smaller task of some rows."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensor_computer.language.tree import Constant, Tree, call, constant
from tensor_computer.language.types import BOOL, INT, TEXT, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import chosen, negated
from tensor_computer.learn.trees.decision_lists import (
    BRANCH_BITS,
    LEAST_WORK,
    Piece,
    Tests,
    fewest_rows,
    offer_lists,
    packed,
    piece_of,
)
from tensor_computer.learn.trees.goal import Goal, Subtask

MOST_PIECES = 10
SCANNED_WORK = 60  # for one entry
FEW_ROWS = 8  # with fewer, a branch of one row may still be a rule, unless it only returns that row's result
PEELED_SHARE = 0.08  # of the rows, for a piece to be worth searching the rest without


def branch(goal: Goal, bank: Bank, effort: int) -> None:
    """Choose among the entries and the constants that are most often right, by the bank's tests."""
    if len(goal.counts) < 2:
        return
    pieces = _pieces(goal, bank, effort)
    if pieces and len(goal.wanted) - np.any([piece.right for piece in pieces], axis=0).sum() <= goal.allowed_wrong:
        offer_lists(goal, pieces, Tests(goal, _test_trees(goal, bank, effort)), LEAST_WORK + effort)
    for category in (leaf for leaf in goal.context.leaves if leaf in goal.context.categories):
        _offer_table(goal, category)
    for feature in [*bank.cheapest(INT, 12), *bank.cheapest(TEXT, 3)]:
        _offer_table(goal, feature)


def peel(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Set aside the rows in which one expression is right, and make a smaller task of the rest, and one of the test."""
    if goal.type == BOOL or len(goal.counts) < 2 or goal.steps.count("rest") > 2:
        return
    count = len(goal.wanted)
    pieces = [
        piece for piece in _pieces(goal, bank, effort) if max(2, PEELED_SHARE * count) <= piece.right.sum() < count
    ]
    for piece, share in zip(pieces, (0.4, 0.15), strict=False):
        rows = np.flatnonzero(~piece.right).tolist()
        wanted = [goal.wanted[row] for row in rows]
        rest = goal.smaller("rest", goal.type, wanted, piece.bits + 2 * BRANCH_BITS, goal.context.restricted(rows))
        yield Subtask(rest, share)
        if (other := rest.best) is None or len(rows) < fewest_rows(goal, other):
            continue
        for operation in ("min", "max") if goal.type == INT else ():
            goal.offer(call(operation, other, piece.tree))
        second = piece_of(goal, other)
        offer_lists(goal, [piece, second], Tests(goal, _test_trees(goal, bank, effort // 2)), LEAST_WORK)
        if rows := np.flatnonzero(piece.right != second.right).tolist():
            spent = piece.bits + second.bits + BRANCH_BITS
            test = goal.smaller("test", BOOL, piece.right[rows].tolist(), spent, goal.context.restricted(rows))
            yield Subtask(test, share)
            if test.best is not None:
                goal.offer(chosen(test.best, piece.tree, other))


def split(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Make a smaller task of each side of a test on a category or a truth value, since the sides may share nothing."""
    context = goal.context
    if "side" in goal.steps[:-1] or len(goal.counts) < 2:
        return
    tests = [leaf for leaf in context.leaves if leaf.type == BOOL and None not in context.column(leaf)]
    tests = [test for test in tests if FEW_ROWS <= sum(context.column(test)) <= len(context) - FEW_ROWS]
    for test in tests:
        sides = []
        for holds in (True, False):
            rows = [row for row, value in enumerate(context.column(test)) if value == holds]
            wanted = [goal.wanted[row] for row in rows]
            side = goal.smaller(
                "side", goal.type, wanted, context.bits_of(test) + 2 * BRANCH_BITS, context.restricted(rows)
            )
            yield Subtask(side, 0.5 / len(tests) if holds else 0.4)
            if side.best is None or not (side.convinced or len(side.counts) == 1):
                break
            sides.append(side.best)
        else:
            goal.offer(chosen(test, *sides))
            return


def _test_trees(goal: Goal, bank: Bank, effort: int) -> list[Tree]:
    count = int(min(1500, 4 * (effort / (len(goal.wanted) + 60)) ** 0.5))
    leaves = [leaf for leaf in goal.context.leaves if leaf.type in (INT, BOOL)]
    return [*leaves, *bank.cheapest(BOOL, count // 2), *bank.cheapest(INT, count // 6)]


def _pieces(goal: Goal, bank: Bank, effort: int) -> list[Piece]:
    """A greedy cover of the rows by the expressions that explain the most for their bits."""
    trees: list[Tree] = [
        constant(key, goal.type) for key, count in goal.counts.most_common(MOST_PIECES) if count * goal.repeats >= 2
    ]
    trees += goal.leads
    if goal.type != BOOL:
        entries = bank.of_type(goal.type, min(effort // SCANNED_WORK, 200_000))
        right = bank.keys(bank.matrix(entries), goal.type) == bank.keys(
            bank.words(bank.sampled(goal.wanted)), goal.type
        )
        goal.context.setting.work += len(entries) * SCANNED_WORK // 3
        often = np.flatnonzero(right.sum(axis=1) >= (1 if len(goal.wanted) < FEW_ROWS else 2))
        often = often[np.unique(packed(right[often]), axis=0, return_index=True)[1]]
        gains = right[often].sum(axis=1) * goal.information / len(goal.wanted) - bank.cost(entries[often])
        best = [*np.sort(often)[: 2 * MOST_PIECES], *often[np.argsort(-gains, kind="stable")[: 2 * MOST_PIECES]]]
        trees += [tree for tree in map(bank.tree, entries[best]) if not isinstance(tree, Constant)]
    pieces, left = [piece_of(goal, tree) for tree in dict.fromkeys(trees)], np.ones(len(goal.wanted), bool)
    found: list[Piece] = []
    row_bits = goal.information / len(goal.wanted) + 2
    while pieces and left.any() and len(found) < MOST_PIECES:
        pieces.sort(key=lambda piece: piece.bits - row_bits * (piece.right & left).sum())
        found.append(piece := pieces.pop(0))
        left &= ~piece.right
        pieces = [each for each in pieces if (each.right & left).any()]
    if found and goal.margin:
        goal.note_nearest(found[0].tree, np.flatnonzero(~found[0].right).tolist())
    return found


def _offer_table(goal: Goal, key: Tree) -> None:
    """A table from a key to the commonest result, if each key has several rows on average."""
    keys = goal.context.column(key)
    if None in keys or 3 * len(set(keys)) > len(keys) * goal.repeats:
        return
    table = dict(pair for pair, _ in reversed(Counter(zip(keys, goal.keys, strict=True)).most_common()))
    if sum(table[each] != wanted for each, wanted in zip(keys, goal.keys, strict=True)) <= goal.allowed_wrong:
        ordered = sorted(table)
        for holds in (True, False) if goal.type == BOOL else ():
            test = _among(key, [each for each in ordered if table[each] == holds])
            goal.offer(test if holds else negated(test))
        goal.offer(
            call("lookup", key, constant(ordered), constant([table[each] for each in ordered], list_of(goal.type)))
        )


def _among(key: Tree, values: list[Any]) -> Tree:
    if key.type == TEXT and all(len(value) == 1 for value in [*values]):
        return call("has_text", "".join(values), key)
    return call("contains", constant(values, list_of(key.type)), key)
