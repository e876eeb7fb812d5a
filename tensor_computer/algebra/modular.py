"""Linear systems modulo any integer, known or not. An equation is its coefficients and then its value.

    solve([[3, 1, 5], [4, 1, 1]], 11).values     # [7, 6]: 3a + b = 5 and 4a + b = 1
    largest_modulus([[3, 1, 5], [4, 1, 1], [5, 1, 8]])    # 11

Equations are read one at a time, and only until they contradict each other, so a generator saves making the rest.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from tensor_computer.algebra import rational

NARROW = 5  # entries of an equation. With more, elimination needs a modulus to keep its numbers from exploding.
SMOOTH_BITS = 24  # prime factors are found up to about this size; what remains of a number counts as one factor


class Solution(NamedTuple):
    """One solution, and vectors whose multiples lead from it to all others."""

    values: list[int]
    null_space: list[list[int]]
    information: float  # the bits of the equations' values that went into fixing the unknowns


def solve(equations: Iterable[Sequence[int]], modulus: int) -> Solution | None:
    """Solve at least one equation. Later unknowns are made as small as they can be, so put the simplest first."""
    form = _HowellForm(modulus)
    for equation in equations:
        form.add(equation)
        if form.modulus != modulus:
            return None
    unknowns = range(len(form.rows))
    orders = [modulus // form.pivot(at) for at in unknowns]
    null_space = [form.completed(at, orders[at], homogeneous=True) for at in unknowns if orders[at] < modulus]
    values = form.completed(len(unknowns), 0, homogeneous=False)
    return Solution(values, null_space, sum(map(math.log2, orders)))


def largest_modulus(equations: Iterable[Sequence[int]], least: int = 2) -> int | None:
    """The number that every modulus of a solvable system divides, or None if that is under `least`.

    It is 0 if the system is solvable over the rationals. Try its `divisors`: not every one need give a solution.
    """
    rest = iter(equations)
    first, form = list(islice(rest, 1)), _HowellForm(0)
    if first and len(first[0]) > NARROW:
        first += islice(rest, len(first[0]) + 2)
        form.modulus = _multiple_of_modulus(first)
        if form.modulus == 0:
            first += rest
            if rational.solve(first) is not None:
                return 0
            form.modulus = _multiple_of_modulus(first)
    for equation in chain(first, rest):
        form.add(equation)
        if 0 < form.modulus < least:
            return None
    return form.modulus


def _multiple_of_modulus(equations: Sequence[Sequence[int]]) -> int:
    """What is left of the values by the combinations of equations in which the unknowns cancel."""
    *columns, values = zip(*equations, strict=True)
    return math.gcd(*(sum(map(operator.mul, each, values)) for each in rational.null_space(columns)))


def divisors(number: int, least: int, most: int, limit: int = 4096) -> list[int]:
    """A positive number's divisors within bounds, ascending. No more than about `limit` are looked at."""
    if number < 2 * least:
        return [number] if least <= number <= most else []
    from flint import fmpz

    found = [1]
    for prime, power in fmpz(number).factor_smooth(SMOOTH_BITS):
        powers = [int(prime) ** exponent for exponent in range(power + 1)]
        found = [each * factor for each in found[-limit:] for factor in powers if each * factor <= most]
    return sorted(each for each in found if each >= least)


def balanced(value: int, modulus: int) -> int:
    """The residue nearest to zero."""
    value %= modulus
    return value - modulus if 2 * value > modulus else value


def nearest_zero(solution: Solution, modulus: int) -> list[int]:
    """The solution in signed values, each as near zero as those after it allow."""
    values = solution.values
    for vector in reversed(solution.null_space):
        last = max(at for at, entry in enumerate(vector) if entry)
        steps = (balanced(values[last], vector[last]) - values[last]) // vector[last]
        values = [(value + steps * entry) % modulus for value, entry in zip(values, vector, strict=True)]
    return [balanced(value, modulus) for value in values]


class _HowellForm:
    """An echelon form in which back-substitution never fails, even where the modulus has small factors.

    An equation that reduces to 0 = r holds only modulo a divisor of r, which then becomes the modulus.
    """

    def __init__(self, modulus: int) -> None:
        self.modulus = modulus
        self.rows: list[list[int] | None] = []  # each from its pivot on; None stands for the equation modulus · x = 0

    def pivot(self, at: int) -> int:
        row = self.rows[at]
        return self.modulus if row is None else row[0]

    def add(self, equation: Sequence[int]) -> None:
        modulus, rest = self.modulus, list(equation)
        self.rows = self.rows or [None] * (len(rest) - 1)
        for at, row in enumerate(self.rows):
            entry = rest[0] % modulus if modulus else rest[0]
            if entry and row is not None and entry % row[0] == 0:
                factor = entry // row[0]
                rest = [b - factor * a for a, b in zip(row, rest, strict=True)]
            elif entry:
                self.rows[at], rest = self._combined(row or [modulus] + [0] * (len(rest) - 1), [entry, *rest[1:]])
            del rest[0]
        self.modulus = math.gcd(modulus, rest[0])

    def _combined(self, first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
        """Two rows that say the same as these, of which one starts with their gcd and the other with zero."""
        common = math.gcd(first[0], second[0])
        a, b = first[0] // common, second[0] // common
        s = pow(a, -1, abs(b))
        t = (1 - s * a) // b
        upper = [s * x + t * y for x, y in zip(first, second, strict=True)]
        lower = [a * y - b * x for x, y in zip(first, second, strict=True)]
        if modulus := self.modulus:
            return [common, *(x % modulus for x in upper[1:])], [x % modulus for x in lower]
        return upper, lower

    def completed(self, given: int, value: int, homogeneous: bool) -> list[int]:
        """The solution in which unknown number `given` has this value, and those after it are zero."""
        values = [value if at == given else 0 for at in range(len(self.rows))]
        for at in reversed(range(given)):
            if (row := self.rows[at]) is not None:
                known = sum(a * x for a, x in zip(row[1:-1], values[at + 1 :], strict=True))
                values[at] = ((0 if homogeneous else row[-1]) - known) % self.modulus // row[0]
        return values
