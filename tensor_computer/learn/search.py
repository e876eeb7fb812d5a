"""The search that finds nearly every program: enumeration and MCMC side by side, in rounds of equal work."""

import time
from functools import cached_property
from typing import Any

from tensor_computer.learn.answers import RoutineAnswer
from tensor_computer.learn.display import show_best
from tensor_computer.learn.enumeration import Enumeration, Target
from tensor_computer.learn.mcmc.executors.choice import executor_for
from tensor_computer.learn.mcmc.executors.threads import round_length
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import Method, advance_together
from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.statements.vocabulary import NO_ROW, Row
from tensor_computer.tasks.typed import TypedTask

ROUNDS_PER_REPORT = 8
MOST_EXTRA_ROUNDS = 12
MOST_JUDGED = 64  # programs in a round, since a GPU has thousands of chains


class CombinedSearch(StageMethod):
    """It is finished when it has found one more solution. Advanced again, it goes on where it was.

    No round is cut short, so a checkpoint can go between any two.
    """

    name = "search"

    def __init__(self, state: StageState, settings: Search) -> None:
        super().__init__(state)
        self.settings, self.rounds = settings, 0
        self._known: int | None = None  # how many solutions there were when it was last asked for another
        self._extra_rounds: int | None = None  # those left, once it has found that one

    @property
    def started(self) -> bool:
        """Whether it has done a round."""
        return self.rounds > 0

    @property
    def finished(self) -> bool:
        """Whether it has found the solution that it was last asked for."""
        return self.started and self._known is None

    @property
    def only_enumerated(self) -> bool:
        """Whether enumeration has run, and the chains have not."""
        return self.started and not self._mcmc.started

    def advance(self, work: int) -> int:
        """Do whole rounds."""
        spent = 0
        while spent < work:
            spent += self._round()
            if self.finished or self.state.run.stopping:
                break
        return spent

    def candidates(self) -> list[Row]:
        """The chains' best programs, which need not fit."""
        return self._mcmc.leaders(MOST_JUDGED) if self.started else []

    def consider_candidates(self) -> None:
        """Offer the chains' best programs to a problem that has no solution."""
        if self.started and not self.state.problem.solved:
            self.state.problem.consider(self.candidates())
            self.state.credit(self.finder)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes."""
        own = {"rounds": self.rounds, "known": self._known, "lingering": self._extra_rounds}
        return own | self._mcmc.state_dict() | (self._enumeration.state_dict() if self._enumeration else {})

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint, once the problem has."""
        run = self.state.run
        self.rounds, self._known, self._extra_rounds = state["rounds"], state.get("known"), state.get("lingering")
        self._mcmc.load_state_dict(state)
        if self._enumeration and "told" in state:
            run.progress.show(f"{self.state.record.task}: replaying enumeration")
            self._enumeration.load_state_dict(state)
            if run.stopping and not run.interrupted:
                run.progress.say("The budget ended while enumeration was replayed. Resume with more budget.seconds.")

    @cached_property
    def _mcmc(self) -> MCMC:
        state = self.state
        starts = [NO_ROW if state.start is None else state.start, *state.rows]
        return MCMC(state.problem, self.settings, starts, state.holes, state.random(), executor_for(state.run))

    @cached_property
    def _enumeration(self) -> Enumeration | None:
        state = self.state
        if not self.settings.enumeration or (target := self._target()) is None:
            return None
        return Enumeration(state.problem, target, state.run.seed, stopping=lambda: state.run.stopping)

    def _target(self) -> Target | None:
        state, problem = self.state, self.state.problem
        if not state.holes:
            return Target(problem.vocabulary) if problem.is_function else None
        if state.expression is None or state.start is None:
            return None
        from tensor_computer.learn.holes.expressions import ExpressionHole  # only sketches need Z3

        return ExpressionHole(problem, state.start, state.expression)

    @property
    def _tried(self) -> int:
        return self._mcmc.tried + (self._enumeration.tried if self._enumeration else 0)

    def _round(self) -> int:
        state, problem = self.state, self.state.problem
        if self._known is None:
            self._known = len(problem.solutions) - problem.solved
        with state.phase("refinement") as phase:
            started, before = time.perf_counter(), self._tried
            spent = self._search_and_judge()
            state.count(phase, self._tried - before)
            self._report((self._tried - before) / (time.perf_counter() - started))
            if self._extra_rounds is not None:
                self._extra_rounds -= 1
            elif len(problem.solutions) > self._known:
                # A table's first solution may not be its simplest, so search goes on for as long again, within a limit.
                self._extra_rounds = min(self.rounds + 1, MOST_EXTRA_ROUNDS) if problem.task.examples else 0
            if self._extra_rounds == 0:
                self._known = self._extra_rounds = None
                self.consider_candidates()
        state.credit(self.finder)
        return spent

    def _search_and_judge(self) -> int:
        problem, mcmc = self.state.problem, self._mcmc
        self._catch_up()
        quotas = self._quotas()
        spent = sum(advance_together(quotas))
        self.rounds += 1
        rows = sorted((row for method, _ in quotas for row in method.candidates()), key=len)
        for row in [*{row.tobytes(): row for row in rows}.values()][:MOST_JUDGED]:
            problem.submit(problem.routine(row))
        if mcmc.started and (evolution := self.settings.evolution) and self.rounds % evolution.rounds == 0:
            mcmc.population.evolve(evolution, problem.fitness)
        self._catch_up()
        return spent

    def _quotas(self) -> list[tuple[Method[Row], int]]:
        """Enumeration has the first round to itself, and then one thread for as long as the chains take."""
        mcmc, enumeration, each = self._mcmc, self._enumeration, self.settings.round_work
        if enumeration is None or enumeration.finished:
            return [(mcmc, mcmc.round_work)]
        if not self.started:
            return [(enumeration, round_length(0, each))]
        return [(enumeration, mcmc.executor.round_length(len(mcmc.population.chains), each)), (mcmc, mcmc.round_work)]

    def _catch_up(self) -> None:
        self._mcmc.catch_up()
        if self._enumeration:
            self._enumeration.catch_up()

    def _report(self, rate: float) -> None:
        state, run = self.state, self.state.run
        if self.rounds % ROUNDS_PER_REPORT == 0 and not state.problem.solved:
            self.consider_candidates()
            state.show_best()
        figures = self._mcmc.population.figures() if self._mcmc.started else {}
        figures |= {"search/accuracy": state.problem.accuracy, "search/candidates_per_second": rate}
        run.steps += 1
        run.board.scalars({**figures, "curriculum/stage": state.number}, run.steps)
        if isinstance(state.problem.task, TypedTask):
            show_best(run, state.record.task, state.problem.accuracy, RoutineAnswer(state.problem.best))
        else:
            run.progress.show(f"{state.record.task}: search", figures=figures)
