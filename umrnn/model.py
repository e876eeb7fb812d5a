"""The sat-RNN: one tanh layer between a table of inputs and a linear read-out.

Shapes: T steps, B sequences, H units, V symbols. Time comes first, as in `nn.RNN`.
"""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.bptt import unroll
from umrnn.vocabulary import BYTES, Vocabulary

Tokens = Tensor | NDArray[Any] | bytes
"""A text: its tokens (T,), or bytes for the model's vocabulary to encode."""

BLOCK = 4096  # steps held in memory at once
MAX_UNITS = 4096
GAIN = 1.5  # puts a new wh's spectral radius, GAIN / √3, just under 1
SIGNIFICANT = 0.25  # the least |w| whose pattern's strength, 2|w|, rounds to 1


class Predictor(nn.Module):
    """A recurrent model of the next symbol. Gradients stay within each run of `truncation` steps, if that is set."""

    def __init__(self, hidden: int, vocabulary: Vocabulary, truncation: int | None) -> None:
        super().__init__()
        if not isinstance(hidden, int) or not 1 <= hidden <= MAX_UNITS:
            raise UserError(f"A model has between 1 and {MAX_UNITS:,} hidden units, not {hidden}.")
        self.hidden, self.vocabulary, self.truncation = hidden, vocabulary, truncation

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """The state (T, H) or (T, B, H) after each of `tokens` (T,) or (T, B), from `state` or zero."""
        raise NotImplementedError

    def read_out(self, states: Tensor) -> Tensor:
        """The logits (..., V) of the next symbol."""
        raise NotImplementedError

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits after each token, and the last state."""
        states = self.states(tokens, state)
        return self.read_out(states), states[-1]

    def checked(self, text: Tokens) -> NDArray[Any]:
        """A text's tokens, not copied, and refused if they hold nothing to predict."""
        tokens = self.vocabulary.encode(text) if isinstance(text, bytes) else text
        tokens = tokens.numpy(force=True) if isinstance(tokens, Tensor) else np.asarray(tokens)
        if tokens.ndim == 1 and tokens.size < 2:
            raise UserError("The text is too short. It needs two symbols at least: one to read and one to predict.")
        if (
            tokens.ndim != 1
            or tokens.dtype.kind not in "iu"
            or tokens.min() < 0
            or tokens.max() >= len(self.vocabulary)
        ):
            raise UserError(f"A text is bytes, or one row of tokens from 0 to {len(self.vocabulary) - 1}.")
        return tokens

    def tokens(self, text: Tokens) -> Tensor:
        """A text's tokens on the model's device."""
        return torch.from_numpy(self.checked(text).astype(np.int64)).to(next(self.parameters()).device)

    @torch.no_grad()
    def blocks(self, tokens: Tensor) -> Iterator[tuple[int, Tensor]]:
        """(t, the states from position t on) for each block of the positions that have a next token."""
        state = None
        for start in range(0, len(tokens) - 1, BLOCK):
            states = self.states(tokens[start : min(start + BLOCK, len(tokens) - 1)], state)
            state = states[-1]
            yield start, states

    @torch.no_grad()
    def surprisal(self, text: Tokens) -> Tensor:
        """-log2 P(x[t + 1]) at each position t, (T - 1,), reading the text from a zero state."""
        tokens = self.tokens(text)
        bits = next(self.parameters()).new_empty(len(tokens) - 1)
        for start, states in self.blocks(tokens):
            stop = start + len(states)
            nats = functional.cross_entropy(self.read_out(states), tokens[start + 1 : stop + 1], reduction="none")
            bits[start:stop] = nats / math.log(2)
        return bits

    def bpc(self, text: Tokens) -> float:
        """The mean surprisal, in bits per character."""
        return self.surprisal(text).double().mean().item()


class SatRNN(Predictor):
    """h = tanh(wx[:, x] + wh @ h + bh), logits = wy @ h + by.

    Weights start uniform in ±`scale` / H or, by default, in ±1.5 / √H. From much smaller ones Adam saturates the units.
    """

    def __init__(
        self,
        hidden: int = 128,
        vocabulary: Vocabulary = BYTES,
        truncation: int | None = None,
        scale: float | None = None,
    ) -> None:
        super().__init__(hidden, vocabulary, truncation)
        symbols, bound = len(vocabulary), GAIN / hidden**0.5 if scale is None else scale / hidden

        def uniform(*shape: int) -> nn.Parameter:
            weights = torch.zeros(shape)
            return nn.Parameter(weights.uniform_(-bound, bound) if bound else weights)

        self.wx = uniform(hidden, symbols)
        self.wh = uniform(hidden, hidden)  # a row for each destination
        self.bh = nn.Parameter(torch.zeros(hidden))
        self.wy = uniform(symbols, hidden)
        self.by = nn.Parameter(torch.zeros(symbols))
        self.history: dict[int, dict[str, Tensor]] = {}  # its weights by training step, if they were kept

    @classmethod
    def of(cls, wx: Tensor, wh: Tensor, bh: Tensor, wy: Tensor, by: Tensor, vocabulary: Vocabulary = BYTES) -> Self:
        """The RNN with a copy of these weights, in `wh`'s type and on its device."""
        with wh.device:
            model = cls(len(wh), vocabulary, scale=0).to(wh)
        model.load_state_dict({"wx": wx, "wh": wh, "bh": bh, "wy": wy, "by": by})
        return model

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """The hidden state after each token."""
        return unroll(tokens, self.wx, self.wh, self.bh, state, self.truncation)

    def read_out(self, states: Tensor) -> Tensor:
        """The logits of the next symbol."""
        return functional.linear(states, self.wy, self.by)

    @torch.no_grad()
    def output_gradient(self, states: Tensor, targets: Tensor) -> Tensor:
        """g(t, 0), the gradient (..., H) of log P(target) with respect to the state that predicts it."""
        error = self.read_out(states).softmax(-1).neg_()
        # 1 - P(target) is the sum of the others, which keeps its digits when the model is sure.
        error.scatter_(-1, targets[..., None], 0)
        error.scatter_(-1, targets[..., None], -error.sum(-1, keepdim=True))
        return error @ self.wy

    def pattern_counts(self) -> dict[str, int]:
        """How many weights are significant: in `x`, `h` and `y`, and among the biases."""
        groups = {"x": self.wx, "h": self.wh, "y": self.wy, "bias": torch.cat([self.bh, self.by])}
        return {name: int((weights.abs() >= SIGNIFICANT).sum()) for name, weights in groups.items()}
