"""Protocol A for any network and any data: `umrnn/protocol_a.py` has the definitions, and the sat-RNN's faster path.

Shapes: n positions in a block, D offsets, H units and R sums in a layer, Q thresholds.
"""

import numpy as np
import torch
from torch.nn import functional

from umrnn.bptt import array
from umrnn.compiled import counting
from umrnn.compiled.attribution import EXACT, NOTES, H, X, Y
from umrnn.compiled.matrices import Array
from umrnn.model import SIGNIFICANT, Network
from umrnn.sequences import Sequences
from umrnn.traces import Traces


class Counter:
    """Counts the active patterns in each block of traces."""

    def __init__(self, model: Network, data: Sequences, thresholds: tuple[float, ...]) -> None:
        self.data, self.taus = data, array(model.wy.new_tensor(thresholds))
        self.x_sizes, self.y_sizes = array(model.layers[0].wx.T.abs()), array(model.wy.abs())
        self.matrices = []  # (layer, lag, (sizes, how many are significant in each row))
        for n, layer in enumerate(model.layers):
            for lag, weights in ((1, layer.wh), (0, layer.wx))[: 2 if n else 1]:
                sizes = array(weights.abs())
                self.matrices.append((n, lag, (sizes, np.count_nonzero(sizes >= SIGNIFICANT, axis=1))))

    def __call__(self, block: Traces) -> tuple[Array, Array]:
        """The counts (n, scoring, kind, Q, scope), and the exact ones by offset (D + 1, Q, scope)."""
        offsets, count, units = block.bottom.shape
        here = slice(block.start, block.start + count)
        counts = np.zeros((2, 3, count, len(self.taus), 2), np.int64)
        if block.inputs.is_floating_point():
            sources, read = np.arange(len(self.x_sizes)), array(block.inputs)
        else:
            tokens, places = block.inputs.unique(return_inverse=True)
            sources, read = tokens.numpy(), functional.one_hot(places).numpy().astype(self.taus.dtype)
        counts[EXACT, X], by_offset = self._inputs(block.given[0], read, self.x_sizes[sources])
        for first in range(0, self.x_sizes.shape[1] if offsets > 1 else 0, units):  # each gate's rows in turn
            sizes = np.ascontiguousarray(self.x_sizes[sources, first : first + units])
            counts[NOTES, X] += self._inputs(block.bottom[1:], read[:-1], sizes)[0]
        for n, lag, weights in self.matrices:
            flows, ages = (block.own if lag else block.given)[n], array(self.data.ages[here])
            counting.between(flows, lag, ages, weights, self.taus, counts[EXACT, H], by_offset, _scratch(flows))
        targets = self.data.targets[here]
        leading = self.y_sizes.max(0)[None] if torch.is_floating_point(targets) else self.y_sizes[targets.numpy()]
        active = np.abs(block.top)[:, None] > self.taus[:, None]
        counts[EXACT, Y] = np.stack([active.sum(2), (active & (leading >= SIGNIFICANT)[:, None]).sum(2)], -1)
        by_offset[0] += counts[EXACT, Y].sum(0)
        return counts.transpose(2, 0, 1, 3, 4), by_offset

    def _inputs(self, flows: Array, read: Array, sizes: Array) -> tuple[Array, Array]:
        by_position, by_offset = (np.zeros((n, len(self.taus) + 1, 2), np.int64) for n in flows.shape[1::-1])
        counting.inputs(flows, read, sizes, SIGNIFICANT, self.taus, by_position, by_offset, _scratch(flows))
        return _passing(by_position), _passing(by_offset)


def _scratch(flows: Array) -> tuple[Array, Array, Array]:
    rows = flows.shape[2]
    return np.empty(rows, flows.dtype), np.empty(rows, np.int32), np.empty(rows, np.int32)


def _passing(tallies: Array) -> Array:
    """(..., Q, scope), from tallies (..., Q + 1, 2) by the thresholds passed and by significance."""
    at_least = tallies[:, :0:-1].cumsum(1)[:, ::-1]
    return np.stack([at_least.sum(-1), at_least[..., 1]], -1)
