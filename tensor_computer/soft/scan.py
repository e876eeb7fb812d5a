"""Applying one soft step many times, either as torch operations or as a compiled circuit."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad

from tensor_computer.soft import circuits
from tensor_computer.soft.circuits import LANES
from tensor_computer.soft.tracing import Circuit, trace


class Scan:
    """`state = step(state, given)`, for each `given` in turn. Both are vectors, of these sizes.

    Compiled, the steps run on the host in float32, wherever the tensors live; otherwise they run as torch operations.
    """

    def __init__(self, step: Callable[[Tensor, Tensor], Tensor], sizes: tuple[int, int], *, compiled: bool) -> None:
        self.step, self.sizes, self.compiled = step, sizes, compiled

    @cached_property
    def circuit(self) -> Circuit:
        """The step, traced."""
        return trace(self.step, *self.sizes)

    def __call__(self, state: Tensor, inputs: Tensor, repeats: int = 1) -> Tensor:
        """The state (..., size) after going through the inputs (..., turns, size) `repeats` times."""
        if not self.compiled:
            for given in inputs.unbind(-2) * repeats:
                state = self.step(state, given)
            return state
        batch = torch.broadcast_tensors(state[..., :1], inputs[..., 0, :1])[0].shape[:-1]
        last = _Compiled.apply(_blocks(state, batch, 1), _blocks(inputs, batch, 2), self.circuit, repeats)
        return last.mT.flatten(0, 1)[: batch.numel()].reshape(*batch, -1).to(state)


def _blocks(tensor: Tensor, batch: torch.Size, dims: int) -> Tensor:
    """A batch of tensors of `dims` dimensions, as (blocks, ..., LANES)."""
    own = tensor.shape[-dims:]
    lanes = tensor.to("cpu", torch.float32).expand(*batch, *own).reshape(-1, own.numel())
    if spare := -len(lanes) % LANES:
        lanes = pad(lanes, (0, 0, 0, spare))
    return lanes.reshape(-1, LANES, *own).movedim(1, -1).contiguous()


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, state: Tensor, inputs: Tensor, circuit: Circuit, repeats: int) -> Tensor:
        states = state.new_empty(len(state), repeats * inputs.shape[1] + 1, *state.shape[1:])
        states[:, 0] = state
        values = state.new_empty(
            len(circuit.constants) + state.shape[1] + inputs.shape[2] + len(circuit.operations), LANES
        )
        values[: len(circuit.constants)] = torch.from_numpy(circuit.constants)[:, None]
        context.arguments = (circuit, states.numpy(), inputs.detach().numpy(), values.numpy())
        circuits.forward(*context.arguments)
        return states[:, -1].clone()

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_last: Tensor) -> tuple[Tensor, Tensor, None, None]:
        circuit, states, inputs, values = context.arguments
        of_inputs, slopes = of_last.new_zeros(inputs.shape), of_last.new_zeros(values.shape)
        of_state = of_last.clone(memory_format=torch.contiguous_format)
        circuits.backward(circuit, states, inputs, values, slopes.numpy(), of_state.numpy(), of_inputs.numpy())
        return of_state, of_inputs, None, None
