"""Programs that do what no routine was built for, against the exact machine."""

import random

import pytest

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import Fault, MachineFaultError, StepLimitError
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.native.function import NativeFunction

SUM_TO = "CALL f\nHALT\nf: CMP R0, 0\nJLE back\nPUSH R0\nSUB R0, R0, 1\nCALL {}\nPOP R1\nADD R0, R0, R1\nback: RET\n"
PROGRAMS = {
    "recursion, to the stack's last word and past it": (SUM_TO.format("f"), [0, 5, 511, 512, 513]),
    "two calls to itself, from copies of it, up to a short stack's end": (
        (
            ".stack 96\nCALL f\nHALT\nf: CMP R0, 2\nJLT back\nPUSH R0\nSUB R0, R0, 1\nCALL f\nPOP R1\nPUSH R0\n"
            "SUB R0, R1, 2\nCALL f\nPOP R1\nADD R0, R0, R1\nback: RET"
        ),
        range(15),
    ),
    "a return address altered at each depth of a recursion": (
        (
            "CALL f\nHALT\nHALT\nf: SUB R0, R0, 1\nJLT deepest\nCALL f\nADD R0, R0, 100\nADD R0, R0, R0\nRET\n"
            "deepest: POP R1\nADD R1, R1, 1\nPUSH R1\nRET"
        ),
        range(8),
    ),
    "mutual recursion, deeper than the host's stack allows": (
        ".stack 4000000\n" + SUM_TO.format("g") + "g: CALL f\nRET",
        [3, 300_000, 400_000],
    ),
    "an altered return address, with every register and flag kept": (
        (
            "MOV R7, 9\nCALL f\nMOV R0, -1\nHALT\nCMOV_N R7, R12\nADD R0, R7, R15\nHALT\n"
            "f: MOV R12, 40\nMOV R15, 2\nPOP R1\nADD R1, R1, R0\nPUSH R1\nADD R2, R0, -3\nRET"
        ),
        [0, 1, 2, 3, 4, 5, 99],
    ),
    "the same in a callee that is copied into a loop": (
        (
            "again: CALL f\nADD R5, R5, 100\nADD R5, R5, 1\nADD R6, R6, 1\nCMP R6, 3\nJLT again\nMOV R0, R5\nHALT\n"
            "f: RAM_LOAD R1, SP, -4\nADD R1, R1, R0\nRAM_STORE R1, SP, -4\nRET"
        ),
        [0, 1, 2, 6, -9],
    ),
    "a callee that leaves a word on the stack": ("CALL f\nPOP R0\nHALT\nf: POP R1\nPUSH R0\nPUSH R1\nRET", [7]),
    "calls that never return": ("again: CALL f\nf: POP R1\nSUB R0, R0, 1\nJGT again\nMOV R0, R1", [1, 1_000_000]),
    "a jump into the middle of a block": ("JMP R0\nADD R1, R1, 1\nADD R1, R1, 2\nMOV R0, R1", [1, 2, 3, 4, 5, -1]),
    "a jump table that the program rewrites": (
        "RAM_STORE R0, t\nRAM_LOAD R1, t\nJMP R1\na: ADD R2, R2, 1\nADD R2, R2, 2\nMOV R0, R2\n.data\nt: .word a",
        [3, 4, 5, 6, 7],
    ),
    "flags that cross calls and joins": (
        "CMP R0, 5\nJLT x\nADD R1, R0, R0\nx: CALL f\nCMOV_N R0, 77\nHALT\nf: JLTU y\nMOV R0, 1\ny: RET",
        [0, 5, -1, INT_MAX, INT_MIN],
    ),
    "a stack pointer set by hand": ("ADD SP, SP, R0\nCALL f\nHALT\nf: PUSH 3\nPOP R0\nRET", [0, 2, 4088, 4092, -4]),
    "a load relative to SP that lands in scratch": (
        ".scratch 8\nRAM_STORE R0, 0x20004\nPUSH R0\nRAM_LOAD R0, SP, 0x10000",
        [6],
    ),
    "what earlier calls left on the stack": ("CALL f\nRAM_LOAD R0, SP, R0\nHALT\nf: PUSH 8\nPOP R1\nRET", [0, 4, 8]),
    "a steady base that is unaligned, unmapped or in another region": (
        (
            ".scratch 10\nMOV R1, -4\nagain: ADD R1, R1, 4\nRAM_LOAD R2, R0, R1\nADD R3, R3, R2\nCMP R1, 4\nJLT again\n"
            "MOV R0, R3\n.data\n.word 1, 2, 4"
        ),
        [0x20000, 0x20004, 0x40000, 0x40004, 0x40008, 0x40002, 0x3FFFC, 0x10FF8, 0x10FFC, 0, -4, INT_MIN],
    ),
    "an index that leaves its base's region": (
        ".scratch 8\nMOV R1, 0x20001\nagain: LOAD16U R2, R1, R0\nSUB R3, R3, 1\nJGT again\nMOV R0, R2\n.data\n.word 77",
        [0, -1, 5, 7, 0x1FFFF, -0x10001, -3],
    ),
    "no instructions": ("", [4]),
}


def outcome(run):
    try:
        return run()
    except MachineFaultError as error:
        return error.fault, error.pc


@pytest.mark.parametrize(("source", "inputs"), PROGRAMS.values(), ids=PROGRAMS)
def test_host_code_equals_the_machine(source, inputs):
    program = assemble(source)
    function = NativeFunction(program)
    for x in inputs:
        assert outcome(lambda x=x: function(x)) == outcome(lambda x=x: Machine(program, [x]).run().result), x


@pytest.mark.parametrize("caller", ["", "CALL f\nADD R0, R0, R5\nHALT\nf: "])
@pytest.mark.parametrize("base", ["R0", "R2", "SP"])
def test_a_scaled_index_may_wrap_or_leave_its_array(base, caller):
    source = f"RAM_LOAD R4, R0\nSHL R5, R4, 2\nRAM_STORE R1, {base}, R5\nSHL R5, R4, 2\nLOAD8 R0, R0, R5"
    program = assemble('.array "a"\n.array "b"\n.result "r"\n' + caller + source + "\nRET" * bool(caller))
    function = NativeFunction(program)
    for index in (0, 1, 2, 3, -1, 2**30 + 1, 0x8000, -0x8000, -0x14000, -0x13FFF):
        arrays, machine = ([index, 5], [6, 7, 8]), Machine(program, ([index, 5], [6, 7, 8]))
        assert outcome(lambda a=arrays: function(*a)) == outcome(lambda m=machine: m.run().result)
        assert [*arrays] == [machine.words(region).tolist() for region in machine.layout.arrays]


def tangle(rng, length=24):
    """Calls, returns and changes to the stack, with no discipline at all."""

    def line():
        a, b, place = f"R{rng.randrange(5)}", f"R{rng.randrange(5)}", rng.randrange(length + 1)
        small, jump = 4 * rng.randint(-2, 2), rng.choice(["JLT", "JGE", "JNE", "JLTU", "JMP"])
        return rng.choice(
            [f"CALL {place}", "RET", f"{jump} {place}", f"PUSH {a}", f"ADD {a}, {b}, {rng.randint(-3, 3)}"] * 2
            + [f"POP {a}", f"ADD SP, SP, {small}", f"RAM_STORE {a}, SP, {small}", f"RAM_LOAD {a}, SP, {small}"]
            + [f"CMP {a}, {b}", f"XOR {a}, {a}, {b}", f"CMOV_N {a}, {b}", f"{rng.choice(['CALL', 'JGT'])} {a}"]
        )

    end = [f"MUL R0, R0, 31\nADD R0, R0, {register}" for register in ("R1", "R2", "R3", "R4", "SP")]
    return assemble("\n".join([".stack 96", *[f"PUSH {length}"] * 2, *(line() for _ in range(length - 2)), *end]))


def test_tangled_programs_equal_the_machine():
    rng, endings = random.Random(0), set()
    for _ in range(50):
        program, expected = tangle(rng), {}
        for arguments in (tuple(rng.randint(-2, 24) for _ in range(4)) for _ in range(40)):
            try:
                expected[arguments] = outcome(lambda a=arguments, p=program: Machine(p, a).run(2000).result)
            except StepLimitError:
                continue
        function = NativeFunction(program)
        assert {each: outcome(lambda a=each, f=function: f(*a)) for each in expected} == expected, program.code
        endings |= {each[0] if isinstance(each, tuple) else Fault.NONE for each in expected.values()}
    assert endings >= {Fault.NONE, Fault.BAD_JUMP, Fault.STACK_OVERFLOW, Fault.STACK_UNDERFLOW}
