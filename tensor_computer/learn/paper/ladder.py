"""A curriculum within each task, in program length, input size and kind of memory.

Arrays grow when a rung is mastered. Length and memory grow when it is not, and length also with each new task.

Each step of the curriculum is called a rung. A rung is mastered when its best routine passes 95% of 1,000 fresh cases
in a row (`ladder.accuracy`, `ladder.episodes`); a table has only its known rows to offer. The next rung goes on from
that routine, and is skipped if the routine masters it already. A rung is given up after 64 rounds of search
(`ladder.patience`) or, with search off, after one pass of the other methods.

Length and memory never shrink, and never pass `learn.limits`. The paper's last kind of memory, the disk, is not a rung,
because no statement reaches it. A task with a `learn.start` skips the ladder.

Each attempt is one of `result.json`'s `stages`, whose `rung` gives its `size`, `statements` and `memory`, and the sizes
that its routine `mastered`. The ladder is off by default: search already trains on short cases, and adds a longer one
only when a program fails it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tensor_computer.learn.limits import Limits
from tensor_computer.learn.paper.sizes import Sized
from tensor_computer.learn.stage import Stage
from tensor_computer.learn.state import Record
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.routine import Routine
from tensor_computer.tasks.task import Task
from train_harness.checks import check_between, check_whole
from train_harness.errors import UserError
from train_harness.run import Run

MEMORIES = ("registers", "stack", "heap")  # the second adds calls and recursion, and the third scratch memory
MOST_EPISODES, LARGEST_SIZE = 100_000, 4096
EPISODE_STREAM = 4 << 20

# (the stage's number, its task, its limits, whether it may call, the routine to go on from) -> the stage
NewStage = Callable[[int, Task, Limits, bool, Routine | None], Stage]


@dataclass(frozen=True)
class Ladder:
    """The settings. conf/ladder/default.yaml describes each."""

    length: int = 4
    length_step: int = 4
    sizes: Sequence[int] = (4, 8, 16, 32, 64, 128, 256)
    memory: str = "registers"
    accuracy: float = 0.95
    episodes: int = 1000
    patience: int = 64

    def __post_init__(self) -> None:
        check_whole(self, length=1, length_step=1, episodes=1, patience=1)
        check_between(self, "accuracy", most=1)
        check_between(self, "episodes", most=MOST_EPISODES)
        whole = isinstance(self.sizes, list | tuple) and all(type(size) is int for size in self.sizes)
        if not whole or [*self.sizes] != sorted({size for size in self.sizes if 1 <= size <= LARGEST_SIZE}):
            raise UserError(f"sizes={self.sizes}: give rising whole numbers up to {LARGEST_SIZE:,}, such as [4,8,16].")
        if self.memory not in MEMORIES:
            raise UserError(f"memory={self.memory}: choose from {', '.join(MEMORIES)}. No statement reaches the disk.")

    def curriculum(self, run: Run, limits: Limits, records: list[Record]) -> "DifficultyCurriculum":
        """One run's way up it."""
        return DifficultyCurriculum(run, self, limits, records)


class DifficultyCurriculum:
    """A run's way up the ladder. It adds a record to `records` for each stage, so their count numbers the next."""

    def __init__(self, run: Run, ladder: Ladder, limits: Limits, records: list[Record]) -> None:
        self.run, self.ladder, self.limits, self.records = run, ladder, limits, records
        self.length, self.memory = ladder.length, MEMORIES.index(ladder.memory)

    def learn(self, task: Task, new_stage: NewStage) -> Stage:
        """Climb to the whole task, and give the last stage: the whole task's, unless the run was stopped on the way."""
        ladder, mastering = self.ladder, None
        for size in ladder.sizes if task.signature.arrays else ():
            rung = Sized(task, range(size + 1))
            episodes = rung.episodes(np.random.default_rng([self.run.seed, size, EPISODE_STREAM]), ladder.episodes)
            if not episodes:
                continue
            accuracy = Suite(episodes, task.step_budget).accuracy
            while mastering is None or accuracy(mastering.problem.best.program) < ladder.accuracy:
                mastering = self._attempt(rung, size, new_stage, mastering)
                if self._is_over(mastering):
                    return mastering
                if accuracy(mastering.problem.best.program) < ladder.accuracy:
                    self._widen()
            self.records[-1].rung["mastered"].append(size)
        while True:
            mastering = self._attempt(task, None, new_stage, mastering)
            if mastering.record.solved or self._is_over(mastering):
                self.length += ladder.length_step
                return mastering
            self._widen()

    @property
    def _widest(self) -> bool:
        return self.length >= self.limits.statements and MEMORIES[self.memory] == MEMORIES[-1]

    def _is_over(self, stage: Stage) -> bool:
        return self.run.stopping or (stage.finished and not stage.record.solved and self._widest)

    def _attempt(self, task: Task, size: int | None, new_stage: NewStage, last: Stage | None) -> Stage:
        memory, limits = MEMORIES[self.memory], self.limits
        limits = replace(limits, statements=min(self.length, limits.statements))
        limits = limits if memory == "heap" else replace(limits, scratch=0)
        limits = replace(limits, recursion=False) if memory == "registers" else limits
        carried = last if last and (last.record.solved or last.record.rung["mastered"]) else None
        stage = new_stage(
            len(self.records), task, limits, memory != "registers", carried.problem.best if carried else None
        )
        stage.learn(None if self._widest else self.ladder.patience)
        self.records.append(stage.record)
        stage.record.rung = {"size": size, "statements": limits.statements, "memory": memory, "mastered": []}
        if carried and stage.record.found_by == "start":
            stage.record.found_by = carried.record.found_by
        return stage

    def _widen(self) -> None:
        self.length += self.ladder.length_step
        self.memory = min(self.memory + 1, len(MEMORIES) - 1)
