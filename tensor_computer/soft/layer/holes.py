"""A sketch as one ordinary program, which reads from its data how each hole is filled."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tensor_computer.isa.memory_map import lay_out
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, LR, STORES, WRITES_D, Instruction, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.statements.forms import OPERAND_BLANKS, Blank, Family, Form
from tensor_computer.statements.library import moved
from tensor_computer.statements.sketch import Sketch
from tensor_computer.statements.vocabulary import EMPTY, FIRST_OPERAND, KIND, TARGET, VARIABLE, Vocabulary
from train_harness.errors import UserError

SIMPLE = (Family.EMPTY, Family.COMPUTE, Family.LOAD, Family.STORE)  # what a line that is only a hole may become
SELECTOR, RESULT = 12, 0  # registers that hold nothing between statements: for a hole's choice, and an open target
SPARES, SPARES_IN_CALL = (15, 1), (15, LR)  # and for operands that are open, or constant
FINISH, LIBRARY = "finish", "library"


class Hole(NamedTuple):
    """An open field of a row, and what it may hold."""

    slot: int
    field: int
    options: tuple[int, ...]


def holes_of(vocabulary: Vocabulary, sketch: Sketch, operations: Collection[Op]) -> list[Hole]:
    """An open operand may be an argument, a length, a variable that the sketch names, or a constant."""
    row, forms = sketch.row.tolist(), vocabulary.forms
    named = {value for slot in row for value in slot[TARGET:]} | {vocabulary.result}
    readable = [variable for variable in vocabulary.readable if variable in named or variable not in vocabulary.locals]
    holes = []
    for slot, field in sketch.holes:
        if field == KIND:
            families = SIMPLE if row[slot][KIND] == EMPTY else (forms[row[slot][KIND]].family,)
            allowed = {Op.MOV, *operations}
            options = [kind for kind, form in enumerate(forms) if form.family in families and {*form.needs} <= allowed]
        elif field == TARGET:
            options = [variable for variable in readable if variable in vocabulary.writable]
        elif field < FIRST_OPERAND + 2 or row[slot][KIND] != EMPTY:
            options = [*readable, *vocabulary.constants]
        else:
            continue
        holes.append(Hole(slot, field, tuple(options)))
    return holes


def dispatching(vocabulary: Vocabulary, sketch: Sketch, holes: Sequence[Hole]) -> Program:
    """The program whose k-th word of data is the position of the k-th hole's choice among its options."""
    return _Writer(vocabulary, sketch, holes).program()


class _Writer:
    def __init__(self, vocabulary: Vocabulary, sketch: Sketch, holes: Sequence[Hole]) -> None:
        self.vocabulary, self.row = vocabulary, sketch.row.tolist()
        self.scratch = max(vocabulary.linked.scratch, WORD_BYTES * vocabulary.scratch)
        first = lay_out(0, self.scratch, 0).data.start
        self.holes = {
            (slot, field): (first + WORD_BYTES * k, options) for k, (slot, field, options) in enumerate(holes)
        }
        self.code: list[Instruction] = []
        self.labels: dict[Hashable, int] = {}
        self.jumps: dict[int, Hashable] = {}  # the label to add to the immediate at each of these positions

    def program(self) -> Program:
        vocabulary, blocks = self.vocabulary, list[int]()
        for register in range(vocabulary.signature.registers):
            self.code.append(Instruction(Op.MOV, vocabulary.arguments[0] + register, register))
        for slot in range(len(self.row)):
            family = vocabulary.forms[self.row[slot][KIND]].family
            self._part(slot, lambda form: form.head[: form.top])
            self.labels[slot, Blank.TOP] = len(self.code)
            self._part(slot, lambda form: form.head[form.top :])
            if family in (Family.END, Family.ELSE):
                opener = blocks.pop()
                self._part(opener, lambda form: form.tail)
                self.labels[opener, Blank.EXIT] = len(self.code)
            if Family.ELSE <= family <= Family.WHILE:
                blocks.append(slot)
        self.labels[FINISH] = len(self.code)
        self.code += Instruction(Op.MOV, 0, vocabulary.result - VARIABLE), Instruction(Op.HALT)
        self.labels[LIBRARY] = len(self.code)
        for position, label in self.jumps.items():
            self.code[position] = self.code[position]._replace(imm=self.code[position].imm + self.labels[label])
        return replace(
            vocabulary.linked,
            code=(*self.code, *moved(vocabulary.linked.code, len(self.code))),
            data=bytes(WORD_BYTES * len(self.holes)),
            labels={},
            scratch=self.scratch,
            signature=vocabulary.signature,
        )

    def _part(self, slot: int, lines_of: Callable[[Form], Sequence[Instruction]]) -> None:
        """Choose the operands, then the kind, then the target: runs that agree in between can then be merged."""
        forms = [self.vocabulary.forms[kind] for kind in self._options(slot, KIND)]
        lines = [line for form in forms for line in lines_of(form)]
        if not lines:
            return
        registers = self._operands(slot, lines, SPARES_IN_CALL if forms[0].callee else SPARES)
        is_open, done = (slot, TARGET) in self.holes, object()
        registers[Blank.D] = RESULT if is_open else self.row[slot][TARGET] - VARIABLE

        def statement(kind: int) -> None:
            lines = lines_of(self.vocabulary.forms[kind])
            if is_open and any(Blank.D in (a, b) or (d == Blank.D and op in STORES) for op, d, a, b, _ in lines):
                self._choose(slot, TARGET, partial(self._copy, RESULT))
            for line in lines:
                self._filled(slot, line, registers)
            if is_open and not _writes_target(lines):
                self._jump(Op.JMP, done)

        self._choose(slot, KIND, statement)
        if is_open and _writes_target(lines):
            self._choose(slot, TARGET, lambda variable: self._copy(variable - VARIABLE, VARIABLE + RESULT))
        self.labels[done] = len(self.code)

    def _operands(self, slot: int, lines: Sequence[Instruction], spares: Iterable[int]) -> dict[int, int]:
        """Put each operand that the lines read in a register."""
        registers, free = dict[int, int](), list(spares)
        for field, blank in enumerate(OPERAND_BLANKS, FIRST_OPERAND):
            if not any(blank in (line.a, line.b) for line in lines):
                continue
            if (slot, field) not in self.holes and self.row[slot][field] >= VARIABLE:
                registers[blank] = self.row[slot][field] - VARIABLE
            elif free:
                registers[blank] = free.pop(0)
                self._choose(slot, field, partial(self._copy, registers[blank]))
            else:
                raise UserError(
                    "A call in a sketch takes at most two holes and constants. Put the others in variables."
                )
        return registers

    def _filled(self, slot: int, line: Instruction, registers: dict[int, int]) -> None:
        if line.a in (Blank.TOP, Blank.EXIT, Blank.FINISH):
            self._jump(line.op, FINISH if line.a == Blank.FINISH else (slot, line.a))
        elif line.op == Op.CALL:
            self._jump(line.op, LIBRARY, line.imm)
        else:
            d, a, b = (registers.get(field, field) for field in (line.d, line.a, line.b))
            self.code.append(Instruction(line.op, d, a, b, line.imm))

    def _options(self, slot: int, field: int) -> tuple[int, ...]:
        return self.holes[slot, field][1] if (slot, field) in self.holes else (self.row[slot][field],)

    def _choose(self, slot: int, field: int, write: Callable[[int], None]) -> None:
        """Code that does what `write` emits for the field's value, whether that is open or not."""
        options, done = self._options(slot, field), object()

        def bisect(first: int, stop: int) -> None:
            if stop - first == 1:
                write(options[first])
                if stop < len(options):
                    self._jump(Op.JMP, done)
                return
            middle, upper = (first + stop) // 2, object()
            self.code.append(Instruction(Op.CMP, 0, SELECTOR, IMMEDIATE, middle))
            self._jump(Op.JGE, upper)
            bisect(first, middle)
            self.labels[upper] = len(self.code)
            bisect(middle, stop)

        if len(options) > 1:
            self.code.append(Instruction(Op.RAM_LOAD, SELECTOR, IMMEDIATE, imm=self.holes[slot, field][0]))
        bisect(0, len(options))
        self.labels[done] = len(self.code)

    def _copy(self, register: int, operand: int) -> None:
        source = (operand - VARIABLE, ABSENT, 0) if operand >= VARIABLE else (IMMEDIATE, ABSENT, operand)
        self.code.append(Instruction(Op.MOV, register, *source))

    def _jump(self, op: Op, label: Hashable, offset: int = 0) -> None:
        self.jumps[len(self.code)] = label
        self.code.append(Instruction(op, a=IMMEDIATE, imm=offset))


def _writes_target(lines: Sequence[Instruction]) -> bool:
    return any(line.d == Blank.D and line.op in WRITES_D for line in lines)
