"""The causal test's one operation: set a variable inside the network, and let the network read on.

Shapes: T steps, N runs side by side, S numbers in a state.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from extraction.places import Place
from umrnn.model import Network


class Intervention(NamedTuple):
    """The network's states (T, N, S) as it reads on."""

    changed: Tensor  # after the variable was set
    control: Tensor  # after a push of the same length in a random direction


@torch.no_grad()
def intervene(
    model: Network, place: Place, states: Tensor, values: Tensor, inputs: Tensor, generator: torch.Generator
) -> Intervention:
    """Give a variable `values` (N,) in `states` (N, S), and then read `inputs`, (T, N) or (T, N, I)."""
    changed = place.write(states, values)
    directions = functional.normalize(torch.randn(states.shape, generator=generator)).to(states)
    pushed = states + directions * (changed - states).norm(dim=1, keepdim=True)
    return Intervention(model.states(inputs, changed), model.states(inputs, pushed))
