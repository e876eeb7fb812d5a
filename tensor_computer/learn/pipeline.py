"""Learning a user's task: trees first, statements beside them, until the evidence says that more would not help."""

import hashlib
import math
import time
from collections.abc import Callable, Collection
from dataclasses import asdict
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tensor_computer.language.tree import Function
from tensor_computer.learn.answers import RoutineAnswer, TreeAnswer
from tensor_computer.learn.display import show_best
from tensor_computer.learn.evidence.choice import choose
from tensor_computer.learn.evidence.hypotheses import ENOUGH_EVIDENCE, MOST_OUTLIERS, Fit, Table
from tensor_computer.learn.evidence.outliers import shared_trait
from tensor_computer.learn.evidence.verdict import Choice
from tensor_computer.learn.method import Method
from tensor_computer.learn.state import Record
from tensor_computer.learn.trees.search import Candidate, TreeSearch
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.stage import Stage

SECOND = 100_000_000  # the work of one core in about a second
HEAD_START = SECOND  # of the trees, so that an easy task never loads the other kernels
MOST_CANDIDATES = 16  # from each search

# How much longer to look, once the best program has stopped changing
WORK_PER_DOUBTFUL_BIT, MOST_FOR_RIVALS = SECOND // 50, 6 * SECOND
SHORT = 60  # bits; a longer program may be a patchwork that a shorter one would replace, however well it fits
FOR_OUTLIERS = 6 * SECOND
FOR_PATTERNED_OUTLIERS = 60 * SECOND
GROWTH = 0.8  # trying every program of up to b bits takes about 2 ** (GROWTH * b) units of work
BEYOND_EVIDENCE = 26  # bits by which a program may be longer than the results, and still be worth looking for


class Pipeline(Method[Fit]):
    """The two searches take turns, by equal work. `new_stage` is None where statements cannot state the task."""

    def __init__(
        self,
        run: Run,
        name: str,
        table: Table,
        trees: TreeSearch,
        new_stage: Callable[[], "Stage"] | None,
        head_start: int,
        barred: Collection[str],
    ) -> None:
        self.run, self.name, self.table, self.trees = run, name, table, trees
        self._new_stage, self._head_start, self._barred = new_stage, head_start, barred
        self.stage: Stage | None = None
        self._stage_work, self._tree_seconds = 0, 0.0
        self._best, self._found_at = (True, math.inf), 0  # the rank of the best fit, and the work done by then
        self._tree_fits: dict[Candidate, Fit] = {}
        self._routine_fits: tuple[object, list[Fit]] = None, []  # and the state of the stage that they are of
        self._candidates: list[Fit] | None = None
        self._choice: tuple[Fit, Choice] | None = None

    @property
    def finished(self) -> bool:
        """Whether the best program has stood for as long as its evidence asks, or both searches have run out."""
        if self.trees.finished and not self._stage_may_go_on:
            return True
        best = self.candidates()[0]
        if not self.trees.work or self._is_being_minimised(best):
            return False
        waited = self.trees.work + self._stage_work - self._found_at
        if waited < self._patience(best):
            return False
        choice = self.choice()  # which cleans the program up, and so is put off until here
        return waited >= self._patience(choice.fit, rests_on_few=choice.simpler is not None)

    def advance(self, work: int) -> int:
        """One round of whichever search has the turn."""
        before = self.trees.work + self._stage_work
        with self.run.progress.hushed():
            if self._is_stages_turn():
                self._stage_work += max(1, self._started_stage().advance(work))
            else:
                started = time.perf_counter()
                self.trees.advance(work // 2)
                self._tree_seconds += time.perf_counter() - started
        after, self._candidates = self.trees.work + self._stage_work, None
        best = self.candidates()[0]
        if (is_off := not self.table.explains(best), best.total + 1) < self._best:
            self._best, self._found_at = (is_off, best.total), after
        self._report(best)
        return after - before

    def candidates(self) -> list[Fit]:
        """What both searches have found, best first, and not yet cleaned up."""
        if self._candidates is None:
            trees = map(self._tree_fit, self.trees.candidates()[:MOST_CANDIDATES])
            self._candidates = self.table.ranked([*trees, *self._routines()])
        return self._candidates

    def choice(self) -> Choice:
        """The best program, cleaned up, and its possible rivals."""
        fits = self.candidates()
        if self._choice is None or self._choice[0] != fits[0]:
            self._choice = fits[0], choose(self.table, fits, barred=self._barred)
        chosen = self._choice[1]
        later = [fit.answer for fit in fits if {*fit.wrong} <= {*chosen.fit.wrong}]
        return chosen._replace(others=[*dict.fromkeys([*chosen.others, *later])])

    def conclude(self) -> Choice:
        """The choice, once neither search will be advanced again."""
        if self.stage is not None and (self.run.stopping or self.stage.finished):
            self.stage.conclude()
            self._candidates = None
        return self.choice()

    def record(self) -> Record:
        """What both searches have done."""
        record = Record(**asdict(self.stage.record)) if self.stage else Record(self.name)
        best = self.candidates()[0]
        record.solved, record.best_accuracy = not best.wrong, self._accuracy(best)
        if isinstance(best.answer, TreeAnswer):
            record.found_by = "search" if self.table.explains(best) else None
        wrong = min(len(candidate.wrong) for candidate in self.trees.candidates())
        phase = {"phase": "trees", "candidates": self.trees.tried, "seconds": self._tree_seconds}
        record.phases.insert(0, phase | {"best_accuracy": 1 - wrong / len(self.table.rows)})
        record.candidates += self.trees.tried
        record.seconds += self._tree_seconds
        return record

    def state_dict(self) -> dict[str, Any]:
        """Both searches, and whose turn it is."""
        return {
            "rows": self._fingerprint,
            "trees": self.trees.state_dict(),
            "stage": self.stage.state_dict() if self.stage else None,
            "counts": (self._stage_work, self._tree_seconds, self._best, self._found_at),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint, unless it was made for other rows."""
        if state["rows"] != self._fingerprint:
            self.run.progress.say(f"The rows of {self.name} have changed, so it starts again.")
            return
        started = time.monotonic()
        self.trees.load_state_dict(state["trees"])
        self.run.extend(time.monotonic() - started)
        self._stage_work, self._tree_seconds, self._best, self._found_at = state["counts"]
        self._candidates = None
        if state["stage"] is not None and self._new_stage is not None:
            self._started_stage().load_state_dict(state["stage"])

    @cached_property
    def _fingerprint(self) -> str:
        return hashlib.sha256(repr((self.table.schema, self.table.rows)).encode(errors="replace")).hexdigest()

    @property
    def _stage_may_go_on(self) -> bool:
        return self._new_stage is not None and not (self.stage and self.stage.finished)

    def _started_stage(self) -> "Stage":
        if self.stage is None:
            assert self._new_stage is not None
            self.stage = self._new_stage()
            if (saved := self.run.restore("stage 0")) is not None:  # by a run that searched statements alone
                self.stage.load_state_dict(saved)
        return self.stage

    def _is_stages_turn(self) -> bool:
        if not self._stage_may_go_on or not self.trees.work:
            return False
        best = self.candidates()[0]
        if self.trees.finished or self._is_being_minimised(best):
            return True
        is_convincing = not best.wrong and best.total <= min(best.evidence, SHORT)
        return self._stage_work <= self.trees.work - self._head_start and not (is_convincing and self._head_start)

    def _is_being_minimised(self, fit: Fit) -> bool:
        return isinstance(fit.answer, RoutineAnswer) and not fit.wrong and self._stage_may_go_on

    def _patience(self, fit: Fit, rests_on_few: bool = False) -> float:
        """The work for which a program must have been the best."""
        if not self.table.explains(fit):
            return math.inf
        if fit.wrong:
            are_many = 2 * len(fit.wrong) > self.table.most_outliers
            is_patterned = are_many or shared_trait(self.table.schema, self.table.rows, fit.wrong)
            return self._found_at + (FOR_PATTERNED_OUTLIERS if is_patterned else FOR_OUTLIERS)
        doubtful_bits = max(fit.total * min(1.0, fit.total / max(1.0, fit.evidence)), fit.total - SHORT)
        for_rivals = min(MOST_FOR_RIVALS, WORK_PER_DOUBTFUL_BIT * doubtful_bits)
        if fit.evidence >= ENOUGH_EVIDENCE and not rests_on_few:
            return for_rivals
        return max(for_rivals, 2 ** (GROWTH * min(fit.total, self.table.bits + BEYOND_EVIDENCE, 128)))

    def _tree_fit(self, candidate: Candidate) -> Fit:
        if candidate not in self._tree_fits:
            function = Function(self.name, self.table.schema, candidate.results)
            self._tree_fits[candidate] = self.table.fit(function, candidate.wrong)
        return self._tree_fits[candidate]

    def _routines(self) -> list[Fit]:
        """The stage's solutions, or its best routine if that is close enough for the wrong rows to be outliers."""
        if self.stage is None or (problem := self.stage.problem).accuracy < 1 - MOST_OUTLIERS:
            return []
        if (state := (problem.best, len(problem.solutions))) != self._routine_fits[0]:
            self._routine_fits = state, routine_fits(self.table, self.stage)
        return self._routine_fits[1]

    def _accuracy(self, fit: Fit) -> float:
        return 1 - len(fit.wrong) / len(self.table.rows)

    def _report(self, best: Fit) -> None:
        self.run.steps += 1
        self.run.board.scalars({"search/accuracy": self._accuracy(best), "search/bits": best.total}, self.run.steps)
        show_best(self.run, self.name, self._accuracy(best), best.answer)


def routine_fits(table: Table, stage: "Stage") -> list[Fit]:
    """A stage's solutions, or else its best routine, weighed on the rows that its cases were made from."""
    problem = stage.problem
    steps = problem.known.most_steps
    answer = partial(RoutineAnswer, schema=table.schema, max_steps=steps, given=stage.state.start)
    if not problem.solved:
        return [table.fit(answer(problem.best))]
    return [table.fit(answer(routine), ()) for routine in stage.candidates()[:MOST_CANDIDATES]]
