"""A mixed population of chains. Each restarts, with newly drawn settings, when it has gone long without a gain."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from numpy.random import Generator

from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.scoring import WRONG_CASE, Cases
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.mcmc.walk import BEST, FIT
from tensor_computer.statements.vocabulary import Row, statements_in
from train_harness.randomness import generator_state, set_generator_state

if TYPE_CHECKING:
    from tensor_computer.learn.paper.evolution import Evolution

MOST_ARCHIVED = 256
GROWTH = 4  # statements
COSTS = ("temperature", "statement_cost")
KNOBS = ("cap", "reach", "more", "afresh", "looping", "branching", "nesting")
HIGHEST_COST = 64 * WRONG_CASE
REDRAWN = 0.25  # the chance that a mutation draws a listed setting again


class Population:
    """Chains that share nothing while they run, so that a seed fixes the outcome whatever the threads do."""

    def __init__(
        self, settings: Search, chains: int, new_chain: Callable[[], Chain], starts: Sequence[Row], random: Generator
    ):
        """The first of `starts` is where any restart may go back to; the rest are tried once each."""
        self.settings, self.random = settings, random
        self.origin, self.untried = starts[0], list(starts[:0:-1])
        self.archive: dict[bytes, tuple[int, Row]] = {}  # stalled chains' best programs, with the cases that they pass
        self.chains = [new_chain() for _ in range(chains)]
        self.restarts = 0
        for number in range(chains):
            self._restart(number)

    def collect(self) -> list[Row]:
        """After a round: the programs that fit every case. Chains that found one, or have stalled, start again."""
        found = [chain.row(FIT) for chain in self.chains if chain.fits]
        for number, chain in enumerate(self.chains):
            if chain.is_done:
                self._remember(chain)
                self._restart(number, chain.row(FIT) if chain.fits and self.random.random() < 0.5 else None)
        return found

    def evolve(self, evolution: "Evolution", fitness: Callable[[Row], float]) -> None:
        """End a generation: the least fit chains go on from the best programs of the fittest, with mutated settings."""
        rows = self.leaders()
        for loser, winner in evolution.replacements([*map(fitness, rows)], self.random):
            child, parent = self.chains[loser], self.chains[winner]
            self._draw_settings(child, rows[winner])
            kept = self.random.random(len(KNOBS) + 2) >= REDRAWN
            child.style = parent.style if kept[-1] else child.style
            child.rewards = parent.rewards if kept[-2] else child.rewards
            for name in compress(KNOBS, kept):
                child.state[name] = parent.state[name]
            for name in COSTS:
                child.state[name] = min(parent.state[name] * evolution.factor(self.random), HIGHEST_COST)
            child.begin(rows[winner])

    def use(self, cases: Cases) -> None:
        """Go on with more cases."""
        for chain in self.chains:
            chain.use(cases)

    def leaders(self) -> list[Row]:
        """Each chain's best program."""
        return [chain.row(BEST) for chain in self.chains]

    def figures(self) -> dict[str, float]:
        """The lowest loss of any chain, in wrong cases, and the chains' mean temperature."""
        loss = min(int(chain.state["loss"]) for chain in self.chains) / WRONG_CASE
        return {"search/loss": loss, "search/temperature": self.total("temperature") / WRONG_CASE / len(self.chains)}

    def total(self, counter: str) -> int:
        """One of the chains' counters, summed."""
        return sum(int(chain.state[counter]) for chain in self.chains)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        return {
            "walkers": [chain.state_dict() for chain in self.chains],
            "random": generator_state(self.random),
            "untried": self.untried,
            "elders": self.archive,
            "patience": [chain.patience for chain in self.chains],
            "restarts": self.restarts,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint. With other cores or another device, the chains that it lacks start again."""
        set_generator_state(self.random, state["random"])
        chains, patience = state["walkers"], state["patience"]
        self.untried, self.archive, self.restarts = state["untried"], state["elders"], state["restarts"]
        for number, chain in enumerate(self.chains):
            if number < len(chains) and chains[number] and chain.state_dict():  # a GPU's chains store nothing
                chain.load_state_dict(chains[number])
                chain.patience = patience[number]
            else:
                self._restart(number)

    def _remember(self, chain: Chain) -> None:
        row = chain.row(BEST)
        self.archive[row.tobytes()] = int(chain.state["best_passed"]), row
        if len(self.archive) > min(4 * len(self.chains), MOST_ARCHIVED):
            del self.archive[min(self.archive, key=lambda key: self.archive[key][0])]

    def _restart(self, number: int, row: Row | None = None) -> None:
        settings, chain = self.settings, self.chains[number]
        if row is None and self.untried and number % 2:
            row = self.untried.pop()
        elif row is None:
            archive = [row for _, row in self.archive.values()]
            row = self._any_of(archive) if archive and self.random.random() < settings.inherit else self.origin
        if settings.evolution is None or self.restarts < len(self.chains):
            self._draw_settings(chain, row)
        chain.state["most"] = max(chain.state["most"], _room_for(row))
        chain.state["random"] = self.random.integers(2**63)
        chain.begin(row)
        self.restarts += 1
        chain.patience = settings.patience * min(16, self.restarts & -self.restarts)  # 1, 2, 1, 4, 1, 2, 1, 8...

    def _draw_settings(self, chain: Chain, row: Row) -> None:
        settings, any_of = self.settings, self._any_of
        chain.style, chain.rewards = any_of(range(len(chain.grammars))), any_of(settings.rewards)
        chain.state["temperature"] = WRONG_CASE * any_of(settings.temperatures)
        chain.state["statement_cost"] = WRONG_CASE * any_of(settings.statement_costs)
        chain.state["most"] = max(any_of(settings.lengths), _room_for(row))
        for name in KNOBS:
            chain.state[name] = any_of(getattr(settings, name))

    def _any_of(self, choices: Sequence[Any]) -> Any:
        return choices[int(self.random.integers(len(choices)))]


def _room_for(row: Row) -> int:
    return statements_in(row) + GROWTH
