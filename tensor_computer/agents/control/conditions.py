"""The yes-or-no questions that rules and the critic ask of an observation."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.readings import FEW_VALUES, Readings, X, Y

Statement: TypeAlias = tuple[str | int, ...]

THRESHOLDS = 16  # for a number that has many values, and fewer where there are many such numbers
MOST_THRESHOLDS = 2048
MOST_PAIRED = 12  # cells, up to which their sums and differences are tested too


class Condition(NamedTuple):
    """Whether reading `first`, plus `sign` times reading `second`, equals the constant or else is below it."""

    first: int
    constant: int
    equal: bool = False
    second: int = 0
    sign: int = 0

    def statements(self, names: list[str], holds: bool) -> list[Statement]:
        """Statements that open a block, which runs if the answer is `holds`. `names` are the readings' forms."""
        lines: list[Statement] = [(names[self.first], X)]
        if self.sign:
            lines.append((names[self.second], Y))
        other = Y if self.sign < 0 and not self.constant else self.constant
        if self.sign and other != Y:
            lines.append(("ADD" if self.sign > 0 else "SUB", X, X, Y))
        if self.equal:
            return [*lines, ("if_equal" if holds else "if_unequal", X, other)]
        return [*lines, ("if_less", X, other) if holds else ("if_at_most", other, X)]


class Conditions:
    """Thresholds and equalities on each reading, on the markers' offsets, and on pairs of a few cells."""

    def __init__(self, readings: Readings, survey: NDArray[np.int32]) -> None:
        self.readings = readings
        self.all = [*self._on_places(), *self._on_cells(), *self._on_pairs(readings.read(survey))]
        self.usual = self.answers(survey).mean(axis=1) > 0.5

    def answers(self, words: NDArray[np.int32]) -> NDArray[np.bool_]:
        """(steps, words) to (conditions, steps)."""
        values, answers = self.readings.read(words), np.empty((len(self.all), len(words)), bool)
        for answer, (first, constant, equal, second, sign) in zip(answers, self.all, strict=True):
            term = values[first] + sign * values[second] if sign else values[first]
            (np.equal if equal else np.less)(term, constant, out=answer)
        return answers

    def _on_places(self) -> Iterator[Condition]:
        markers = self.readings.markers
        for axis, length in enumerate((self.readings.grid or ())[:2]):
            for marker, equal in np.ndindex(len(markers), 2):
                places = range(-equal, length, 1 + length // THRESHOLDS)
                yield from (Condition(2 * marker + axis, place, bool(equal)) for place in places)
            for first, second in combinations([2 * k + axis for k, marker in enumerate(markers) if marker.always], 2):
                for offset, equal in np.ndindex(FEW_VALUES - 1, 2):
                    yield Condition(first, offset - FEW_VALUES // 2 + 1, bool(equal), second, -1)

    def _on_cells(self) -> Iterator[Condition]:
        count = int(np.clip(MOST_THRESHOLDS // len(self.readings.channels), 1, THRESHOLDS))
        cuts = {
            channel: _cuts(sample, count, not self.readings.grid) for channel, sample in self.readings.samples.items()
        }
        for reading, channel in enumerate(self.readings.channels, 2 * len(self.readings.markers)):
            yield from (Condition(reading, constant, equal) for constant, equal in cuts[channel])

    def _on_pairs(self, values: NDArray[np.int32]) -> Iterator[Condition]:
        for first, second in combinations(range(len(values) if len(values) <= MOST_PAIRED else 0), 2):
            for sign in (1, -1):
                for constant, equal in _cuts(values[first] + sign * values[second], THRESHOLDS // 2, False):
                    yield Condition(first, constant, equal, second, sign)


def _cuts(sample: NDArray[np.int32], count: int, ordered: bool) -> list[tuple[int, bool]]:
    """Constants, and whether each is for equality: 0 and some quantiles, or every value if there are few.

    Few values that may be `ordered` are thresholds too.
    """
    values = np.unique(sample).tolist()
    if len(values) <= FEW_VALUES:
        thresholds = [(value, False) for value in values[2:-1] if ordered]
        return [(value, True) for value in values[: 1 if len(values) == 2 else None]] + thresholds
    quantiles = np.quantile(sample, (np.arange(count) + 0.5) / count, method="higher").tolist()
    if values[0] < 0:
        quantiles.append(0)
    return [(constant, False) for constant in sorted({*quantiles})]
