"""The linear solvers agree with brute force."""

import itertools
import math
from functools import reduce
from operator import xor
from random import Random

import numpy as np
import pytest

from tensor_computer.algebra import binary, modular, polynomials, rational


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=False))


def solutions(equations, modulus):
    everything = itertools.product(range(modulus), repeat=len(equations[0]) - 1)
    return {x for x in everything if all((dot(each, x) - each[-1]) % modulus == 0 for each in equations)}


@pytest.mark.parametrize("modulus", [2, 7, 8, 12])
def test_a_modular_solution_and_its_null_space_give_every_solution(modulus):
    random = Random(modulus)
    for _ in range(60):
        equations = [[random.choice([0, 2, 4, -3, 6, 1]) for _ in range(4)] for _ in range(random.randint(1, 4))]
        found, reached = modular.solve(equations, modulus), set()
        if found is not None:
            reached = {tuple(found.values)}
            for vector in found.null_space:
                steps = itertools.product(reached, range(modulus))
                reached = {tuple((a + k * b) % modulus for a, b in zip(x, vector, strict=True)) for x, k in steps}
            assert found.information == pytest.approx(math.log2(modulus**3 / len(reached)))
        assert reached == solutions(equations, modulus)


def test_every_modulus_with_a_solution_divides_the_largest():
    random = Random(0)
    for _ in range(60):
        equations = [[random.randint(-9, 9) for _ in range(3)] for _ in range(3)]
        largest = modular.largest_modulus(equations, least=1)
        assert all(largest % modulus == 0 for modulus in range(2, 12) if solutions(equations, modulus))


def test_an_unknown_modulus_is_found_from_a_generators_outputs():
    modulus, states = 2**61 - 1, [5]
    for _ in range(12):
        states.append((states[-1] * 437799614237992725 + 11) % modulus)
    equations = [[1, a, b] for a, b in itertools.pairwise(states)]
    assert modular.divisors(modular.largest_modulus(equations), max(states) + 1, 2**64) == [modulus]
    assert modular.solve(equations, modulus).values == [11, 437799614237992725]
    assert modular.divisors(720, 7, 20) == [8, 9, 10, 12, 15, 16, 18, 20]


def test_an_unknown_modulus_of_a_wide_system():
    random, modulus = Random(0), 2**61 - 1
    secret = [random.getrandbits(64) for _ in range(20)]
    rows = [[random.getrandbits(190) for _ in secret] for _ in range(40)]
    assert modular.largest_modulus([*row, dot(row, secret) % modulus] for row in rows) == modulus
    assert modular.largest_modulus([*row, dot(row, secret)] for row in rows) == 0
    assert modular.largest_modulus([*row, random.getrandbits(60)] for row in rows) is None


def test_rational_solutions_and_null_spaces():
    random = Random(0)
    for _ in range(200):
        rows = [[random.choice([0, 0, 1, -2, 3]) for _ in range(4)] for _ in range(random.randint(1, 5))]
        basis, rank = rational.null_space(rows), np.linalg.matrix_rank(rows)
        assert len(basis) == 4 - rank
        assert all(any(vector) and dot(row, vector) == 0 for row in rows for vector in basis)
        found = rational.solve(rows)
        assert (found is not None) == (np.linalg.matrix_rank([row[:-1] for row in rows]) == rank)
        assert found is None or all(dot(row, found) == row[-1] for row in rows)


def test_a_span_expresses_just_the_xors_of_its_vectors():
    random = Random(0)
    for _ in range(50):
        vectors = [random.randrange(32) for _ in range(5)]
        span = binary.Span(vectors)
        made = [reduce(xor, (vectors[at] for at in binary.ones(each)), 0) for each in range(32)]
        assert [made[each] for each in span.null_space] == [0] * (5 - span.rank)
        assert 2**span.rank == len(set(made))
        assert all(made[span.express(x)] == x if x in made else span.express(x) is None for x in range(32))


def test_a_linear_map_is_recovered_and_any_other_is_refused():
    inputs = Random(0).sample(range(256), 30)
    assert binary.linear_map((x, x ^ x >> 1) for x in inputs) == ({at: 3 << at >> 1 for at in range(8)}, 8)
    assert binary.linear_map((x, 3 * x) for x in inputs) is None


def test_an_unknown_polynomial_modulus_is_among_the_divisors():
    random, modulus = Random(0), 0x18005
    messages = [random.getrandbits(40) for _ in range(8)]
    equations = [[1, m, polynomials.remainder(polynomials.multiply(m, 0x1234) ^ 0x77, modulus)] for m in messages]
    multiple, spare = polynomials.modulus_multiple(equations, 2, 16)
    assert (modulus in polynomials.divisors(multiple, 16), spare) == (True, 6)
    assert polynomials.divisors(0x1FF ^ 0x0FE, 3) == [0b1111]  # x^8 + 1 is (x + 1)^8
    assert polynomials.modulus_multiple([[1, m, random.getrandbits(16)] for m in messages], 2, 16) is None
