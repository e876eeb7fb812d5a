"""Losses on the words that a soft program leaves."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

# (found (programs, cases, words, width), wanted (cases, words, width), counted, as wanted) -> (programs, cases).
# The words are the result and then the arrays' cells. `counted` is 0 for a bit that may be anything.
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class CrossEntropy:
    """Each bit's surprise. `smoothing` bounds it, so that a sure but wrong bit does not drown the others."""

    smoothing: float = 0.01

    def __call__(self, found: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
        """The mean over the bits that count."""
        return _mean(-(1 - (1 - self.smoothing) * _wrong(found, wanted)).log(), counted)


@dataclass(frozen=True)
class Distance:
    """Each bit's error to a power: 1 gives the expected Hamming distance, and 2 the squared error."""

    power: float = 2.0

    def __call__(self, found: Tensor, wanted: Tensor, counted: Tensor) -> Tensor:
        """The mean over the bits that count."""
        return _mean(_wrong(found, wanted) ** self.power, counted)


def _wrong(found: Tensor, wanted: Tensor) -> Tensor:
    return (wanted + (1 - 2 * wanted) * found).clamp(0, 1)


def _mean(costs: Tensor, counted: Tensor) -> Tensor:
    return (costs * counted).sum((-2, -1)) / counted.sum((-2, -1)).clamp(min=1)
