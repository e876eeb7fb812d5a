"""What the user allows a learned routine to be made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from tensor_computer.isa.calling import CALLEE_SAVED, as_word
from tensor_computer.isa.opcodes import Op
from tensor_computer.statements.forms import Family
from tensor_computer.statements.library import Subroutine, link
from tensor_computer.statements.naming import label
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, SMALL_CONSTANTS, Vocabulary
from tensor_computer.tasks.task import Task
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

MOST_STATEMENTS = 256
MOST_SCRATCH = 1 << 22  # words
OPERATIONS = {op.name: op for op in ALL_OPERATIONS}
CONTROL = {"IF": (Family.IF, Family.ELSE), "FOR": (Family.FOR,), "WHILE": (Family.WHILE,), "RETURN": (Family.RETURN,)}


@dataclass(frozen=True)
class Limits:
    """Every phase keeps to these, for a solution and for the best of an unsolved run alike."""

    operations: Sequence[str] | None = None  # by their mnemonics; None leaves the choice to the task
    without: Sequence[str] = ()  # operations, or any of if, for, while and return
    constants: Sequence[int] = ()  # worth trying, besides those that the task suggests
    registers: int = len(CALLEE_SAVED)  # for arguments and variables
    statements: int = 32
    instructions: int | None = None  # in the whole program, library routines included
    recursion: bool | None = None  # whether a routine may call itself; None leaves this and the next to the task
    scratch: int | None = None  # words of working memory

    def __post_init__(self) -> None:
        _chosen("operations", self.operations or (), [*OPERATIONS])
        if "MOV" in _chosen("without", self.without, [*OPERATIONS, *CONTROL]):
            raise UserError("without: no routine can do without MOV, which passes its arguments and its result.")
        if not 1 <= self.statements <= MOST_STATEMENTS:
            raise UserError(f"statements={self.statements}: allow from 1 to {MOST_STATEMENTS} statements.")
        if self.instructions is not None and self.instructions < 2:
            raise UserError(f"instructions={self.instructions}: the shortest program has two, with its HALT.")
        if self.recursion not in (None, True, False):
            raise UserError(f"recursion={self.recursion}: choose true or false.")
        if self.scratch is not None and not (type(self.scratch) is int and 0 <= self.scratch <= MOST_SCRATCH):
            raise UserError(f"scratch={self.scratch}: give a number of words, from 0 to {MOST_SCRATCH:,}.")
        if not isinstance(self.constants, list | tuple):
            raise UserError(f"constants={self.constants}: give a list, such as [10,255].")

    @property
    def barred(self) -> set[str]:
        """The operations and the kinds of control that the user has ruled out."""
        allowed = OPERATIONS if self.operations is None else _chosen("operations", self.operations, [*OPERATIONS])
        return {*OPERATIONS} - {*allowed} | {*_chosen("without", self.without, [*OPERATIONS, *CONTROL])}

    def vocabulary(self, task: Task, library: Sequence[Subroutine], writes_arrays: bool) -> Vocabulary:
        """The statements on offer for a task."""
        banned = _chosen("without", self.without, [*OPERATIONS, *CONTROL])
        offered = [op.name for op in task.operations] if self.operations is None else self.operations
        names = _chosen("operations", offered, [*OPERATIONS])
        operations: list[Op] = [OPERATIONS[name] for name in names if name not in banned]
        families = [family for family in Family if not any(family in CONTROL.get(name, ()) for name in banned)]
        constants = dict.fromkeys((*SMALL_CONSTANTS, *map(as_word, self.constants), *task.constants))
        recursion = task.recursion if self.recursion is None else self.recursion
        scratch = task.scratch if self.scratch is None else self.scratch
        # A call that is given the scratch memory to write to could as well write to an array, so those are scored too.
        writes = writes_arrays or bool(scratch or link(library).scratch)
        return Vocabulary(
            task.signature, operations, tuple(constants), self.registers, tuple(library), families, writes,
            label(task.name) if recursion else None, scratch,
        )  # fmt: skip


def _chosen(setting: str, names: Sequence[str], known: list[str]) -> list[str]:
    chosen = [str(name).upper() for name in (names if isinstance(names, list | tuple) else [names])]
    for name in chosen:
        if name not in known and name in Op.__members__:
            raise UserError(f"{setting}: {name} is not among those that can be chosen: {', '.join(known)}.")
        if name not in known:
            raise UserError(f"{setting}: there is no operation named {name}. {suggestion(name, known)}")
    return chosen
