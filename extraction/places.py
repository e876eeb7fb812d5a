"""Where a variable lives in a network's state: how to read it there, and how to set it.

Shapes: N states, S numbers in a state, K values of a variable.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor

RIDGE = 1e-9  # dead and duplicate neurons would make a regression singular
SHRINKAGE = 0.1  # of the mean variance, which is added in every direction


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


@dataclass(frozen=True, eq=False)
class Direction:
    """A number that is linear in the state."""

    weights: Tensor  # (S,), which read it
    offset: Tensor
    shift: Tensor  # (S,): how the state moves when it grows by one, and the other variables stay

    @classmethod
    def fitted(cls, states: Tensor, values: Tensor, column: int) -> Self:
        """From states (N, S), and every variable's value (N, V) in each."""
        weights, offsets = regression(states, values[:, column, None])
        return cls(weights[:, 0].to(states), offsets[0].to(states), regression(values, states)[0][column].to(states))

    def read(self, states: Tensor) -> Tensor:
        """The nearest integer."""
        return (states @ self.weights + self.offset).round().long()

    def write(self, states: Tensor, values: Tensor) -> Tensor:
        """Move each state by a whole number of shifts."""
        return states + (values - self.read(states))[:, None] * self.shift

    @property
    def loadings(self) -> Tensor:
        """The size of the shift."""
        return self.shift.abs()


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A variable on a curved surface, or entangled with others. It is known by the nearest state that was seen.

    Where the variables have too many values for all to have been seen, a linear map covers the rest of the way.
    """

    states: Tensor  # (M, S)
    values: Tensor  # (M, V), of all the variables
    column: int
    weights: Tensor  # (S, V): how the variables change with the state
    shifts: Tensor  # (V, S): and the state with the variables
    metric: Tensor  # (S, S): distances are taken after this map, which shrinks whatever the variables do not explain

    @classmethod
    def fitted(cls, states: Tensor, values: Tensor, column: int, interpolates: bool) -> Self:
        """From states (M, S), and every variable's value (M, V) in each."""
        weights, shifts = regression(states, values)[0].to(states), regression(values, states)[0].to(states)
        if interpolates:
            return cls(states, values, column, weights, shifts, torch.eye(states.shape[1]).to(states))
        groups = values.unique(dim=0, return_inverse=True)[1]
        metric = _whitening(states - Clusters.fitted(states, groups).means[groups])
        return cls(states, values, column, torch.zeros_like(weights), torch.zeros_like(shifts), metric)

    def read(self, states: Tensor) -> Tensor:
        """The value in the nearest known state."""
        return self._variables(states)[:, self.column]

    def write(self, states: Tensor, values: Tensor) -> Tensor:
        """The most typical of the known states that have the new value, and the same other variables."""
        wanted = self._variables(states)
        wanted[:, self.column] = values
        misfits = torch.cdist(wanted.to(states), self.values.to(states), p=1)
        fitting = misfits == misfits.amin(1, keepdim=True)
        means = fitting.to(states) @ self.states / fitting.sum(1, keepdim=True)
        nearest = torch.cdist(means, self.states).masked_fill(~fitting, torch.inf).argmin(1)
        return self.states[nearest] + (wanted - self.values[nearest]).to(states) @ self.shifts

    @property
    def loadings(self) -> Tensor:
        """The spread of the values' mean states."""
        return Clusters.fitted(self.states, self.values[:, self.column]).loadings

    def _variables(self, states: Tensor) -> Tensor:
        nearest = torch.cdist(states @ self.metric, self.states @ self.metric).argmin(1)
        return self.values[nearest] + ((states - self.states[nearest]) @ self.weights).round().long()


def _whitening(deviations: Tensor) -> Tensor:
    """The map (S, S) of Mahalanobis's distance for these deviations (N, S). No direction is stretched."""
    variances, axes = torch.linalg.eigh(deviations.double().T @ deviations.double())
    floor = SHRINKAGE * variances.mean() + RIDGE
    return (axes * (floor / (variances.clamp(min=0) + floor)).sqrt()).to(deviations)


def regression(given: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Least squares in float64, from `given` (N, I) to `wanted` (N, O): the weights (I, O) and the offsets (O,)."""
    given, wanted = given.double(), wanted.double()
    centred = given - given.mean(0)
    covariance = centred.T @ centred
    covariance.diagonal().mul_(1 + RIDGE).add_(RIDGE)
    weights = torch.linalg.solve(covariance, centred.T @ wanted)
    return weights, wanted.mean(0) - given.mean(0) @ weights
