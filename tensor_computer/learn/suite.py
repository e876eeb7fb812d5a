"""Running programs on cases, on the exact machine. Nothing is believed until it has passed here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.program import Program
from tensor_computer.tasks.task import Case

FIRST_RUN = 32  # cases; each later run is four times as long, so a wrong program costs little
PATIENCE = 1 << 25  # steps, about a tenth of a second, that an endless program may waste


class Outputs(NamedTuple):
    """What cases ask for, as a table: the result, and then each array with as many cells as its longest case has."""

    words: NDArray[np.int64]  # (cases, 1 + cells)
    present: NDArray[np.bool_]  # which of those a case has
    arrays: list[slice]  # the columns of each

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Outputs":
        """Of at least one case."""
        longest = np.max([[*map(len, case.inputs)] for case in cases], axis=0).astype(int)
        starts = np.cumsum([1, *longest]).tolist()
        words, present = np.zeros((len(cases), starts[-1]), np.int64), np.zeros((len(cases), starts[-1]), bool)
        for number, case in enumerate(cases):
            words[number, 0], present[number, 0] = case.result or 0, case.result is not None
            for start, array in zip(starts, case.arrays, strict=False):
                words[number, start : start + len(array)], present[number, start : start + len(array)] = array, True
        return cls(words, present, [*map(slice, starts[:-1], starts[1:])])


class Suite:
    """A test suite: cases to try many programs on."""

    def __init__(self, cases: Sequence[Case], step_budget: Callable[[Case], int]) -> None:
        self.cases = list(cases)
        self._batch = Batch([case.arguments for case in cases])
        self._budgets = np.fromiter(map(step_budget, cases), np.int64)
        self._results = np.array([case.result for case in cases], float)  # NaN where any result will do
        self._words = np.fromiter(chain.from_iterable(array for case in cases for array in case.arrays), np.int32)

    @property
    def most_steps(self) -> int:
        """The largest step budget of any case."""
        return int(self._budgets.max(initial=0))

    def failures(self, program: Program) -> Iterator[Case]:
        """The cases that a program gets wrong, faults on, or does not finish. Later ones are run only if asked for."""
        for first, wrong, _ in self._runs(program):
            yield from (self.cases[first + at] for at in np.flatnonzero(wrong))

    def passes(self, program: Program) -> bool:
        """Whether it gets every case right."""
        return next(self.failures(program), None) is None

    def accuracy(self, program: Program) -> float:
        """The share of cases passed. A program that keeps running out of steps is taken to fail the rest."""
        passed, patience = 0, PATIENCE
        for _, wrong, wasted in self._runs(program):
            passed, patience = passed + int((~wrong).sum()), patience - wasted
            if patience <= 0:
                break
        return passed / len(self.cases)

    def steps(self, program: Program) -> list[int]:
        """The instructions executed on each case."""
        return list(self._batch.run(program, self._budgets).steps.tolist())

    def _runs(self, program: Program) -> Iterator[tuple[int, NDArray[np.bool_], int]]:
        """For ever longer runs of cases: the first, which are wrong, and the steps of those that did not halt."""
        first, offsets = 0, self._batch.offsets
        shortest = min(FIRST_RUN, 1 + PATIENCE // int(self._budgets[:FIRST_RUN].max(initial=1)))
        while first < len(self.cases):
            last = min(len(self.cases), 4 * first + shortest)
            results, words, steps, halted = self._batch.run(program, self._budgets, first, last)
            wrong = ~halted | (np.abs(results - self._results[first:last]) > 0)
            cells = offsets[first] + np.flatnonzero(words != self._words[offsets[first] : offsets[last]])
            wrong[np.searchsorted(offsets, cells, side="right") - 1 - first] = True
            yield first, wrong, int(steps[~halted].sum())
            first = last
