"""A curriculum of tasks, learned in order. A stage may call the routines of stages before it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from tensor_computer.learn.alternatives import alternatives
from tensor_computer.learn.curriculum import Calls, callable_stages
from tensor_computer.learn.evolution import Evolution
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.phases.attempt import Method, Record
from tensor_computer.learn.phases.descending import Descending
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.result import Learned
from tensor_computer.learn.search.population import Search
from tensor_computer.learn.stage import Stage
from tensor_computer.statements.library import Subroutine, with_callees
from tensor_computer.statements.loading import load_callees, load_library
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.task import Task
from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients

# Each use of randomness has its own stream, so that the held-out cases owe nothing to the rest.
KNOWN_CASES, HELD_OUT_CASES, PROBES = 1 << 20, 2 << 20, 3 << 20


def _default_gradients() -> "Gradients":
    from tensor_computer.learn.gradient.descent import Gradients  # a learner without them needs no torch

    return Gradients()


@dataclass(frozen=True)
class Learner:
    """How to learn. With `gradients` or `search` None, those phases are left out."""

    gradients: "Gradients | None" = field(default_factory=_default_gradients)
    search: Search | None = field(default_factory=Search)
    limits: Limits = field(default_factory=Limits)
    optimize: Literal["length", "steps"] = "length"
    start: str | Path | None = None  # pseudocode for the last stage to begin from; if it has holes, only they change
    library: Sequence[str | Path] = ()  # files of routines that every stage may call
    imitation: Method | None = None  # this and the next two are off unless given: see docs/strategy.md
    rl: Method | None = None
    refiner: Method | None = None
    population: Evolution | None = None  # population-based training, of the gradients' rows and the search's chains

    def __post_init__(self) -> None:
        if not (self.gradients or self.search or self.rl or self.imitation or (self.refiner and self.start)):
            raise UserError("Gradients, search, PPO and imitation are all switched off, so nothing could be learned.")
        if self.optimize not in ("length", "steps"):
            raise UserError(f"optimize={self.optimize}: choose length or steps.")
        if (evolution := self.population) and self.gradients:
            vars(self)["gradients"] = replace(self.gradients, evolution=evolution, restarts=evolution.members)
        if evolution and self.search:
            vars(self)["search"] = replace(self.search, evolution=evolution, chains=evolution.members)

    @property
    def methods(self) -> list[Method]:
        """What each stage tries before search, in order."""
        descending = Descending(self.gradients, alone=not (self.search or self.rl)) if self.gradients else None
        return [method for method in (self.imitation, descending, self.rl, self.refiner) if method]

    def learn(self, run: Run, task: Task, curriculum: Sequence[Task] = (), calls: Calls | None = None) -> Learned:
        """Learn the curriculum's tasks and then `task`. A stage that is left unsolved ends the run."""
        records: list[Record] = []
        tasks, routines = [*curriculum, task], dict[str, Subroutine]()
        callees = callable_stages(tasks, calls or {})
        given = load_library(self.library, [each.name for each in tasks])
        with timing_compilation(run) as compilation:
            for number, current in enumerate(tasks):
                library = [*given, *(routines[name] for name in callees[number])]
                stage = self._stage(run, number, current, library, self.start if current is task else None)
                problem = stage.problem
                stage.learn()
                records.append(stage.record)
                if not problem.solved or current is task:
                    break
                run.write(f"{current.name}.asm", problem.best.assembly)
                run.progress.say(f"Learned {current.name} by {stage.record.found_by} in {stage.record.seconds:.1f} s.")
                routines[current.name] = problem.best.subroutine
            probes = np.random.default_rng([run.seed, number, PROBES])
            others = alternatives(problem, probes) if problem.solved and current.examples else []
            held_out = current.held_out(np.random.default_rng([run.seed, number, HELD_OUT_CASES]))
            learned = Learned.of(task, problem, held_out, records, others)
        learned.seconds, learned.compile_seconds = run.elapsed, compilation.seconds
        learned.exceptions += dict.fromkeys(name for method in self.methods for name in method.exceptions)
        learned.exceptions += ["library"] * bool(given)
        if self.start is not None:
            learned.exceptions.append("sketch" if stage.holes else "start")
        return learned

    def _stage(self, run: Run, number: int, task: Task, library: list[Subroutine], start: str | Path | None) -> Stage:
        own = {routine.name: routine for routine in load_callees(start, library)} if start is not None else {}
        library = [*(routine for routine in library if routine.name not in own), *own.values()]
        ((name, count),) = Counter([task.name, *(routine.name for routine in with_callees(library))]).most_common(1)
        if count > 1:
            raise UserError(f"Two routines are named {name}, among the task and what it may call. Rename one of them.")
        random = np.random.default_rng([run.seed, number, KNOWN_CASES])
        problem = Problem(task, self.limits, library, self.optimize, random)
        if start is None:
            return Stage(run, number, problem, self.methods, self.search)
        row, holes = read_sketch(start, problem.vocabulary, problem.mask)
        if (length := problem.routine(row).statements) > problem.statements:
            raise UserError(f"The starting program has {length} statements, and the limit is {problem.statements}.")
        if holes and self.search is None:
            raise UserError("Only search fills a sketch's holes, and it is switched off.")
        return Stage(run, number, problem, self.methods, self.search, row, holes)
