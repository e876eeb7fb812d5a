"""Where a variable lives in a network's state: how to read it there, and how to set it.

Shapes: N states, S numbers in a state, K values of a variable.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor


class Place(Protocol):
    """A variable's part of the state. Its values are integers."""

    def read(self, states: Tensor) -> Tensor:
        """The variable's value (N,) in each of `states` (N, S)."""

    def write(self, states: Tensor, values: Tensor) -> Tensor:
        """`states` (N, S), changed so that the variable has `values` (N,)."""

    @property
    def loadings(self) -> Tensor:
        """How far each neuron (S,) moves with the variable."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """A variable with a few values, each with a mean state. Setting it adds the difference of two means."""

    values: Tensor  # (K,), ascending
    means: Tensor  # (K, S)

    @classmethod
    def fitted(cls, states: Tensor, values: Tensor) -> Self:
        """From states (N, S), and the variable's value (N,) in each."""
        distinct, numbers, counts = values.unique(return_inverse=True, return_counts=True)
        sums = states.new_zeros(len(distinct), states.shape[1]).index_add_(0, numbers, states)
        return cls(distinct, sums / counts[:, None])

    def read(self, states: Tensor) -> Tensor:
        """The value whose mean is nearest."""
        return self.values[self._nearest(states)]

    def write(self, states: Tensor, values: Tensor) -> Tensor:
        """Move each state from its own cluster to that of its new value."""
        return states + self.means[torch.searchsorted(self.values, values)] - self.means[self._nearest(states)]

    @property
    def loadings(self) -> Tensor:
        """The spread of the means."""
        return self.means.std(0, correction=0)

    def _nearest(self, states: Tensor) -> Tensor:
        return torch.cdist(states, self.means).argmin(1)
