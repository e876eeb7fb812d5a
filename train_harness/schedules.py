"""Learning-rate schedules: the share of the optimizer's rate to use at each step."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from train_harness.errors import UserError

Schedule = Callable[[int, int], float]  # (step, steps) -> share of the learning rate


@dataclass(frozen=True)
class Constant:
    """The same rate throughout."""

    def __call__(self, step: int, steps: int) -> float:
        """The share of the learning rate at `step` of `steps`."""
        return 1.0


@dataclass(frozen=True)
class Cosine:
    """A linear rise over the first `warmup` of the steps, then half a cosine down to `final`."""

    final: float = 0.0
    warmup: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.final <= 1 and 0 <= self.warmup <= 1):
            raise UserError(f"lr_schedule: final={self.final} and warmup={self.warmup} must be shares, from 0 to 1.")

    def __call__(self, step: int, steps: int) -> float:
        """The share of the learning rate at `step` of `steps`."""
        rising = int(self.warmup * steps)
        if step < rising:
            return (step + 1) / rising
        angle = math.pi * (step - rising) / (steps - rising)
        return self.final + (1 - self.final) * (1 + math.cos(angle)) / 2
