"""The job that `python train.py` runs to learn a program."""

from collections.abc import Sequence

from tensor_computer.learn.learner import Calls, Learner
from tensor_computer.tasks.catalogue import named
from tensor_computer.tasks.task import Task
from train_harness.run import Run


def learn_program(
    run: Run, task: Task, learner: Learner, curriculum: Sequence[str] = (), calls: Calls | None = None
) -> bool:
    """Learn the task after the curriculum's stages, which may end with the task itself, and write what was found."""
    for note in task.report().get("notes", ()):
        run.progress.say(note)
    stages = [stage for stage in map(named, curriculum) if stage is not task]
    learned = learner.learn(run, task, stages, calls)
    learned.write(run)
    run.progress.say(f"\n{learned}\nOutput: {run.folder}")
    return learned.solved
