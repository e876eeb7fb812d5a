"""Imitation as a stage's first method: watch the reference, clone it, and watch again where the clone goes wrong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from tensor_computer.isa.program import Program
from tensor_computer.learn.paper.imitation.cloning import clone
from tensor_computer.learn.paper.imitation.traces import CannotCloneError, Recorder, Routines
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from train_harness.checks import check_whole
from train_harness.errors import UserError

CORRECTIONS = 8  # cases watched after each wrong clone
TRACE_STEP_WORK = 2_000


@dataclass(frozen=True)
class Imitation:
    """`reference` gives the program for a task's name, or None. conf/imitation/ describes the settings."""

    reference: Callable[[str], Program | None]
    demonstrations: int = 64
    rounds: int = 8

    def __post_init__(self) -> None:
        check_whole(self, demonstrations=1, rounds=1)

    def __call__(self, state: StageState) -> StageMethod:
        """The method, for one stage."""
        return _Cloning(state, self)


class _Cloning(StageMethod):
    finder, exceptions = "imitation", ("imitation",)

    def __init__(self, state: StageState, settings: Imitation) -> None:
        super().__init__(state)
        self.settings = settings

    def steps(self) -> Iterator[int]:
        """Offer a clone to the problem, and make it the program that later phases fine-tune."""
        state, settings = self.state, self.settings
        run, problem, name = state.run, state.problem, state.problem.task.name
        first = state.rounds == 1 and state.start is None
        refuted = state.record.found_by == self.finder and state.rounds <= settings.rounds
        if not (first or refuted):
            return
        if (program := settings.reference(name)) is None:
            run.progress.say(f"The reference has no function {name}, so that is learned without imitation.")
            return
        recorder = Recorder(program, _routines(program, problem))
        cases = [*problem.training[: settings.demonstrations], *problem.refutations]
        with state.phase("imitation") as phase:
            try:
                for _ in range(settings.rounds):
                    if not sum(map(recorder.watch, cases)) or run.stopping:
                        break
                    routine = _cloned(recorder, problem)
                    state.count(phase, 1)
                    state.start, phase["trace_steps"] = routine.row, len(recorder.steps)
                    problem.consider([routine.row])
                    run.steps += 1
                    figures = {"imitation/accuracy": problem.accuracy, "imitation/trace_steps": len(recorder.steps)}
                    run.board.scalars(figures, run.steps)
                    run.progress.show(f"{name}: imitation", figures=figures)
                    cases = list(islice(problem.known.failures(routine.program), CORRECTIONS))
                    yield TRACE_STEP_WORK * len(recorder.steps)
                if not recorder.steps:
                    raise CannotCloneError("the reference faults or runs too long on every case")
            except CannotCloneError as error:
                phase["failure"] = str(error)
                run.progress.say(f"Imitation cannot clone {name}: {str(error).rstrip('.')}.")


def _routines(program: Program, problem: Problem) -> Routines:
    """A compiled function's label is its name after an underscore."""
    task, places = problem.task, {label.removeprefix("_"): at for label, at in program.labels.items()}
    given = program.signature or task.signature
    if [a.is_array for a in given.arguments] != [a.is_array for a in task.signature.arguments]:
        raise UserError(f"The reference for {task.name} takes {given}, and the task {task.signature}.")
    known = {}
    for form in problem.vocabulary.forms:
        if form.callee and (name := task.name if form.recursive else form.callee.name) in places:
            known[places[name]] = form.callee.name
    return Routines(places.get(task.name, 0), task.signature, known)


def _cloned(recorder: Recorder, problem: Problem) -> Routine:
    text = clone(recorder.steps, "clone", problem.vocabulary, recorder.layout.data.start)
    try:
        routine = problem.routine(read_sketch(text, problem.vocabulary, problem.mask).row)
    except UserError as error:  # which begins with a line of text that the user never sees
        raise CannotCloneError(str(error).partition(": ")[2]) from None
    if routine.statements > problem.statements:
        raise CannotCloneError(f"it takes {routine.statements} statements, and the limit is {problem.statements}")
    return routine
