"""Tracing soft code into a circuit: a list of operations on single numbers.

Soft words are so small that torch spends its time on dispatch. A circuit has none, and in it constants are folded,
equal operations are shared and unread ones are dropped: a shift by a fixed amount costs nothing.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import reduce
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from train_harness.errors import UserError

ZERO, ONE, MINUS_ONE = range(3)  # the first wires of every circuit
SHORTEST_HALF = 4  # a long row is folded in halves, which vector instructions can do


class Kind(IntEnum):
    """What an operation makes of its wires a, b and c."""

    MULTIPLY_ADD = 0
    MAXIMUM = 1
    QUOTIENT = 2
    AT_LEAST = 3  # 1 if a >= b, else 0
    BOUNDED = 4  # a, kept from 0 to 1, with the slope of a itself


# A record of plain integers is quicker to make and to hash, and the garbage collector soon stops visiting it.
MULTIPLY_ADD, MAXIMUM, QUOTIENT, AT_LEAST, BOUNDED = map(int, Kind)


class Circuit(NamedTuple):
    """Wires are numbered: first the constants, then the inputs, then one for each operation."""

    constants: list[float]
    inputs: int
    operations: NDArray[np.int64]  # (operations, 4): kind, a, b, c
    outputs: NDArray[np.int64]


def trace(function: Callable[..., Tensor], *sizes: int) -> tuple[Circuit, Circuit]:
    """The circuit of a function from vectors of these sizes to one vector, and the circuit of its gradient.

    The second takes the inputs and then the outputs' slopes, and gives the inputs' slopes. The function must not
    branch on its values.
    """
    builder = _Builder()
    inputs, outputs = builder.follow(function, sizes)
    given = [builder.wire(None) for _ in outputs]
    slopes = builder.differentiate(outputs, given)
    return builder.circuit(inputs, outputs), builder.circuit(inputs + given, [slopes[wire] for wire in inputs])


def trace_forward(function: Callable[..., Tensor], *sizes: int) -> Circuit:
    """The first of `trace`'s circuits alone."""
    builder = _Builder()
    return builder.circuit(*builder.follow(function, sizes))


class _Builder:
    """Arithmetic on wires, which adds an operation only where none that exists will do."""

    def __init__(self) -> None:
        self.sources: list[tuple[int, int, int, int] | None] = []
        self.values: dict[int, float] = {}  # of the constant wires
        self.known: dict[Any, int] = {}
        for value in (0.0, 1.0, -1.0):
            self.constant(value)

    def wire(self, source: tuple[int, int, int, int] | None) -> int:
        self.sources.append(source)
        return len(self.sources) - 1

    def constant(self, value: float) -> int:
        if value not in self.known:
            self.known[value] = self.wire(None)
            self.values[self.known[value]] = value
        return self.known[value]

    def operation(self, *source: Any) -> int:
        wire = self.known.setdefault(source, len(self.sources))
        if wire == len(self.sources):
            self.sources.append(source)
        return wire

    def follow(self, function: Callable[..., Tensor], sizes: Sequence[int]) -> tuple[list[int], list[int]]:
        """Call a function on new wires: those of its inputs, and those of its outputs."""
        vectors = [[self.wire(None) for _ in range(size)] for size in sizes]
        outputs = self.wires_of(function(*(_Wires(self, vector) for vector in vectors)))
        return [wire for vector in vectors for wire in vector], outputs.tolist()

    def circuit(self, inputs: list[int], outputs: list[int]) -> Circuit:
        read, computed = set(outputs), []
        for wire in reversed(range(len(self.sources))):
            if wire in read and (source := self.sources[wire]):
                read.update(source[1:])
                computed.append(wire)
        order = [*self.values, *inputs, *reversed(computed)]
        numbers = np.zeros(len(self.sources), np.int64)
        numbers[order] = np.arange(len(order))
        fields = chain.from_iterable(filter(None, map(self.sources.__getitem__, reversed(computed))))
        operations = np.fromiter(fields, np.int64).reshape(-1, 4)
        operations[:, 1:] = numbers[operations[:, 1:]]
        return Circuit([*self.values.values()], len(inputs), operations, numbers[outputs])

    def differentiate(self, outputs: list[int], given: list[int]) -> dict[int, int]:
        """Reverse-mode differentiation, which adds its own operations: the wire that holds each wire's slope."""
        slopes = defaultdict[int, int](lambda: ZERO)
        for wire, slope in zip(outputs, given, strict=True):
            slopes[wire] = self.add(slopes[wire], slope)
        for wire in reversed(range(len(self.sources))):
            if wire not in slopes or not (source := self.sources[wire]):
                continue
            (kind, a, b, c), slope = source, slopes[wire]
            if kind == MULTIPLY_ADD:
                factors = (b, a, ONE)
            elif kind == MAXIMUM:
                larger = self.operation(AT_LEAST, a, b, ZERO)
                factors = (larger, self.sub(ONE, larger), ZERO)
            elif kind == BOUNDED:
                factors = (ONE, ZERO, ZERO)
            else:
                slope, factors = self.div(slope, b), (ONE, self.sub(ZERO, wire), ZERO)
            for read, factor in zip((a, b, c), factors, strict=True):
                if read not in self.values:
                    slopes[read] = self.multiply_add(slope, factor, slopes[read])
        return slopes

    def wires_of(self, value: Any) -> NDArray[Any]:
        if isinstance(value, _Wires):
            return value.wires
        numbers = np.asarray(value.cpu() if isinstance(value, Tensor) else value, float)
        return np.asarray(np.frompyfunc(self.constant, 1, 1)(numbers), object)

    def multiply_add(self, a: int, b: int, c: int = ZERO) -> int:
        if b < a:
            a, b = b, a
        values = self.values
        if a == ZERO:
            return c
        if a in values and b in values:
            if c in values:
                return self.constant(values[a] * values[b] + values[c])
            a, b = ONE, self.constant(values[a] * values[b])
        if a == ONE:
            if c == ZERO:
                return b
            for product, other in ((b, c), (c, b)):
                if (source := self.sources[product]) and source[0] == MULTIPLY_ADD and source[3] == ZERO:
                    return self.multiply_add(source[1], source[2], other)
        elif a == MINUS_ONE:
            if b == c:
                return ZERO
            if (source := self.sources[b]) and (*source[:2], source[3]) == (MULTIPLY_ADD, MINUS_ONE, c):
                return source[2]  # c − (c − x)
        return self.operation(MULTIPLY_ADD, a, b, c)

    def add(self, a: int, b: int) -> int:
        return self.multiply_add(ONE, a, b)

    mul = multiply_add

    def sub(self, a: int, b: int) -> int:
        return self.multiply_add(MINUS_ONE, b, a)

    def div(self, a: int, b: int) -> int:
        return a if a == ZERO or b == ONE else self.operation(QUOTIENT, a, b, ZERO)

    def lerp(self, start: int, end: int, weight: int) -> int:
        return end if weight == ONE else self.multiply_add(weight, self.sub(end, start), start)

    def maximum(self, a: int, b: int) -> int:
        if a in self.values and b in self.values:
            return max(a, b, key=self.values.__getitem__)
        return self.operation(MAXIMUM, a, b, ZERO)

    def bounded(self, a: int) -> int:
        return a if a in self.values else self.operation(BOUNDED, a, ZERO, ONE)

    def minimum(self, a: int, b: int) -> int:
        return self.sub(ZERO, self.maximum(self.sub(ZERO, a), self.sub(ZERO, b)))


ELEMENTWISE = ("add", "mul", "sub", "div", "lerp", "maximum", "minimum", "bounded")


def _operator(name: str, *, reflected: bool = False) -> Callable[..., "_Wires"]:
    return lambda self, other: self.each(name, other, self) if reflected else self.each(name, self, other)


class _Wires:
    """Stands in for a tensor while tracing."""

    dtype, device, is_cpu = torch.float32, torch.device("cpu"), False  # its values are not at hand
    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)

    def __init__(self, builder: _Builder, wires: Any) -> None:
        self.builder, self.wires = builder, np.asarray(wires, object)
        self.shape = self.wires.shape

    @classmethod
    def __torch_function__(cls, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = function.__name__.strip("_")
        tensors = args[0] if name in ("cat", "stack") else args
        self = next(tensor for tensor in tensors if isinstance(tensor, _Wires))
        if name == "lerp":  # its differences come first, so that a word's like operations lie side by side
            self.each("sub", args[1], args[0])
        if name in ELEMENTWISE:
            return self.each(name, *args)
        if name == "matmul":
            return _Wires.__matmul__(*(self.like(self.builder.wires_of(tensor)) for tensor in args))
        if name == "broadcast_tensors":
            return [*map(self.like, np.broadcast_arrays(*map(self.builder.wires_of, args)))]
        if name in ("cat", "stack"):
            join = np.concatenate if name == "cat" else np.stack
            return self.like(join([*map(self.builder.wires_of, tensors)], *args[1:]))
        if name == "pad":
            before, after = (np.full((*self.shape[:-1], size), ZERO, object) for size in args[1])
            return self.like(np.concatenate([before, self.wires, after], -1))
        raise _untraceable(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else _untraceable(name)

    def like(self, wires: Any) -> "_Wires":
        return _Wires(self.builder, wires)

    def each(self, name: str, *tensors: Any) -> "_Wires":
        apply = np.frompyfunc(getattr(self.builder, name), len(tensors), 1)
        return self.like(apply(*map(self.builder.wires_of, tensors)))

    def folded(self, name: str, dim: int, keepdim: bool, empty: int) -> "_Wires":
        """A sum or a product. Terms that every result shares, as the high bits of addresses, are taken first."""
        apply, rows = np.frompyfunc(getattr(self.builder, name), 2, 1), np.moveaxis(self.wires, dim, 0)
        flat = rows.reshape(len(rows), math.prod(rows.shape[1:]))
        shared = (flat == flat[:, :1]).all(axis=1) & (flat.size > 0)
        terms = flat[shared, :1].ravel()
        while (half := len(terms) // 2) >= SHORTEST_HALF:
            terms = np.concatenate([apply(terms[:half], terms[half : 2 * half]), terms[2 * half :]])
        first = np.full(rows.shape[1:], reduce(apply, terms, empty), object)
        wires = np.asarray(reduce(apply, rows[~shared], first), object)
        return self.like(np.expand_dims(wires, dim) if keepdim else wires)

    def __getitem__(self, index: Any) -> "_Wires":
        return self.like(self.wires[index])

    def __neg__(self) -> "_Wires":
        return self.each("sub", 0, self)

    def __matmul__(self, other: Any) -> "_Wires":
        return (self[..., None] * other[..., None, :, :]).sum(-2)

    @property
    def mT(self) -> "_Wires":
        return self.like(self.wires.mT)

    def sum(self, dim: int, keepdim: bool = False) -> "_Wires":
        return self.folded("add", dim, keepdim, ZERO)

    def prod(self, dim: int, keepdim: bool = False) -> "_Wires":
        return self.folded("mul", dim, keepdim, ONE)

    def clamp(self, min: float | None = None, max: float | None = None) -> "_Wires":  # noqa: A002 - torch's names
        raised = self if min is None else self.each("maximum", self, min)
        return raised if max is None else self.each("minimum", raised, max)

    def expand(self, *shape: int) -> "_Wires":
        return self.like(np.broadcast_to(self.wires, shape))

    def reshape(self, *shape: int) -> "_Wires":
        return self.like(self.wires.reshape(shape))

    def split(self, sizes: Sequence[int], dim: int) -> list["_Wires"]:
        return [*map(self.like, np.split(self.wires, [*accumulate(sizes)][:-1], dim))]


def _untraceable(name: str) -> UserError:
    return UserError(f"A circuit has no `{name}`. Use +, -, *, /, lerp, minimum, maximum and clamp, or compiled=false.")
