"""The job that `python train.py` runs to learn a program."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tensor_computer.learn.report import describe
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.catalogue import named
from tensor_computer.tasks.task import Task
from train_harness.run import Run
from train_harness.status import Status

if TYPE_CHECKING:  # the searches are slow to import, and `finish` needs none of them
    from tensor_computer.learn.learner import Calls, Learner

STATUSES = {"solved": Status.SUCCEEDED, "unsolved": Status.FAILED}  # any other verdict is inconclusive


def learn_program(
    run: Run,
    task: Task,
    learner: "Learner",
    curriculum: Sequence[str] = (),
    calls: "Calls | None" = None,
    show_assembly: bool = False,
) -> Status:
    """Learn the task after the curriculum's stages, which may end with the task itself, and write what was found."""
    for note in task.report().get("notes", ()):
        run.progress.say(note)
    stages = [stage for stage in map(named, curriculum) if stage is not task]
    return finish(run, learner.learn(run, task, stages, calls), show_assembly)


def finish(run: Run, learned: Learned, show_assembly: bool = False) -> Status:
    """Write a result's files, print it, and give the status that its verdict stands for."""
    learned.seconds = run.elapsed
    learned.write(run)
    run.progress.say(f"\n{describe(learned, run.folder, show_assembly)}")
    return STATUSES.get(learned.verdict, Status.INCONCLUSIVE)
