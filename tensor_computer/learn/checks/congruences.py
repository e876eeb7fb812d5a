"""A check as a linear function of some features of the message, where the coefficients and the modulus are unknown."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tensor_computer.algebra import modular
from tensor_computer.algebra.terms import combination, is_power_of_two, reduced
from tensor_computer.language.tree import Tree
from tensor_computer.learn.checks.rule import Message, Rule, Sample, constant_cost, unless_neutral

Features: TypeAlias = Callable[[Message], Sequence[int]]

CUSTOMARY_MODULI = (9, 10, 11, 43, 97, 100, 103, 251, 65521)
WIDEST = 32  # products of wider residues would not fit an integer


class Congruence(NamedTuple):
    """offset + Σ coefficient · feature, modulo `modulus`, in the range that starts at `lowest`."""

    offset: int
    coefficients: list[int]
    modulus: int
    lowest: int = 0
    cost: float = 0.0  # of all but the coefficients

    @property
    def carries(self) -> bool:
        """Whether it is addition with end-around carry, which never gives zero."""
        return self.lowest == 1 and is_power_of_two(self.modulus + 1)

    def value(self, features: Sequence[int]) -> int:
        """The check."""
        total = self.offset + sum(map(operator.mul, self.coefficients, features))
        return (total - self.lowest) % self.modulus + self.lowest

    def tree(self, terms: Sequence[tuple[int, Tree]]) -> Tree:
        """The check, as a tree over weighted terms."""
        offset = modular.balanced(self.offset - self.lowest, self.modulus)
        total = combination(terms, offset % self.modulus if all(factor < 0 for factor, _ in terms) else offset)
        return unless_neutral("add", reduced(total, self.modulus), self.lowest)

    def describe(self, terms: str) -> str:
        """In words, given those for the weighted terms."""
        if offset := modular.balanced(self.offset, self.modulus):
            terms += f", {'plus' if offset > 0 else 'minus'} {abs(offset)}"
        if self.carries:
            return f"{terms}, with end-around carry at {self.modulus.bit_length()} bits"
        return f"{terms}, modulo {self.modulus}{f' and counted from {self.lowest}' if self.lowest else ''}"

    def rule(self, features: Features, terms: str, cost: float, tree: Callable[[Tree], Tree]) -> Rule:
        """The rule, given the words for its terms and their cost."""
        return Rule(
            self.describe(terms),
            cost + self.cost + sum(factor_cost(each, self.modulus) for each in self.coefficients),
            lambda message: self.value(features(message)),
            tree,
            {"coefficients": self.coefficients, "offset": self.offset, "modulus": self.modulus},
        )


def congruences(sample: Sample, features: Features) -> Iterator[Congruence]:
    """Those that give the sample's checks."""

    def equations() -> Iterator[tuple[int, ...]]:
        return ((1, *features(message), check) for message, check in sample.rows)

    low, high = min(sample.checks), max(sample.checks)
    for modulus in moduli(equations(), high - low + 1, sample.width):
        if (solution := modular.solve(equations(), modulus)) is None:
            continue
        offset, *coefficients = (modular.balanced(each, modulus) for each in _simplest(solution, modulus))
        cost = modulus_cost(modulus, sample.width) + constant_cost(offset, modulus)
        if modulus + 1 == 1 << sample.width and (offset, coefficients) == (0, [1]) and low > 0:
            yield Congruence(offset, coefficients, modulus, 1, cost)
        elif any(coefficients):
            lowest = next(each for each in (0, 1, low & -64, low & -16, low) if each <= low and high < each + modulus)
            yield Congruence(offset, coefficients, modulus, lowest, cost + (lowest and 2 + lowest.bit_length()))


def moduli(equations: Iterable[Sequence[int]], least: int, width: int) -> list[int]:
    """The likeliest moduli of a system. If nothing ever wrapped, that is the field's own."""
    if (multiple := modular.largest_modulus(equations, max(2, least))) is None:
        return []
    if multiple == 0:
        return [1 << width]
    return sorted(modular.divisors(multiple, max(2, least), 1 << width), key=lambda m: modulus_cost(m, width))[:2]


def modulus_cost(modulus: int, width: int) -> float:
    """The bits that spell the modulus of a field of this width."""
    if modulus == 1 << width:
        return 0.5
    is_customary = modulus in CUSTOMARY_MODULI or is_power_of_two(modulus) or is_power_of_two(modulus + 1)
    return 3.0 if is_customary else 4.0 + math.log2(modulus)


def factor_cost(factor: int, modulus: int) -> float:
    """The bits that spell a coefficient."""
    if abs(factor) <= 1:
        return 2.0 if factor < 0 else 1.0
    return 1.5 + min(math.log2(modulus), 2 * math.log2(abs(factor)))


def _simplest(solution: modular.Solution, modulus: int) -> list[int]:
    """The solution, moved along the null space wherever that makes a value 0, 1 or -1 and the whole cheaper."""
    best = solution.values
    for vector in solution.null_space:
        equations = [[entry, wanted - best[at]] for at, entry in enumerate(vector) if entry for wanted in (0, 1, -1)]
        steps = {found.values[0] for each in equations if (found := modular.solve([each], modulus))}
        moved = [[(a + step * b) % modulus for a, b in zip(best, vector, strict=True)] for step in sorted(steps)]
        best = min([best, *moved], key=lambda values: sum(constant_cost(each, modulus) for each in values))
    return best
