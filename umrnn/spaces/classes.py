"""Coarser input and output spaces: classes of symbols whose patterns are alike, and which then share them.

Shapes: H neurons, V symbols.
"""

import bisect
from copy import deepcopy
from typing import Literal, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from umrnn.model import SatRNN
from umrnn.spaces.model import SpaceModel
from umrnn.spaces.sample import Sample, covariance, influence

Side = Literal["input", "output"]
Classes = NDArray[np.int64]
"""Each symbol's class, (V,), counted from 0. Symbols that the text lacks have `UNSEEN`, and keep their own patterns."""

Model = TypeVar("Model", SatRNN, SpaceModel)
UNSEEN = -1
SCALING_ROUNDS = 5


@torch.no_grad()
def merges(model: SatRNN, sample: Sample, side: Side) -> list[tuple[int, int]]:
    """Ward's clustering of the text's symbols: (a, b) joins b's class to a's, and the cheapest come first.

    Two symbols are as far apart as their patterns differ where that matters: through open gates for an input, and
    along the state's real variation for an output.
    """
    states, seen = sample.states(model), np.flatnonzero(sample.counts)
    gates = 1 - states.square()
    metric = influence(model, sample) * (gates.T @ gates) / len(gates) if side == "input" else covariance(states)
    rows = (model.wx.T if side == "input" else model.wy)[seen].double()
    products = (rows @ metric.double() @ rows.T).numpy(force=True)
    sizes = sample.counts[seen].astype(float)
    costs = (products.diagonal()[:, None] + products.diagonal() - 2 * products) / (1 / sizes[:, None] + 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    found = []
    for _ in seen[1:]:
        a, b = np.unravel_index(costs.argmin(), costs.shape)
        joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        sizes[a] += sizes[b]
        costs[a] = costs[:, a] = joined / (sizes[a] + sizes)
        costs[b] = costs[:, b] = np.inf
        found.append((int(seen[a]), int(seen[b])))
    return found


def discover(model: SatRNN, sample: Sample, side: Side, tolerance: float) -> Classes:
    """The coarsest classes found by bisection that cost at most `tolerance` bpc on the sample."""
    joins, limit = merges(model, sample, side), sample.bpc(model) + tolerance

    def after(count: int) -> Classes:
        leaders = np.where(sample.counts > 0, np.arange(len(sample.counts)), UNSEEN)
        for a, b in joins[:count]:
            leaders[leaders == b] = a
        leaders[leaders != UNSEEN] = np.unique(leaders[leaders != UNSEEN], return_inverse=True)[1]
        return leaders

    def too_costly(count: int) -> bool:
        return sample.bpc(tied(model, sample, side, after(count))) > limit

    return after(bisect.bisect_left(range(1, len(joins) + 1), True, key=too_costly))


def at_random(classes: Classes, random: np.random.Generator) -> Classes:
    """The control: classes of the same sizes, drawn by lot."""
    drawn = classes.copy()
    drawn[classes != UNSEEN] = random.permutation(classes[classes != UNSEEN])
    return drawn


@torch.no_grad()
def tied(model: Model, sample: Sample, side: Side, classes: Classes) -> Model:
    """A copy in which each class's members share the mean of their patterns.

    Outputs keep resting supports of their own, which are refitted so that each is predicted as often as before. The
    model then chooses a class, and a member by its fixed share.
    """
    together = ((classes[:, None] == classes) & (classes != UNSEEN)) * sample.counts + np.diag(classes == UNSEEN)
    means, copy = model.wh.new_tensor(together / together.sum(1, keepdims=True)), deepcopy(model)
    if side == "input":
        copy.wx.copy_(model.wx @ means.T)
        return copy
    states = sample.states(model)
    copy.wy.copy_(means @ model.wy)
    copy.by.add_((model.wy - copy.wy) @ states.mean(0))
    wanted, supports = model.read_out(states).log_softmax(1).logsumexp(0), states @ copy.wy.T
    for _ in range(SCALING_ROUNDS):
        copy.by.add_(wanted - (supports + copy.by).log_softmax(1).logsumexp(0))
    return copy
