"""Recurrent models: what they all do, the interface of those made of cells, and the sat-RNN.

Shapes: T steps, B sequences, P positions, H units, S numbers in a state, V symbols, I inputs, O outputs. Time comes
first, as in `nn.RNN`.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.bptt import unroll
from umrnn.cells import TANH, Layer
from umrnn.sequences import UNSCORED, Sequences, log_likelihood
from umrnn.vocabulary import BYTES, Vocabulary

Tokens = Tensor | NDArray[Any] | bytes | str
"""A text: its tokens (T,), or characters or bytes for the model's vocabulary to encode."""
Readable = Tokens | Sequences

BLOCK = 4096  # steps held in memory at once
MAX_UNITS = 4096
GAIN = 1.5  # puts a new wh's spectral radius, GAIN / √3, just under 1
SIGNIFICANT = 0.25  # the least |w| whose pattern's strength, 2|w|, rounds to 1


def check_units(units: int, most: int) -> None:
    """Refuse a size that no model may have."""
    if not isinstance(units, int) or not 1 <= units <= most:
        raise UserError(f"A model has between 1 and {most:,} hidden units, not {units}.")


def _holds_floats(numbers: Tensor | NDArray[Any]) -> bool:
    return numbers.is_floating_point() if isinstance(numbers, Tensor) else np.asarray(numbers).dtype.kind == "f"


class Predictor(nn.Module):
    """A recurrent model with `hidden` numbers in its state. `vocabulary` names its inputs, and `outputs` its outputs.

    Gradients stay within each run of `truncation` steps, if that is set.
    """

    max_hidden = MAX_UNITS

    def __init__(self, hidden: int, vocabulary: Vocabulary, truncation: int | None) -> None:
        super().__init__()
        check_units(hidden, self.max_hidden)
        self.hidden, self.vocabulary, self.outputs, self.truncation = hidden, vocabulary, vocabulary, truncation

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """The state (T, S) or (T, B, S) after each of `tokens` (T,) or (T, B), from `state` or zero."""
        raise NotImplementedError

    def read_out(self, states: Tensor) -> Tensor:
        """The logits (..., O)."""
        raise NotImplementedError

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits after each token, and the last state."""
        states = self.states(tokens, state)
        return self.read_out(states), states[-1]

    def checked(self, text: Tokens, shortest: int = 2) -> NDArray[Any]:
        """A text's tokens, not copied, and refused if they hold nothing to predict."""
        text = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        tokens = self.vocabulary.encode(text) if isinstance(text, bytes) else text
        tokens = tokens.numpy(force=True) if isinstance(tokens, Tensor) else np.asarray(tokens)
        if tokens.ndim == 1 and tokens.size < shortest:
            raise UserError("The text is too short. It needs a symbol to read, and something to predict.")
        if (
            tokens.ndim != 1
            or tokens.dtype.kind not in "iu"
            or tokens.min() < 0
            or tokens.max() >= len(self.vocabulary)
        ):
            raise UserError(f"A text is a string, bytes, or one row of tokens from 0 to {len(self.vocabulary) - 1}.")
        return tokens

    def tokens(self, text: Tokens, shortest: int = 2) -> Tensor:
        """A text's tokens on the model's device."""
        return torch.from_numpy(self.checked(text, shortest).astype(np.int64)).to(next(self.parameters()).device)

    def inputs(self, text: Tokens) -> Tensor:
        """One sequence's tokens (T,), or its values (T, I), on the model's device."""
        if isinstance(text, str | bytes) or not _holds_floats(text):
            return self.tokens(text, 1)
        return self.read(Sequences.of([text], [UNSCORED])).inputs

    def read(self, text: Readable) -> Sequences:
        """`text` as this model's inputs and targets. Values, and a classifier's text, come without targets."""
        if isinstance(text, Sequences):
            self._check_fit(text)
            return text.to(next(self.parameters()))
        inputs = self.inputs(text)
        if self.outputs == self.vocabulary and not inputs.is_floating_point():
            return Sequences.of_text(self.tokens(inputs))
        return self.read(Sequences.of([inputs], [math.nan if len(self.outputs) == 1 else UNSCORED]))

    def _check_fit(self, data: Sequences) -> None:
        for side, values, count, least in (
            ("inputs", data.inputs, len(self.vocabulary), 0),
            ("outputs", data.targets, len(self.outputs), UNSCORED),
        ):
            if values.is_floating_point():
                if values.shape[1] != count:
                    raise UserError(f"The model has {count:,} {side}, and the data {values.shape[1]:,} values a step.")
            elif (strangers := values[(values < least) | (values >= count)]).numel():
                raise UserError(f"The model's {side} run from 0 to {count - 1:,}, and the data has {strangers[0]}.")

    @torch.no_grad()
    def blocks(self, text: Readable) -> Iterator[tuple[int, Tensor]]:
        """(t, the states from position t on) for each block of positions, in order."""
        data = self.read(text)
        for group in data.groups(BLOCK):
            first, stop, state = int(data.bounds[group.start]), int(data.bounds[group.stop]), None
            if len(group) > 1:
                positions, within = data.batch(torch.tensor(group))
                yield first, self.states(data.inputs[positions]).transpose(0, 1)[within.T]
                continue
            for start in range(first, stop, BLOCK):
                states = self.states(data.inputs[start : min(start + BLOCK, stop)], state)
                state = states[-1]
                yield start, states

    def transitions(self, data: Sequences) -> Iterator[tuple[int, Tensor, Tensor]]:
        """As `blocks`, with the states before those steps and then the states after them."""
        last = next(self.parameters()).new_zeros(1, self.hidden)
        for start, states in self.blocks(data):
            is_first = data.ages[start : start + len(states), None] == 0
            yield start, torch.cat([last, states[:-1]]).masked_fill_(is_first, 0), states
            last = states[-1:]

    def activations(self, text: Readable) -> Tensor:
        """The state (P, S) at every position."""
        return torch.cat([states for _, states in self.blocks(text)])

    @torch.no_grad()
    def surprisal(self, text: Readable) -> Tensor:
        """-log2 P(target) at each position, and NaN where there is no target. In a text that is the next symbol."""
        data = self.read(text)
        bits = next(self.parameters()).new_empty(len(data))
        for start, states in self.blocks(data):
            stop = start + len(states)
            bits[start:stop] = log_likelihood(self.read_out(states), data.targets[start:stop]) / -math.log(2)
        return bits.masked_fill_(~data.scored, math.nan)

    def bpc(self, text: Readable) -> float:
        """The mean surprisal, in bits for each target."""
        data = self.read(text)
        return self.surprisal(data)[data.scored].double().mean().item()

    @torch.no_grad()
    def scores(self, text: Readable) -> dict[str, float | None]:
        """`bpc` and `accuracy` or, for real targets, `mse` and no `bpc`."""
        data, total, right = self.read(text), 0.0, 0
        for start, states in self.blocks(data):
            outputs, targets = self.read_out(states), data.targets[start : start + len(states)]
            total -= log_likelihood(outputs, targets).double().sum().item()
            if not data.has_real_targets:
                right += int((outputs.argmax(1) == targets).sum())
        if not (count := int(data.scored.sum())):
            raise UserError("The data has no target to score.")
        if data.has_real_targets:
            return {"bpc": None, "mse": 2 * total / int(data.targets.isfinite().sum())}
        return {"bpc": total / count / math.log(2), "accuracy": right / count}


class Span(NamedTuple):
    """Where a layer lies among a network's units, and among its sums."""

    state: slice
    h: slice
    sums: slice


class Network(Predictor):
    """Layers of cells under a linear read-out: all that attribution, ablation and the viewer know of a model.

    Its state lists each layer's in turn, and each number there is a unit, or neuron. Its sums are the rows of the
    layers' weights, likewise. Besides tokens it reads values, (T, I) or (T, B, I).
    """

    wy: nn.Parameter  # (O, H), from the top layer's h
    by: nn.Parameter

    @property
    def layers(self) -> list[Layer]:
        """Each layer's cell and weights, bottom first."""
        raise NotImplementedError

    @cached_property
    def spans(self) -> list[Span]:
        """Where each layer lies."""
        spans, unit, row = [], 0, 0
        for layer in self.layers:
            units, rows = unit + layer.state_size, row + len(layer.wh)
            spans.append(Span(slice(unit, units), slice(unit, unit + layer.units), slice(row, rows)))
            unit, row = units, rows
        return spans

    @cached_property
    def unit_names(self) -> list[str]:
        """`h3` or `c3`, and in a stack `L2.h3`."""
        return self._names([layer.cell.parts for layer in self.layers])

    @cached_property
    def sum_names(self) -> list[str]:
        """The gate and the unit, such as `f3`. A tanh or ReLU unit's sum has the unit's own name."""
        return self._names([layer.cell.gates for layer in self.layers])

    def _names(self, letters: list[str]) -> list[str]:
        return [
            f"{layer_prefix(n, len(letters))}{letter}{j + 1}"
            for n, layer in enumerate(self.layers)
            for letter in letters[n]
            for j in range(layer.units)
        ]

    @property
    def description(self) -> str:
        """Its cells and sizes, in words."""
        return ", then ".join(f"{layer.units} {layer.cell.name} units" for layer in self.layers)

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """The state after each step."""
        given = self.layers[0].given(tokens)
        parts = self.unroll(given if given.ndim == 3 else given[:, None], state)
        states = parts[0] if len(parts) == 1 else torch.cat(parts, -1)
        return states if given.ndim == 3 else states.squeeze(1)

    def unroll(self, given: Tensor, state: Tensor | None = None) -> list[Tensor]:
        """Each layer's h, and any c, (T, B, H), from the sums (T, B, R) that the inputs give the first layer."""
        first = (given.new_zeros(()) if state is None else state).expand(given.shape[1], self.hidden)
        found: list[tuple[Tensor, ...]] = []
        for layer, span in zip(self.layers, self.spans, strict=True):
            found.append(layer.unroll(layer.given(found[-1][0]) if found else given, first[:, span.state]))
        return [part for parts in found for part in parts]

    def top(self, given: Tensor, state: Tensor | None = None) -> Tensor:
        """As `unroll`, but only the h (T, B, H) that the read-out reads."""
        return self.unroll(given, state)[-len(self.layers[-1].cell.parts)]

    def read_out(self, states: Tensor) -> Tensor:
        """The logits."""
        return functional.linear(states[..., self.spans[-1].h], self.wy, self.by)

    def pattern_counts(self) -> dict[str, int]:
        """How many weights are significant: from inputs (`x`), between neurons (`h`), to outputs, and biases."""
        first, *upper = layers = self.layers
        groups: dict[str, list[Tensor]] = {
            "x": [first.wx],
            "h": [layer.wh for layer in layers] + [layer.wx for layer in upper],
            "y": [self.wy],
            "bias": [layer.bx + layer.bh for layer in layers] + [self.by],
        }
        return {name: sum(int((w.abs() >= SIGNIFICANT).sum()) for w in weights) for name, weights in groups.items()}


def layer_prefix(number: int, layers: int) -> str:
    """What the names in a layer begin with. `number` counts from 0."""
    return f"L{number + 1}." if layers > 1 else ""


class SatRNN(Network):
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

    @property
    def layers(self) -> list[Layer]:
        """Its one layer."""
        return [Layer(TANH, self.wx, self.wh, self.bh, torch.zeros_like(self.bh))]

    def states(self, tokens: Tensor, state: Tensor | None = None) -> Tensor:
        """The hidden state after each step."""
        if tokens.is_floating_point():
            return super().states(tokens, state)
        return unroll(tokens, self.wx, self.wh, self.bh, state, self.truncation)

    @torch.no_grad()
    def output_gradient(self, states: Tensor, targets: Tensor) -> Tensor:
        """g(t, 0), the gradient (..., H) of log P(target) with respect to the state that predicts it."""
        error = self.read_out(states).softmax(-1).neg_()
        # 1 - P(target) is the sum of the others, which keeps its digits when the model is sure.
        error.scatter_(-1, targets[..., None], 0)
        error.scatter_(-1, targets[..., None], -error.sum(-1, keepdim=True))
        return error @ self.wy
