"""Scores policies by their returns, and suggests rules from a critic's or a teacher's opinion of each action."""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.control.conditions import Conditions
from tensor_computer.agents.control.critic import Critic, Inputs
from tensor_computer.agents.control.episodes import Experience, explore, play
from tensor_computer.agents.control.player import Player
from tensor_computer.agents.control.programs import Programs
from tensor_computer.agents.control.readings import ACTION, MEMORY, Readings
from tensor_computer.agents.control.rules import Situations
from tensor_computer.agents.control.task import GymTask
from tensor_computer.isa.assembler import assemble
from tensor_computer.learn.racing.evaluator import Evaluator
from tensor_computer.statements.pseudocode import nested
from tensor_computer.statements.vocabulary import END, KIND, NO_ROW, Row, statements_in

TRIAL_EPISODES, TRIAL_STEPS = 8, 2000  # a trial is this many episodes, or as many as it takes to pass these steps
MOST_WORDS = 1 << 25  # in a round's observations
SITUATIONS, PROBES = 6000, 500  # steps that rules are fitted to, and that edits are ranked on
ADDED_RULES, FRESH_RULES = (0, 1, 2, 4), (1, 2, 4, 7, 11, 16)


class Episodes(Evaluator):
    """One environment. `spent` counts every step that it takes."""

    persistent = (MEMORY,)

    def __init__(self, task: GymTask, name: str, statements: int, seed: int) -> None:
        self.task, self.statements = task, statements
        self.environment, self.encoding = task.open(name)
        self.ceiling = task.goal_of(self.environment)
        self.suggester = "imitation" if task.teacher else "rl"
        random = np.random.default_rng(seed)
        self._first_episode = int(random.integers(1 << 30))
        survey = self._explore(Player(assemble("MOV R0, 0"), self.encoding), [1.0] * 2, random).words
        readings = Readings(self.encoding.shape, survey, task.labels)
        self.programs, self.conditions = Programs(self.encoding, readings, statements), Conditions(readings, survey)
        self.vocabulary = self.programs.vocabulary
        self.critic = Critic(len(self.conditions.all), self.encoding.actions, task.discount, random)
        self._probes = survey[:0]  # from the latest exploring, with what each action is worth there
        self._worth: NDArray[Any] = np.zeros((0, self.encoding.actions))

    def score(self, rows: Sequence[Row], trials: range) -> list[list[float]]:
        """The mean return of each trial's episodes."""
        return [[self._trial(player, trial) for trial in trials] for player in map(self._player, rows)]

    def suggest(self, parent: Row, random: Generator) -> list[Row]:
        """Explore with the parent. Then offer it with more rules, and new lists of rules; at first, each action."""
        words, outcomes = self._explore(self._player(parent), self.task.whims, random)
        answers = self.conditions.answers(words)
        drawn = np.sort(random.permutation(len(words))[:SITUATIONS])
        keys = np.array([hash(each.tobytes()) for each in words[drawn]])
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        order = np.argsort(firsts)  # hashes differ between processes, so they must not decide the order
        steps, counts = drawn[firsts[order]], counts[order]
        if self.task.teacher:
            values = self._taught(words[steps])
        else:
            inputs = Inputs.of(answers ^ self.conditions.usual[:, None])
            self.critic.learn(inputs, outcomes, self.task.sweeps, random)
            values = self.critic.values(inputs)[steps]
        probes = np.sort(random.permutation(len(steps))[:PROBES])
        self._probes, self._worth = words[steps[probes]], values[probes] * counts[probes, None]
        situations = Situations(answers[:, steps], counts, values)
        origins = (parent, ADDED_RULES), (self._thinned(parent), ADDED_RULES), (NO_ROW, FRESH_RULES)
        actions = range(0 if len(parent) else self.encoding.actions)
        return [self.vocabulary.row(("MOV", ACTION, action)) for action in actions] + [
            row
            for origin, counts in origins
            for row in self._with_rules(origin, situations, self._player(origin).decide(words[steps]), counts)
        ]

    def shortlist(self, parent: Row, rows: Sequence[Row]) -> list[int]:
        """The shortest row for each way of acting on the probes, by what its actions are worth."""
        shortest = {self._player(parent).decide(self._probes).tobytes(): (len(parent), -1, 0.0)}
        for position, row in enumerate(rows):
            actions = self._player(row).decide(self._probes)
            entry = len(row), position, self._worth_of(actions)
            shortest[actions.tobytes()] = min(entry, shortest.get(actions.tobytes(), entry))
        return [position for _, position, _ in sorted(shortest.values(), key=lambda entry: -entry[2]) if position >= 0]

    def state_dict(self) -> dict[str, Any]:
        """The critic."""
        return self.critic.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.critic.load_state_dict(state)

    def _player(self, row: Row) -> Player:
        return Player(self.programs.function(row), self.encoding)

    def _worth_of(self, actions: NDArray[np.int64]) -> float:
        return float(self._worth[np.arange(len(actions)), actions].sum())

    def _thinned(self, row: Row) -> Row:
        """The row without the third of its outermost branches that is worth least."""
        outermost = [slot for slot, (_, depth) in enumerate(nested(self.vocabulary, row)) if depth == 0]
        stops = [slot + 1 for slot in outermost if row[slot, KIND] == END]
        blocks = [range(start, stop) for start, stop in pairwise([0, *stops])]
        blocks.sort(key=lambda block: -self._worth_of(self._player(np.delete(row, block, 0)).decide(self._probes)))
        return np.delete(row, [slot for block in blocks[: (len(blocks) + 2) // 3] for slot in block], 0)

    def _trial(self, player: Player, trial: int) -> float:
        returns, before = list[float](), self.spent
        while len(returns) < TRIAL_EPISODES and self.spent - before < TRIAL_STEPS:
            player.reset()
            seed = self._first_episode + TRIAL_EPISODES * trial + len(returns)
            total, steps = play(self.environment, player, seed, self.task.repeats)
            returns.append(total)
            self.spent += steps
        return sum(returns) / len(returns)

    def _explore(self, player: Player, whims: Sequence[float], random: Generator) -> Experience:
        steps = max(1, min(self.task.exploring, MOST_WORDS // self.encoding.size) // len(self.task.whims))
        self.spent += steps * len(whims)
        return explore(self.environment, player, whims, steps, random)

    def _taught(self, words: NDArray[np.int32]) -> NDArray[np.float32]:
        """1 for the teacher's action, and 0 for the others."""
        space, encoding = self.environment.observation_space, self.encoding
        observations = (words / encoding.scale).astype(space.dtype).reshape(-1, *encoding.shape)
        actions = [self.task.taught(observation, encoding) for observation in observations]
        return np.eye(encoding.actions, dtype=np.float32)[actions]

    def _with_rules(self, row: Row, situations: Situations, actions: Any, counts: Sequence[int]) -> list[Row]:
        """The row with each of these numbers of rules, and with as many as there are or as fit."""
        names, rows = [form.name for form in self.programs.vocabulary.loads], [row]
        for rule in islice(situations.rules(actions), counts[-1]):
            longer = np.concatenate([rows[-1], self.vocabulary.row(*rule.statements(self.conditions, names))])
            if statements_in(longer) > self.statements:
                break
            rows.append(longer)
        return [rows[min(count, len(rows) - 1)] for count in counts]
