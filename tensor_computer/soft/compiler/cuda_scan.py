"""A whole scan on a GPU in one launch, and its gradient in another.

A block is one warp and takes one machine, whose wires lie in shared memory. It goes through the circuit a bundle at a
time: up to 32 operations that do not depend on each other, one for each thread.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numba import cuda, float32
from torch import Tensor
from torch.autograd.function import once_differentiable

from tensor_computer.soft.compiler.circuits import by_depth, shared_rows
from tensor_computer.soft.compiler.tracing import Circuit, Kind
from train_harness.cuda import WARP, cuda_kernel, launch
from train_harness.kernel import inlined

NUMBER_BYTES = 4
MOST_ROWS = 48 * 1024 // NUMBER_BYTES  # what every GPU lets a block share
FIELD_BITS = 14  # an operation is one integer: its kind, then the rows of its result, a, b and c
FIELD = (1 << FIELD_BITS) - 1
IDLE = -1


class Bundles(NamedTuple):
    """A circuit on a device."""

    operations: Tensor  # (bundles + 1, WARP), the last all IDLE
    constants: Tensor
    outputs: Tensor  # their rows
    rows: int


def bundled(circuit: Circuit, device: torch.device) -> Bundles | None:
    """None if the circuit needs more wires at once than a block can hold."""
    circuit, depths = by_depth(circuit)
    operations, outputs, rows = shared_rows(circuit)
    if rows > MOST_ROWS:
        return None
    packed = (operations.astype(np.int64) << FIELD_BITS * np.arange(4, -1, -1)).sum(1)
    levels = np.split(packed, np.flatnonzero(np.diff(depths)) + 1)
    padded = [np.pad(level, (0, -len(level) % WARP), constant_values=IDLE) for level in levels]
    table = np.concatenate([*padded, np.full(WARP, IDLE)]).reshape(-1, WARP)
    parts = table, np.array(circuit.constants, np.float32), outputs.astype(np.int32)
    table_there, constants, outputs_there = (torch.from_numpy(part).to(device, non_blocking=True) for part in parts)
    return Bundles(table_there, constants, outputs_there, rows)


class Steps(torch.autograd.Function):
    """From states (machines, size) through inputs (machines, turns, size), `repeats` times."""

    @staticmethod
    def forward(context: Any, state: Tensor, inputs: Tensor, step: Bundles, gradient: Bundles, repeats: int) -> Tensor:
        """The last states."""
        tape = state.new_empty(len(state), inputs.shape[1] * repeats + 1, state.shape[1])
        tape[:, 0] = state
        launch(_forward, len(tape), WARP, tape, inputs, step, shared=NUMBER_BYTES * step.rows)
        context.save_for_backward(tape, inputs)
        context.gradient = gradient
        return tape[:, -1].clone()

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_last: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        """The slopes of the first states and of the inputs."""
        (tape, inputs), gradient = context.saved_tensors, context.gradient
        of_state, of_inputs = of_last.clone(memory_format=torch.contiguous_format), torch.zeros_like(inputs)
        launch(
            _backward, len(tape), WARP, tape, inputs, of_state, of_inputs, gradient, shared=NUMBER_BYTES * gradient.rows
        )
        return of_state, of_inputs, None, None, None


@inlined
def _load(values: Any, first: int, source: Any) -> int:
    for i in range(cuda.threadIdx.x, len(source), WARP):
        values[first + i] = source[i]
    return first + len(source)


@inlined
def _evaluate(operations: Any, values: Any) -> None:
    """A result may take the row of a wire that its own bundle reads, so all read before any writes."""
    thread, zero, one = np.uint64(cuda.threadIdx.x), np.float32(0), np.float32(1)
    following = operations[0, thread]
    cuda.syncthreads()
    for bundle in range(1, len(operations)):
        operation, following = following, operations[np.uint64(bundle), thread]  # fetched while this one runs
        kind, fields = operation >> 4 * FIELD_BITS, max(operation, 0)
        a, b = values[fields >> 2 * FIELD_BITS & FIELD], values[fields >> FIELD_BITS & FIELD]
        value = a * b + values[fields & FIELD]
        if kind > Kind.MULTIPLY_ADD.value:
            if kind == Kind.BOUNDED.value:
                value = min(a, one) if a > zero else zero
            elif kind == Kind.QUOTIENT.value:
                value = a / b
            elif kind == Kind.MAXIMUM.value:
                value = a if a > b else b  # noqa: FURB136 - as on the CPU, where either may be NaN
            else:
                value = one if a >= b else zero
        cuda.syncthreads()
        if operation != IDLE:
            values[fields >> 3 * FIELD_BITS & FIELD] = value
        cuda.syncthreads()


@cuda_kernel(launch_bounds=WARP)
def _forward(tape: Any, inputs: Any, circuit: Any) -> None:
    values, states, turns = cuda.shared.array(0, float32), tape[cuda.blockIdx.x], inputs[cuda.blockIdx.x]
    first = _load(values, 0, circuit.constants)
    for step in range(len(states) - 1):
        _load(values, _load(values, first, states[step]), turns[step % len(turns)])
        _evaluate(circuit.operations, values)
        for i in range(cuda.threadIdx.x, states.shape[1], WARP):
            states[step + 1, i] = values[circuit.outputs[i]]
        cuda.syncthreads()


@cuda_kernel(launch_bounds=WARP)
def _backward(tape: Any, inputs: Any, of_states: Any, of_inputs: Any, circuit: Any) -> None:
    values, states, turns = cuda.shared.array(0, float32), tape[cuda.blockIdx.x], inputs[cuda.blockIdx.x]
    first, of_state = _load(values, 0, circuit.constants), of_states[cuda.blockIdx.x]
    for step in range(len(states) - 2, -1, -1):
        turn = step % len(turns)
        _load(values, _load(values, _load(values, first, states[step]), turns[turn]), of_state)
        _evaluate(circuit.operations, values)
        for i in range(cuda.threadIdx.x, len(of_state), WARP):
            of_state[i] = values[circuit.outputs[i]]
        for i in range(cuda.threadIdx.x, turns.shape[1], WARP):
            of_inputs[cuda.blockIdx.x, turn, i] += values[circuit.outputs[len(of_state) + i]]
        cuda.syncthreads()
