"""One program on many inputs. Runs that issue the same commands share each call of torch, and part where they differ.

outcomes = Lockstep(program).run(arrays)  # as `Computer(program, [row], [Gpu()]).run()` for each row
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.discrete.batched_execution import NOTE_WORDS, BatchedExecution, Pause
from tensor_computer.discrete.computer import Computer
from tensor_computer.gpu.commands import ON_THE_BUS, compute_batch, first_memory, multiply_adds, stored
from tensor_computer.gpu.device import Gpu
from tensor_computer.isa.faults import DeviceError
from tensor_computer.isa.gpu import BYTES, COMMAND_WORDS, MAX_PENDING, Command, Span, decode
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError

MOST_AT_ONCE = 1024
WORDS_AT_ONCE = {"cpu": 2**22, "cuda": 2**26}  # of workspace and RAM; on the CPU, about what its cache holds


class Outcomes(NamedTuple):
    """What each run left."""

    results: NDArray[np.int64]
    scratch: NDArray[np.uint8]  # (runs, bytes)
    steps: NDArray[np.int64]
    multiply_adds: NDArray[np.int64]


class _Written(NamedTuple):
    """A command's output, with a row for each of the runs that shared it, or one row for them all."""

    cells: slice
    runs: NDArray[np.int64]
    values: Tensor

    def of(self, runs: NDArray[np.int64]) -> Tensor:
        if len(self.values) in (1, len(runs)):
            return self.values
        return self.values[torch.from_numpy(self.runs.searchsorted(runs))]


@dataclass
class _Group:
    """Runs that have issued the same commands. Their GPU memory is what it was at first, under what was written."""

    runs: NDArray[np.int64]
    written: tuple[_Written, ...] = ()
    pending: tuple[Command, ...] = ()

    def read(self, span: Span, first: Tensor) -> Tensor:
        start, stop = span.cells.start, span.cells.stop
        over = [each for each in self.written if each.cells.start < stop and start < each.cells.stop]
        if not over:
            return first[None, start:stop]
        if over[-1].cells == span.cells:
            return over[-1].of(self.runs)
        values = first[start:stop].repeat(len(self.runs), 1)
        for each in over:
            low, high, base = max(start, each.cells.start), min(stop, each.cells.stop), each.cells.start
            rows = each.of(self.runs)
            values[:, low - start : high - start] = rows.reshape(len(rows), -1)[:, low - base : high - base]
        return values

    def write(self, span: Span, values: Tensor) -> None:
        cells = span.cells
        showing = (each for each in self.written if each.cells.start < cells.start or cells.stop < each.cells.stop)
        self.written = (*showing, _Written(cells, self.runs, values))


class Lockstep:
    """Runs a program whose one argument is an array. A run that needs more than RAM and GPU commands is run alone."""

    def __init__(self, program: Program, device: str | torch.device = "cpu") -> None:
        self.program, self.gpu = program, Gpu(device=device)
        self._first = first_memory(program).to(self.gpu.device)

    @torch.no_grad()
    def run(self, arrays: NDArray[Any]) -> Outcomes:
        """A run for each row of words."""
        if arrays.ndim != 2 or not np.can_cast(arrays.dtype, np.int32):
            raise UserError(f"Give a row of 32-bit integers for each run, not {arrays.dtype} of shape {arrays.shape}.")
        count, program = len(arrays), self.program
        results, steps, products = np.zeros((3, count), np.int64)
        outcomes = Outcomes(results, np.zeros((count, program.scratch), np.uint8), steps, products)
        words = program.workspace + sum(size for _, size in program.layout([arrays.shape[1]]).regions) // WORD_BYTES
        at_once = max(1, min(MOST_AT_ONCE, WORDS_AT_ONCE[self.gpu.device.type] // max(1, words)))
        for first in range(0, count, at_once):
            rows = slice(first, first + at_once)
            self._run_together(arrays[rows], Outcomes._make(field[rows] for field in outcomes))
        return outcomes

    def _run_together(self, arrays: NDArray[Any], outcomes: Outcomes) -> None:
        batch = BatchedExecution(self.program, arrays)
        groups, alone = [_Group(np.arange(len(arrays)))], []
        while groups:
            whole = groups.pop()
            batch.advance(whole.runs)
            for runs, pause, notes in _alike(batch, whole.runs):
                commands = decoded(notes, len(self._first))
                group = replace(whole, runs=runs, pending=whole.pending + (commands or ()))
                if pause == Pause.ALONE or commands is None or not can_serve(batch, group.pending):
                    alone += runs.tolist()
                elif pause != Pause.HALT:
                    if pause == Pause.SYNC:
                        outcomes.multiply_adds[runs] += sum(map(multiply_adds, group.pending))
                        self._sync(batch, group)
                    groups.append(group)
        outcomes.results[:], outcomes.steps[:] = batch.runs.registers[:, 0], batch.runs.status["steps"]
        outcomes.scratch[:] = np.asarray(batch.bytes_at(batch.layout.scratch))
        for run in sorted(alone):
            computer = Computer(self.program, [arrays[run]], [self.gpu])
            outcomes.results[run], _, outcomes.steps[run] = computer.run()
            outcomes.scratch[run] = np.frombuffer(computer.bus.read(*computer.layout.scratch), np.uint8)
            outcomes.multiply_adds[run] = self.gpu.multiply_adds

    def _sync(self, batch: BatchedExecution, group: _Group) -> None:
        rows = slice(None) if len(group.runs) == len(batch.runs.ram) else group.runs
        older = group.written  # which other groups may share
        for command in group.pending:
            inputs = [group.read(span, self._first) for span in command.inputs]
            if inputs and command.output:
                last = group.written[-1] if group.written is not older else None
                spare = last is not None and last.cells == command.output.cells == command.inputs[0].cells
                spare &= all(other is not inputs[0] for other in inputs[1:])
                group.write(command.output, compute_batch(command, *inputs, spare=spare))
            elif command.block.size and (ram := batch.bytes_at(command.block)) is not None:
                block = ram.view(ON_THE_BUS[command.flags])
                if command.output:  # LOAD
                    group.write(command.output, torch.from_numpy(block[rows].astype(np.float32)).to(self.gpu.device))
                else:
                    block[rows] = stored(inputs[0].reshape(-1, prod(command.inputs[0].shape)), command.flags)
        group.pending = ()


def _alike(batch: BatchedExecution, runs: NDArray[np.int64]) -> Iterator[tuple[NDArray[np.int64], int, bytes]]:
    """The runs, parted by how their turn ended and what they issued in it."""
    state = batch.runs
    while len(runs):
        pause, noted = state.pauses[runs[0]], state.noted[runs[0]]
        notes = state.notes[runs, :noted]
        same = (state.pauses[runs] == pause) & (state.noted[runs] == noted) & (notes == notes[0]).all((1, 2))
        yield runs[same], pause, notes[0].tobytes()
        runs = runs[~same]


@lru_cache(maxsize=256)
def decoded(notes: bytes, memory_words: int) -> tuple[Command, ...] | None:
    """The commands, unless the GPU would refuse one."""

    def command(note: list[int]) -> Command:
        return decode(note[:COMMAND_WORDS], lambda _, words: note[COMMAND_WORDS:][:words], memory_words)

    try:
        return tuple(map(command, np.frombuffer(notes, np.uint32).reshape(-1, NOTE_WORDS).tolist()))
    except DeviceError:
        return None


def can_serve(batch: BatchedExecution, commands: tuple[Command, ...]) -> bool:
    """Whether these commands fit the queue, and move only aligned blocks of RAM."""
    return len(commands) <= MAX_PENDING and all(
        batch.bytes_at(command.block) is not None and (command.flags == BYTES or not command.block.start % WORD_BYTES)
        for command in commands
        if command.block.size
    )
