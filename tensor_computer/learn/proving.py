"""Proving a learned program against its task's reference, or finding the case that it has yet to learn."""

import time
from typing import Any

from tensor_computer.isa.program import Program
from tensor_computer.tasks.task import Case, Task
from tensor_computer.verify.equivalence import verify

WORK = 100_000_000  # Z3's own steps, some tens of seconds. Unlike a time limit, it ends every run at the same point.
SECONDS = 120.0


def counterexample(task: Task, program: Program, seconds: float = SECONDS) -> tuple[Case | None, dict[str, Any]]:
    """A case on which the program and the reference differ, if one is found; and the verdict, for `result.json`.

    No case does not mean proved: only the verdict says that. Inputs on which the reference faults do not count.
    """
    assert task.reference is not None
    started = time.perf_counter()
    proof = verify(
        task.reference, program, task.signature, preconditions=task.preconditions, ignore_first_faults=True,
        seconds=seconds, work=WORK,
    )  # fmt: skip
    report = {"verdict": proof.verdict.value, "detail": proof.detail, "seconds": time.perf_counter() - started}
    if proof.counterexample is None or proof.counterexample.first.endless:
        return None, report
    arguments, wanted, _ = proof.counterexample
    return Case(tuple(arguments), wanted.result, tuple(wanted.arrays), "a counterexample from the proof"), report
