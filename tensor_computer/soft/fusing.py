"""The soft machine's whole step as one circuit: what it reads and writes, and when tracing it pays."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from tensor_computer.isa.opcodes import Op
from tensor_computer.soft.bits import joined
from tensor_computer.soft.state import State

Step = Callable[[Tensor, State], State]
Episode = Callable[[Tensor, Tensor, int], Tensor]  # (flat states, flat tables, steps) -> flat states

STORED = ("stack", "ram", "stack.mapped", "ram.mapped")  # a circuit's other storage is constant
OWN_DIMS = (2, *[2] * len(STORED), 1, 1, 1, 1)  # of each of `_parts`, after the batch
KEPT_CIRCUITS = 16

# In seconds, but reckoned from sizes, so that a seed fixes the result. Autograd's are low, and tracing's are high.
AUTOGRAD_PER_OPERATION, AUTOGRAD_PER_NUMBER = 5e-4, 2e-9
TRACING, TRACING_PER_OPERATION, TRACING_PER_NUMBER = 1.5, 0.1, 4e-5
PATIENCE = 4  # earlier calls only hint at later ones, so they count this many times less


def segments(steps: int) -> list[int]:
    """About √steps lengths of about √steps, which is the least memory for one more forward pass."""
    length = math.isqrt(steps)
    return [min(length, steps - start) for start in range(0, steps, length)]


class FusedStep:
    """The step of one shape of machine. It is traced on its first call."""

    def __init__(self, operations: int, table: Tensor, state: State) -> None:
        self.operations, self.table_shape = operations, table.shape[-2:]
        self.shapes = [part.shape[-dims:] for part, dims in zip(_parts(state), OWN_DIMS, strict=True)]
        self.sizes = sum(map(math.prod, self.shapes)), math.prod(self.table_shape)
        self.layout = state.layout
        self.constants = {name: part for name, part in state.storage.items() if name not in STORED}
        self.spent = 0.0  # in autograd
        self.episode: Episode | None = None

    def repays(self, table: Tensor, state: State, steps: int) -> bool:
        """Whether these steps should run as a circuit. If not, they count toward the next answer."""
        machines = math.prod(np.broadcast_shapes(table.shape[:-2], state.registers.shape[:-2]))
        cost = steps * (AUTOGRAD_PER_OPERATION * self.operations + AUTOGRAD_PER_NUMBER * machines * self.sizes[0])
        tracing = TRACING + TRACING_PER_OPERATION * self.operations + TRACING_PER_NUMBER * sum(self.sizes)
        worthwhile = cost + self.spent / PATIENCE >= tracing
        self.spent += cost
        return worthwhile or self.episode is not None

    def __call__(self, step: Step, table: Tensor, state: State, steps: int) -> State:
        """The state after `steps`."""
        if self.episode is None:
            self.episode = self._traced(step)
        last = self._unflattened(self.episode(_flattened(state), table.flatten(-2), steps))
        return last._replace(storage=state.storage | {name: last.storage[name] for name in STORED[:2]})

    def _traced(self, step: Step) -> Episode:
        from tensor_computer.soft.episodes import Episodes  # a short run does not wait for Numba

        def flat_step(flat: Tensor, table: Tensor) -> Tensor:
            return _flattened(step(table.reshape(*self.table_shape), self._unflattened(flat)))

        return Episodes(flat_step, self.sizes)

    def _unflattened(self, flat: Tensor) -> State:
        pieces = zip(flat.split([*map(math.prod, self.shapes)], -1), self.shapes, strict=True)
        registers, *stored, flags, pc, steps, faults = (part.reshape(*flat.shape[:-1], *own) for part, own in pieces)
        storage = self.constants | dict(zip(STORED, stored, strict=True))
        return State(self.layout, registers, flags, pc, storage, steps, faults)


class FusedSteps:
    """A machine's steps for the shapes that it ran last. A copy starts with none."""

    def __init__(self) -> None:
        self.known: OrderedDict[Any, FusedStep] = OrderedDict()

    def get(self, ops: Sequence[Op], table: Tensor, state: State) -> FusedStep:
        """The step for these operations, this length of program and this layout."""
        key = tuple(ops), table.shape[-2:], state.layout
        self.known[key] = self.known.pop(key) if key in self.known else FusedStep(len(ops), table, state)
        if len(self.known) > KEPT_CIRCUITS:
            self.known.popitem(last=False)
        return self.known[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return FusedSteps, ()


def _parts(state: State) -> tuple[Tensor, ...]:
    return state.registers, *(state.storage[name] for name in STORED), state.flags, state.pc, state.steps, state.faults


def _flattened(state: State) -> Tensor:
    parts = zip(_parts(state), OWN_DIMS, strict=True)
    return joined(*(part.reshape(*part.shape[:-dims], math.prod(part.shape[-dims:])) for part, dims in parts))
