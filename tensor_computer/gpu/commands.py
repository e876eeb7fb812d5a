"""What the GPU's commands compute. Both machines call these; gradients and `torch.vmap` pass through `compute`."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from tensor_computer.isa.gpu import AVERAGE, BYTES, FREE_WORDS, RAW, Command, GpuOp, Network, Span, place_tensors
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from train_harness.errors import UserError

ON_THE_BUS = {0: np.int32, RAW: np.float32, BYTES: np.uint8}  # what a block holds, by the flags of LOAD and STORE


def first_memory(program: Program, words: int | None = None) -> Tensor:
    """GPU memory as a run starts. By default the program's workspace, or FREE_WORDS, follow its tensors."""
    spans = place_tensors(program.tensors)
    used = max((span.cells.stop for span in spans.values()), default=0)
    memory = np.zeros(words or used + max(FREE_WORDS, program.workspace), np.float32)
    if used > len(memory):
        raise UserError(f"The program's tensors take {used:,} words, and GPU memory has {words:,}.")
    for name, span in spans.items():
        memory[span.cells] = program.tensors[name].ravel()
    return torch.from_numpy(memory)


def compute(command: Command, memory: Tensor) -> Tensor:
    """The words that a command leaves in its output span, from memory of shape (words,). Not for NOP, LOAD or STORE."""
    return _apply(command, *(_view(memory, span) for span in command.inputs)).flatten()


def bound(command: Command, memory: Tensor, output: Span) -> Callable[[], object]:
    """A call that leaves what `compute` gives in the output span: straight there, unless that overlaps an input."""
    inputs, target = [_view(memory, span) for span in command.inputs], _view(memory, output)
    overlapping = {span for span in command.inputs if output.start < span.cells.stop and span.start < output.cells.stop}
    if command.op == GpuOp.MATMUL and not overlapping:
        return partial(torch.mm, *inputs, out=target)
    if command.op in (GpuOp.ADD, GpuOp.MUL) and overlapping <= {output}:
        return partial(_PLAIN[command.op], *inputs, out=target)
    if command.op == GpuOp.RELU and overlapping == {output}:
        return target.relu_
    return lambda: target.copy_(_apply(command, *inputs))


def compute_batch(command: Command, first: Tensor, *rest: Tensor, spare: bool = False) -> Tensor:
    """`compute` on many machines at once, from its inputs to (machines, ...), in whatever memory order is quickest.

    Each input is (machines, ...) with the words of its span, or (1, ...) where all of the machines hold the same.
    If the first is `spare`, the result may take its place.
    """
    if command.op == GpuOp.RELU:
        return first.relu_() if spare else first.relu()
    first = first.reshape(-1, *command.inputs[0].shape)
    rest = tuple(values.reshape(-1, *command.inputs[1].shape) for values in rest)
    if spare and command.op in (GpuOp.ADD, GpuOp.MUL) and len(first) >= len(rest[0]):
        return first.add_(*rest) if command.op == GpuOp.ADD else first.mul_(*rest)
    if command.op in (GpuOp.CONV2D, GpuOp.MATMUL) and len(rest[0]) == 1:
        rest = (rest[0][0],)
    elif command.op == GpuOp.CONV2D:
        return torch.vmap(partial(_apply, command))(first.expand(len(rest[0]), -1, -1, -1), *rest)
    if command.op in (GpuOp.CONV2D, GpuOp.POOL):
        first = first.to(memory_format=torch.channels_last)
    return _apply(command, first, *rest)


def multiply_adds(command: Command) -> int:
    """The products that a MATMUL, a CONV2D or a MUL takes."""
    if command.output is None or command.op not in (GpuOp.MATMUL, GpuOp.CONV2D, GpuOp.MUL):
        return 0
    factor = command.inputs[1].shape
    each = {GpuOp.MATMUL: factor[0], GpuOp.CONV2D: prod(factor[1:]), GpuOp.MUL: 1}[command.op]
    return each * prod(command.output.shape)


def stored(values: Tensor, flags: int) -> NDArray[Any]:
    """What STORE puts on the bus."""
    if flags != RAW:
        values = to_integers(values, 0, 0xFF) if flags == BYTES else to_integers(values)
    return values.cpu().numpy().astype(ON_THE_BUS[flags], copy=False)


def to_integers(values: Tensor, low: int = INT_MIN, high: int = INT_MAX) -> Tensor:
    """What STORE makes of floats: the nearest integer in the range, the even one on a tie, and 0 for NaN."""
    return values.double().nan_to_num().round().clamp(low, high).long()


def _view(memory: Tensor, span: Span) -> Tensor:
    return memory[span.cells].reshape(span.shape)


def _apply(command: Command, first: Tensor, *rest: Tensor) -> Tensor:
    if command.network:
        return _invoke(command.network, first)
    if command.op == GpuOp.CONV2D:
        return functional.conv2d(first, rest[0], stride=command.stride, padding=command.padding)
    if command.op == GpuOp.POOL:
        pool = functional.avg_pool2d if command.flags == AVERAGE else functional.max_pool2d
        return pool(first, command.window, command.stride)
    return _PLAIN[command.op](first, *rest)


def _invoke(network: Network, values: Tensor) -> Tensor:
    result = network.module(values.clone())  # a module may work in place
    found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
    if found != tuple(network.output_shape):
        raise UserError(f"A network attached to the GPU gave {found}, not a tensor of shape {network.output_shape}.")
    return result


_PLAIN: dict[GpuOp, Callable[..., Tensor]] = {
    GpuOp.MATMUL: torch.matmul,
    GpuOp.ADD: torch.add,
    GpuOp.MUL: torch.mul,
    GpuOp.RELU: torch.relu,
    GpuOp.REDUCE_SUM: partial(torch.sum, dim=-1),
    GpuOp.REDUCE_MAX: partial(torch.amax, dim=-1),
    GpuOp.REDUCE_MIN: partial(torch.amin, dim=-1),
}
