"""Running programs on cases, on the exact machine. Nothing is believed until it has passed here."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.isa.program import Program
from tensor_computer.tasks.task import Case


class Marks(NamedTuple):
    """How a program did on one case."""

    case: Case
    passed: bool
    steps: int


class Examiner:
    """A list of cases, to try many programs on."""

    def __init__(self, cases: Sequence[Case], step_budget: Callable[[Case], int]) -> None:
        self.cases, self.step_budget = list(cases), step_budget

    def marks(self, program: Program) -> Iterator[Marks]:
        """Each case's outcome in turn."""
        machine = Machine(program, self.cases[0].arguments) if self.cases else None
        for case in self.cases:
            machine.reset(case.arguments)
            try:
                result, arrays, steps = machine.run(self.step_budget(case))
                yield Marks(case, case.result in (None, result) and arrays == list(case.arrays), steps)
            except (MachineFaultError, StepLimitError):
                yield Marks(case, False, machine.steps)

    def failures(self, program: Program) -> Iterator[Case]:
        """The cases that a program gets wrong, faults on, or does not finish. Later ones are run only if asked for."""
        return (marks.case for marks in self.marks(program) if not marks.passed)

    def accuracy(self, program: Program) -> float:
        """The share of cases passed."""
        return 1 - sum(1 for _ in self.failures(program)) / len(self.cases)

    def steps(self, program: Program) -> list[int]:
        """The instructions executed on each case."""
        return [marks.steps for marks in self.marks(program)]
