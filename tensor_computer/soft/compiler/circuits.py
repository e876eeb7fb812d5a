"""Evaluating a circuit on a batch of machines: one column of numbers for each."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.soft.compiler.tracing import ONE, ZERO, Circuit, Kind
from train_harness.graphs import Replayed
from train_harness.kernel import kernel

LANES = 32  # columns come in multiples of this
Rows = NDArray[np.float32]  # (rows, LANES)


def shared_rows(circuit: Circuit) -> tuple[NDArray[np.uint32], NDArray[np.uint32], int]:
    """Rows for the wires, each of which gives up its own once it has been read for the last time.

    Returns the operations as (kind, result, a, b, c), the outputs' rows, and the number of rows.
    """
    first, sources = len(circuit.constants) + circuit.inputs, circuit.operations[:, 1:]
    last_read = np.full(first + len(sources), -1)
    np.maximum.at(last_read, sources, np.arange(len(sources))[:, None])
    last_read[: len(circuit.constants)] = last_read[circuit.outputs] = -1
    released = np.argsort(last_read, kind="stable")
    bounds, wires = np.searchsorted(last_read[released], np.arange(len(sources) + 1)).tolist(), released.tolist()
    rows, free = [*range(first)], [*reversed(range(first, len(last_read)))]
    for start, end in pairwise(bounds):  # the wires that one operation is the last to read
        free += map(rows.__getitem__, wires[start:end])
        rows.append(free.pop())
    places = np.array(rows, np.uint32)
    operations = np.column_stack([circuit.operations[:, 0], places[first:], places[sources]]).astype(np.uint32)
    return operations, places[circuit.outputs], max(rows) + 1


def by_depth(circuit: Circuit) -> tuple[Circuit, NDArray[np.int64]]:
    """The circuit with its operations in order of depth and then of kind, and each one's depth."""
    first = len(circuit.constants) + circuit.inputs
    depths = [0] * first
    for _, a, b, c in circuit.operations.tolist():
        depths.append(1 + max(depths[a], depths[b], depths[c]))
    order = np.lexsort((circuit.operations[:, 0], np.array(depths[first:])))
    wires, operations = np.concatenate([np.arange(first), first + order.argsort()]), circuit.operations[order]
    operations[:, 1:] = wires[operations[:, 1:]]
    return circuit._replace(operations=operations, outputs=wires[circuit.outputs]), np.array(depths)[first + order]


class Compiled:
    """For the CPU: one vector instruction for each operation, on LANES machines at a time, in rows that stay cached."""

    def __init__(self, circuit: Circuit) -> None:
        (self.operations, self.outputs, rows), self.first_input = shared_rows(circuit), len(circuit.constants)
        self.values = torch.empty(rows, LANES, dtype=torch.float32).numpy()  # torch aligns its memory
        self.values[: self.first_input] = np.array(circuit.constants)[:, None]

    def __call__(self, inputs: Tensor) -> Tensor:
        """From (inputs, columns) to (outputs, columns)."""
        outputs = inputs.new_empty(len(self.outputs), inputs.shape[1])
        given, found = (tensor.numpy().reshape(-1, LANES) for tensor in (inputs, outputs))
        _evaluate(self.operations, self.first_input, self.outputs, self.values, given, found)
        return outputs


class Levelled:
    """For any device: operations that do not depend on each other run as one torch operation."""

    def __init__(self, circuit: Circuit, columns: int, device: torch.device) -> None:
        (circuit, depths), first = by_depth(circuit), len(circuit.constants) + circuit.inputs
        groups, counts = np.unique(depths * len(Kind) + circuit.operations[:, 0], return_counts=True)
        sizes, kinds = counts.tolist(), groups % len(Kind)
        values = torch.zeros(first + len(depths), columns, dtype=torch.float32, device=device)
        values[: len(circuit.constants)] = torch.tensor(circuit.constants, device=device)[:, None]
        sources = torch.as_tensor(circuit.operations[:, 1:], device=device).split(sizes)
        self.levels = [*zip(kinds, (each.T.flatten() for each in sources), values[first:].split(sizes), strict=True)]
        self.values, self.inputs = values, values[len(circuit.constants) : first]
        self.outputs, self.run = torch.as_tensor(circuit.outputs, device=device), Replayed(self._run, device)

    def __call__(self, inputs: Tensor) -> Tensor:
        """From (inputs, columns) to (outputs, columns)."""
        self.inputs.copy_(inputs)
        self.run()
        return self.values[self.outputs]

    def _run(self) -> None:
        for kind, sources, out in self.levels:
            a, b, c = self.values.index_select(0, sources).chunk(3)
            if kind == Kind.MULTIPLY_ADD:
                torch.addcmul(c, a, b, out=out)
            elif kind == Kind.BOUNDED:
                torch.clamp(a, 0, 1, out=out)
            else:
                {Kind.MAXIMUM: torch.maximum, Kind.QUOTIENT: torch.div, Kind.AT_LEAST: torch.ge}[kind](a, b, out=out)


def _on_rows(emit: Callable[..., Any]) -> Any:
    """`out[at] = f(x[a], y[b], z[c])`, as vector instructions. Numba's own loop would first test for overlap."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector, rows = ir.VectorType(ir.FloatType(), LANES), []
        for kind, array, row in zip(signature.args[::2], values[::2], values[1::2], strict=True):
            data = context.make_array(kind)(context, builder, array).data
            rows.append(builder.gep(builder.bitcast(data, vector.as_pointer()), [row]))
        builder.store(emit(builder, *(builder.load(row, align=4) for row in rows[1:])), rows[0], align=4)

    @intrinsic
    def apply(_context: Any, out: Any, at: Any, x: Any, a: Any, y: Any, b: Any, z: Any, c: Any) -> Any:
        return types.void(out, types.int64, x, types.int64, y, types.int64, z, types.int64), generate

    return apply


def _choice(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


_multiply_add = _on_rows(lambda builder, a, b, c: builder.fadd(builder.fmul(a, b), c))
_maximum = _on_rows(lambda builder, a, b, c: _choice(builder, ">", a, b))
_quotient = _on_rows(lambda builder, a, b, c: builder.fdiv(a, b))
_at_least = _on_rows(lambda builder, a, b, c: builder.uitofp(builder.fcmp_ordered(">=", a, b), a.type))
_bounded = _on_rows(lambda builder, a, b, c: _choice(builder, "<", _choice(builder, ">", a, b), c))


@kernel
def _evaluate(
    operations: NDArray[np.uint32],
    first_input: int,
    outputs: NDArray[np.uint32],
    values: Rows,
    given: Rows,
    found: Rows,
) -> None:
    blocks = len(found) // len(outputs)
    for block in range(blocks):
        for row in range(len(given) // blocks):
            _multiply_add(values, first_input + row, given, row * blocks + block, values, ONE, values, ZERO)
        for number in range(len(operations)):
            kind, out = operations[number, 0], operations[number, 1]
            a, b, c = operations[number, 2], operations[number, 3], operations[number, 4]
            if kind == Kind.MULTIPLY_ADD.value:
                _multiply_add(values, out, values, a, values, b, values, c)
            elif kind == Kind.BOUNDED.value:
                _bounded(values, out, values, a, values, b, values, c)
            elif kind == Kind.QUOTIENT.value:
                _quotient(values, out, values, a, values, b, values, c)
            elif kind == Kind.MAXIMUM.value:
                _maximum(values, out, values, a, values, b, values, c)
            else:
                _at_least(values, out, values, a, values, b, values, c)
        for row in range(len(outputs)):
            _multiply_add(found, row * blocks + block, values, outputs[row], values, ONE, values, ZERO)
