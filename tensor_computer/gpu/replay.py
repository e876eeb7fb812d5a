"""One program on one input at a time. Its commands are checked once, and later runs replay their calls of torch.

replay = Replay(program, length=784)
replay(array)  # as `Computer(program, [array], [Gpu()]).run().result`
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.discrete.batched_execution import BatchedExecution, Pause
from tensor_computer.discrete.computer import Computer
from tensor_computer.gpu.commands import ON_THE_BUS, bound, first_memory, stored
from tensor_computer.gpu.device import Gpu
from tensor_computer.gpu.lockstep import can_serve, decoded
from tensor_computer.isa.gpu import MAX_PENDING, Command
from tensor_computer.isa.program import Program

KEPT_TURNS = 256
THE_RUN = np.zeros(1, np.int64)


class Replay:
    """Runs a program whose one argument is an array of this length. One that needs a whole computer gets one."""

    def __init__(self, program: Program, length: int, device: str | torch.device = "cpu") -> None:
        self.program, self.gpu = program, Gpu(device=device)
        self._batch = batch = BatchedExecution(program, np.zeros((1, length), np.int32))
        state = batch.runs.ram, batch.runs.registers, batch.runs.status.view(np.int64)
        self._first_state = [(part, part.copy()) for part in state]
        self._array = batch.runs.ram[0, batch.runs.regions[-1, 1] :]
        with torch.inference_mode(False):  # or it could be changed only in that mode
            self._first_memory = first_memory(program).to(self.gpu.device)
            self._memory = self._first_memory.clone()
        self._written = slice(len(self._memory), 0)  # by any command so far
        self._calls = lru_cache(KEPT_TURNS)(self._checked)

    def __call__(self, array: NDArray[Any]) -> int:
        """What a run leaves in R0."""
        for part, first in self._first_state:
            part[:] = first
        self._array[:], self._memory[self._written] = array, self._first_memory[self._written]
        runs, pending = self._batch.runs, list[Callable[[], object]]()
        while True:
            self._batch.advance(THE_RUN)
            pause, calls = runs.pauses.item(), self._calls(runs.notes[0, : runs.noted.item()].tobytes())
            if pause == Pause.ALONE or calls is None or len(pending) + len(calls) > MAX_PENDING:
                return Computer(self.program, [array], [self.gpu]).run().result
            if pause == Pause.HALT:
                return runs.registers.item(0)
            pending += calls
            if pause == Pause.SYNC:
                for call in pending:
                    call()
                pending.clear()

    def _checked(self, notes: bytes) -> list[Callable[[], object]] | None:
        commands = decoded(notes, len(self._memory))
        return None if commands is None or not can_serve(self._batch, commands) else [*map(self._bound, commands)]

    def _bound(self, command: Command) -> Callable[[], object]:
        if command.output:
            cells, written = command.output.cells, self._written
            self._written = slice(min(cells.start, written.start), max(cells.stop, written.stop))
        if command.inputs and command.output:
            return bound(command, self._memory, command.output)
        if not command.block.size or (ram := self._batch.bytes_at(command.block)) is None:
            return lambda: None
        block = ram[0].view(ON_THE_BUS[command.flags])
        if command.output:  # LOAD
            return partial(self._memory[command.output.cells].copy_, torch.from_numpy(block))
        return partial(_store, block, self._memory[command.inputs[0].cells], command.flags)


def _store(block: NDArray[Any], values: Tensor, flags: int) -> None:
    block[:] = stored(values, flags)
