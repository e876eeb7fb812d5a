"""A value of up to 64 floats that lives in vector registers, for kernels.

On a row of 128 numbers, a loop that Numba vectorises spends longer on its checks and remainders than on its work.
Rows are contiguous, and padded so that whole values can be read from them. A comparison gives one 64-bit mask.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

RUN = 16  # the numbers that `count_above` compares at once
_INDEX, _MASK = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    """The Numba type of `count` numbers of one floating-point type."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    """Emit a vector of these lanes of `first` followed by `second`."""
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(picks)), picks))


def pointer(context: Any, builder: Any, kind: Any, array: Any, indices: list[Any], lanes: int) -> Any:
    """Emit a pointer to the `lanes` numbers that start at array[indices]."""
    first = cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, array), indices)
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), lanes).as_pointer())


def _operation(result: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """An operation on two values, from the type of its result and the code for it."""

    def typed(_: Any, a: Any, b: Any) -> Any:
        return result(a)(a, b), lambda context, builder, signature, values: emit(builder, *values)

    return intrinsic(typed)


def makers(count: int) -> tuple[Any, Any]:
    """`load(row, j)`, which is row[j : j + count], and `spread(number)`, which is the number in `count` lanes."""

    def load(_: Any, row: Any, j: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(pointer(context, builder, row, values[0], [values[1]], count), align=1)

        return (Lanes(row.dtype, count)(row, types.intp), emit) if row.layout == "C" else None

    def spread(_: Any, number: Any) -> Any:
        return Lanes(number, count)(number), lambda _, builder, signature, values: _repeated(builder, values[0], count)

    return intrinsic(load), intrinsic(spread)


def _store(_: Any, row: Any, j: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], pointer(context, builder, row, values[0], [values[1]], lanes.count), align=1)

    return (types.void(row, types.intp, lanes), emit) if row.layout == "C" else None


def _repeated(builder: Any, number: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INDEX(0))
    return shuffle(builder, one, one, [0] * lanes)


def _above(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(a.type.count)), _MASK)


def _choose(_: Any, mask: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.trunc(values[0], ir.IntType(a.count))
        return builder.select(builder.bitcast(mask, ir.VectorType(ir.IntType(1), a.count)), *values[1:])

    return a(types.uint64, a, b), emit


def _size(_: Any, a: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = values[0].type, f"llvm.fabs.v{a.count}f{a.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), values)

    return a(a), emit


def _ones(_: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _count_above(_: Any, row: Any, j: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = builder.load(pointer(context, builder, row, values[0], [values[1]], RUN), align=1)
        return builder.ctpop(_above(builder, run, _repeated(builder, values[2], RUN)))

    return (types.int64(row, types.intp, row.dtype), emit) if row.layout == "C" else None


def _total(_: Any, a: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = values[0]
        while (half := terms.type.count // 2) > 0:
            terms = builder.fadd(*(shuffle(builder, terms, terms, list(range(n, n + half))) for n in (0, half)))
        return builder.extract_element(terms, _INDEX(0))

    return a.dtype(a), emit


store: Any = intrinsic(_store)  # (row, j, lanes)
choose: Any = intrinsic(_choose)  # (mask, a, b): a where the mask is set, else b
size: Any = intrinsic(_size)  # (a): |a|
ones: Any = intrinsic(_ones)  # (mask): how many bits are set
count_above: Any = intrinsic(_count_above)  # (row, j, least): how many of row[j : j + RUN] exceed it
total: Any = intrinsic(_total)  # (a): the sum of the lanes
plus = _operation(lambda a: a, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
times = _operation(lambda a: a, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
over = _operation(lambda a: a, lambda builder, a, b: builder.fdiv(a, b))
larger = _operation(lambda a: a, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _operation(lambda a: a, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
exceeds = _operation(lambda a: types.uint64, _above)
