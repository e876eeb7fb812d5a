"""The parts of enumeration, against brute force and the exact machine."""

from itertools import product
from random import Random

import numpy as np
import pytest

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.opcodes import BINARY, Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, divides, execute
from tensor_computer.learn.enumeration.bank import Bank
from tensor_computer.learn.enumeration.coding import row_of
from tensor_computer.learn.enumeration.modular import solve
from tensor_computer.learn.enumeration.problem import problem_of
from tensor_computer.learn.enumeration.table import ABSENT, Table
from tensor_computer.learn.enumeration.terms import (
    OPPOSITES,
    POSITION,
    REST,
    STATE,
    Apply,
    Choice,
    Element,
    Fold,
    Input,
    Loop,
)
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, VARIABLE, Vocabulary
from tensor_computer.tasks.task import Case

VOCABULARY = Vocabulary(Signature((Argument("values", True), Argument("x"))), ALL_OPERATIONS)
LENGTH, X = Input(VARIABLE + 5), Input(VARIABLE + 6)


def random_term(random, atoms, depth):
    """Parts are added to `atoms`, so that they are often shared."""
    if not depth or random.random() < 0.15:
        return random.choice(atoms)

    def inner():
        return random_term(random, atoms, depth - 1)

    kind = random.random()
    if kind < 0.55:
        term = Apply(random.choice((*BINARY, Op.NOT)), inner(), inner())
        term = Apply(Op.NOT, term.a) if term.op == Op.NOT else term
    elif kind < 0.8:
        term = Choice(random.choice(list(OPPOSITES)), inner(), inner(), inner(), inner())
    else:
        counted = random.random() < 0.5
        loop = Loop(LENGTH) if counted else Loop(inner(), Apply(Op.DIV, REST, 10))
        local = [X, 3, STATE, STATE, POSITION, Element(0, POSITION) if counted else REST]
        term = Fold(loop, inner(), random_term(random, local, depth - 1))
    atoms.append(term)
    return term


def test_a_terms_row_computes_its_values_on_the_exact_machine():
    random, compared = Random(0), 0
    inputs = [
        ([random.randint(-9, 9) for _ in range(n % 5)], x) for n, x in enumerate((0, 1, -7, 450, INT_MIN, INT_MAX))
    ]
    problem = problem_of(VOCABULARY, [Case(each, 0, (each[0],)) for each in inputs], None)
    for _ in range(400):
        term = random_term(random, [X, X, LENGTH, 1, -5], 3)
        if (row := row_of(term, VOCABULARY)) is None:
            continue
        scope, program = problem.scope(), Routine("f", VOCABULARY, row).program
        for arguments, value, faults in zip(inputs, scope.value(term), scope.faults, strict=True):
            if not faults:
                try:
                    assert Machine(program, arguments).run().result == value, term
                except MachineFaultError:
                    pytest.fail(f"{term} faults on {arguments}")
                compared += 1
    assert compared > 1500


def test_the_bank_has_every_value_that_brute_force_reaches_in_two_operations():
    x = np.array([3, -8, 1, INT_MIN, INT_MAX, 77, -1, 1 << 20])
    bank = Bank({X: x}, [5], BINARY)
    blocks = [block for block in bank.blocks(10_000) if block.size <= 2]
    rows = [tuple(row[: len(x)].tolist()) for block in blocks for row in block.rows]

    def results(pairs):
        allowed = ((op, a, b) for op, (a, b) in product(BINARY, pairs) if not (divides(op) and 0 in b))
        return {tuple(execute(op, p, q, 0, 0)[0] for p, q in zip(a, b, strict=True)) for op, a, b in allowed}

    atoms = [tuple(x.tolist()), (5,) * len(x)]
    one = results([*product(atoms, atoms)][:-1])
    two = results([*product(one, atoms), *product(atoms, one), *zip(one, one, strict=True)])
    assert len(rows) == len(set(rows))
    assert set(rows) | results([(atoms[1], atoms[1])]) >= one | two >= set(rows) - set(atoms)


@pytest.mark.parametrize("modulus", [2, 10, 12, 16])
def test_congruences_are_solved_exactly_when_brute_force_solves_them(modulus):
    random = np.random.default_rng(modulus)
    for _ in range(60):
        columns = random.integers(modulus, size=(2, 3)) * random.integers(1, 5, size=(2, 1))
        reachable = {tuple(factors @ columns % modulus) for factors in product(range(modulus), repeat=2)}
        for target in (random.integers(modulus, size=3), random.integers(modulus, size=2) @ columns % modulus):
            factors = solve(columns, target, modulus)
            assert (factors is not None) == (tuple(target) in reachable)
            assert factors is None or np.array_equal(factors @ columns % modulus, target)


def test_a_table_keeps_first_values_and_stops_growing():
    keys, table = np.random.default_rng(0).integers(1, 2**63, 9000), Table(most_slots=4096)
    assert len(table.add(keys[:2000], np.arange(2000))) == 2000
    assert table.add(keys[1000:], -np.arange(8000)).tolist() == list(range(1000, 8000))
    found = table.find(keys)
    assert found[:2000].tolist() == list(range(2000))
    assert (found != ABSENT).sum() == 3072
