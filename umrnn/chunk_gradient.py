"""A sat-RNN's gradient on a chunk of text, straight from the kernel, with a large batch shared among threads.

Shapes: T steps, B sequences, H units, V symbols.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from umrnn.bptt import COMPILED_TYPES, is_compiled
from umrnn.compiled import chunk
from umrnn.compiled.matrices import TILE_ROWS, Array
from umrnn.model import Predictor, SatRNN

MIN_THREAD_WORK = 2**26  # weights times symbols: about 4 ms, which repays waking a thread


def views(model: Predictor, flat: Tensor) -> list[Tensor]:
    """`flat` cut into the shapes of the model's parameters. Steps read whole columns of wx, so it lies by column."""
    shapes = {name: parameter.shape for name, parameter in model.named_parameters()}
    pieces = flat.split([shape.numel() for shape in shapes.values()])
    return [
        piece.view(shape[::-1]).T if name == "wx" else piece.view(shape)
        for (name, shape), piece in zip(shapes.items(), pieces, strict=True)
    ]


def serves(model: Predictor, batch: int) -> bool:
    """Whether the kernel beats torch: when a step is small, or when every thread has sequences of its own."""
    if type(model) is not SatRNN or not model.wh.is_cpu or model.wh.dtype not in COMPILED_TYPES:
        return False
    return is_compiled(model.wh, batch) or batch >= TILE_ROWS * torch.get_num_threads()


class ChunkGradient:
    """Writes the gradient of the weights in `flat` to `gradient`, and advances `state` (B, H)."""

    def __init__(self, model: Predictor, flat: Tensor, gradient: Tensor, state: Tensor, steps: int) -> None:
        def arrays(values: Tensor) -> chunk.Weights:
            wx, *others = views(model, values.detach())
            return chunk.Weights._make(tensor.numpy() for tensor in (wx.T, *others))

        (self.batch, hidden), symbols = state.shape, len(model.vocabulary)
        worthwhile = steps * self.batch * len(flat) // MIN_THREAD_WORK
        threads = max(1, min(torch.get_num_threads(), self.batch // TILE_ROWS, worthwhile))
        self.gradients = [gradient, *(torch.empty_like(gradient) for _ in range(threads - 1))]
        self.shares, self.pool, first = [], ThreadPoolExecutor(threads), 0
        for part, own in zip(state.tensor_split(threads), self.gradients, strict=True):
            sweep = (steps + 1, len(part), hidden)
            shapes = sweep, sweep, (steps * len(part), symbols), (hidden, hidden), (hidden, symbols)
            scratch = chunk.Scratch._make(state.new_zeros(shape).numpy() for shape in shapes)
            self.shares.append((slice(first, first + len(part)), (part.numpy(), arrays(flat), arrays(own), scratch)))
            first += len(part)

    def __call__(self, tokens: Array) -> float:
        """The loss on `tokens` (T + 1, B), summed over time and averaged over sequences."""
        others = [self.pool.submit(self._share, n, tokens) for n in range(1, len(self.shares))]
        loss = self._share(0, tokens)
        for other, gradient in zip(others, self.gradients[1:], strict=True):
            loss += other.result()
            self.gradients[0] += gradient
        return loss

    def _share(self, n: int, tokens: Array) -> float:
        columns, arrays = self.shares[n]
        return chunk.gradients(np.ascontiguousarray(tokens[:, columns]), 1 / self.batch, *arrays)
