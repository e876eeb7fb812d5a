"""Selector relaxations: from a field's logits to the weights of its choices."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

# (logits (..., choices), temperature, a generator on their device) -> weights of the same shape, which sum to 1
Relaxation = Callable[[Tensor, float, Generator], Tensor]


@dataclass(frozen=True)
class Softmax:
    """The paper's relaxation."""

    def __call__(self, logits: Tensor, temperature: float, generator: Generator) -> Tensor:
        """softmax(logits / τ)."""
        return (logits / temperature).softmax(-1)


@dataclass(frozen=True)
class Gumbel:
    """A softmax of noisy logits. With `noise=1`, its largest weight is a sample from softmax(logits)."""

    noise: float = 1.0

    def __call__(self, logits: Tensor, temperature: float, generator: Generator) -> Tensor:
        """softmax((logits + noise · Gumbel) / τ)."""
        uniform = torch.rand(logits.shape, generator=generator, device=logits.device).clamp(min=1e-20)
        return ((logits - self.noise * (-uniform.log()).log()) / temperature).softmax(-1)


@dataclass(frozen=True)
class Sparsemax:
    """The nearest distribution to the logits, which gives weak choices exactly 0."""

    def __call__(self, logits: Tensor, temperature: float, generator: Generator) -> Tensor:
        """The projection of logits / τ onto the simplex."""
        scaled, counts = logits / temperature, torch.arange(1, logits.shape[-1] + 1, device=logits.device)
        thresholds = (scaled.sort(-1, descending=True).values.cumsum(-1) - 1) / counts
        return (scaled - thresholds.amax(-1, keepdim=True)).clamp(min=0)
