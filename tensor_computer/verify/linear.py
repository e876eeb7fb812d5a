"""A formula over bit vectors, restated over integers.

On bits, a solver cannot show in a minute that `x / 10 / 10` is `x / 100`. Over integers that is linear arithmetic. A
term with no linear meaning becomes a free number, so if the restated formula never holds, neither does the original.
"""

import operator
from functools import reduce
from typing import Any, NamedTuple

import z3

from tensor_computer.isa.comparisons import TESTS

ORDERS = {z3.Z3_OP_SLT: "<", z3.Z3_OP_SLEQ: "<=", z3.Z3_OP_SGT: ">", z3.Z3_OP_SGEQ: ">="}
EQUALITIES = {z3.Z3_OP_EQ: "==", z3.Z3_OP_DISTINCT: "!="}
CONNECTIVES = {z3.Z3_OP_AND: z3.And, z3.Z3_OP_OR: z3.Or, z3.Z3_OP_NOT: z3.Not}


class Number(NamedTuple):
    """An integer term, and bounds on it. They show where wrapping changes nothing."""

    term: Any
    low: int
    high: int

    @property
    def is_known(self) -> bool:
        """Whether it has one value, which is `low`."""
        return self.low == self.high

    def plus(self, other: "Number") -> "Number":
        """The sum."""
        return Number(self.term + other.term, self.low + other.low, self.high + other.high)

    def times(self, factor: int) -> "Number":
        """The product."""
        return Number(self.term * factor, *sorted((self.low * factor, self.high * factor)))

    def floored(self, divisor: int) -> "Number":
        """The quotient by a positive number, rounded down."""
        return self if divisor == 1 else Number(self.term / divisor, self.low // divisor, self.high // divisor)

    def truncated(self, divisor: int) -> "Number":
        """The quotient, rounded toward zero."""
        up, down = self.floored(abs(divisor)), self.times(-1).floored(abs(divisor)).times(-1)
        quotient = up if self.low >= 0 else _either(self.term >= 0, up, down)
        return quotient if divisor > 0 else quotient.times(-1)

    def within(self, start: int, bits: int) -> "Number":
        """The number with the same low bits that lies from `start` on."""
        size = 1 << bits
        if start <= self.low and self.high < start + size:
            return self
        if start - size <= self.low and self.high < start + 2 * size:
            term = z3.If(
                self.term < start, self.term + size, z3.If(self.term < start + size, self.term, self.term - size)
            )
            return Number(term, start, start + size - 1)
        return Number((self.term - start) % size + start, start, start + size - 1)


def _either(condition: Any, a: Number, b: Number) -> Number:
    return Number(z3.If(condition, a.term, b.term), min(a.low, b.low), max(a.high, b.high))


def over_integers(formula: Any) -> Any:
    """A formula that can hold if the given one can."""
    restating = _Restating()
    return z3.And(restating.restated(formula), *restating.ranges)


class _Restating:
    """A bit vector becomes the Number that it is when read as signed."""

    def __init__(self) -> None:
        self.done: dict[int, Any] = {}
        self.ranges: list[Any] = []

    def restated(self, formula: Any) -> Any:
        waiting = [formula]
        while waiting:
            term = waiting[-1]
            missing = [child for child in term.children() if child.get_id() not in self.done]
            waiting += missing
            if not missing and waiting.pop().get_id() not in self.done:
                parts = [self.done[child.get_id()] for child in term.children()]
                self.done[term.get_id()] = self.truth(term, parts) if z3.is_bool(term) else self.signed(term, parts)
        return self.done[formula.get_id()]

    def truth(self, term: Any, parts: list[Any]) -> Any:
        kind = term.decl().kind()
        if not any(isinstance(part, Number) for part in parts):
            return CONNECTIVES[kind](*parts) if kind in CONNECTIVES else term.decl()(*parts)
        if kind == z3.Z3_OP_ULEQ:
            return operator.le(*(part.within(0, term.arg(0).size()).term for part in parts))
        symbol = (ORDERS | EQUALITIES).get(kind)
        return TESTS[symbol](*(part.term for part in parts)) if symbol else z3.FreshBool(ctx=term.ctx)

    def signed(self, term: Any, parts: list[Any]) -> Number:
        half, number = 1 << term.size() - 1, _unwrapped(term, parts)
        if number is None:
            number = Number(z3.FreshInt(ctx=term.ctx), -half, half - 1)
            self.ranges += [number.low <= number.term, number.term <= number.high]
        return number.within(-half, term.size())


def _unwrapped(term: Any, parts: list[Any]) -> Number | None:
    """A number with the same low bits as a term, if that is linear in its parts."""
    kind = term.decl().kind()
    if kind == z3.Z3_OP_BNUM:
        return Number(z3.IntVal(value := term.as_signed_long(), term.ctx), value, value)
    if kind == z3.Z3_OP_CONCAT:
        number = parts[0]
        for part, child in zip(parts[1:], term.children()[1:], strict=True):
            number = number.times(1 << child.size()).plus(part.within(0, child.size()))
        return number
    match kind, *parts:
        case z3.Z3_OP_SIGN_EXT, a:
            return a
        case z3.Z3_OP_EXTRACT, a:
            return a.floored(1 << term.params()[1])
        case z3.Z3_OP_ITE, condition, a, b:
            return _either(condition, a, b)
        case z3.Z3_OP_BADD, *_:
            return reduce(Number.plus, parts)
        case z3.Z3_OP_BSUB, a, b:
            return a.plus(b.times(-1))
        case z3.Z3_OP_BNOT, a:
            return Number(-1 - a.term, -1 - a.high, -1 - a.low)
        case _, a, b:
            is_turned = a.is_known and kind in (z3.Z3_OP_BMUL, z3.Z3_OP_BAND)
            a, b = (b, a) if is_turned else (a, b)
            return _with_constant(kind, a, b.low, term.size()) if b.is_known else None
    return None


def _with_constant(kind: int, a: Number, b: int, bits: int) -> Number | None:
    if kind == z3.Z3_OP_BMUL:
        return a.times(b)
    if kind in (z3.Z3_OP_BSDIV, z3.Z3_OP_BSDIV_I) and b:
        return a.truncated(b)
    if kind in (z3.Z3_OP_BSHL, z3.Z3_OP_BASHR) and 0 <= b < bits:
        return a.times(1 << b) if kind == z3.Z3_OP_BSHL else a.floored(1 << b)
    if kind == z3.Z3_OP_BAND and not b & (b + 1):
        return a if b == -1 else a.within(0, b.bit_length())
    if kind == z3.Z3_OP_BAND and (a.low, a.high) == (-1, 0):  # a sign, spread over the word
        return a.times(-b)
    return None
