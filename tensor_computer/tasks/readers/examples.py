"""What every reader returns, and the settings that guide one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tensor_computer.isa.calling import Signature
from tensor_computer.tasks.task import Case

Names: TypeAlias = str | int | Sequence[str | int] | None  # columns, by name or by number from 1
Answers: TypeAlias = Mapping[int, Case]  # what a program made of some cases, by their positions


@dataclass(frozen=True)
class Layout:
    """How to read a table. Whatever is left out is worked out from the table itself."""

    arguments: Names = None  # `first..last` makes a run of columns one array
    result: Names = None
    after: Names = None  # the final contents of each array argument
    hex: Names = None
    decimal: Names = None
    arrays: Names = None  # columns in which every cell is an array
    digits: Names = None  # columns in which every cell is an array of its decimal digits
    header: bool | None = None
    spelling: str = "task.{}={}"  # how messages write one of these settings


class Examples(NamedTuple):
    """A case for each row, in order. A blank result is None."""

    signature: Signature
    cases: list[Case]
    open_arrays: set[int]  # the cases whose arrays' final contents were left blank
    notes: list[str]  # what was assumed, in sentences
    completed: Callable[[Answers], str]  # the file's text, with its blanks filled in from these answers


def default_names(arrays: Sequence[bool]) -> list[str]:
    """Names for arguments that have none, given which are arrays."""
    words, lists = iter("abcd"), iter(("values", "others"))
    return [next(lists if is_array else words, f"argument{at}") for at, is_array in enumerate(arrays, 1)]
