"""`task=gym`: which environments to learn, and how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tensor_computer.agents.control.encoding import Actions, Encoding
from tensor_computer.agents.control.environments import for_programs, make
from tensor_computer.tasks.sampling.targets import describe_error, located
from train_harness.errors import UserError

METHODS = ("planning", "tuning", "rules")


@dataclass(frozen=True)
class GymTask:
    """Gymnasium environments. Each gets a policy of its own."""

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
    methods: Sequence[str] = METHODS  # those of them that suit the spaces take part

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
        if not (isinstance(self.methods, list | tuple) and all(method in METHODS for method in self.methods)):
            raise UserError(f"task.methods={self.methods}: give a list from among {', '.join(METHODS)}.")
        if not self.names or len({*self.names}) < len(self.names):
            raise UserError(f"task.id={self.id}: name one environment, or a list of different ones.")

    @property
    def names(self) -> list[str]:
        """The environments, in order."""
        return [*map(str, self.id if isinstance(self.id, list | tuple) else [self.id])]

    def open(self, name: str, **options: Any) -> tuple[Any, Encoding]:
        """An environment, and its encoding."""
        environment = for_programs(make(name, {**self.options, **options}, self.max_steps))
        return environment, Encoding.of(environment, self.fraction_bits)

    def goal_of(self, environment: Any) -> float | None:
        """The mean return that counts as solved, if any does."""
        return environment.spec.reward_threshold if self.goal is None else self.goal

    def taught(self, observation: Any, actions: Actions) -> int:
        """The position of the teacher's action among all the actions."""
        try:
            action = np.reshape(self._teacher(observation), len(actions.low))
            words = (action - actions.low).tolist()
        except UserError:
            raise
        except Exception as error:  # noqa: BLE001 - the teacher is the user's code
            raise UserError(f"task.teacher gave no single action: {describe_error(error)}.") from None
        if not all(word in range(count) for word, count in zip(words, actions.counts, strict=True)):
            raise UserError(f"task.teacher gave {action.squeeze()}, which is not one of the actions.")
        return int(np.ravel_multi_index([*map(int, words)], actions.counts))

    @cached_property
    def _teacher(self) -> Callable[[Any], Any]:
        return self.teacher if callable(self.teacher) else located(str(self.teacher))
