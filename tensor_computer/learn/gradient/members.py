"""The programs of a round as a population: each scales the round's settings by factors of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor

from tensor_computer.learn.gradient.selectors import RowSelectors
from tensor_computer.learn.paper.evolution import Evolution

SETTINGS = ("learning_rate", "temperature", "decay", "fault_cost")
DIVERSITY = 2.0  # the first factors lie between this and its inverse


class Members:
    """Optimizers and relaxations take one setting for all, so a program's factor scales its step or its logits."""

    def __init__(self, evolution: Evolution, selectors: RowSelectors, generator: Generator) -> None:
        self.evolution, self.selectors, self.generator = evolution, selectors, generator
        shape = len(selectors.logits[0]), len(SETTINGS)
        self.factors = DIVERSITY ** (2 * torch.rand(shape, generator=generator, device=generator.device) - 1)
        self._before: list[Tensor] = []

    def factor(self, setting: str) -> Tensor:
        """One setting's factors, as (programs, 1, 1)."""
        return self.factors[:, SETTINGS.index(setting), None, None]

    def before_step(self) -> list[Tensor]:
        """The logits at each program's temperature."""
        self._before = [logits.detach().clone() for logits in self.selectors.logits]
        return [logits / self.factor("temperature") for logits in self.selectors.logits]

    @torch.no_grad()
    def after_step(self) -> None:
        """Stretch the optimizer's step by each program's learning rate."""
        for logits, before in zip(self.selectors.logits, self._before, strict=True):
            logits.copy_(before.lerp(logits, self.factor("learning_rate")))

    @torch.no_grad()
    def evolve(self, losses: Sequence[float]) -> dict[str, float]:
        """End a generation, given each program's loss once hardened. Returns the best program's factors."""
        seed = torch.randint(2**31, (), generator=self.generator, device=self.generator.device)
        random = np.random.default_rng(int(seed))
        for loser, winner in self.evolution.replacements(np.negative(losses).tolist(), random):
            for each in (*self.selectors.logits, *self.selectors.anchors, self.factors):
                each[loser] = each[winner]
            self.factors[loser] *= self.factors.new_tensor([self.evolution.factor(random) for _ in SETTINGS])
        return dict(zip(SETTINGS, self.factors[int(np.argmin(losses))].tolist(), strict=True))

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, but for the logits."""
        return {"factors": self.factors, "anchors": self.selectors.anchors}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.factors = state["factors"].to(self.factors)
        self.selectors.anchors = [anchor.to(self.factors) for anchor in state["anchors"]]
