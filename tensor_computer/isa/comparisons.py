"""Which comparison of `a` with `b` a conditional instruction tests after `CMP a, b` or `SUB`.

Solvers and compilers do far better with `a < b` than with the sign bit of a difference. The table is not a second
statement of the flags' meaning: it is read off `semantics`, from one pair for each way that two words can be ordered.
"""

import operator
from typing import NamedTuple

from tensor_computer.isa import semantics
from tensor_computer.isa.opcodes import ALU, CONDITIONAL_MOVES, JUMPS, Op
from tensor_computer.isa.semantics import Word

COMPARING = (Op.CMP, Op.SUB)
SETS_FLAGS = frozenset(op for op in ALU if semantics.execute(op, 1, 1, semantics.INT_MIN, 0)[1] != semantics.INT_MIN)
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ORDERINGS = ((0, 0), (0, 1), (1, 0), (-1, 0), (0, -1))


class Comparison(NamedTuple):
    """A key of TESTS, and whether it takes its words as unsigned."""

    symbol: str
    unsigned: bool

    def holds(self, a: int, b: int) -> bool:
        """The comparison on two known words."""
        return bool(TESTS[self.symbol](*(map(semantics.unsigned, (a, b)) if self.unsigned else (a, b))))


def acts(op: Op, exact: Word, carry: Word) -> Word:
    """1 if, under these flags, a jump is taken or a conditional move takes its first source. Else 0."""
    return semantics.taken(op, exact, carry) if op in JUMPS else semantics.execute(op, 1, 0, exact, carry)[0]


def _acts(op: Op, a: int, b: int) -> bool:
    return bool(acts(op, *semantics.execute(Op.CMP, a, b, semantics.CLEAR_EXACT, semantics.CLEAR_CARRY)[1:]))


def _comparison(op: Op) -> Comparison:
    candidates = (Comparison(symbol, unsigned) for unsigned in (False, True) for symbol in TESTS)
    return next(each for each in candidates if all(each.holds(a, b) == _acts(op, a, b) for a, b in ORDERINGS))


COMPARISONS = {op: _comparison(op) for op in (*JUMPS, *CONDITIONAL_MOVES) if op != Op.JMP}
