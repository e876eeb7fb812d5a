"""Applying one soft step many times, either through autograd or as a circuit."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad

from tensor_computer.soft.compiler.circuits import LANES, Compiled, Levelled
from tensor_computer.soft.compiler.tracing import Circuit, trace
from train_harness.graphs import has_kernels

FORWARD, BACKWARD = range(2)


class Scan:
    """`state = step(state, given)`, for each `given` in turn. Both are vectors, of these sizes.

    Compiled, the step is traced once and runs in float32; otherwise it is called as it is.
    """

    def __init__(self, step: Callable[[Tensor, Tensor], Tensor], sizes: tuple[int, int], *, compiled: bool) -> None:
        self.step, self.sizes, self.compiled = step, sizes, compiled
        self._evaluators: dict[Any, Callable[[Tensor], Tensor]] = {}
        self._bundled: dict[torch.device, list[Any]] = {}

    @cached_property
    def circuits(self) -> tuple[Circuit, Circuit]:
        """The step, and its gradient."""
        return trace(self.step, *self.sizes)

    def __call__(self, state: Tensor, inputs: Tensor, repeats: int = 1) -> Tensor:
        """The state (..., size) after going through the inputs (..., turns, size) `repeats` times."""
        if not self.compiled:
            for given in inputs.unbind(-2) * repeats:
                state = self.step(state, given)
            return state
        batch = torch.broadcast_tensors(state[..., :1], inputs[..., 0, :1])[0].shape[:-1]
        if has_kernels(state.device) and all(bundles := self._bundles(state.device)):
            from tensor_computer.soft.compiler.cuda_scan import Steps

            machines = _machines(state, batch, 1), _machines(inputs, batch, 2).contiguous()
            return Steps.apply(*machines, *bundles, repeats).reshape(*batch, -1).to(state)
        last = _Steps.apply(_columns(state, batch, 1), _columns(inputs, batch, 2), self, repeats)
        return last.T[: batch.numel()].reshape(*batch, -1).to(state)

    def evaluate(self, direction: int, *parts: Tensor) -> Tensor:
        """One of the circuits, on its inputs in parts of shape (rows, columns)."""
        inputs, circuit = torch.cat(parts), self.circuits[direction]
        key = direction if inputs.is_cpu else (direction, inputs.device, inputs.shape)
        if key not in self._evaluators:
            self._evaluators[key] = (
                Compiled(circuit) if inputs.is_cpu else Levelled(circuit, inputs.shape[1], inputs.device)
            )
        return self._evaluators[key](inputs)

    def _bundles(self, device: torch.device) -> list[Any]:
        from tensor_computer.soft.compiler.cuda_scan import bundled

        if device not in self._bundled:
            self._bundled[device] = [bundled(circuit, device) for circuit in self.circuits]
        return self._bundled[device]


def _machines(tensor: Tensor, batch: torch.Size, dims: int) -> Tensor:
    """A batch of tensors of `dims` dimensions, with the batch as one dimension."""
    own = tensor.shape[-dims:]
    return tensor.float().expand(*batch, *own).reshape(-1, *own)


def _columns(tensor: Tensor, batch: torch.Size, dims: int) -> Tensor:
    """The same, with the batch last and padded to a multiple of LANES."""
    columns = _machines(tensor, batch, dims).movedim(0, -1)
    spare = -batch.numel() % LANES
    return (pad(columns, (0, spare)) if spare else columns).contiguous()


class _Steps(torch.autograd.Function):
    """Only the states are kept: the gradient's circuit computes each step again."""

    @staticmethod
    def forward(context: Any, state: Tensor, inputs: Tensor, scan: Scan, repeats: int) -> Tensor:
        context.scan, context.turns, context.states = scan, inputs.detach().unbind(), []
        for given in context.turns * repeats:
            context.states.append(state.detach())
            state = scan.evaluate(FORWARD, state, given)
        return state

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_state: Tensor) -> tuple[Tensor, Tensor, None, None]:
        of_inputs = [*map(torch.zeros_like, context.turns)]
        for step, state in reversed([*enumerate(context.states)]):
            turn = step % len(context.turns)
            slopes = context.scan.evaluate(BACKWARD, state, context.turns[turn], of_state)
            of_state, of_given = slopes.split(context.scan.sizes)
            of_inputs[turn] += of_given
        return of_state, torch.stack(of_inputs), None, None
