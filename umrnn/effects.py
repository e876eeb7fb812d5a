"""What each input did to a prediction: by replacing it, by occluding it, and by integrated gradients.

An effect is positive if the input helped. Results list the latest input first, so that row d is offset d.
Shapes: P positions, D offsets, K replacements, I inputs, R sums in the first layer.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.model import Network, Readable
from umrnn.prediction import DEPTH, Prediction, check_depth
from umrnn.sequences import Sequences, log_likelihood, values

REPLACEMENTS = 16
BATCH = 64  # runs side by side: enough for matrix products to reach their pace, and few enough to stay in cache
STAGE = 8  # steps whose replacements part together from the run as read, sharing all the steps before
MAX_SUMS = 2**19  # in one step of all those runs
STEPS = 50
Baseline = Tensor | str | int | None
"""What stands in for an input: a symbol, its index, values (I,), or by default zeros, as of a zero embedding."""


class Replacements(NamedTuple):
    """The inputs that are put in another's place, and how much each counts."""

    inputs: Tensor  # (K,) or (K, I)
    weights: Tensor  # (K,)

    def shares(self, read: Tensor) -> Tensor:
        """(n, K): for each of n inputs, the weights of those that differ from it, summing to 1."""
        differs = read[:, None] != self.inputs
        weights = self.weights * (differs.any(-1) if read.is_floating_point() else differs)
        return weights / weights.sum(1, keepdim=True).clamp(min=torch.finfo(weights.dtype).tiny)


def replacements(model: Network, data: Sequences) -> Replacements:
    """The data's most frequent inputs, each weighted by its count. Other inputs would test the model off its data.

    Of values that seldom repeat, an even sample is taken. Data of a single input gets the model's first inputs.
    """
    if data.inputs.is_floating_point():
        rows, counts = (torch.from_numpy(each) for each in np.unique(data.inputs.cpu(), axis=0, return_counts=True))
        if len(rows) > REPLACEMENTS and 2 * len(rows) > len(data):
            rows, counts = data.inputs[torch.linspace(0, len(data) - 1, REPLACEMENTS).long()], torch.ones(REPLACEMENTS)
    else:
        rows, counts = data.inputs.unique(return_counts=True)
    if len(rows) == 1:
        symbols = len(model.vocabulary)
        rows = torch.arange(min(REPLACEMENTS, symbols))
        if data.inputs.is_floating_point():
            rows = torch.cat([functional.one_hot(rows, symbols), torch.zeros(1, symbols)]).to(data.inputs)
        counts = torch.ones(len(rows))
    commonest = counts.cpu().argsort(descending=True, stable=True)[:REPLACEMENTS]
    return Replacements(rows[commonest].to(data.inputs), counts[commonest].to(model.wy))


def baseline_input(model: Network, baseline: Baseline) -> Tensor:
    """A baseline as values (I,)."""
    found = model.wy.new_zeros(len(model.vocabulary))
    if isinstance(baseline, Tensor) and baseline.is_floating_point():
        return found + baseline.to(found)
    if baseline is not None:
        token = model.vocabulary.find(baseline) if isinstance(baseline, str) else int(baseline)
        if token is None or not 0 <= token < len(found):
            raise UserError(f"The baseline {baseline!r} is not one of the model's inputs.")
        found[token] = 1
    return found


@torch.no_grad()
def input_effects(model: Network, text: Readable, depth: int = DEPTH) -> Tensor:
    """`Explanation.inputs` at every position, (P, D + 1). It is zero before a sequence's start, and where unscored."""
    data = model.read(text)
    others = replacements(model, data)
    return _everywhere(model, data, others.inputs, others.shares, depth)


@torch.no_grad()
def occlusions(model: Network, text: Readable, depth: int = DEPTH, baseline: Baseline = None) -> Tensor:
    """`Explanation.occlusion` at every position, laid out as `input_effects` is."""
    instead = baseline_input(model, baseline)[None]
    return _everywhere(model, model.read(text), instead, lambda read: instead.new_ones(len(read), 1), depth)


def _everywhere(
    model: Network, data: Sequences, instead: Tensor, shares: Callable[[Tensor], Tensor], depth: int
) -> Tensor:
    """One run from each replaced input serves all the predictions after it."""
    check_depth(depth)
    bottom, count, effects = model.layers[0], len(instead), model.wy.new_zeros(len(data), depth + 1)
    offsets = torch.arange(min(depth, int(data.ages.max())) + 1, device=effects.device)[:, None]
    as_read = model.surprisal(data).nan_to_num(0) * -np.log(2)
    for start, before, states in model.transitions(data):
        sources = torch.arange(start, start + len(states), device=effects.device)
        for part in sources.split(max(1, BATCH // count)):
            steps = (part + offsets).clamp(max=len(data) - 1)  # (D + 1, n)
            given = bottom.given(data.inputs[steps.repeat_interleave(count, 1)])
            given[0] = bottom.given(instead).repeat(len(part), 1)
            top = model.top(given, before[part - start].repeat_interleave(count, 0)).unflatten(1, (-1, count))
            replaced = log_likelihood(functional.linear(top, model.wy, model.by), data.targets[steps][:, :, None])
            change = ((as_read[steps][..., None] - replaced) * shares(data.inputs[part])).sum(-1)
            reached = (part + offsets < len(data)) & (data.ages[steps] >= offsets)
            effects[steps[reached], offsets.expand_as(steps)[reached]] = change[reached]
    return effects


@torch.no_grad()
def replaced(model: Network, prediction: Prediction, instead: Tensor) -> Tensor:
    """(D + 1, K): how much the objective falls when each input is replaced by each of `instead`."""
    bottom = model.layers[0]
    given, others = bottom.given(prediction.inputs), bottom.given(instead)
    found = []
    for part in others.split(max(1, MAX_SUMS // given.numel())):
        states = prediction.first[None]  # of the run as read, and then of those that have parted from it
        for stage in given.split(STAGE):
            states, each = torch.cat([states, states[:1].expand(len(stage) * len(part), -1)]), torch.arange(len(stage))
            sums = stage[:, None].repeat(1, len(states), 1)
            sums[:, -len(stage) * len(part) :].unflatten(1, (len(stage), -1))[each, each] = part
            states = torch.cat([steps[-1] for steps in model.unroll(sums, states)], 1)
        scores = prediction.objective(model.read_out(states))
        found.append((scores[0] - scores[1:]).view(len(given), -1))
    return torch.cat(found, 1).flip(0)


def integrated_gradients(model: Network, prediction: Prediction, baseline: Baseline, steps: int = STEPS) -> Tensor:
    """(D + 1, I): each input's share of the objective's rise along the line from the baseline, at all steps at once."""
    if not isinstance(steps, int) or steps < 1:
        raise UserError(f"steps={steps}: must be a whole number, at least 1.")
    bottom, origin, inputs = model.layers[0], baseline_input(model, baseline), prediction.inputs
    first, last = bottom.given(origin), bottom.given(inputs)[:, None]
    mean = torch.zeros_like(last[:, 0])
    for points, weights in (part.to(mean) for part in _quadrature(steps).split(BATCH, 1)):
        with torch.enable_grad():
            sums = torch.lerp(first, last, points[:, None]).requires_grad_()  # the sums are linear in the inputs
            top = model.top(sums, prediction.first)[-1]
            total = prediction.objective(functional.linear(top, model.wy, model.by)) @ weights
        mean += torch.autograd.grad(total, sums)[0].sum(1)
    return ((mean @ bottom.wx) * (values(inputs, len(origin), origin) - origin)).flip(0)


@cache
def _quadrature(steps: int) -> Tensor:
    """Gauss-Legendre points and weights (2, steps) on [0, 1]."""
    points, weights = np.polynomial.legendre.leggauss(steps)
    return torch.from_numpy(np.stack([points + 1, weights]) / 2)
