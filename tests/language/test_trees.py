"""Trees mean what the plain Python beside them means."""

import itertools
import math
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest

from tensor_computer.language.cost import description_length, integer_bits, node_bits
from tensor_computer.language.evaluation import meaning, runner
from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Comprehension,
    Fold,
    Function,
    State,
    Variable,
    While,
    call,
    constant,
    free_variables,
    parameters,
)
from tensor_computer.language.types import INT

NUMBER = Schema((Column("n"),), (Column("result"),))
LIST = Schema((Column("values", depth=1),), (Column("result", depth=1),))
(N,), (VALUES,) = parameters(NUMBER), parameters(LIST)
X, A, B = (Variable(name, INT) for name in "xab")


def test_a_scan_sees_its_state_before_the_turn():
    total = call("add", A, X)
    tree = Comprehension((X,), (VALUES,), total, states=(State(A, constant(0), total),))
    assert runner(Function("f", LIST, (tree,)))([[3, 1, 4]]) == (list(itertools.accumulate([3, 1, 4])),)
    assert free_variables(tree) == {VALUES}


def test_states_are_updated_together():
    states = (State(A, constant(0), B), State(B, constant(1), call("add", A, B)))
    assert runner(Function("f", NUMBER, (Fold((X,), (call("range", 0, N),), states, A),)))([10]) == (55,)


def test_an_endless_loop_and_an_overflow_are_undefined():
    endless = While((State(A, N, A),), call("less", 0, A), A)
    assert runner(Function("f", NUMBER, (endless,)))([1]) is None
    assert runner(Function("f", NUMBER, (call("multiply", N, N),)))([2**40]) is None


def test_integers_wrap_where_the_schema_has_a_width():
    schema = Schema(NUMBER.arguments, NUMBER.results, bits=8)
    assert runner(Function("f", schema, (call("shift_right", call("negate", N), 1),)))([2]) == (127,)


@pytest.mark.parametrize(
    ("name", "rounding"), [("divide_half_up", ROUND_HALF_UP), ("divide_half_even", ROUND_HALF_EVEN)]
)
def test_rounding_agrees_with_decimal(name, rounding):
    for a, b in itertools.product(range(-30, 30), (1, 2, 4, 5, 10)):
        assert meaning(name)(a, b) == (Decimal(a) / b).quantize(1, rounding)


def test_factors_agree_with_brute_force():
    for n in range(1, 200):
        assert meaning("divisors")(n) == [d for d in range(1, n + 1) if n % d == 0]
        assert math.prod(meaning("prime_factors")(n)) == n
        assert meaning("is_prime")(n) == (meaning("prime_factors")(n) == [n])


def test_every_operation_has_odds_and_round_constants_are_shorter():
    priced = {name for kind in ("int", "bool", "text", "list") for name in node_bits(kind)}
    assert priced >= {*OPERATIONS}
    assert integer_bits(10000) < integer_bits(10032)
    assert description_length(Function("f", NUMBER, (N,))) < description_length(
        Function("f", NUMBER, (call("abs", N),))
    )
