"""Tuning a sketch's weights by CMA-ES, which starts again on the next kind of sketch whenever it stalls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.control.episodes import Episodes
from tensor_computer.agents.control.sketches import KINDS, Sketch
from tensor_computer.language.tree import Tree

SPREAD, POPULATION = 1.0, 16  # the first size of a sum, and the members of a generation beyond one for each weight
DECAY = 0.25  # how much small weights count beside returns in a ranking, so that continuous actions do not saturate
WEIGHTS = 40  # a sketch with more than this waits until the linear one has stalled more often
FEWEST_STEPS, FIRST_LIMIT = 100, 400  # for each member of a generation, and for an episode of its, at an effort of 1
PATIENCE, GAIN, GROWTH = 3, 0.01, 1.5  # each check without this share of gain raises the effort, and so many stall it
CHECK_TRIALS = range(1 << 20, (1 << 20) + 2)
SAMPLED, NEIGHBOURS = 1000, 5  # observations that terms and novelty are measured on, and the nearest that count
RESOLUTIONS = (2, 4, 8, 16, 32)


class Tuner:
    """`state` holds each generation's ranking, from which CMA-ES is brought back to where it was."""

    finder, finished = "tuning", False

    def __init__(self, episodes: Episodes, statements: int) -> None:
        self.episodes, self.statements, (words, outcomes) = episodes, statements, episodes.survey
        self._length = len(words) / (outcomes.ended | (outcomes.actions < 0)).sum()  # of a random episode
        self.state: dict[str, Any] = {"starts": 0, "stalled": True, "ends": words[:0, :SAMPLED]}

    def propose(self, best: Tree) -> list[Tree]:
        """Play a generation. After every few, check the mean and offer it."""
        state = self.state
        if state["stalled"]:
            self._start(best)
        members = [self._search.ask() for _ in range(self._search.population_size)]
        state["rankings"].append(self._ranking(members))
        self._tell(members, state["rankings"][-1])
        if len(state["rankings"]) % (3 + self._search.dim // 10):
            return []
        tree = self._sketch.tree(self._search.mean)
        if (score := float(np.mean(self.episodes.score([tree], CHECK_TRIALS)))) > state["bar"]:
            state.update(bar=score + GAIN * abs(score), failures=0)
        else:  # a ranking on few episodes favours the lucky over the steady
            state.update(effort=state["effort"] * GROWTH, failures=state["failures"] + 1)
        state["stalled"] = state["failures"] >= PATIENCE + state["starts"] // len(KINDS)
        return [tree]

    def coarser(self) -> list[Tree]:
        """The last proposal with fewer digits and terms."""
        return [self._sketch.tree(self._search.mean, resolution) for resolution in RESOLUTIONS]

    def state_dict(self) -> dict[str, Any]:
        """Arrays and plain values."""
        return self.state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.state = state
        if not state["stalled"]:
            self._replay()

    def _start(self, best: Tree) -> None:
        state, episodes, random = self.state, self.episodes, self.episodes.random
        later = [episodes.follow(best, [0.1], len(episodes.survey.words)).words] if state["starts"] else []
        state["words"] = random.permutation(np.concatenate([episodes.survey.words, *later]))[:SAMPLED]
        state.update(starts=state["starts"] + 1, seed=episodes.new_seeds(1)[0], rankings=[])
        state.update(stalled=False, effort=1.0, bar=-np.inf)
        self._replay()

    def _replay(self) -> None:
        from cmaes import CMA  # it imports much of SciPy

        cycle, kind = divmod(self.state["starts"] - 1, len(KINDS))
        words, seed = self.state["words"], self.state["seed"]
        self._sketch = Sketch(KINDS[kind], self.episodes, words, self.statements, seed)
        if kind and np.prod(self._sketch.shape) > WEIGHTS * (1 + cycle):
            self._sketch = Sketch(KINDS[0], self.episodes, words, self.statements, seed)
        sums, terms = self._sketch.shape
        size = POPULATION + min(sums * terms, WEIGHTS)
        self._search = CMA(np.zeros(sums * terms), SPREAD / terms**0.5, seed=seed, population_size=size)
        for ranking in self.state["rankings"]:
            self._tell([self._search.ask() for _ in ranking], ranking)

    def _tell(self, members: Sequence[NDArray[Any]], ranking: Sequence[int]) -> None:
        self._search.tell([(members[at], rank) for rank, at in enumerate(ranking)])

    def _ranking(self, members: Sequence[NDArray[Any]]) -> list[int]:
        """Best first. All meet the same new episodes, and then the better half meets as many more.

        Where returns tie, the member whose episode ended further from all earlier ends comes first: novelty search.
        """
        state, episodes = self.state, self.episodes
        players = [episodes.player(self._sketch.tree(member)) for member in members]
        totals, ranking = np.zeros(len(members)), [*range(len(members))]
        limit = int(state["effort"] * max(FIRST_LIMIT, 2 * self._length))
        for stage in range(2):
            alive, before = ranking[: len(members) >> stage], episodes.spent
            for played, seed in enumerate(episodes.new_seeds(SAMPLED), 1):
                totals[alive] += [episodes.play(players[at], seed, limit) for at in alive]
                if min(played, (episodes.spent - before) / len(alive) / FEWEST_STEPS + 0.5) >= int(state["effort"]):
                    break
            if not stage:
                ends = np.array([player.words[:SAMPLED] for player in players])
                state["ends"], units = np.concatenate([ends, state["ends"]])[:SAMPLED], state["words"].std(axis=0) + 1
                distances = [np.linalg.norm((state["ends"] - 1.0 * end) / units[:SAMPLED], axis=1) for end in ends]
                novelty = np.sort(distances, axis=1)[:, : NEIGHBOURS + 1].sum(axis=1)
            ranking[: len(alive)] = sorted(alive, key=lambda at: (-totals[at], -novelty[at]))
        sizes = np.linalg.norm(members, axis=1)[ranking].argsort().argsort() * (self._sketch.actions.space == "Box")
        return [ranking[at] for at in np.argsort(np.arange(len(ranking)) + DECAY * sizes, kind="stable")]
