"""A prediction's steps run again, by the cells' definitions: to trace its gradients, and to remove parts for real.

Shapes: D offsets, N runs side by side, S units, R sums.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from umrnn.cells import RELU
from umrnn.model import Network
from umrnn.prediction import Prediction
from umrnn.sequences import values

NEURON, INPUT, HIDDEN, OUTPUT = range(4)
KINDS: dict[int, Literal["x", "h", "y"]] = {INPUT: "x", HIDDEN: "h", OUTPUT: "y"}
BATCH_NUMBERS = 2**17  # runs times sums, which should stay in cache


class Step(NamedTuple):
    """One layer at one step."""

    given: Tensor  # (N, R)
    own: Tensor
    state: Tensor


class _Cut(NamedTuple):
    """Weights of one matrix, each to be left out of one run."""

    runs: Tensor
    rows: Tensor
    columns: Tensor

    @classmethod
    def among(cls, parts: Tensor, kind: int, sources: slice, destinations: slice) -> "_Cut":
        kinds, columns, rows = parts[:, 0], parts[:, 1] - sources.start, parts[:, 2] - destinations.start
        inside = (columns >= 0) & (parts[:, 1] < sources.stop) & (rows >= 0) & (parts[:, 2] < destinations.stop)
        runs = ((kinds == kind) & inside).nonzero()[:, 0]
        return cls(runs, rows[runs], columns[runs])

    def applied(self, sums: Tensor, weights: Tensor, sources: Tensor) -> Tensor:
        """`sums` (N, R) without what these weights brought from `sources` (N, C)."""
        if len(self.runs):
            sums[self.runs, self.rows] -= weights[self.rows, self.columns] * sources[self.runs, self.columns]
        return sums


def replay(model: Network, prediction: Prediction, parts: Tensor) -> Iterator[list[Step]]:
    """The layers at each step, oldest first, in one run without each of `parts` (N, 3): kind, source, destination.

    A neuron is set to zero after each update, before the layer above reads it.
    """
    layers, spans, runs = model.layers, model.spans, len(parts)
    kept = model.wy.new_ones(runs, model.hidden)
    neurons = (parts[:, 0] == NEURON).nonzero()[:, 0]
    kept[neurons, parts[neurons, 1]] = 0
    below_cuts = [_Cut.among(parts, INPUT, slice(0, len(model.vocabulary)), spans[0].sums)]
    below_cuts += [_Cut.among(parts, HIDDEN, lower.h, upper.sums) for lower, upper in pairwise(spans)]
    own_cuts = [_Cut.among(parts, HIDDEN, span.h, span.sums) for span in spans]
    states = [prediction.first[span.state].expand(runs, -1) for span in spans]
    inputs = values(prediction.inputs, len(model.vocabulary), model.wy).detach().requires_grad_(torch.is_grad_enabled())
    for read, first_given in zip(inputs, layers[0].given(inputs), strict=True):
        below, steps = read.expand(runs, -1), []
        for n, (layer, span) in enumerate(zip(layers, spans, strict=True)):
            given = below_cuts[n].applied(layer.given(below) if n else first_given.repeat(runs, 1), layer.wx, below)
            own = own_cuts[n].applied(layer.own(states[n]), layer.wh, states[n])
            states[n] = layer.cell.update(given, own, states[n])
            if len(neurons):
                states[n] = states[n] * kept[:, span.state]
            below = states[n][:, : layer.units]
            steps.append(Step(given, own, states[n]))
        yield steps


def output_patterns(model: Network, prediction: Prediction, top: Tensor) -> Tensor:
    """(O, H): the support that each output pattern gives, from the top layer's h (H,).

    That is 2 |w| p(h±), or w h + |w|: the output's resting support stays when the pattern goes. Otherwise it is w h.
    """
    if gives_supports(model, prediction.objective.is_real):
        return model.wy * top + model.wy.abs()
    return model.wy * top


def gives_supports(model: Network, real_targets: bool) -> bool:
    """Whether the read-out's weights are patterns from events with probabilities to outputs with supports."""
    cell = model.layers[-1].cell
    return not (cell is RELU or cell.events or real_targets)


@torch.no_grad()
def changes(model: Network, prediction: Prediction, parts: Tensor) -> Tensor:
    """(N,): what removing each of `parts` (N, 3) adds to the objective."""
    nothing, found = parts.new_full((1, 3), -1), [model.wy.new_zeros(0)]
    for batch in parts.split(max(1, BATCH_NUMBERS // len(model.sum_names))) if len(parts) else ():
        batch = torch.cat([nothing, batch])  # the same arithmetic for both sides of each difference
        for steps in replay(model, prediction, batch):
            top = steps[-1].state[:, : model.wy.shape[1]]
        logits = functional.linear(top, model.wy, model.by)
        runs, rows, columns = _Cut.among(batch, OUTPUT, model.spans[-1].h, slice(0, len(model.outputs)))
        logits[runs, rows] -= output_patterns(model, prediction, top[0])[rows, columns]
        scores = prediction.objective(logits)
        found.append(scores[1:] - scores[0])
    return torch.cat(found)


class Gradients(NamedTuple):
    """A prediction's states, and the objective's gradients. Row d belongs to step t - d."""

    states: Tensor  # (D + 2, S): the last row is the state before the first step
    g: Tensor  # (D + 1, S)
    given: Tensor  # (D + 1, R): with respect to wx @ x + bx, in all layers
    own: Tensor  # and to wh @ h + bh
    logits: Tensor  # (O,)


def gradients(model: Network, prediction: Prediction) -> Gradients:
    """By autograd."""
    with torch.enable_grad():
        first = prediction.first.clone().requires_grad_()
        nothing = torch.full((1, 3), -1, device=first.device)
        steps = list(replay(model, prediction._replace(first=first), nothing))[::-1]
        logits = model.read_out(torch.cat([layer.state[0] for layer in steps[0]]))
        fields = [[tensor for step in steps for tensor in (layer[field] for layer in step)] for field in range(3)]
        *found, g_logits = torch.autograd.grad(
            prediction.objective(logits), [*fields[0], *fields[1], *fields[2], logits]
        )

    def rows(tensors: list[Tensor]) -> Tensor:
        return torch.cat(tensors, 1).detach().view(len(steps), -1)

    size = len(fields[0])
    given, own, g = (rows(found[start : start + size]) for start in range(0, len(found), size))
    return Gradients(torch.cat([rows(fields[2]), prediction.first[None]]), g, given, own, g_logits)
