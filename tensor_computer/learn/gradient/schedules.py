"""Temperature schedules: the paper's warm-up, annealing and crystallization."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from train_harness.errors import UserError


class Moment(NamedTuple):
    """How the selectors behave at one step."""

    phase: str
    temperature: float
    hard: bool = False  # run one-hot, with straight-through gradients


Schedule = Callable[[int, int], Moment]  # (step, steps)


@dataclass(frozen=True)
class Annealing:
    """Hold at `hottest`, fall exponentially to `coldest`, then run one-hot. The first and last are shares of steps."""

    hottest: float = 1.0
    coldest: float = 0.5
    warm_up: float = 0.2
    crystallization: float = 0.1

    def __post_init__(self) -> None:
        if not 0 < self.coldest <= self.hottest:
            raise UserError(f"gradients.schedule: need 0 < coldest={self.coldest} <= hottest={self.hottest}.")
        if min(self.warm_up, self.crystallization) < 0 or self.warm_up + self.crystallization > 1:
            raise UserError("gradients.schedule: warm_up and crystallization are shares, which sum to at most 1.")

    def __call__(self, step: int, steps: int) -> Moment:
        """The moment at `step` of `steps`."""
        first, last = round(self.warm_up * steps), steps - round(self.crystallization * steps)
        if step < first:
            return Moment("warm-up", self.hottest)
        if step >= last:
            return Moment("crystallization", self.coldest, hard=True)
        return Moment(
            "annealing", self.hottest * (self.coldest / self.hottest) ** ((step + 1 - first) / (last - first))
        )
