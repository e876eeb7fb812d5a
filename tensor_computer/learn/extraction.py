"""A stage's last phase: the best solution is minimised, attacked with new cases, and proved against any reference."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

from numpy.random import Generator

from tensor_computer.isa.disassembler import TAKES_TARGET
from tensor_computer.isa.program import Program
from tensor_computer.learn.minimisation import delete_dead_code, minimise
from tensor_computer.learn.problem import NEW_COUNTEREXAMPLES, Problem
from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.learn.suite import Suite
from tensor_computer.tasks.task import Case, Task

PROOF_STEPS = 100_000_000  # Z3's own, some tens of seconds. Unlike a time limit, they end every run at the same point.
PROOF_SECONDS = 120.0


class Extraction(StageMethod):
    """Decides whether the stage is solved. Without `minimising`, it only deletes the statements that are not needed."""

    name = "extraction"

    def __init__(self, state: StageState, *, minimising: bool) -> None:
        super().__init__(state)
        self.minimising = minimising
        self.refuted = False  # whether it has found a new case that the solution fails

    def steps(self) -> Iterator[int]:
        """Each round of minimisation is a step."""
        state, run, problem, record = self.state, self.state.run, self.state.problem, self.state.record
        state.rounds += 1
        refutations = len(problem.refutations)
        run.progress.show(f"{record.task}: minimising")
        with state.phase(self.name) as phase:
            if record.found_by != "search":
                delete_dead_code(problem)
            if self.minimising:
                state.count(phase, (yield from minimise(problem, state.random(), lambda: run.stopping)))
            delete_dead_code(problem)
            record.solved = problem.solved and survives_attack(problem, state.random()) and self._survives_proof()
        self.refuted = len(problem.refutations) > refutations

    def _survives_proof(self) -> bool:
        run, problem, record = self.state.run, self.state.problem, self.state.record
        if problem.task.reference is None:
            return True
        run.progress.show(f"{record.task}: proving")
        seconds = 1.0 if run.stopping else max(1.0, min(PROOF_SECONDS, run.remaining))
        case, record.proof = counterexample(problem.task, problem.best.program, seconds)
        if case is not None:
            problem.refute(case)
        return case is None


def survives_attack(problem: Problem, random: Generator) -> bool:
    """Whether the best solution passes fresh cases that are aimed at it. The smallest that it fails become known."""
    task, program = problem.task, problem.best.program
    constants = sorted({line.imm for line in program.code if line.op not in TAKES_TARGET})
    cases = sorted(task.adversarial(random, constants), key=task.size)
    failures = list(islice(Suite(cases, task.step_budget).failures(program), NEW_COUNTEREXAMPLES)) if cases else []
    for case in failures:
        problem.refute(case)
    return not failures


def counterexample(task: Task, program: Program, seconds: float = PROOF_SECONDS) -> tuple[Case | None, dict[str, Any]]:
    """A case on which the program and the reference differ, if one is found; and the verdict, for `result.json`.

    No case does not mean proved: only the verdict says that. Inputs on which the reference faults do not count.
    """
    from tensor_computer.verify.equivalence import verify  # only tasks with a reference need Z3

    assert task.reference is not None
    started = time.perf_counter()
    proof = verify(
        task.reference, program, task.signature, preconditions=task.preconditions, ignore_first_faults=True,
        seconds=seconds, work=PROOF_STEPS,
    )  # fmt: skip
    report = {"verdict": proof.verdict.value, "detail": proof.detail, "seconds": time.perf_counter() - started}
    if proof.counterexample is None or proof.counterexample.first.endless:
        return None, report
    arguments, wanted, _ = proof.counterexample
    return Case(tuple(arguments), wanted.result, tuple(wanted.arrays), "a counterexample from the proof"), report
