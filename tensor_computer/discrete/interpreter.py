"""The instruction loop. All state lives in arrays, so a run can stop at any instruction and go on later."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.words import semantics, signed
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.memory_map import RAM_END, SEGMENT_BITS
from tensor_computer.isa.opcodes import IMMEDIATE, SP, Instruction, Op
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.kernel import inlined, kernel

INSTRUCTION = np.dtype([("op", "u1"), ("d", "u1"), ("a", "u1"), ("b", "u1"), ("imm", "i4")], align=True)
STATUS = np.dtype(
    [(name, "i8") for name in ("pc", "exact", "carry", "steps", "fault", "address", "stack_start", "stack_end")],
    align=True,
)


class Stop(IntEnum):
    """Why `run` returned. After FAULT and DEVICE, the PC is at the instruction, which has changed nothing."""

    HALT = 0
    FAULT = 1
    BUDGET = 2
    DEVICE = 3


class Core(NamedTuple):
    """The processor and its RAM."""

    code: NDArray[Any]  # INSTRUCTION records
    registers: NDArray[np.int64]  # one for each value of a selector
    status: NDArray[Any]  # one STATUS record
    ends: NDArray[np.int64]  # for each segment of RAM, the address where its mapped bytes end
    bytes: NDArray[np.uint8]  # RAM from address 0, in three views
    halves: NDArray[np.uint16]
    words: NDArray[np.int32]


def pack(code: Sequence[Instruction]) -> NDArray[Any]:
    """Instructions as the records that kernels read."""
    return np.array(list(code), INSTRUCTION)


@inlined
def access_fault(core: Core, address: int, size: int) -> int:
    """What is wrong with reading or writing at an address, if anything."""
    if address >= RAM_END or address + size > core.ends[np.uint64(address >> SEGMENT_BITS)]:
        return Fault.BAD_ADDRESS.value
    return Fault.UNALIGNED_ADDRESS.value if address & (size - 1) else Fault.NONE.value


@inlined
def stack_fault(status: Any, address: int) -> int:
    """What is wrong with pushing to an address or popping from it, if anything."""
    if address >= status.stack_end:
        return Fault.STACK_OVERFLOW.value
    if address < status.stack_start:
        return Fault.STACK_UNDERFLOW.value
    return Fault.UNALIGNED_ADDRESS.value if address & (WORD_BYTES - 1) else Fault.NONE.value


@inlined
def read(core: Core, address: int, size: int) -> Any:
    """A value whose low `size` bytes are those at a mapped address."""
    if size == WORD_BYTES:
        return np.int64(core.words[np.uint64(address >> 2)])
    return np.int64(core.bytes[np.uint64(address)]) if size == 1 else np.int64(core.halves[np.uint64(address >> 1)])


@inlined
def write(core: Core, address: int, size: int, value: Any) -> None:
    """Store the low `size` bytes of a value at a mapped address."""
    if size == WORD_BYTES:
        core.words[np.uint64(address >> 2)] = value
    elif size == 1:
        core.bytes[np.uint64(address)] = value
    else:
        core.halves[np.uint64(address >> 1)] = value


@kernel
def run(core: Core, budget: int) -> int:  # noqa: C901 - one switch on the opcode
    """Execute at most `budget` instructions, and return a Stop."""
    code, registers, status = core.code, core.registers, core.status[0]
    pc, exact, carry = status.pc, status.exact, status.carry
    stop, fault, address, left = Stop.HALT.value, Fault.NONE.value, 0, budget
    while pc < len(code):
        if left == 0:
            stop = Stop.BUDGET.value
            break
        instruction = code[np.uint64(pc)]
        op, d = signed(instruction.op), instruction.d
        registers[IMMEDIATE] = instruction.imm
        a, b = registers[instruction.a], registers[instruction.b]
        following = pc + 1
        if semantics.jumps(op):
            if semantics.taken(op, exact, carry):
                following = semantics.unsigned(a)
                if following > len(code):
                    fault, address = Fault.BAD_JUMP.value, following
                    break
        elif op == Op.RAM_LOAD or Op.LOAD8 <= op <= Op.LOAD16U:
            address, size = semantics.unsigned(a + b), semantics.access_size(op)
            fault = access_fault(core, address, size)
            if fault:
                break
            registers[d] = semantics.loaded(op, read(core, address, size))
        elif op == Op.RAM_STORE or op == Op.STORE8 or op == Op.STORE16:
            address, size = semantics.unsigned(a + b), semantics.access_size(op)
            fault = access_fault(core, address, size)
            if fault:
                break
            write(core, address, size, registers[d])
        elif op == Op.PUSH or op == Op.CALL:
            address = registers[SP]
            fault = stack_fault(status, address)
            if fault:
                break
            if op == Op.CALL:
                a, following = following, semantics.unsigned(a)
                if following > len(code):
                    fault, address = Fault.BAD_JUMP.value, following
                    break
            write(core, address, WORD_BYTES, a)
            registers[SP] = address + WORD_BYTES
        elif op == Op.POP or op == Op.RET:
            address = registers[SP] - WORD_BYTES
            fault = stack_fault(status, address)
            if fault:
                break
            value = read(core, address, WORD_BYTES)
            if op == Op.RET:
                following = semantics.unsigned(value)
                if following > len(code):
                    fault, address = Fault.BAD_JUMP.value, following
                    break
            registers[SP] = address
            if op == Op.POP:
                registers[d] = value
        elif op == Op.HALT:
            following = len(code)
        elif Op.GPU_CMD <= op <= Op.IO_WRITE:
            stop = Stop.DEVICE.value
            break
        elif op == Op.CMP:
            _, exact, carry = semantics.execute(op, a, b, exact, carry)
        elif op != Op.NOP:
            if semantics.divides(op) and b == 0:
                fault = Fault.DIVISION_BY_ZERO.value
                break
            registers[d], exact, carry = semantics.execute(op, a, b, exact, carry)
        pc, left = following, left - 1
    status.pc, status.exact, status.carry = pc, exact, carry
    status.steps += budget - left
    status.fault, status.address = fault, address
    return Stop.FAULT.value if fault else stop
