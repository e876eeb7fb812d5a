"""An environment as a device, so that an agent's program plays a whole episode on the machine."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tensor_computer.agents.control.encoding import Encoding
from tensor_computer.agents.control.programs import ACTION_PORT
from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.computer import Computer
from tensor_computer.isa.devices import peripheral_register
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES


class _EpisodeOverError(Exception):
    """Stops the machine."""


class World(Device):
    """An action is written to ACTION_PORT, word by word. The observation that follows replaces the program's array."""

    def __init__(self, environment: Any, encoding: Encoding, seed: int, watch: Callable[[Any], object]) -> None:
        self.environment, self.encoding, self.seed, self.watch = environment, encoding, seed, watch

    def attach(self, bus: Bus) -> None:
        """Begin the episode."""
        self._words = bus.core.words[bus.core.registers[0] // WORD_BYTES :]
        self.total, self._action = 0.0, list[int]()
        self._show(self.environment.reset(seed=self.seed)[0])
        bus.writers[peripheral_register(ACTION_PORT)] = self._act

    def _act(self, word: int) -> None:
        self._action.append(word)
        if len(self._action) < len(self.encoding.actions.low):
            return
        action, self._action = self.encoding.actions.decoded(self._action), []
        observation, reward, ended, cut, _ = self.environment.step(action)
        self.total += float(reward)
        self._show(observation)
        if ended or cut:
            raise _EpisodeOverError

    def _show(self, observation: Any) -> None:
        self.encoding.write(observation, self._words)
        self.watch(observation)


def play_on_machine(
    agent: Program,
    environment: Any,
    encoding: Encoding,
    seed: int,
    watch: Callable[[Any], object] = lambda _: None,
    devices: Sequence[Device] = (),
) -> float:
    """An episode's return. `watch` is called with each observation."""
    world = World(environment, encoding, seed, watch)
    with suppress(_EpisodeOverError):
        Computer(agent, [np.zeros(encoding.size + 1, np.int32)], [world, *devices]).run()
    return world.total
