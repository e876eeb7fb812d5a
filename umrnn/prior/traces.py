"""Protocol A's backward trace at chosen positions. Shapes: P positions, D offsets, H units."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from umrnn import protocol_a
from umrnn.model import SatRNN

NUMBERS_AT_ONCE = 2**21


class Traces(NamedTuple):
    """Entry d of each row belongs to step t - d. Steps before the text have no gradient and closed gates."""

    gradients: Tensor  # (P, D + 1, H)
    gates: Tensor  # (P, D + 1, H)
    tokens: Tensor  # (P, D + 1)


@torch.no_grad()
def traces(model: SatRNN, tokens: Tensor, positions: Tensor, depth: int) -> Iterator[Traces]:
    """The traces of a few of `positions` at a time. The states of the whole text are held meanwhile."""
    states = model.states(tokens[:-1])
    for part in positions.split(max(1, NUMBERS_AT_ONCE // ((depth + 1) * model.hidden))):
        steps = part[:, None] - torch.arange(depth + 1, device=part.device)
        real, steps = (steps >= 0)[..., None], steps.clamp(min=0)
        gates = (1 - states[steps].square()) * real
        gradients = protocol_a.trace(model, model.output_gradient(states[part], tokens[part + 1]), gates)
        yield Traces(gradients * real, gates, tokens[steps])
