"""What the learner is told about a task: a signature, cases, and a step budget."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from numpy.random import Generator

from tensor_computer.isa.calling import Signature, Value
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.statements.vocabulary import ALL_OPERATIONS


class Case(NamedTuple):
    """Arguments, and what a correct program leaves. Every number is a signed word."""

    arguments: tuple[Value, ...]
    result: int | None  # None where any result will do
    arrays: tuple[list[int], ...]  # the final contents of each array argument
    source: str = ""  # where the user can find it, such as "scores.csv, line 7"

    @property
    def inputs(self) -> list[list[int]]:
        """The array arguments."""
        return [argument for argument in self.arguments if isinstance(argument, list)]

    @property
    def size(self) -> int:
        """The number of array elements in the arguments."""
        return sum(map(len, self.inputs))


def length_of(case: Case) -> int:
    """The length of a case's longest array."""
    return max(map(len, case.inputs), default=0)


class Task(ABC):
    """Something to learn. All randomness comes from the generators passed in, so a seed fixes every case."""

    name: str
    signature: Signature
    operations: Sequence[Op] = ALL_OPERATIONS  # unless the user chooses others
    constants: Sequence[int] = ()  # suggested by the inputs and outputs, best first; the learner adds the usual ones
    result_mask: int | None = None  # 0xFF or 0xFFFF, where the results fill exactly that width
    reference: Program | None = None  # a program that is right by definition; only proofs may look inside it
    preconditions: Sequence[str] = ()  # on the arguments, as proofs read them
    recursion: bool = False  # whether its routine may call itself, unless the user chooses
    scratch: int = 0  # words of working memory, likewise
    longest: int = 0  # the length of array up to which the step budget must hold, if known cases stop short of it
    sort: str | None = None  # the algorithm that it is named after; only the result is held to that
    examples: int | None = None  # where a table is all there is: how many of its cases are not held out

    @abstractmethod
    def training(self, random: Generator, count: int) -> list[Case]:
        """At most `count` small, varied cases, rare outcomes among them. Programs are scored on these."""

    @abstractmethod
    def validation(self, random: Generator) -> Iterable[Case]:
        """Cases that a program must pass before it is believed: larger and extreme ones, or all that are known.

        Those that it fails join the training cases. None is a held-out case.
        """

    @abstractmethod
    def held_out(self, random: Generator) -> list[Case]:
        """Cases for the final score. They are asked for once, and choose nothing."""

    def adversarial(self, random: Generator, constants: Sequence[int]) -> Iterable[Case]:
        """Fresh cases aimed at a program that holds these constants. None is a held-out case."""
        return ()

    def size(self, case: Case) -> int:
        """What the work on a case grows with: by default, the number of array elements."""
        return case.size

    def step_budget(self, case: Case) -> int:
        """The most instructions that a correct program may execute on a case."""
        return 1_000_000 + 256 * case.size**2

    def report(self) -> dict[str, Any]:
        """What the result should say about the task, as JSON: assumptions made, the domain, counts of examples."""
        return {}
