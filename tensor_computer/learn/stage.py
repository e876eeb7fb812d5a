"""One task through the five phases: three of gradient descent, refinement by search, and extraction."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from tensor_computer.learn.problem import Problem
from tensor_computer.learn.refinement import Refinement
from tensor_computer.learn.repair import repair
from tensor_computer.learn.search.population import Search
from tensor_computer.learn.shrinking import delete_dead_code, shrink, spelt_out
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import NO_ROW, Row
from train_harness.errors import UserError
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients

ROUNDS_PER_REPORT = 8
MOST_SHRINKINGS = 3  # that a proof may refute in a row, before the longer solutions get their turn
SHORT_FORMULA = 3  # instructions. Enumeration goes by size, so one this short is not worth shrinking.
MOST_LINGERING_ROUNDS = 12


@dataclass
class Record:
    """What a stage has done, as `result.json` tells it."""

    task: str
    solved: bool = False
    found_by: str | None = None
    seconds: float = 0.0
    candidates: int = 0
    best_accuracy: float = 0.0
    proof: dict[str, Any] | None = None
    phases: list[dict[str, Any]] = field(default_factory=list)


class Stage:
    """Phases are scheduled by work done, never by seconds, so a seed fixes the outcome unless the run is stopped."""

    def __init__(
        self,
        run: Run,
        number: int,
        problem: Problem,
        gradients: "Gradients | None",
        search: Search | None,
        start: Row | None = None,
        holes: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.run, self.number, self.problem, self.gradients, self.search = run, number, problem, gradients, search
        self.start, self.holes = start, holes
        self.record = Record(problem.task.name)
        self._part = f"stage {number}"
        self._refinement: Refinement | None = None
        self._starts: list[Row] | None = None  # what the gradient phases left, once they are over
        self._rounds = 0  # of extraction, and of descents: each draws from a generator of its own
        self._shrinkings = 0  # since search last found a solution
        self._shown: Routine | None = None

    def learn(self) -> None:
        """Work until the problem is solved or the run must stop. A resumed run goes on from its checkpoint."""
        self._restore()
        self.run.board.scalars({"curriculum/stage": self.number}, self.run.steps)
        while not self.record.solved and not self.run.stopping:
            if self._starts is None or self.search is None:
                self._descend()
            if self.search is not None:
                self._refine(self.search)
            if self.problem.solutions:
                self._extract()
        self.record.best_accuracy = self.problem.accuracy
        self._show_best()

    def _descend(self) -> None:
        problem, self._rounds = self.problem, self._rounds + 1
        problem.consider([] if self.start is None else [self.start])
        self._note_finder("start")
        if problem.solved or self.gradients is None or self.holes:
            self._starts = []
            return

        def judge(rows: Sequence[Row]) -> tuple[float, bool]:
            self.record.candidates += len(rows)
            problem.consider(rows)
            return problem.accuracy, problem.solved

        seed = int(self._random().integers(2**31))
        descent = self.gradients.descend(
            self.run, self.record.task, problem.vocabulary, problem.training, mask=problem.mask, seed=seed, judge=judge,
            start=self.start,
        )  # fmt: skip
        if self.search is None and not descent.phases and not self.run.stopping:
            raise UserError("Search is switched off, and gradients have no rounds or no case with short arrays.")
        problem.consider(descent.rows[:1])
        self._starts = [row for row in descent.rows if problem.routine(row).statements <= problem.statements]
        self.record.phases += descent.phases
        self.record.seconds += sum(phase["seconds"] for phase in descent.phases)
        self._note_finder("gradient")

    def _refine(self, search: Search) -> None:
        problem, known = self.problem, len(self.problem.solutions)
        if problem.solved or self.run.stopping:
            return
        self._shrinkings = 0
        with self._phase("refinement") as phase:
            if self._refinement is None and self.start is not None and not self.holes:
                self._count(phase, repair(problem, self.start, lambda: self.run.stopping))
            refinement = self._searching(search)
            refinement.catch_up()
            while len(problem.solutions) == known and not self.run.stopping:
                self._round(refinement, phase)
                if self.run.checkpoint_due or self.run.stopping:
                    self._save()
            self._note_finder("search")
            # A table's first solution may not be its simplest, so search goes on for as long again, within a limit.
            for _ in range(min(refinement.rounds + 1, MOST_LINGERING_ROUNDS) if problem.task.examples else 0):
                if not self.run.stopping:
                    self._round(refinement, phase)
            self._consider_leaders(refinement)

    def _searching(self, search: Search) -> Refinement:
        if self._refinement is None:
            starts = [NO_ROW if self.start is None else self.start, *(self._starts or [])]
            self._refinement = Refinement(self.problem, search, starts, self.holes, self._random())
        return self._refinement

    def _round(self, refinement: Refinement, phase: dict[str, Any]) -> None:
        started, before = time.perf_counter(), refinement.candidates
        refinement.advance()
        count = refinement.candidates - before
        self._count(phase, count)
        if refinement.rounds % ROUNDS_PER_REPORT == 0 and not self.problem.solved:
            self._consider_leaders(refinement)
            self._show_best()
        figures = {
            **refinement.figures(),
            "search/accuracy": self.problem.accuracy,
            "search/candidates_per_second": count / (time.perf_counter() - started),
        }
        self.run.steps += 1
        self.run.board.scalars({**figures, "curriculum/stage": self.number}, self.run.steps)
        self.run.progress.show(f"{self.record.task}: search", figures=figures)

    def _extract(self) -> None:
        problem, self._rounds = self.problem, self._rounds + 1
        self.run.progress.show(f"{self.record.task}: shrinking")
        with self._phase("extraction") as phase:
            self._shrinkings += 1
            if self.record.found_by != "search":
                delete_dead_code(problem)
                problem.submit(spelt_out(problem, problem.solutions[0].routine))
            enumerated = self._refinement is not None and not self._refinement.walking
            tight = self._shrinkings > MOST_SHRINKINGS or (enumerated and problem.best.instructions <= SHORT_FORMULA)
            if self.search is not None and not self.holes and not tight:
                self._count(phase, shrink(problem, self._random(), lambda: self.run.stopping))
            delete_dead_code(problem)
            self.record.solved = problem.solved and self._survives_proof()
        # Without gradients a quick stage is left to be done again, because a checkpoint would take importing torch.
        if self.record.solved and not self.run.stopping and (self.gradients or self.run.checkpoint_due):
            self._save()

    def _survives_proof(self) -> bool:
        """Where the task has a reference, prove the best routine against it. A counterexample sends search back."""
        if self.problem.task.reference is None:
            return True
        from tensor_computer.learn.proving import SECONDS, counterexample  # only these tasks need Z3

        self.run.progress.show(f"{self.record.task}: proving")
        seconds = 1.0 if self.run.stopping else max(1.0, min(SECONDS, self.run.remaining))
        case, self.record.proof = counterexample(self.problem.task, self.problem.best.program, seconds)
        if case is not None:
            self.problem.refute(case)
        return case is None

    def _consider_leaders(self, refinement: Refinement) -> None:
        if not self.problem.solved:
            self.problem.consider(refinement.leaders())
        self._note_finder("search")

    def _count(self, phase: dict[str, Any], candidates: int) -> None:
        phase["candidates"] += candidates
        self.record.candidates += candidates

    def _note_finder(self, name: str) -> None:
        if self.problem.solutions and self.record.found_by is None:
            self.record.found_by = name

    @contextmanager
    def _phase(self, name: str) -> Iterator[dict[str, Any]]:
        """The record of a phase, which may be entered again."""
        phase = next((phase for phase in self.record.phases if phase["phase"] == name), None)
        if phase is None:
            self.record.phases.append(phase := {"phase": name, "candidates": 0, "seconds": 0.0})
        started = time.perf_counter()
        yield phase
        spent = time.perf_counter() - started
        phase["seconds"] += spent
        phase["best_accuracy"] = self.problem.accuracy
        self.record.seconds += spent

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.run.seed, self.number, self._rounds])

    def _show_best(self) -> None:
        if (best := self.problem.best) is not self._shown:
            self._shown = best
            self.run.board.text("program/best", f"{best.pseudocode}\n\n{best.assembly}", self.run.steps)

    def _save(self) -> None:
        searching = self._refinement is not None and not self.record.solved
        state = {
            "record": asdict(self.record),
            "problem": self.problem.state_dict(),
            "starts": self._starts,
            "rounds": self._rounds,
            "refinement": self._refinement.state_dict() if self._refinement and searching else None,
        }
        self.run.save(self._part, state)

    def _restore(self) -> None:
        if (state := self.run.restore(self._part)) is None:
            return
        if not self.problem.continues(state["problem"]):
            self.run.progress.say(f"The cases or the library of {self.record.task} have changed, so it starts again.")
            return
        self.record, self._starts, self._rounds = Record(**state["record"]), state["starts"], state["rounds"]
        self.problem.load_state_dict(state["problem"])
        self.record.solved &= self.problem.solved
        if self.search is not None and state["refinement"] is not None:
            self._searching(self.search).load_state_dict(state["refinement"])
