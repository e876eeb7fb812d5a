"""Foreseeing, from short arrays alone, that a program will run out of steps on long ones.

A budget of n log n that a merge sort meets is met at n = 32 by an insertion sort too, which is the shorter program.
"""

from collections.abc import Sequence

import numpy as np

from tensor_computer.isa.program import Program
from tensor_computer.learn.suite import Suite
from tensor_computer.tasks.task import Case, Task, length_of

SHORTEST = 6  # on shorter arrays, steps are mostly overhead
FEWEST_LENGTHS = 10
SLOWEST = 0.2  # the least power of n that counts as growth; a share that only nears its limit rises more slowly


class Growth:
    """The share of the step budget that a program uses at its worst, as a power of the arrays' length."""

    def __init__(self, task: Task, known: Sequence[Case]) -> None:
        cases = [case for case in known if length_of(case) >= SHORTEST] if task.longest else []
        self._lengths, self._length_of = np.unique([*map(length_of, cases)], return_inverse=True)
        self._longest, self._budgets = task.longest, np.array([*map(task.step_budget, cases)])
        telling = len(self._lengths) >= FEWEST_LENGTHS and self._lengths[-1] < task.longest
        self._examiner = Suite(cases, task.step_budget) if telling else None

    def outgrows(self, program: Program) -> bool:
        """Whether that share, followed to the task's longest arrays, is more than the whole."""
        if self._examiner is None:
            return False
        lengths, worst = self._lengths, np.zeros(len(self._lengths))
        np.maximum.at(worst, self._length_of, np.maximum(1, self._examiner.steps(program)) / self._budgets)
        power = np.polyfit(np.log(lengths), np.log(worst), 1)[0]
        foreseen = (worst * (self._longest / lengths) ** power)[2 * lengths > lengths[-1]]
        return bool(power > SLOWEST and foreseen.max() > 1)
