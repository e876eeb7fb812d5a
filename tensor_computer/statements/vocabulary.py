"""The statements, variables and constants that a routine may use, and the row of slots that holds one.

A row is an int64 array (slots, FIELDS). A slot has a kind (a position in `Vocabulary.forms`), a target variable and
four operands. A variable is `VARIABLE + its register`; any other operand is a constant word. Unused fields are ignored.
An `end` with no open block, or an `else` that is not directly inside an `if`, does nothing. Open blocks close at the
end of the row.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.calling import ARGUMENT_REGISTERS, CALLEE_SAVED, Signature
from tensor_computer.isa.opcodes import ABSENT, Op
from tensor_computer.isa.program import Program
from tensor_computer.statements.arrays import TAIL, array_refs, call_forms, element_forms
from tensor_computer.statements.forms import EXPRESSIONS, Family, Form, is_operation, plain_forms, return_form
from tensor_computer.statements.library import Subroutine, link
from train_harness.errors import UserError

Row: TypeAlias = NDArray[np.int64]

KIND, TARGET, FIRST_OPERAND, FIELDS = 0, 1, 2, 6
EMPTY, END = 0, 1  # kinds
VARIABLE = 1 << 32
NO_ROW: Row = np.zeros((0, FIELDS), np.int64)

PAPER_OPERATIONS = tuple(op for op in EXPRESSIONS if op <= Op.NOP)
ALL_OPERATIONS = (*EXPRESSIONS, Op.CMOV_N)  # the last brings max, min and abs as statements
SMALL_CONSTANTS = (0, 1, -1, 2)
SCRATCH_WORDS = 1 << 18  # where no size is given: 1 MB


@dataclass(frozen=True)
class Vocabulary:
    """What a routine of this signature may be made of.

    Variables live in the callee-saved registers, from R4: first the arguments, an array as its address and then its
    length, then the result, then temporaries. All but the arguments start at 0.
    """

    signature: Signature
    operations: Collection[Op] = PAPER_OPERATIONS
    constants: tuple[int, ...] = SMALL_CONSTANTS
    registers: int = len(CALLEE_SAVED)
    library: tuple[Subroutine, ...] = ()
    families: Collection[Family] = tuple(Family)
    writes_arrays: bool = True
    own_name: str | None = None  # by which it may call itself
    scratch: int = 0  # words of working memory that it may name

    def __post_init__(self) -> None:
        if self.signature.registers > ARGUMENT_REGISTERS:
            raise UserError(f"{self.signature} needs more than four argument registers. An array takes two.")
        least = max(1, self.signature.registers)
        if not least <= self.registers <= len(CALLEE_SAVED):
            raise UserError(f"{self.signature} takes from {least} to {len(CALLEE_SAVED)} registers.")
        if not self.writable:
            raise UserError(f"{self.registers} registers hold only the arrays of {self.signature}. Allow more.")

    @cached_property
    def arguments(self) -> tuple[int, ...]:
        """The register of each argument. An array's holds its address, and the next one its length."""
        sizes = [1 + argument.is_array for argument in self.signature.arguments]
        return tuple(accumulate(sizes, initial=CALLEE_SAVED.start))[:-1]

    @cached_property
    def bases(self) -> tuple[int, ...]:
        """The registers that hold the arrays' addresses. No statement can name them."""
        return tuple(
            r for r, argument in zip(self.arguments, self.signature.arguments, strict=True) if argument.is_array
        )

    @cached_property
    def readable(self) -> tuple[int, ...]:
        """The variables that can be operands."""
        return tuple(VARIABLE + register for register in CALLEE_SAVED[: self.registers] if register not in self.bases)

    @cached_property
    def lengths(self) -> tuple[int, ...]:
        """The variables that hold the arrays' lengths."""
        return tuple(VARIABLE + base + 1 for base in self.bases)

    @cached_property
    def writable(self) -> tuple[int, ...]:
        """The variables that can be targets: all but the lengths."""
        return tuple(variable for variable in self.readable if variable not in self.lengths)

    @cached_property
    def locals(self) -> tuple[int, ...]:
        """The variables that start at 0."""
        return tuple(VARIABLE + register for register in CALLEE_SAVED[self.signature.registers : self.registers])

    @property
    def result(self) -> int:
        """The variable whose last value is returned. It is an argument's where there is no register to spare."""
        return (self.locals or self.writable)[0]

    @cached_property
    def linked(self) -> Program:
        """The library's code. Call statements hold positions in it, and a candidate is lowered just after it."""
        return link(self.library)

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        """The statements on offer. Copying a value is always among them."""
        forms = list(plain_forms())
        if self.signature.result is not None:
            forms.append(return_form(self.result - VARIABLE))
        arrays = array_refs(self.bases, self.scratch)
        forms += (form for array in arrays for form in element_forms(array))
        words = [r if r in self.arguments and r not in self.bases else ABSENT for r in CALLEE_SAVED]
        for callee in self.library:
            forms += call_forms(callee, self.linked.labels[callee.name], arrays, words)
        if self.own_name is not None:
            name = f"{self.own_name}_" if is_operation(self.own_name) else self.own_name
            itself = Subroutine(name, self.signature, ())
            stores = self.writes_arrays and any(form.stores for form in forms)
            forms += (replace(form, stores=stores) for form in call_forms(itself, "itself", arrays, words))
        return tuple(
            form
            for form in sorted(forms, key=lambda form: form.name.endswith(TAIL))
            if form.family in (Family.EMPTY, Family.END, *self.families)
            and {*form.needs} <= {Op.MOV, *self.operations}
            and (self.writes_arrays or not form.stores)
        )

    @property
    def needs_room(self) -> bool:
        """Whether any statement takes scratch memory or a deep stack."""
        return any(form.needs_room for form in self.forms)

    @cached_property
    def kinds(self) -> dict[str, int]:
        """Each form's kind, by its name."""
        return {form.name: kind for kind, form in enumerate(self.forms)}

    def row(self, *statements: Sequence[str | int]) -> Row:
        """Slots from statements written as (form, target if it has one, operands...)."""
        row = np.full((len(statements), FIELDS), self.writable[0], np.int64)
        for slot, (name, *fields) in zip(row, statements, strict=True):
            slot[KIND] = self.kinds[str(name)]
            first = TARGET if self.forms[slot[KIND]].has_target else FIRST_OPERAND
            slot[first : first + len(fields)] = fields
        return row


def statements_in(row: Row) -> int:
    """How many slots hold a statement. The `end` of a block is none."""
    return int((row[:, KIND] > END).sum())
