"""The operations on integers, as `language/operations.py` defines them. A few give up on very large operands."""

import math

import numpy as np

from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import UNDEFINED
from train_harness.kernel import inlined, subroutine

SIGN = -(2**63)
SAFE = 9.2e18  # a float estimate below this fits a word
FACTORABLE = 1 << 24


@inlined
def wrapped(value: int, width: int) -> int:
    """The low `width` bits, or the whole word if `width` is 0."""
    return value & ((1 << width) - 1) if 0 < width < 64 else value


@inlined
def below(a: int, b: int, width: int) -> bool:
    """Whether a < b. Integers that wrap are unsigned."""
    return (a ^ SIGN) < (b ^ SIGN) if width else a < b


@inlined
def plus(a: int, b: int, width: int) -> int:
    """a + b."""
    return wrapped(a + b, width) if width or abs(float(a) + float(b)) < SAFE else UNDEFINED


@inlined
def times(a: int, b: int, width: int) -> int:
    """a * b."""
    return wrapped(a * b, width) if width or abs(float(a) * float(b)) < SAFE else UNDEFINED


@inlined
def _exact(value: int, width: int) -> int:
    """The least word has no negation, so it is no integer unless integers wrap."""
    return wrapped(value, width) if width or value != SIGN else UNDEFINED


@inlined
def arithmetic(op: int, a: int, b: int, width: int) -> int:
    """An operation of the group `ARITHMETIC`."""
    if a == UNDEFINED or b == UNDEFINED:
        return UNDEFINED
    if op == Op.ADD:
        return plus(a, b, width)
    if op == Op.SUBTRACT:
        return plus(a, -b, width)
    if op == Op.MULTIPLY:
        return times(a, b, width)
    if Op.BIT_AND <= op <= Op.BIT_XOR:
        return _exact(a & b if op == Op.BIT_AND else a | b if op == Op.BIT_OR else a ^ b, width)
    if op == Op.MIN:
        return a if below(a, b, width) else b
    if op == Op.MAX:
        return b if below(a, b, width) else a
    if op == Op.LESS:
        return int(below(a, b, width))
    if op == Op.AT_MOST:
        return int(not below(b, a, width))
    return _less_common(op, a, b, width)


@subroutine
def _less_common(op: int, a: int, b: int, width: int) -> int:
    if op == Op.DIVIDE or op == Op.MODULO:
        if b == 0:
            return UNDEFINED
        quotient = int(np.int64(np.uint64(a) // np.uint64(b))) if width else a // b
        return quotient if op == Op.DIVIDE else a - quotient * b
    if op == Op.NEGATE:
        return wrapped(-a, width)
    if op == Op.BIT_NOT:
        return _exact(~a, width)
    if op == Op.ABS:
        return a if width else abs(a)
    if op == Op.NOT:
        return 1 - a
    if op == Op.INDICATOR:
        return a
    if op == Op.SHIFT_LEFT or op == Op.SHIFT_RIGHT:
        return _shifted(op, a, b, width)
    if op == Op.BIT_COUNT or op == Op.BIT_LENGTH:
        rest, count = np.uint64(a if width else abs(a)), 0
        while rest:
            count += 1 if op == Op.BIT_LENGTH else int(np.int64(rest & np.uint64(1)))
            rest >>= np.uint64(1)
        return count
    if width and (a < 0 or b < 0):
        return UNDEFINED
    found = _number_theory(op, a, b)
    return found if found == UNDEFINED else wrapped(found, width)


@inlined
def _shifted(op: int, a: int, b: int, width: int) -> int:
    if not 0 <= b < 64:
        return UNDEFINED
    if op == Op.SHIFT_RIGHT:
        return int(np.int64(np.uint64(a) >> np.uint64(b))) if width else a >> b
    return times(a, 1 << b, width)


@inlined
def _number_theory(op: int, a: int, b: int) -> int:
    if op == Op.DIVIDE_UP:
        return -(-a // b) if b > 0 else UNDEFINED
    if op == Op.DIVIDE_HALF_UP:
        nearest = abs(a) // b + (abs(a) % b >= b - b // 2) if b > 0 else UNDEFINED
        return nearest if a >= 0 or b <= 0 else -nearest
    if op == Op.GCD:
        return math.gcd(a, b)
    if op == Op.ISQRT:
        return int(math.sqrt(a)) if 0 <= a < 1 << 52 else UNDEFINED
    if op == Op.IS_PRIME:
        return int(a > 1 and least_factor(a) == a) if a < FACTORABLE else UNDEFINED
    if op == Op.BINOMIAL:
        return _binomial(a, b)
    count = b if op == Op.POWER else a  # a power or a factorial
    if not 0 <= count < 64:
        return UNDEFINED
    product = 1
    for at in range(count):
        product = times(product, a if op == Op.POWER else at + 1, 0)
        if product == UNDEFINED:
            break
    return product


@inlined
def _binomial(n: int, k: int) -> int:
    if n < 0 or k < 0:
        return UNDEFINED
    found = int(k <= n)
    for at in range(min(k, n - k)):
        found = times(found, n - at, 0)
        if found == UNDEFINED:
            break
        found //= at + 1
    return found


@inlined
def least_factor(n: int) -> int:
    """The smallest prime that divides n, for n > 1."""
    factor = 2
    while factor * factor <= n:
        if np.uint32(n) % np.uint32(factor) == 0:
            return factor
        factor += 1 + (factor & 1)
    return n
