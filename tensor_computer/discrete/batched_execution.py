"""Many runs of one program that take turns on a processor, each as far as its next GPU_SYNC.

The commands that a run issues are only noted, so that a GPU can then serve all of the runs at once.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import Core, Stop, access_fault, entry_point, loop
from tensor_computer.discrete.machine import STEPS_PER_CALL, Machine
from tensor_computer.discrete.words import signed
from tensor_computer.isa.gpu import BLOCK_WORDS, COMMAND_WORDS
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from train_harness.kernel import inlined, kernel

NOTE_WORDS = COMMAND_WORDS + max(BLOCK_WORDS.values())  # a command, then its parameter block
NOTES = 32
BLOCK_LENGTHS = np.array([{int(op): words for op, words in BLOCK_WORDS.items()}.get(code, 0) for code in range(256)])


class Pause(IntEnum):
    """Why a run gave up its turn."""

    HALT = 0
    SYNC = 1
    FULL = 2  # there is no room to note another command
    ALONE = 3  # it faulted, reached another device or ran long, so it needs a whole computer


class Runs(NamedTuple):
    """The state of every run."""

    regions: NDArray[np.int64]  # (regions, 3): the first word in RAM, the first in `ram`, and how many
    ram: NDArray[np.int32]  # (runs, words): the mapped regions, end to end
    registers: NDArray[np.int64]
    status: NDArray[Any]
    notes: NDArray[np.uint32]  # (runs, NOTES, NOTE_WORDS), of the last turn
    noted: NDArray[np.int64]
    pauses: NDArray[np.int64]


class BatchedExecution:
    """A run for each row of `arrays`, which is the program's one argument."""

    def __init__(self, program: Program, arrays: NDArray[Any]) -> None:
        count, machine = len(arrays), Machine(program, [arrays[0]])
        self.core, self.layout = machine.core, machine.layout
        starts, sizes = np.array(self.layout.regions).T
        lengths = -(-sizes // WORD_BYTES)
        regions = np.column_stack([starts // WORD_BYTES, lengths.cumsum() - lengths, lengths])
        ram = np.empty((count, lengths.sum()), np.int32)
        for start, place, length in regions[:-1]:
            ram[:, place : place + length] = self.core.words[start : start + length]
        ram[:, regions[-1, 1] :] = arrays
        registers, status = np.tile(self.core.registers, (count, 1)), np.tile(self.core.status, count)
        notes = np.empty((count, NOTES, NOTE_WORDS), np.uint32)
        self.runs = Runs(regions, ram, registers, status, notes, *np.zeros((2, count), np.int64))

    def advance(self, which: NDArray[np.int64]) -> None:
        """Give each of these runs a turn."""
        arguments = self.core, self.runs, which, STEPS_PER_CALL // len(self.runs.ram)
        entry_point(_advance, *arguments)(*arguments)

    def bytes_at(self, block: Region) -> NDArray[np.uint8] | None:
        """A view of a block in every run's RAM, if it lies within one region."""
        for region, (_, place, _) in zip(self.layout.regions, self.runs.regions.tolist(), strict=True):
            if region.start <= block.start and block.end <= region.end:
                first = WORD_BYTES * place + block.start - region.start
                return self.runs.ram.view(np.uint8)[:, first : first + block.size]
        return None


@inlined
def _copy(source: Any, target: Any, length: int) -> None:
    for index in range(length):
        target[index] = source[index]


@inlined
def _swap(core: Core, runs: Runs, run: int, inward: bool) -> None:
    for region in range(len(runs.regions)):
        inside, outside = core.words[runs.regions[region, 0] :], runs.ram[run][runs.regions[region, 1] :]
        _copy(outside if inward else inside, inside if inward else outside, runs.regions[region, 2])
    if inward:
        _copy(runs.registers[run], core.registers, len(core.registers))
        core.status[0] = runs.status[run]
    else:
        _copy(core.registers, runs.registers[run], len(core.registers))
        runs.status[run] = core.status[0]


@inlined
def _fetch(core: Core, address: int, words: int, target: NDArray[np.uint32]) -> bool:
    if address % WORD_BYTES or access_fault(core, address, WORD_BYTES):
        return False
    if access_fault(core, address + WORD_BYTES * (words - 1), WORD_BYTES):
        return False
    _copy(core.words[address // WORD_BYTES :], target, words)
    return True


@inlined
def _note(core: Core, address: int, extra: int, note: NDArray[np.uint32]) -> bool:
    for index in range(NOTE_WORDS):
        note[index] = 0
    if not _fetch(core, address & MASK, COMMAND_WORDS, note):
        return False
    params = (signed(note[COMMAND_WORDS - 1]) + extra) & MASK
    note[COMMAND_WORDS - 1] = params
    length = BLOCK_LENGTHS[note[0] & 0xFF]
    return length == 0 or _fetch(core, params, length, note[COMMAND_WORDS:])


@inlined
def _turn(core: Core, runs: Runs, run: int, max_steps: int) -> int:
    status = core.status[0]
    runs.noted[run] = 0
    while True:
        stop = loop(core, None, max(0, max_steps - status.steps))
        if stop != Stop.DEVICE:
            return Pause.HALT.value if stop == Stop.HALT else Pause.ALONE.value
        instruction = core.code[status.pc]
        if instruction.op == Op.GPU_CMD:
            if runs.noted[run] == NOTES:
                return Pause.FULL.value
            address, extra = core.registers[instruction.a], core.registers[instruction.b]
            if not _note(core, address, extra, runs.notes[run][runs.noted[run]]):
                return Pause.ALONE.value
            runs.noted[run] += 1
        elif instruction.op != Op.GPU_SYNC:
            return Pause.ALONE.value
        status.pc += 1
        status.steps += 1
        if instruction.op == Op.GPU_SYNC:
            return Pause.SYNC.value


@kernel
def _advance(core: Core, runs: Runs, which: NDArray[np.int64], max_steps: int) -> None:
    for run in which:
        _swap(core, runs, run, True)
        runs.pauses[run] = _turn(core, runs, run, max_steps)
        _swap(core, runs, run, False)
