"""The exact machine against plain Python integers."""

import operator
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tensor_computer.discrete import machine as machine_module
from tensor_computer.discrete.machine import Machine, run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import Fault, MachineFaultError, StepLimitError
from tensor_computer.isa.opcodes import BINARY
from train_harness.errors import UserError

LOW, HIGH = -(2**31), 2**31 - 1
EDGES = (0, 1, -1, 2, -2, 7, -7, 31, 32, 33, 0xFFFF, 0x10000, 46341, HIGH, HIGH - 1, LOW, LOW + 1, 0x5555AAAA)
PAIRS = list(product(EDGES, repeat=2))


def signed(value):
    return int.from_bytes((value % 2**32).to_bytes(4), signed=True)


def u(value):
    return value % 2**32


SETS_FLAGS = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": lambda a, b: int(Fraction(a, b)),
    "AND": operator.and_,
    "OR": operator.or_,
    "XOR": operator.xor,
    "SHL": lambda a, b: a * 2 ** (b % 32),
    "SHR": lambda a, b: u(a) // 2 ** (b % 32),
    "SRA": lambda a, b: a // 2 ** (b % 32),
}
KEEPS_FLAGS = {
    "DIVU": lambda a, b: u(a) // u(b),
    "REM": lambda a, b: a - b * int(Fraction(a, b)),
    "REMU": lambda a, b: u(a) % u(b),
    "MULH": lambda a, b: a * b // 2**32,
    "MULHU": lambda a, b: u(a) * u(b) // 2**32,
    "SLT": operator.lt,
    "SLTU": lambda a, b: u(a) < u(b),
}
CONDITIONS = {
    "JMP": lambda a, b: True,
    "JEQ": operator.eq,
    "JNE": operator.ne,
    "JLT": operator.lt,
    "JGE": operator.ge,
    "JLE": operator.le,
    "JGT": operator.gt,
    "JLTU": lambda a, b: u(a) < u(b),
    "JGEU": lambda a, b: u(a) >= u(b),
}


def flags_of(name, a, b):
    exact = SETS_FLAGS[name](a, b)
    word = signed(exact)
    if name in ("ADD", "SUB"):
        return word == 0, exact < 0, not 0 <= SETS_FLAGS[name](u(a), u(b)) < 2**32, word != exact
    return word == 0, word < 0, 0, 0


def finished(machine, *arguments):
    machine.reset(arguments)
    machine.run(100)
    return machine


@pytest.mark.parametrize("name", [op.name for op in BINARY])
def test_arithmetic_and_flags(name):
    machine = Machine(assemble(f"CMP R2, R3\n{name} R0, R0, R1"))
    for a, b in PAIRS:
        try:
            expected = signed((SETS_FLAGS | KEEPS_FLAGS)[name](a, b))
        except ZeroDivisionError:
            with pytest.raises(MachineFaultError, match="PC 1: division by zero"):
                finished(machine, a, b)
            continue
        assert finished(machine, a, b, HIGH, -1).registers[0] == expected, (a, b)
        assert machine.flags == (flags_of(name, a, b) if name in SETS_FLAGS else flags_of("SUB", HIGH, -1)), (a, b)


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_jump_after_cmp_is_right_under_overflow(name):
    machine = Machine(assemble(f"CMP R0, R1\nMOV R0, #1\n{name} end\nMOV R0, #0\nend:"))
    for a, b in PAIRS:
        assert finished(machine, a, b).registers[0] == CONDITIONS[name](a, b), (a, b)
        assert machine.flags == flags_of("SUB", a, b)


def test_moves_and_not():
    machine = Machine(assemble("CMP R0, R1\nCMOV_N R2, R0, R1\nLOAD_IMM R3, 5\nCMOV_Z R3, R0\nNOT R4, R0"))
    for a, b in PAIRS:
        assert finished(machine, a, b).registers[2:5].tolist() == [min(a, b), a if a == b else 5, -a - 1]
        assert machine.flags == (a == -1, a >= 0, 0, 0)


@pytest.mark.parametrize(
    ("name", "size", "is_signed"),
    [("RAM_LOAD", 4, True), ("LOAD16", 2, True), ("LOAD16U", 2, False), ("LOAD8", 1, True), ("LOAD8U", 1, False)],
)
def test_loads_and_stores_are_little_endian(name, size, is_signed):
    store = {4: "RAM_STORE", 2: "STORE16", 1: "STORE8"}[size]
    program = assemble(f"{name} R4, R0, R2\n{store} R3, R0, R2\nMOV R0, R4")
    for (a, b), offset in product(PAIRS[::7], range(0, 4, size)):
        before = u(a).to_bytes(4, "little")
        after = before[:offset] + u(b).to_bytes(4, "little")[:size] + before[offset + size :]
        loaded = int.from_bytes(before[offset : offset + size], "little", signed=is_signed)
        assert run(program, [a], offset, b) == (loaded, [[signed(int.from_bytes(after, "little"))]], 3)


def test_the_stack_grows_upward_and_holds_return_addresses():
    machine = Machine(assemble("PUSH #7\nMOV R1, #f\nCALL R1\nPOP R0\nHALT\nf: MOV R2, SP\nRAM_LOAD R3, SP, -4\nRET"))
    assert machine.run().result == 7
    assert machine.registers[[2, 3, 13]].tolist() == [0x10008, 3, 0x10000]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("RAM_LOAD R0, #0", Fault.BAD_ADDRESS),
        ("RAM_LOAD R0, R0, #8", Fault.BAD_ADDRESS),
        ("STORE8 R0, R0, #-1", Fault.BAD_ADDRESS),
        ("RAM_STORE R0, #-4", Fault.BAD_ADDRESS),
        ("RAM_STORE R0, #0x11000", Fault.BAD_ADDRESS),
        ("LOAD8 R0, #0x20000", Fault.BAD_ADDRESS),
        ("RAM_STORE R0, R0, #2", Fault.UNALIGNED_ADDRESS),
        ("LOAD16 R0, R0, #1", Fault.UNALIGNED_ADDRESS),
        ("POP R0", Fault.STACK_UNDERFLOW),
        ("RET", Fault.STACK_UNDERFLOW),
        ("JMP #3", Fault.BAD_JUMP),
        ("CALL #-1", Fault.BAD_JUMP),
        ("IO_READ R0, #0", Fault.NO_DEVICE),
        ("GPU_SYNC", Fault.NO_DEVICE),
    ],
)
def test_a_fault_is_named_and_changes_nothing(line, fault):
    machine = Machine(assemble(f"NOP\n{line}"), [[5, 6]])
    before = machine.registers.tolist(), machine.core.bytes.tobytes(), machine.flags
    with pytest.raises(MachineFaultError, match=f"PC 1: {fault.cause}") as raised:
        machine.run()
    assert (raised.value.fault, machine.pc, machine.steps) == (fault, 1, 1)
    assert machine.advance(None, skip_faults=True)
    assert machine.skipped_faults == 1
    assert (machine.registers.tolist(), machine.core.bytes.tobytes(), machine.flags) == before


@pytest.mark.parametrize(("directive", "calls"), [("", 1024), (".stack 1048576", 2**18)])
def test_the_stack_overflows_at_its_size(directive, calls):
    machine = Machine(assemble(f"{directive}\nagain: CALL again"))
    with pytest.raises(MachineFaultError, match="stack overflow"):
        machine.run()
    assert machine.steps == calls


def test_a_run_stops_at_its_limit_and_goes_on(monkeypatch):
    monkeypatch.setattr(machine_module, "STEPS_PER_CALL", 7)
    machine = Machine(assemble("again: ADD R1, R1, R0\nSUB R0, R0, #1\nJNE again\nMOV R0, R1"), [100])
    with pytest.raises(StepLimitError, match="after 50 steps"):
        machine.run(50)
    assert machine.run(251) == (5050, [], 301)
    with pytest.raises(UserError, match="negative"):
        machine.run(-1)


def test_arguments_may_be_unsigned_or_numpy():
    assert run(assemble(""), np.int8(-3), np.array([2**32 - 1, 4], np.uint32)) == (-3, [[-1, 4]], 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([2**32], "does not fit"),
        ([[1, -(2**31) - 1]], "does not fit"),
        ([[1, 2**70]], "does not fit"),
        ([1.5], "not an integer"),
        ([[1, "2"]], "not an integer"),
        ([[[1], [2]]], "not an integer"),
        ([None], "not an integer"),
        ([[1], [2], 3], "need 5 registers"),
        ([np.zeros(2**24, np.int8)], "RAM ends"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        Machine(assemble("HALT"), arguments)
