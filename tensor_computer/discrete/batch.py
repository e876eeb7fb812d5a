"""One program on many argument lists, in one compiled loop."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import interpreter
from tensor_computer.discrete.interpreter import Core, Stop
from tensor_computer.discrete.machine import STEPS_PER_CALL, Machine
from tensor_computer.isa.calling import Value
from tensor_computer.isa.memory_map import SEGMENT_BITS
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, WORD_BYTES
from train_harness.kernel import inlined, kernel

FIRST_STEPS = 20_000  # a caller that stops at the first failure should not wait for many runs


class Inputs(NamedTuple):
    """The arguments of every run, as the kernel reads them."""

    registers: NDArray[np.int64]  # (runs, registers): words and lengths; addresses are filled in for each program
    bases: NDArray[np.int64]  # the registers that hold the arrays' addresses
    words: NDArray[np.int32]  # every run's arrays, end to end
    offsets: NDArray[np.int64]  # (runs + 1,): where each run's arrays start in `words`
    budgets: NDArray[np.int64]


class Outcomes(NamedTuple):
    """What each run left. `words` is laid out as the inputs' are."""

    halted: NDArray[np.bool_]  # False after a fault, a request to a device, or the last step of the budget
    results: NDArray[np.int64]
    steps: NDArray[np.int64]
    words: NDArray[np.int32]


class Batch:
    """Argument lists of one shape, in signed words, each with its step budget. They are packed only once."""

    def __init__(self, arguments: Sequence[Sequence[Value]], budgets: Sequence[int]) -> None:
        columns: list[Sequence[int]] = []
        bases, self._longest = [], list[Any]()
        for column in zip(*arguments, strict=True):
            if isinstance(column[0], list):
                bases.append(len(columns))
                columns += [0] * len(column), [*map(len, column)]
            else:
                columns.append(column)
            self._longest.append(max(column, key=len) if isinstance(column[0], list) else 0)
        registers = np.array(columns, np.int64).reshape(len(columns), len(arguments)).T.copy()
        offsets = np.concatenate([[0], registers[:, [base + 1 for base in bases]].sum(axis=1).cumsum()])
        words = flattened([value for row in arguments for value in row if isinstance(value, list)] if bases else [])
        self.inputs = Inputs(registers, np.array(bases, np.int64), words, offsets, np.array(budgets, np.int64))

    def run(self, program: Program) -> Iterator[tuple[Outcomes, slice]]:
        """The outcomes, again and again, each time with the runs that have just been added to them."""
        count, first, steps = len(self.inputs.budgets), 0, FIRST_STEPS
        if not count:
            return
        machine = Machine(program, self._longest)
        outcomes = Outcomes(
            np.zeros(count, bool), np.zeros(count, np.int64), np.zeros(count, np.int64), self.inputs.words.copy()
        )
        regions = np.array(machine.layout.regions[:3], np.int64)
        start = machine.core.registers.copy(), machine.core.bytes[: regions.sum(axis=1).max()].copy(), regions
        while first < count:
            last = run_some(machine.core, start, self.inputs, outcomes, first, steps)
            yield outcomes, slice(first, last)
            first, steps = last, min(4 * steps, STEPS_PER_CALL)

    def arrays(self, outcomes: Outcomes, run: int) -> tuple[list[int], ...]:
        """The final contents of one run's arrays."""
        ends = self.inputs.offsets[run] + np.cumsum([0, *self.inputs.registers[run, self.inputs.bases + 1]])
        return tuple(outcomes.words[first:last].tolist() for first, last in pairwise(ends))


def flattened(arrays: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    """Arrays of words, end to end."""
    return np.fromiter(chain.from_iterable(arrays), np.int32, sum(map(len, arrays)))


@inlined
def copy_span(source: NDArray[Any], start: int, destination: NDArray[Any], place: int, count: int) -> None:
    """Copy elements between arrays of one type."""
    for at in range(count):
        destination[np.uint64(place + at)] = source[np.uint64(start + at)]


@kernel
def run_some(core: Core, start: Any, inputs: Inputs, outcomes: Outcomes, run: int, steps: int) -> int:
    """Make the runs from `run` on, until they have taken this many steps. Return the first that is still to make."""
    registers, ram, regions = start
    status = core.status[0]
    while run < len(inputs.budgets) and steps > 0:
        for region in range(len(regions)):
            copy_span(ram, regions[region, 0], core.bytes, regions[region, 0], regions[region, 1])
        copy_span(registers, 0, core.registers, 0, len(registers))
        copy_span(inputs.registers[run], 0, core.registers, 0, inputs.registers.shape[1])
        offset = inputs.offsets[run]
        for base in inputs.bases:
            address, length = registers[base], inputs.registers[run, base + 1]
            core.registers[base] = address
            for segment in range(
                address >> SEGMENT_BITS, ((address + WORD_BYTES * registers[base + 1]) >> SEGMENT_BITS) + 1
            ):
                core.ends[segment] = address + WORD_BYTES * length
            copy_span(inputs.words, offset, core.words, address // WORD_BYTES, length)
            offset += length
        status.pc, status.steps, status.exact, status.carry = 0, 0, CLEAR_EXACT, CLEAR_CARRY
        outcomes.halted[run] = interpreter.run(core, inputs.budgets[run]) == Stop.HALT.value
        outcomes.results[run], outcomes.steps[run] = core.registers[0], status.steps
        offset = inputs.offsets[run]
        for base in inputs.bases:
            copy_span(
                core.words, registers[base] // WORD_BYTES, outcomes.words, offset, inputs.registers[run, base + 1]
            )
            offset += inputs.registers[run, base + 1]
        run, steps = run + 1, steps - status.steps - 1
    return run
