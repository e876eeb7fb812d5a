"""One task, learned as statements. The methods take turns until one finds a solution, and extraction then checks it.

    start -> imitation -> gradients -> PPO -> beam -> yours -> repair -> search     (each only if it is switched on)
                              any solution -> extraction -> solved, or back to search with a counterexample

A checkpoint holds only states that an unbroken run passes through, so resuming changes nothing.
"""

from collections.abc import Sequence
from typing import Any

from tensor_computer.learn.extraction import Extraction
from tensor_computer.learn.holes.constants import ConstantHoles
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import Method, drive
from tensor_computer.learn.search import CombinedSearch
from tensor_computer.learn.start import Repair, Start
from tensor_computer.learn.state import NewMethod, Record, StageMethod, StageState
from tensor_computer.statements.routine import Routine

MOST_MINIMISATIONS = 3  # that a proof may refute in a row, before the longer solutions get their turn
SHORT_FORMULA = 2  # instructions. Enumeration would have found a shorter one, so this is not worth minimising.


class Stage(Method[Routine]):
    """Without `search`, the methods make pass after pass while one of them trains or has a new case to learn from.

    Only the solver of constants and search fill a sketch's holes.
    """

    def __init__(self, state: StageState, methods: Sequence[NewMethod], search: Search | None) -> None:
        self.state, self.run, self.problem = state, state.run, state.problem
        self._new_methods: Sequence[NewMethod] = [ConstantHoles] if state.holes else methods
        self._search = None if search is None else CombinedSearch(state, search)
        self._minimisations = 0  # since search last found a solution
        self._pass = self._new_pass()
        self._current: StageMethod | None = self._pass[0]

    @property
    def record(self) -> Record:
        """What has been done."""
        return self.state.record

    @property
    def exceptions(self) -> list[str]:
        """The help that its methods give besides inputs and outputs."""
        return [name for method in self._pass for name in method.exceptions]

    @property
    def finished(self) -> bool:
        """Whether the task is solved, or nothing is left to try."""
        return self._current is None

    def learn(self, patience: int | None = None) -> None:
        """Run the stage by itself. With `patience`, give up after so many rounds of search, or one pass without it."""
        self.run.board.scalars({"curriculum/stage": self.state.number}, self.run.steps)
        drive(self.run, self, f"stage {self.state.number}", until=lambda: self._has_tried(patience), work=1)
        self.conclude()

    def advance(self, work: int) -> int:
        """Advance the method whose turn it is. One that a stop may have cut short keeps its turn."""
        if (method := self._current) is None:
            return 0
        spent = method.advance(work)
        if method.finished and (method is self._search or not self.run.stopping):
            self._current = self._after(method)
            # A method that trains has a checkpoint of its own, which builds on the stage's as it was when it began.
            if self._trains and not isinstance(method, Start | Repair | CombinedSearch):
                self.run.request_checkpoint()
        return spent

    def candidates(self) -> list[Routine]:
        """The routines that pass every known case, best first; or else those that have come closest."""
        problem = self.problem
        if problem.solved:
            return [routine for _, routine in problem.solutions if problem.within_limits(routine)]
        rows = [*(self._search.candidates() if self._search else ()), *self.state.rows]
        routines = map(problem.routine, {row.tobytes(): row for row in rows}.values())
        near = [routine for routine in routines if problem.within_limits(routine)]
        return [problem.best, *sorted(near, key=lambda routine: -problem.sample.accuracy(routine.program))]

    def conclude(self) -> None:
        """Once it will be advanced no more: leave the best routine in `problem.best`, and complete the record."""
        if self._current is not None:
            if self.run.stopping:
                self._current.advance(0)  # it only winds up, and hands on what it has
            if self._search is not None:
                self._search.consider_candidates()
            if self.problem.solutions and not self.record.solved:
                Extraction(self.state, minimising=False).complete()
        self.record.best_accuracy = self.problem.accuracy
        self.state.show_best()

    def state_dict(self) -> dict[str, Any]:
        """The shared state as it was when the current method began, whose turn it is, and the search's state."""
        current, search = self._current, self._search
        shared = self.state if current is None or current is search else current
        return shared.state_dict() | {
            "next": "over" if current is None else self._label(current),
            "shrinkings": self._minimisations,
            "refinement": search.state_dict() if search and search.started and current else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint, unless it was made for other cases."""
        if not self.problem.continues(state["problem"]):
            self.run.progress.say(f"The cases or the library of {self.record.task} have changed, so it starts again.")
            return
        self.state.load_state_dict(state)
        self._minimisations = state.get("shrinkings", 0)
        if self._search is not None and state["refinement"] is not None:
            self._search.load_state_dict(state["refinement"])
        label = state.get("next", CombinedSearch.name).split()[-1]
        if self.record.solved or (label == "over" and not state["record"]["solved"]):
            self._current = None
        elif label == Extraction.name and self.problem.solutions:
            self._current = self._extraction()
        else:
            self._current = next((each for each in self._pass if self._label(each) == label), self._pass[0])

    @property
    def _trains(self) -> bool:
        return any(method.trains for method in self._pass)

    def _new_pass(self) -> list[StageMethod]:
        methods = [Start(self.state), *(new_method(self.state) for new_method in self._new_methods)]
        return methods if self._search is None else [*methods, Repair(self.state), self._search]

    def _label(self, method: StageMethod) -> str:
        """How a checkpoint names a method: the optional ones by their place among those."""
        optional = self._pass[1 : 1 + len(self._new_methods)]
        return str(optional.index(method)) if method in optional else method.name

    def _after(self, method: StageMethod) -> StageMethod | None:
        """Whose turn it is next."""
        problem, refuted = self.problem, False
        if isinstance(method, Extraction):
            self._minimisations, refuted = self._minimisations + 1, method.refuted
        elif method is not self._pass[-1] and not problem.solved:
            return self._pass[self._pass.index(method) + 1]
        elif problem.solutions:
            self._minimisations = 0 if method is self._search else self._minimisations
            return self._extraction()
        if self.record.solved:
            return None
        if problem.solved:  # a refuted solution has left another
            return self._extraction()
        if self._search is not None:
            return self._search
        if self._trains or refuted:
            self._pass = self._new_pass()
            return self._pass[0]
        return None

    def _extraction(self) -> Extraction:
        search = self._search
        if search is None or self.state.holes or self._minimisations >= MOST_MINIMISATIONS:
            return Extraction(self.state, minimising=False)
        cloned = self.record.found_by == "imitation"  # a shorter program may be another algorithm
        short = search.only_enumerated and self.problem.best.instructions <= SHORT_FORMULA
        return Extraction(self.state, minimising=not (cloned or short))

    def _has_tried(self, patience: int | None) -> bool:
        if patience is None:
            return False
        if self._search is None:
            return isinstance(self._current, Start) and self.state.rounds > 0
        return not self.problem.solved and self._search.rounds >= patience
