"""A mixed population of chains. Each restarts, with newly drawn settings, when it has gone long without a gain."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from numpy.random import Generator

from tensor_computer.learn.evolution import Evolution
from tensor_computer.learn.search.scoring import WRONG_CASE, Cases, Rewards
from tensor_computer.learn.search.walk import BEST, FIT
from tensor_computer.learn.search.walker import Walker
from tensor_computer.statements.vocabulary import Row, statements_in
from train_harness.errors import UserError

MOST_CHAINS, MOST_ELDERS = 16384, 256
GROWTH = 4  # statements
COSTS = ("temperature", "statement_cost")
KNOBS = ("cap", "reach", "more", "afresh", "looping", "branching", "nesting")
HIGHEST_COST = 64 * WRONG_CASE
REDRAWN = 0.25  # the chance that a mutation draws a listed setting again
REWARDS = (
    Rewards(),
    Rewards(miss=16, distance=16),
    Rewards(miss=16, distance=16),
    Rewards(miss=16, distance=0, bits=16),
    Rewards(miss=8, distance=2, trend=16),
)


@dataclass(frozen=True)
class Search:
    """Settings. At each restart a chain draws its own from every list. Costs are in wrong cases, chances in percent."""

    chains: int | None = None  # by default two for each core, and at least eight
    enumeration: bool = True  # of formulas and folds, beside the chains
    round_work: int = 1_000_000  # for each chain, between looks at the population; a unit is one vector instruction
    patience: int = 1_000_000  # work without a gain before a restart; one restart in 2^k waits 2^k times as long
    inherit: float = 0.25  # the share of restarts that begin from a good row of an earlier chain
    temperatures: Sequence[float] = (0.1, 0.2, 0.3, 0.5, 1.0)
    statement_costs: Sequence[float] = (0.1, 0.2, 0.4, 0.8)
    rewards: Sequence[Rewards] = REWARDS
    lengths: Sequence[int] = (7, 9, 9, 12, 16)  # statements; a chain from a longer row may add a few to it
    cap: Sequence[int] = (40, 40, 40, 64, 64, 256, 512)  # steps for each unit of a case's size
    reach: Sequence[int] = (0, 0, 0, 12)  # and for each unit of its largest moderate argument
    more: Sequence[int] = (10, 20, 35)  # the chance that a proposal makes another edit
    afresh: Sequence[int] = (5, 15, 40, 70)  # that it is a new row, not a neighbour
    looping: Sequence[int] = (40, 100, 100)  # that a new row is a loop
    branching: Sequence[int] = (12, 45)  # that a new statement is a branch
    nesting: Sequence[int] = (10, 25)  # that an operand is a new expression
    evolution: Evolution | None = None  # the learner's `population`: chains then keep their settings, and pass them on

    def __post_init__(self) -> None:
        if self.chains is not None and not 1 <= self.chains <= MOST_CHAINS:
            raise UserError(f"chains={self.chains}: choose from 1 to {MOST_CHAINS}.")
        if self.round_work < 1:
            raise UserError(f"round_work={self.round_work}: a round has to do some work.")
        if empty := [name for name, value in vars(self).items() if value in ([], ())]:
            raise UserError(f"{empty[0]}=[]: a chain needs at least one value to draw.")
        if not all(0 <= chance < 100 for chance in self.more):
            raise UserError(f"more={self.more}: chances go from 0 to 99.")


class Population:
    """Chains that share nothing while they run, so that a seed fixes the outcome whatever the threads do."""

    def __init__(
        self, settings: Search, chains: int, new_walker: Callable[[], Walker], starts: Sequence[Row], random: Generator
    ):
        """The first of `starts` is where any restart may go back to; the rest are tried once each."""
        self.settings, self.random = settings, random
        self.origin, self.untried = starts[0], list(starts[:0:-1])
        self.elders: dict[
            bytes, tuple[int, Row]
        ] = {}  # the best rows of finished chains, with the cases that they pass
        self.walkers = [new_walker() for _ in range(chains)]
        self.patience = [0] * chains
        self.restarts = 0
        for number in range(chains):
            self._restart(number)

    def collect(self) -> list[Row]:
        """After a round: the rows that fit every case. Chains that found one, or have stalled, start again."""
        found = [walker.row(FIT) for walker in self.walkers if walker.fits]
        for number, walker in enumerate(self.walkers):
            if walker.fits or walker.state["work"] - walker.state["best_at"] > self.patience[number]:
                self._remember(walker)
                self._restart(number, walker.row(FIT) if walker.fits and self.random.random() < 0.5 else None)
        return found

    def evolve(self, evolution: Evolution, fitness: Callable[[Row], float]) -> None:
        """End a generation: the least fit chains go on from the best rows of the fittest, with mutated settings."""
        rows = self.leaders()
        for loser, winner in evolution.replacements([*map(fitness, rows)], self.random):
            child, parent = self.walkers[loser], self.walkers[winner]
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
        for walker in self.walkers:
            walker.use(cases)

    def leaders(self) -> list[Row]:
        """Each chain's best row."""
        return [walker.row(BEST) for walker in self.walkers]

    def figures(self) -> dict[str, float]:
        """The lowest loss of any chain, in wrong cases, and the chains' mean temperature."""
        loss = min(int(walker.state["loss"]) for walker in self.walkers) / WRONG_CASE
        return {"search/loss": loss, "search/temperature": self.total("temperature") / WRONG_CASE / len(self.walkers)}

    def total(self, counter: str) -> int:
        """One of the chains' counters, summed."""
        return sum(int(walker.state[counter]) for walker in self.walkers)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        return {
            "walkers": [walker.state_dict() for walker in self.walkers],
            "random": json.dumps(self.random.bit_generator.state),
            **{name: getattr(self, name) for name in ("untried", "elders", "patience", "restarts")},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint. With other cores or another device, the chains that it lacks start again."""
        self.random.bit_generator.state = json.loads(state.pop("random"))
        chains, patience = state.pop("walkers"), state.pop("patience")
        vars(self).update(state)
        for number, walker in enumerate(self.walkers):
            if number < len(chains) and chains[number] and walker.state_dict():  # a GPU's chains store nothing
                walker.load_state_dict(chains[number])
                self.patience[number] = patience[number]
            else:
                self._restart(number)

    def _remember(self, walker: Walker) -> None:
        row = walker.row(BEST)
        self.elders[row.tobytes()] = int(walker.state["best_passed"]), row
        if len(self.elders) > min(4 * len(self.walkers), MOST_ELDERS):
            del self.elders[min(self.elders, key=lambda key: self.elders[key][0])]

    def _restart(self, number: int, row: Row | None = None) -> None:
        settings, walker = self.settings, self.walkers[number]
        if row is None and self.untried and number % 2:
            row = self.untried.pop()
        elif row is None:
            elders = [row for _, row in self.elders.values()]
            row = self._any_of(elders) if elders and self.random.random() < settings.inherit else self.origin
        if settings.evolution is None or self.restarts < len(self.walkers):
            self._draw_settings(walker, row)
        walker.state["most"] = max(walker.state["most"], _room_for(row))
        walker.state["random"] = self.random.integers(2**63)
        walker.begin(row)
        self.restarts += 1
        self.patience[number] = settings.patience * min(16, self.restarts & -self.restarts)

    def _draw_settings(self, walker: Walker, row: Row) -> None:
        settings, any_of = self.settings, self._any_of
        walker.style, walker.rewards = any_of(range(len(walker.grammars))), any_of(settings.rewards)
        walker.state["temperature"] = WRONG_CASE * any_of(settings.temperatures)
        walker.state["statement_cost"] = WRONG_CASE * any_of(settings.statement_costs)
        walker.state["most"] = max(any_of(settings.lengths), _room_for(row))
        for name in KNOBS:
            walker.state[name] = any_of(getattr(settings, name))

    def _any_of(self, choices: Sequence[Any]) -> Any:
        return choices[int(self.random.integers(len(choices)))]


def _room_for(row: Row) -> int:
    return statements_in(row) + GROWTH
