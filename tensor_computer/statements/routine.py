"""A finished row of slots: the program that it lowers to, and the library routine that it can become."""

from dataclasses import dataclass, replace
from functools import cached_property

from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.memory_map import DEFAULT_STACK
from tensor_computer.isa.opcodes import IMMEDIATE, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import Form
from tensor_computer.statements.library import (
    RECURSIVE_STACK,
    Subroutine,
    framed,
    link,
    moved,
    saved_registers,
    with_callees,
)
from tensor_computer.statements.lowering import lower, output_for, templates_of
from tensor_computer.statements.pseudocode import describe_routine, describe_slots
from tensor_computer.statements.tidying import Line, tidy
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary, statements_in


@dataclass(frozen=True, eq=False)
class Routine:
    """Statements under a name. With a `mask`, only those bits of the result are returned."""

    name: str
    vocabulary: Vocabulary
    row: Row
    mask: int | None = None

    @cached_property
    def program(self) -> Program:
        """The routine as a whole program, followed by the library routines that it reaches."""
        return link([self._main])

    @cached_property
    def subroutine(self) -> Subroutine:
        """The routine as others call it."""
        return self._packaged(as_program=False)

    @property
    def instructions(self) -> int:
        """The length of its own code, without the library or a final HALT or RET."""
        return len(self._lowered[0])

    @property
    def statements(self) -> int:
        """How many statements it has, not counting those that only close a block."""
        return statements_in(self.row)

    @property
    def named_statements(self) -> list[tuple[str | int, ...]]:
        """Its slots as `Vocabulary.row` takes them. Unlike a kind's number, a name means the same in any vocabulary."""
        return [
            (form.name, *slot[TARGET if form.has_target else FIRST_OPERAND :])
            for form, slot in zip(self._forms, self.row.tolist(), strict=True)
        ]

    @property
    def assembly(self) -> str:
        """The program as text, with each statement beside its first instruction."""
        return disassemble(self.program, self.comments)

    @property
    def comments(self) -> dict[int, str]:
        """Each statement, by the position of its first instruction in the program."""
        routines, labels = with_callees([self._main]), self.program.labels
        return {labels[routine.name] + at: text for routine in routines for at, text in routine.comments.items()}

    @property
    def pseudocode(self) -> str:
        """The routine and those that it calls, as structured text."""
        return "\n\n".join(filter(None, (routine.pseudocode for routine in with_callees([self.subroutine]))))

    def renamed(self, name: str) -> "Routine":
        """The same routine under another name, by which it also calls itself."""
        return replace(self, name=name, vocabulary=replace(self.vocabulary, own_name=self.vocabulary.own_name and name))

    @property
    def recursive(self) -> bool:
        """Whether it calls itself."""
        return any(form.recursive for form in self._forms)

    @cached_property
    def _forms(self) -> list[Form]:
        return [self.vocabulary.forms[kind] for kind in self.row[:, KIND]]

    @cached_property
    def _main(self) -> Subroutine:
        """What a whole program starts with. A routine that returns to itself cannot end in HALT, so it is called."""
        if not self.recursive:
            return self._packaged(as_program=True)
        code = Instruction(Op.CALL, a=IMMEDIATE), Instruction(Op.HALT)
        inner = replace(self.subroutine, name=f"{self.name}_recursive")
        return Subroutine(self.name, self.vocabulary.signature, code, {0: inner})

    def _packaged(self, as_program: bool) -> Subroutine:
        lines, callees, statements = self._lowered
        body = [line.instruction for line in lines]
        code = [*body, Instruction(Op.HALT)] if as_program else [*framed(body)]
        first = 0 if as_program else len(saved_registers(body))
        calls, comments, last = {}, {}, None
        for position, (origin, line) in enumerate(lines, first):
            if origin in callees:
                calls[position] = callees[origin]
            elif line.op == Op.CALL:
                code[position] = line._replace(imm=0)
            start = max((start for start in statements if start <= origin), default=None)
            if start is not None and start != last and statements[start]:
                comments[position], last = statements[start], start
        pseudocode = "" if as_program else describe_routine(self.name, self.vocabulary, self.row, self.mask)
        stack = RECURSIVE_STACK if self.recursive else DEFAULT_STACK
        scratch = WORD_BYTES * self.vocabulary.scratch * any(form.scratch for form in self._forms)
        return Subroutine(
            self.name, self.vocabulary.signature, tuple(code), calls, comments, pseudocode, self._heeds_lengths, stack,
            scratch,
        )  # fmt: skip

    @property
    def _heeds_lengths(self) -> bool:
        slots = zip(self._forms, self.row[:, FIRST_OPERAND:].tolist(), strict=True)
        return any(
            {*operands[: form.operands]} & {*self.vocabulary.lengths} or (form.callee and form.callee.heeds_lengths)
            for form, operands in slots
        )

    @cached_property
    def _lowered(self) -> tuple[list[Line], dict[int, Subroutine], dict[int, str]]:
        """The tidied body; then, by positions before tidying, the routines called and where each statement starts."""
        vocabulary, output = self.vocabulary, output_for(self.vocabulary, len(self.row))
        stop = lower(templates_of(vocabulary), self.row, len(self.row), output)
        body = [Instruction(Op(op), *fields) for op, *fields in output.code[output.entry : stop].tolist()]
        signature, first = vocabulary.signature, vocabulary.arguments[0] if vocabulary.arguments else 0
        prologue = [Instruction(Op.MOV, first + register, register) for register in range(signature.registers)]
        prologue += [Instruction(Op.MOV, variable - VARIABLE, IMMEDIATE) for variable in vocabulary.locals]
        result = vocabulary.result - VARIABLE
        ending = Instruction(Op.AND, 0, result, IMMEDIATE, self.mask) if self.mask else Instruction(Op.MOV, 0, result)
        shift = len(prologue) - output.entry
        by_entry = {vocabulary.linked.labels[callee.name]: callee for callee in vocabulary.library}
        called = {at: line.imm for at, line in enumerate(body, len(prologue)) if line.op == Op.CALL}
        callees = {at: by_entry[entry] for at, entry in called.items() if entry in by_entry}  # the rest call itself
        reads = {at: (callees[at].signature if at in callees else signature).registers for at in called}
        lines = tidy([*prologue, *moved(body, shift), ending], reads, signature.result is not None)
        texts = [text.rstrip(":") for text in describe_slots(vocabulary, self.row)]
        return lines, callees, dict(zip((output.starts + shift).tolist(), [*texts, ""], strict=True))
