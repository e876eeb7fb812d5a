"""The fourth phase, a round at a time. No round is cut short, so a checkpoint can go between any two."""

import time
from typing import Any

from tensor_computer.learn.crews.choice import crew_for
from tensor_computer.learn.phases.attempt import Attempt
from tensor_computer.learn.refinement import Refinement
from tensor_computer.learn.search.population import Search
from tensor_computer.statements.vocabulary import NO_ROW

ROUNDS_PER_REPORT = 8
MOST_LINGERING_ROUNDS = 12


class Searching:
    """Search until there is one more solution. It may be asked again, and then goes on where it was."""

    def __init__(self, attempt: Attempt, settings: Search) -> None:
        self.attempt, self.settings = attempt, settings
        self.refinement: Refinement | None = None
        self._known: int | None = None  # how many solutions there were when it was last asked for another
        self._lingering: int | None = None  # the rounds left, once it has found that one

    def advance(self) -> bool:
        """Do one round, and say whether that was the last."""
        attempt, problem = self.attempt, self.attempt.problem
        self._known = len(problem.solutions) - problem.solved if self._known is None else self._known
        with attempt.phase("refinement") as phase:
            refinement = self._started()
            self._round(refinement, phase)
            if self._lingering is not None:
                self._lingering -= 1
            elif len(problem.solutions) > self._known:
                # A table's first solution may not be its simplest, so search goes on for as long again, within a limit.
                self._lingering = min(refinement.rounds + 1, MOST_LINGERING_ROUNDS) if problem.task.examples else 0
            if over := self._lingering == 0:
                self._known = self._lingering = None
                self.consider_leaders()
        attempt.credit("search")
        return over

    def consider_leaders(self) -> None:
        """Offer each chain's best row to a problem that has no solution."""
        if self.refinement is not None and not self.attempt.problem.solved:
            self.attempt.problem.consider(self.refinement.leaders())
            self.attempt.credit("search")

    def state_dict(self) -> dict[str, Any] | None:
        """Everything that changes, if it has begun."""
        if self.refinement is None:
            return None
        return {**self.refinement.state_dict(), "known": self._known, "lingering": self._lingering}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint. The time that replaying enumeration takes is not charged to the budget."""
        run, started = self.attempt.run, time.monotonic()
        self._known, self._lingering = state.get("known"), state.get("lingering")
        run.progress.show(f"{self.attempt.record.task}: replaying enumeration")
        self._started().load_state_dict(state, lambda: run.interrupted)
        run.extend(time.monotonic() - started)

    def _started(self) -> Refinement:
        if self.refinement is None:
            attempt = self.attempt
            starts = [NO_ROW if attempt.start is None else attempt.start, *attempt.rows]
            random, crew = attempt.random(), crew_for(attempt.run)
            self.refinement = Refinement(attempt.problem, self.settings, starts, attempt.holes, random, crew)
        return self.refinement

    def _round(self, refinement: Refinement, phase: dict[str, Any]) -> None:
        attempt, problem, run = self.attempt, self.attempt.problem, self.attempt.run
        started, before = time.perf_counter(), refinement.candidates
        refinement.catch_up()
        refinement.advance()
        count = refinement.candidates - before
        attempt.count(phase, count)
        if refinement.rounds % ROUNDS_PER_REPORT == 0 and not problem.solved:
            self.consider_leaders()
            attempt.show_best()
        figures = {
            **refinement.figures(),
            "search/accuracy": problem.accuracy,
            "search/candidates_per_second": count / (time.perf_counter() - started),
        }
        run.steps += 1
        run.board.scalars({**figures, "curriculum/stage": attempt.number}, run.steps)
        run.progress.show(f"{attempt.record.task}: search", figures=figures)
