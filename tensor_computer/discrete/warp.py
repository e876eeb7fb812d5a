"""`lanes` on a GPU, where a lane is a thread. Importing this gives each operation of `lanes` its form for CUDA.

A block has one thread for each lane. All of them run the same code on the same scalars, in step, as one warp. What the
CPU keeps in a vector is a plain integer here, which differs from thread to thread, and only the functions below look
at it. They choose without branching, so the threads never part.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda import libdevice
from numba.cuda.extending import overload

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lanes import ALL_LANES, LANES
from tensor_computer.discrete.words import signed

THREADS = LANES  # in a block
HALVES = tuple(LANES >> k for k in range(1, LANES.bit_length()))


def _on_cuda(function: Callable[..., Any]) -> Any:
    overload(getattr(lanes, function.__name__), {"forceinline": True}, strict=False)(lambda *_: function)
    return cuda.jit(forceinline=True)(function)


@cuda.jit(forceinline=True)
def _lane() -> int:
    return np.uint64(cuda.threadIdx.x)  # type: ignore[return-value]


@_on_cuda
def splat(value: int) -> int:
    """One integer in every lane."""
    return signed(value)


@_on_cuda
def where(chosen: int, a: int, b: int) -> int:
    """`a` in the chosen lanes, `b` in the others."""
    return cuda.selp(signed(chosen) & (1 << signed(_lane())) != 0, signed(a), signed(b))


@_on_cuda
def load(array: Any, row: int) -> int:
    """A row of an array."""
    return array[np.uint64(row), _lane()]


@_on_cuda
def store(array: Any, row: int, value: int) -> None:
    """Replace a row of an array."""
    array[np.uint64(row), _lane()] = value


@_on_cuda
def update(array: Any, row: int, chosen: int, value: int) -> None:
    """Replace the chosen lanes of a row."""
    store(array, row, where(chosen, value, load(array, row)))


@_on_cuda
def gather(array: Any, rows: int, chosen: int) -> int:
    """Each chosen lane's cell in its own row, and 0 in the others."""
    return where(chosen, load(array, where(chosen, rows, 0)), 0)


@_on_cuda
def scatter(array: Any, rows: int, chosen: int, value: int) -> None:
    """Replace each chosen lane's cell in its own row."""
    update(array, where(chosen, rows, 0), chosen, value)


@_on_cuda
def differ(a: int, b: int) -> int:
    """The set of lanes where `a != b`."""
    return signed(cuda.ballot_sync(ALL_LANES, a != b))


@_on_cuda
def exceed(a: int, b: int) -> int:
    """The set of lanes where `a > b`."""
    return signed(cuda.ballot_sync(ALL_LANES, a > b))


@_on_cuda
def first(value: int, chosen: int) -> int:
    """The value in the lowest of the chosen lanes, of which there must be one."""
    return cuda.shfl_sync(ALL_LANES, signed(value), cuda.ffs(np.int32(chosen)) - 1)


@cuda.jit(forceinline=True)
def _summed(value: Any) -> Any:
    for half in HALVES:
        value += cuda.shfl_xor_sync(ALL_LANES, value, half)
    return value


@_on_cuda
def total(value: int) -> int:
    """The sum over the lanes."""
    return _summed(signed(value))


@_on_cuda
def dot(a: int, b: int) -> float:
    """The sum of the lanes' products, as a float. It is rounded as on the CPU: by halves, and with nothing fused."""
    return _summed(libdevice.dmul_rn(float(a), float(b)))


@_on_cuda
def popcount(value: int) -> int:
    """The number of set bits in each lane."""
    return signed(cuda.popc(signed(value)))


@_on_cuda
def log_magnitude(value: int) -> int:
    """About 8 log2 |value|, read from the exponent and top bits of its float. The value must not be 0."""
    return (libdevice.double_as_longlong(abs(float(value))) >> (52 - 3)) - 1023 * 8
