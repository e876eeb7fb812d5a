"""Polynomials over GF(2). Bit i of an integer is the coefficient of x^i, so XOR adds them."""

from collections.abc import Iterable, Iterator, Sequence

from tensor_computer.algebra.binary import ones


def degree(polynomial: int) -> int:
    """The highest power, or -1 for zero."""
    return polynomial.bit_length() - 1


def multiply(a: int, b: int) -> int:
    """The product."""
    if a.bit_count() > b.bit_count():
        a, b = b, a
    product = 0
    for power in ones(a):
        product ^= b << power
    return product


def divide(a: int, b: int) -> int:
    """The quotient."""
    quotient, length = 0, b.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        a ^= b << shift
        quotient |= 1 << shift
    return quotient


def remainder(a: int, b: int) -> int:
    """The remainder."""
    length = b.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        a ^= b << shift
    return a


def gcd(a: int, b: int) -> int:
    """The greatest common divisor."""
    while b:
        shift = a.bit_length() - b.bit_length()
        if shift < 0:
            a, b = b, a
        else:
            a ^= b << shift
    return a


def modulus_multiple(equations: Iterable[Sequence[int]], unknowns: int, least_degree: int) -> tuple[int, int] | None:
    """A multiple of every modulus at which a linear system is solvable, and the number of equations that vouch for it.

    An equation is its coefficients and then its value. The multiple is 0 if there are no more equations than the
    unknowns need. It is None if its degree is too low, and no further equation is then read.
    """
    for _ in range(unknowns):
        equations = _without_first_unknown(equations)
    multiple = spare = 0
    for (value,) in equations:
        if value:
            multiple, spare = gcd(value, multiple), spare + 1
            if degree(multiple) < least_degree:
                return None
    return multiple, spare


def _without_first_unknown(equations: Iterable[Sequence[int]]) -> Iterator[Sequence[int]]:
    previous: Sequence[int] | None = None
    for equation in equations:
        if not equation[0]:
            yield equation[1:]
            continue
        if previous is not None and previous[0] == equation[0]:
            yield [x ^ y for x, y in zip(previous[1:], equation[1:], strict=True)]
        elif previous is not None:
            common = gcd(previous[0], equation[0])
            a, b = divide(previous[0], common), divide(equation[0], common)
            yield [multiply(b, x) ^ multiply(a, y) for x, y in zip(previous[1:], equation[1:], strict=True)]
        previous = equation


def divisors(polynomial: int, wanted_degree: int, limit: int = 64) -> list[int]:
    """At most `limit` of the divisors that have this degree."""
    if degree(polynomial) <= wanted_degree:
        return [polynomial] if degree(polynomial) == wanted_degree else []
    from flint import nmod_poly

    found = [1]
    for factor, power in nmod_poly([int(bit) for bit in f"{polynomial:b}"[::-1]], 2).factor()[1]:
        prime, multiples = sum(int(bit) << at for at, bit in enumerate(factor.coeffs())), found
        for _ in range(power):
            multiples = [multiply(each, prime) for each in multiples if degree(each) + degree(prime) <= wanted_degree]
            found = found + multiples[: 16 * limit]
    return sorted(each for each in found if degree(each) == wanted_degree)[:limit]
