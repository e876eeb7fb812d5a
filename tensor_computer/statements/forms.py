"""The table of statements. Each is defined by the instructions that it lowers to, and by nothing else.

A template names the statement's target `d`, its operands `a`, `b`, `c` and `e`, and four places: `top` (marked in
the head), `exit` (just past the statement's block), `finish` (just past the routine's last statement) and `itself`
(where the routine is called).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, OPERANDS, REGISTER_NAMES, WRITES_D, Instruction, Op
from tensor_computer.statements.library import Subroutine


class Blank(IntEnum):
    """What a template's instruction may hold in place of a register."""

    D = ABSENT + 1
    A = ABSENT + 2
    B = ABSENT + 3
    C = ABSENT + 4
    E = ABSENT + 5
    TOP = ABSENT + 6
    EXIT = ABSENT + 7
    FINISH = ABSENT + 8
    ITSELF = ABSENT + 9


class Family(IntEnum):
    """A group of statements. IF, FOR and WHILE open a block, END closes one, and ELSE does both."""

    EMPTY = 0
    END = 1
    ELSE = 2
    IF = 3
    FOR = 4
    WHILE = 5
    COMPUTE = 6
    LOAD = 7
    STORE = 8
    CALL = 9
    RETURN = 10


OPERAND_BLANKS = (Blank.A, Blank.B, Blank.C, Blank.E)
OPERAND_NAMES = "abce"
SCRATCH = "scratch"  # what pseudocode calls the working memory


@dataclass(frozen=True)
class Form:
    """A kind of statement. `tail` is emitted where its block ends."""

    name: str
    family: Family
    text: str  # pseudocode; {A0} and {A1} stand for the array arguments
    head: tuple[Instruction, ...] = ()
    tail: tuple[Instruction, ...] = ()
    top: int = 0
    needs: tuple[Op, ...] = ()  # the operations that must be allowed for it to be used
    stores: bool = False
    callee: Subroutine | None = None
    scratch: bool = False  # whether it names the working memory
    passes: tuple[tuple[str, bool], ...] = ()  # each array that a call passes, and whether only a part of it
    usual: tuple[int, ...] = ()  # what each operand of a call most often is: a register, IMMEDIATE for 0, or ABSENT

    @property
    def recursive(self) -> bool:
        """Whether it calls the routine that it is in."""
        return any(line.a == Blank.ITSELF for line in self.head)

    @property
    def generic_name(self) -> str:
        """Its name without any array or routine, so that programs from different tasks can be counted together."""
        if self.family in (Family.LOAD, Family.STORE):
            return re.sub(rf"\d+|_{SCRATCH}", "", self.name)
        if self.family != Family.CALL:
            return self.name
        on_part = any(part for _, part in self.passes)
        if self.recursive:
            return "recur_on_whole" if self.passes and not on_part else "recur"
        return "call_on_part" if on_part else "call"

    @property
    def needs_room(self) -> bool:
        """Whether running it takes scratch memory or a deep stack."""
        return self.scratch or self.recursive or bool(self.callee and self.callee.needs_room)

    @property
    def operands(self) -> int:
        """How many operands it has."""
        return sum(f"{{{name}}}" in self.text for name in OPERAND_NAMES)

    @property
    def has_target(self) -> bool:
        """Whether it uses `d`. A store reads it; every other statement writes it."""
        return "{d}" in self.text

    @property
    def writes_target(self) -> bool:
        """Whether it assigns to `d`."""
        return any(line.d == Blank.D and line.op in WRITES_D for line in self.head)


def template(text: str) -> tuple[Instruction, ...]:
    """Instructions with blanks, from assembly whose lines are separated by `|`."""
    lines = []
    for line in filter(None, text.replace("top:", "").split("|")):
        mnemonic, *operands = line.replace(",", " ").split()
        fields = {"imm": 0}
        for field, operand in zip(OPERANDS[Op[mnemonic]], operands, strict=False):
            fields[field] = {**REGISTER_NAMES, **Blank.__members__}.get(operand.upper(), IMMEDIATE)
            if fields[field] == IMMEDIATE:
                fields["imm"] = int(operand)
        lines.append(Instruction(Op[mnemonic], **fields))
    return tuple(lines)


def _loop(name: str, family: Family, text: str, head: str, tail: str, needs: tuple[Op, ...]) -> Form:
    return Form(name, family, text, template(head), template(tail), head.split("top:")[0].count("|"), needs)


EXPRESSIONS = {
    Op.ADD: "{a} + {b}",
    Op.SUB: "{a} - {b}",
    Op.MUL: "{a} * {b}",
    Op.DIV: "{a} / {b}",
    Op.AND: "{a} & {b}",
    Op.OR: "{a} | {b}",
    Op.XOR: "{a} ^ {b}",
    Op.NOT: "~{a}",
    Op.SHL: "{a} << {b}",
    Op.SHR: "{a} >>> {b}",
    Op.SRA: "{a} >> {b}",
    Op.MOV: "{a}",
    Op.DIVU: "divu({a}, {b})",
    Op.REM: "{a} % {b}",
    Op.REMU: "remu({a}, {b})",
    Op.MULH: "mulh({a}, {b})",
    Op.MULHU: "mulhu({a}, {b})",
    Op.SLT: "{a} < {b}",
    Op.SLTU: "ltu({a}, {b})",
}

# name: pseudocode, instructions. What programming languages have as one operation, and the machine as several.
COMPOUNDS = {
    "max": ("max({a}, {b})", "CMP a, b | CMOV_N d, b, a"),
    "min": ("min({a}, {b})", "CMP a, b | CMOV_N d, a, b"),
    "abs": ("abs({a})", "SUB R12, 0, a | CMOV_N d, a, R12"),
    "equal": ("{a} == {b}", "XOR R12, a, b | SLTU d, R12, 1"),
    # Python's % and //, which round down where REM and DIV round toward zero
    "mod": ("mod({a}, {b})", "REM R12, a, b | MULH LR, R12, b | SRA LR, LR, 31 | AND LR, LR, b | ADD d, R12, LR"),
    "floor": ("{a} // {b}", "REM R12, a, b | MULH R12, R12, b | SRA R12, R12, 31 | DIV LR, a, b | ADD d, LR, R12"),
}

# name: pseudocode, the test that leaves the block, the operations needed
CONDITIONS = {
    "equal": ("{a} == {b}", "CMP a, b | JNE exit", ()),
    "unequal": ("{a} != {b}", "CMP a, b | JEQ exit", ()),
    "less": ("{a} < {b}", "CMP a, b | JGE exit", ()),
    "at_most": ("{a} <= {b}", "CMP a, b | JGT exit", ()),
    "any_bit": ("{a} & {b}", "AND R12, a, b | JEQ exit", (Op.AND,)),
    "no_bit": ("not {a} & {b}", "AND R12, a, b | JNE exit", (Op.AND,)),
    "remainder": ("{a} % {b}", "REM R12, a, b | CMP R12, 0 | JEQ exit", (Op.REM,)),
    "multiple": ("not {a} % {b}", "REM R12, a, b | CMP R12, 0 | JNE exit", (Op.REM,)),
}

# name: pseudocode, head, tail, the operations needed
COUNTED_LOOPS = {
    "for_up": (
        "for {d} in range({a}, {b}):",
        "MOV d, a | top: CMP d, b | JGE exit",
        "ADD d, d, 1 | JMP top",
        (Op.ADD,),
    ),
    "for_through": (
        "for {d} in range({a}, {b} + 1):",
        "MOV d, a | top: CMP d, b | JGT exit",
        "ADD d, d, 1 | JMP top",
        (Op.ADD,),
    ),
    "for_down": (
        "for {d} in reversed(range({a}, {b})):",
        "MOV d, b | top: CMP d, a | JLE exit | SUB d, d, 1",
        "JMP top",
        (Op.SUB,),
    ),
}


def plain_forms() -> Iterator[Form]:
    """The statements that any routine may use. The first two are `empty` and `end`."""
    yield Form("empty", Family.EMPTY, "")
    yield Form("end", Family.END, "")
    yield Form("else", Family.ELSE, "else:", template("JMP exit"))
    for op, text in EXPRESSIONS.items():
        yield Form(op.name, Family.COMPUTE, "{d} = " + text, template(f"{op.name} d, a, b"), needs=(op,))
    for name, (text, lines) in COMPOUNDS.items():
        head = template(lines)
        needs: tuple[Op, ...] = tuple(dict.fromkeys(line.op for line in head if line.op != Op.CMP))
        yield Form(name, Family.COMPUTE, "{d} = " + text, head, needs=needs)
    for name, (text, test, needs) in CONDITIONS.items():
        yield Form(f"if_{name}", Family.IF, f"if {text}:", template(test), needs=needs)
        yield _loop(f"while_{name}", Family.WHILE, f"while {text}:", f"top: {test}", "JMP top", needs)
    for name, loop in COUNTED_LOOPS.items():
        yield _loop(name, Family.FOR, *loop)


def is_operation(name: str) -> bool:
    """Whether pseudocode has a function of this name, as it has `max`."""
    return any(
        text.startswith(f"{name}(") for text in (*EXPRESSIONS.values(), *(text for text, _ in COMPOUNDS.values()))
    )


def return_form(result: int) -> Form:
    """Leaving early. `result` is the register of the variable that the routine returns."""
    return Form("return", Family.RETURN, "return {a}", template(f"MOV R{result}, a | JMP finish"))
