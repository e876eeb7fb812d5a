"""Statements on tensors. Each is one GPU command, and a plan of them is a program that classifies an image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.gpu.commands import compute_batch
from tensor_computer.isa.faults import DeviceError
from tensor_computer.isa.gpu import AVERAGE, Command, GpuOp, decode
from tensor_computer.isa.semantics import MASK

Shape: TypeAlias = tuple[int, ...]
Shift: TypeAlias = tuple[int, int]  # down and right, in pixels


class Step(NamedTuple):
    """`target = op(source, operand)`. The operand names a tensor or a variable.

    MATMUL flattens its source and takes a matrix of (inputs, outputs). ADD and MUL take one value, one for each
    channel, or one for each element.
    """

    op: GpuOp
    operand: str | None = None
    stride: int = 1
    padding: int = 0
    window: int = 1
    average: bool = False
    source: str = "x"
    target: str = "x"
    indexed: bool = False  # the operand is a table, with a row for each pass of the loop

    @property
    def head(self) -> int:
        """The first word of its command."""
        return self.op | AVERAGE * self.average << 8

    def sizes(self, shape: Shape, operand: Shape, address: int = 0) -> tuple[int, ...]:
        """The command's params, for a source of this shape and an operand at this address."""
        match self.op:
            case GpuOp.CONV2D:
                return address, *shape, operand[0], *operand[2:], self.stride, self.padding
            case GpuOp.MATMUL:
                return address, 1, operand[1], prod(shape)
            case GpuOp.POOL:
                return *shape, self.window, self.stride
            case GpuOp.ADD | GpuOp.MUL:
                return address, prod(shape), prod(operand)
        return (prod(shape),)

    def __call__(self, values: Tensor, operand: Tensor | None = None) -> Tensor:
        """What the command makes of a batch, (images, ...). Gradients pass through."""
        command, shape = checked(self, tuple(values.shape[1:]), () if operand is None else tuple(operand.shape))
        return compute_batch(command, values, *([] if operand is None else [operand[None]])).reshape(-1, *shape)


RELU = Step(GpuOp.RELU)


class Loop(NamedTuple):
    """Steps that run `passes` times, and leave `x` in the shape that it had."""

    passes: int
    body: tuple[Step, ...]


@dataclass(frozen=True)
class Plan:
    """A body that turns the image `x` into a score for each class, and how the answer is read from those.

    With `glances`, the body runs on the image moved by each shift in turn and its scores are summed, until the best
    class leads the next by more than `lead`.
    """

    shape: Shape
    body: Sequence[Step | Loop]
    tensors: Mapping[str, NDArray[np.float32]]
    glances: Sequence[Shift] = ()
    lead: float = 0.0
    smallest: bool = False  # the lowest score wins
    digits: bool = False  # a user's picture is first framed as MNIST's are

    @property
    def parameters(self) -> int:
        """The learned numbers."""
        return sum(tensor.size for tensor in self.tensors.values()) + bool(self.glances)


class ShapeError(ValueError):
    """A step does not fit its source."""


@lru_cache(maxsize=4096)
def checked(step: Step, shape: Shape, operand: Shape = ()) -> tuple[Command, Shape]:
    """A step's command, as the GPU decodes it, and the shape of its result."""
    fits = {
        GpuOp.CONV2D: len(shape) == 3 and len(operand) == 4 and operand[1] == shape[0],
        GpuOp.MATMUL: len(operand) == 2 and operand[0] == prod(shape),
        GpuOp.POOL: len(shape) == 3,
    }
    if not fits.get(step.op, operand in ((), (1,), shape[:1], (prod(shape),), shape)):
        raise ShapeError(f"it does not fit an input of shape {shape}")
    sizes = step.sizes(shape, operand)
    try:
        command = decode((step.head, 0, 0, sizes[0]), lambda *_: sizes, MASK)
    except DeviceError:
        raise ShapeError(f"the GPU cannot apply it to an input of shape {shape}") from None
    assert command.output
    return command, {GpuOp.MATMUL: command.output.shape[1:]}.get(
        step.op, command.output.shape if step.op in fits else shape
    )


def offset_of(shift: Shift, shape: Shape) -> int:
    """How many words from its start an image is read to move it. What leaves one row enters the next."""
    return -(shift[0] * shape[-1] + shift[1])
