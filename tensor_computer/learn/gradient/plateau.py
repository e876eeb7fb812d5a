"""Telling when a soft program is on a plateau, and getting it off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from train_harness.checks import check_between
from train_harness.errors import UserError


@dataclass(frozen=True)
class Plateau:
    """A program is on one when its gradient is small, it hardens to a poor one, and its opcodes are undecided."""

    gradient: float = 0.05
    loss: float = 0.05
    entropy_gap: float = 1.0
    escape: Literal["noise", "cooling"] = "noise"
    strength: float = 2.0

    def __post_init__(self) -> None:
        check_between(self, "gradient", "loss", "entropy_gap", "strength")
        if self.escape not in ("noise", "cooling"):
            raise UserError(f"escape={self.escape}: choose noise or cooling.")

    def detect(self, logits: Sequence[Tensor], temperature: float, hardened_losses: Tensor) -> Tensor:
        """Which are on one. Logits are (programs, slots, choices), kinds first, and hold the mean loss's gradient."""
        rows, _, kinds = logits[0].shape
        slopes = torch.cat([field.grad.flatten(1) for field in logits if field.grad is not None], 1)
        entropy = torch.special.entr((logits[0] / temperature).softmax(-1)).sum(-1).mean(-1)
        flat = rows * slopes.norm(dim=1) < self.gradient
        return flat & (hardened_losses > self.loss) & (entropy > math.log(kinds) - self.entropy_gap)

    @torch.no_grad()
    def push(self, logits: Sequence[Tensor], stuck: Tensor, generator: torch.Generator) -> None:
        """Move those programs. Scaling a program's logits up is lowering its own temperature."""
        for field in logits:
            noisy = self.escape == "noise"
            direction = torch.randn(field.shape, generator=generator, device=field.device) if noisy else field
            field += self.strength * stuck[:, None, None] * direction
