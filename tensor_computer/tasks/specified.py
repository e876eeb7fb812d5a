"""Tasks given by domains and a plain Python specification."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from numpy.random import Generator

from tensor_computer.isa.calling import Argument, Signature, Value
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import wrap
from tensor_computer.statements.vocabulary import PAPER_OPERATIONS
from tensor_computer.tasks.domains import Array, Domain
from tensor_computer.tasks.task import Case, Task

VALIDATION_CASES, HELD_OUT_CASES = 400, 1000


class SpecifiedTask(Task):
    """The specification returns the result, which wraps to 32 bits, and changes its arrays in place."""

    def __init__(
        self,
        specification: Callable[..., int | None],
        domains: Sequence[Domain],
        steps: Callable[[int], int],
        operations: Sequence[Op] = PAPER_OPERATIONS,
        name: str | None = None,
    ) -> None:
        self.specification, self.domains, self.steps, self.operations = specification, domains, steps, operations
        self.name = name or specification.__name__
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
        return list(islice(self._cases(random, small=True), count))

    def validation(self, random: Generator) -> list[Case]:
        """Fresh cases from the whole domain."""
        return list(islice(self._cases(random, small=False), VALIDATION_CASES))

    def held_out(self, random: Generator) -> list[Case]:
        """Fresh cases from the whole domain."""
        return list(islice(self._cases(random, small=False), HELD_OUT_CASES))

    def step_budget(self, case: Case) -> int:
        """The task's bound, as a function of the number of array elements."""
        return self.steps(case.size)

    def _cases(self, random: Generator, small: bool) -> Iterator[Case]:
        while True:
            arguments: list[Value] = []
            for domain in self.domains:
                arguments.append(domain.draw(random, small, arguments))
            yield self.case(*arguments)


TASKS: dict[str, SpecifiedTask] = {}


def task(args: Sequence[Domain], steps: Callable[[int], int], **options: Any) -> Callable[..., SpecifiedTask]:
    """Make a specification a task, and list it in TASKS."""

    def declare(specification: Callable[..., int | None]) -> SpecifiedTask:
        declared = SpecifiedTask(specification, args, steps, **options)
        TASKS[declared.name] = declared
        return declared

    return declare
