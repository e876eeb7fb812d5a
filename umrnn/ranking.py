"""Every weight's attribution and first-order effect on one prediction, and which of them to ablate for real.

Row d of every (D + 1, ...) tensor belongs to step t - d. A matrix has R destinations and C sources.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from umrnn import ablation
from umrnn.ablation import HIDDEN, INPUT, OUTPUT, Gradients
from umrnn.model import Network
from umrnn.prediction import Prediction
from umrnn.protocol_a import Scoring
from umrnn.sequences import values

MAX_WORK = 25 * 10**9  # multiplications for ablating patterns: a few seconds, and enough for all of the sat-RNN's
MIN_SHORTLIST = 64


class Matrix(NamedTuple):
    """The patterns of one weight matrix. Each tensor is (R, C), but for the lists of ends."""

    kind: int
    sources: Tensor  # (C,)
    destinations: Tensor  # (R,)
    attributions: Tensor
    offsets: Tensor  # where each attribution is reached
    estimates: Tensor  # of the change without each, to first order
    sizes: Tensor  # the most that each adds to its destination in one step

    @property
    def parts(self) -> Tensor:
        """(R C, 3): kind, source and destination."""
        rows, columns = torch.meshgrid(self.destinations, self.sources, indexing="ij")
        return torch.stack([torch.full_like(rows, self.kind), columns, rows], -1).flatten(0, 1)


def matrices(model: Network, prediction: Prediction, traced: Gradients, scoring: Scoring) -> list[Matrix]:
    """The input matrix, for the inputs that were read; those between neurons; and the read-out."""
    layers, spans, states = model.layers, model.spans, traced.states

    def indices(span: slice) -> Tensor:
        return torch.arange(span.start, span.stop, device=states.device)

    def between(weights: Tensor, sources: slice, destinations: slice, flows: Tensor, lag: int) -> Matrix:
        flows, read = flows[:, destinations], states[lag:][: len(flows), sources]
        peaks, offsets = torch.cat([torch.zeros_like(flows[:lag]), flows])[: len(flows)].abs().max(0)
        scores = (weights.abs() * peaks[:, None], offsets[:, None].expand_as(weights), -weights * (flows.T @ read))
        return Matrix(HIDDEN, indices(sources), indices(destinations), *scores, weights.abs() * read.abs().amax(0))

    found = [_inputs(model, prediction, traced, scoring)]
    for n, (layer, span) in enumerate(zip(layers, spans, strict=True)):
        found += [between(layer.wx, spans[n - 1].h, span.sums, traced.given, 0)] if n else []
        found.append(between(layer.wh, span.h, span.sums, traced.own, 1))
    top, explained = spans[-1].h, prediction.objective.outputs != 0
    supports = ablation.output_patterns(model, prediction, states[0, top])
    attributions = explained[:, None] * traced.g[0, top].abs()
    scores = attributions, torch.zeros_like(supports).long(), -traced.logits[:, None] * supports
    found.append(
        Matrix(OUTPUT, indices(top), indices(slice(0, len(supports))), *scores, explained[:, None] * supports.abs())
    )
    return found


def _inputs(model: Network, prediction: Prediction, traced: Gradients, scoring: Scoring) -> Matrix:
    bottom, span, read = (
        model.layers[0],
        model.spans[0],
        values(prediction.inputs, len(model.vocabulary), model.wy).flip(0),
    )
    sources = read.any(0).nonzero()[:, 0]
    weights, read, flows = bottom.wx[:, sources], read[:, sources], traced.given[:, span.sums]
    scored = flows
    if scoring == "notes":
        scored = torch.cat([torch.zeros_like(flows[:1]), traced.g[1:, span.h].repeat(1, len(bottom.cell.gates))])
    peaks, offsets = torch.zeros_like(weights), torch.zeros_like(weights).long()
    for d, (flow, value) in enumerate(zip(scored, read, strict=True)):
        score = torch.outer(flow, value).abs()
        peaks, offsets = peaks.maximum(score), offsets.masked_fill_(score > peaks, d)
    scores = weights.abs() * peaks, offsets, -weights * (flows.T @ read), weights.abs() * read.abs().amax(0)
    return Matrix(INPUT, sources, torch.arange(len(weights), device=sources.device), *scores)


def shortlist(model: Network, found: list[Matrix], neurons: Tensor, steps: int, count: int) -> Tensor:
    """The patterns (N, 3) to ablate: all that carry anything, or as many as `MAX_WORK` allows.

    Then half are those of the largest estimate. A gradient misses what holds a saturated neuron in place, so the others
    bring the most to the neurons whose own ablation matters most. `neurons` (S,) are those changes.
    """
    layers = model.layers
    work = steps * sum(layer.wh.numel() + (layer.wx.numel() if n else 0) for n, layer in enumerate(layers))
    room = max(MAX_WORK // work, MIN_SHORTLIST, 2 * count)
    parts, sizes = torch.cat([matrix.parts for matrix in found]), torch.cat([m.sizes.flatten() for m in found])
    live = (sizes > 0).nonzero()[:, 0]
    if len(live) <= room:
        return parts[live]
    matters = torch.cat(
        [
            neurons[span.state].abs().view(-1, layer.units).amax(0).repeat(len(layer.cell.gates))
            for layer, span in zip(layers, model.spans, strict=True)
        ]
    )
    estimates = torch.cat([matrix.estimates.flatten() for matrix in found])[live].abs()
    weighted = [m.sizes if m.kind == OUTPUT else m.sizes * matters[m.destinations, None] for m in found]
    bulk = torch.cat([each.flatten() for each in weighted])[live]
    return parts[live[torch.cat([estimates.topk(room // 2).indices, bulk.topk(room // 2).indices]).unique()]]
