"""Linear systems of integers, solved over the rationals. An equation is its coefficients and then its value."""

import math
from collections.abc import Sequence
from fractions import Fraction


def null_space(rows: Sequence[Sequence[int]]) -> list[list[int]]:
    """A basis of the vectors that every row annuls: one for each column that depends on earlier ones, in order.

    Each is in lowest terms, and its last entry other than zero is positive and stands at that column.
    """
    from flint import fmpz_mat  # slow to import, and most dumps never need it

    echelon, denominator, rank = fmpz_mat([list(row) for row in rows]).rref()
    width = len(rows[0])
    if rank == width:
        return []
    reduced = [[int(echelon[row, column]) for column in range(width)] for row in range(rank)]
    pivots = {next(at for at, entry in enumerate(row) if entry): row for row in reduced}
    basis = []
    for free in range(width):
        if free not in pivots:
            vector = [-pivots[at][free] if at in pivots else 0 for at in range(width)]
            vector[free] = int(denominator)
            common = math.gcd(*vector) * (1 if denominator > 0 else -1)
            basis.append([entry // common for entry in vector])
    return basis


def solve(equations: Sequence[Sequence[int]]) -> list[Fraction] | None:
    """A solution, or None. An unknown whose column depends on earlier ones is zero, so put the simplest first."""
    basis = null_space(equations)
    if not basis or not basis[-1][-1]:
        return None
    *numerators, denominator = basis[-1]
    return [Fraction(-each, denominator) for each in numerators]
