"""The two sweeps of backpropagation through time on a GPU, each as one launch. A block takes one sequence.

Shapes: T steps, B sequences, H units.
"""

import math
from typing import Any

import numpy as np
from numba import cuda
from torch import Tensor

from train_harness.cuda import cuda_kernel, launch
from train_harness.kernel import inlined

THREADS = 512  # at least one for each unit


def forward(states: Tensor, wh: Tensor, doubled: bool) -> None:
    """Turn states[1:] of (T + 1, B, H) from each step's input into its state."""
    launch(_forward, states.shape[1], THREADS, states, wh.T.contiguous(), doubled)


def backward(flow: Tensor, states: Tensor, wh: Tensor, slope: float, truncation: int) -> None:
    """As `recurrence.backward`."""
    launch(_backward, states.shape[1], THREADS, flow, states, wh.contiguous(), slope, truncation)


def settle(states: Tensor, wh: Tensor, size: int) -> None:
    """As `forward`, for hidden spaces of `size` events, each with its softmax."""
    launch(_settle, states.shape[1], THREADS, states, wh.T.contiguous(), len(wh) // size)


def unsettle(flow: Tensor, states: Tensor, wh: Tensor, size: int) -> None:
    """As `backward`, for those spaces."""
    launch(_unsettle, states.shape[1], THREADS, flow, states, wh.contiguous(), len(wh) // size)


@inlined
def _share(units: int) -> tuple[Any, Any, Any, Any]:
    """Spare threads share each unit's sum: this thread's unit, its first and last terms, and the threads at work."""
    shares = cuda.blockDim.x // units
    share, unit = divmod(cuda.threadIdx.x, units)
    first, stop = min(units, share * units // shares), min(units, (share + 1) * units // shares)
    return np.uint32(unit), np.uint32(first), np.uint32(stop), np.uint32(shares * units)


@inlined
def _add_product(total: Any, vector: Any, matrix: Any, parts: Any, share: Any) -> Any:
    """`total + (vector @ matrix)[j]` in thread j."""
    (unit, first, stop, working), thread, part = share, np.uint32(cuda.threadIdx.x), vector.dtype.type(0)
    cuda.syncthreads()
    for k in range(first, stop):
        part += vector[np.uint32(k)] * matrix[np.uint32(k), unit]
    parts[thread] = part
    cuda.syncthreads()
    other = np.uint64(thread if thread == unit else working)
    while other < working:
        total += parts[other]
        other += np.uint64(len(matrix))
    return total


@cuda_kernel(launch_bounds=THREADS)
def _forward(states: Any, outgoing: Any, doubled: bool) -> None:
    h = cuda.shared.array(THREADS, states.dtype)
    parts = cuda.shared.array(THREADS, states.dtype)
    share = _share(len(outgoing))
    b, j, one = cuda.blockIdx.x, cuda.threadIdx.x, states.dtype.type(1)
    unit = min(j, len(outgoing) - 1)
    if j == unit:
        h[j] = states[0, b, j]
    for t in range(1, len(states)):
        z = _add_product(states[t, b, unit], h, outgoing, parts, share)
        if j == unit:
            h[j] = states[t, b, j] = (one + one) / (one + math.exp(-z)) - one if doubled else math.tanh(z)


@cuda_kernel(launch_bounds=THREADS)
def _backward(flow: Any, states: Any, wh: Any, slope: float, truncation: int) -> None:
    g = cuda.shared.array(THREADS, flow.dtype)
    parts = cuda.shared.array(THREADS, flow.dtype)
    share = _share(len(wh))
    b, j, one, scale = cuda.blockIdx.x, cuda.threadIdx.x, flow.dtype.type(1), flow.dtype.type(slope)
    unit = min(j, len(wh) - 1)
    total = flow[len(flow) - 1, b, unit]
    for t in range(len(flow) - 1, 0, -1):
        if j == unit:
            g[j] = flow[t, b, j] = total * scale * (one - states[t, b, j] * states[t, b, j])
        total = flow[t - 1, b, unit]
        if t == 1 or (t - 1) % truncation:
            total = _add_product(total, g, wh, parts, share)
    if j == unit:
        flow[0, b, j] = total


@cuda_kernel(launch_bounds=THREADS)
def _settle(states: Any, outgoing: Any, spaces: int) -> None:
    h = cuda.shared.array(THREADS, states.dtype)
    supports = cuda.shared.array(THREADS, states.dtype)
    parts = cuda.shared.array(THREADS, states.dtype)
    share = _share(len(outgoing))
    b, j, events, real = cuda.blockIdx.x, cuda.threadIdx.x, len(outgoing), states.dtype.type
    if j < events:
        h[j] = states[0, b, j]
    for t in range(1, len(states)):
        z = _add_product(states[t, b, min(j, events - 1)], h, outgoing, parts, share)
        if j < events:
            supports[j] = z
        cuda.syncthreads()
        if j < events:
            odds = real(0)  # 1 / p. Where it overflows, p is rightly 0.
            for rival in range(j % spaces, events, spaces):
                odds += math.exp(supports[rival] - z)
            h[j] = states[t, b, j] = real(2) / odds - real(2 * spaces) / real(events)


@cuda_kernel(launch_bounds=THREADS)
def _unsettle(flow: Any, states: Any, wh: Any, spaces: int) -> None:
    g = cuda.shared.array(THREADS, flow.dtype)
    weighted = cuda.shared.array(THREADS, flow.dtype)
    parts = cuda.shared.array(THREADS, flow.dtype)
    share = _share(len(wh))
    b, j, events, real = cuda.blockIdx.x, cuda.threadIdx.x, len(wh), flow.dtype.type
    event = min(j, events - 1)
    total = flow[len(flow) - 1, b, event]
    for t in range(len(flow) - 1, 0, -1):
        twice_p = states[t, b, event] + real(2 * spaces) / real(events)
        if j < events:
            weighted[j] = twice_p * total / real(2)
        cuda.syncthreads()
        if j < events:
            for rival in range(j % spaces, events, spaces):
                total -= weighted[rival]
            g[j] = flow[t, b, j] = twice_p * total
        total = _add_product(flow[t - 1, b, event], g, wh, parts, share)
    if j < events:
        flow[0, b, j] = total
