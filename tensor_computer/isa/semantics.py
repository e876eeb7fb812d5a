"""What instructions compute, written once for every engine.

A word is a signed 32-bit value carried in 64 bits. The functions branch on the opcode and never on a value, so they
run on anything with Python's integer operators: `int`, Numba's integers, vector lanes, Z3's bit vectors, LLVM values.
An engine supplies only `wrap` and `quotient`, through their `register` or Numba's `overload`.

The flags are two values. `exact` is the last result before it was wrapped, which gives Z, N and V; `carry` is C.
"""

from functools import singledispatch
from typing import Any, TypeAlias

from tensor_computer.isa.opcodes import Op

Word: TypeAlias = Any

WORD_BYTES = 4
MASK = 0xFFFF_FFFF
INT_MIN, INT_MAX = -(2**31), 2**31 - 1
CLEAR_EXACT, CLEAR_CARRY = 1, 0


@singledispatch
def wrap(value: Word) -> Word:
    """The low 32 bits, as a signed word."""
    return ((value - INT_MIN) & MASK) + INT_MIN


@singledispatch
def quotient(a: Word, b: Word) -> Word:
    """`a / b`, truncated toward zero. Both are signed or unsigned words, and `b` is not 0."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def unsigned(word: Word) -> Word:
    """The low 32 bits, as a value from 0 to 2^32 - 1."""
    return word & MASK


def negative(value: Word) -> Word:
    """1 if the value is below zero, else 0. Of `exact`, this is the N flag."""
    return (value >> 63) & 1


def zero(value: Word) -> Word:
    """1 if the low 32 bits are all clear, else 0. Of `exact`, this is the Z flag."""
    return negative(unsigned(value) - 1)


def overflow(exact: Word) -> Word:
    """The V flag: 1 if the result did not fit in a word."""
    return negative(exact ^ wrap(exact))


def select(bit: Word, a: Word, b: Word) -> Word:
    """`a` where `bit` is 1, `b` where it is 0."""
    return b ^ ((a ^ b) & -bit)


def flagged(value: Word) -> tuple[Word, Word, Word]:
    """A result that sets Z and N, and clears C and V."""
    word = wrap(value)
    return word, word, word & 0


def execute(op: int, a: Word, b: Word, exact: Word, carry: Word) -> tuple[Word, Word, Word]:  # noqa: C901
    """The result of an ALU operation, then the flags after it. The engine rules out a zero divisor first."""
    if op == Op.ADD:
        return wrap(a + b), a + b, (unsigned(a) + unsigned(b)) >> 32
    if op == Op.SUB or op == Op.CMP:
        return wrap(a - b), a - b, negative(unsigned(a) - unsigned(b))
    if op == Op.MUL:
        return flagged(a * b)
    if op == Op.DIV:
        return flagged(quotient(a, b))
    if op == Op.AND:
        return flagged(a & b)
    if op == Op.OR:
        return flagged(a | b)
    if op == Op.XOR:
        return flagged(a ^ b)
    if op == Op.NOT:
        return flagged(~a)
    if op == Op.SHL:
        return flagged(a << (b & 31))
    if op == Op.SHR:
        return flagged(unsigned(a) >> (b & 31))
    if op == Op.SRA:
        return flagged(a >> (b & 31))
    if op == Op.CMOV_Z:
        return select(zero(exact), a, b), exact, carry
    if op == Op.CMOV_N:
        return select(negative(exact), a, b), exact, carry
    if op == Op.DIVU:
        return wrap(quotient(unsigned(a), unsigned(b))), exact, carry
    if op == Op.REM:
        return wrap(a - quotient(a, b) * b), exact, carry
    if op == Op.REMU:
        return wrap(a - quotient(unsigned(a), unsigned(b)) * b), exact, carry
    if op == Op.MULH:
        return wrap((a * b) >> 32), exact, carry
    if op == Op.MULHU:  # the unsigned product can overflow 64 signed bits, which compilers assume never happens
        return wrap(((a * b) >> 32) + (a & (b >> 63)) + (b & (a >> 63))), exact, carry
    if op == Op.SLT:
        return negative(a - b), exact, carry
    if op == Op.SLTU:
        return negative(unsigned(a) - unsigned(b)), exact, carry
    return a, exact, carry  # MOV and LOAD_IMM


def divides(op: int) -> bool:
    """Whether the operation faults when `b` is 0."""
    return op == Op.DIV or op == Op.DIVU or op == Op.REM or op == Op.REMU


def jumps(op: int) -> bool:
    """Whether the operation is a jump, conditional or not."""
    return Op.JMP <= op <= Op.JGT or op == Op.JLTU or op == Op.JGEU


def taken(op: int, exact: Word, carry: Word) -> Word:
    """1 if a jump is taken under these flags, else 0."""
    if op == Op.JEQ:
        return zero(exact)
    if op == Op.JNE:
        return zero(exact) ^ 1
    if op == Op.JLT:
        return negative(exact) & (zero(exact) ^ 1)
    if op == Op.JGE:
        return negative(exact) ^ 1
    if op == Op.JLE:
        return negative(exact) | zero(exact)
    if op == Op.JGT:
        return (negative(exact) | zero(exact)) ^ 1
    if op == Op.JLTU:
        return carry
    if op == Op.JGEU:
        return carry ^ 1
    return carry | 1  # JMP


def access_size(op: int) -> int:
    """The bytes that a load or a store moves. Its address, `unsigned(a + b)`, must be a multiple of them."""
    if op == Op.LOAD8 or op == Op.LOAD8U or op == Op.STORE8:
        return 1
    if op == Op.LOAD16 or op == Op.LOAD16U or op == Op.STORE16:
        return 2
    return WORD_BYTES


def loaded(op: int, bits: Word) -> Word:
    """The word that a load gives, from a value whose low `access_size(op)` bytes were read from memory."""
    if op == Op.LOAD8:
        return wrap(bits << 24) >> 24
    if op == Op.LOAD8U:
        return bits & 0xFF
    if op == Op.LOAD16:
        return wrap(bits << 16) >> 16
    if op == Op.LOAD16U:
        return bits & 0xFFFF
    return wrap(bits)
