"""The 25 problems from Hacker's Delight that Gulwani, Jha, Tiwari and Venkatesan (2011) made a benchmark.

Each is specified by its meaning. Its reference is the textbook formula, which only proofs may look inside.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from numpy.random import Generator

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Value
from tensor_computer.isa.opcodes import BINARY, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import INT_MAX, unsigned
from tensor_computer.tasks.domains import WIDTH, Bits, Domain
from tensor_computer.tasks.specified import TASKS, SpecifiedTask

# ruff: noqa: D103 - each function is its own specification

OPERATIONS = (*(op for op in BINARY if op not in (Op.MULH, Op.MULHU)), Op.NOT)
STEPS = 64


@dataclass(frozen=True)
class Distance:
    """How far a word can be shifted."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """From 0 to 31."""
        return int(random.integers(WIDTH))


@dataclass(frozen=True)
class Another:
    """A word that differs from the earlier arguments, or with `same`, one of them."""

    same: bool = False

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One word."""
        word = earlier[random.integers(len(earlier))] if self.same else Bits().draw(random, small, earlier)
        return word if self.same or word not in earlier else self.draw(random, small, earlier)


class BitTrick(SpecifiedTask):
    """`known` is the published number of operations, where each comparison counts as one."""

    def __init__(
        self,
        meaning: Callable[..., int],
        known: int,
        formula: str,
        args: Sequence[Domain],
        preconditions: Sequence[str],
    ) -> None:
        super().__init__(meaning, args, lambda _: STEPS, OPERATIONS, f"hd_{meaning.__name__}")
        self.known, self.formula, self.preconditions = known, formula, preconditions

    @cached_property
    def reference(self) -> Program:  # type: ignore[override]
        """The formula, whose instructions are separated by `|`."""
        return assemble(self.formula.replace("|", "\n") + "\nHALT")


BIT_TRICKS: list[BitTrick] = []


def trick(known: int, formula: str, args: Sequence[Domain] = (), where: Sequence[str] = ()) -> Callable[..., BitTrick]:
    """Make a specification a task. Its arguments are any words, unless `args` and `where` say otherwise."""

    def declare(meaning: Callable[..., int]) -> BitTrick:
        declared = BitTrick(
            meaning, known, formula, args or [Bits()] * len(inspect.signature(meaning).parameters), where
        )
        TASKS[declared.name] = declared
        BIT_TRICKS.append(declared)
        return declared

    return declare


def trailing(x: int, bit: int) -> int:
    """How many bits at the right end equal this one."""
    return next((position for position in range(WIDTH) if x >> position & 1 != bit), WIDTH)


def leading_zeros(x: int) -> int:
    return WIDTH - int(unsigned(x)).bit_length()


def ones(count: int) -> int:
    return (1 << count) - 1


@trick(2, "SUB R1, R0, 1 | AND R0, R0, R1")
def p01(x: int) -> int:
    """Turn off the rightmost 1."""
    return x & ~(1 << trailing(x, 0))


@trick(2, "ADD R1, R0, 1 | AND R0, R0, R1")
def p02(x: int) -> int:
    """Turn off the trailing 1s, which leaves 0 only from 2^n - 1."""
    return x & ~ones(trailing(x, 1))


@trick(2, "SUB R1, 0, R0 | AND R0, R0, R1")
def p03(x: int) -> int:
    """Isolate the rightmost 1."""
    return 1 << trailing(x, 0)


@trick(2, "SUB R1, R0, 1 | XOR R0, R0, R1")
def p04(x: int) -> int:
    """Mask the rightmost 1 and the trailing 0s."""
    return ones(trailing(x, 0) + 1)


@trick(2, "SUB R1, R0, 1 | OR R0, R0, R1")
def p05(x: int) -> int:
    """Turn on the trailing 0s."""
    return x | ones(trailing(x, 0))


@trick(2, "ADD R1, R0, 1 | OR R0, R0, R1")
def p06(x: int) -> int:
    """Turn on the rightmost 0."""
    return x | 1 << trailing(x, 1)


@trick(3, "NOT R1, R0 | ADD R0, R0, 1 | AND R0, R0, R1")
def p07(x: int) -> int:
    """Isolate the rightmost 0."""
    return 1 << trailing(x, 1)


@trick(3, "NOT R1, R0 | SUB R0, R0, 1 | AND R0, R0, R1")
def p08(x: int) -> int:
    """Mask the trailing 0s."""
    return ones(trailing(x, 0))


@trick(3, "SRA R1, R0, 31 | XOR R0, R0, R1 | SUB R0, R0, R1")
def p09(x: int) -> int:
    """Take the absolute value."""
    return abs(x)


@trick(3, "AND R2, R0, R1 | XOR R0, R0, R1 | SLTU R0, R2, R0 | XOR R0, R0, 1")
def p10(x: int, y: int) -> int:
    """Test whether two words have equally many leading 0s."""
    return leading_zeros(x) == leading_zeros(y)


@trick(3, "NOT R2, R1 | AND R0, R0, R2 | SLTU R0, R1, R0")
def p11(x: int, y: int) -> int:
    """Test whether x has fewer leading 0s than y."""
    return leading_zeros(x) < leading_zeros(y)


@trick(3, "NOT R2, R0 | AND R1, R1, R2 | SLTU R0, R0, R1 | XOR R0, R0, 1")
def p12(x: int, y: int) -> int:
    """Test whether x has at most as many leading 0s as y."""
    return leading_zeros(x) <= leading_zeros(y)


@trick(4, "SRA R1, R0, 31 | SUB R0, 0, R0 | SHR R0, R0, 31 | OR R0, R0, R1")
def p13(x: int) -> int:
    """Take the sign."""
    return (x > 0) - (x < 0)


@trick(4, "AND R2, R0, R1 | XOR R0, R0, R1 | SHR R0, R0, 1 | ADD R0, R2, R0")
def p14(x: int, y: int) -> int:
    """Average two unsigned words, rounding down."""
    return int(unsigned(x) + unsigned(y)) // 2


@trick(4, "OR R2, R0, R1 | XOR R0, R0, R1 | SHR R0, R0, 1 | SUB R0, R2, R0")
def p15(x: int, y: int) -> int:
    """Average two unsigned words, rounding up."""
    return int(unsigned(x) + unsigned(y) + 1) // 2


@trick(5, "SLTU R2, R0, R1 | SUB R2, 0, R2 | XOR R1, R0, R1 | AND R1, R1, R2 | XOR R0, R0, R1")
def p16(x: int, y: int) -> int:
    """Take the larger of two unsigned words."""
    return max(x, y, key=unsigned)


@trick(4, "SUB R1, R0, 1 | OR R1, R0, R1 | ADD R1, R1, 1 | AND R0, R0, R1")
def p17(x: int) -> int:
    """Turn off the rightmost run of 1s."""
    start = trailing(x, 0)
    return x & ~ones(start + trailing(x >> start, 1))


@trick(3, "SUB R1, R0, 1 | XOR R0, R0, R1 | SLTU R0, R1, R0")
def p18(x: int) -> int:
    """Test for a power of two."""
    return int(unsigned(x)).bit_count() == 1


@trick(
    6,
    "SHR R3, R0, R2 | XOR R3, R3, R0 | AND R3, R3, R1 | XOR R0, R0, R3 | SHL R3, R3, R2 | XOR R0, R0, R3",
    args=(Bits(), Bits(), Distance()),
    where=["0 <= k < 32"],
)
def p19(x: int, m: int, k: int) -> int:
    """Exchange the field under the mask m with the one k bits above it: flip both bits of each pair that differs."""
    result = x = unsigned(x)
    for low in range(WIDTH):
        if m >> low & 1 and x >> low & 1 != x >> low + k & 1:
            result ^= (1 << low) ^ (1 << low + k)
    return result


@trick(
    7,
    """SUB R1, 0, R0 | AND R1, R0, R1 | ADD R2, R0, R1
    XOR R0, R0, R2 | SHR R0, R0, 2 | DIVU R0, R0, R1 | OR R0, R0, R2""",
    args=(Bits(INT_MAX, nonzero=True),),
    where=["x > 0"],
)
def p20(x: int) -> int:
    """Find the next higher number with as many 1s: the lowest run's top bit moves up, and its others to the bottom."""
    start = trailing(x, 0)
    run = trailing(x >> start, 1)
    return x & ~ones(start + run) | 1 << start + run | ones(run - 1)


@trick(
    8,
    """XOR R4, R3, R2 | SLTU R4, R4, 1 | XOR R5, R0, R2 | MUL R4, R4, R5
    XOR R3, R3, R0 | SLTU R3, R3, 1 | XOR R1, R1, R2 | MUL R3, R3, R1 | XOR R0, R3, R4 | XOR R0, R0, R2""",
    args=(Another(), Another(), Another(), Another(same=True)),
    where=["a != b and b != c and c != a", "x == a or x == b or x == c"],
)
def p21(a: int, b: int, c: int, x: int) -> int:
    """Cycle through three values."""
    return {a: b, b: c, c: a}[x]


@trick(
    8,
    """SHR R1, R0, 1 | XOR R0, R0, R1 | SHR R1, R0, 2 | XOR R0, R0, R1
    AND R0, R0, 0x11111111 | MUL R0, R0, 0x11111111 | SHR R0, R0, 28 | AND R0, R0, 1""",
)
def p22(x: int) -> int:
    """Take the parity."""
    return int(unsigned(x)).bit_count() % 2


@trick(
    12,
    """SHR R1, R0, 1 | AND R1, R1, 0x55555555 | SUB R0, R0, R1
    SHR R1, R0, 2 | AND R1, R1, 0x33333333 | AND R0, R0, 0x33333333 | ADD R0, R0, R1
    SHR R1, R0, 4 | ADD R0, R0, R1 | AND R0, R0, 0x0F0F0F0F | MUL R0, R0, 0x01010101 | SHR R0, R0, 24""",
)
def p23(x: int) -> int:
    """Count the 1s."""
    return int(unsigned(x)).bit_count()


@trick(
    12,
    """SUB R0, R0, 1 | SHR R1, R0, 1 | OR R0, R0, R1 | SHR R1, R0, 2 | OR R0, R0, R1 | SHR R1, R0, 4 | OR R0, R0, R1
    SHR R1, R0, 8 | OR R0, R0, R1 | SHR R1, R0, 16 | OR R0, R0, R1 | ADD R0, R0, 1""",
)
def p24(x: int) -> int:
    """Round an unsigned word up to a power of two. 0 stays 0, and 2^32 wraps to it."""
    return x and next(1 << power for power in range(WIDTH + 1) if 1 << power >= unsigned(x))


@trick(
    16,
    """AND R2, R0, 0xFFFF | SHR R0, R0, 16 | AND R3, R1, 0xFFFF | SHR R1, R1, 16
    MUL R4, R2, R3 | SHR R4, R4, 16 | MUL R3, R0, R3 | ADD R3, R3, R4 | AND R4, R3, 0xFFFF | SHR R3, R3, 16
    MUL R2, R2, R1 | ADD R2, R2, R4 | SHR R2, R2, 16 | MUL R0, R0, R1 | ADD R0, R0, R3 | ADD R0, R0, R2""",
)
def p25(x: int, y: int) -> int:
    """Take the high word of an unsigned product."""
    return int(unsigned(x) * unsigned(y)) >> WIDTH
