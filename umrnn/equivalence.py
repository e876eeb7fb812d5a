"""How closely a Universal Model follows its RNN on a text."""

from typing import NamedTuple

import torch

from umrnn.layered_um import LayeredUM
from umrnn.model import Network, Readable
from umrnn.um import UniversalModel

PARTED = 0.01  # a difference in some neuron's state that rounding alone has not just made


class Agreement(NamedTuple):
    """A chaotic RNN magnifies rounding, so two free runs can part although every step agrees."""

    step_error: float  # the largest difference in a state, when both take one step from the RNN's state
    parts_at: int | None  # the first position where the free runs differ by more than `PARTED`


@torch.no_grad()
def agreement(rnn: Network, um: UniversalModel | LayeredUM, text: Readable) -> Agreement:
    """Compare the two at every position of `text`."""
    data, running = rnn.read(text), um.to_rnn() if isinstance(um, LayeredUM) else um
    step_error, parts_at = 0.0, None
    for (start, before, states), (_, free) in zip(rnn.transitions(data), running.blocks(data), strict=True):
        stepped = um.step(data.inputs[start : start + len(states)], before)
        step_error = max(step_error, (stepped - states).abs().max().item())
        if parts_at is None and (apart := (free - states).abs().amax(1) > PARTED).any():
            parts_at = start + int(apart.nonzero()[0])
    return Agreement(step_error, parts_at)
