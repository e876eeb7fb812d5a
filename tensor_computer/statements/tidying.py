"""Cleaning up lowered code before anyone reads it: no dead instructions, needless copies or needless saves."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tensor_computer.isa import dataflow, semantics
from tensor_computer.isa.calling import ARGUMENT_REGISTERS, CALLEE_SAVED
from tensor_computer.isa.opcodes import (
    ALU,
    CONDITIONAL_MOVES,
    IMMEDIATE,
    JUMPS,
    LOADS,
    LR,
    REGISTERS,
    STORES,
    WRITES_D,
    Instruction,
    Op,
)

FLAGS = -1  # tracked like a register
CALLER_SAVED = (*range(ARGUMENT_REGISTERS), 12, LR, 15)


class Line(NamedTuple):
    """An instruction, with its position before any tidying."""

    origin: int
    instruction: Instruction


def tidy(code: list[Instruction], call_registers: Mapping[int, int], returns: bool) -> list[Line]:
    """Equivalent code, for any run that does not fault. `code` ends by running off its end, with its result in R0.

    `call_registers` gives, by position, how many argument registers each CALL reads.
    """
    body = _Body([Line(*line) for line in enumerate(code)], call_registers, returns)
    while body.shorten_jump() or body.drop_dead() or body.fold_constant() or body.merge_copy():
        pass
    for register in filter(body.uses, CALLEE_SAVED):
        clashes = body.clashes()
        free = [other for other in CALLER_SAVED if frozenset((register, other)) not in clashes]
        if free:
            body.rename(register, free[0])
            body.drop_dead()
    while body.write_in_place():
        body.drop_dead()
    return body.lines


class _Body:
    def __init__(self, lines: list[Line], call_registers: Mapping[int, int], returns: bool) -> None:
        self.lines, self.call_registers, self.returns = lines, call_registers, returns

    def reads(self, line: Line) -> set[int]:
        op, d, a, b, _ = line.instruction
        if op == Op.CALL:
            return set(range(self.call_registers[line.origin]))
        read = {r for r in ((a, b, d) if op in STORES else (a, b)) if r < REGISTERS}
        conditional = op in (*JUMPS, *CONDITIONAL_MOVES) and op != Op.JMP
        return read | {FLAGS} if conditional else read

    @staticmethod
    def writes(line: Line) -> set[int]:
        op, d, *_ = line.instruction
        if op == Op.CALL:
            return {*CALLER_SAVED, FLAGS}
        written = {d} if op in WRITES_D else set()
        return written | {FLAGS} if op <= Op.SRA or op == Op.CMP else written

    def uses(self, register: int) -> bool:
        return any(register in (line.d, line.a, line.b) for _, line in self.lines)

    def following(self, position: int) -> list[int]:
        op, *_, target = self.lines[position].instruction
        if op == Op.JMP:
            return [target]
        return [position + 1, target] if op in JUMPS else [position + 1]

    def targets(self) -> set[int]:
        return {line.instruction.imm for line in self.lines if line.instruction.op in JUMPS}

    def live_after(self) -> list[frozenset[int]]:
        """For each line, the registers that may be read after it before they are written."""
        end, returned = len(self.lines), frozenset({0} if self.returns else ())
        reads, writes = [*map(self.reads, self.lines)], [*map(self.writes, self.lines)]

        def before(position: int, after: frozenset[int]) -> frozenset[int]:
            return returned if position == end else after - writes[position] | reads[position]

        following = {position: self.following(position) for position in range(end)}
        following[end] = []
        return [*dataflow.backward(following, before, frozenset[int]()).values()][:end]

    def clashes(self) -> set[frozenset[int]]:
        """The pairs of registers that hold different values at the same time."""
        pairs = set()
        for line, live in zip(self.lines, self.live_after(), strict=True):
            copied = {line.instruction.a} if line.instruction.op == Op.MOV else set()
            pairs |= {frozenset((written, other)) for written in self.writes(line) for other in live - copied}
        return pairs

    def drop_dead(self) -> bool:
        """Remove what is never reached, results that nobody reads, idle copies, and jumps to the next line."""
        reached = [0]
        for position in reached:
            reached += {*self.following(position)} - {*reached} if position < len(self.lines) else ()
        dead = {*range(len(self.lines))} - {*reached}
        for position, (line, live) in enumerate(zip(self.lines, self.live_after(), strict=True)):
            op, d, a, _, imm = line.instruction
            unread = op in (*ALU, *LOADS) and not self.writes(line) & live
            if unread or (op == Op.MOV and d == a) or (op in JUMPS and imm == position + 1):
                dead.add(position)
        self.rewrite(lambda i: i._replace(imm=i.imm - sum(gone < i.imm for gone in dead)) if i.op in JUMPS else i)
        self.lines = [line for position, line in enumerate(self.lines) if position not in dead]
        return bool(dead)

    def shorten_jump(self) -> bool:
        """Send a jump to a jump straight on to where that leads."""
        onward = {at: line.instruction.imm for at, line in enumerate(self.lines) if line.instruction.op == Op.JMP}
        for position, (origin, jump) in enumerate(self.lines):
            passed = [jump.imm]
            while jump.op in JUMPS and passed[-1] in onward and onward[passed[-1]] not in passed:
                passed.append(onward[passed[-1]])
            if len(passed) > 1 and passed[-1] not in onward:
                self.lines[position] = Line(origin, jump._replace(imm=passed[-1]))
                return True
        return False

    def fold_constant(self) -> bool:
        """Work out an operation on two constants, which lowering spreads over two instructions."""
        for position, live in list(enumerate(self.live_after()))[1:]:
            first, (origin, (op, d, a, b, imm)) = self.lines[position - 1].instruction, self.lines[position]
            constants = first.op == Op.MOV and (first.d, first.a, b) == (a, IMMEDIATE, IMMEDIATE)
            plain = op in ALU and op in WRITES_D and not (semantics.divides(op) and imm == 0) and FLAGS not in live
            if constants and plain and op not in CONDITIONAL_MOVES and position not in self.targets():
                value, *_ = semantics.execute(op, first.imm, imm, 0, 0)
                self.lines[position] = Line(origin, Instruction(Op.MOV, d, IMMEDIATE, imm=value))
                return True
        return False

    def merge_copy(self) -> bool:
        """Give both sides of one copy the same register, where they never differ while both are needed."""
        clashes = self.clashes()
        for _, (op, d, a, _, _) in self.lines:
            if op == Op.MOV and a < REGISTERS and a != d and frozenset((d, a)) not in clashes:
                for old, new in ((d, a), (a, d)):
                    if old in CALLEE_SAVED:
                        self.rename(old, new)
                        return True
        return False

    def write_in_place(self) -> bool:
        """Compute a value in the register that the next line would copy it to."""
        for position, live in list(enumerate(self.live_after()))[1:]:
            (origin, first), (after, copy) = self.lines[position - 1 : position + 1]
            passed_on = copy.op == Op.MOV and first.op in WRITES_D and first.d == copy.a and copy.a not in live
            if passed_on and position not in self.targets():
                self.lines[position - 1] = Line(origin, first._replace(d=copy.d))
                self.lines[position] = Line(after, copy._replace(a=copy.d))
                return True
        return False

    def rename(self, old: int, new: int) -> None:
        self.rewrite(lambda i: i._replace(**{field: new for field in "dab" if getattr(i, field) == old}))  # type: ignore[arg-type]

    def rewrite(self, change: Callable[[Instruction], Instruction]) -> None:
        self.lines = [Line(origin, change(instruction)) for origin, instruction in self.lines]
