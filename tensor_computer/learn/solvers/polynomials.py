"""Polynomials in the integer arguments: exact, modulo an unknown number, or with coefficients that repeat."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, islice
from typing import TypeAlias

from tensor_computer.algebra import modular, rational
from tensor_computer.algebra.terms import combination, is_power_of_two, joined, reduced
from tensor_computer.language.tree import Fold, State, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.solvers.problem import Problem

Monomial: TypeAlias = tuple[Variable, ...]

MOST_MONOMIALS, HIGHEST_DEGREE, HIGHEST_MODULAR_DEGREE = 21, 8, 3
MOST_EQUATIONS, SPARE_EQUATIONS = 64, 2
LONGEST_PERIOD = 16


def exact_polynomials(problem: Problem) -> Iterator[Tree]:
    """The polynomial with rational coefficients, if there is one."""
    monomials = _monomials(problem, HIGHEST_DEGREE)
    if problem.bits or len(monomials) < 2:
        return
    solution = rational.solve(list(_equations(problem, monomials)))
    if solution and _is_determined(problem, solution, len(set(_distinct_rows(problem)))):
        denominator = math.lcm(*(each.denominator for each in solution))
        yield _divided(polynomial([int(each * denominator) for each in solution], monomials), denominator)


def modular_polynomials(problem: Problem) -> Iterator[Tree]:
    """Polynomials of the lowest degree that has any, modulo the width or a number that is solved for."""
    if min(problem.results) < 0:
        return
    tried = 1
    for degree in range(1, HIGHEST_MODULAR_DEGREE + 1):
        if len(monomials := _monomials(problem, degree)) == tried:
            return
        tried, trees = len(monomials), list(_modular(problem, monomials))
        if trees:
            yield from trees
            return


def quasi_polynomials(problem: Problem) -> Iterator[Tree]:
    """A polynomial in one argument, whose constant or whose every coefficient depends on that argument's residue."""
    if problem.bits or len(problem.integers) != 1:
        return
    ((variable, column),) = problem.integers.items()
    points = list(islice(dict(zip(column, problem.results, strict=True)).items(), 2 * MOST_EQUATIONS))
    for period in range(2, min(LONGEST_PERIOD, len(points) // 2) + 1):
        if len({n % period for n, _ in points}) == period and (
            tree := _periodic_constant(problem, variable, points, period)
            or _by_residue(problem, variable, points, period)
        ):
            yield tree
            return


def polynomial(coefficients: Sequence[int], monomials: Sequence[Monomial]) -> Tree:
    """The tree of a polynomial whose first monomial is 1, with the highest degree first."""
    terms = sorted(zip(coefficients[1:], monomials[1:], strict=True), key=lambda term: -len(term[1]))
    return combination([(factor, _product(monomial)) for factor, monomial in terms], coefficients[0])


def _product(monomial: Monomial) -> Tree:
    factors: list[Tree] = []
    for variable in dict.fromkeys(monomial):
        power = monomial.count(variable)
        factors += [variable] * power if power < 3 else [call("power", variable, power)]
    return joined("multiply", factors)


def _divided(tree: Tree, denominator: int) -> Tree:
    return tree if denominator == 1 else call("divide", tree, denominator)


def _monomials(problem: Problem, highest: int) -> list[Monomial]:
    """Every monomial up to the highest degree that leaves equations to spare."""
    found: list[Monomial] = [()]
    room = min(max(MOST_MONOMIALS, len(problem.integers) + 1), len(problem.results) - SPARE_EQUATIONS)
    for degree in range(1, highest + 1):
        more = list(islice(combinations_with_replacement(problem.integers, degree), room + 1))
        if len(found) + len(more) > room:
            break
        found += more
    return found


def _distinct_rows(problem: Problem) -> Iterator[tuple[int, ...]]:
    return zip(*problem.integers.values(), strict=True)


def _equations(problem: Problem, monomials: Sequence[Monomial]) -> Iterator[list[int]]:
    columns = [[problem.integers[each] for each in monomial] for monomial in monomials]
    step = len(problem.results) // MOST_EQUATIONS + 1
    for at in range(0, len(problem.results), step):
        yield [*(math.prod(column[at] for column in factors) for factors in columns), problem.results[at]]


def _is_determined(problem: Problem, solution: Sequence[Fraction], rows: int) -> bool:
    """An exact solution that merely interpolates has as many coefficients as there are rows, and large ones."""
    used = max((at for at, each in enumerate(solution) if each), default=0) + 1
    bits = sum(1 + each.numerator.bit_length() + each.denominator.bit_length() - 1 for each in solution[:used])
    return rows >= used + SPARE_EQUATIONS and (problem.determines(bits) or rows >= 2 * used + SPARE_EQUATIONS)


def _modular(problem: Problem, monomials: Sequence[Monomial]) -> Iterator[Tree]:
    least = max(problem.results) + 1
    if (multiple := modular.largest_modulus(_equations(problem, monomials), least)) is None:
        return
    whole = 1 << (problem.bits or 64)
    moduli = modular.divisors(multiple, least, whole) if multiple else [whole] if problem.bits else []
    for modulus in sorted(moduli, key=lambda each: (not is_power_of_two(each), each))[:3]:
        solution = modular.solve(_equations(problem, monomials), modulus)
        if solution is None:
            continue
        signed = modular.nearest_zero(solution, modulus)
        spelled = sum(2 + 1.5 * each.bit_length() for each in signed)
        if not problem.determines(min(spelled, solution.information) + (1 if modulus == whole else math.log2(modulus))):
            continue
        may_subtract = problem.bits is None or is_power_of_two(modulus)
        coefficients = [a if may_subtract and a * a < modulus else a % modulus for a in signed]
        tree = polynomial(coefficients, monomials)
        tree = tree if problem.bits and modulus == whole else reduced(tree, modulus)
        if (is_power_of_two(modulus) and problem.bits) or _fits(problem, coefficients, monomials, modulus):
            yield tree
        elif modulus.bit_length() <= 61:
            yield _without_overflow(solution.values, monomials, modulus)


def _fits(problem: Problem, coefficients: Sequence[int], monomials: Sequence[Monomial], modulus: int) -> bool:
    """Whether the polynomial stays exact on arguments up to those seen, or up to the modulus if they come near it."""
    largest = {variable: max(map(abs, column)) for variable, column in problem.integers.items()}
    bounds = {variable: max(size, modulus) if 8 * size > modulus else size for variable, size in largest.items()}
    total = sum(abs(a) * math.prod(bounds[x] for x in each) for a, each in zip(coefficients, monomials, strict=True))
    return total < 1 << (problem.bits or 63)


def _without_overflow(coefficients: Sequence[int], monomials: Sequence[Monomial], modulus: int) -> Tree:
    """Each product is reduced. Where two residues are too wide to multiply, one is taken digit by digit."""
    base, digit, total = 1 << 62 - modulus.bit_length(), Variable("digit", INT), Variable("product", INT)
    result: Tree = constant(coefficients[0])
    for coefficient, monomial in zip(coefficients[1:], monomials[1:], strict=True):
        term: Tree = constant(coefficient)
        for factor in (reduced(variable, modulus) for variable in monomial):
            step = reduced(combination([(base, total), (1, call("multiply", digit, factor))]), modulus)
            by_digits = Fold((digit,), (call("digits", term, base),), (State(total, constant(0), step),), total)
            term = reduced(call("multiply", term, factor), modulus) if base >= modulus else by_digits
        if coefficient:
            result = term if result == constant(0) else reduced(call("add", term, result), modulus)
    return result


def _periodic_constant(problem: Problem, n: Variable, points: Sequence[tuple[int, int]], period: int) -> Tree | None:
    degree = min(HIGHEST_DEGREE, len(points) - period - SPARE_EQUATIONS - 1)
    powers = range(1, degree + 1)
    equations = [[*(int(x % period == at) for at in range(period)), *(x**k for k in powers), y] for x, y in points]
    if degree < 0 or not (solution := rational.solve(equations)) or not _is_determined(problem, solution, len(points)):
        return None
    denominator = math.lcm(*(each.denominator for each in solution))
    scaled = [int(each * denominator) for each in solution]
    offsets, monomials = scaled[:period], [(n,) * k for k in range(degree + 1)]
    if max(offsets) - min(offsets) < denominator:  # rounding down does what the table would
        return _divided(polynomial([max(offsets), *scaled[period:]], monomials), denominator)
    entry = call("item", constant(offsets), call("modulo", n, period))
    if not any(scaled[period:]):
        return entry
    return _divided(call("add", polynomial([0, *scaled[period:]], monomials), entry), denominator)


def _by_residue(problem: Problem, n: Variable, points: Sequence[tuple[int, int]], period: int) -> Tree | None:
    classes = [[point for point in points if point[0] % period == at] for at in range(period)]
    degree = min(HIGHEST_DEGREE, min(map(len, classes)) - 2)
    solutions = []
    for members in classes if degree > 0 else ():
        if not (solution := rational.solve([[*(x**k for k in range(degree + 1)), y] for x, y in members])):
            return None
        solutions.append(solution)
    by_power = [each for column in zip(*solutions, strict=True) for each in column]
    if not solutions or not _is_determined(problem, by_power, len(points)):
        return None
    branches = []
    for solution in solutions:
        denominator = math.lcm(*(each.denominator for each in solution))
        coefficients = [int(each * denominator) for each in solution]
        branches.append(_divided(polynomial(coefficients, [(n,) * k for k in range(degree + 1)]), denominator))
    tree = usual = max(reversed(branches), key=branches.count)
    for residue, branch in reversed(list(enumerate(branches))):
        if branch != usual:
            tree = call("if", call("equal", call("modulo", n, period), residue), branch, tree)
    return tree
