"""The sat-RNN's loss and all its gradients on one chunk of text, in one kernel.

A chunk of 50 bytes takes less time than autograd spends on its own bookkeeping.
Shapes: T steps, B sequences, H units, V symbols.
"""

from typing import NamedTuple

from train_harness.kernel import inlined, kernel
from umrnn.compiled.elementary import softmax_error
from umrnn.compiled.matrices import Array, product, transpose
from umrnn.compiled.recurrence import backward, forward


class Weights(NamedTuple):
    """The parameters, or their gradients."""

    table: Array  # (V, H): wx.T
    wh: Array
    bh: Array
    wy: Array
    by: Array


class Scratch(NamedTuple):
    """Room for one chunk."""

    states: Array  # (T + 1, B, H)
    flow: Array  # (T + 1, B, H), of which flow[0] is never used
    logits: Array  # (T B, V)
    wh_t: Array
    wy_t: Array


@inlined
def _copy(target: Array, source: Array) -> None:
    for b in range(len(source)):
        for j in range(source.shape[1]):
            target[b, j] = source[b, j]


@kernel
def gradients(
    tokens: Array, scale: float, state: Array, weights: Weights, gradient: Weights, scratch: Scratch
) -> float:
    """The loss of predicting tokens[1:] of (T + 1, B), times `scale`. `state` (B, H) moves on with them."""
    steps, batch = tokens.shape[0] - 1, tokens.shape[1]
    states, flow, logits = scratch.states[: steps + 1], scratch.flow[: steps + 1], scratch.logits[: steps * batch]
    rows = (steps * batch, states.shape[2])
    before, after, sums = states[:-1].reshape(rows), states[1:].reshape(rows), flow[1:].reshape(rows)
    for total in (gradient.table.reshape(gradient.table.size), gradient.bh, gradient.by):
        for i in range(len(total)):
            total[i] = 0
    _copy(states[0], state)
    transpose(scratch.wh_t, weights.wh)
    forward(states, tokens[:-1], weights.table, weights.bh, scratch.wh_t, False)
    transpose(scratch.wy_t, weights.wy)
    product(logits, after, scratch.wy_t, False)
    loss = 0.0
    for n in range(len(logits)):
        loss += softmax_error(logits[n], weights.by, tokens[n // batch + 1, n % batch], scale)
        for o in range(logits.shape[1]):
            gradient.by[o] += logits[n, o]
    product(gradient.wy, logits.T, after, False)
    product(sums, logits, weights.wy, False)
    backward(flow, states, weights.wh, 1.0, steps)
    product(gradient.wh, sums.T, before, False)
    for n in range(len(sums)):
        token = tokens[n // batch, n % batch]
        for j in range(sums.shape[1]):
            gradient.table[token, j] += sums[n, j]
            gradient.bh[j] += sums[n, j]
    _copy(state, states[steps])
    return loss * scale
