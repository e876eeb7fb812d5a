"""The opcode table, and how an instruction is encoded."""

from enum import IntEnum
from typing import NamedTuple

REGISTERS = 16
FP, SP, LR = 11, 13, 14
REGISTER_NAMES = {f"R{number}": number for number in range(REGISTERS)} | {"FP": FP, "SP": SP, "LR": LR}

# A source selects a register or the instruction's one immediate. A source that is left out reads as 0.
IMMEDIATE = 16
ABSENT = 17


class Op(IntEnum):
    """Every operation. Those up to NOP are the paper's; the rest are what C needs."""

    ADD = 0x00
    SUB = 0x01
    MUL = 0x02
    DIV = 0x03
    AND = 0x04
    OR = 0x05
    XOR = 0x06
    NOT = 0x07
    SHL = 0x08
    SHR = 0x09
    SRA = 0x0A
    MOV = 0x0B
    LOAD_IMM = 0x0C
    CMP = 0x0D
    CMOV_Z = 0x0E
    CMOV_N = 0x0F
    JMP = 0x10
    JEQ = 0x11
    JNE = 0x12
    JLT = 0x13
    JGE = 0x14
    JLE = 0x15
    JGT = 0x16
    CALL = 0x17
    RET = 0x18
    PUSH = 0x19
    POP = 0x1A
    RAM_LOAD = 0x1B
    RAM_STORE = 0x1C
    GPU_CMD = 0x1D
    GPU_SYNC = 0x1E
    IO_READ = 0x1F
    IO_WRITE = 0x20
    HALT = 0x21
    NOP = 0x22
    DIVU = 0x23
    REM = 0x24
    REMU = 0x25
    MULH = 0x26
    MULHU = 0x27
    SLT = 0x28
    SLTU = 0x29
    JLTU = 0x2A
    JGEU = 0x2B
    LOAD8 = 0x2C
    LOAD8U = 0x2D
    LOAD16 = 0x2E
    LOAD16U = 0x2F
    STORE8 = 0x30
    STORE16 = 0x31


class Instruction(NamedTuple):
    """One instruction. `d` is a register; the sources `a` and `b` are a register, IMMEDIATE or ABSENT."""

    op: Op
    d: int = 0
    a: int = ABSENT
    b: int = ABSENT
    imm: int = 0


DIVISIONS = (Op.DIV, Op.DIVU, Op.REM, Op.REMU)
SHIFTS = (Op.SHL, Op.SHR, Op.SRA)
BINARY = (Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR, *SHIFTS, *DIVISIONS, Op.MULH, Op.MULHU, Op.SLT, Op.SLTU)
CONDITIONAL_MOVES = (Op.CMOV_Z, Op.CMOV_N)
ALU = (*BINARY, Op.NOT, Op.MOV, Op.LOAD_IMM, Op.CMP, *CONDITIONAL_MOVES)
JUMPS = (Op.JMP, Op.JEQ, Op.JNE, Op.JLT, Op.JGE, Op.JLE, Op.JGT, Op.JLTU, Op.JGEU)
LOADS = (Op.RAM_LOAD, Op.LOAD8, Op.LOAD8U, Op.LOAD16, Op.LOAD16U)
STORES = (Op.RAM_STORE, Op.STORE8, Op.STORE16)
DEVICE_OPS = (Op.GPU_CMD, Op.GPU_SYNC, Op.IO_READ, Op.IO_WRITE)

# The fields that an instruction's operands fill, in the order that they are written.
OPERANDS: dict[Op, str] = {
    **dict.fromkeys((*BINARY, *CONDITIONAL_MOVES, *LOADS, *STORES), "dab"),
    **dict.fromkeys((Op.NOT, Op.MOV, Op.LOAD_IMM, Op.IO_READ), "da"),
    **dict.fromkeys((Op.CMP, Op.GPU_CMD, Op.IO_WRITE), "ab"),
    **dict.fromkeys((*JUMPS, Op.CALL, Op.PUSH), "a"),
    Op.POP: "d",
    **dict.fromkeys((Op.RET, Op.GPU_SYNC, Op.HALT, Op.NOP), ""),
}
LAST_OPERAND_OPTIONAL = frozenset((*CONDITIONAL_MOVES, *LOADS, *STORES, Op.GPU_CMD))
WRITES_D = frozenset(op for op, fields in OPERANDS.items() if "d" in fields and op not in STORES)
