"""A learned program, a tree or a routine of statements, as the evidence and the result see it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.program import Program
from tensor_computer.language.cost import description_length, integer_bits
from tensor_computer.language.evaluation import runner
from tensor_computer.language.machine import compile_tree, run_rows
from tensor_computer.language.printing.python import Printed, to_python
from tensor_computer.language.schema import Schema
from tensor_computer.language.stored import with_schema
from tensor_computer.language.tree import Function, free_variables, parameters
from tensor_computer.language.types import Value
from tensor_computer.statements.printing.python import routine_to_python
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import END, FIRST_OPERAND, KIND, NO_ROW, TARGET, VARIABLE, Row

Outputs: TypeAlias = list[tuple[Value, ...] | None]  # for each row; None where the program gives nothing

# About what a tree pays for an operation, and for saying that an operand is a constant
STATEMENT_BITS, CONSTANT_BITS = 5.0, 3.0


@dataclass(frozen=True)
class TreeAnswer:
    """A tree. Its printed forms and its machine code are made when they are first asked for."""

    function: Function
    max_steps: int | None = None  # on the machine

    @cached_property
    def bits(self) -> float:
        """Its description length."""
        return description_length(self.function)

    @cached_property
    def unused(self) -> list[int]:
        """The positions of the arguments that it never reads."""
        read = set().union(*map(free_variables, self.function.results))
        return [at for at, variable in enumerate(parameters(self.function.schema)) if variable not in read]

    @cached_property
    def python(self) -> Printed:
        """It as Python."""
        return to_python(self._marked)

    @property
    def pseudocode(self) -> str:
        """The Python, without its imports."""
        return self.python.short.rstrip()

    @cached_property
    def program(self) -> Program:
        """It as machine code."""
        return compile_tree(self._marked)

    @property
    def assembly(self) -> str:
        """The contents of `program.asm`."""
        return disassemble(self.program)

    def outputs(self, arguments: Sequence[Sequence[Value]]) -> Outputs:
        """What it gives, in Python."""
        return [*map(runner(self.function), arguments)]

    @property
    def _marked(self) -> Function:
        return replace(self.function, schema=_ignoring(self.function.schema, self.unused))


@dataclass(frozen=True, eq=False)
class RoutineAnswer:
    """A routine of statements. What it keeps of `given`, the user's sketch or starting program, costs no bits."""

    routine: Routine
    schema: Schema | None = None  # of a user's task
    max_steps: int | None = None
    given: Row | None = None

    @cached_property
    def bits(self) -> float:
        """Its description length, at about the prices of a tree."""
        statements = [self._fields(slot) for slot in self.routine.row if slot[KIND] > END]
        given = [self._fields(slot) for slot in (NO_ROW if self.given is None else self.given)]
        variables = {value for _, *values in statements for value in values if value >= VARIABLE}
        variable_bits = math.log2(1 + len(variables | {VARIABLE + r for r in self.routine.vocabulary.arguments}))

        def spelled(values: Sequence[int]) -> float:
            return sum(variable_bits if each >= VARIABLE else CONSTANT_BITS + integer_bits(each) for each in values)

        total = 0.0
        for kind, *values in statements:
            alike = [others for other_kind, *others in given if other_kind == kind]
            changes = [spelled([a for a, b in zip(values, others, strict=True) if a != b]) for others in alike]
            total += min([STATEMENT_BITS + spelled(values), *changes])
        return total

    @cached_property
    def unused(self) -> list[int]:
        """The positions of the words among the arguments that no statement names."""
        vocabulary = self.routine.vocabulary
        named = {vocabulary.result, *(value for slot in self.routine.row for value in self._fields(slot)[1:])}
        registers = enumerate(vocabulary.arguments)
        return [at for at, r in registers if r not in vocabulary.bases and VARIABLE + r not in named]

    @cached_property
    def python(self) -> Printed:
        """It as Python."""
        return routine_to_python(self.routine, self.schema)

    @property
    def pseudocode(self) -> str:
        """It in the language of sketches."""
        return self.routine.pseudocode

    @cached_property
    def program(self) -> Program:
        """It as machine code."""
        if self.schema is None:
            return self.routine.program
        return with_schema(self.routine.program, _ignoring(self.schema, self.unused))

    @property
    def assembly(self) -> str:
        """The contents of `program.asm`."""
        return disassemble(self.program, self.routine.comments)

    def outputs(self, arguments: Sequence[Sequence[Value]]) -> Outputs:
        """What it gives on the exact machine."""
        return [outcome.results for outcome in run_rows(self.program, arguments, self.max_steps)]

    def _fields(self, slot: Row) -> list[int]:
        """A statement's kind, its target if it has one, and its operands."""
        form = self.routine.vocabulary.forms[slot[KIND]]
        first = TARGET if form.has_target else FIRST_OPERAND
        return [int(slot[KIND]), *slot[first : FIRST_OPERAND + form.operands].tolist()]


Answer: TypeAlias = TreeAnswer | RoutineAnswer


def _ignoring(schema: Schema, unused: Sequence[int]) -> Schema:
    """The schema, marked so that new rows need not have the columns that do not matter."""
    columns = (replace(column, ignored=at in unused) for at, column in enumerate(schema.arguments))
    return replace(schema, arguments=tuple(columns))
