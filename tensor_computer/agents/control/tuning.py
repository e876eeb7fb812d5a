"""Tuning a sketch's weights by CMA-ES, which starts again on the next kind of sketch whenever it stalls."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.player import Player
from tensor_computer.agents.control.sketches import KINDS, Sketch
from tensor_computer.language.tree import Tree

SPREAD, POPULATION = 1.0, 16  # the first size of a sum, and the members of a generation beyond one for each weight
DECAY = 0.25  # how much small weights count beside returns in a ranking, so that continuous actions do not saturate
WEIGHTS = 40  # a sketch with more than this waits until the linear one has stalled more often
FEWEST_STEPS, FIRST_LIMIT = 100, 400  # for each member of a generation, and for an episode of its, at an effort of 1
ENDLESS_LIMIT = 200  # where only a time limit ends random episodes, so that their length says nothing of the task
PATIENCE, GAIN, GROWTH = 3, 0.01, 1.5  # each check without this share of gain raises the effort, and so many stall it
CHECK_TRIALS = range(1 << 20, (1 << 20) + 2)
SAMPLED, NEIGHBOURS = 1000, 5  # observations that terms and novelty are measured on, and the nearest that count
RESOLUTIONS = (2, 4, 8, 16, 32)


@dataclass
class Restart:
    """One run of CMA-ES. Its seed and its generations' rankings bring it back to where it was."""

    number: int
    seed: int
    words: NDArray[np.int32]  # observations, (SAMPLED, words)
    rankings: list[list[int]] = field(default_factory=list)
    effort: float = 1.0  # scales the episodes that a member plays, and their length
    score_to_beat: float = -math.inf
    failures: int = 0  # checks since the last gain

    @property
    def stalled(self) -> bool:
        """Later restarts are more patient."""
        return self.failures >= PATIENCE + (self.number + 1) // len(KINDS)


class Tuner:
    """Proposes the mean of CMA-ES's distribution."""

    finder, finished = "tuning", False

    def __init__(self, episodes: Episodes, statements: int) -> None:
        self.episodes, self.statements, (words, outcomes) = episodes, statements, episodes.survey
        self.restart: Restart | None = None
        self.ends = words[:0, :SAMPLED]  # the last observations of recent members
        length = len(words) / (outcomes.ended | (outcomes.actions < 0)).sum()  # of a random episode
        self._limit = max(FIRST_LIMIT, 2 * length) if outcomes.ended.any() else ENDLESS_LIMIT

    def propose(self, best: Tree) -> list[Tree]:
        """Play a generation. After every few, check the mean and offer it."""
        restart = self.restart if self.restart and not self.restart.stalled else self._restarted(best)
        members = [self._search.ask() for _ in range(self._search.population_size)]
        restart.rankings.append(self._ranking(members, restart))
        self._tell(members, restart.rankings[-1])
        if len(restart.rankings) % (3 + self._search.dim // 10):
            return []
        tree = self._sketch.tree(self._search.mean)
        if (score := float(np.mean(self.episodes.score([tree], CHECK_TRIALS)))) > restart.score_to_beat:
            restart.score_to_beat, restart.failures = score + GAIN * abs(score), 0
        else:  # a ranking on few episodes favours the lucky over the steady
            restart.effort, restart.failures = restart.effort * GROWTH, restart.failures + 1
        return [tree]

    def coarser(self) -> list[Tree]:
        """The last proposal with fewer digits and terms."""
        return [self._sketch.tree(self._search.mean, resolution) for resolution in RESOLUTIONS]

    def state_dict(self) -> dict[str, Any]:
        """Arrays and plain values."""
        return {"ends": self.ends, "restart": asdict(self.restart) if self.restart else None}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.ends = state["ends"]
        if state["restart"]:
            self._replay(Restart(**state["restart"]))

    def _restarted(self, best: Tree) -> Restart:
        episodes, seen = self.episodes, self.episodes.survey.words
        if self.restart:
            seen = np.concatenate([seen, episodes.follow(best, [0.1], len(seen)).words])
        words = episodes.random.permutation(seen)[:SAMPLED]
        restart = Restart(self.restart.number + 1 if self.restart else 0, episodes.new_seeds(1)[0], words)
        self._replay(restart)
        return restart

    def _replay(self, restart: Restart) -> None:
        from cmaes import CMA  # it imports much of SciPy

        self.restart, (cycle, kind) = restart, divmod(restart.number, len(KINDS))
        self._sketch = Sketch(KINDS[kind], self.episodes, restart.words, self.statements, restart.seed)
        if kind and math.prod(self._sketch.shape) > WEIGHTS * (1 + cycle):
            self._sketch = Sketch(KINDS[0], self.episodes, restart.words, self.statements, restart.seed)
        sums, terms = self._sketch.shape
        size = POPULATION + min(sums * terms, WEIGHTS)
        self._search = CMA(np.zeros(sums * terms), SPREAD / terms**0.5, seed=restart.seed, population_size=size)
        for ranking in restart.rankings:
            self._tell([self._search.ask() for _ in ranking], ranking)

    def _tell(self, members: Sequence[NDArray[Any]], ranking: Sequence[int]) -> None:
        self._search.tell([(members[at], rank) for rank, at in enumerate(ranking)])

    def _ranking(self, members: Sequence[NDArray[Any]], restart: Restart) -> list[int]:
        """Best first. All meet the same new episodes, and then the better half meets as many more."""
        players = [self.episodes.player(self._sketch.tree(member)) for member in members]
        totals, novelty = self._totals(players, restart.effort), self._novelty(players, restart.words)
        ranking = sorted(range(len(members)), key=lambda at: (-totals[at], -novelty[at]))
        better = ranking[: len(members) // 2]
        totals[better] += self._totals([players[at] for at in better], restart.effort)
        ranking[: len(better)] = sorted(better, key=lambda at: (-totals[at], -novelty[at]))
        if self._sketch.actions.space != "Box":
            return ranking
        size_ranks = np.linalg.norm(members, axis=1)[ranking].argsort().argsort()
        return [ranking[at] for at in np.argsort(np.arange(len(ranking)) + DECAY * size_ranks, kind="stable")]

    def _totals(self, players: Sequence[Player], effort: float) -> NDArray[np.float64]:
        """Each one's returns on the same new episodes: one for each unit of effort, and more if they are short."""
        episodes, totals, before = self.episodes, np.zeros(len(players)), self.episodes.spent
        limit = int(effort * self._limit)
        for played, seed in enumerate(episodes.new_seeds(SAMPLED), 1):
            totals += [episodes.play(player, seed, limit) for player in players]
            steps = (episodes.spent - before) / len(players)
            if min(played, steps / FEWEST_STEPS + 0.5) >= int(effort):
                break
        return totals

    def _novelty(self, players: Sequence[Player], words: NDArray[np.int32]) -> NDArray[np.float64]:
        """How far from all earlier ends each one's episode ended. It breaks ties, as in novelty search."""
        ends, units = np.array([player.words[:SAMPLED] for player in players]), words.std(axis=0)[:SAMPLED] + 1
        self.ends = np.concatenate([ends, self.ends])[:SAMPLED]
        distances = [np.linalg.norm((self.ends - end) / units, axis=1) for end in ends.astype(float)]
        return np.asarray(np.sort(distances, axis=1)[:, : NEIGHBOURS + 1].sum(axis=1))
