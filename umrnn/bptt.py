"""The recurrence with its hand-written backward pass, shared by the RNN and its Universal Model.

Shapes: T steps, B sequences, H units, V symbols. Small steps run in kernels, on the CPU or a GPU; large ones run as one
torch product a step. Neither waits for the device.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from train_harness.graphs import has_kernels
from umrnn.compiled import recurrence
from umrnn.compiled.matrices import Array, transpose

COMPILED_TYPES = (torch.float32, torch.float64)
MAX_COMPILED_UNITS = 384  # beyond this Wh leaves a core's cache
MAX_COMPILED_STEP = 2**21  # multiplications; beyond this torch's threads repay its overhead
MAX_GPU_STEP = 2**24  # beyond this the blocks no longer run all at once


def is_compiled(wh: Tensor, batch: int = 1) -> bool:
    """Whether the kernels serve this recurrent matrix and batch size."""
    small = len(wh) <= MAX_COMPILED_UNITS and batch * wh.numel() <= MAX_COMPILED_STEP
    return wh.device.type == "cpu" and wh.dtype in COMPILED_TYPES and small


def is_compiled_for_gpu(wh: Tensor, batch: int) -> bool:
    """The same, for the GPU's kernels. Only if so are they imported."""
    small = len(wh) <= MAX_COMPILED_UNITS and batch * wh.numel() <= MAX_GPU_STEP
    return has_kernels(wh.device) and wh.dtype in COMPILED_TYPES and small


def array(tensor: Tensor) -> Array:
    """A contiguous array for a kernel, sharing the tensor's memory where it can."""
    return tensor.detach().contiguous().numpy(force=True)


def unroll(
    tokens: Tensor,
    wx: Tensor,
    wh: Tensor,
    bias: Tensor,
    state: Tensor | None = None,
    truncation: int | None = None,
    doubled: bool = False,
) -> Tensor:
    """The states (T, H) after each of `tokens` (T,), or (T, B, H) for (T, B), from `state` or zero.

    Gradients stay within each run of `truncation` steps. With `doubled`, the sums are differences of supports, and a
    binary softmax takes the place of tanh.
    """
    if tokens.ndim not in (1, 2) or not tokens.numel() or tokens.is_floating_point():
        raise ValueError(f"tokens must be integers of shape (time,) or (time, batch), not {tuple(tokens.shape)}")
    if truncation is not None and truncation < 1:
        raise ValueError(f"truncation must be at least 1, not {truncation}")
    columns = tokens.long().reshape(len(tokens), -1)
    state = wh.new_zeros(()) if state is None else state
    first = state.expand(columns.shape[1], len(wh))
    states: Tensor = Recurrence.apply(columns, wx, wh, bias, first, truncation or len(tokens), doubled)
    return states if tokens.ndim == 2 else states.squeeze(1)


class Recurrence(torch.autograd.Function):
    """h(t) = squash(Wx[:, x(t)] + Wh h(t - 1) + bias), differentiated by backpropagation through time."""

    @staticmethod
    def forward(
        ctx: Any, tokens: Tensor, wx: Tensor, wh: Tensor, bias: Tensor, first: Tensor, truncation: int, doubled: bool
    ) -> Tensor:
        """The states (T, B, H)."""
        states = wh.new_empty(len(tokens) + 1, *first.shape)
        states[0] = first
        if is_compiled(wh, len(first)):
            symbols = array(tokens)
            if symbols.view(np.uint64).max() >= wx.shape[1]:  # kernels check no bounds
                raise IndexError(f"tokens must lie between 0 and {wx.shape[1] - 1}")
            recurrence.forward(states.numpy(), symbols, transposed(wx), array(bias), transposed(wh), doubled)
        else:
            torch.index_select((wx.T + bias).contiguous(), 0, tokens.flatten(), out=states[1:].flatten(0, 1))
            if is_compiled_for_gpu(wh, len(first)):
                from umrnn.compiled import cuda

                cuda.forward(states, wh, doubled)
            else:
                squash = _binary_softmax_ if doubled else torch.tanh_
                for previous, z in pairwise(states):
                    squash(z.addmm_(previous, wh.T))
        ctx.save_for_backward(tokens, wh, states)
        ctx.symbols, ctx.truncation, ctx.slope = wx.shape[1], truncation, 0.5 if doubled else 1.0
        return states[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, direct: Tensor) -> tuple[Tensor | None, ...]:
        """The gradients of Wx, Wh, the bias and the first state."""
        tokens, wh, states = ctx.saved_tensors
        flow = torch.empty_like(states)
        flow[0], flow[1:] = 0, direct
        if is_compiled(wh, states.shape[1]):
            recurrence.backward(flow.numpy(), states.numpy(), array(wh), ctx.slope, ctx.truncation)
        elif is_compiled_for_gpu(wh, states.shape[1]):
            from umrnn.compiled import cuda

            cuda.backward(flow, states, wh, ctx.slope, ctx.truncation)
        else:
            for t in range(len(tokens), 0, -1):
                flow[t].addcmul_(flow[t], states[t].square(), value=-1).mul_(ctx.slope)
                if t == 1 or (t - 1) % ctx.truncation:
                    flow[t - 1].addmm_(flow[t], wh)
        sums = flow[1:].flatten(0, 1)  # (T B, H)
        if sums.is_cpu:
            table = sums.new_zeros(ctx.symbols, len(wh)).index_add_(0, tokens.flatten(), sums)
        else:  # a GPU's `index_add_` adds in no fixed order, so a seed would not fix the result
            table = (tokens.flatten() == torch.arange(ctx.symbols, device=sums.device)[:, None]).to(sums) @ sums
        return None, table.T, sums.T @ states[:-1].flatten(0, 1), sums.sum(0), flow[0], None, None


def transposed(matrix: Tensor) -> Array:
    """`array(matrix.T)`, several times as fast."""
    if matrix.T.is_contiguous():
        return array(matrix.T)
    target = matrix.new_empty(matrix.shape[::-1]).numpy()
    transpose(target, array(matrix))
    return target


def _binary_softmax_(difference: Tensor) -> Tensor:
    """p(h+) - p(h-) in place, from the difference of the two events' supports."""
    return difference.sigmoid_().mul_(2).sub_(1)
