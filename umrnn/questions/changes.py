"""What changed between two checkpoints: in their predictions, their neurons and their patterns."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.parts import Pattern, matrices, name
from umrnn.questions.probes import context
from umrnn.sequences import Sequences
from umrnn.tables import Position, Table, largest

CONTEXT = 30
Rows = list[list[str | float | Position]]


class Changes(NamedTuple):
    """Tables, each with the largest change first. Neurons and patterns are empty unless the two have one shape."""

    scores: Table
    predictions: Table
    targets: Table
    neurons: Table
    patterns: Table

    def __repr__(self) -> str:
        return "\n\n".join(str(table) for table in self if table.rows)

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self if table.rows)


@torch.no_grad()
def compare(before: Network, after: Network, text: Readable, count: int = 10) -> Changes:
    """Compare two models on the same data."""
    if (before.vocabulary, before.outputs) != (after.vocabulary, after.outputs):
        raise UserError("The two models have different inputs or outputs, so they cannot be compared.")
    data = after.read(text)
    old, new = before.scores(data), after.scores(data)
    scores: Rows = [[key, was, now] for key in old if (was := old[key]) is not None and (now := new[key]) is not None]
    unit, scale = ("squared error", 2 * math.log(2)) if data.has_real_targets else ("surprisal in bits", 1)
    losses = scale * torch.stack([before.surprisal(data).to(after.wy), after.surprisal(data)], 1).nan_to_num(0)
    growth = losses[:, 1] - losses[:, 0]
    predictions: Rows = [
        [context(after, data, t, CONTEXT), _target(after, data, t), Position(t), *losses[t].tolist()]
        for t in _changed(growth, count)
    ]
    alike = [(layer.cell, layer.units) for layer in before.layers] == [
        (layer.cell, layer.units) for layer in after.layers
    ]
    return Changes(
        Table("Scores", ["score", "before", "after"], scores),
        Table(
            f"Predictions, by the change in {unit}", ["context", "target", "position", "before", "after"], predictions
        ),
        Table(
            "Targets, by the bits gained on them in all",
            ["target", "count", "bits gained"],
            _targets(after, data, -growth, count),
        ),
        Table(
            "Neurons, by the root-mean-square change in their value",
            ["neuron", "change"],
            _neurons(before, after, data, count) if alike else [],
        ),
        Table(
            "Patterns, by the change in their weight",
            ["pattern", "before", "after"],
            _patterns(before, after, count) if alike else [],
        ),
    )


def _changed(values: Tensor, count: int) -> list[int]:
    return [place for place in largest(values, count) if values.flatten()[place]]


def _target(model: Network, data: Sequences, t: int) -> str:
    if data.has_real_targets:
        return " ".join(f"{value:.3g}" for value in data.targets[t].tolist())
    return model.outputs.labels[data.targets[t]]


def _targets(model: Network, data: Sequences, gains: Tensor, count: int) -> Rows:
    if data.has_real_targets:
        return []
    classes = data.targets[data.scored]
    counts, totals = classes.bincount(), classes.bincount(gains[data.scored])
    return [[model.outputs.labels[n], int(counts[n]), totals[n].item()] for n in _changed(totals, count)]


def _neurons(before: Network, after: Network, data: Sequences, count: int) -> Rows:
    squares = after.wy.new_zeros(after.hidden)
    for (_, old), (_, new) in zip(before.blocks(data), after.blocks(data), strict=True):
        squares += (new - old.to(new)).square().sum(0)
    return [[after.unit_names[unit], math.sqrt(squares[unit] / len(data))] for unit in _changed(squares, count)]


def _patterns(before: Network, after: Network, count: int) -> Rows:
    found = []
    for (corner, old), (_, new) in zip(matrices(before), matrices(after), strict=True):
        for row, column in (divmod(place, new.shape[1]) for place in _changed(new - old.to(new), count)):
            pattern = Pattern(corner.kind, corner.source + column, corner.destination + row)
            found.append((name(pattern, after), old[row, column].item(), new[row, column].item()))
    return [[label, old, new] for label, old, new in sorted(found, key=lambda row: -abs(row[2] - row[1]))[:count]]
