"""The yes-or-no questions that rules and the critic ask of an observation."""

from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.player import Player
from tensor_computer.agents.control.programs import compiled, listing
from tensor_computer.agents.control.readings import FEW_VALUES, Readings
from tensor_computer.language.tree import Call, Tree, call

THRESHOLDS = 16  # for a number that has many values, and fewer where there are many such numbers
MOST_THRESHOLDS = 2048
MOST_PAIRED = 12  # readings, up to which their sums and differences are tested too


def values_of(trees: list[Tree], readings: Readings, words: NDArray[np.int32]) -> NDArray[np.int32]:
    """(steps, words) to (steps, trees)."""
    return Player(compiled(listing(trees), readings), readings.size, len(trees)).decide(words)


class Conditions:
    """Thresholds and equalities on each reading, on the markers' offsets, and on pairs of a few cells."""

    def __init__(self, readings: Readings, survey: NDArray[np.int32]) -> None:
        terms: list[Tree] = [*readings.variables]
        count = int(np.clip(MOST_THRESHOLDS // len(terms), 1, THRESHOLDS))
        samples = {id(each.sample): each.sample for each in readings.all}  # a grid's cells share their channel's
        known = {key: _cuts(sample, count, len(sample) <= len(survey)) for key, sample in samples.items()}
        cuts = [known[id(each.sample)] for each in readings.all]
        for (first, second), axis in product(combinations(readings.steady, 2), range(2)):
            terms.append(call("subtract", terms[2 * first + axis], terms[2 * second + axis]))
            cuts.append(_cuts(np.arange(FEW_VALUES) - FEW_VALUES // 2, count, True))
        paired = combinations(terms[:-1] if len(terms) <= MOST_PAIRED + 1 else (), 2)
        if pairs := [call(operation, *pair) for pair in paired for operation in ("add", "subtract")]:
            terms += pairs
            cuts += [
                _cuts(sample, THRESHOLDS // 2, True) for sample in values_of(terms, readings, survey).T[len(cuts) :]
            ]
        self._terms, self._player = terms, Player(compiled(listing(terms), readings), readings.size, len(terms))
        self.all = [(term, constant, equal) for term, own in enumerate(cuts) for constant, equal in own]
        asked = np.array([term for term, _, _ in self.all]) - len(readings.all)
        self.on_memory, self.on_pairs = asked == -1, asked >= 0
        self.usual = self.answers(survey).mean(axis=1) > 0.5

    def answers(self, words: NDArray[np.int32]) -> NDArray[np.bool_]:
        """(steps, words) to (conditions, steps)."""
        values, answers = self._player.decide(words).T.copy(), np.empty((len(self.all), len(words)), bool)
        for answer, (term, constant, equal) in zip(answers, self.all, strict=True):
            (np.equal if equal else np.less)(values[term], constant, out=answer)
        return answers

    def test(self, at: int, holds: bool) -> Tree:
        """The test that a condition has this answer."""
        term, constant, equal = self.all[at]
        tree = self._terms[term]
        a, b = (
            tree.operands
            if isinstance(tree, Call) and (tree.operation, constant) == ("subtract", 0)
            else (tree, constant)
        )
        if equal:
            return call("equal" if holds else "unequal", a, b)
        return call("less", a, b) if holds else call("at_most", b, a)


def _cuts(sample: NDArray[Any], count: int, ordered: bool) -> list[tuple[int, bool]]:
    """Constants, and whether each is for equality: 0 and some quantiles, or every value if there are few.

    Few values that may be `ordered` are thresholds too.
    """
    values = np.unique(sample).tolist()
    if len(values) <= max(FEW_VALUES, 2 * count):
        thresholds = [(value, False) for value in values[2:-1] if ordered or len(values) > FEW_VALUES]
        return [(value, True) for value in values[: 1 if len(values) == 2 else None]] + thresholds
    quantiles = np.quantile(sample, (np.arange(count) + 0.5) / count, method="higher").tolist()
    return [(constant, False) for constant in sorted({*quantiles, max(0, values[0])})]
