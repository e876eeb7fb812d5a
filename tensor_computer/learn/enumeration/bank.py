"""Bottom-up enumeration: every expression in order of size, but only the first of those with the same values.

An expression's values are a row of int32, so that a vector of sixteen 64-bit lanes carries 32 cases. Its recipe is one
integer that holds its operation and the numbers of its two operands.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lanes import LANES
from tensor_computer.discrete.words import semantics
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Effort
from tensor_computer.learn.enumeration.table import Table
from tensor_computer.learn.enumeration.terms import Apply, Term
from train_harness.kernel import inlined, kernel

Rows: TypeAlias = NDArray[np.int32]  # (expressions, a multiple of CASES_PER_VECTOR)

CASES_PER_VECTOR = 2 * LANES
NUMBER_BITS = 24
NUMBER = (1 << NUMBER_BITS) - 1
STORED_BYTES, BLOCK_BYTES = 48 << 20, 1 << 20
POISON = 0x5BD1E995  # what a division by zero gives, where one is tolerated: a word that no target is likely to be
COMMUTATIVE = (Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.MULH, Op.MULHU)
CALL_WORK = 6_000


@inlined
def _halves(vector: Any) -> tuple[Any, Any]:
    return semantics.wrap(vector), vector >> 32


@inlined
def _operate(op: int, a: Any, b: Any) -> tuple[Any, int]:
    """The result, and the lanes that divided by zero."""
    if semantics.divides(op):
        defined = lanes.differ(b, 0)
        value = semantics.execute(op, a, lanes.where(defined, b, 1), a, a)[0]
        return lanes.where(defined, value, POISON), lanes.ALL_LANES & ~defined
    return semantics.execute(op, a, b, a, a)[0], 0


@kernel
def _combine(stored: Words, recipes: Words, tolerant: bool, out: Words) -> int:
    """Compute each recipe's row. Unless `tolerant`, drop those that fault. Returns how many are left."""
    vectors, kept = stored.shape[1] // LANES, 0
    for recipe in recipes:
        op, left, right, faults = recipe >> 2 * NUMBER_BITS, (recipe >> NUMBER_BITS) & NUMBER, recipe & NUMBER, 0
        for vector in range(vectors):
            a_low, a_high = _halves(lanes.load(stored, left * vectors + vector))
            b_low, b_high = _halves(lanes.load(stored, right * vectors + vector))
            low, low_faults = _operate(op, a_low, b_low)
            high, high_faults = _operate(op, a_high, b_high)
            lanes.store(out, kept * vectors + vector, semantics.unsigned(low) | high << 32)
            faults |= low_faults | high_faults
        recipes[kept] = recipe
        kept += tolerant or not faults
    return kept


@kernel
def _fingerprint(rows: Words, op: int, other: Words, swap: bool, mask: int, weights: Words, keys: Words) -> None:
    vectors = rows.shape[1] // LANES
    for row in range(len(rows)):
        total = lanes.splat(0)
        for vector in range(vectors):
            a, b = lanes.load(rows, row * vectors + vector), lanes.load(other, vector)
            a_low, a_high = _halves(b if swap else a)
            b_low, b_high = _halves(a if swap else b)
            total += (semantics.execute(op, a_low, b_low, a, a)[0] & mask) * lanes.load(weights, 2 * vector)
            total += (semantics.execute(op, a_high, b_high, a, a)[0] & mask) * lanes.load(weights, 2 * vector + 1)
        keys[row] = lanes.total(total) | 1


@cache
def _weights(cases: int) -> Words:
    return np.random.default_rng(0).integers(-(2**63), 2**63, cases)


def fingerprints(rows: Rows, mask: int = -1, op: Op = Op.MOV, other: Rows | None = None, swap: bool = False) -> Words:
    """A hash of each row's bits under the mask; or of `row op other`, or with `swap` of `other op row`."""
    keys, operand = np.empty(len(rows), np.int64), rows if other is None else other
    _fingerprint(rows.view(np.int64), int(op), operand.view(np.int64), swap, mask, _weights(rows.shape[1]), keys)
    return keys


def padded(columns: Words) -> Rows:
    """Values (expressions, cases) as rows, with the first cases repeated to fill the last vector."""
    cases = columns.shape[1]
    return np.ascontiguousarray(columns[:, np.arange(cases + -cases % CASES_PER_VECTOR) % cases], np.int32)


class Block(NamedTuple):
    """Some expressions of one size, and what it took to find them."""

    size: int
    rows: Rows
    recipes: Words
    term: Callable[[int], Term]  # from a recipe
    effort: Effort


class Bank:
    """Expressions over some leaves and constants. Those that fit in STORED_BYTES become operands of larger ones.

    No expression is made of constants alone, and the last `unknowns` leaves count as constants.
    """

    def __init__(
        self,
        leaves: Mapping[Term, Words],
        constants: Sequence[int],
        operations: Sequence[Op],
        tolerant: bool = False,
        unknowns: int = 0,
    ) -> None:
        cases = len(next(iter(leaves.values())))
        self.atoms: list[Term] = [*leaves, *constants]
        self.first_rows = padded(np.array([*leaves.values(), *(np.full(cases, c) for c in constants)]))
        self.operations, self.tolerant, self.seen = operations, tolerant, Table()
        self.stored = np.empty((STORED_BYTES // self.first_rows[0].nbytes, self.first_rows.shape[1]), np.int32)
        self.recipes = np.empty(len(self.stored), np.int64)
        self.first_constant = len(leaves) - unknowns
        self.ends = [0]  # the stored expressions of size s are numbered from ends[s] up to ends[s + 1]

    def blocks(self, budget: int) -> Iterator[Block]:
        """The expressions, until about `budget` have been tried."""
        numbers = np.arange(len(self.atoms))
        self.ends.append(0)
        yield self._keep(0, self.first_rows, _recipes(Op.MOV, numbers, numbers), len(numbers))
        while self.ends[-1] > self.ends[max(0, len(self.ends) - 3)]:
            size = len(self.ends) - 1
            self.ends.append(self.ends[-1])
            for recipes in self._recipes(size):
                rows = np.empty((len(recipes), self.stored.shape[1]), np.int32)
                kept = _combine(self.stored.view(np.int64), recipes, self.tolerant, rows.view(np.int64))
                yield self._keep(size, rows[:kept], recipes[:kept], len(recipes))
                budget -= len(recipes)
                if budget <= 0:
                    return

    def term(self, recipe: int) -> Term:
        """The expression that a recipe makes."""
        op, left, right = _unpacked(int(recipe))
        if op == Op.MOV:
            return self.atoms[left]
        return Apply(Op(op), self.term(self.recipes[left]), 0 if op == Op.NOT else self.term(self.recipes[right]))

    def sizes(self, recipes: Words) -> Words:
        """The size of each recipe's expression, as if its operands shared nothing."""
        op, left, right = _unpacked(recipes)
        left_size, right_size = np.searchsorted(self.ends, (left, right), "right") - 1
        return np.where(op == Op.MOV, 0, 1 + left_size + right_size * (left != right))

    def _keep(self, size: int, rows: Rows, recipes: Words, tried: int) -> Block:
        fresh = self.seen.add(fingerprints(rows), recipes)
        rows, recipes, first = rows.take(fresh, axis=0), recipes[fresh], self.ends[-1]
        self.ends[-1] = last = min(first + len(rows), len(self.stored))
        self.stored[first:last], self.recipes[first:last] = rows[: last - first], recipes[: last - first]
        work = CALL_WORK + tried * (2 + 2 * rows.shape[1] // CASES_PER_VECTOR)
        return Block(size, rows, recipes, self.term, Effort(work, tried))

    def _recipes(self, size: int) -> Iterator[Words]:
        """Balanced expressions come first, since there are fewer of them."""
        binary = np.array([op for op in self.operations if op != Op.NOT], np.int64)[:, None]
        ordered = binary[~np.isin(binary[:, 0], COMMUTATIVE)]
        batch = max(1, BLOCK_BYTES // self.first_rows[0].nbytes // max(1, len(binary) + len(ordered)))
        previous = np.arange(self.ends[size - 1], self.ends[size])
        if size == 1:
            previous = previous[_unpacked(self.recipes[previous])[1] < self.first_constant]
        for left, right in self._pairs(size, batch) if len(binary) else ():
            yield np.concatenate([_recipes(binary, left, right).ravel(), _recipes(ordered, right, left).ravel()])
        for first in range(0, len(previous) * (Op.NOT in self.operations), 16 * batch):
            operands = previous[first : first + 16 * batch]
            yield _recipes(Op.NOT, operands, operands)

    def _pairs(self, size: int, batch: int) -> Iterator[tuple[Words, Words]]:
        ends = self.ends
        for small in reversed(range((size + 1) // 2)):
            large, across = size - 1 - small, ends[small + 1] - ends[small]
            count = across * (ends[large + 1] - ends[large])
            for first in range(0, count, batch):
                left, right = np.divmod(np.arange(first, min(first + batch, count)), across)
                left, right = left + ends[large], right + ends[small]
                wanted = (left <= right) | (small < large)
                if size == 1:
                    wanted &= _unpacked(self.recipes[left])[1] < self.first_constant
                yield left[wanted], right[wanted]
        # An expression with itself or with one of its own parts takes only one more operation.
        for first in range(ends[size - 1], ends[size] * (size > 1), batch):
            whole = np.arange(first, min(first + batch, ends[size]))
            near = np.array(_unpacked(self.recipes[whole])[1:])
            far = np.array(_unpacked(self.recipes[near])[1:]).reshape(4, -1)
            inner = np.concatenate([whole[None], near, np.where(np.tile(near, (2, 1)) >= ends[1], far, 0)])
            yield np.broadcast_to(whole, inner.shape)[inner >= ends[1]], inner[inner >= ends[1]]


def _recipes(op: Any, left: Words, right: Words) -> Words:
    return np.asarray(op << 2 * NUMBER_BITS | left << NUMBER_BITS | right)


def _unpacked(recipe: Any) -> tuple[Any, Any, Any]:
    return recipe >> 2 * NUMBER_BITS, (recipe >> NUMBER_BITS) & NUMBER, recipe & NUMBER
