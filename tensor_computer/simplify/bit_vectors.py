"""Expressions on words as Z3's bit vectors, for the steps that normal forms cannot prove."""

import operator
from collections.abc import Callable
from typing import Any

import z3

from tensor_computer.language.tree import Call, Constant, Tree, Variable

WORK = 1_000_000  # Z3's own steps, which are the same on every run: a fraction of a second
OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "negate": operator.neg,
    "bit_and": operator.and_, "bit_or": operator.or_, "bit_xor": operator.xor, "bit_not": operator.invert,
    "shift_left": operator.lshift, "shift_right": z3.LShR, "divide": z3.UDiv, "modulo": z3.URem,
}  # fmt: skip


def difference(a: Tree, b: Tree, bits: int) -> Any:
    """A solver that holds the claim that two expressions differ."""
    context, made = z3.Context(), dict[int, Any]()

    def vector(tree: Tree) -> Any:
        if id(tree) not in made:
            match tree:
                case Constant(value):
                    made[id(tree)] = z3.BitVecVal(value, bits, context)
                case Variable(name):
                    made[id(tree)] = z3.BitVec(name, bits, context)
                case Call(operation, operands):
                    made[id(tree)] = OPERATORS[operation](*map(vector, operands))
        return made[id(tree)]

    solver = z3.SolverFor("QF_BV", ctx=context)
    solver.add(vector(a) != vector(b))
    return solver


def are_equal(a: Tree, b: Tree, bits: int) -> bool:
    """Whether Z3 proves it within `WORK`."""
    solver = difference(a, b, bits)
    solver.set(rlimit=WORK)
    return bool(solver.check() == z3.unsat)
