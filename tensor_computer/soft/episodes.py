"""Many steps of one traced program: by whichever evaluator is quicker, and with checkpoints if they are long."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from tensor_computer.soft.compiler.circuits import LANES
from tensor_computer.soft.compiler.runs import Runs
from tensor_computer.soft.compiler.scan import Scan
from tensor_computer.soft.compiler.tracing import trace_forward
from tensor_computer.soft.fusing import Episode, segments

KEPT_NUMBERS = 2**26  # of an episode's states, beyond which only checkpoints are kept

# Nanoseconds of a step, forward and backward: for one machine in `Runs`, and for LANES of them in `Scan`.
PER_RUN, PER_OPERATION = 14, 0.3
SCAN, SCAN_PER_OPERATION, SCAN_PER_NUMBER = 60_000, 12, 30
TRACING_PER_OPERATION = 15_000  # once, for the circuits of `Scan`


class Episodes:
    """`state = step(state, table)`, again and again. Both are vectors, of these sizes."""

    def __init__(self, step: Callable[[Tensor, Tensor], Tensor], sizes: tuple[int, int]) -> None:
        self.step, self.sizes, self.scan = step, sizes, Scan(step, sizes, compiled=True)
        self._forgone = 0.0  # the nanoseconds that `Scan` would have saved so far

    @cached_property
    def runs(self) -> Runs:
        """The evaluator whose vectors lie along one machine's words. Those of `scan` lie across machines."""
        return Runs(trace_forward(self.step, *self.sizes))

    def __call__(self, state: Tensor, table: Tensor, steps: int) -> Tensor:
        """The states (..., size) after `steps`."""
        machines = math.prod(np.broadcast_shapes(state.shape[:-1], table.shape[:-1]))
        episode: Episode = self.runs if table.is_cpu and not self._scan_repays(machines, steps) else self._scanned
        if machines * self.sizes[0] * steps <= KEPT_NUMBERS:
            return episode(state, table, steps)
        for length in segments(steps):
            state = _Recomputed.apply(state, table, episode, length)
        return state

    def _scan_repays(self, machines: int, steps: int) -> bool:
        """Whether many machines at a time are quicker, and by enough, with the earlier calls, to trace again."""
        runs, operations = len(self.runs.plan.runs), self.runs.operations
        block = SCAN_PER_OPERATION * operations + SCAN_PER_NUMBER * sum(self.sizes)
        gain = machines * (PER_RUN * runs + PER_OPERATION * operations) - SCAN - math.ceil(machines / LANES) * block
        self._forgone += max(0.0, gain * steps)
        return gain > 0 and self._forgone > TRACING_PER_OPERATION * operations

    def _scanned(self, state: Tensor, table: Tensor, steps: int) -> Tensor:
        return self.scan(state, table[..., None, :], steps)


class _Recomputed(torch.autograd.Function):
    """Steps that keep only their first state, and run again for their gradient."""

    @staticmethod
    def forward(context: Any, state: Tensor, table: Tensor, episode: Episode, steps: int) -> Tensor:
        context.save_for_backward(state, table)
        context.episode, context.steps = episode, steps
        return episode(state.detach(), table.detach(), steps)

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_last: Tensor) -> tuple[Tensor | None, ...]:
        inputs = [tensor.detach().requires_grad_() for tensor in context.saved_tensors]
        with torch.enable_grad():
            weighted = (context.episode(*inputs, context.steps) * of_last).sum()  # `grad_outputs` would import SymPy
        return *torch.autograd.grad(weighted, inputs), None, None
