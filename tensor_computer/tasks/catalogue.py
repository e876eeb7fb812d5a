"""The tasks that come with the project, by name."""

from tensor_computer.tasks import bit_tricks, classical  # noqa: F401 - importing it declares its tasks
from tensor_computer.tasks.algorithms import arrays, numbers, searching, sorting, structures  # noqa: F401
from tensor_computer.tasks.specified import TASKS
from tensor_computer.tasks.task import Task
from train_harness.errors import UserError
from train_harness.suggestions import suggestion


def named(name: str) -> Task:
    """One task."""
    if name not in TASKS:
        raise UserError(f"There is no task named {name}. {suggestion(str(name), TASKS)}")
    return TASKS[name]
