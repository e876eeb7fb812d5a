"""Operations that are more than one Python expression. A printed program carries the source of those that it calls."""

import itertools
import math


def is_prime(n: int) -> bool:
    """Whether n is a prime number."""
    return n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1))


def divisors(n: int) -> list[int]:
    """The positive divisors of n, in ascending order."""
    small = [d for d in range(1, math.isqrt(n) + 1) if n % d == 0]
    return small + [n // d for d in reversed(small) if d * d != n]


def prime_factors(n: int) -> list[int]:
    """The prime factors of n, in ascending order and with repeats."""
    factors, d = [], 2
    while d * d <= n:
        if n % d == 0:
            factors.append(d)
            n //= d
        else:
            d += 1
    return [*factors, n] if n > 1 else factors


def digits(n: int, base: int) -> list[int]:
    """The digits of n, the highest first."""
    found = [n % base]
    while n := n // base:
        found.append(n % base)
    return found[::-1]


def runs(items: list) -> list[list]:
    """The items, in groups of equal neighbours."""
    return [list(group) for _, group in itertools.groupby(items)]


def unique(items: list) -> list:
    """The first of each set of equal items."""
    return [item for at, item in enumerate(items) if item not in items[:at]]


def divide_half_up(a: int, b: int) -> int:
    """The integer nearest to a / b, with halves away from zero, as a spreadsheet's ROUND gives it."""
    nearest = (2 * abs(a) + b) // (2 * b)
    return nearest if a >= 0 else -nearest


def divide_half_even(a: int, b: int) -> int:
    """The integer nearest to a / b, with halves to the even one, as Python's round gives it."""
    quotient, remainder = divmod(a, b)
    return quotient + (2 * remainder > b or (2 * remainder == b and quotient % 2 == 1))
