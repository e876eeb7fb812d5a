"""What the methods of one stage share: the problem, the programs that they hand on, and the record of their work."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tensor_computer.learn.method import ROUND_WORK, Method
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import Expression
from tensor_computer.statements.vocabulary import Row
from tensor_computer.tasks.task import Task
from train_harness.run import Run

CHECK_WORK = 50_000  # to lower one program and run it on the sample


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
    rung: dict[str, Any] = field(default_factory=dict)  # on a ladder: the stage's limits, and the sizes it mastered


class StageState:
    """One stage's problem, and all that has been done about it."""

    def __init__(
        self,
        run: Run,
        number: int,
        problem: Problem,
        new_stage: Callable[[Task], Method[Routine]],
        start: Row | None = None,
        holes: Sequence[tuple[int, int]] = (),
        expression: Expression | None = None,
    ) -> None:
        self.run, self.number, self.problem, self.holes = run, number, problem, holes
        self.expression = expression  # the sketch's one typed hole, if each case needs one value there
        self.new_stage = new_stage  # hands a smaller task back to the learner
        self.record = Record(problem.task.name)
        self.start = start  # the user's program or a cloned one, which every later phase sets out from
        self.rows: list[Row] = []  # what phases have left for those after them, best first
        self.rounds = 0  # of extraction, and of passes through the methods: each has generators of its own
        self._shown: Routine | None = None

    def random(self, stream: int = 0) -> np.random.Generator:
        """A generator that depends only on the seed and on how far the stage has come."""
        return np.random.default_rng([self.run.seed, self.number, self.rounds, stream])

    def hand_on(self, rows: Sequence[Row]) -> None:
        """Leave programs for later phases, ahead of those that earlier ones left."""
        problem = self.problem
        problem.consider(rows[:1])
        self.rows = [*(row for row in rows if problem.routine(row).statements <= problem.statements), *self.rows]

    @contextmanager
    def phase(self, name: str) -> Iterator[dict[str, Any]]:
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

    def count(self, phase: dict[str, Any], candidates: int) -> None:
        """Charge candidates to a phase and to the stage."""
        phase["candidates"] += candidates
        self.record.candidates += candidates

    def credit(self, finder: str) -> None:
        """Name what found the first solution, if there now is one."""
        if self.problem.solutions and self.record.found_by is None:
            self.record.found_by = finder

    def show_best(self) -> None:
        """Put the best routine in TensorBoard, if it is a new one."""
        if (best := self.problem.best) is not self._shown:
            self._shown = best
            self.run.board.text("program/best", f"{best.pseudocode}\n\n{best.assembly}", self.run.steps)

    def state_dict(self) -> dict[str, Any]:
        """A copy of everything that changes."""
        return {
            "record": asdict(self.record),
            "problem": self.problem.state_dict(),
            "start": self.start,
            "starts": list(self.rows),
            "rounds": self.rounds,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        self.record, self.rows, self.rounds = Record(**state["record"]), state["starts"], state["rounds"]
        self.start = state.get("start") if self.start is None else self.start
        self.problem.load_state_dict(state["problem"])
        self.record.solved &= self.problem.solved


class StageMethod(Method[Row]):
    """A method that works on a stage's problem. A subclass writes `steps`, and this does the pausing and saving.

    A resumed run starts `steps` again, so draw any randomness from `state.random()`. `state.problem.cases` has the
    cases, `try_each` has programs judged, `state.hand_on` leaves near misses for the chains, and `state.new_stage`
    hands a smaller task back to the learner.
    """

    name = "method"  # of its phase in `result.json`
    finder = "search"  # what `found_by` calls it
    trains = False  # through the harness's loop, from random parameters, so that another pass may do better
    exceptions: Sequence[str] = ()  # the help that it gives besides inputs and outputs

    def __init__(self, state: StageState) -> None:
        self.state = state
        self._steps: Iterator[int] | None = None
        self._before: dict[str, Any] | None = None
        self._finished = False

    def steps(self) -> Iterator[int]:
        """Offer programs to `state.problem`, and yield the work of each step. End soon after `state.run.stopping`."""
        raise NotImplementedError

    def try_each(self, rows: Iterable[Row], phase: str | None = None) -> Iterator[int]:
        """Steps that offer programs to the problem until one is a solution, recorded under `phase` or its name."""
        state = self.state
        with state.phase(phase or self.name) as record:
            for row in rows:
                state.count(record, 1)
                state.problem.consider([row])
                if state.problem.solved or state.run.stopping:
                    break
                yield CHECK_WORK

    @property
    def finished(self) -> bool:
        """Whether its steps have ended."""
        return self._finished

    def advance(self, work: int) -> int:
        """Take steps until the work is spent. If the run is stopping, take those that wind the method up."""
        if self._steps is None:
            self._before, self._steps = self.state.state_dict(), self.steps()
        spent = 0
        while not self._finished and (spent < work or self.state.run.stopping):
            step = next(self._steps, None)
            spent, self._finished = spent + (step or 0), step is None
        self.state.credit(self.finder)
        return spent

    def complete(self) -> None:
        """Take all its steps."""
        while not self.finished:
            self.advance(ROUND_WORK)

    def candidates(self) -> list[Row]:
        """The programs that have been handed on."""
        return self.state.rows

    def state_dict(self) -> dict[str, Any]:
        """The stage's state from before the first step. A generator cannot be stored, so a resumed run repeats it."""
        return self._before or self.state.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go back to before the first step."""
        self.state.load_state_dict(state)
        self._steps, self._before, self._finished = None, None, False


NewMethod: TypeAlias = Callable[[StageState], StageMethod]
