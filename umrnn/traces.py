"""Every prediction's gradient, traced back through any network, in kernels on the CPU.

Shapes: n positions in a block, D offsets, H units and R sums in a layer, S units in all.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from umrnn import cells
from umrnn.bptt import array
from umrnn.compiled.cells import step_back
from umrnn.compiled.matrices import Array, product
from umrnn.model import Network, Readable, SatRNN
from umrnn.prediction import DEPTH, check_depth
from umrnn.sequences import Sequences, log_likelihood
from umrnn.stacked import frozen

BLOCK_NUMBERS = 2**21  # offsets times positions times sums


class Traces(NamedTuple):
    """The gradients of log P for n predictions from `start`. Each is zero at offsets before its sequence's start."""

    start: int
    states: Tensor  # (n, S)
    inputs: Tensor  # (D + n,) or (D + n, I): from D steps before `start`
    top: Array  # (n, H): g(t, 0) at the top layer's h
    bottom: Array  # (D + 1, n, H): g(t, d) at the first layer's h
    given: list[Array]  # (D + 1, n, R) for each layer: at wx @ x + bx
    own: list[Array]  # at wh @ h + bh
    squares: Array  # (D + 1, n): |g(t, d)|², over all units


@torch.no_grad()
def traces(model: Network, data: Sequences, depth: int) -> Iterator[Traces]:
    """Block by block. `model` and `data` are on the CPU."""
    size = max(8, BLOCK_NUMBERS // ((depth + 1) * len(model.sum_names)) // 8 * 8)
    states = model.wy.new_zeros(depth + 1, model.hidden)
    for start, block in model.blocks(data):
        states = torch.cat([states[len(states) - depth - 1 :], block])
        for first in range(0, len(block), size):
            yield _traced(model, data, start + first, states[first : first + size + depth + 1], depth)


def _traced(model: Network, data: Sequences, start: int, states: Tensor, depth: int) -> Traces:
    """`states` (D + 1 + n, S) begin with the one before the oldest step."""
    layers, spans, count = model.layers, model.spans, len(states) - depth - 1
    steps = torch.arange(start - depth, start + count).clamp(min=0)
    inputs, ages, before = (
        data.inputs[steps],
        data.ages[steps[depth:]].numpy(),
        states[:-1] * (data.ages[steps, None] > 0),
    )
    records = []
    for below, layer, span in zip([inputs, *(states[1:, span.h] for span in spans)], layers, spans, strict=False):
        sums = layer.given(below)[None]
        recorded = (
            () if layer.cell.events else cells.recorded(layer.cell, sums, layer.wh, layer.bh, before[:, span.state])
        )
        records.append([array(each) for each in recorded])
    dtype, weights = array(states).dtype, [(array(layer.wx), array(layer.wh)) for layer in layers]
    g = [np.zeros((2, count, layer.units), dtype) for layer in layers]  # at h, and at any c
    top = array(_output_gradient(model, states[depth + 1 :], data.targets[start : start + count]))
    g[-1][0] = top
    given = [np.zeros((depth + 1, count, len(layer.wh)), dtype) for layer in layers]
    own = [
        np.zeros_like(flows) if layer.cell is cells.GRU else flows for layer, flows in zip(layers, given, strict=True)
    ]
    bottom, squares = np.zeros((depth + 1, *g[0][0].shape), dtype), np.zeros((depth + 1, count), dtype)
    for d in range(min(depth, ages.max()) + 1):
        rows, begun = slice(depth - d, depth - d + count), np.flatnonzero(ages == d)
        for n in reversed(range(len(layers))):
            squares[d] += np.vecdot(g[n], g[n]).sum(0)
            if n == 0:
                bottom[d] = g[0][0]
            if events := layers[n].cell.events:
                given[n][d] = _through_softmax(g[n][0], array(states[1:][rows, spans[n].h]), events)
                product(g[n][0], given[n][d], weights[n][1], False)
            else:
                (gates,), h, c = records[n]
                flows = g[n][0], g[n][1], given[n][d], own[n][d]
                step_back(layers[n].cell.code, weights[n][1], gates[rows], tuple(h[:, rows]), tuple(c[:, rows]), flows)
            if n > 0:
                product(g[n - 1][0], given[n][d], weights[n][0], True)
            if len(begun):
                g[n][:, begun] = 0
    return Traces(start, states[depth + 1 :], inputs, top, bottom, given, own, squares)


def _through_softmax(g: Array, states: Array, events: int) -> Array:
    """From the gradient (n, H) of a reduced model's states, that of its supports: 2 p (g - Σ p g) in each space."""
    flows, p = g.reshape(len(g), events, -1), states.reshape(len(g), events, -1) / 2 + 1 / events
    return (2 * p * (flows - (p * flows).sum(1, keepdims=True))).reshape(g.shape)


def _output_gradient(model: Network, states: Tensor, targets: Tensor) -> Tensor:
    with torch.enable_grad():
        logits = model.read_out(states).detach().double().requires_grad_()  # 1 - P needs the digits when P is near 1
        (error,) = torch.autograd.grad(log_likelihood(logits, targets).sum(), logits)
    return error.to(states) @ model.wy


@torch.no_grad()
def input_gradients(model: Network, text: Readable, depth: int = DEPTH) -> Tensor:
    """`Explanation.input_gradients` at every position, (P, D + 1), with zeros before a sequence's start."""
    check_depth(depth)
    data = model.read(text)
    if isinstance(model, SatRNN) and data.is_text:
        return _sat_input_gradients(model, data, depth)
    copy, found = frozen(model).cpu(), []
    bottom = copy.layers[0]
    for block in traces(copy, copy.read(data), depth):
        entering = (bottom.given(block.inputs) - bottom.bx).unfold(0, depth + 1, 1).numpy()  # (n, R, D + 1)
        found.append(np.vecdot(block.given[0], entering.transpose(2, 0, 1)[::-1]).T)
    return torch.from_numpy(np.concatenate(found)).to(model.wy)


def _sat_input_gradients(model: SatRNN, data: Sequences, depth: int) -> Tensor:
    """The fast path, on any device: one matrix product for each offset."""
    table, found = model.wx.T.contiguous(), model.wy.new_empty(len(data), depth + 1)
    gates = weights = table.new_zeros(depth, model.hidden)
    for start, states in model.blocks(data):
        here = slice(start, start + len(states))
        gates = torch.cat([gates[len(gates) - depth :], 1 - states.square()])
        weights = torch.cat([weights[len(weights) - depth :], table[data.inputs[here]]])
        g = model.output_gradient(states, data.targets[here])
        for d in range(depth + 1):
            steps = slice(depth - d, len(gates) - d)
            found[here, d] = torch.linalg.vecdot(g.mul_(gates[steps]), weights[steps])
            g = g @ model.wh
    return found
