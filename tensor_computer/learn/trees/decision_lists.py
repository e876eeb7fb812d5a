"""Decision lists: choosing among expressions that are each right on some rows, by rules that are made of tests."""

from collections.abc import Sequence
from functools import reduce
from itertools import permutations, product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.algebra.terms import joined
from tensor_computer.language.tree import Constant, Tree, call
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.building import at_least, at_most, chosen, negated
from tensor_computer.learn.trees.goal import Goal

Rows: TypeAlias = NDArray[np.bool_]

MOST_RULES, MOST_TESTS_IN_RULE = 14, 3
BEAM = 3
BRANCH_BITS = 4.0  # for an `if` or an `and`
THRESHOLD_BITS = 6.0  # for a comparison and a constant, beside the bits that pick one of the feature's values
MOST_CUTS = 400
LEAST_WORK = 2_000_000  # for the decision lists over one set of pieces


class Piece(NamedTuple):
    """An expression, and the rows in which it is right."""

    tree: Tree
    right: Rows
    bits: float


class Tests:
    """Every test on offer, with the rows in which it holds as packed bits."""

    def __init__(self, goal: Goal, trees: Sequence[Tree]) -> None:
        self.context = goal.context
        # a test and 0, or a feature and 1 for "at least" or -1 for "at most"
        self._sources: list[tuple[Tree, int]] = []
        masks, bits = [np.zeros((0, len(goal.wanted)), bool)], [np.zeros(0)]
        for tree in dict.fromkeys(trees):
            if None in (column := self.context.column(tree)):
                continue
            own = self.context.bits_of(tree)
            if tree.type == BOOL:
                self._sources += [(tree, 0), (negated(tree), 0)]
                masks.append(np.array([column, np.logical_not(column)]))
                bits.append(np.array([own, own + 1]))
                continue
            ranks = np.unique(np.array(column, float), return_inverse=True)[1]
            cuts = np.arange(1, ranks.max() + 1, 1 + ranks.max() // (2 * MOST_CUTS))
            self._sources += [(tree, 1)] * len(cuts) + [(tree, -1)] * len(cuts)
            masks += [ranks >= cuts[:, None], ranks < cuts[:, None]]
            bits.append(np.full(2 * len(cuts), own + THRESHOLD_BITS + np.log2(len(cuts) + 1)))
        self.masks, self.bits = np.concatenate([packed(mask) for mask in masks]).T.copy(), np.concatenate(bits)
        self._groups = np.repeat(np.arange(len(masks)), [len(mask) for mask in masks])
        self.context.setting.work += 10_000 * len(masks) + self.masks.size * 4

    def count(self, rows: Rows) -> NDArray[np.int64]:
        """In how many of these rows each test holds."""
        self.context.setting.work += 2000 + self.masks.size // 5
        return np.bitwise_count(self.masks & packed(rows[None]).T).sum(axis=0, dtype=np.int64)

    def holds(self, test: int) -> Rows:
        """The rows in which a test holds."""
        return np.unpackbits(self.masks[:, test].copy().view(np.uint8))[: len(self.context)].astype(bool)

    def alike(self, test: int) -> Rows:
        """The tests that differ from this one only in their threshold."""
        return self._groups == self._groups[test]

    def tree(self, test: int, rows: Rows) -> Tree:
        """A test, with the roundest threshold that divides these rows in the same way."""
        tree, side = self._sources[test]
        if not side:
            return tree
        values, holds = side * np.array(self.context.column(tree), object), self.holds(test)
        true = min(values[rows & holds])
        for few, test_for in ((holds, "equal"), (~holds, "unequal")):
            if len(only := {*values[few]}) == 1 and few.sum() > 2:
                return call(test_for, tree, side * only.pop())
        false = max(values[rows & ~holds], default=true - 1)
        return at_least(tree, false, true) if side > 0 else at_most(tree, -true, -false)


def packed(masks: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each mask as 64-bit words."""
    padded = np.zeros((len(masks), -(-masks.shape[1] // 64) * 8), np.uint8)
    padded[:, : -(-masks.shape[1] // 8)] = np.packbits(masks, axis=1)
    return padded.view(np.uint64)


def offer_branches(goal: Goal, pieces: Sequence[Tree], tests: Sequence[Tree]) -> None:
    """Choose among the pieces by the given tests, and by thresholds on those of them that are integers."""
    offer_lists(goal, [piece_of(goal, tree) for tree in pieces], Tests(goal, tests), 2 * LEAST_WORK)


def piece_of(goal: Goal, tree: Tree) -> Piece:
    """A tree, with the rows of a goal in which it is right."""
    right = np.array([value == wanted for value, wanted in zip(goal.context.column(tree), goal.wanted, strict=True)])
    return Piece(tree, right, goal.context.bits_of(tree))


def offer_lists(goal: Goal, pieces: list[Piece], tests: Tests, work: int) -> None:
    """Offer the least or the greatest of the pieces, and decision lists with the pieces in a few orders."""
    if len(pieces) < 2 or not len(tests.bits):
        return
    if goal.type == INT and len(pieces) <= 3:
        for first, *others in permutations(piece.tree for piece in pieces):
            for operations in product(("min", "max"), repeat=len(others)):
                goal.offer(
                    reduce(lambda tree, step: call(step[0], tree, step[1]), zip(operations, others, strict=True), first)
                )
    until = goal.context.setting.work + work
    by_size = sorted(pieces, key=lambda piece: piece.right.sum())
    orders = [
        [[piece] for piece in by_size],
        [pieces],
        *([[each for each in pieces if each is not last], [last]] for last in by_size[-2:]),
    ]
    for order, longest in [(orders[1], 1), *((order, MOST_TESTS_IN_RULE) for order in orders)]:
        if (tree := _decision_list(goal, order, tests, longest, until)) is not None:
            goal.offer(tree)


def _decision_list(goal: Goal, order: list[list[Piece]], tests: Tests, longest: int, until: int) -> Tree | None:
    """Sequential covering: take the rule that saves the most bits, set its rows aside, and go on.

    Each group of pieces in `order` gets all its rules before the next. RIPPER's order is the rarest piece first.
    """
    left, rules, bits = np.ones(len(goal.wanted), bool), list[tuple[Tree, Tree]](), 0.0
    possible = np.any([piece.right for group in order for piece in group], axis=0)
    groups = order[:-1] or order[:]
    while True:
        final = max(order[-1], key=lambda piece: (piece.right & left).sum())
        if not groups or not (missed := left & possible & ~final.right).any():
            break
        too_long = len(rules) == MOST_RULES or bits > min(goal.limit, goal.information + 10 * BRANCH_BITS)
        if too_long or goal.context.setting.work > until:
            return None
        useful = [piece for piece in groups[0] if (piece.right & (left if len(groups[0]) > 1 else missed)).any()]
        options = [(*_best_rule(goal, piece, left & possible, tests, longest), piece) for piece in useful]
        profit, rule, piece = max(options, key=lambda option: option[0], default=(0.0, [], final))
        if not rule or (missed.sum() <= goal.allowed_wrong and profit + goal.outlier_bits * missed.sum() < 0):
            groups = groups[1:]
            continue
        trees, holds = [], left.copy()
        for at, test in enumerate(rule):
            trees.append(tests.tree(test, np.all([holds & possible, *map(tests.holds, rule[at + 1 :])], axis=0)))
            holds &= np.array(goal.context.column(trees[-1]), bool)
        rules.append((joined("and", trees), piece.tree))
        left &= ~holds
        bits += piece.bits + tests.bits[rule].sum() + BRANCH_BITS * len(rule)
    if not rules or (left & final.right).sum() < fewest_rows(goal, final.tree):
        return None
    return reduce(lambda tree, rule: chosen(rule[0], rule[1], tree), reversed(rules), final.tree)


def fewest_rows(goal: Goal, piece: Tree) -> int:
    """A branch that returns a constant for one row only repeats that row, unless it is one that stands for nothing."""
    return 2 if goal.repeats < 2 and isinstance(piece, Constant) and piece.value not in (0, 1, -1, "", ()) else 1


def _best_rule(goal: Goal, piece: Piece, rows: Rows, tests: Tests, longest: int) -> tuple[float, list[int]]:
    """The conjunction of tests that saves the most bits by giving some of the rows to a piece, found by beam search."""
    row_bits = max(goal.information / len(goal.wanted), 1.0) + 1.0
    best: tuple[float, list[int]] = (-np.inf, [])
    beam: list[tuple[list[int], Rows, float]] = [([], rows, piece.bits)]
    for _ in range(longest):
        extended = []
        for rule, held, spent in beam:
            right, wrong = tests.count(held & piece.right), tests.count(held & ~piece.right)
            costs = spent + BRANCH_BITS + tests.bits
            acceptable = (right >= fewest_rows(goal, piece.tree)) & (wrong <= goal.tolerance * 1.5 * right)
            profits = np.where(acceptable, row_bits * right - goal.outlier_bits * wrong - costs, -np.inf)
            if profits.max() > best[0]:
                best = float(profits.max()), [*rule, int(profits.argmax())]
            # FOIL's gain, for the tests that leave wrong rows to exclude
            purity = np.log2((right + 1e-9) / (right + wrong + 1e-9) * held.sum() / (held & piece.right).sum())
            promise = np.where(
                (wrong > 0) & (row_bits * right - costs > best[0]) & (purity > 0),
                row_bits * right * purity - costs,
                -np.inf,
            )
            for _ in range(BEAM):
                if promise[test := int(promise.argmax())] > -np.inf:
                    extended.append((promise[test], [*rule, test], held & tests.holds(test), costs[test]))
                    promise[tests.alike(test)] = -np.inf
            goal.context.setting.work += 8000 + 3 * len(costs)
        beam = [each[1:] for each in sorted(extended, key=lambda each: -each[0])[:BEAM]]
    return best
