"""A mixed population of chains. Each restarts, with newly drawn settings, when it has gone long without a gain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tensor_computer.discrete.lane_machine import lane_machine
from tensor_computer.learn.search import walk
from tensor_computer.learn.search.grammar import STYLES, grammar_of
from tensor_computer.learn.search.moves import MOST_ADDED
from tensor_computer.learn.search.pruning import notes_for
from tensor_computer.learn.search.scoring import CASE_WEIGHT, TALLY, Cases, Rewards, own_copy
from tensor_computer.learn.search.walk import BEST, CURRENT, FIT, NEVER, ROWS, STATE, Chain
from tensor_computer.statements.lowering import output_for, templates_of
from tensor_computer.statements.vocabulary import FIELDS, Row, Vocabulary

MEMO_ENTRIES = 1 << 15
NO_ROW = np.zeros((0, FIELDS), np.int64)


@dataclass(frozen=True)
class Search:
    """Settings. A chain draws its own from each list or range. Costs are in wrong cases; work in vector instructions."""

    chains: int = 8
    round_work: int = 2_000_000  # for each chain, between looks at the population
    patience: int = 4_000_000  # work without a gain before a restart; one restart in 2^k waits 2^k times as long
    temperatures: Sequence[float] = (0.1, 1.0)
    statement_cost: float = 0.7  # relative to the temperature
    more_moves: Sequence[int] = (35, 55)  # the chance, in percent, that a proposal makes another edit
    step_caps: Sequence[int] = (24, 24, 64, 64, 256)  # steps for each unit of a case's size
    inherit: float = 0.25  # the share of restarts that begin from a good row of an earlier chain
    rewards: Sequence[Rewards] = field(
        default=(Rewards(), Rewards(miss=16, distance=16), Rewards(distance=1), Rewards(miss=16, distance=0, bits=16))
    )


class Start(NamedTuple):
    """A row to begin from. With `holes`, only those slots and fields may change."""

    row: Row = NO_ROW
    holes: tuple[tuple[int, int], ...] = ()


class Walker:
    """One chain, with the settings that it runs under."""

    def __init__(self, vocabulary: Vocabulary, statements: int, cases: Cases, holes: Sequence[tuple[int, int]] = ()):
        slots = 4 * (statements + MOST_ADDED)
        self.templates, self.rewards = templates_of(vocabulary), Rewards()
        self.grammars = [grammar_of(vocabulary, style, statements, holes) for style in STYLES]
        self.grammar = self.grammars[-1]
        output, rows = output_for(vocabulary, slots), np.zeros((ROWS, slots, FIELDS), np.int64)
        records = np.zeros(1, STATE), rows, np.zeros((2, 0), np.int64), np.zeros(1, TALLY)
        memo = np.zeros(MEMO_ENTRIES, np.int64)
        self.chain = Chain(*records, memo, notes_for(slots), output, lane_machine(len(output.code)))
        self.state = self.chain.state[0]
        self.use(cases)

    def use(self, cases: Cases) -> None:
        """Go on from the current row, on other cases."""
        self.cases = own_copy(cases)
        self.chain = self.chain._replace(partials=np.zeros((2, len(cases.blocks)), np.int64))
        self.begin(self.row(CURRENT))

    def begin(self, row: Row) -> None:
        """Forget all scores, and stand on this row."""
        self.chain.rows[CURRENT, : len(row)] = row
        self.state["length"] = len(row)
        self.state["cost"] = self.state["best_cost"] = self.state["fit_cost"] = NEVER
        self.state["salt"] += 1 << 40

    def advance(self, work: int, eager: bool = True) -> None:
        """Search for this much work; if `eager`, only until a row fits every case."""
        walk.walk(self.chain, self.grammar, self.templates, self.cases, self.rewards, work, eager)

    def row(self, which: int) -> Row:
        """A copy of the CURRENT, BEST or FIT row."""
        length = self.state[{CURRENT: "length", BEST: "best_length", FIT: "fit_length"}[which]]
        return np.array(self.chain.rows[which, :length])

    @property
    def fits(self) -> bool:
        """Whether it has found a row that passes every case."""
        return bool(self.state["fit_cost"] < NEVER)


class Population:
    """Chains that share nothing while they run, so that a seed fixes the outcome whatever the threads do."""

    def __init__(self, settings: Search, new_walker: Callable[[], Walker], starts: Sequence[Row], random: Generator):
        """The first of `starts` is where any restart may go back to; the rest are tried once each."""
        self.settings, self.random = settings, random
        self.origin, self.untried = starts[0], list(starts[:0:-1])
        self.elders: dict[
            bytes, tuple[int, Row]
        ] = {}  # the best rows of finished chains, with the cases that they pass
        self.walkers = [new_walker() for _ in range(settings.chains)]
        self.patience = [0] * settings.chains
        self.restarts = 0
        for number in range(settings.chains):
            self._restart(number)

    def jobs(self) -> list[Callable[[], None]]:
        """One round's work, in pieces that may run at the same time."""
        return [partial(walker.advance, self.settings.round_work) for walker in self.walkers]

    def collect(self) -> list[Row]:
        """After a round: the rows that fit every case. Chains that found one, or have stalled, start again."""
        found = [walker.row(FIT) for walker in self.walkers if walker.fits]
        for number, walker in enumerate(self.walkers):
            if walker.fits or walker.state["work"] - walker.state["best_at"] > self.patience[number]:
                self._remember(walker)
                self._restart(number, walker.row(FIT) if walker.fits and self.random.random() < 0.5 else None)
        return found

    def use(self, cases: Cases) -> None:
        """Go on with more cases."""
        for walker in self.walkers:
            walker.use(cases)

    def leaders(self) -> list[Row]:
        """Each chain's best row."""
        return [walker.row(BEST) for walker in self.walkers]

    def total(self, counter: str) -> int:
        """One of the chains' counters, summed."""
        return sum(int(walker.state[counter]) for walker in self.walkers)

    def _remember(self, walker: Walker) -> None:
        row = walker.row(BEST)
        self.elders[row.tobytes()] = int(walker.state["best_passed"]), row
        if len(self.elders) > 4 * len(self.walkers):
            del self.elders[min(self.elders, key=lambda key: self.elders[key][0])]

    def _restart(self, number: int, row: Row | None = None) -> None:
        settings, random, walker = self.settings, self.random, self.walkers[number]

        def any_of(choices: Sequence[object]) -> int:
            return int(random.integers(len(choices)))

        if row is None and self.untried and number % 2:
            row = self.untried.pop()
        elif row is None:
            elders = [row for _, row in self.elders.values()]
            row = elders[any_of(elders)] if elders and random.random() < settings.inherit else self.origin
        walker.grammar = walker.grammars[any_of(walker.grammars)]
        walker.rewards = settings.rewards[any_of(settings.rewards)]
        wrong_case = CASE_WEIGHT * Rewards().miss
        temperature = wrong_case * np.exp(random.uniform(*np.log(settings.temperatures)))
        walker.state["temperature"], walker.state["statement_cost"] = temperature, settings.statement_cost * temperature
        walker.state["cap"] = settings.step_caps[any_of(settings.step_caps)]
        walker.state["more"] = random.integers(*settings.more_moves, endpoint=True)  # type: ignore[call-overload]
        walker.state["random"] = random.integers(2**63)
        walker.begin(row)
        self.restarts += 1
        self.patience[number] = settings.patience * min(16, self.restarts & -self.restarts)
