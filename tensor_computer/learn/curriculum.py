"""The order in which tasks are learned, and which earlier routines each may call."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from tensor_computer.tasks.task import Task
from train_harness.errors import UserError

Calls: TypeAlias = Mapping[str, Sequence[str]]  # by a stage's name, the earlier stages whose routines it may call


def callable_stages(tasks: Sequence[Task], calls: Calls) -> list[Sequence[str]]:
    """For each task, the names of the earlier ones that it may call: those in `calls`, or else the one before it."""
    names = [task.name for task in tasks]
    if not isinstance(calls, Mapping) or not all(isinstance(each, list | tuple) for each in calls.values()):
        raise UserError(f"calls={calls}: give each stage a list, such as +calls.bubble_sort=[order,bubble_pass].")
    if len(tasks) == 1:  # an experiment's `calls` stay when its curriculum is emptied
        return [[]]
    for caller, callees in calls.items():
        if caller not in names:
            raise UserError(f"calls: there is no stage named {caller}. The stages are {', '.join(names)}.")
        for callee in callees:
            if callee not in names[: names.index(caller)]:
                raise UserError(f"calls: {caller} cannot call {callee}, which is not a stage before it.")
    return [calls.get(name, names[:number][-1:]) for number, name in enumerate(names)]
