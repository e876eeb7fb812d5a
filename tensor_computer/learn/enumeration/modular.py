"""Solving `target = c + sum of multiples of some terms`, modulo any number."""

from collections.abc import Iterator, Mapping
from math import gcd, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.enumeration.arithmetic import linear, remainders
from tensor_computer.learn.enumeration.bank import Block
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Effort, Problem
from tensor_computer.learn.enumeration.terms import Term

WORD = 1 << 32
EVIDENCE_BITS = 32  # that the cases must hold beyond what the factors can absorb
SPARE_CASES = 10
MOST_TRIES = 2
COLUMN_WORK = 10_000


def _pivot(rows: NDArray[Any], column: int, modulus: int) -> int | None:
    """Euclid's algorithm on whole rows, until at most one is not 0 in the column. Returns that one."""
    while len(live := np.flatnonzero(rows[:, column])) > 1:
        pivot = live[np.abs(rows[live, column]).argmin()]
        times = rows[:, column] // rows[pivot, column]
        times[pivot] = 0
        rows -= times[:, None] * rows[pivot]
        if modulus:
            rows %= modulus
    return int(live[0]) if len(live) else None


def vanishing(vectors: NDArray[Any], carried: NDArray[Any], modulus: int) -> NDArray[Any]:
    """What becomes of the rows of `carried` under the combinations that make the rows of `vectors` cancel.

    Those combinations are all generated, whatever the modulus. It is 2^32 or below 2^31; or 0, with Python's integers.
    """
    rows = np.hstack([vectors, carried])
    rows = rows % modulus if modulus else rows.astype(object)
    for column in range(vectors.shape[1]):
        if (pivot := _pivot(rows, column, modulus)) is not None:
            rows[pivot] = rows[pivot] * (modulus // gcd(modulus, rows[pivot, column])) % (modulus or 1)
    return rows[:, vectors.shape[1] :]


def solve(columns: Words, target: Words, modulus: int) -> list[int] | None:
    """Factors for the rows of `columns` that give the target, or None."""
    relations = vanishing(np.vstack([-target, columns]), np.eye(len(columns) + 1, dtype=np.int64), modulus)
    pivot = _pivot(relations, 0, modulus)
    if pivot is None or gcd(modulus, relations[pivot, 0]) != 1:
        return None
    scale, *factors = relations[pivot].tolist()
    return [factor * pow(scale, -1, modulus) % modulus for factor in factors]


def moduli(problem: Problem, base: Mapping[Term, Words]) -> list[int]:
    """The width of the result, what its range suggests, and the largest modulus at which the base alone fits."""
    whole, largest = (problem.mask + 1) or WORD, int(problem.target.max())
    if problem.target.min() < 0:
        return [whole]
    cases = slice(len(base) + SPARE_CASES)
    vectors = np.array([np.ones(len(problem), np.int64), *base.values()]).T
    exact = gcd(*vanishing(vectors[cases], problem.target[cases, None], 0).ravel())
    guesses = (exact, largest + 1, 1 << largest.bit_length())
    return list(dict.fromkeys([whole, *(m for m in guesses if max(1, largest) < m <= min(whole, WORD // 2))]))


class Congruence:
    """Finds the expressions that, with multiples of the base terms, give the target at one modulus.

    Combinations of cases that cancel the base leave a few numbers for each expression. Those must be a multiple of
    what is left of the target.
    """

    def __init__(self, problem: Problem, base: Mapping[Term, Words], modulus: int) -> None:
        self.problem, self.modulus = problem, modulus
        self.base = {1: np.ones(len(problem), np.int64), **base}
        cancelling = vanishing(np.array([*self.base.values()]).T, np.eye(len(problem), dtype=np.int64), modulus)
        mixture = np.random.default_rng(0).integers(256, size=(3 + int(EVIDENCE_BITS / log2(modulus)), len(problem)))
        self.projection = (mixture @ cancelling % modulus).T  # (cases, a few)
        self.left = self._project(problem.target[None])[0]
        self.effort = Effort(COLUMN_WORK * len(self.base))
        self.trusted = (len(problem) - len(self.base) - 1) * log2(modulus) >= EVIDENCE_BITS

    def alone(self) -> Iterator[Term | Effort]:
        """Guesses that use only the base."""
        if not self.left.any():
            yield from self._guesses(self.base)

    def guesses(self, block: Block) -> Iterator[Term | Effort]:
        """Guesses that use one expression of the block."""
        if not self.left.any():
            return
        values, at = block.rows[:, : len(self.problem)], np.gcd(self.left, self.modulus).argmin()
        left = self._project(values)
        crossed = (left * self.left[at] - left[:, at, None] * self.left) % self.modulus
        parallel = np.flatnonzero(~crossed.any(axis=1))
        yield Effort(self.effort.work // 4 + len(values) * self.projection.size // 12)
        for row in parallel[self.left[at] % np.gcd(left[parallel, at], self.modulus) == 0][:MOST_TRIES]:
            yield from self._guesses({**self.base, block.term(block.recipes[row]): values[row].astype(np.int64)})

    def _project(self, values: NDArray[Any]) -> Words:
        # Words are split in halves where a sum of whole products could overflow, and the modulus would notice.
        if self.modulus.bit_count() == 1 or self.modulus < 1 << 24:
            return np.asarray(values @ self.projection % self.modulus)
        high = (values >> 16) @ self.projection % self.modulus
        return np.asarray(((high << 16) + (values & 0xFFFF) @ self.projection) % self.modulus)

    def _guesses(self, columns: dict[Term, Words]) -> Iterator[Term | Effort]:
        """Solve with as few terms as will do, dropping the later ones first."""
        modulus, factors = self.modulus, None
        for dropped in [None, *reversed(columns)]:
            kept = {term: column for term, column in columns.items() if term != dropped}
            yield self.effort
            found = solve(
                np.array([*kept.values()], np.int64).reshape(len(kept), len(self.problem)), self.problem.target, modulus
            )
            if found is not None:
                columns, factors = kept, dict(zip(kept, found, strict=True))
            elif factors is None:
                return
        assert factors is not None
        nearest = {term: factor - modulus * (2 * factor > modulus) for term, factor in factors.items()}
        for choice in (nearest, factors):
            total = linear({term: factor for term, factor in choice.items() if term != 1}, choice.get(1, 0))
            yield from [total] if modulus in (WORD, self.problem.mask + 1) else remainders(total, modulus)
