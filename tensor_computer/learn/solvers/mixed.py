"""Linear mixed boolean-arithmetic: a sum of multiples of bitwise functions is linear in the arguments' conjunctions."""

import operator
from collections.abc import Iterator
from functools import reduce

from tensor_computer.algebra import modular, rational
from tensor_computer.algebra.binary import ones
from tensor_computer.language.tree import Tree
from tensor_computer.learn.solvers.problem import Problem
from tensor_computer.simplify.linear import shortest_linear

MOST_VARIABLES, SPARE_EQUATIONS, MOST_EQUATIONS = 5, 2, 80


def linear_mixed(problem: Problem) -> Iterator[Tree]:
    """The sum that fits. With few rows, the conjunctions of most arguments are left out."""
    columns, bits = list(problem.integers.values()), problem.bits
    if not 2 <= len(columns) <= MOST_VARIABLES:
        return
    subsets = sorted(range(1 << len(columns)), key=int.bit_count)[: len(problem.results) - SPARE_EQUATIONS]
    equations = (
        [*(reduce(operator.and_, (columns[at][row] for at in ones(subset)), -1) for subset in subsets), result]
        for row, result in enumerate(problem.results[:MOST_EQUATIONS])
    )
    if bits:
        found = modular.solve(equations, 1 << bits)
        coefficients = modular.nearest_zero(found, 1 << bits) if found else []
    else:
        exact = rational.solve(list(equations)) or []
        coefficients = [int(each) for each in exact] if all(each.denominator == 1 for each in exact) else []
    if coefficients and problem.determines(sum(1 + 2 * each.bit_length() for each in coefficients)):
        yield shortest_linear(dict(zip(subsets, coefficients, strict=True)), list(problem.integers), bits)
