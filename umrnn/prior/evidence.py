"""Which patterns the data prescribes: those that predict their output better than any of their parts, beyond chance.

A count alone cannot say. Noise has rare patterns too, and every extension of a real pattern inherits its success.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umrnn.prior.superset import Family, Offsets, Superset

FALSE_ALARM = 0.01  # the most that a text of independent symbols risks having any pattern prescribed


class Evidence(NamedTuple):
    """For each pattern of a family: what its best part predicts, and the evidence that the whole does better."""

    family: Family
    baselines: NDArray[np.float32]
    nats: NDArray[np.float32]
    prescribed: NDArray[np.bool_]


def weigh(superset: Superset) -> Iterator[Evidence]:
    """The evidence for each family of order 1 and up.

    If an output followed a context only as often as the context's best part says, a count like this one would have
    probability e^-nats at most (Chernoff's bound). `FALSE_ALARM` is shared among all that could have been kept.
    """
    families, alphabet = superset.cut.families(), superset.alphabet
    best: dict[Offsets, NDArray[np.float32]] = {}  # the highest probability among a pattern and its parts
    for family in superset:
        offsets, order = family.offsets, len(family.offsets)
        baselines = np.zeros(len(family.counts), np.float32)
        for dropped in range(order):
            if (part := offsets[:dropped] + offsets[dropped + 1 :]) in best:
                rows = superset.families[part].find(np.delete(family.symbols, dropped, axis=1))
                np.maximum(baselines, best[part][rows], out=baselines)
        seen = family.probabilities.astype(np.float32)
        best[offsets] = np.maximum(baselines, seen)
        if order:
            contexts = min(alphabet**order, superset.positions // superset.support)
            tests = (len(families) - 1) * families[order] * contexts * alphabet
            nats = np.zeros_like(baselines)
            better = seen > baselines
            nats[better] = family.contexts[better] * _divergence(family.probabilities[better], baselines[better])
            yield Evidence(family, baselines, nats, nats > math.log(tests / FALSE_ALARM))


def _divergence(p: NDArray[np.float64], q: NDArray[np.float32]) -> NDArray[np.float64]:
    """The Kullback-Leibler divergence between coins, for p > q > 0."""
    return p * np.log(p / q) + (1 - p) * np.log((1 - p).clip(min=np.finfo(float).tiny) / (1 - q.astype(float)))
