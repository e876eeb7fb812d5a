"""`task=gym`: which environments to learn, and how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tensor_computer.agents.control.encoding import Encoding
from tensor_computer.agents.control.environments import for_programs, make
from tensor_computer.tasks.sampling.targets import describe_error, located
from train_harness.errors import UserError


@dataclass(frozen=True)
class GymTask:
    """Gymnasium environments with discrete actions and array observations. Each gets a policy of its own."""

    id: str | Sequence[str]
    options: Mapping[str, Any] = field(default_factory=dict)  # for `gymnasium.make`
    max_steps: int | None = None  # in an episode; None for the environment's own limit
    goal: float | None = None  # a mean return that counts as solved; None for the environment's own threshold
    fraction_bits: int = 12
    labels: Sequence[str] = ()  # names for an observation's cells, in pseudocode
    teacher: str | Callable[[Any], Any] | None = None  # from an observation to an action, in place of the critic
    repeats: int | None = 10  # rounds of one cycle with no reward, after which a raced episode is given up
    discount: float = 0.97
    exploring: int = 15_000  # steps in a round
    whims: Sequence[float] = (0.02, 0.1, 0.1, 0.3, 1.0)  # the chance of a random action, in each part of those
    sweeps: int = 24  # of the critic over a round's worth of steps, in each round
    episodes: int = 100  # fresh ones, for the final score

    def __post_init__(self) -> None:
        ranges = {"fraction_bits": (0, 30), "exploring": (1, 10**6), "sweeps": (0, 10**6), "episodes": (1, 10**6)}
        ranges |= {name: (1, 10**9) for name in ("max_steps", "repeats") if getattr(self, name) is not None}
        for name, (low, high) in ranges.items():
            if not (isinstance(value := getattr(self, name), int) and low <= value <= high):
                raise UserError(f"task.{name}={value}: give a whole number from {low} to {high:,}.")
        if not (isinstance(self.discount, int | float) and 0 <= self.discount < 1):
            raise UserError(f"task.discount={self.discount}: give a number from 0 up to, but not including, 1.")
        chances = self.whims if isinstance(self.whims, list | tuple) else ()
        if not chances or not all(isinstance(chance, int | float) and 0 <= chance <= 1 for chance in chances):
            raise UserError(f"task.whims={self.whims}: give a list of chances from 0 to 1.")
        if not isinstance(self.goal, int | float | None):
            raise UserError(f"task.goal={self.goal}: give a mean return, or null.")
        if not self.names or len({*self.names}) < len(self.names):
            raise UserError(f"task.id={self.id}: name one environment, or a list of different ones.")

    @property
    def names(self) -> list[str]:
        """The environments, in order."""
        return [*map(str, self.id if isinstance(self.id, list | tuple) else [self.id])]

    def open(self, name: str, **options: Any) -> tuple[Any, Encoding]:
        """An environment whose actions count from 0, and the encoding of the original."""
        environment = make(name, {**self.options, **options}, self.max_steps)
        adapted, first_action = for_programs(environment)
        return adapted, Encoding.of(adapted, self.fraction_bits)._replace(first_action=first_action)

    def goal_of(self, environment: Any) -> float | None:
        """The mean return that counts as solved, if any does."""
        return environment.spec.reward_threshold if self.goal is None else self.goal

    def taught(self, observation: Any, encoding: Encoding) -> int:
        """The teacher's action, counted from 0."""
        try:
            action = np.asarray(self._teacher(observation)).item() - encoding.first_action
        except UserError:
            raise
        except Exception as error:  # noqa: BLE001 - the teacher is the user's code
            raise UserError(f"task.teacher gave no single action: {describe_error(error)}.") from None
        if action not in range(encoding.actions):
            raise UserError(f"task.teacher gave {action + encoding.first_action}, which is not one of the actions.")
        return int(action)

    @cached_property
    def _teacher(self) -> Callable[[Any], Any]:
        return self.teacher if callable(self.teacher) else located(str(self.teacher))
