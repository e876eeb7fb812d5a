"""Tasks given by domains and a plain Python specification."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.random import Generator

from tensor_computer.isa.calling import Argument, Signature, Value
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import wrap
from tensor_computer.statements.vocabulary import PAPER_OPERATIONS
from tensor_computer.tasks.domains import EDGES, LONGEST_SEEN, SMALL_LENGTH, Array, Domain, Word
from tensor_computer.tasks.task import Case, Task

VALIDATION_CASES, ADVERSARIAL_CASES, HELD_OUT_CASES = 400, 800, 1000
MOST_CORNERS = 343  # all of them, for three words


class SpecifiedTask(Task):
    """The specification returns the result, which wraps to 32 bits, and changes its arrays in place.

    `steps` is the budget as a function of a case's size, which `size` computes from the arguments. `prepare` turns
    drawn arguments into ones that meet a precondition, and `hard` lists arguments that defeat plausible programs.
    """

    def __init__(
        self,
        specification: Callable[..., int | None],
        domains: Sequence[Domain],
        steps: Callable[[int], int],
        operations: Sequence[Op] = PAPER_OPERATIONS,
        name: str | None = None,
        *,
        size: Callable[..., int] | None = None,
        prepare: Callable[..., Sequence[Value]] = lambda *arguments: arguments,
        hard: Sequence[Sequence[Value]] = (),
        recursion: bool = False,
        scratch: int = 0,
        sort: str | None = None,
    ) -> None:
        self.specification, self.domains, self.steps, self.operations = specification, domains, steps, operations
        self._size, self._prepare, self._hard, self.recursion, self.scratch = size, prepare, hard, recursion, scratch
        self.name, self.sort = name or specification.__name__, sort
        self.longest = max((domain.max_length for domain in domains if isinstance(domain, Array)), default=0)
        declared = inspect.signature(specification)
        arguments = [Argument(name, isinstance(d, Array)) for name, d in zip(declared.parameters, domains, strict=True)]
        self.signature = Signature(tuple(arguments), None if declared.return_annotation is None else "result")

    def case(self, *arguments: Value) -> Case:
        """What the specification makes of these arguments."""
        copies = [list(argument) if isinstance(argument, list) else argument for argument in arguments]
        result = self.specification(*copies)
        arrays = tuple([*map(wrap, copy)] for copy in copies if isinstance(copy, list))
        return Case(arguments, None if result is None else wrap(int(result)), arrays)

    def training(self, random: Generator, count: int) -> list[Case]:
        """Short arrays and mostly small words."""
        return list(islice(self._cases(random, self.domains, small=True), count))

    def validation(self, random: Generator) -> list[Case]:
        """Fresh cases with arrays of up to 32 words, the hard ones, and every combination of extreme words."""
        edges: list[list[int]] = [
            np.unique(EDGES.clip(d.low, d.high)).tolist() if isinstance(d, Word) else [] for d in self.domains
        ]
        chosen = [*self._hard, *(self._prepare(*corner) for corner in islice(product(*edges), MOST_CORNERS))]
        fresh = islice(self._cases(random, self._with_lengths(0, LONGEST_SEEN), small=False), VALIDATION_CASES)
        return [*fresh, *(self.case(*arguments) for arguments in chosen)]

    def held_out(self, random: Generator) -> list[Case]:
        """Fresh cases from the whole domain, with arrays of up to 256 words."""
        return list(islice(self._cases(random, self.domains, small=False), HELD_OUT_CASES))

    def adversarial(self, random: Generator, constants: Sequence[int]) -> list[Case]:
        """Short cases made of very few words: those beside 0, beside a constant, or at the ends of the range.

        Ties, and words that a program treats specially, are rare among random ones and everywhere among these.
        """
        near = {wrap(sign * constant + step) for constant in constants for sign in (1, -1) for step in (-1, 0, 1)}
        favoured = (*(-2, -1, 0, 0, 1, 2) * 2, *EDGES.tolist(), *sorted(near))
        domains = [
            replace(d, element=replace(d.element, favoured=favoured), max_length=min(d.max_length, SMALL_LENGTH))
            if isinstance(d, Array)
            else replace(d, favoured=favoured)
            if isinstance(d, Word)
            else d
            for d in self.domains
        ]
        return list(islice(self._cases(random, domains, small=False), ADVERSARIAL_CASES))

    def of_length(self, random: Generator, length: int, count: int) -> list[Case]:
        """Fresh cases whose arrays are drawn with exactly this length."""
        return list(islice(self._cases(random, self._with_lengths(length, length), small=False), count))

    def size(self, case: Case) -> int:
        """What the step budget is stated in."""
        return self._size(*case.arguments) if self._size else case.size

    def step_budget(self, case: Case) -> int:
        """The task's bound."""
        return self.steps(self.size(case))

    def _with_lengths(self, shortest: int, longest: int) -> list[Domain]:
        return [
            replace(d, min_length=max(d.min_length, shortest), max_length=max(shortest, min(d.max_length, longest)))
            if isinstance(d, Array)
            else d
            for d in self.domains
        ]

    def _cases(self, random: Generator, domains: Sequence[Domain], small: bool) -> Iterator[Case]:
        while True:
            arguments: list[Value] = []
            for domain in domains:
                arguments.append(domain.draw(random, small, arguments))
            yield self.case(*self._prepare(*arguments))


TASKS: dict[str, SpecifiedTask] = {}


def task(args: Sequence[Domain], steps: Callable[[int], int], **options: Any) -> Callable[..., SpecifiedTask]:
    """Make a specification a task, and list it in TASKS."""

    def declare(specification: Callable[..., int | None]) -> SpecifiedTask:
        declared = SpecifiedTask(specification, args, steps, **options)
        TASKS[declared.name] = declared
        return declared

    return declare
