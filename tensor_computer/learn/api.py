"""Learning from Python.

learned = learn(ExamplesTask.from_file("scores.csv"), seconds=30)
print(learned.routine.pseudocode, learned.solved, learned(3, 4))
"""

from collections.abc import Sequence
from pathlib import Path

from tensor_computer.learn.learner import Calls, Learner
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.task import Task
from train_harness.errors import UserError
from train_harness.run import CHECKPOINT, Run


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
    """Learn a task quietly, and return the best routine even if it is unsolved. Only a `folder` gets files."""
    if folder is not None and any(Path(folder, name).exists() for name in (CHECKPOINT, "result.json")):
        raise UserError(f"{folder}: holds another run. Choose a new folder, or delete this one.")
    with Run(folder, seed=seed, device=device, seconds=seconds, quiet=True) as run:
        learned = (learner or Learner()).learn(run, task, curriculum, calls)
        learned.write(run)
    return learned
