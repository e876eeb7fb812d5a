"""Sparse regression by description length: a sum of products of numbers and tests that fits to within rounding.

Terms are added greedily and pruned, as in Friedman's MARS. A mistyped row gets a term of its own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from tensor_computer.language.tree import Tree
from tensor_computer.learn.trees.compiled.splines import INDEPENDENT, Floats, best_thresholds

TERM_BITS = 12.0  # for a term's coefficient, and for adding it
THRESHOLD_BITS = 12.0
MOST_NUMBERS, MOST_FACTORS = 3, 4  # in one term
MOST_TERMS, MOST_PARENTS = 28, 40
ROWS_PER_TERM = 2.5
PATIENCE = 3  # terms in a row that may fail to repay their bits, since one can hide another's gain
EXACT = 1e-8  # a mean squared error that is only that of floats


@dataclass(frozen=True, eq=False)
class Factor:
    """A number, or a test as 0 and 1.

    A threshold test has its feature as `tree`, and `side` 1 if it holds above the threshold or -1 if below.
    A mistyped row's test has no tree.
    """

    tree: Tree | None
    values: Floats
    bits: float
    is_test: bool = False
    side: int = 0


Term: TypeAlias = tuple[Factor, ...]


class Fit(NamedTuple):
    """The least-squares fit of some terms."""

    terms: list[Term]
    basis: Floats  # (rows, terms), orthonormal
    residual: Floats
    error: float  # the sum of squares
    losses: Floats  # how much that would grow without each term
    coefficients: Floats

    @property
    def within_rounding(self) -> bool:
        """Whether rounding could explain every residual."""
        return bool(np.abs(self.residual).max() < 1.25)


def column_of(term: Term, rows: int) -> Floats:
    """A term's value in each row."""
    return math.prod((factor.values for factor in term), start=np.ones(rows))


def is_outlier(term: Term) -> bool:
    """Whether a term only stands for a mistyped row."""
    return any(factor.tree is None for factor in term)


class Regression:
    """`factors` may multiply any term, and `features` may also be compared with thresholds."""

    def __init__(
        self, wanted: Floats, factors: Sequence[Factor], features: Sequence[Factor], outliers: int, outlier_bits: float
    ) -> None:
        self.wanted, self.factors, self.features = wanted, list(factors), list(features)
        self.work = 0
        self._outliers, self._outlier_bits, self._rows = outliers, outlier_bits, len(wanted)
        self._matrix = np.array([factor.values for factor in factors])
        self._factor_bits = np.array([factor.bits for factor in factors])
        self._is_number = np.array([not factor.is_test for factor in factors])
        self._floor = self._rows * (EXACT + (1e-13 * np.abs(wanted).max()) ** 2)

    def fitted(self, work: int) -> Fit:
        """The best fit that about so much work finds."""
        fit, waited, seen = self.fit([()]), 0, set()
        while not self.is_exact(fit) and waited < PATIENCE and self.work < work:
            if len(fit.terms) >= min(MOST_TERMS + self._outliers, self._rows / ROWS_PER_TERM + 1):
                break
            profit, added = max(self._additions(fit), key=lambda each: each[0], default=(-math.inf, []))
            if profit == -math.inf or (profit < 0 and fit.within_rounding):
                break
            waited = waited + 1 if profit < 0 else 0
            fit = self.pruned(self.fit([*fit.terms, *added]), share=0.5 if profit >= 0 else 0.0)
            if (state := (len(fit.terms), f"{fit.error:.9e}")) in seen:
                break
            seen.add(state)
        return self._simplified(self.pruned(fit))

    def _bits(self, term: Term) -> float:
        return self._outlier_bits if is_outlier(term) else TERM_BITS + sum(factor.bits for factor in term)

    def _saved(self, before: float | Floats, after: float | Floats) -> Floats:
        """The bits that the residuals lose when their squared error falls."""
        return self._rows / 2 * np.log2(before / np.maximum(after, np.maximum(self._floor, 1e-12 * before)))

    def fit(self, terms: list[Term]) -> Fit:
        """Least squares on the terms, but for any that the earlier ones already span."""
        columns = np.array([column_of(term, self._rows) for term in terms[: self._rows]]).T
        norms = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
        basis, triangle = np.linalg.qr(columns / norms)
        self.work += 25_000 + self._rows * len(terms) ** 2 // 4
        if (diagonal := np.abs(triangle.diagonal())).min() < 1e-9:
            return self.fit([term for at, term in enumerate(terms) if at != np.argmax(diagonal < 1e-9)])
        inverse, along = np.linalg.inv(triangle), basis.T @ self.wanted
        residual = self.wanted - basis @ along
        weights, error = inverse @ along, max(float(residual @ residual), self._floor)
        losses = weights**2 / (inverse**2).sum(axis=1)
        return Fit(terms[: self._rows], np.ascontiguousarray(basis), residual, error, losses, weights / norms)

    def is_exact(self, fit: Fit) -> bool:
        """Whether a fit needs no rounding."""
        return fit.error <= 2 * self._floor

    def pruned(self, fit: Fit, share: float = 1.0) -> Fit:
        """Drop terms while one saves less than a share of its own bits. The constant stays."""
        while len(fit.terms) > 1:
            bits = np.array([self._bits(term) for term in fit.terms])
            profits = self._saved(fit.error + fit.losses, fit.error) - share * bits
            if profits[(worst := 1 + int(profits[1:].argmin()))] >= 0:
                break
            fit = self.fit(fit.terms[:worst] + fit.terms[worst + 1 :])
        return fit

    def _simplified(self, fit: Fit) -> Fit:
        """Try each term without each of its factors, where the fit is already within rounding."""
        for term in [term for term in fit.terms if len(term) > 1 and fit.within_rounding]:
            for shorter in combinations(term, len(term) - 1) if term in fit.terms else ():
                other = self.fit([shorter if each == term else each for each in fit.terms])
                if self._saved(other.error, fit.error) < TERM_BITS / 2:
                    fit = self.pruned(other)
                    break
        return fit

    def _parents(self, fit: Fit) -> list[Term]:
        """What a new term may extend: part or all of one that is there, or a feature alone."""
        terms = [term for term in fit.terms if not is_outlier(term)]
        parts = [part for term in terms if term for part in combinations(term, len(term) - 1)]
        found = dict.fromkeys([*terms, *parts, *((feature,) for feature in self.features)])
        return [term for term in found if len(term) < MOST_FACTORS][:MOST_PARENTS]

    def _additions(self, fit: Fit) -> Iterator[tuple[float, list[Term]]]:
        """The best new terms of each kind, with the bits that they would save beyond their own."""
        parents = self._parents(fit)
        columns = np.array([column_of(term, self._rows) for term in parents])
        bits = np.array([self._bits(term) for term in parents])
        yield self._best_product(fit, parents, columns, bits)
        yield self._best_threshold(fit, parents, columns, bits)
        if sum(map(is_outlier, fit.terms)) < self._outliers:
            gains = fit.residual**2 / np.maximum(1 - (fit.basis**2).sum(axis=1), 1e-6)
            row = (np.arange(self._rows) == gains.argmax()).astype(float)
            profit = self._saved(fit.error, fit.error - gains.max()) - self._outlier_bits
            yield float(profit), [(Factor(None, row, 0.0, is_test=True),)]

    def _best_product(self, fit: Fit, parents: list[Term], columns: Floats, bits: Floats) -> tuple[float, list[Term]]:
        squares = columns**2 @ (self._matrix**2).T  # (parents, factors)
        inside = ((columns[:, None, :] * fit.basis.T) @ self._matrix.T) ** 2  # (parents, terms, factors)
        outside = squares - inside.sum(axis=1)
        self.work += 20_000 + inside.size * (8 + self._rows // 30) + columns.size * len(fit.terms) // 2
        full = np.array([sum(not factor.is_test for factor in term) >= MOST_NUMBERS for term in parents])
        usable = (outside > INDEPENDENT * squares) & ~(full[:, None] & self._is_number)
        gains = ((columns * fit.residual) @ self._matrix.T) ** 2 / np.where(usable, outside, np.inf)
        profits = np.where(
            usable, self._saved(fit.error, fit.error - gains) - bits[:, None] - self._factor_bits, -np.inf
        )
        parent, factor = divmod(int(profits.argmax()), len(self.factors))
        return float(profits.max()), [(*parents[parent], self.factors[factor])]

    def _best_threshold(self, fit: Fit, parents: list[Term], columns: Floats, bits: Floats) -> tuple[float, list[Term]]:
        if not self.features:
            return -math.inf, []
        values = np.array([side * feature.values for feature in self.features for side in (1, -1)])
        orders = np.argsort(-values, axis=1, kind="stable")
        gains, counts = np.zeros((len(parents), len(values), 2)), np.zeros((len(parents), len(values), 2), np.int64)
        centred = values - np.median(values, axis=1, keepdims=True)
        best_thresholds(fit.basis, fit.residual, columns, centred, orders, np.zeros((2, len(fit.terms))), gains, counts)
        self.work += 30_000 + int(np.count_nonzero(columns)) * len(values) * (12 + len(fit.terms)) // 8
        feature_bits = np.repeat([feature.bits for feature in self.features], 2)
        step_bits = bits[:, None] + feature_bits + THRESHOLD_BITS
        both_bits = np.stack([step_bits, step_bits + feature_bits + TERM_BITS], axis=2)
        profits = np.where(counts > 0, self._saved(fit.error, fit.error - gains) - both_bits, -np.inf)
        parent, at, with_slope = best = tuple(map(int, np.unravel_index(profits.argmax(), profits.shape)))
        feature, holds = self.features[at // 2], values[at] >= values[at, orders[at, counts[best] - 1]]
        test = Factor(feature.tree, holds.astype(float), feature.bits + THRESHOLD_BITS, True, -1 if at % 2 else 1)
        step = (*parents[parent], test)
        return float(profits.max()), [step, (*step, feature)] if with_slope else [step]
