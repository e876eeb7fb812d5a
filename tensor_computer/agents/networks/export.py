"""A PyTorch network as a program for the machine.

program = export(network, (1, 28, 28), mean=0.1307, std=0.3081)
save_program(program, "network.bin")

- Linear: Its input is flat.
- Conv2d: Padding is zeros, and the stride is the same both ways. Groups and dilation become zeros in a plain kernel.
- MaxPool2d, AvgPool2d, their adaptive forms: Square windows, with no padding, dilation or ceil_mode; an adaptive size
  divides the input's.
- BatchNorm1d, BatchNorm2d: It keeps running statistics. Straight after a layer with weights, it is folded into them.
- ReLU, Flatten, Dropout, Dropout2d, Identity, nested Sequential:

A subclass of a layer, a layer with hooks, and a network that ends in a single logit are refused too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tensor_computer.agents.networks.lowering import Lowered
from tensor_computer.agents.networks.steps import RELU, Plan, Shape, ShapeError, Step, checked
from tensor_computer.isa.gpu import GpuOp
from tensor_computer.isa.program import Program
from train_harness.errors import UserError

SUPPORTED = "Linear, Conv2d, MaxPool2d, AvgPool2d, their adaptive forms, BatchNorm, ReLU, Flatten, Dropout and Identity"
Levels = float | Sequence[float]


def export(
    network: nn.Module,
    shape: Sequence[int],
    *,
    scale: float = 1 / 255,
    mean: Levels = 0.0,
    std: Levels = 1.0,
    digits: bool = False,
) -> Program:
    """A program that gives the class of an image of this shape, as the network does in evaluation mode.

    It takes whole-number pixels, and the network sees `(pixels * scale - mean) / std`. With `digits`, a user's picture
    is first framed as MNIST's are.
    """
    return Lowered(replace(plan_of(network, shape, mean, std, scale), digits=digits)).program


@torch.no_grad()
def plan_of(network: nn.Module, shape: Sequence[int], mean: Levels, std: Levels, scale: float = 1 / 255) -> Plan:
    """The steps and tensors that `export` lowers."""
    if not shape or min(shape) < 1:
        raise UserError(f"shape={tuple(shape)}: give the sizes of one input, such as (1, 28, 28).")
    means, stds = (torch.tensor(levels, dtype=torch.float64).flatten() for levels in (mean, std))
    if {len(means), len(stds)} - {1, shape[0]} or not stds.all():
        raise UserError("mean and std are each one number, or one for each channel, and std cannot be 0.")
    builder = _Builder(tuple(shape))
    builder.append(Step(GpuOp.MUL, "input_scale"), scale / stds)
    if means.any():
        builder.append(Step(GpuOp.ADD, "input_offset"), -means / stds)
    for number, (name, layer) in enumerate(_layers(network, "")):
        try:
            builder.add(layer, number)
        except ShapeError as error:
            place = f"Layer {name}" if name else "The network"
            raise UserError(f"{place}, {type(layer).__name__}, cannot be exported: {error}.") from None
    if len(builder.shape) != 1:
        raise UserError(f"The network ends in a shape of {builder.shape}. End it with a score for each class.")
    if builder.shape == (1,):
        raise UserError("The network ends in one number, so its class would always be 0. Give each class a score.")
    return Plan(tuple(shape), builder.steps, builder.tensors)


def as_array(tensor: Tensor) -> NDArray[np.float32]:
    """A copy of a tensor, as a program holds it."""
    return np.array(tensor.detach().float().cpu().numpy(), order="C")


def affine_of(norm: Any) -> tuple[Tensor, Tensor]:
    """The factor and the offset that a batch norm applies to each channel in evaluation mode."""
    factor = (norm.running_var + norm.eps).rsqrt() * (norm.weight if norm.affine else 1)
    return factor, (norm.bias if norm.affine else 0) - norm.running_mean * factor


def _layers(module: nn.Module, name: str) -> Iterator[tuple[str, nn.Module]]:
    if isinstance(module, nn.Sequential) and type(module).forward is nn.Sequential.forward and not _hooked(module):
        for key, child in module._modules.items():  # `named_children` would drop a layer that is used twice
            yield from _layers(child, f"{name}.{key}".lstrip(".")) if child is not None else ()
    else:
        yield name, module


def _hooked(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)


def _square(value: int | Sequence[int], what: str) -> int:
    sizes = {value} if isinstance(value, int) else set(value)
    if len(sizes) > 1:
        raise ShapeError(f"its {what} is {tuple(np.ravel(value).tolist())}, and must be the same in both directions")
    return sizes.pop()


class _Builder:
    def __init__(self, shape: Shape) -> None:
        self.shape, self.steps = shape, list[Step]()
        self.tensors: dict[str, NDArray[np.float32]] = {}

    def append(self, step: Step, operand: Tensor | None = None) -> None:
        self.shape = checked(step, self.shape, () if operand is None else tuple(operand.shape))[1]
        self.steps.append(step)
        if step.operand and operand is not None:
            self.tensors[step.operand] = as_array(operand)

    def add(self, layer: Any, number: int) -> None:
        kind = type(layer)  # a subclass may compute something else
        if _hooked(layer):
            raise ShapeError("it has hooks, which may change what it computes")
        if kind is nn.Linear:
            if len(self.shape) != 1:
                raise ShapeError(f"its input has shape {self.shape}; put Flatten before it")
            self.append(Step(GpuOp.MATMUL, f"weight{number}"), layer.weight.T)
        elif kind is nn.Conv2d:
            self.convolve(layer, number)
        elif kind in (nn.BatchNorm1d, nn.BatchNorm2d):
            self.normalize(layer, number)
        elif kind in (nn.MaxPool2d, nn.AvgPool2d, nn.AdaptiveMaxPool2d, nn.AdaptiveAvgPool2d):
            self.pool(layer)
        elif kind is nn.ReLU:
            self.append(RELU)
        elif kind is nn.Flatten:
            if layer.start_dim != 1 or layer.end_dim not in (-1, len(self.shape)):
                raise ShapeError("it must flatten all but the batch")
            self.shape = (int(np.prod(self.shape)),)
        elif kind not in (nn.Dropout, nn.Dropout2d, nn.Identity):
            raise ShapeError(f"the machine runs an nn.Sequential of {SUPPORTED}")
        if kind in (nn.Linear, nn.Conv2d) and layer.bias is not None:
            self.append(Step(GpuOp.ADD, f"bias{number}"), layer.bias)

    def convolve(self, layer: Any, number: int) -> None:
        """Groups, dilation and unequal padding all become zeros in a plain kernel."""
        if layer.padding_mode != "zeros":
            raise ShapeError(f"it pads by {layer.padding_mode}, and the GPU pads with zeros")
        filters, _, rows, columns = layer.weight.shape
        down, across = layer.dilation
        kernels = layer.weight.new_zeros(filters, layer.in_channels, (rows - 1) * down + 1, (columns - 1) * across + 1)
        for group, weights in enumerate(layer.weight.chunk(layer.groups)):
            kernels.chunk(layer.groups)[group].chunk(layer.groups, 1)[group][..., ::down, ::across] = weights
        sides = layer._reversed_padding_repeated_twice  # left, right, top and bottom, also for "same"
        kernels = functional.pad(kernels, [max(sides) - side for side in sides])
        self.append(Step(GpuOp.CONV2D, f"weight{number}", _square(layer.stride, "stride"), max(sides)), kernels)

    def normalize(self, layer: Any, number: int) -> None:
        """Straight after a layer with weights, a batch norm is folded into them."""
        if layer.running_mean is None:
            raise ShapeError("it keeps no running statistics")
        factor, offset = (each.cpu() for each in affine_of(layer))
        last = self.steps[-1].operand or ""
        weight = last.replace("bias", "weight")
        if not (
            weight.startswith("weight")
            and len(factor) == self.shape[0]
            and self.tensors[weight].ndim == len(self.shape) + 1
        ):
            self.append(Step(GpuOp.MUL, f"scale{number}"), factor)
            self.append(Step(GpuOp.ADD, f"offset{number}"), offset)
            return
        self.tensors[weight] *= as_array(factor).reshape((-1, 1, 1, 1) if len(self.shape) > 1 else -1)
        if last != weight:
            offset = offset + factor * torch.from_numpy(self.tensors[last])
            self.steps.pop()
        self.append(Step(GpuOp.ADD, weight.replace("weight", "bias")), offset)

    def pool(self, layer: Any) -> None:
        average = type(layer) in (nn.AvgPool2d, nn.AdaptiveAvgPool2d)
        if hasattr(layer, "output_size"):
            wanted = [
                size or had for size, had in zip(np.broadcast_to(layer.output_size, 2), self.shape[-2:], strict=False)
            ]
            windows, left = np.divmod(self.shape[-2:], wanted)
            if left.any():
                raise ShapeError(f"its output size does not divide an input of shape {self.shape}")
            window = stride = _square(windows.tolist(), "window")
        else:
            window, stride = _square(layer.kernel_size, "window"), _square(layer.stride, "stride")
        plain = {"padding": 0, "dilation": 1, "ceil_mode": False, "return_indices": False, "divisor_override": None}
        for name, default in plain.items():
            if (np.array(getattr(layer, name, default)) != default).any():
                raise ShapeError(f"the GPU's pooling has no {name}")
        self.append(Step(GpuOp.POOL, window=window, stride=stride, average=average))
