"""What each action is worth, learned from the program's own exploring. The critic ranks edits, and never plays.

It is a network with one hidden layer, whose inputs are the conditions with an unusual answer. So few are that a step
of stochastic gradient descent takes microseconds. Its targets are Q(λ) returns with off-policy corrections.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from train_harness.kernel import inlined, kernel

HIDDEN = 64
LEAK = np.float32(0.05)
RATE = 0.02
TRACE = 0.7  # λ
KEPT_BATCHES = 12


class Inputs(NamedTuple):
    """For each step, the inputs that are on: `active[starts[step] : starts[step + 1]]`."""

    starts: NDArray[np.int64]
    active: NDArray[np.uint16]

    @classmethod
    def of(cls, unusual: NDArray[np.bool_]) -> "Inputs":
        """From (conditions, steps)."""
        steps, active = np.divmod(np.flatnonzero(np.ascontiguousarray(unusual.T)), max(1, len(unusual)))
        return cls(np.searchsorted(steps, np.arange(unusual.shape[1] + 1)), active.astype(np.uint16))


class Outcomes(NamedTuple):
    """For each step. An episode that is cut short ends with an entry whose action is -1, for its last observation."""

    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]


class Weights(NamedTuple):
    """The last row of `first` is a bias, and the last row of `second` adds to every action's value."""

    first: NDArray[np.float32]  # (conditions + 1, HIDDEN)
    second: NDArray[np.float32]  # (actions + 1, HIDDEN)
    hidden: NDArray[np.float32]  # (HIDDEN,), room to work in


@inlined
def _activate(weights: Weights, inputs: Inputs, step: int) -> None:
    first, hidden = weights.first, weights.hidden
    for unit in range(HIDDEN):
        hidden[unit] = first[len(first) - 1, unit]
    for position in range(inputs.starts[step], inputs.starts[step + 1]):
        row = inputs.active[np.uint64(position)]
        for unit in range(HIDDEN):
            hidden[unit] += first[row, unit]
    for unit in range(HIDDEN):
        hidden[unit] = max(hidden[unit], LEAK * hidden[unit])


@inlined
def _value(weights: Weights, action: int | np.uint64) -> np.float32:
    second, total = weights.second, np.float32(0)
    for unit in range(HIDDEN):
        total += weights.hidden[unit] * (second[np.uint64(action), unit] + second[len(second) - 1, unit])
    return total


@kernel(fastmath=True)
def _evaluate(weights: Weights, inputs: Inputs, values: NDArray[np.float32]) -> None:
    for step in range(len(values)):
        _activate(weights, inputs, step)
        for action in range(values.shape[1]):
            values[step, action] = _value(weights, action)


@kernel
def _returns(outcomes: Outcomes, values: NDArray[np.float32], discount: float, unit: float, targets: Any) -> None:
    later = 0.0
    for step in range(len(targets) - 1, -1, -1):
        action, best = outcomes.actions[step], values[step, 0]
        for other in range(values.shape[1]):
            best = max(best, values[step, other])
        targets[step] = outcomes.rewards[step] / unit + (0 if outcomes.ended[step] else discount * later)
        later = best + (TRACE * (targets[step] - values[step, action]) if action >= 0 else 0)


@kernel(fastmath=True)
def _descend(weights: Weights, inputs: Inputs, actions: NDArray[np.int64], targets: Any, order: Any) -> None:
    """One step on half the squared error for each of `order`. Each layer's step is divided by its input's size."""
    first, second, hidden = weights
    for step in order:
        _activate(weights, inputs, step)
        action, size = np.uint64(actions[step]), np.float32(1)
        error = RATE * min(max(targets[step] - _value(weights, action), -1), 1)
        for unit in range(HIDDEN):
            size += hidden[unit] * hidden[unit]
        outer, inner = (
            np.float32(error / size),
            np.float32(4 * error / (4 + inputs.starts[step + 1] - inputs.starts[step])),
        )
        for unit in range(HIDDEN):
            slope = (second[action, unit] + second[len(second) - 1, unit]) * (
                np.float32(1) if hidden[unit] > 0 else LEAK
            )
            second[action, unit] += outer * hidden[unit]
            second[len(second) - 1, unit] += outer * hidden[unit]
            hidden[unit] = inner * slope
            first[len(first) - 1, unit] += hidden[unit]
        for position in range(inputs.starts[step], inputs.starts[step + 1]):
            row = inputs.active[np.uint64(position)]
            for unit in range(HIDDEN):
                first[row, unit] += hidden[unit]


class Critic:
    """Values are in units of the largest discounted return of the first batch that has any reward."""

    def __init__(self, conditions: int, actions: int, discount: float, random: Generator) -> None:
        first, second = random.normal(0, 0.02, (conditions + 1, HIDDEN)), np.zeros((actions + 1, HIDDEN))
        second[:-1], second[-1] = random.normal(0, 0.01, (actions, HIDDEN)), random.choice([-0.125, 0.125], HIDDEN)
        self.weights = Weights(*(np.array(each, np.float32) for each in (first, second, np.zeros(HIDDEN))))
        self.discount, self.unit = discount, 0.0
        self.batches: list[tuple[Inputs, Outcomes]] = []

    def learn(self, inputs: Inputs, outcomes: Outcomes, sweeps: int, random: Generator) -> None:
        """Keep a batch, and sweep over it and over earlier ones."""
        self.batches = [*self.batches[1 - KEPT_BATCHES :], (inputs, outcomes)]
        self.unit = self.unit or self._largest_return(outcomes)
        for sweep in range(sweeps if self.unit else 0):
            inputs, outcomes = self.batches[random.integers(len(self.batches)) if sweep % 4 else -1]
            targets = np.zeros(len(outcomes.actions))
            _returns(outcomes, self.values(inputs), self.discount, self.unit, targets)
            order = random.permutation(np.flatnonzero(outcomes.actions >= 0))
            _descend(self.weights, inputs, outcomes.actions, targets, order)

    def values(self, inputs: Inputs) -> NDArray[np.float32]:
        """(steps, actions)."""
        values = np.zeros((len(inputs.starts) - 1, len(self.weights.second) - 1), np.float32)
        _evaluate(self.weights, inputs, values)
        return values

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        return {"weights": self.weights, "unit": self.unit, "batches": self.batches}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.weights, self.unit = Weights(*state["weights"]), state["unit"]
        self.batches = [(Inputs(*inputs), Outcomes(*outcomes)) for inputs, outcomes in state["batches"]]

    def _largest_return(self, outcomes: Outcomes) -> float:
        later = largest = 0.0
        for action, reward, ended in zip(*(each[::-1].tolist() for each in outcomes), strict=True):
            later = reward + self.discount * later * (action >= 0 and not ended)
            largest = max(largest, abs(later))
        return largest
