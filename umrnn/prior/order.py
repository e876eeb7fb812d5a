"""The order in which training learns the data's patterns, and how well the data's own rankings foretell it.

A pattern is followed if its context at least doubles its output's frequency. It is learned once the model's mean
P(output), over the context's occurrences, has come half of the way from that frequency to the pattern's own, and stays
there. Shapes: C checkpoints, n patterns, P positions, V symbols.

The analysis follows the model's history. For a model without one, it trains a new model on the text, and says so. It
follows the contiguous patterns up to order 4, and the links, that at least double their output's frequency. One is
*learned* once the model's mean P(output) after its context has come half of the way from that frequency to the
pattern's own, and stays there.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from umrnn.model import SatRNN
from umrnn.prior.superset import Cut, Family, Offsets, Superset, keys

LIFT = 2
MAX_ORDER = 4  # of a contiguous pattern; one with skips has a single symbol
SUPPORT = 5  # at the followed positions, unless the superset's own is lower


class Followed(NamedTuple):
    """Patterns of the superset, and when each was learned."""

    patterns: list[tuple[Offsets, int]]  # a family, and a row of it
    steps: NDArray[np.float64]  # (n,): infinite for never
    rankings: dict[str, NDArray[np.float64]]  # (n,) each: the higher, the sooner it should be learned


class Foresight(NamedTuple):
    """How well a ranking does. A figure is NaN where there is nothing to tell apart."""

    order: float  # Spearman's correlation with being learned early, among the patterns that are learned
    never: float  # the chance that it puts a learned pattern above one that never is


class _Probe(NamedTuple):
    """How to measure some patterns of one family."""

    contexts: Tensor  # (P,): each position's context
    sizes: Tensor  # how many positions each context has
    cells: tuple[Tensor, Tensor]  # each pattern's context and output
    goals: Tensor

    def reached(self, probabilities: Tensor) -> Tensor:
        sums = probabilities.new_zeros(len(self.sizes), probabilities.shape[1])
        sums.index_add_(0, self.contexts, probabilities)
        return sums[self.cells] / self.sizes[self.cells[0]] >= self.goals


@torch.no_grad()
def follow(history: Mapping[int, SatRNN], start: NDArray[Any], superset: Superset) -> Followed:
    """When each pattern is learned, measured on `start`, the start of the superset's text, by the models by step."""
    cut = Cut(superset.cut.horizon, min(MAX_ORDER, superset.cut.order), 1, min(SUPPORT, superset.support))
    local, first = Superset(start, cut, superset.vocabulary), next(iter(history.values()))
    patterns: list[tuple[Offsets, int]] = []
    probes, omega, pmi = [], [np.zeros(0)], [np.zeros(0)]
    for family in local:
        if whole := superset.families.get(family.offsets):
            rows, lifts = whole.find(family.symbols), superset.pmi(whole)
            if (chosen := (rows >= 0) & (np.minimum(lifts[rows], local.pmi(family)) >= math.log(LIFT))).any():
                probes.append(_probe(local, family, chosen, first.wh.device))
                patterns += [(family.offsets, row) for row in rows[chosen].tolist()]
                omega.append(superset.omega(whole)[rows[chosen]])
                pmi.append(lifts[rows[chosen]])
    steps, tokens = np.full(len(patterns), math.inf), first.tokens(start)
    for step, model in sorted(history.items()) if probes else []:
        probabilities = model(tokens[:-1])[0].softmax(-1)
        reached = torch.cat([probe.reached(probabilities) for probe in probes]).numpy(force=True)
        steps = np.where(reached, np.minimum(steps, step), math.inf)
    strengths = np.concatenate(omega)
    return Followed(patterns, steps, {"literal": -strengths, "frequency": strengths, "pmi": np.concatenate(pmi)})


def _probe(local: Superset, family: Family, chosen: NDArray[np.bool_], device: torch.device) -> _Probe:
    around = local.read(family.offsets, np.arange(local.positions))[:, :-1]
    _, contexts, sizes = np.unique(keys(around), return_inverse=True, return_counts=True)
    outputs = family.symbols[chosen, -1].astype(np.int64)
    goals = (local.frequencies[outputs] + family.probabilities[chosen]) / 2
    parts = [torch.from_numpy(a).to(device) for a in (contexts, sizes, contexts[family.witnesses[chosen]], outputs)]
    return _Probe(parts[0], parts[1], (parts[2], parts[3]), torch.from_numpy(goals).to(device))


def foresight(ranking: NDArray[np.float64], steps: NDArray[np.float64]) -> Foresight:
    """How well `ranking` foretells `steps`."""
    learned = np.isfinite(steps)
    high, early = _centred_ranks(ranking[learned]), -_centred_ranks(steps[learned])
    scale, pairs = math.sqrt((high @ high) * (early @ early)), learned.sum() * (~learned).sum()
    return Foresight(
        float(high @ early / scale) if scale else math.nan,
        float(0.5 + _centred_ranks(ranking)[learned].sum() / pairs) if pairs else math.nan,
    )


def _centred_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks less their mean. Equal values share theirs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2 - len(values) / 2)[which]
