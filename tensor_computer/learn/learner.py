"""A curriculum of tasks, learned in order. A stage may call the routines of stages before it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from tensor_computer.learn.gradient.method import GradientDescent
from tensor_computer.learn.library import SharedLibrary
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.result import Learned
from tensor_computer.learn.state import NewMethod, Record, StageState
from tensor_computer.learn.typed import judged, learn_typed, searches_trees, without_text
from tensor_computer.statements.library import Subroutine, with_callees
from tensor_computer.statements.loading import load_callees, load_library
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.vocabulary import Row, Vocabulary
from tensor_computer.tasks.task import Task
from tensor_computer.tasks.typed import TypedTask
from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients
    from tensor_computer.learn.paper.evolution import Evolution
    from tensor_computer.learn.paper.ladder import Ladder
    from tensor_computer.learn.stage import Stage

Calls: TypeAlias = Mapping[str, Sequence[str]]  # by a stage's name, the earlier stages whose routines it may call

# Each use of randomness has its own stream, so that the held-out cases owe nothing to the rest.
KNOWN_CASES, HELD_OUT_CASES = 1 << 20, 2 << 20
WARM_UPS = ("tensor_computer.learn.warm_up:chains", "tensor_computer.learn.warm_up:interpreter")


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
    imitation: NewMethod | None = None  # this and the next two are off unless given: see docs/guides/steering.md
    rl: NewMethod | None = None
    refiner: NewMethod | None = None
    population: "Evolution | None" = None  # population-based training, for gradients and for the chains
    ladder: "Ladder | None" = None  # a curriculum within each task
    shared_library: str | Path | None = None  # a file of routines that runs read and add to
    methods: Sequence[NewMethod] = ()  # your own, which each stage tries before search: see docs/guides/extending.md
    trees: bool = True  # whether a user's task is searched for as an expression tree too
    odds_file: str | Path | None = None  # odds of your own training, to order that search

    def __post_init__(self) -> None:
        if not any((self.gradients, self.search, self.rl, self.imitation, self.methods, self.refiner and self.start)):
            raise UserError("Gradients, search, PPO and imitation are all switched off, so nothing could be learned.")
        if not (isinstance(self.methods, list | tuple) and all(map(callable, self.methods))):
            raise UserError(f"methods={self.methods}: give a list of classes, as docs/guides/extending.md shows.")
        if self.optimize not in ("length", "steps"):
            raise UserError(f"optimize={self.optimize}: choose length or steps.")
        if (evolution := self.population) and self.gradients:
            gradients = replace(self.gradients, evolution=evolution, restarts=evolution.members)
            object.__setattr__(self, "gradients", gradients)
        if evolution and self.search:
            object.__setattr__(self, "search", replace(self.search, evolution=evolution, chains=evolution.members))

    def stage(self, run: Run, task: Task, number: int = 0) -> "Stage":
        """One task as a `Method`, to run beside others. `number` sets its random streams apart from other stages'."""
        return self._stage(run, load_library(self.library, [task.name]), self.start, number, task, self.limits)

    def learn(self, run: Run, task: Task, curriculum: Sequence[Task] = (), calls: Calls | None = None) -> Learned:
        """Learn the curriculum's tasks and then `task`. A stage that is left unsolved ends the run."""
        if isinstance(task, TypedTask):
            task = without_text(run, task, self, curriculum)
            if searches_trees(task, self, curriculum):
                return learn_typed(run, task, self)
        tasks, routines = [*curriculum, task], dict[str, Subroutine]()
        callees = callable_stages(tasks, calls or {})
        given = load_library(self.library, [each.name for each in tasks])
        shared = None if self.shared_library is None else SharedLibrary(self.shared_library)
        records, borrowed = list[Record](), bool(given)
        difficulty = self.ladder.curriculum(run, self.limits, records) if self.ladder else None
        with timing_compilation(run, WARM_UPS if self.search else ()) as compilation:
            for current, names in zip(tasks, callees, strict=True):
                checks = np.random.default_rng([run.seed, len(records), KNOWN_CASES])
                if shared and current is not task and (kept := shared.routine_for(current, checks)):
                    records.append(Record(current.name, solved=True, found_by="library", best_accuracy=1.0))
                    routines[current.name], borrowed = kept, True
                    continue
                offered = shared.offered(current) if shared and current.name not in (calls or {}) else []
                borrowed |= bool(shared and {*offered} & {*shared.earlier})
                library = [*dict.fromkeys([*given, *offered, *(routines[name] for name in names)])]
                start = self.start if current is task else None
                if difficulty and start is None:
                    stage = difficulty.learn(current, partial(self._stage, run, library, None))
                else:
                    stage = self._stage(run, library, start, len(records), current, self.limits)
                    stage.learn()
                    records.append(stage.record)
                problem = stage.problem
                if not problem.solved or problem.task is not current or current is task:
                    break
                run.write(f"{current.name}.asm", problem.best.assembly)
                seconds = sum(record.seconds for record in records if record.task == current.name)
                run.progress.say(f"Learned {current.name} by {stage.record.found_by} in {seconds:.1f} s.")
                routines[current.name] = problem.best.subroutine
                _keep(run, shared, problem.best, given)
            if isinstance(task, TypedTask) and problem.task is task:
                learned = judged(task, stage, records)
            else:
                held_out = current.held_out(np.random.default_rng([run.seed, stage.state.number, HELD_OUT_CASES]))
                learned = Learned.of(task, problem, held_out, records)
        if learned.solved and isinstance(learned.routine, Routine):
            _keep(run, shared, learned.routine, given)
        learned.seconds, learned.compile_seconds = run.elapsed, compilation.seconds
        learned.exceptions += dict.fromkeys(stage.exceptions)
        if borrowed:
            learned.exceptions.append("library")
        if self.start is not None:
            learned.exceptions.append("sketch" if stage.state.holes else "start")
        return learned

    def _stage(
        self, run: Run, library: list[Subroutine], start: str | Path | None,
        number: int, task: Task, limits: Limits, calling: bool = True, carried: Routine | None = None,
    ) -> "Stage":  # fmt: skip
        from tensor_computer.learn.stage import Stage  # which a task that trees solve at once never needs

        library = library if calling else []
        own = {routine.name: routine for routine in load_callees(start, library)} if start is not None else {}
        library = [*(routine for routine in library if routine.name not in own), *own.values()]
        ((name, count),) = Counter([task.name, *(routine.name for routine in with_callees(library))]).most_common(1)
        if count > 1:
            raise UserError(f"Two routines are named {name}, among the task and what it may call. Rename one of them.")
        random = np.random.default_rng([run.seed, number, KNOWN_CASES])
        problem = Problem(task, limits, library, self.optimize, random)

        def new_stage(smaller: Task) -> Stage:
            return self._stage(run, library, None, number, smaller, limits)

        if start is None:
            row = None if carried is None else _row_in(problem.vocabulary, carried)
            return Stage(StageState(run, number, problem, new_stage, row), self._methods(), self.search)
        row, holes, expression = read_sketch(start, problem.vocabulary, problem.mask)
        if (length := problem.routine(row).statements) > problem.statements:
            raise UserError(f"The starting program has {length} statements, and the limit is {problem.statements}.")
        if holes and self.search is None:
            raise UserError("Only search fills a sketch's holes, and it is switched off.")
        return Stage(StageState(run, number, problem, new_stage, row, holes, expression), self._methods(), self.search)

    def _methods(self) -> list[NewMethod]:
        """What each stage tries before search, in order."""
        alone = not (self.search or self.rl or self.methods)
        descent = partial(GradientDescent, settings=self.gradients, alone=alone) if self.gradients else None
        return [method for method in (self.imitation, descent, self.rl, self.refiner, *self.methods) if method]


def callable_stages(tasks: Sequence[Task], calls: Calls) -> list[Sequence[str]]:
    """For each task, the names of the earlier ones that it may call: those in `calls`, or else the one before it."""
    names = [task.name for task in tasks]
    if not isinstance(calls, Mapping) or not all(isinstance(each, list | tuple) for each in calls.values()):
        raise UserError(f"calls={calls}: give each stage a list, such as +calls.bubble_sort=[order,bubble_pass].")
    if len(tasks) == 1:  # an experiment's `calls` stay when its curriculum is emptied
        return [[]]
    for caller, callees in calls.items():
        if caller not in names:
            raise UserError(f"calls: there is no stage named {caller}. The stages are {', '.join(names)}.")
        for callee in callees:
            if callee not in names[: names.index(caller)]:
                raise UserError(f"calls: {caller} cannot call {callee}, which is not a stage before it.")
    return [calls.get(name, names[:number][-1:]) for number, name in enumerate(names)]


def _row_in(vocabulary: Vocabulary, routine: Routine) -> Row | None:
    """A routine's program in another vocabulary of the same signature, if that has its statements."""
    statements = routine.named_statements
    return vocabulary.row(*statements) if all(name in vocabulary.kinds for name, *_ in statements) else None


def _keep(run: Run, shared: SharedLibrary | None, routine: Routine, given: Sequence[Subroutine]) -> None:
    try:
        if shared:
            shared.keep(routine.subroutine, with_callees(given))
    except UserError as error:  # which must not cost the run what it has learned
        run.progress.say(f"{routine.name} is not added to the shared library: {error}")
