"""Imitation as a stage's first method: watch the reference, clone it, and watch again where the clone goes wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

from tensor_computer.isa.program import Program
from tensor_computer.learn.imitation.cloning import clone
from tensor_computer.learn.imitation.traces import CannotCloneError, Recorder, Routines
from tensor_computer.learn.phases.attempt import Attempt
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from train_harness.checks import check_whole
from train_harness.errors import UserError

CORRECTIONS = 8  # cases watched after each wrong clone


@dataclass(frozen=True)
class Imitation:
    """`reference` gives the program for a task's name, or None. conf/imitation/ describes the settings."""

    reference: Callable[[str], Program | None]
    demonstrations: int = 64
    rounds: int = 8

    finder: ClassVar[str] = "imitation"
    trains: ClassVar[bool] = False
    exceptions: ClassVar[Sequence[str]] = ("imitation",)

    def __post_init__(self) -> None:
        check_whole(self, demonstrations=1, rounds=1)

    def improve(self, attempt: Attempt) -> None:
        """Offer a clone to the problem, and make it the row that later phases fine-tune."""
        run, problem, name = attempt.run, attempt.problem, attempt.problem.task.name
        first = attempt.rounds == 1 and attempt.start is None
        refuted = attempt.record.found_by == self.finder and attempt.rounds <= self.rounds
        if not (first or refuted):
            return
        if (program := self.reference(name)) is None:
            run.progress.say(f"The reference has no function {name}, so that is learned without imitation.")
            return
        recorder = Recorder(program, _routines(program, problem))
        cases = [*problem.training[: self.demonstrations], *problem.refutations]
        with attempt.phase("imitation") as phase:
            try:
                for _ in range(self.rounds):
                    if not sum(map(recorder.watch, cases)) or run.stopping:
                        break
                    routine = _cloned(recorder, problem)
                    attempt.count(phase, 1)
                    attempt.start, phase["trace_steps"] = routine.row, len(recorder.steps)
                    problem.consider([routine.row])
                    run.steps += 1
                    figures = {"imitation/accuracy": problem.accuracy, "imitation/trace_steps": len(recorder.steps)}
                    run.board.scalars(figures, run.steps)
                    run.progress.show(f"{name}: imitation", figures=figures)
                    cases = list(islice(problem.known.failures(routine.program), CORRECTIONS))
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
