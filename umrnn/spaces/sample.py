"""What discovery sees of the training text: all of a short one, and evenly spaced stretches of a long one.

Shapes: T steps, B stretches, N = T B positions, H neurons, V symbols.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from umrnn.model import Predictor, SatRNN

STRETCHES, STEPS = 64, 512
WARM_UP = 50  # steps read before each stretch, so that its first state is a usual one


class Sample:
    """Positions of a text, with the symbols read there (N,) and those that follow (N,)."""

    def __init__(self, tokens: NDArray[Any], symbols: int, device: torch.device) -> None:
        whole = len(tokens) <= STRETCHES * (WARM_UP + STEPS)
        self._skipped, length = (0, len(tokens)) if whole else (WARM_UP, WARM_UP + STEPS + 1)
        starts = np.linspace(0, len(tokens) - length, 1 if whole else STRETCHES).astype(int)
        self._tokens = torch.from_numpy(tokens[np.arange(length)[:, None] + starts].astype(np.int64)).to(device)
        self.inputs, self.outputs = (self._tokens[self._skipped :][part].flatten() for part in (np.s_[:-1], np.s_[1:]))
        self.counts = np.bincount(tokens, minlength=symbols)  # (V,), over the whole text

    @torch.no_grad()
    def states(self, model: Predictor) -> Tensor:
        """The state (N, H) at each position."""
        return model.states(self._tokens[:-1])[self._skipped :].flatten(0, 1)

    @torch.no_grad()
    def supports(self, model: SatRNN) -> Tensor:
        """The sums (N, H) of which the states are the tanh."""
        states = functional.pad(model.states(self._tokens[:-1]), (0, 0, 0, 0, 1, 0))
        before = states[self._skipped : -1].flatten(0, 1)
        return functional.linear(before, model.wh, model.bh) + model.wx.T[self.inputs]

    @torch.no_grad()
    def bpc(self, model: Predictor) -> float:
        """The mean surprisal at these positions."""
        return functional.cross_entropy(model.read_out(self.states(model)), self.outputs).item() / math.log(2)


@torch.no_grad()
def influence(model: SatRNN, sample: Sample) -> Tensor:
    """M (H, H), such that d M d says how much a change d of the state matters to the patterns that leave it.

    The patterns to neurons count as far as their gates are open, and those to outputs as often as these occur. The two
    kinds weigh the same, and the state's own variation comes to 1.
    """
    states = sample.states(model)
    shares, spread = states.new_tensor(sample.counts / sample.counts.sum()), covariance(states)
    onward = model.wh * (1 - states.square()).square().mean(0).sqrt()[:, None]
    outward = (model.wy - shares @ model.wy) * shares.sqrt()[:, None]
    first, second = (patterns.T @ patterns for patterns in (onward, outward))
    return sum((form / (2 * (form * spread).sum()).clamp(min=1e-12) for form in (first, second)), 0 * first)


def covariance(values: Tensor) -> Tensor:
    """The covariance (H, H) of the rows of (N, H)."""
    centred = values - values.mean(0)
    return centred.T @ centred / len(values)
