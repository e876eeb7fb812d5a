"""Playing episodes: for their returns, and to explore."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.control.critic import Outcomes
from tensor_computer.agents.control.environments import FRESH_EPISODES
from tensor_computer.agents.control.player import Player
from train_harness.errors import UserError


class Experience(NamedTuple):
    """What was seen at each step, as (steps, words), and what came of it."""

    words: NDArray[np.int32]
    outcomes: Outcomes


def play(environment: Any, policy: Callable[[Any], int], seed: int, repeats: int | None = None) -> tuple[float, int]:
    """An episode's return and steps. It is given up once an observation has come `repeats` times with no reward."""
    observation, _ = environment.reset(seed=seed)
    total, steps, seen = 0.0, 0, dict[bytes, int]()
    while True:
        observation, reward, ended, cut, _ = environment.step(policy(observation))
        total, steps = total + reward, steps + 1
        if reward:
            seen.clear()
        elif repeats:
            key = np.asarray(observation).tobytes()
            seen[key] = seen.get(key, 0) + 1
            cut = cut or seen[key] == repeats
        if ended or cut:
            return _finite(total), steps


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
