"""The reduced model: a Universal Model whose hidden event spaces hold more than two events.

Shapes: T steps, B sequences, V symbols, S spaces of K events, E = K S events.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.model import Predictor
from umrnn.spaces.recurrence import unroll
from umrnn.vocabulary import BYTES, Vocabulary


class SpaceModel(Predictor):
    """`spaces` hidden spaces of `size` events. Within a space, a softmax turns supports into probabilities.

    Its weights are signed and named as the RNN's are, because they train better so. `hidden` counts its events.
    """

    def __init__(self, spaces: int, size: int, vocabulary: Vocabulary = BYTES) -> None:
        if size < 2:
            raise UserError(f"An event space holds two events at least, not {size}.")
        super().__init__(spaces * size, vocabulary, None)
        self.spaces, self.size = spaces, size
        self.wx = nn.Parameter(torch.zeros(self.hidden, len(vocabulary)))
        self.wh = nn.Parameter(torch.zeros(self.hidden, self.hidden))  # a row for each destination
        self.bh = nn.Parameter(torch.zeros(self.hidden))
        self.wy = nn.Parameter(torch.zeros(len(vocabulary), self.hidden))
        self.by = nn.Parameter(torch.zeros(len(vocabulary)))

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """2 (p - 1 / K) for each hidden event, after each token."""
        columns = tokens.long().reshape(len(tokens), -1)
        first = (self.wh.new_zeros(()) if state is None else state).expand(columns.shape[1], self.hidden)
        states = unroll(columns, (self.wx.T + self.bh).contiguous(), self.wh, first, self.size)
        return states if tokens.ndim == 2 else states.squeeze(1)

    def read_out(self, states: Tensor) -> Tensor:
        """The supports of the output events."""
        return functional.linear(states, self.wy, self.by)

    def probabilities(self, states: Tensor) -> Tensor:
        """The probabilities (..., S, K) of the hidden events."""
        return (states / 2 + 1 / self.size).unflatten(-1, (self.size, self.spaces)).mT
