"""A Markov decision process whose states are the observations, estimated by counting transitions."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.control.episodes import Experience

MOST_STATES = 4096
SPAN = 1 << 20  # more than the states can number
HORIZONS = (100, 1000)  # the fewest and the most steps that are looked ahead


class Model:
    """State 0 is an episode's end. Values are (actions, states), and a policy has an action for each state."""

    def __init__(self, actions: int, width: int) -> None:
        self.actions, self.horizon = actions, HORIZONS[0]
        self.words, self.keys = np.zeros((1, width), np.int32), np.zeros(0, int)  # of each state; of each transition
        self.starts: NDArray[Any] = np.zeros(1)  # the episodes that began in each state
        self.counts: NDArray[Any] = np.zeros(0)  # of each transition
        self.totals: NDArray[Any] = np.zeros(0)  # of each transition's rewards
        self.numbers: dict[bytes, int] = {}

    def add(self, experience: Experience) -> None:
        """Count these steps. Transitions that differ in the sign of their reward are kept apart."""
        (words, (actions, rewards, ended)), numbers = experience, self.numbers
        states = np.array([numbers.setdefault(row.tobytes(), len(numbers) + 1) for row in words[:, :-1]])
        new, firsts = len(numbers) + 1 - len(self.words), np.flatnonzero(np.roll(ended | (actions < 0), 1))
        self.words = np.pad(self.words, ((0, new), (0, 0)))
        self.words[states, :-1] = words[:, :-1]
        self.starts = np.pad(self.starts, (0, new)) + np.bincount(states[firsts], minlength=len(self.words))
        self.horizon = int(np.clip(np.diff([*firsts, len(words)]).max() - 1, self.horizon, HORIZONS[1]))
        targets = np.where(ended, 0, np.roll(states, -1))
        keys = ((actions * SPAN + states) * SPAN + targets) * 3 + np.sign(rewards).astype(int) + 1
        self.keys, at = np.unique(np.concatenate([self.keys, keys[actions >= 0]]), return_inverse=True)
        self.counts = np.bincount(at, np.concatenate([self.counts, np.ones((actions >= 0).sum())]))
        self.totals = np.bincount(at, np.concatenate([self.totals, rewards[actions >= 0]]))

    @property
    def scale(self) -> float:
        """The size of the largest reward, or 1 before any."""
        return float(np.abs(self.totals / self.counts).max()) or 1.0

    def estimate(self) -> "Dynamics":
        """The likeliest, in which an action that was never tried is a bad one."""
        return Dynamics(self, self.counts, 1e-9, -10 * self.scale if self.totals.min() < 0 else 0.0)

    def draw(self, random: Generator, optimism: float) -> "Dynamics":
        """A likely one, by the Bayesian bootstrap. An action tried n times earns `optimism` about once in n²."""
        tries = np.bincount(self.pairs, self.counts, self.actions * len(self.words))
        return Dynamics(self, random.gamma(self.counts), random.exponential(1 / (1 + tries)), optimism)

    @property
    def pairs(self) -> NDArray[np.int64]:
        """Each transition's action and state, as a position among the values."""
        actions, states = np.divmod(self.keys // 3 // SPAN, SPAN)
        return np.asarray(actions * len(self.words) + states)


class Dynamics:
    """Chances in proportion to these weights. With the weight `prior`, a step ends the episode and earns `unknown`."""

    def __init__(self, model: Model, weights: NDArray[Any], prior: Any, unknown: float) -> None:
        self.pairs, self.targets, self.horizon = model.pairs, model.keys // 3 % SPAN, model.horizon
        self.starts, self.shape = model.starts / model.starts.sum(), (model.actions, len(model.words))
        totals = self._summed(weights).ravel() + prior
        self.chances = weights / totals[self.pairs]
        unseen = (prior / totals * unknown).reshape(self.shape)
        self.rewards = self._summed(self.chances * model.totals / model.counts) + unseen
        self.rewards[:, 0] = 0

    def values(self, reach: float = 1.0) -> NDArray[np.float64]:
        """Value iteration, discounted so as to look about `reach` horizons ahead."""
        discount, values, best = 1 - 1 / (reach * self.horizon), self.rewards, np.zeros(self.shape[1])
        for _ in range(int(4 * reach * self.horizon)):
            if np.array_equal(best, best := values.max(axis=0)):
                break
            values = self.rewards + discount * self._summed(self.chances * best[self.targets])
        return values

    def plan(self, reach: float = 1.0) -> NDArray[np.int64]:
        """The policy that is greedy for the values."""
        return np.asarray(self.values(reach).argmax(axis=0))

    def expected(self, policy: NDArray[Any]) -> float:
        """A policy's return within the horizon."""
        return float(self.visits(policy) @ self.rewards[policy, np.arange(len(policy))])

    def visits(self, policy: NDArray[Any]) -> NDArray[np.float64]:
        """How often a policy is expected in each state, within the horizon."""
        actions, states = np.divmod(self.pairs, self.shape[1])
        own = (policy[states] == actions) & (self.targets > 0)
        states, targets, chances = states[own], self.targets[own], self.chances[own]
        visits, here = np.zeros(self.shape[1]), self.starts
        for _ in range(self.horizon):
            visits, here = visits + here, np.bincount(targets, here[states] * chances, self.shape[1])
            if not here.any():
                break
        return visits

    def _summed(self, amounts: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(self.pairs, amounts, self.shape[0] * self.shape[1]).reshape(self.shape)
