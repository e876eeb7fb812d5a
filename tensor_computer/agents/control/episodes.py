"""Playing episodes: for their returns, and to explore."""

import math
import pickle
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.control.critic import Outcomes
from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.player import Player
from train_harness.errors import UserError

MOST_VISITS_IN_A_CYCLE = 4  # to one step, in a cycle that is noticed


class Experience(NamedTuple):
    """What was seen at each step, as (steps, words), and what came of it."""

    words: NDArray[np.int32]
    outcomes: Outcomes


def play(environment: Any, policy: Callable[[Any], int], seed: int, repeats: int | None = None) -> tuple[float, int]:
    """An episode's return and steps.

    It is given up once it has gone round one cycle `repeats` times with no reward, unless the environment's steps draw
    random numbers, and so may yet lead out of the cycle.
    """
    observation, _ = environment.reset(seed=seed)
    generator = _generator_state(environment) if repeats else None
    total, steps, trace = 0.0, 0, _Trace()
    while True:
        action = policy(observation)
        observation, reward, ended, cut, _ = environment.step(action)
        total, steps = total + reward, steps + 1
        if reward:
            trace = _Trace()
        elif repeats and trace.cycles((action, np.asarray(observation).tobytes()), repeats):
            cut, repeats = cut or _generator_state(environment) == generator, None
        if ended or cut:
            return _finite(total), steps


class _Trace:
    """The steps since the last reward."""

    def __init__(self) -> None:
        self._steps: list[Hashable] = []
        self._visits: dict[Hashable, list[int]] = {}

    def cycles(self, step: Hashable, repeats: int) -> bool:
        """Add a step, and say whether the trace now ends in `repeats` rounds of one cycle."""
        steps, visits = self._steps, self._visits.setdefault(step, [])
        steps.append(step)
        visits.append(len(steps))
        if len(visits) < max(2, repeats):
            return False
        periods = (len(steps) - visit for visit in visits[-1 - MOST_VISITS_IN_A_CYCLE : -1])
        return any(steps[-period * repeats :] == steps[-period:] * repeats for period in periods)


def _generator_state(environment: Any) -> bytes:
    return pickle.dumps(environment.unwrapped.np_random)


def explore(environment: Any, player: Player, whims: Sequence[float], steps: int, random: Generator) -> Experience:
    """Play `steps` steps for each of `whims`, which is the chance that an action is random, not the player's."""
    words, outcomes = [], []
    for whim in whims:
        chosen = np.where(random.random(steps) < whim, random.integers(environment.action_space.n, size=steps), -1)
        over = True
        for step, action in enumerate(chosen.tolist(), 1):
            if over:
                observation, _ = environment.reset(seed=int(random.integers(FRESH_EPISODES.start)))
                player.reset()
            own = player(observation)
            action = own if action < 0 else action
            words.append(player.words.copy())
            observation, reward, ended, cut, _ = environment.step(action)
            outcomes.append((action, _finite(reward), bool(ended)))
            over = ended or cut or step == steps
            if over and not ended:
                player(observation)
                words.append(player.words.copy())
                outcomes.append((-1, 0.0, False))
    return Experience(np.array(words), Outcomes(*map(np.array, zip(*outcomes, strict=True))))


def _finite(reward: float) -> float:
    if not math.isfinite(reward):
        raise UserError(f"The environment gave a reward of {reward}. Rewards must be finite.")
    return float(reward)
