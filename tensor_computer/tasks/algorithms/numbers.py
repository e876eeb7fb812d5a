"""Arithmetic in logarithmic or square-root time."""

import math
from dataclasses import dataclass
from typing import cast

from numpy.random import Generator

from tensor_computer.isa.calling import Value
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import INT_MAX, unsigned
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, PAPER_OPERATIONS
from tensor_computer.tasks.domains import Word
from tensor_computer.tasks.specified import task

# ruff: noqa: D103 - each function is its own specification

WITHOUT_MUL = tuple(op for op in PAPER_OPERATIONS if op != Op.MUL)
LARGEST_MODULUS = math.isqrt(INT_MAX)  # so that the product of two residues fits in a word
NATURAL, POSITIVE, MODULUS = Word(low=0), Word(low=1), Word(1, LARGEST_MODULUS)


@dataclass(frozen=True)
class Magnitude:
    """An integer from `low` up whose number of bits is uniform; in training, at most `small_bits`."""

    small_bits: int
    low: int = 0

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> int:
        """One integer."""
        bits = int(random.integers(1, self.small_bits if small else INT_MAX.bit_length(), endpoint=True))
        return int(random.integers(self.low, max(self.low + 1, 1 << bits)))


@dataclass(frozen=True)
class Multiple:
    """A positive integer, which often shares a factor with the one before: random pairs are mostly coprime."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One integer."""
        first, other = cast(int, earlier[0]), int(POSITIVE.several(random, small, 1)[0])
        factor = math.gcd(first, math.lcm(*random.integers(1, 32, size=6).tolist()))
        return max(factor, other - other % factor)


@dataclass(frozen=True)
class Suspect:
    """A natural number; often a prime, and often a product of two close primes, which only the last trial exposes."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One integer."""
        n, way = Magnitude(small_bits=9).draw(random, small, earlier), random.random()
        if way < 0.2 and n >= 4:
            factor = _prime_at_most(math.isqrt(n))
            return factor * (factor if way < 0.1 else _prime_at_most(n // factor))
        return _prime_at_most(n) if way < 0.5 and n >= 2 else n


def _is_prime(n: int) -> bool:
    return n >= 2 and all(n % divisor for divisor in range(2, math.isqrt(n) + 1))


def _prime_at_most(n: int) -> int:
    return next(filter(_is_prime, range(n, 1, -1)))


def _residues(b: int, e: int, m: int, *more: int) -> list[int]:
    return [b % m, e, m, *(r % m for r in more)]


def _bits(word: int) -> int:
    return int(unsigned(word)).bit_length()


@task(args=(Word(), Word(), Word()), steps=lambda n: 12, operations=WITHOUT_MUL)
def double_and_add(a: int, b: int, r: int) -> int:
    return 2 * r + a * (b & 1)


@task(
    args=(Word(), Word()),
    size=lambda a, b: _bits(b),
    steps=lambda bits: 36 * bits + 36,
    operations=WITHOUT_MUL,
    recursion=True,
)
def multiply_without_mul(a: int, b: int) -> int:
    return a * b


@task(args=(POSITIVE, POSITIVE), steps=lambda n: 12)
def remainder(a: int, b: int) -> int:
    return a % b


@task(
    args=(POSITIVE, Multiple()),
    size=lambda a, b: _bits(min(a, b)),
    steps=lambda bits: 32 * bits + 64,
    hard=[(1134903170, 1836311903), (INT_MAX, 1), (1, INT_MAX), (INT_MAX, INT_MAX), (1 << 30, 1 << 29)],
)
def gcd(a: int, b: int) -> int:
    return math.gcd(a, b)


@task(
    args=(Magnitude(small_bits=8),),
    size=math.isqrt,
    steps=lambda root: 12 * root + 32,
    operations=ALL_OPERATIONS,
    hard=[(INT_MAX,)],
)
def square_root(n: int) -> int:
    return math.isqrt(n)


@task(
    args=(Magnitude(small_bits=8), Magnitude(small_bits=4)),
    prepare=lambda n, limit: (n, limit % 256),
    size=lambda n, limit: limit,
    steps=lambda limit: 12 * limit + 32,
    operations=ALL_OPERATIONS,
)
def count_divisors(n: int, limit: int) -> int:
    return sum(n % divisor == 0 for divisor in range(1, limit + 1))


@task(
    args=(Suspect(),),
    size=math.isqrt,
    steps=lambda root: 24 * root + 96,
    operations=ALL_OPERATIONS,
    hard=[(0,), (1,), (2,), (561,), (46337**2,), (INT_MAX - 1,), (INT_MAX,)],
)
def is_prime(n: int) -> int:
    return _is_prime(n)


@task(args=(NATURAL, NATURAL, MODULUS, NATURAL), prepare=_residues, steps=lambda n: 16, operations=ALL_OPERATIONS)
def times_if_odd(b: int, e: int, m: int, r: int) -> int:
    return r * b % m if e & 1 else r


@task(args=(NATURAL, NATURAL, MODULUS, NATURAL), prepare=_residues, steps=lambda n: 32, operations=ALL_OPERATIONS)
def square_and_multiply(b: int, e: int, m: int, r: int) -> int:
    return r * r * (b if e & 1 else 1) % m


@task(
    args=(NATURAL, Magnitude(small_bits=8), MODULUS),
    prepare=_residues,
    size=lambda b, e, m: _bits(e),
    steps=lambda bits: 64 * bits + 64,
    operations=ALL_OPERATIONS,
    hard=[(0, 0, 1), (0, 0, 2), (0, 1, 1), (LARGEST_MODULUS - 1, INT_MAX, LARGEST_MODULUS)],
    recursion=True,
)
def mod_exp(b: int, e: int, m: int) -> int:
    return pow(b, e, m)
