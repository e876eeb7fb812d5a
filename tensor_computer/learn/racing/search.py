"""Chains of programs whose edits are raced on an evaluator.

found = Racing(rungs=(1, 4, 16)).search(run, evaluator)
print(Routine("policy", evaluator.vocabulary, found.row).pseudocode)
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.learn.limits import MOST_STATEMENTS
from tensor_computer.learn.method import Method, drive
from tensor_computer.learn.racing.evaluator import Evaluator
from tensor_computer.learn.racing.proposals import Proposer
from tensor_computer.learn.racing.race import Candidate, Challenge, race, score_up_to
from tensor_computer.statements.vocabulary import NO_ROW, Row, statements_in
from train_harness.errors import UserError
from train_harness.randomness import generator_state, set_generator_state
from train_harness.run import Run

MOST_REMEMBERED = 1 << 18  # programs that have lost


class Point(NamedTuple):
    """The best mean score after a round."""

    spent: int
    candidates: int
    score: float


class Found(NamedTuple):
    """The best program, with its mean score on the trials that chose it. Judge it on others."""

    row: Row
    score: float
    solved: bool
    found_by: str
    candidates: int
    curve: list[Point]


@dataclass(frozen=True)
class Racing:
    """Settings. Costs and temperatures are shares of the best mean score, so they suit scores of any size."""

    statements: int = 16  # the most in a row
    chains: int = 8
    proposals: int = 8  # edits of each chain's program in a round
    entrants: int = 8  # of those, the most that race
    rungs: Sequence[int] = (1, 4, 16)  # the trials that a challenger has met at each rung
    keep: float = 0.25  # the share that goes on to the next rung
    statement_cost: float = 0.002
    temperature: float = 0.01  # of the warmest chain; the first takes no loss
    afresh: int = 15  # the percentage of proposals that are new programs
    patience: int = 50  # rounds without a gain, after which a chain starts again
    polish: int = 10  # rounds without a shorter program, after which a solved search ends
    renew: int | None = None  # rounds after which new trials replace the old, so that luck does not last
    rounds: int | None = None
    allowance: int | None = None  # of what the evaluator spends; the round that passes it is the last

    def __post_init__(self) -> None:
        if not 1 <= self.statements <= MOST_STATEMENTS:
            raise UserError(f"statements={self.statements}: allow from 1 to {MOST_STATEMENTS} statements.")
        if not self.rungs or any(low >= high for low, high in pairwise([0, *self.rungs])):
            raise UserError(f"rungs={list(self.rungs)}: give rising numbers of trials, such as [1,4,16].")
        if self.chains < 1 or min(self.proposals, self.entrants, self.temperature) < 0 or not 0 < self.keep <= 1:
            raise UserError("Racing needs a chain, no negative counts or temperature, and keep above 0 and at most 1.")

    def search(self, run: Run, evaluator: Evaluator, starts: Sequence[Row] = (), name: str = "search") -> Found:
        """Search until solved and polished, or out of rounds, allowance or time. Chains set out from `starts`.

        `name` labels the display and this call's part of the checkpoint, so each call in a run needs its own.
        """
        random = np.random.default_rng([run.seed, zlib.crc32(name.encode())])
        chains = _Chains(self, evaluator, starts or [NO_ROW], random, run, name)
        drive(run, chains, name)
        chains.begin()
        best = chains.best
        return Found(best.row, best.mean, chains.solves(best), best.found_by, chains.raced, chains.curve)


class _Chains(Method[Row]):
    """All that changes from round to round. The evaluator's costs are unknown, so any advance is one round."""

    def __init__(
        self,
        settings: Racing,
        evaluator: Evaluator,
        starts: Sequence[Row],
        random: np.random.Generator,
        run: Run,
        name: str,
    ) -> None:
        self.run, self.name = run, name
        self.settings, self.evaluator, self.random = settings, evaluator, random
        self.proposer = Proposer(evaluator.vocabulary, settings.statements)
        self.starts = [Candidate(self.proposer.pruned(row)) for row in starts]
        self.current = [self.starts[number % len(starts)] for number in range(settings.chains)]
        self.best = self.starts[0]
        self.gained = [0] * settings.chains  # the round of each chain's last gain
        self.round = self.best_round = self.raced = self.first_trial = 0
        self.curve: list[Point] = []
        self.tried: set[int] = set()  # pairs of a parent and an edit, hashed

    @property
    def trials(self) -> range:
        return range(self.first_trial, self.first_trial + self.settings.rungs[-1])

    @property
    def finished(self) -> bool:
        if not self.curve:
            return False
        limits = (self.round, self.settings.rounds), (self.evaluator.spent, self.settings.allowance)
        polished = self.solves(self.best) and self.round - self.best_round >= self.settings.polish
        return polished or any(limit is not None and used >= limit for used, limit in limits)

    def solves(self, candidate: Candidate) -> bool:
        return self.evaluator.ceiling is not None and candidate.mean >= self.evaluator.ceiling

    def begin(self) -> None:
        """Score the starts, unless that has been done."""
        if not self.curve:
            self._score_afresh()
            self._record()

    def advance(self, work: int) -> int:
        if not self.curve:
            self.begin()
            return work
        self._race()
        figures = {f"{self.name}/{field}": value for field, value in self.curve[-1]._asdict().items()}
        figures[f"{self.name}/statements"] = statements_in(self.best.row)
        self.run.board.scalars(figures, self.round)
        self.run.progress.show(self.name, self.round, self.settings.rounds, figures)
        return work

    def candidates(self) -> list[Row]:
        return [candidate.row for candidate in dict.fromkeys([self.best, *self.current])]

    def _race(self) -> None:
        settings = self.settings
        if settings.renew and self.round and self.round % settings.renew == 0:
            self.first_trial = self.trials.stop
            self._score_afresh()
        self.round += 1
        chain_of = {
            each.challenger: (number, each) for number in range(settings.chains) for each in self._edits(number)
        }
        challenges = [challenge for _, challenge in chain_of.values()]
        self.raced += len(challenges)
        for challenger, parent, _ in race(self.evaluator, challenges, self.trials, settings.rungs, settings.keep):
            number, _ = chain_of[challenger]
            if self.current[number] is parent:
                self.current[number] = challenger
                if self._merit(challenger) > self._merit(parent):
                    self.gained[number] = self.round
            if self._merit(challenger) > self._merit(self.best):
                self.best, self.best_round = challenger, self.round
        for number, gained in enumerate(self.gained):
            if self.round - gained > settings.patience or (self.solves(self.best) and self.best_round == self.round):
                origins = [self.best] if self.solves(self.best) or self.random.random() < 0.5 else self.starts
                self.current[number], self.gained[number] = origins[self.random.integers(len(origins))], self.round
        self._record()

    def _edits(self, number: int) -> list[Challenge]:
        """A chain's challengers: the evaluator's suggestions, then the shortlist of reductions and random edits."""
        settings, evaluator, parent = self.settings, self.evaluator, self.current[number]
        pruned = map(self.proposer.pruned, evaluator.suggest(parent.row, self.random))
        challengers = [Candidate(row, evaluator.suggester) for row in self._untried(parent, pruned)]
        reductions = [*self.proposer.reductions(parent.row)] if parent is self.best else []
        neighbours = self.proposer.neighbours(parent.row, settings.proposals, self.random, settings.afresh)
        rows = self._untried(parent, [*reductions, *neighbours])
        for position in evaluator.shortlist(parent.row, rows)[: settings.entrants]:
            shortens = len(parent.row) > len(rows[position])
            challengers.append(Candidate(rows[position], parent.found_by if shortens else "search"))
        self.tried |= {_key(parent, challenger.row) for challenger in challengers}
        temperature = settings.temperature * abs(self.best.mean) * number / max(1, settings.chains - 1)
        return [
            Challenge(each, parent, self._cost(each) - self._cost(parent) - temperature * self.random.exponential())
            for each in challengers
        ]

    def _untried(self, parent: Candidate, rows: Iterable[Row]) -> list[Row]:
        self.tried.add(_key(parent, parent.row))
        fitting = {_key(parent, row): row for row in rows if statements_in(row) <= self.settings.statements}
        return [row for key, row in fitting.items() if key not in self.tried]

    def _cost(self, candidate: Candidate) -> float:
        return self.settings.statement_cost * abs(self.best.mean) * statements_in(candidate.row)

    def _merit(self, candidate: Candidate) -> tuple[bool, float, int]:
        return self.solves(candidate), candidate.mean - self._cost(candidate), -len(candidate.row)

    def _score_afresh(self) -> None:
        kept = [*dict.fromkeys([self.best, *self.current, *self.starts])]
        for candidate in kept:
            candidate.scores = []
        score_up_to(self.evaluator, kept, self.trials)
        self.best = max(kept, key=self._merit)
        self.tried.clear()

    def _record(self) -> None:
        self.curve.append(Point(self.evaluator.spent, self.raced, self.best.mean))
        if len(self.tried) > MOST_REMEMBERED:
            self.tried.clear()

    def state_dict(self) -> dict[str, Any]:
        self.begin()
        places = [self.best, *self.current, *self.starts]
        kept = [*dict.fromkeys(places)]
        return {
            "forms": [*self.evaluator.vocabulary.kinds],
            "kept": [asdict(candidate) for candidate in kept],
            "places": [kept.index(candidate) for candidate in places],
            "counts": (self.round, self.best_round, self.raced, self.first_trial, self.evaluator.spent),
            "gained": self.gained,
            "curve": self.curve,
            "tried": np.array(sorted(self.tried), np.int64),
            "random": generator_state(self.random),
            "evaluator": self.evaluator.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        kept, chains = [Candidate(**candidate) for candidate in state["kept"]], self.settings.chains
        shape = [*self.evaluator.vocabulary.kinds], chains, len(self.trials)
        if (state["forms"], len(state["gained"]), len(kept[0].scores)) != shape:
            raise UserError("The checkpoint was made with other statements, chains or rungs. Start a new run.")
        self.best, *others = (kept[place] for place in state["places"])
        self.current, self.starts = others[:chains], others[chains:]
        self.round, self.best_round, self.raced, self.first_trial, self.evaluator.spent = state["counts"]
        self.gained, self.curve = state["gained"], [Point(*point) for point in state["curve"]]
        self.tried = set(state["tried"].tolist())
        set_generator_state(self.random, state["random"])
        self.evaluator.load_state_dict(state["evaluator"])


def _key(parent: Candidate, row: Row) -> int:
    digest = hashlib.blake2b(parent.row.tobytes() + b"|" + row.tobytes(), digest_size=7).digest()
    return int.from_bytes(digest)
