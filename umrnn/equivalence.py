"""How closely a Universal Model follows its RNN on a text."""

from typing import NamedTuple

import torch

from umrnn.model import SatRNN, Tokens
from umrnn.um import UniversalModel

PARTED = 0.01  # a difference in some neuron's state that rounding alone has not just made


class Agreement(NamedTuple):
    """A chaotic RNN magnifies rounding, so two free runs can part although every step agrees."""

    step_error: float  # the largest difference in a state, when both take one step from the RNN's state
    parts_at: int | None  # the first position where the free runs differ by more than `PARTED`


@torch.no_grad()
def agreement(rnn: SatRNN, um: UniversalModel, text: Tokens) -> Agreement:
    """Compare the two at every position of `text`."""
    tokens = rnn.tokens(text)
    step_error, parts_at, last = 0.0, None, rnn.wh.new_zeros(1, rnn.hidden)
    for (start, states), (_, free) in zip(rnn.blocks(tokens), um.blocks(tokens), strict=True):
        stepped = um.step(tokens[start : start + len(states)], torch.cat([last, states[:-1]]))
        step_error, last = max(step_error, (stepped - states).abs().max().item()), states[-1:]
        if parts_at is None and (apart := (free - states).abs().amax(1) > PARTED).any():
            parts_at = start + int(apart.nonzero()[0])
    return Agreement(step_error, parts_at)
