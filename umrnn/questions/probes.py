"""Which neurons and directions track a label, and which contexts excite one most.

Shapes: P positions, S units.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.parts import Neuron, unit_of
from umrnn.sequences import Sequences
from umrnn.tables import Position, Table, largest

MAX_NUMBERS = 2**28  # positions times units
HELD_OUT = 0.25
RIDGE = 1e-3  # of each neuron's variance
Label = str | re.Pattern[str] | Sequence[Any] | Tensor | np.ndarray
"""A regular expression, which marks what it matches; or a number, a truth value or None for each position."""


class Direction(NamedTuple):
    """A linear probe: `states @ weights + bias` reads the label. Adding `shift` to a state raises that reading by 1."""

    name: str
    weights: Tensor  # (S,)
    bias: float
    shift: Tensor  # (S,): how the state goes with the label in the data
    correlation: float  # with the label, at positions that the probe was not fitted on
    accuracy: float | None  # there, and averaged over the two values of a label that has two

    def __call__(self, states: Tensor) -> Tensor:
        """Its reading (...) of states (..., S)."""
        return states @ self.weights.to(states) + self.bias

    def __repr__(self) -> str:
        accuracy = "" if self.accuracy is None else f", and balanced accuracy {self.accuracy:.1%}"
        return f"The direction for {self.name}: on held-out positions, correlation {self.correlation:.3f}{accuracy}."


Feature = str | int | Neuron | Direction
"""A neuron, by its name or its place in the state, or a direction."""


def labels(model: Network, data: Sequences, label: Label) -> Tensor:
    """The label (P,) at each position, in float64, and NaN where there is none."""
    found = (groups(model, data, label) == 1).double() if isinstance(label, str | re.Pattern) else _given(data, label)
    if len(found[~found.isnan()].unique()) < 2:
        raise UserError(f"{_name(label)} is the same at every position, so nothing can track it.")
    return found.to(data.inputs.device)


def _name(label: Label) -> str:
    return f"/{getattr(label, 'pattern', label)}/" if isinstance(label, str | re.Pattern) else "the label"


def _given(data: Sequences, label: Any) -> Tensor:
    """One list for all positions, or one for each sequence. A text's may include its last symbol, which is not read."""
    try:
        is_nested = len(label) == data.count and np.ndim(label[0]) == 1
        rows = [np.array(row, float) for row in (label if is_nested else [label])]
    except (TypeError, ValueError):
        raise UserError(
            "A label is a regular expression, or a number for each position. Compare a class: y == c."
        ) from None
    lengths = data.bounds.diff().tolist() if is_nested else [len(data)]
    for row, length in zip(rows, lengths, strict=True):
        if row.shape not in ((length,), (length + 1,)):
            raise UserError(f"There are {row.size:,} labels for {length:,} positions.")
    return torch.from_numpy(np.concatenate([row[:length] for row, length in zip(rows, lengths, strict=True)]))


def groups(model: Network, data: Sequences, expression: str | re.Pattern[str]) -> Tensor:
    """(P,): the first group of a match in which each symbol lies, or 0. Without groups, the whole match is group 1."""
    try:
        pattern = re.compile(expression)
    except re.error as error:
        raise UserError(f"/{expression}/ is not a regular expression: {error}.") from None
    if data.inputs.is_floating_point():
        raise UserError("A regular expression needs inputs that are symbols. Give a label for each position.")
    vocabulary, found = model.vocabulary, []
    pieces = [symbol + vocabulary.separator for symbol in vocabulary.symbols]
    for tokens in [data.tokens] if data.is_text else data.inputs.split(data.bounds.diff().tolist()):
        read = [pieces[token] for token in tokens.tolist()]
        text = b"".join(read).decode(errors="surrogateescape")
        inside = np.zeros(len(text), np.int64)
        for match in pattern.finditer(text):
            for group in range(pattern.groups, 0, -1) or [0]:
                inside[slice(*match.span(group))] = max(1, group)
        by_byte = inside.repeat([len(character.encode(errors="surrogateescape")) for character in text])
        found.append(by_byte[np.cumsum([0, *map(len, read[:-1])])])
    return torch.from_numpy(np.concatenate(found)[: len(data)])


def _labelled_states(model: Network, text: Readable, label: Label) -> tuple[Tensor, Tensor]:
    data = model.read(text)
    if len(data) * model.hidden > MAX_NUMBERS:
        raise UserError(f"A probe of this model takes up to {MAX_NUMBERS // model.hidden:,} positions. Use fewer.")
    wanted = labels(model, data, label)
    return model.activations(data)[~wanted.isnan()].double(), wanted[~wanted.isnan()]


def _correlations(states: Tensor, wanted: Tensor) -> Tensor:
    centred, label = states - states.mean(0), wanted - wanted.mean()
    return (label @ centred / (centred.norm(dim=0) * label.norm())).nan_to_num(0)


def find_neurons(model: Network, text: Readable, label: Label, count: int = 10) -> Table:
    """The neurons that correlate most with a label, and their means where it is above and below its own."""
    states, wanted = _labelled_states(model, text, label)
    correlations, high = _correlations(states, wanted), wanted > wanted.mean()
    columns = torch.stack([correlations, states[high].mean(0), states[~high].mean(0)], 1).tolist()
    return Table(
        f"Neurons that track {_name(label)}",
        ["neuron", "correlation", "mean where high", "mean where low"],
        [[model.unit_names[unit], *columns[unit]] for unit in largest(correlations, count)],
    )


def find_direction(model: Network, text: Readable, label: Label) -> Direction:
    """A ridge regression from the state to a label, fitted on the first three quarters and scored on the rest."""
    states, wanted = _labelled_states(model, text, label)
    split = len(wanted) - math.ceil(HELD_OUT * len(wanted))
    if min(len(part.unique()) for part in wanted.tensor_split([split])) < 2:
        raise UserError(f"{_name(label)} must vary both in the first three quarters of the data and in the rest.")
    mean, level = states[:split].mean(0), wanted[:split].mean()
    centred = states[:split] - mean
    covariance, shared = centred.T @ centred, (wanted[:split] - level) @ centred
    ridge = RIDGE * covariance.diagonal() + torch.finfo(states.dtype).eps
    weights = torch.linalg.solve(covariance + ridge.diag(), shared)
    bias, truth = (level - mean @ weights).item(), wanted[split:]
    read, values = states[split:] @ weights + bias, wanted.unique()
    right = ((read > values.mean()) == (truth > values.mean())).double()
    accuracy = sum(right[truth == value].mean().item() for value in values) / 2 if len(values) == 2 else None
    shift = (shared / (shared @ weights)).nan_to_num(0)
    return Direction(_name(label), weights, bias, shift, _correlations(read[:, None], truth).item(), accuracy)


def direction_of(feature: Feature, model: Network) -> Direction:
    """A neuron is the direction that reads and moves it alone."""
    if isinstance(feature, Direction):
        return feature
    axis = model.wy.new_zeros(model.hidden)
    axis[unit := unit_of(feature, model)] = 1
    return Direction(model.unit_names[unit], axis, 0.0, axis, 1.0, None)


def context(model: Network, data: Sequences, position: int, width: int) -> str:
    """The last `width` inputs up to a position, within its sequence, on one line."""
    inputs = data.inputs[position - min(width - 1, int(data.ages[position])) : position + 1].tolist()
    if data.inputs.is_floating_point():
        return "  ".join(",".join(f"{value:.2g}" for value in step) for step in inputs[-max(1, width // 8) :])
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in model.vocabulary.spell(inputs))


def top_contexts(
    model: Network, text: Readable, feature: Feature, count: int = 10, width: int = 30, lowest: bool = False
) -> Table:
    """Where a neuron or a direction is highest, or `lowest`. Each context ends at that position, and none overlap."""
    data, direction = model.read(text), direction_of(feature, model)
    readings, chosen = torch.cat([direction(states) for _, states in model.blocks(data)]), list[int]()
    starts = (torch.arange(len(data)) - data.ages.cpu()).tolist()
    for t in readings.argsort(descending=not lowest, stable=True).tolist():
        if len(chosen) == count:
            break
        if all(abs(t - other) >= width or starts[t] != starts[other] for other in chosen):
            chosen.append(t)
    return Table(
        f"Where {direction.name} is {'lowest' if lowest else 'highest'}",
        ["context", "position", "value"],
        [[context(model, data, t, width), Position(t), readings[t].item()] for t in chosen],
    )
