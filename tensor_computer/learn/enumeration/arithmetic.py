"""Terms for sums of multiples, and for division that rounds down as Python's does."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce

from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import wrap
from tensor_computer.learn.enumeration.terms import STATE, Apply, Fold, Loop, Term


def linear(multiples: Mapping[Term, int], constant: int = 0) -> Term:
    """The sum. Terms with equal factors share a multiplication, and sums over the same loop share the loop."""
    groups, loops = defaultdict[int, list[Term]](list), defaultdict[Loop, dict[Term, int]](dict)
    for term, factor in multiples.items():
        match term:
            case Fold(loop, 0, Apply(Op.ADD, state, added)) if state == STATE and factor:
                loops[loop][added] = factor
            case _ if wrap(factor):
                groups[wrap(factor)].append(term)
    for loop, inner in loops.items():
        common = wrap(min(inner.values())) if len(set(inner.values())) == 1 else 1
        added = linear(inner if common == 1 else dict.fromkeys(inner, 1))
        groups[common].append(Fold(loop, 0, Apply(Op.ADD, STATE, added)))
    signed = [(factor < 0, _times(abs(factor), terms)) for factor, terms in groups.items()]
    if constant := wrap(constant):
        signed.append((constant < 0, wrap(abs(constant))))
    signed.sort(key=lambda each: each[0])
    if not signed or signed[0][0]:
        signed.insert(0, (False, wrap(constant)))
        signed = signed[:-1] if wrap(constant) else signed
    total = signed[0][1]
    for negative, term in signed[1:]:
        total = Apply(Op.SUB if negative else Op.ADD, total, term)
    return total


def _times(factor: int, terms: list[Term]) -> Term:
    total = reduce(lambda a, b: Apply(Op.ADD, a, b), terms)
    return total if factor == 1 else Apply(Op.MUL, total, wrap(factor))


def remainders(term: Term, modulus: int) -> list[Term]:
    """The ways to reduce a term, shortest first. They differ where it is negative."""
    signed = Apply(Op.REM, term, modulus)
    masked = [Apply(Op.AND, term, modulus - 1)] if modulus.bit_count() == 1 else []
    floored = Apply(Op.ADD, signed, Apply(Op.AND, Apply(Op.SRA, signed, 31), modulus))
    short = Apply(Op.REM, Apply(Op.ADD, signed, modulus), modulus)
    by_division = Apply(Op.SUB, term, Apply(Op.MUL, Apply(Op.DIV, term, modulus), modulus))
    return [*masked, signed, Apply(Op.REMU, term, modulus), short if modulus < 1 << 30 else floored, by_division]


def quotients(term: Term, divisor: int) -> list[Term]:
    """The ways to divide a term, shortest first. They differ where it is negative."""
    truncated = Apply(Op.DIV, term, divisor)
    if divisor.bit_count() == 1:
        return [truncated, Apply(Op.SRA, term, divisor.bit_length() - 1)]
    return [truncated, Apply(Op.ADD, truncated, Apply(Op.SRA, Apply(Op.REM, term, divisor), 31))]
