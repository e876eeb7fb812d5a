"""Running a circuit, and its derivative, on blocks of LANES machines at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from tensor_computer.soft.tracing import ONE, ZERO, Circuit, Kind
from train_harness.kernel import inlined, kernel

LANES = 32
Rows = NDArray[np.float32]  # (..., wires, LANES)


@intrinsic
def _multiply_add(_context: Any, out: Any, at: Any, x: Any, a: Any, y: Any, b: Any, z: Any, c: Any) -> Any:
    """`out[at] = x[a] * y[b] + z[c]`, as one vector operation. Numba's own loop would first test for overlap."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector, rows = ir.VectorType(ir.FloatType(), LANES), []
        for kind, array, row in zip(signature.args[::2], values[::2], values[1::2], strict=True):
            data = context.make_array(kind)(context, builder, array).data
            rows.append(builder.gep(builder.bitcast(data, vector.as_pointer()), [row]))
        first, second, third = (builder.load(row, align=4) for row in rows[1:])
        builder.store(builder.fadd(builder.fmul(first, second), third), rows[0], align=4)

    return types.void(out, types.int64, x, types.int64, y, types.int64, z, types.int64), generate


@inlined
def _evaluate(circuit: Circuit, state: Rows, given: Rows, values: Rows) -> None:
    wire = len(circuit.constants)
    for inputs in (state, given):
        for row in range(len(inputs)):
            _multiply_add(values, wire, inputs, row, values, ONE, values, ZERO)
            wire += 1
    operations = circuit.operations
    for number in range(len(operations)):
        kind, a, b, c = operations[number, 0], operations[number, 1], operations[number, 2], operations[number, 3]
        if kind == Kind.MULTIPLY_ADD.value:
            _multiply_add(values, wire, values, a, values, b, values, c)
        else:
            for lane in range(LANES):
                x, y = values[a, lane], values[b, lane]
                values[wire, lane] = max(x, y) if kind == Kind.MAXIMUM.value else x / y
        wire += 1


@inlined
def _differentiate(circuit: Circuit, values: Rows, slopes: Rows) -> None:
    """Carry the slopes of the computed wires back to the inputs, and leave the former at 0."""
    operations, constants = circuit.operations, len(circuit.constants)
    for number in range(len(operations) - 1, -1, -1):
        wire, line = len(values) - len(operations) + number, np.uint64(number)
        kind, a, b, c = operations[line, 0], operations[line, 1], operations[line, 2], operations[line, 3]
        if kind == Kind.MULTIPLY_ADD.value:
            if a >= constants:
                _multiply_add(slopes, a, slopes, wire, values, b, slopes, a)
            _multiply_add(slopes, b, slopes, wire, values, a, slopes, b)
            if c >= constants:
                _multiply_add(slopes, c, slopes, wire, values, ONE, slopes, c)
        else:
            for lane in range(LANES):
                if kind == Kind.MAXIMUM.value:
                    slopes[a if values[a, lane] >= values[b, lane] else b, lane] += slopes[wire, lane]
                else:
                    slopes[a, lane] += slopes[wire, lane] / values[b, lane]
                    slopes[b, lane] -= slopes[wire, lane] / values[b, lane] * values[wire, lane]
        _clear(slopes, wire, values)


@inlined
def _clear(slopes: Rows, wire: int, values: Rows) -> None:
    _multiply_add(slopes, wire, values, ZERO, values, ZERO, values, ZERO)


@kernel
def forward(circuit: Circuit, states: Rows, inputs: Rows, values: Rows) -> None:
    """Fill each block's states from its first. Steps take the inputs in turn, and then start on them again."""
    for block in range(len(states)):
        for step in range(states.shape[1] - 1):
            _evaluate(circuit, states[block, step], inputs[block, step % inputs.shape[1]], values)
            following = states[block, step + 1]
            for row in range(len(following)):
                _multiply_add(following, row, values, circuit.outputs[row], values, ONE, values, ZERO)


@kernel
def backward(
    circuit: Circuit, states: Rows, inputs: Rows, values: Rows, slopes: Rows, of_state: Rows, of_inputs: Rows
) -> None:
    """Turn `of_state`, the gradient of the last state, into that of the first, and add to that of the inputs.

    Each step is computed again, so that its wires stay in the cache and need never be stored.
    """
    for block in range(len(states)):
        carried = of_state[block]
        for step in range(states.shape[1] - 2, -1, -1):
            turn, wire = step % inputs.shape[1], len(circuit.constants)
            _evaluate(circuit, states[block, step], inputs[block, turn], values)
            for row in range(len(carried)):
                _multiply_add(slopes, circuit.outputs[row], carried, row, values, ONE, slopes, circuit.outputs[row])
                _clear(carried, row, values)
            _differentiate(circuit, values, slopes)
            for gradient in (carried, of_inputs[block, turn]):
                for row in range(len(gradient)):
                    _multiply_add(gradient, row, slopes, wire, values, ONE, gradient, row)
                    _clear(slopes, wire, values)
                    wire += 1
