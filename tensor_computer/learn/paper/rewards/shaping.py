"""The shaped reward of a run: distance, partial correctness, efficiency and memory safety, and checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.mcmc.scoring import MOST_FAULTS
from tensor_computer.learn.paper.rewards.distances import DISTANCES, Shares
from tensor_computer.learn.paper.rewards.running import Goals, States
from train_harness.checks import check_between, check_whole
from train_harness.errors import UserError
from train_harness.suggestions import suggestion


@dataclass(frozen=True)
class Shaping:
    """The weight of each part of the reward. conf/rewards/default.yaml describes them."""

    distance: str = "norm"
    correct: float = 1.0
    closeness: float = 0.5
    partial: float = 0.5
    efficiency: float = 0.01
    safety: float = 0.05
    endless: float = 0.25
    auxiliary: float = 0.0
    checkpoints: Sequence[int] = (10, 20, 40, 80)
    most_steps: int = 1000

    def __post_init__(self) -> None:
        if self.distance not in DISTANCES:
            raise UserError(f"distance={self.distance}: no such measure. {suggestion(str(self.distance), DISTANCES)}")
        check_between(self, "correct", "closeness", "partial", "efficiency", "safety", "endless", "auxiliary")
        check_whole(self, most_steps=1)
        listed = isinstance(self.checkpoints, list | tuple) and self.checkpoints
        if not (listed and all(isinstance(steps, int) and steps > 0 for steps in self.checkpoints)):
            raise UserError(f"checkpoints={self.checkpoints}: give a list of numbers of steps, such as [10,20].")

    @property
    def exceptions(self) -> list[str]:
        """Any measure but the norm says something about the task, so the result names it."""
        return [] if self.distance == "norm" else [f"reward: {self.distance}"]

    def reward(self, states: States, goals: Goals) -> Shares:
        """What each run has earned at its end."""
        allowed = np.minimum(goals.budgets, self.most_steps)
        return np.asarray(
            self.correct * passed(states, goals)
            - self.closeness * DISTANCES[self.distance](states.outputs, goals)
            + self.partial * share_right(states, goals)
            + self.efficiency * states.halted * np.maximum(0, 1 - states.steps / allowed)
            - self.safety * np.minimum(states.faults, MOST_FAULTS)
            - self.endless * ~states.halted
        )


def share_right(states: States, goals: Goals) -> Shares:
    """The share of each run's outputs that hold their final values."""
    return np.asarray(1 - (states.outputs != goals.outputs).sum(-1) / np.maximum(1, goals.counted.sum(-1)))


def passed(states: States, goals: Goals) -> NDArray[np.bool_]:
    """Whether each run was right, in time and without a fault."""
    return np.asarray((states.outputs == goals.outputs).all(-1) & states.halted & (states.faults == 0))
