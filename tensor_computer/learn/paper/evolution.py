"""Population-based training: in each generation the worst members become copies of the best, with mutated settings.

The programs of the gradient phases are one population, and the chains of the search another.

A generation is a tenth of a round of gradients, or `rounds` rounds of search. Fitness is the hardened program's loss on
32 cases, or a chain's accuracy on 128 known cases that it did not start with. Numeric settings are scaled, and the
others are drawn again one time in four.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from train_harness.checks import check_between, check_whole

MOST_MEMBERS = 1024


@dataclass(frozen=True)
class Evolution:
    """The settings. conf/population/default.yaml describes each."""

    members: int = 16
    exploit: float = 0.2
    mutation: float = 0.25
    rounds: int = 4

    def __post_init__(self) -> None:
        check_whole(self, members=2, rounds=1)
        check_between(self, "members", most=MOST_MEMBERS)
        check_between(self, "exploit", most=0.5)
        check_between(self, "mutation", most=1)

    def replacements(self, fitness: Sequence[float], random: Generator) -> list[tuple[int, int]]:
        """Each of the least fit members, with one of the fittest to copy. None gives way to one that is no fitter."""
        ranked = np.lexsort((random.random(len(fitness)), np.array(fitness))).tolist()
        count = min(max(round(self.exploit * len(ranked)), self.exploit > 0), len(ranked) // 2)
        pairs = [(loser, ranked[-1 - random.integers(count)]) for loser in ranked[:count]]
        return [(loser, winner) for loser, winner in pairs if fitness[loser] < fitness[winner]]

    def factor(self, random: Generator) -> float:
        """What to multiply a copied setting by."""
        return float((1 + self.mutation) ** random.choice((-1.0, 1.0)))
