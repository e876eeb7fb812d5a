"""Playing episodes: for their returns, and to explore."""

import math
import pickle
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.control.critic import Outcomes
from tensor_computer.agents.control.environments import FRESH_EPISODES, names_in
from tensor_computer.agents.control.player import Player
from tensor_computer.agents.control.programs import compiled
from tensor_computer.agents.control.readings import Readings
from tensor_computer.agents.control.task import GymTask
from tensor_computer.language.tree import Tree
from train_harness.errors import UserError

Watch: TypeAlias = Callable[[Any], object]  # is given each observation

MOST_VISITS_IN_A_CYCLE = 4  # to one step, in a cycle that is noticed
TRIAL_EPISODES, TRIAL_STEPS = 8, 2000  # a trial is this many episodes, or as many as it takes to pass these steps
MOST_WORDS = 1 << 25  # in a round's observations


class Experience(NamedTuple):
    """What was seen and remembered at each step, as (steps, words), and what came of it."""

    words: NDArray[np.int32]
    outcomes: Outcomes


class Episodes:
    """One environment, and what policies can read of it. `spent` counts every step that it takes."""

    ceiling: float | None = None  # for a race: none, since a goal is judged on other episodes

    def __init__(self, task: GymTask, name: str, random: Generator) -> None:
        self.task, self.random, self.spent = task, random, 0
        self._updater: Player | None = None
        self.environment, self.encoding = task.open(name)
        self._first_trial, size, actions = self.new_seeds(1)[0], self.encoding.size, self.encoding.actions
        self.round_steps = max(1, min(task.exploring, MOST_WORDS // size))
        self.survey = self.explore(lambda _: actions.low, [1.0], 1 + 2 * self.round_steps // 5)
        if task.labels and not len(task.labels) == len({*task.labels}) == size:
            raise UserError(f"task.labels: give {size} different names, one for each observed number.")
        seen, done = names_in(self.environment)
        named = actions.counts[0] if actions.space == "Discrete" else len(actions.low)  # its values, or its numbers
        self.action_names = done if len(done) == named else []
        self.readings = Readings(self.encoding, self.survey.words, task.labels or (seen if len(seen) == size else ()))

    def remember(self, update: Tree) -> None:
        """Have policies keep this in their memory, in place of the previous action."""
        self.readings.remember(update)
        self._updater = self.player(update)

    def player(self, tree: Tree) -> Player:
        """A policy on the exact machine."""
        return Player(compiled(tree, self.readings), self.encoding.size, len(self.encoding.actions.low))

    def choices(self, tree: Tree, words: NDArray[np.int32]) -> NDArray[np.int64]:
        """For each row of words, the position of a policy's action among all the discrete actions."""
        return np.ravel_multi_index(tuple(self.player(tree).decide(words).T), self.encoding.actions.counts)

    def new_seeds(self, count: int) -> range:
        """Seeds for episodes that have not been played."""
        return range(first := int(self.random.integers(FRESH_EPISODES.start // 2)), first + count)

    def play(self, player: Player, seed: int, limit: int = 0) -> float:
        """An episode's return, or that of its first `limit` steps. The player keeps the last words that it saw.

        It is given up once it has gone round one cycle `task.repeats` times with no reward, unless the environment's
        steps draw random numbers, and so may yet lead out of the cycle.
        """
        environment, words, repeats = self.environment, player.words, self.task.repeats
        (observation, _), words[-1] = environment.reset(seed=seed), 0
        write, decoded, generator = self.encoding.write, self.encoding.actions.decoded, _generator_state(environment)
        total, steps, trace = 0.0, 0, _Trace()
        while True:
            write(observation, words)
            observation, reward, ended, cut, _ = environment.step(decoded(player.step()))
            total, steps = total + float(reward), steps + 1
            if reward:
                trace = _Trace()
            elif repeats and trace.cycles(words.tobytes(), repeats):
                cut, repeats = cut or _generator_state(environment) == generator, None
            if ended or cut or steps == limit:
                self.spent += steps
                return _finite(total)

    def score(self, rows: Sequence[Tree], trials: range) -> list[list[float]]:
        """The mean return of each trial's episodes, which are the same for every policy."""
        return [[self._trial(player, trial) for trial in trials] for player in map(self.player, rows)]

    def explore(
        self,
        choose: Callable[[NDArray[np.int32]], Sequence[int]],
        chances: Sequence[float],
        steps: int,
        watch: Watch | None = None,
    ) -> Experience:
        """Play `steps` steps for each chance that an action is random. `watch` sees the observation of each row."""
        actions, words = self.encoding.actions, np.zeros(self.encoding.size + 1, np.int32)
        rows, outcomes, (low, high) = [], [], np.transpose(actions.bounds)
        numbers = {choice: at for at, choice in enumerate(np.ndindex(actions.counts))}

        def see(observation: Any) -> None:
            self.encoding.write(observation, words)
            rows.append(words.copy())
            if watch:
                watch(observation)

        for chance in chances:
            drawn, over = self.random.integers(low, high + 1, (steps, len(low))).tolist(), True
            for step, is_random in enumerate((self.random.random(steps) < chance).tolist()):
                if over:
                    (observation, _), words[-1] = self.environment.reset(seed=self.new_seeds(1)[0]), 0
                see(observation)
                action = drawn[step] if is_random else choose(words)
                observation, reward, ended, cut, _ = self.environment.step(actions.decoded(action))
                outcomes.append((numbers.get(tuple(action), 0), _finite(reward), bool(ended)))
                words[-1] = self._updater.decide(words[None]).item() if self._updater else action[0]
                over = ended or cut or step == steps - 1
                if over and not ended:
                    see(observation)
                    outcomes.append((-1, 0.0, False))
            self.spent += steps
        return Experience(np.array(rows), Outcomes(*map(np.array, zip(*outcomes, strict=True))))

    def follow(self, tree: Tree, chances: Sequence[float], steps: int, watch: Watch | None = None) -> Experience:
        """Explore around a policy."""
        player = self.player(tree)
        return self.explore(lambda words: player.decide(words[None]).tolist()[0], chances, steps, watch)

    def _trial(self, player: Player, trial: int) -> float:
        returns, before = list[float](), self.spent
        while len(returns) < TRIAL_EPISODES and self.spent - before < TRIAL_STEPS:
            returns.append(self.play(player, self._first_trial + TRIAL_EPISODES * trial + len(returns)))
        return sum(returns) / len(returns)


def mean_and_error(returns: Sequence[float]) -> tuple[float, float]:
    """The mean and its standard error, which one return leaves unknown."""
    error = np.std(returns, ddof=1) / len(returns) ** 0.5 if len(returns) > 1 else math.inf
    return math.fsum(returns) / len(returns), float(error)


def play(environment: Any, policy: Callable[[Any], Any], seed: int) -> tuple[float, int]:
    """A whole episode's return and steps."""
    (observation, _), total, steps, ended, cut = environment.reset(seed=seed), 0.0, 0, False, False
    while not (ended or cut):
        observation, reward, ended, cut, _ = environment.step(policy(observation))
        total, steps = total + float(reward), steps + 1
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


def _finite(reward: float) -> float:
    if not math.isfinite(reward):
        raise UserError(f"The environment gave a reward of {reward}. Rewards must be finite.")
    return float(reward)
