"""Matrix products and transposes that a kernel can call.

A step of a 128-unit RNN takes under a microsecond, less than the cost of reaching BLAS from Python. Numba's own loops
keep their sums in memory, so the innermost tile is written in LLVM vectors, which stay in registers.
"""

from functools import partial
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from train_harness.kernel import inlined, kernel
from train_harness.lanes import pointer, shuffle

Array = NDArray[Any]

# A tile's sums fill half of the vector registers.
_AVX512 = binding.get_host_cpu_features().get("avx512f", False)
VECTOR_BYTES = 64 if _AVX512 else 32
TILE_BYTES = VECTOR_BYTES * (4 if _AVX512 else 2)
ROW_BYTES = VECTOR_BYTES * 8
TILE_ROWS = 4
BLOCK = 128  # rows, and terms of each sum, taken at a time, so that they stay in cache
SQUARE = 8


class _Matrix:
    """A two-dimensional array argument, while code is generated."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.builder, self.kind = builder, kind
        self.pointer = partial(pointer, context, builder, kind, value)

    def load(self, row: Any, column: Any, lanes: int) -> Any:
        return self.builder.load(self.pointer([row, column], lanes), align=1)

    def store(self, row: Any, column: Any, vector: Any) -> None:
        self.builder.store(vector, self.pointer([row, column], vector.type.count), align=1)


def _tile(rows: int, width_bytes: int) -> Any:
    """Terms `start` to `stop` of the product, for `rows` rows and `width_bytes` of columns (or one) from c[i, j]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        c, a, b = (_Matrix(context, builder, *pair) for pair in zip(signature.args, arguments[:3], strict=False))
        add, start, stop = cgutils.unpack_tuple(builder, arguments[3])
        i, j = arguments[4:]
        lanes = max(1, width_bytes * 8 // c.kind.dtype.bitwidth)
        indices = [builder.add(i, i.type(row)) for row in range(rows)]
        old = [c.load(row, j, lanes) for row in indices]
        sums = [cgutils.alloca_once_value(builder, builder.select(add, row, row.type(None))) for row in old]
        with cgutils.for_range(builder, stop, start) as loop:
            right = b.load(loop.index, j, lanes)
            for row, total in zip(indices, sums, strict=True):
                left = a.load(row, loop.index, 1)
                term = builder.fmul(shuffle(builder, left, left, [0] * lanes), right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(indices, sums, strict=True):
            c.store(row, j, builder.load(total))

    def tile(_: Any, c: Any, a: Any, b: Any, terms: Any, i: Any, j: Any) -> Any:
        if c.layout == b.layout == "C" and c.dtype == a.dtype == b.dtype:
            return types.void(c, a, b, terms, types.intp, types.intp), generate
        return None

    return intrinsic(tile)


_block = _tile(TILE_ROWS, TILE_BYTES)
_narrow_block = _tile(TILE_ROWS, VECTOR_BYTES)
_row = _tile(1, ROW_BYTES)
_narrow_row = _tile(1, VECTOR_BYTES)
_column = _tile(TILE_ROWS, 0)
_cell = _tile(1, 0)


@inlined
def _tiles(c: Array, a: Array, b: Array, terms: tuple[bool, int, int], top: int, bottom: int) -> None:
    columns, blocked = c.shape[1], bottom - bottom % TILE_ROWS
    wide, narrow, long = TILE_BYTES // c.itemsize, VECTOR_BYTES // c.itemsize, ROW_BYTES // c.itemsize
    for j in range(0, columns - wide + 1, wide):
        for i in range(top, blocked, TILE_ROWS):
            _block(c, a, b, terms, i, j)
    for j in range(columns - columns % wide, columns - narrow + 1, narrow):
        for i in range(top, blocked, TILE_ROWS):
            _narrow_block(c, a, b, terms, i, j)
    for i in range(blocked, bottom):
        for j in range(0, columns - long + 1, long):
            _row(c, a, b, terms, i, j)
        for j in range(columns - columns % long, columns - narrow + 1, narrow):
            _narrow_row(c, a, b, terms, i, j)
    for j in range(columns - columns % narrow, columns):
        for i in range(top, blocked, TILE_ROWS):
            _column(c, a, b, terms, i, j)
        for i in range(blocked, bottom):
            _cell(c, a, b, terms, i, j)


@kernel(forceinline=False)
def product(c: Array, a: Array, b: Array, add: bool) -> None:
    """c = a @ b, or c += a @ b with `add`. `c` and `b` are contiguous; `a` may be a transpose."""
    for top in range(0, len(c), BLOCK):
        for start in range(0, len(b), BLOCK):
            _tiles(c, a, b, (add or start > 0, start, min(start + BLOCK, len(b))), top, min(top + BLOCK, len(c)))


def _transposed_square(_: Any, target: Any, source: Any, i: Any, j: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (_Matrix(context, builder, *pair) for pair in zip(signature.args, arguments[:2], strict=False))
        i, j = arguments[2:]
        half = SQUARE // 2
        rows = [source.load(builder.add(i, i.type(row)), j, SQUARE) for row in range(SQUARE)]
        for _ in range(SQUARE.bit_length() - 1):  # each round of interleaving swaps one bit of row and column
            rows = [
                shuffle(builder, rows[row], rows[row + half], [start + n // 2 + n % 2 * SQUARE for n in range(SQUARE)])
                for row in range(half)
                for start in (0, half)
            ]
        for row, vector in enumerate(rows):
            target.store(builder.add(j, j.type(row)), i, vector)

    if target == source and source.layout == "C":
        return types.void(target, source, types.intp, types.intp), generate
    return None


_square: Any = intrinsic(_transposed_square)


@kernel(forceinline=False)
def transpose(target: Array, source: Array) -> None:
    """target = source.T, both contiguous."""
    rows, columns = source.shape
    whole_rows, whole_columns = rows - rows % SQUARE, columns - columns % SQUARE
    for j in range(0, whole_columns, SQUARE):
        for i in range(0, whole_rows, SQUARE):
            _square(target, source, i, j)
    for i in range(rows):
        for j in range(whole_columns if i < whole_rows else 0, columns):
            target[j, i] = source[i, j]
