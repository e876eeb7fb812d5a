"""Equality of two words by algebra. On bits, a solver cannot show in minutes that two products are equal."""

from typing import Any

import z3

from tensor_computer.algebra.terms import combination, joined
from tensor_computer.isa.semantics import Word
from tensor_computer.language.tree import Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.simplify.simplifier import are_identical
from tensor_computer.verify.solving import WORD_BITS

MOST_TERMS = 1500
OPERATIONS = {
    z3.Z3_OP_BADD: "add", z3.Z3_OP_BSUB: "subtract", z3.Z3_OP_BMUL: "multiply", z3.Z3_OP_BNEG: "negate",
    z3.Z3_OP_BAND: "bit_and", z3.Z3_OP_BOR: "bit_or", z3.Z3_OP_BXOR: "bit_xor", z3.Z3_OP_BNOT: "bit_not",
}  # fmt: skip


def is_identity(a: Word, b: Word) -> bool:
    """True only if two words are equal on every input.

    Each term gets a tree that agrees with it on its low 32 bits, or on all that it has if they are fewer.
    """
    trees: dict[int, Tree] = {}
    waiting = [each for each in (a, b) if not isinstance(each, int)]
    while waiting:
        operands = _operands(term := waiting[-1])
        if missing := [each for each in operands if each.get_id() not in trees]:
            waiting += missing
        elif waiting.pop().get_id() not in trees:
            trees[term.get_id()] = _tree(term, [trees[each.get_id()] for each in operands])
        if len(trees) + len(waiting) > MOST_TERMS:
            return False
    first, second = (constant(each) if isinstance(each, int) else trees[each.get_id()] for each in (a, b))
    return are_identical(first, second, WORD_BITS)


def _operands(term: Any) -> list[Any]:
    """The terms whose low bits decide this one's; none if there are no such."""
    kind, children = term.decl().kind(), term.children()
    if kind in OPERATIONS:
        return list(children)
    if kind == z3.Z3_OP_EXTRACT and term.params()[1] == 0:
        return list(children)
    if kind in (z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT, z3.Z3_OP_CONCAT) and children[-1].size() >= WORD_BITS:
        return [children[-1]]
    if kind in (z3.Z3_OP_BSHL, z3.Z3_OP_CONCAT) and len(children) == 2 and z3.is_bv_value(children[1]):
        return [children[0]]
    return []


def _tree(term: Any, operands: list[Tree]) -> Tree:
    kind = term.decl().kind()
    if z3.is_bv_value(term):
        return constant(term.as_signed_long())
    if not operands:
        return Variable(f"term{term.get_id()}", INT)
    if kind in OPERATIONS:
        return call(OPERATIONS[kind], *operands) if len(operands) == 1 else joined(OPERATIONS[kind], operands)
    if kind == z3.Z3_OP_BSHL:
        return call("multiply", operands[0], 1 << min(term.arg(1).as_long(), WORD_BITS))
    if kind == z3.Z3_OP_CONCAT and (low := term.children()[-1]).size() < WORD_BITS:
        return combination([(1 << low.size(), operands[0])], low.as_long())
    return operands[0]
