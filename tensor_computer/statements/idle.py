"""When a statement is idle: it does nothing, or nothing that a simpler one would not. Learners avoid these."""

from typing import NamedTuple

from tensor_computer.isa.opcodes import Op
from tensor_computer.statements.forms import Family, Form

TRIVIAL_OPERANDS = {
    **dict.fromkeys((Op.ADD, Op.SUB, Op.OR, Op.XOR), (0,)),
    **dict.fromkeys((Op.AND, Op.SHL, Op.SHR, Op.SRA), (0, -1)),
    **dict.fromkeys((Op.MUL, Op.DIV, Op.REM, Op.DIVU, Op.REMU), (0, 1, -1)),
}
USEFUL_ON_EQUAL_OPERANDS = ("ADD", "MUL", "MULH", "MULHU")


class Idle(NamedTuple):
    """The conditions that would make one kind of statement idle."""

    equal_operands: bool  # x - x
    only_constants: bool  # 2 + 3
    copies_target: bool  # x = x
    second_operands: tuple[int, ...]  # x * 1


def idle_when(form: Form) -> Idle:
    """Those that apply to this kind."""
    computes, copies = form.family in (Family.COMPUTE, Family.IF, Family.WHILE), form.name == "MOV"
    binary = computes and form.operands == 2
    equal = form.family == Family.FOR or (binary and form.name not in USEFUL_ON_EQUAL_OPERANDS)
    operates = binary and form.needs and form.name != "equal"
    return Idle(equal, computes and not copies, copies, TRIVIAL_OPERANDS.get(form.needs[0], ()) if operates else ())
