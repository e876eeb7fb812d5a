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

THREADS = 512
MAX_UNITS = 384  # beyond this and the next, a matrix product for each step is faster
MAX_STEP = 2**24  # multiplications


def serves(units: int, batch: int) -> bool:
    """Whether these kernels beat a launch for each step."""
    return units <= MAX_UNITS and batch * units**2 <= MAX_STEP


def forward(states: Tensor, wh: Tensor, doubled: bool) -> None:
    """Turn states[1:] of (T + 1, B, H) from each step's input into its state."""
    launch(_forward, states.shape[1], THREADS, states, wh.T.contiguous(), doubled)


def backward(flow: Tensor, states: Tensor, wh: Tensor, slope: float, truncation: int) -> None:
    """As `recurrence.backward`."""
    launch(_backward, states.shape[1], THREADS, flow, states, wh.contiguous(), slope, truncation)


@inlined
def _add_product(total: Any, vector: Any, matrix: Any, parts: Any) -> Any:
    """`total + (vector @ matrix)[j]` in thread j. Spare threads share each sum, and leave theirs in `parts`."""
    units, thread = np.uint32(len(matrix)), np.uint32(cuda.threadIdx.x)
    shares = np.uint32(cuda.blockDim.x) // units
    cuda.syncthreads()
    if thread < shares * units:
        part, (share, j) = vector.dtype.type(0), divmod(thread, units)
        for k in range(np.uint32(share * units) // shares, np.uint32((share + 1) * units) // shares):
            part += vector[np.uint64(k)] * matrix[np.uint64(k), j]
        parts[thread] = part
    cuda.syncthreads()
    if thread < units:
        for other in range(shares):
            total += parts[np.uint64(other * units + thread)]
    return total


@cuda_kernel(launch_bounds=THREADS)
def _forward(states: Any, outgoing: Any, doubled: bool) -> None:
    h = cuda.shared.array(MAX_UNITS, states.dtype)
    parts = cuda.shared.array(THREADS, states.dtype)
    b, j, one = cuda.blockIdx.x, cuda.threadIdx.x, states.dtype.type(1)
    unit = min(j, len(outgoing) - 1)
    if j == unit:
        h[j] = states[0, b, j]
    for t in range(1, len(states)):
        z = _add_product(states[t, b, unit], h, outgoing, parts)
        if j == unit:
            h[j] = states[t, b, j] = (one + one) / (one + math.exp(-z)) - one if doubled else math.tanh(z)


@cuda_kernel(launch_bounds=THREADS)
def _backward(flow: Any, states: Any, wh: Any, slope: float, truncation: int) -> None:
    g = cuda.shared.array(MAX_UNITS, flow.dtype)
    parts = cuda.shared.array(THREADS, flow.dtype)
    b, j, one, scale = cuda.blockIdx.x, cuda.threadIdx.x, flow.dtype.type(1), flow.dtype.type(slope)
    unit = min(j, len(wh) - 1)
    total = flow[len(flow) - 1, b, unit]
    for t in range(len(flow) - 1, 0, -1):
        if j == unit:
            g[j] = flow[t, b, j] = total * scale * (one - states[t, b, j] * states[t, b, j])
        total = flow[t - 1, b, unit]
        if t == 1 or (t - 1) % truncation:
            total = _add_product(total, g, wh, parts)
    if j == unit:
        flow[0, b, j] = total
