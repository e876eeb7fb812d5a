"""Learning from Python.

learned = learn(ExamplesTask.from_file("scores.csv"), seconds=30)
print(learned.python, learned.verdict, learned(3, 4))
"""

from collections.abc import Sequence
from pathlib import Path

from tensor_computer.learn.learner import Calls, Learner
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.task import Task
from tensor_computer.tasks.typed import TypedTask
from train_harness.run import Run


def learn(
    task: Task,
    *,
    seconds: float | None = 60,
    seed: int = 0,
    learner: Learner | None = None,
    curriculum: Sequence[Task] = (),
    calls: Calls | None = None,
    folder: str | Path | None = None,
    device: str = "auto",
) -> Learned:
    """Learn a task quietly, and return the best program even if it is unsolved. Only a `folder` gets files."""
    with Run(folder, seed=seed, device=device, seconds=seconds, quiet=True) as run:
        if learner is None:
            learner = Learner(gradients=None) if isinstance(task, TypedTask) else Learner()
        learned = learner.learn(run, task, curriculum, calls)
        learned.write(run)
    return learned
