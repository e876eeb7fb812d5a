"""One task through its phases: the methods in turn until one solves it, then search, then extraction.

Work is scheduled by its amount, never by seconds, so a seed fixes the outcome. A checkpoint holds only states that an
unbroken run passes through, and so resuming changes nothing: a step that a stop may have cut short is done again.
"""

from collections.abc import Sequence
from typing import Any

from tensor_computer.learn.phases.attempt import Attempt, Method, Record
from tensor_computer.learn.phases.extraction import extract
from tensor_computer.learn.phases.searching import Searching
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.repair import repair
from tensor_computer.learn.search.population import Search
from tensor_computer.statements.vocabulary import Row
from train_harness.run import Run

START, REPAIR, SEARCH, EXTRACTION, OVER = "start", "repair", "search", "extraction", "over"  # steps, besides methods
MOST_SHRINKINGS = 3  # that a proof may refute in a row, before the longer solutions get their turn
SHORT_FORMULA = 3  # instructions. Enumeration goes by size, so one this short is not worth shrinking.


class Stage:
    """Without `search`, the methods take turns while one of them trains or has a new case to learn from.

    Only search fills `holes`.
    """

    def __init__(
        self,
        run: Run,
        number: int,
        problem: Problem,
        methods: Sequence[Method],
        search: Search | None,
        start: Row | None = None,
        holes: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.run, self.problem, self.holes = run, problem, holes
        self.attempt = Attempt(run, number, problem, start, holes)
        self._methods = {f"{type(method).__name__} {at}": method for at, method in enumerate(methods) if not holes}
        self._searching = None if search is None else Searching(self.attempt, search)
        self._trains = any(method.trains for method in self._methods.values())
        self._plan = [START, *self._methods, *([REPAIR, SEARCH] if search else [])]
        self._part, self._next = f"stage {number}", START
        self._shrinkings = 0  # since search last found a solution

    @property
    def record(self) -> Record:
        """What has been done."""
        return self.attempt.record

    @property
    def exhausted(self) -> bool:
        """Whether nothing is left to try."""
        return self._next == OVER and not self.record.solved

    def learn(self, patience: int | None = None) -> None:
        """Work until the problem is solved or the run must stop. A resumed run goes on from its checkpoint.

        With `patience`, give up after so many rounds of search or, without search, after one pass of the methods.
        """
        self._restore()
        self.run.board.scalars({"curriculum/stage": self.attempt.number}, self.run.steps)
        while not self.record.solved and self._next != OVER:
            if patience is not None and self._has_tried(patience):
                self._make_the_best_of_it()
                break
            step = self._next
            before = None if step in (START, SEARCH) else self._state()  # those two are never cut short
            self._next = self._take(step)
            if self.run.stopping:
                self.run.save(self._part, before or self._state())
                self._make_the_best_of_it()
                break
            # A method that trains has a checkpoint of its own, which builds on the stage's as it was when the method
            # began. Other quick steps are left to be done again.
            if self.run.checkpoint_due or (self._trains and (step in self._methods or step == EXTRACTION)):
                self.run.save(self._part, self._state())
        self.record.best_accuracy = self.problem.accuracy
        self.attempt.show_best()

    def _take(self, step: str) -> str:
        """Take a step, and name the next."""
        attempt, problem = self.attempt, self.problem
        if step == SEARCH and self._searching:
            self._shrinkings = 0
            return EXTRACTION if not self.run.stopping and self._searching.advance() else SEARCH
        if step == EXTRACTION:
            self._shrinkings, refutations = self._shrinkings + 1, len(problem.refutations)
            extract(attempt, searching=self._worth_shrinking())
            return self._again(refuted=len(problem.refutations) > refutations)
        if step == START:
            attempt.rounds, attempt.rows = attempt.rounds + 1, []
            problem.consider([] if attempt.start is None else [attempt.start])
            attempt.credit("start")
        elif step in self._methods:
            self._methods[step].improve(attempt)
            attempt.credit(self._methods[step].finder)
        elif attempt.start is not None and not self.holes:
            with attempt.phase("refinement") as phase:
                attempt.count(phase, repair(problem, attempt.start, lambda: self.run.stopping))
            attempt.credit("search")
        if not problem.solved and step != self._plan[-1]:
            return self._plan[self._plan.index(step) + 1]
        return EXTRACTION if problem.solutions else self._again(refuted=False)

    def _again(self, *, refuted: bool) -> str:
        """The step after all have been taken. A refuted solution may have left another."""
        if self.problem.solved:
            return EXTRACTION
        return SEARCH if self._searching else START if self._trains or refuted else OVER

    def _has_tried(self, patience: int) -> bool:
        if self._searching is None:
            return self._next == START and self.attempt.rounds > 0
        refinement = self._searching.refinement
        return not self.problem.solved and refinement is not None and refinement.rounds >= patience

    def _worth_shrinking(self) -> bool:
        if self._searching is None or self.holes or self._shrinkings > MOST_SHRINKINGS:
            return False
        if self.record.found_by == "imitation":  # a shorter program may be another algorithm
            return False
        refinement = self._searching.refinement
        enumerated = refinement is not None and not refinement.walking
        return not (enumerated and self.problem.best.instructions <= SHORT_FORMULA)

    def _make_the_best_of_it(self) -> None:
        """What a stopped run shows. No checkpoint holds any of this."""
        if self._searching is not None:
            self._searching.consider_leaders()
        if self.problem.solutions and not self.record.solved:
            extract(self.attempt, searching=False)

    def _state(self) -> dict[str, Any]:
        search = self._searching.state_dict() if self._searching and not self.record.solved else None
        return self.attempt.state_dict() | {"next": self._next, "shrinkings": self._shrinkings, "refinement": search}

    def _restore(self) -> None:
        if (state := self.run.restore(self._part)) is None:
            return
        if not self.problem.continues(state["problem"]):
            self.run.progress.say(f"The cases or the library of {self.record.task} have changed, so it starts again.")
            return
        self.attempt.load_state_dict(state)
        self._next, self._shrinkings = state.get("next", SEARCH), state.get("shrinkings", 0)
        if self._next not in (*self._plan, *[EXTRACTION] * bool(self.problem.solutions)):  # settings or cases are new
            self._next = START
        if self._searching is not None and state["refinement"] is not None:
            self._searching.load_state_dict(state["refinement"])
