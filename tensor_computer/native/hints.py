"""Guesses about where a load or a store in a loop goes. A wrong one costs time and changes no result."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from tensor_computer.isa.calling import CALLEE_SAVED
from tensor_computer.isa.opcodes import ALU, IMMEDIATE, JUMPS, REGISTERS, SP, WRITES_D, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import Word

LONGEST_LOOP, LOOKBACK = 1000, 8


class Hint(NamedTuple):
    """`near` is an address that is likely to be in the same region. A `steady` base is the same in every round.

    `element` is no guess: where it is given, the index is four times this number.
    """

    near: int = 0
    steady: bool = False
    element: Word = None
    outside_arrays: Callable[[], object] | None = None  # writes what is done in place of any other access


NO_HINT = Hint()


def keeps_to_arrays(program: Program) -> bool:
    """Whether it has arrays and makes calls, but has no other memory, and takes no address in the stack.

    Its other accesses are then left to the interpreter, so that LLVM knows that no store changes a saved register.
    """
    if not (program.signature and program.signature.arrays) or program.scratch or program.data:
        return False
    points_to_stack = any(SP in (line.a, line.b) and line.d != SP and line.op in ALU for line in program.code)
    return not points_to_stack and any(line.op == Op.CALL for line in program.code)


class Loops:
    """A program's loops, taken to be what its backward jumps span."""

    def __init__(self, program: Program) -> None:
        self.code, self.stack = program.code, program.layout().stack
        spans = {
            range(line.imm, pc + 1)
            for pc, line in enumerate(self.code)
            if line.op in JUMPS and line.a == IMMEDIATE and max(0, pc - LONGEST_LOOP) <= line.imm <= pc
        }
        self.innermost = {pc: span for span in sorted(spans, key=len, reverse=True) for pc in span}
        self._written = cache(self._written_in)

    def hint(self, pc: int) -> Hint:
        """The guess for the instruction at a PC."""
        _, _, base, index, imm = self.code[pc]
        if base >= REGISTERS:
            return Hint(near=imm)
        source = next(
            (x for x in self.code[max(0, pc - LOOKBACK) : pc][::-1] if x.op in WRITES_D and x.d == base), None
        )
        if base == SP or (source and source.op in (Op.ADD, Op.MOV) and source.a == SP):
            return Hint(near=self.stack.start)
        if source and source.op in (Op.ADD, Op.MOV, Op.LOAD_IMM) and source.a == IMMEDIATE:
            return Hint(near=source.imm)
        if index == IMMEDIATE:
            return Hint(near=imm)
        return Hint(steady=pc in self.innermost and base not in self._written(self.innermost[pc]))

    def _written_in(self, span: range) -> set[int]:
        lines = self.code[span.start : span.stop]
        written = {line.d for line in lines if line.op in WRITES_D}
        return written | set(range(REGISTERS)) - set(CALLEE_SAVED) if any(x.op == Op.CALL for x in lines) else written
