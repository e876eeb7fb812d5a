"""Protocol A against Protocol B, on a common footing: the link "symbol a at offset d, then output y".

B prescribes a link if it is a pattern of order 1 with enough evidence. A uses it if, averaged over the link's
occurrences, all the chains from a to y together raise log P(y) by more than a threshold, to first order, over what an
average symbol in a's place would give. Shapes: P positions, D offsets, L links.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from umrnn.model import SatRNN
from umrnn.prior.superset import Offsets, Superset, keys
from umrnn.prior.traces import traces

SHUFFLES = 20


class Links(NamedTuple):
    """Every link that occurs at the traced positions. Each field is (L,)."""

    offsets: NDArray[np.int64]
    witnesses: NDArray[np.int64]  # a position where the link occurs
    occurrences: NDArray[np.int64]  # at the traced positions
    expected: NDArray[np.float64]  # the occurrences that its two symbols would have by chance
    effects: NDArray[np.float64]  # Protocol A's, in nats
    rows: NDArray[np.int64]  # in the superset's family of that offset, or -1 for a link below its support
    prescribed: NDArray[np.bool_]


class Overlap(NamedTuple):
    """How many links fall on each side, at the threshold `tau`."""

    tau: float
    both: int
    missed: int  # prescribed, but not used
    absent: int  # used, but not prescribed
    rare: int  # those of the absent that are below the support
    shuffled_both: float  # the mean, with A's effects shuffled among links of the same offset and like `expected`
    shuffled_deviation: float


@torch.no_grad()
def effects(model: SatRNN, tokens: NDArray[Any], frequencies: NDArray[np.float64], horizon: int) -> NDArray[Any]:
    """What the symbol at each offset adds to log P of the next one, (P, D), over a symbol drawn by `frequencies`."""
    text, table = model.tokens(tokens), model.wx.T - model.wx @ model.wx.new_tensor(frequencies)
    parts = traces(model, text, torch.arange(len(text) - 1, device=text.device), horizon - 1)
    return torch.cat([(table[part.tokens] * part.gates * part.gradients).sum(-1) for part in parts]).numpy(force=True)


def links(
    model: SatRNN, traced: NDArray[Any], superset: Superset, prescribed: Mapping[Offsets, NDArray[np.bool_]]
) -> Links:
    """The links of `traced`, which is the start of the superset's text."""
    found, columns = [], effects(model, traced, superset.frequencies, superset.cut.horizon).T
    for d, column in enumerate(columns[: len(traced) - 1]):
        symbols = superset.read((d,), np.arange(d, len(column)))
        _, first, which, counts = np.unique(keys(symbols), return_index=True, return_inverse=True, return_counts=True)
        rows, chosen = np.full(len(first), -1), np.zeros(len(first), bool)
        if (d,) in superset.families:
            rows = superset.families[d,].find(symbols[first])
            chosen = prescribed[d,][rows] & (rows >= 0)
        expected, means = (
            superset.frequencies[symbols[first]].prod(1) * len(column),
            np.bincount(which, column[d:]) / counts,
        )
        found.append((np.full(len(first), d), first + d, counts, expected, means, rows, chosen))
    return Links._make(map(np.concatenate, zip(*found, strict=True)))


def overlap(found: Links, tau: float, seed: int = 0) -> Overlap:
    """The two protocols' agreement. Both favour near links of common symbols, so the control does too."""
    used, prescribed = found.effects > tau, found.prescribed
    _, strata = np.unique(64 * found.offsets + np.log2(1 + found.expected).astype(int), return_inverse=True)
    sizes, using, drawn = (np.bincount(strata, weights).astype(int) for weights in (None, used, prescribed))
    # Shuffling within a stratum gives its prescribed links a hypergeometric share of the used ones.
    chance = np.random.default_rng(seed).hypergeometric(using, sizes - using, drawn, (SHUFFLES, len(sizes))).sum(1)
    sides = used & prescribed, ~used & prescribed, used & ~prescribed, used & (found.rows < 0)
    both, missed, absent, rare = (int(side.sum()) for side in sides)
    return Overlap(tau, both, missed, absent, rare, float(chance.mean()), float(chance.std(ddof=1)))
