"""What the GPU's commands compute. Both machines call these; gradients and `torch.vmap` pass through `compute`."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from tensor_computer.isa.gpu import AVERAGE, Command, GpuOp, Network, Span
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from train_harness.errors import UserError


def compute(command: Command, memory: Tensor) -> Tensor:
    """The words that a command leaves in its output span, from memory of shape (words,). Not for NOP, LOAD or STORE."""
    return _apply(command, *(_view(memory, span) for span in command.inputs)).flatten()


def compute_into(command: Command, memory: Tensor, output: Span) -> None:
    """Leave what `compute` gives in the output span. A product goes straight there, unless it overlaps a factor."""
    apart = all(span.cells.stop <= output.start or output.cells.stop <= span.start for span in command.inputs)
    if command.op == GpuOp.MATMUL and apart:
        left, right = (_view(memory, span) for span in command.inputs)
        torch.mm(left, right, out=_view(memory, output))
    else:
        memory[output.cells] = compute(command, memory)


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
    GpuOp.REDUCE_SUM: torch.sum,
    GpuOp.REDUCE_MAX: torch.amax,
    GpuOp.REDUCE_MIN: torch.amin,
}
