"""Policies whose holes are real weights: sums of the readings and of their products, with or without a branch."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.conditions import values_of
from tensor_computer.agents.control.editing import statements_in
from tensor_computer.agents.control.encoding import LARGEST_OUTPUT
from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.programs import listing
from tensor_computer.agents.control.readings import Readings
from tensor_computer.algebra.terms import joined
from tensor_computer.language.tree import Let, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.building import linear, shifted

KINDS = ("linear", "quadratic", "branching")
MOST_TERMS = 64
MOST_SCORED = 8  # values of a discrete number; one with more is taken to be an amount
RESOLUTION = 100  # steps from 0 to the largest weight
TERM_BITS, PRODUCT_BITS = 16, 30  # larger readings are shifted down, and larger products left out, to fit a word


class Sketch:
    """Weights are (sums, 1 + terms), and apply to each term divided by its usual size.

    An amount in an action is one sum. A choice among few values has a sum for each but the first, and takes the value
    whose sum is largest, or the first if none is above 0. A branching sketch starts with the sum that it tests.
    """

    def __init__(self, kind: str, episodes: Episodes, words: NDArray[np.int32], statements: int, seed: int) -> None:
        """For the readings that vary in these rows of words, as many as fit in `statements`."""
        readings, self.actions, self.branching = episodes.readings, episodes.encoding.actions, kind == "branching"
        self.widths = [1 if self._is_amount(high) else high for _, high in self.actions.bounds]
        terms, bits = _centred(readings, words)
        if kind == "quadratic":
            terms += _products(terms, bits, max(part.scale for part in episodes.encoding.parts), seed)
        values = values_of([constant(1), *terms], readings, words).astype(float)
        self.terms, self.sizes = terms, np.sqrt(np.mean(values**2, axis=0)).clip(0.1)
        while terms and statements_in(self.tree(np.ones(self.shape))) > statements:
            terms.pop()

    @property
    def shape(self) -> tuple[int, int]:
        """Of the weights."""
        return 2 * sum(self.widths) + 1 if self.branching else sum(self.widths), 1 + len(self.terms)

    def tree(self, weights: NDArray[Any], resolution: int = RESOLUTION) -> Tree:
        """The policy, with its weights rounded to integers."""
        weights = weights.reshape(self.shape)
        if not self.branching:
            return self._action(weights, resolution)
        sides = (self._action(side, resolution) for side in np.split(weights[1:], 2))
        return call("if", self._positive(self._rounded(weights[:1], resolution)[0]), *sides)

    def _is_amount(self, high: int) -> bool:
        return self.actions.space == "Box" or not 0 < high < MOST_SCORED

    def _action(self, weights: NDArray[Any], resolution: int) -> Tree:
        numbers = []
        for sums, (low, high) in zip(np.split(weights, np.cumsum(self.widths)[:-1]), self.actions.bounds, strict=True):
            if self._is_amount(high):
                numbers.append(self._amount(sums, low, high, resolution))
            else:
                numbers.append(self._choice(self._rounded(sums, resolution)))
        return listing(numbers)

    def _rounded(self, weights: NDArray[Any], resolution: int, gain: float | None = None) -> list[list[int]]:
        """Integer weights for the terms themselves, times `gain` or else times whatever gives them this resolution."""
        largest = np.abs(weights).max() + 1e-12
        kept = weights * (np.abs(weights) >= largest / (2 * resolution)) / self.sizes[: weights.shape[1]]
        return np.rint(kept * (gain or resolution * self.sizes.max() / largest)).astype(int).tolist()

    def _sum(self, row: list[int]) -> Tree:
        return linear(zip(row[1:], self.terms, strict=True), row[0])

    def _positive(self, row: list[int]) -> Tree:
        return call("less", -row[0], self._sum([0, *row[1:]]))

    def _choice(self, rows: list[list[int]]) -> Tree:
        if len(rows) == 1:
            return call("if", self._positive(rows[0]), 1, 0)
        names = [Variable(f"score {value} ", INT) for value in range(1, len(rows) + 1)]
        tree: Tree = constant(len(rows))
        for value in reversed(range(len(rows))):
            is_largest = call("at_most", joined("max", names[value:]), names[value - 1] if value else 0)
            tree = call("if", is_largest, value, tree)
        for name, row in zip(names[::-1], rows[::-1], strict=True):
            tree = Let(name, self._sum(row), tree)
        return tree

    def _amount(self, weights: NDArray[Any], low: int, high: int, resolution: int) -> Tree:
        middle, reach = (low + high) / 2, (high - low) / 2
        if max(-low, high) >= LARGEST_OUTPUT:
            middle, reach = np.clip(0, low, high), self.actions.scale
        weights = (weights * reach + np.eye(1, weights.size) * middle).clip(-LARGEST_OUTPUT / 8, LARGEST_OUTPUT / 8)
        shift = int(np.clip(np.log2(resolution * self.sizes.max() / (np.abs(weights).max() + 1e-12)), 0, 24))
        total = _shifted_down(self._sum(self._rounded(weights, resolution, 2**shift)[0]), shift)
        return call("min", call("max", total, low), high)


def _centred(readings: Readings, words: NDArray[np.int32]) -> tuple[list[Tree], list[int]]:
    """The readings that vary, less the mean of any that is never near 0, and how many bits each then takes."""
    variables, terms, bits = readings.variables[:-1], list[Tree](), []
    for variable, values in zip(variables, values_of([*variables], readings, words).T, strict=True):
        if values.min() < values.max() and len(terms) < MOST_TERMS:
            centre = int(float(f"{values.mean():.2g}")) if values.min() > 0 or values.max() < 0 else 0
            peak = int(np.abs(values - float(centre)).max()).bit_length()
            terms.append(_shifted_down(shifted(variable, -centre), peak - TERM_BITS))
            bits.append(min(peak, TERM_BITS))
    return terms, bits


def _products(terms: list[Tree], bits: list[int], scale: int, seed: int) -> list[Tree]:
    """Of random pairs of terms. Each is in the readings' own units, if that leaves it from 8 to 18 bits."""
    pairs, products = [*combinations_with_replacement(range(len(terms)), 2)], []
    for a, b in np.random.default_rng(seed).permutation(pairs)[: MOST_TERMS - len(terms)].tolist():
        if (size := bits[a] + bits[b]) <= PRODUCT_BITS:
            shift = max(min(scale.bit_length() - 1, size - 8), size - 18)
            products.append(_shifted_down(call("multiply", terms[a], terms[b]), shift))
    return products


def _shifted_down(tree: Tree, bits: int) -> Tree:
    return call("shift_right", tree, bits) if bits > 0 else tree
