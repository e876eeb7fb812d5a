"""Policies deciding on the exact machine, quickly enough that the environment is what takes the time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import Encoding, encode
from tensor_computer.discrete.interpreter import Core, entry_point, loop
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.program import Program
from train_harness.kernel import inlined, kernel


@inlined
def _step(core: Core, address: int) -> int:
    core.status[0].pc, core.registers[0] = 0, address
    loop(core, None, -1)
    return core.registers[0]


@kernel
def _decide(core: Core, address: int, observations: NDArray[np.int32], actions: NDArray[np.int64]) -> None:
    words = core.words[address >> 2 :]
    for number in range(len(observations)):
        for place in range(observations.shape[1]):
            words[np.uint64(place)] = observations[number, place]
        actions[number] = _step(core, address)


@kernel
def observe(observation: NDArray[Any], scale: int, words: NDArray[np.int32]) -> None:
    """Write an observation as words."""
    encode(observation, scale, words)


class Player:
    """Runs a policy's function, which must neither fault nor loop. `words` is the observation that it last saw."""

    def __init__(self, program: Program, encoding: Encoding) -> None:
        machine = Machine(program, [np.zeros(encoding.size + 1, np.int32)])
        (region,) = machine.layout.arrays
        self._core, self._address, self._scale = machine.core, region.start, encoding.scale
        self._array = machine.words(region)
        self.words, self._action = self._array[:-1], np.zeros(1, np.int64)
        self._in_place = np.zeros((1, 0), np.int32)
        self._run = entry_point(_decide, self._core, self._address, self._in_place, self._action)

    def reset(self) -> None:
        """Clear the memory, as an episode begins."""
        self._array[-1] = 0

    def __call__(self, observation: Any) -> int:
        """The action, counted from 0."""
        observe(np.asarray(observation), self._scale, self.words)
        self._run(self._core, self._address, self._in_place, self._action)
        return self._action.item()

    def decide(self, observations: NDArray[np.int32]) -> NDArray[np.int64]:
        """The actions for (steps, words), taken as one episode."""
        actions = np.zeros(len(observations), np.int64)
        self.reset()
        self._run(self._core, self._address, np.ascontiguousarray(observations), actions)
        return actions
