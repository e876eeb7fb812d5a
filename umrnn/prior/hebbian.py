"""Log-stochastic counting, the Hebbian rule that learns a pattern's strength without ever holding its count.

Each time a pattern's events occur together, its strength s rises by one with probability base^-s. Then
(base^s - 1) / (base - 1) is an unbiased estimate of the count n, with variance (base - 1) n (n - 1) / 2.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.kernel import kernel
from umrnn.prior.superset import Family, Superset

POSITIONS_AT_ONCE = 2**20


class LogCounter:
    """The strengths of `patterns` patterns, all zero at first. A base nearer 1 is more exact, and needs more bits."""

    def __init__(self, patterns: int, base: float = 2.0, seed: int = 0) -> None:
        check_base(base)
        self.base, self.strengths, self._random = float(base), np.zeros(patterns, np.int64), np.random.default_rng(seed)

    def observe(self, rows: NDArray[np.int64]) -> None:
        """Learn from the occurrences of these patterns, in order. A negative row is a position that has none."""
        if rows.max(initial=-1) >= len(self.strengths):  # kernels check no bounds
            raise IndexError(f"there are only {len(self.strengths)} patterns")
        _observe(self.strengths, rows, self._random.standard_exponential(len(rows)) / np.log(self.base))

    def counts(self) -> NDArray[np.float64]:
        """The counts that the strengths stand for."""
        return (self.base**self.strengths - 1) / (self.base - 1)

    def variance(self, counts: NDArray[Any]) -> NDArray[np.float64]:
        """The variance that theory gives the estimates of these true counts."""
        return (self.base - 1) * counts * (counts - 1.0) / 2


def check_base(base: float) -> None:
    """Refuse a base that cannot count."""
    if not 1 < base <= 16:
        raise UserError(f"base={base}: must be above 1, and 16 at most.")


def learn(superset: Superset, family: Family, base: float = 2.0, seed: int = 0) -> LogCounter:
    """A family's strengths, learned in one pass over the text."""
    counter = LogCounter(len(family.counts), base, seed)
    for start in range(0, superset.positions, POSITIONS_AT_ONCE):
        positions = np.arange(start, min(start + POSITIONS_AT_ONCE, superset.positions))
        counter.observe(family.find(superset.read(family.offsets, positions)))
    return counter


@kernel
def _observe(strengths: NDArray[np.int64], rows: NDArray[np.int64], draws: NDArray[np.float64]) -> None:
    """A draw is at least s with probability base^-s."""
    for n in range(len(rows)):
        if rows[n] >= 0 and draws[n] >= strengths[rows[n]]:
            strengths[rows[n]] += 1
