"""The doubled-E Universal Model: the RNN told as events, and patterns of non-negative strength between them.

Each neuron becomes two events, h+ and h-. A pattern adds its strength, times its source's probability, to its
destination's support, and a softmax turns supports into probabilities. The state is p(h+) - p(h-), the RNN's h.
Shapes: H neurons, V symbols. A leading axis of 2 is (+, -).
"""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from umrnn.bptt import unroll
from umrnn.model import Predictor, SatRNN
from umrnn.vocabulary import BYTES, Vocabulary


def opposed(difference: Tensor) -> Tensor:
    """The non-negative pair (2, ...) with this difference, of which at least one is zero."""
    return torch.stack([difference, -difference]).clamp(min=0)


def net(pair: Tensor) -> Tensor:
    """What is left when the two halves of `pair` (2, ...) oppose each other."""
    return pair[0] - pair[1]


def probabilities(state: Tensor) -> Tensor:
    """p(h+) and p(h-), (2, ..., H)."""
    return torch.stack([1 + state, 1 - state]) / 2


class UniversalModel(Predictor):
    """A UM whose parameters are its pattern strengths and resting supports. Call `cancel` after an optimiser's step."""

    def __init__(self, hidden: int = 128, vocabulary: Vocabulary = BYTES, truncation: int | None = None) -> None:
        super().__init__(hidden, vocabulary, truncation)
        symbols = len(vocabulary)
        self.input = nn.Parameter(torch.zeros(2, hidden, symbols))  # [s, j, b]: input b -> hj(s)
        self.recurrent = nn.Parameter(torch.zeros(2, hidden, hidden))  # [s, j, k]: hk+ -> hj(s), and hk- -> hj(-s)
        self.hidden_support = nn.Parameter(torch.zeros(2, hidden))
        self.output = nn.Parameter(torch.zeros(2, symbols, hidden))  # [s, b, j]: hj(s) -> output b
        self.output_support = nn.Parameter(torch.zeros(symbols))

    @classmethod
    def from_rnn(cls, rnn: SatRNN) -> Self:
        """The UM that predicts exactly as `rnn` does: each weight w is a pattern of strength 2|w|."""
        um = cls(rnn.hidden, rnn.vocabulary, rnn.truncation).to(rnn.wh)
        with torch.no_grad():
            um.input.copy_(opposed(2 * rnn.wx))
            um.recurrent.copy_(opposed(2 * rnn.wh))
            um.hidden_support.copy_(opposed(2 * rnn.bh))
            um.output.copy_(opposed(2 * rnn.wy))
            support = rnn.by - rnn.wy.abs().sum(1)  # 2|w| p(h±) is w h + |w|
            um.output_support.copy_(support - support.min())
        return um

    @torch.no_grad()
    def to_rnn(self) -> SatRNN:
        """The way back. A softmax ignores a shift, so the output biases come back with a mean of zero."""
        wx, wh, bh, wy = (net(pair) / 2 for pair in (self.input, self.recurrent, self.hidden_support, self.output))
        by = self.output_support + self.output.sum((0, 2)) / 2
        rnn = SatRNN.of(wx, wh, bh, wy, by - by.mean(), self.vocabulary)
        rnn.truncation = self.truncation
        return rnn

    def supports(self, tokens: Tensor, state: Tensor) -> Tensor:
        """The supports (2, ..., H) of the hidden events, pattern by pattern, once opposed supports have cancelled."""
        plus, minus = probabilities(state)
        same, opposite = self.recurrent.mT
        resting = self.input.mT + self.hidden_support[:, None]
        for_plus = resting[0, tokens] + plus @ same + minus @ opposite
        for_minus = resting[1, tokens] + plus @ opposite + minus @ same
        return opposed(for_plus - for_minus)

    def step(self, tokens: Tensor, state: Tensor) -> Tensor:
        """The next state (..., H), as the UM is defined. `states` gives the same, faster."""
        return net(self.supports(tokens, state).softmax(0))

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """p(h+) - p(h-) after each token. Opposed patterns cancel before the sweep instead of at each step."""
        patterns = net(self.input), net(self.recurrent), net(self.hidden_support)
        return unroll(tokens, *patterns, state, self.truncation, doubled=True)

    def read_out(self, states: Tensor) -> Tensor:
        """The supports of the output events."""
        plus, minus = probabilities(states)
        return functional.linear(plus, self.output[0], self.output_support) + functional.linear(minus, self.output[1])

    @torch.no_grad()
    def cancel(self) -> None:
        """Make every strength and support non-negative again, without changing any prediction."""
        self.output_support.add_(self.output.amin(0).sum(1))  # what h+ and h- both give does not depend on h
        self.output_support.sub_(self.output_support.min())
        for pair in (self.input, self.recurrent, self.hidden_support, self.output):
            pair.copy_(opposed(net(pair)))
