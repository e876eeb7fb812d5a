"""Policies deciding on the exact machine, quickly enough that the environment is what takes the time."""

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.interpreter import Core, entry_point, loop
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.program import Program
from train_harness.kernel import kernel


@kernel
def _decide(core: Core, address: int, size: int, rows: NDArray[np.int32], results: NDArray[np.int32]) -> None:
    words, outputs = core.words[address >> 2 :], results.shape[1]
    for number in range(len(rows)):
        for place in range(rows.shape[1]):
            words[np.uint64(place)] = rows[number, place]
        core.status[0].pc, core.registers[0] = 0, address
        loop(core, None, -1)
        for place in range(outputs):
            results[number, place] = words[np.uint64(size + 1 + place)] if outputs > 1 else core.registers[0]


class Player:
    """Runs a function that neither faults nor loops forever. `words` is the observation's `size`, and the memory."""

    def __init__(self, program: Program, size: int, outputs: int) -> None:
        machine = Machine(program, [np.zeros(size + 1 + outputs, np.int32)])
        (region,) = machine.layout.arrays
        self.words = machine.words(region)[: size + 1]
        self._fixed, self._result = (machine.core, region.start, size), np.zeros((1, outputs), np.int32)
        self._in_place = (*self._fixed, np.zeros((1, 0), np.int32), self._result)
        self._run = entry_point(_decide, *self._in_place)

    def step(self) -> list[int]:
        """The results for `words` as they stand."""
        self._run(*self._in_place)
        return self._result.tolist()[0]

    def decide(self, rows: NDArray[np.int32]) -> NDArray[np.int32]:
        """(steps, words) to (steps, outputs)."""
        results = np.zeros((len(rows), self._result.size), np.int32)
        self._run(*self._fixed, np.ascontiguousarray(rows), results)
        return results
