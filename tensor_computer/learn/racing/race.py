"""One race: each challenger against its parent, on more and more of the same trials, until few are left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

DOUBT = 1.5  # standard errors by which a challenger may trail and still go on


class Scorer(Protocol):
    """What a race needs of an `Evaluator`. Its programs may be rows or trees."""

    ceiling: float | None

    def score(self, rows: Sequence[Any], trials: range) -> ArrayLike:
        """(programs, trials) finite scores; higher is better."""


@dataclass(eq=False)
class Candidate:
    """A program, the phase that made it, and its scores on the first trials."""

    row: Any  # whatever the scorer takes
    found_by: str = "search"
    scores: list[float] = field(default_factory=list)

    @property
    def mean(self) -> float:
        """Of its scores so far."""
        return math.fsum(self.scores) / len(self.scores)


class Challenge(NamedTuple):
    """The challenger wins if its mean passes the parent's, who has met every trial, by at least `margin`."""

    challenger: Candidate
    parent: Candidate
    margin: float

    @property
    def lead(self) -> float:
        """Beyond the margin, on the trials that the challenger has met."""
        met = len(self.challenger.scores)
        return self.challenger.mean - math.fsum(self.parent.scores[:met]) / met - self.margin

    def hopeless(self, ceiling: float | None) -> bool:
        """Whether the remaining trials are unlikely to make it win. The parent's spread stands in for one trial's."""
        own, parents = np.array(self.challenger.scores), np.array(self.parent.scores)
        met, total = len(own), len(parents)
        variance = (met * np.var(own - parents[:met]) + np.var(parents)) / met
        error = math.sqrt(variance / met * (1 - met / total))
        unsolves = ceiling is not None and self.challenger.mean < ceiling <= self.parent.mean and met == total
        return unsolves or self.lead + DOUBT * error < 0


def score_up_to(evaluator: Scorer, candidates: Sequence[Candidate], trials: range) -> None:
    """Give candidates that have met equally many of these trials the rest of them, in one batch."""
    if candidates and (rest := trials[len(candidates[0].scores) :]):
        scores = np.asarray(evaluator.score([candidate.row for candidate in candidates], rest), float)
        for candidate, more in zip(candidates, scores.reshape(len(candidates), len(rest)).tolist(), strict=True):
            candidate.scores += more


def race(
    evaluator: Scorer, challenges: Sequence[Challenge], trials: range, rungs: Sequence[int], keep: float
) -> list[Challenge]:
    """The challenges that are won, best first. At most a share `keep` goes on from each rung; earlier ones win ties."""
    alive, room = list(challenges), float(len(challenges))
    for rung in rungs:
        alive, room = alive[: math.ceil(room)], room * keep
        score_up_to(evaluator, [each.challenger for each in alive], trials[:rung])
        alive = sorted((each for each in alive if not each.hopeless(evaluator.ceiling)), key=lambda each: -each.lead)
    return alive
