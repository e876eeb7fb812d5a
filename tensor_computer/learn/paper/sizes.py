"""A task on arrays of only some lengths."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from numpy.random import Generator

from tensor_computer.tasks.domains import Array
from tensor_computer.tasks.specified import SpecifiedTask
from tensor_computer.tasks.task import Case, Task, length_of

CHECKED_CASES, EPISODES = 200, 1000


class Sized(Task):
    """The cases of `whole` whose longest array has one of these lengths. Nothing else is trained or checked on."""

    def __init__(self, whole: Task, lengths: Collection[int]) -> None:
        self.whole, self.lengths = whole, lengths
        for name in Task.__annotations__:
            setattr(self, name, getattr(whole, name))
        self.reference = self.sort = None  # a proof, or a trace, is of arrays of any length

    def training(self, random: Generator, count: int) -> list[Case]:
        """The task's own that fit, or else fresh ones."""
        return self._fitting(self.whole.training(random, count)) or self.episodes(random, count)

    def validation(self, random: Generator) -> list[Case]:
        """The task's own that fit, and fresh ones."""
        return [*self._fitting(self.whole.validation(random)), *self.episodes(random, CHECKED_CASES)]

    def held_out(self, random: Generator) -> list[Case]:
        """Fresh cases, where the task can draw them."""
        fresh = isinstance(self.whole, SpecifiedTask)
        return self.episodes(random, EPISODES) if fresh else self._fitting(self.whole.held_out(random))

    def adversarial(self, random: Generator, constants: Sequence[int]) -> list[Case]:
        """The task's own that fit."""
        return self._fitting(self.whole.adversarial(random, constants))

    def episodes(self, random: Generator, count: int) -> list[Case]:
        """At most `count` cases, none of them held out: drawn afresh if the task can, and otherwise known ones."""
        if not isinstance(self.whole, SpecifiedTask):
            cases = self._fitting(self.whole.validation(random))
            return [cases[at] for at in random.permutation(len(cases))[:count]]
        arrays = [domain for domain in self.whole.domains if isinstance(domain, Array)]
        shortest, longest = max(each.min_length for each in arrays), min(each.max_length for each in arrays)
        possible = [length for length in self.lengths if shortest <= length <= longest]
        lengths = random.choice(possible, count).tolist() if possible else []
        drawn = (self.whole.of_length(random, length, lengths.count(length)) for length in sorted({*lengths}))
        return self._fitting(case for cases in drawn for case in cases)

    def size(self, case: Case) -> int:
        """As the whole task's."""
        return self.whole.size(case)

    def step_budget(self, case: Case) -> int:
        """As the whole task's."""
        return self.whole.step_budget(case)

    def report(self) -> dict[str, Any]:
        """As the whole task's."""
        return self.whole.report()

    def _fitting(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if length_of(case) in self.lengths]
