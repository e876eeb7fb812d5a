"""The fifth phase: the best solution is shrunk, attacked, and proved if the task has a reference."""

from tensor_computer.learn.adversary import survives_attack
from tensor_computer.learn.phases.attempt import Attempt
from tensor_computer.learn.shrinking import delete_dead_code, shrink


def extract(attempt: Attempt, *, searching: bool) -> None:
    """Decide whether the stage is solved. Without `searching`, shrinking only deletes what is not needed."""
    run, problem, record = attempt.run, attempt.problem, attempt.record
    attempt.rounds += 1
    run.progress.show(f"{record.task}: shrinking")
    with attempt.phase("extraction") as phase:
        if record.found_by != "search":
            delete_dead_code(problem)
        if searching:
            attempt.count(phase, shrink(problem, attempt.random(), lambda: run.stopping))
        delete_dead_code(problem)
        record.solved = problem.solved and survives_attack(problem, attempt.random()) and _survives_proof(attempt)


def _survives_proof(attempt: Attempt) -> bool:
    """Where the task has a reference, prove the best routine against it. A counterexample sends search back."""
    run, problem, record = attempt.run, attempt.problem, attempt.record
    if problem.task.reference is None:
        return True
    from tensor_computer.learn.proving import SECONDS, counterexample  # only these tasks need Z3

    run.progress.show(f"{record.task}: proving")
    seconds = 1.0 if run.stopping else max(1.0, min(SECONDS, run.remaining))
    case, record.proof = counterexample(problem.task, problem.best.program, seconds)
    if case is not None:
        problem.refute(case)
    return case is None
