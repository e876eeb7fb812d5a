"""The strategies for long formulas and for fields of bits, on functions that no benchmark has."""

from random import Random

import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Function
from tensor_computer.learn.trees import beam, fields
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.search import TreeSearch

MASK = 2**32 - 1
SCHEMA = Schema((Column("x"), Column("y")), (Column("result"),), 32)


def rows_of(function, seed):
    random = Random(seed)
    drawn = [tuple(random.getrandbits(random.randint(8, 32)) for _ in range(2)) for _ in range(150)]
    return [Row(each, (function(*each) & MASK,)) for each in drawn]


def assert_found(function, strategy):
    search = TreeSearch(SCHEMA, rows_of(function, 0))
    goal = search.goal(0, search.setting(0), splitting=True)
    bank = Bank(goal, range(24), 500_000)
    bank.grow(500_000, 30)
    list(strategy(goal, bank, 8_000_000) or ())
    run = runner(Function("found", SCHEMA, (goal.best,)))
    assert all(run(row.arguments) == row.results for row in rows_of(function, 1))


@pytest.mark.parametrize("function", [lambda x, y: (x + y) >> 13 & 0x5B7, lambda x, y: (x ^ y) << 17 & 0x3D400000])
def test_a_fields_distance_and_mask_are_solved(function):
    assert_found(function, fields.solve_field)


@pytest.mark.parametrize(
    "function",
    [lambda x, y: (both := x * y & MASK) ^ both >> 19 ^ x & y, lambda x, y: (near := x | x >> 3) | near >> 11 | y],
)
def test_the_beam_builds_on_its_own_values(function):
    assert_found(function, beam.extend_nearest)
