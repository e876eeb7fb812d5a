"""Sixteen words side by side, as one value in a kernel.

`Lanes` has Python's integer operators, so `isa.semantics` runs on it unchanged, as the processor's vector instructions.
A set of lanes is a plain integer with one bit for each. Lanes are kept in int64 arrays (rows, LANES).
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from tensor_computer.discrete.words import semantics
from train_harness.kernel import OPTIONS

LANES = 16
ALL_LANES = (1 << LANES) - 1
CACHE_LINE = 64

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VECTOR, _BITS, _REALS = (ir.VectorType(element, LANES) for element in (_I64, ir.IntType(1), ir.DoubleType()))


class _LanesType(types.Type):
    pass


Lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def lane_array(*shape: int, fill: int = 0) -> NDArray[np.int64]:
    """An array (*shape, LANES) whose rows start on cache lines."""
    size = int(np.prod(shape)) * LANES
    padded = np.full(size + CACHE_LINE // 8, fill, np.int64)
    first = -padded.ctypes.data % CACHE_LINE // 8
    return padded[first : first + size].reshape(*shape, LANES)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, LANES), [0] * LANES))


def _convert(context: Any, builder: Any, role: str, kind: Any, value: Any) -> Any:
    if role == "array":
        return context.make_array(kind)(context, builder, value).data
    if kind == Lanes:
        return value
    value = context.cast(builder, value, kind, types.int64)
    if role == "set":
        return builder.bitcast(builder.trunc(value, ir.IntType(LANES)), _BITS)
    return _splat(builder, value) if role == "lanes" else value


def _operation(result: Any, *roles: str) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic from a function of an LLVM builder and values. An integer may stand for equal lanes."""

    def declare(build: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(roles, signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
            built = build(builder, *(_convert(context, builder, *argument) for argument in given))
            if result == types.none:
                return context.get_dummy_value()
            return builder.zext(builder.bitcast(built, ir.IntType(LANES)), _I64) if built.type == _BITS else built

        def typed(_context: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), generate

        typed.__name__, typed.__doc__ = build.__name__, build.__doc__
        return intrinsic(typed)

    return declare


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


def _row(builder: Any, array: Any, row: Any) -> Any:
    return builder.bitcast(builder.gep(array, [builder.mul(row, _I64(LANES))]), _VECTOR.as_pointer())


def _cells(builder: Any, array: Any, rows: Any) -> Any:
    offsets = builder.add(builder.mul(rows, _VECTOR([8 * LANES] * LANES)), _VECTOR([8 * k for k in range(LANES)]))
    addresses = builder.add(offsets, _splat(builder, builder.ptrtoint(array, _I64)))
    return builder.inttoptr(addresses, ir.VectorType(array.type, LANES))


@_operation(Lanes, "lanes")
def splat(builder: Any, value: Any) -> Any:
    """One integer in every lane."""
    return value


@_operation(Lanes, "array", "integer")
def load(builder: Any, array: Any, row: Any) -> Any:
    """A row of an array."""
    return builder.load(_row(builder, array, row), align=8)


@_operation(types.none, "array", "integer", "lanes")
def store(builder: Any, array: Any, row: Any, value: Any) -> None:
    """Replace a row of an array."""
    builder.store(value, _row(builder, array, row), align=8)


@_operation(types.none, "array", "integer", "set", "lanes")
def update(builder: Any, array: Any, row: Any, chosen: Any, value: Any) -> None:
    """Replace the chosen lanes of a row."""
    # LLVM would fuse a blend into a masked store, which the next load has to wait for. It cannot see through this.
    same_row = builder.asm(ir.FunctionType(_I64, [_I64]), "", "=r,0", [row], side_effect=False)
    old = builder.load(_row(builder, array, same_row), align=8)
    builder.store(builder.select(chosen, value, old), _row(builder, array, row), align=8)


@_operation(Lanes, "array", "lanes", "set")
def gather(builder: Any, array: Any, rows: Any, chosen: Any) -> Any:
    """Each chosen lane's cell in its own row, and 0 in the others."""
    cells = _cells(builder, array, rows)
    return _call(builder, "masked.gather.v16i64.v16p0", _VECTOR, cells, _I32(8), chosen, _VECTOR(None))


@_operation(types.none, "array", "lanes", "set", "lanes")
def scatter(builder: Any, array: Any, rows: Any, chosen: Any, value: Any) -> None:
    """Replace each chosen lane's cell in its own row."""
    _call(builder, "masked.scatter.v16i64.v16p0", ir.VoidType(), value, _cells(builder, array, rows), _I32(8), chosen)


@_operation(Lanes, "set", "lanes", "lanes")
def where(builder: Any, chosen: Any, a: Any, b: Any) -> Any:
    """`a` in the chosen lanes, `b` in the others."""
    return builder.select(chosen, a, b)


@_operation(types.int64, "lanes", "lanes")
def differ(builder: Any, a: Any, b: Any) -> Any:
    """The set of lanes where `a != b`."""
    return builder.icmp_signed("!=", a, b)


@_operation(types.int64, "lanes", "lanes")
def exceed(builder: Any, a: Any, b: Any) -> Any:
    """The set of lanes where `a > b`."""
    return builder.icmp_signed(">", a, b)


@_operation(types.int64, "lanes", "integer")
def first(builder: Any, value: Any, chosen: Any) -> Any:
    """The value in the lowest of the chosen lanes, of which there must be one."""
    return builder.extract_element(value, builder.cttz(chosen, cgutils.true_bit))


@_operation(types.int64, "lanes")
def total(builder: Any, value: Any) -> Any:
    """The sum over the lanes."""
    return _call(builder, "vector.reduce.add.v16i64", _I64, value)


@_operation(types.float64, "lanes", "lanes")
def dot(builder: Any, a: Any, b: Any) -> Any:
    """The sum of the lanes' products, as a float."""
    terms = builder.fmul(builder.sitofp(a, _REALS), builder.sitofp(b, _REALS))
    while terms.type.count > 1:
        half = terms.type.count // 2
        places = (ir.Constant(ir.VectorType(_I32, half), [*range(first, first + half)]) for first in (0, half))
        terms = builder.fadd(*(builder.shuffle_vector(terms, terms, place) for place in places))
    return builder.extract_element(terms, _I32(0))


@_operation(Lanes, "lanes")
def popcount(builder: Any, value: Any) -> Any:
    """The number of set bits in each lane."""
    return _call(builder, "ctpop.v16i64", _VECTOR, value)


@_operation(Lanes, "lanes")
def log_magnitude(builder: Any, value: Any) -> Any:
    """About 8 log2 |value|, read from the exponent and top bits of its float. The value must not be 0."""
    bits = builder.bitcast(_call(builder, "fabs.v16f64", _REALS, builder.sitofp(value, _REALS)), _VECTOR)
    return builder.sub(builder.lshr(bits, _VECTOR([52 - 3] * LANES)), _VECTOR([1023 * 8] * LANES))


@_operation(Lanes, "lanes")
def _wrap(builder: Any, value: Any) -> Any:
    return builder.ashr(builder.shl(value, _VECTOR([32] * LANES)), _VECTOR([32] * LANES))


@_operation(Lanes, "lanes", "lanes")
def _quotient(builder: Any, a: Any, b: Any) -> Any:
    # No processor divides integer vectors. With 33-bit operands a double's 53 bits never round across an integer.
    return builder.fptosi(builder.fdiv(builder.sitofp(a, _REALS), builder.sitofp(b, _REALS)), _VECTOR)


def _overload_unary(function: Any, implementation: Callable[[Any], Any]) -> None:
    overload(function, jit_options=OPTIONS)(lambda a: implementation if a == Lanes else None)


def _overload_binary(function: Any, operation: Any) -> None:
    def implementation(a: Any, b: Any) -> Any:
        return operation(a, b)

    overload(function, jit_options=OPTIONS, strict=False)(lambda a, b: implementation if Lanes in (a, b) else None)


_INSTRUCTIONS = {"add": "add", "sub": "sub", "mul": "mul", "and": "and_", "or": "or_", "xor": "xor"}
for name, instruction in (_INSTRUCTIONS | {"lshift": "shl", "rshift": "ashr"}).items():
    lanewise = _operation(Lanes, "lanes", "lanes")(getattr(ir.IRBuilder, instruction))
    for spelling in (f"__{name}__", f"__i{name}__"):
        _overload_binary(getattr(operator, spelling), lanewise)
_overload_binary(semantics.quotient, _quotient)
_overload_unary(semantics.wrap, lambda a: _wrap(a))  # noqa: PLW0108 - Numba compiles a function, not an intrinsic
_overload_unary(operator.neg, lambda a: 0 - a)
_overload_unary(operator.invert, lambda a: a ^ -1)
