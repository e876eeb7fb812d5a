"""The reduced model: a Universal Model whose hidden event spaces hold more than two events.

Shapes: T steps, B sequences, V symbols, S spaces of K events, E = K S events.
"""

from functools import cache, cached_property

import torch
from torch import Tensor, nn

from train_harness.errors import UserError
from umrnn.cells import Cell, Layer
from umrnn.model import Network
from umrnn.spaces.recurrence import settle, unroll
from umrnn.vocabulary import BYTES, Vocabulary


@cache
def softmax_cell(size: int) -> Cell:
    """The cell whose units are events, in spaces of `size`."""
    return Cell("softmax", "h", "h", lambda given, own, _: settle(given + own, size), code=-1, events=size)


class SpaceModel(Network):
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

    @property
    def layers(self) -> list[Layer]:
        """Its one layer."""
        return [Layer(softmax_cell(self.size), self.wx, self.wh, self.bh, torch.zeros_like(self.bh))]

    @cached_property
    def unit_names(self) -> list[str]:
        """`s3.1` is the first event of the third space."""
        return [f"s{space + 1}.{event + 1}" for event in range(self.size) for space in range(self.spaces)]

    @cached_property
    def sum_names(self) -> list[str]:
        """An event's support has the event's own name."""
        return self.unit_names

    @property
    def description(self) -> str:
        """Its spaces, in words."""
        return f"{self.spaces} spaces of {self.size} events"

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """2 (p - 1 / K) for each hidden event, after each token."""
        if tokens.is_floating_point():
            return super().states(tokens, state)
        columns = tokens.long().reshape(len(tokens), -1)
        first = (self.wh.new_zeros(()) if state is None else state).expand(columns.shape[1], self.hidden)
        states = unroll(columns, (self.wx.T + self.bh).contiguous(), self.wh, first, self.size)
        return states if tokens.ndim == 2 else states.squeeze(1)

    def probabilities(self, states: Tensor) -> Tensor:
        """The probabilities (..., S, K) of the hidden events."""
        return (states / 2 + 1 / self.size).unflatten(-1, (self.size, self.spaces)).mT
