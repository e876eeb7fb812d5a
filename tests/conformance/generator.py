"""Seeded random programs that halt. Together they execute every opcode that needs no device, and meet every fault."""

import random
from typing import NamedTuple

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.opcodes import ALU, DIVISIONS, JUMPS, LOADS, OPERANDS, STORES, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, access_size

EDGES = (0, 1, -1, 2, 31, 32, 33, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, INT_MAX, INT_MIN, INT_MIN + 1)
CORE_FAULTS = tuple(Fault(number) for number in range(Fault.DIVISION_BY_ZERO, Fault.NO_DEVICE + 1))
FREE = ("R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "R14", "R15")
TEMPORARY, ARRAY, COUNTER = "R9", "R10", "R12"
ARRAY_WORDS, SCRATCH_BYTES, DATA_BYTES, STACK_BYTES = 4, 16, 11, 32
STACK, SCRATCH = 0x10000, 0x20000
ROUTINES = 2
MAX_STEPS = 2000  # no program takes more


class Case(NamedTuple):
    """A program that takes (values[], a, b), and arguments for it."""

    source: str
    program: Program
    arguments: tuple


def generate(seed, *, fault=Fault.NONE, computed_jumps=True, pieces=16):
    """A case that meets `fault` once, or none. Without `computed_jumps`, jumps and calls go to immediates."""
    writer = _Writer(random.Random(f"{seed} {fault.name}"), computed_jumps)
    source = writer.program(pieces, fault)
    arguments = ([writer.word() for _ in range(ARRAY_WORDS)], writer.word(), writer.word())
    return Case(source, assemble(source), arguments)


class _Writer:
    def __init__(self, rng, computed_jumps):
        self.rng, self.computed_jumps, self.labels = rng, computed_jumps, 0

    def program(self, pieces, fault):
        body = [self.piece(routines=range(ROUTINES), loops=True) for _ in range(pieces)]
        if fault:
            body.insert(self.rng.randrange(pieces), self.rng.choice(self.faulting()[fault]))
        lines = ['.array "values"', '.argument "a"', '.argument "b"', '.result "result"']
        lines += [f".stack {STACK_BYTES}", f".scratch {SCRATCH_BYTES}", f"MOV {ARRAY}, R0"]
        lines += [f"LOAD_IMM {register}, {self.word()}" for register in self.rng.sample(FREE[4:], 4)]
        lines += [line for piece in body for line in piece]
        for register in FREE[1:]:  # so that an engine that shows only R0 still shows a wrong register
            lines += ["MUL R0, R0, 33", f"ADD R0, R0, {register}"]
        lines.append(self.rng.choice(["HALT", "JMP finish"]))
        for routine in range(ROUTINES):
            lines += [f"routine{routine}:", *self.piece(range(routine)), *self.piece(range(routine)), "RET"]
        data = ", ".join(str(self.rng.randrange(256)) for _ in range(DATA_BYTES))
        return "\n".join([*lines, "finish:", ".data", f"table: .byte {data}", ""])

    def piece(self, routines=(), loops=False):
        kinds = [self.arithmetic] * 5 + [self.access] * 3 + [self.branch] * 3 + [self.stacked, lambda: ["NOP"]]
        kinds += [lambda: self.transfer("CALL", f"routine{self.rng.choice(routines)}")] * bool(routines)
        kinds += [lambda: self.loop(routines)] * loops
        return self.rng.choice(kinds)()

    def arithmetic(self):
        op = self.rng.choice(ALU)
        operands = {"d": self.register(), "a": self.word() if op == Op.LOAD_IMM else self.register()}
        operands["b"] = self.register()
        if self.rng.random() < 0.4 and op != Op.LOAD_IMM:
            operands[self.rng.choice("ab")] = self.word()
        lines = []
        if op in DIVISIONS:
            lines = [f"MOV {TEMPORARY}, {operands['b']}", f"OR {TEMPORARY}, {TEMPORARY}, {self.rng.choice([1, 2])}"]
            operands["b"] = TEMPORARY
        return [*lines, f"{op.name} " + ", ".join(str(operands[field]) for field in OPERANDS[op])]

    def access(self):
        op = self.rng.choice(LOADS + STORES)
        base, size = self.rng.choice([(ARRAY, 4 * ARRAY_WORDS), (SCRATCH, SCRATCH_BYTES), ("table", DATA_BYTES)])
        offset = self.rng.randrange(size // access_size(op)) * access_size(op)
        if base == ARRAY and self.rng.random() < 0.5:
            return [f"{op.name} {self.register()}, {ARRAY}" + f", {offset}" * bool(offset)]
        return [f"MOV {TEMPORARY}, {offset}", f"{op.name} {self.register()}, {base}, {TEMPORARY}"]

    def branch(self):
        label, register = self.label(), self.register()
        compared = self.rng.choice([register, self.register(), self.word()])
        flags = self.rng.choice([[f"CMP {register}, {compared}"], [f"ADD R8, {register}, {compared}"], []])
        return [*flags, *self.transfer(self.rng.choice(JUMPS).name, label), *self.arithmetic(), f"{label}:"]

    def stacked(self):
        pushed = self.rng.choice([self.register(), self.word(), "SP"])
        return [f"PUSH {pushed}", *self.arithmetic(), f"POP {self.register()}"]

    def loop(self, routines):
        label = self.label()
        body = [*self.piece(routines), *self.piece(), f"SUB {COUNTER}, {COUNTER}, 1"]
        return [f"MOV {COUNTER}, {self.rng.randint(1, 3)}", f"{label}:", *body, *self.transfer("JGT", label)]

    def transfer(self, mnemonic, label):
        if self.computed_jumps and self.rng.random() < 0.3:
            return [f"MOV {TEMPORARY}, {label}", f"{mnemonic} {TEMPORARY}"]
        return [f"{mnemonic} {label}"]

    def faulting(self):
        """For each fault, pieces that meet it once and leave the program able to go on."""
        register, division = self.register(), self.rng.choice(DIVISIONS).name
        access = self.rng.choice(LOADS + STORES).name
        wide = self.rng.choice([op for op in LOADS + STORES if access_size(op) > 1]).name
        push, pop = self.rng.choice([f"PUSH {register}", "CALL routine0"]), self.rng.choice([f"POP {register}", "RET"])
        outside = [0, -4, SCRATCH + SCRATCH_BYTES, STACK + STACK_BYTES, f"{ARRAY}, 16", f"{ARRAY}, -4", "table + 12"]
        far = self.rng.choice([-1, 5000, INT_MIN])

        def with_stack_at(offset, line):
            return [f"ADD SP, SP, {offset}", line, f"SUB SP, SP, {offset}"]

        return {
            Fault.DIVISION_BY_ZERO: [[f"MOV {TEMPORARY}, 0", f"{division} {register}, R2, {TEMPORARY}"]],
            Fault.BAD_ADDRESS: [[f"{access} {register}, {address}"] for address in outside]
            + [[f"RAM_LOAD {register}, table + 8"], [f"STORE16 {register}, table + 10"]],
            Fault.UNALIGNED_ADDRESS: [
                [f"{wide} {register}, {ARRAY}, 1"],
                with_stack_at(6, push),
                with_stack_at(6, pop),
            ],
            Fault.STACK_OVERFLOW: [with_stack_at(STACK_BYTES, push), with_stack_at(STACK_BYTES + 4, pop)],
            Fault.STACK_UNDERFLOW: [[pop], with_stack_at(-4, push)],
            Fault.BAD_JUMP: [self.transfer("JMP", far), self.transfer("CALL", far)]
            + [[f"PUSH {far}", "RET", f"POP {register}"]] * self.computed_jumps,
            Fault.NO_DEVICE: [["GPU_SYNC"], ["GPU_CMD 0, R1"]],
        }

    def register(self):
        return self.rng.choice(FREE)

    def word(self):
        return self.rng.choice([self.rng.choice(EDGES), self.rng.randint(-9, 9), self.rng.randint(INT_MIN, INT_MAX)])

    def label(self):
        self.labels += 1
        return f"label{self.labels}"
