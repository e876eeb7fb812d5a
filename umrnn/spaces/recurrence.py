"""The recurrence of a model whose hidden spaces hold several events each, with its hand-written backward pass.

Shapes: T steps, B sequences, V symbols, S spaces of K events, E = K S events. Event k of space s stands at k S + s, so
that the softmaxes of all spaces run side by side. A state is 2 (p - 1 / K): zero if nothing is known, ±h for K = 2.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from train_harness.kernel import inlined, kernel
from umrnn.bptt import array, is_compiled, is_compiled_for_gpu, transposed
from umrnn.compiled.elementary import exp
from umrnn.compiled.matrices import Array, product


def settle(supports: Tensor, size: int) -> Tensor:
    """The state (..., E) that these supports give, in spaces of `size` events."""
    return 2 * (supports.unflatten(-1, (size, -1)).softmax(-2).flatten(-2) - 1 / size)


def unroll(tokens: Tensor, table: Tensor, wh: Tensor, first: Tensor, size: int) -> Tensor:
    """The states (T, B, E) after each of `tokens` (T, B). `table` (V, E) holds the supports that a symbol gives."""
    sums = torch.embedding(table, tokens)
    if is_compiled(wh, len(first)) or is_compiled_for_gpu(wh, len(first)):
        return Recurrence.apply(sums, wh, first, size)
    states = [first]
    for given in sums:
        states.append(settle(given.addmm(states[-1], wh.T), size))
    return torch.stack(states[1:])


class Recurrence(torch.autograd.Function):
    """state(t) = settle(sums(t) + Wh state(t - 1)), in kernels."""

    @staticmethod
    def forward(ctx: Any, sums: Tensor, wh: Tensor, first: Tensor, size: int) -> Tensor:
        """The states (T, B, E)."""
        states = torch.cat([first[None], sums])
        if is_compiled_for_gpu(wh, len(first)):
            from umrnn.compiled import cuda

            cuda.settle(states, wh, size)
        else:
            _forward(states.numpy(), transposed(wh), wh.new_empty(len(wh) // size).numpy())
        ctx.save_for_backward(wh, states)
        ctx.size = size
        return states[1:]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, direct: Tensor) -> tuple[Tensor | None, ...]:
        """The gradients of the sums, Wh and the first state."""
        wh, states = ctx.saved_tensors
        flow = torch.cat([torch.zeros_like(states[:1]), direct])
        if is_compiled_for_gpu(wh, states.shape[1]):
            from umrnn.compiled import cuda

            cuda.unsettle(flow, states, wh, ctx.size)
        else:
            _backward(flow.numpy(), states.numpy(), array(wh), wh.new_empty(len(wh) // ctx.size).numpy())
        return flow[1:], flow[1:].flatten(0, 1).T @ states[:-1].flatten(0, 1), flow[0], None


@inlined
def _settle(z: Array, spare: Array) -> None:
    """Supports (K, S) become a state, in place. `spare` (S,) holds each space's largest support, and then its sum."""
    size, spaces = z.shape
    two, rest = z.dtype.type(2), z.dtype.type(2 / size)
    for s in range(spaces):
        spare[s] = z[0, s]
    for k in range(1, size):
        for s in range(spaces):
            spare[s] = z[k, s] if z[k, s] > spare[s] else spare[s]  # noqa: FURB136
    for k in range(size):
        for s in range(spaces):
            z[k, s] -= spare[s]
    events = z.reshape(z.size)
    for e in range(len(events)):
        events[e] = exp(events[e])
    for s in range(spaces):
        spare[s] = z[0, s]
    for k in range(1, size):
        for s in range(spaces):
            spare[s] += z[k, s]
    for k in range(size):
        for s in range(spaces):
            z[k, s] = two * z[k, s] / spare[s] - rest


@inlined
def _unsettle(g: Array, state: Array, mean: Array) -> None:
    """The gradient (K, S) of a state becomes that of its supports, in place: 2 p (g - Σ p g)."""
    size, spaces = g.shape
    half, rest = g.dtype.type(0.5), g.dtype.type(2 / size)
    for s in range(spaces):
        mean[s] = 0
    for k in range(size):
        for s in range(spaces):
            mean[s] += half * (state[k, s] + rest) * g[k, s]
    for k in range(size):
        for s in range(spaces):
            g[k, s] = (state[k, s] + rest) * (g[k, s] - mean[s])


@kernel
def _forward(states: Array, outgoing: Array, spare: Array) -> None:
    shape = states.shape[2] // len(spare), len(spare)
    for t in range(1, len(states)):
        product(states[t], states[t - 1], outgoing, True)
        for b in range(states.shape[1]):
            _settle(states[t, b].reshape(shape), spare)


@kernel
def _backward(flow: Array, states: Array, wh: Array, spare: Array) -> None:
    shape = states.shape[2] // len(spare), len(spare)
    for t in range(len(states) - 1, 0, -1):
        for b in range(states.shape[1]):
            _unsettle(flow[t, b].reshape(shape), states[t, b].reshape(shape), spare)
        product(flow[t - 1], flow[t], wh, True)
