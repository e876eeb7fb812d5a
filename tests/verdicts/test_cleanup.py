"""Cleaning up keeps a program right on its rows, and leaves what a person would write."""

from datetime import date
from random import Random

import pytest

from tensor_computer.language.cost import description_length
from tensor_computer.language.evaluation import runner
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import (
    Comprehension,
    Fold,
    Function,
    State,
    Variable,
    While,
    call,
    constant,
    parameters,
)
from tensor_computer.language.types import INT
from tensor_computer.learn.cleanup.trees import cleaned

NUMBERS = Schema((Column("x"), Column("y")), (Column("result"),))
LIST = Schema((Column("values", depth=1),), (Column("result"),))
(X, Y), (VALUES,) = parameters(NUMBERS), parameters(LIST)
ITEM, BEST, TOTAL = (Variable(name, INT) for name in ("item0", "state0", "state1"))
random = Random(0)
PAIRS = [(random.randint(0, 999), random.randint(0, 999)) for _ in range(100)]
LISTS = [([random.randint(-20, 50) for _ in range(random.randint(1, 6))],) for _ in range(100)]


def clean(tree, schema=NUMBERS, inputs=PAIRS):
    function = Function("f", schema, (tree,))
    rows = [Row(arguments, runner(function)(arguments)) for arguments in inputs]
    result = cleaned(function, rows)
    assert [runner(result)(row.arguments) for row in rows] == [row.results for row in rows]
    return result


def body(function):
    return " ".join(to_python(function).short.partition(":\n")[2].split())


@pytest.mark.parametrize(
    ("tree", "wanted"),
    [
        (call("add", call("add", X, 36), 38), "return x + 74"),
        (call("add", call("multiply", call("add", X, X), 3), -5), "return 6 * x - 5"),
        (call("subtract", call("add", X, Y), call("subtract", Y, call("multiply", 2, 5))), "return x + 10"),
        (call("if", call("less", X, Y), Y, X), "return max(x, y)"),
        (call("subtract", call("multiply", call("subtract", X, Y), 2), Y), "return 2 * x - 3 * y"),
        (call("if", call("less", X, 5000), call("add", X, Y), 7), "return x + y"),
        (call("bit_and", call("bit_xor", X, 0x255), 255), "return (x ^ 85) & 0xFF"),
        (call("less", call("if", call("less", X, Y), call("subtract", X, 5000), X), 300), "return x < y or x < 300"),
        (call("modulo", call("add", X, 114), 7), "return (x + 2) % 7"),
    ],
)
def test_arithmetic_is_folded_and_unforced_parts_go(tree, wanted):
    assert body(clean(tree)) == wanted


def test_what_depends_on_a_label_alone_becomes_one_table():
    schema = Schema((Column("tier", "category", labels=("basic", "plus", "pro")), Column("n")), (Column("fee"),))
    tier, inputs = parameters(schema)[0], [(label, n) for label in ("basic", "plus", "pro") for n in range(9)]
    tree = call("subtract", call("multiply", 4, Y), call("multiply", 45, call("find", tier, "pro")))
    assert body(clean(tree, schema, inputs)) == 'return (0 if tier == "pro" else 45) + 4 * n'
    rates = call("lookup", tier, constant(["basic", "plus", "pro"]), constant([3, 0, 10]))
    assert "12" in to_python(clean(call("add", call("add", Y, rates), 2), schema, inputs)).short


def test_money_rounds_to_the_nearest_unless_a_row_shows_otherwise():
    schema = Schema((Column("rate", "decimal", places=2), Column("y")), (Column("pay", "decimal", places=2),))
    tree = call("divide", call("multiply", 3, X), 2)
    assert clean(tree, schema, [(2 * x, y) for x, y in PAIRS]).results[0].operation == "divide_half_up"
    assert clean(tree, schema).results[0].operation == "divide"


def test_a_modular_constant_takes_its_known_positive_form():
    tree = call("bit_and", call("subtract", 12345, call("multiply", X, 1043968403)), 2**31 - 1)
    assert "1103515245 * x + 12345" in body(clean(tree))


@pytest.mark.parametrize("rows", [100, 3000])
def test_a_threshold_moves_to_the_roundest_number_of_its_gap(rows):
    schema = Schema((Column("subtotal", "decimal", places=2), Column("y")), (Column("fee"),))
    amounts = [9962, 10033, *(each for each in Random(0).sample(range(20000), rows) if not 9962 <= each <= 10033)]
    tree = call("if", call("less", 10032, X), 0, Y)
    assert clean(tree, schema, [(each, 7 + each % 5) for each in amounts]).results[0].operands[0] == call(
        "at_most", 10000, X
    )


def test_a_row_at_the_threshold_keeps_its_side():
    inputs = [(x, 7 + x % 5) for x in (*range(0, 41, 4), *range(43, 80, 4))]
    assert clean(call("if", call("less", X, 42), Y, X), inputs=inputs).results[0].operands[0] == call("at_most", X, 40)


def test_a_date_moves_to_the_first_of_a_month():
    schema = Schema((Column("day", "date"), Column("y")), (Column("fee"),))
    first = date(2024, 7, 1).toordinal()
    inputs = [(first + days, 5 + days % 3) for days in (*range(-90, -3, 5), *range(6, 90, 5))]
    tree = call("if", call("less", X, first + 6), Y, 0)
    assert clean(tree, schema, inputs).results[0].operands[0] == call("less", X, first)


@pytest.mark.parametrize("start", [call("shift_right", 4658, call("length", VALUES)), constant(73)])
def test_a_minimum_has_no_arbitrary_start(start):
    tree = Fold((ITEM,), (VALUES,), (State(BEST, start, call("min", BEST, ITEM)),), BEST)
    assert body(clean(tree, LIST, LISTS)) == "return min(values)"


def test_a_loop_that_stays_starts_from_its_first_item():
    running = call("max", ITEM, call("add", TOTAL, ITEM))
    states = State(BEST, constant(-29), call("max", BEST, running)), State(TOTAL, constant(0), running)
    assert runner(clean(Fold((ITEM,), (VALUES,), states, BEST), LIST, LISTS))([[-500, -400]]) == (-400,)


def test_an_edit_that_makes_a_loop_endless_is_given_up():
    states = State(BEST, X, call("divide", BEST, 10)), State(TOTAL, constant(0), call("add", TOTAL, BEST))
    tree = While(states, call("less", 0, BEST), TOTAL)
    assert description_length(clean(tree)) <= description_length(Function("f", NUMBERS, (tree,)))


@pytest.mark.parametrize(
    ("tree", "wanted"),
    [
        (call("indicator", call("less", X, call("bit_xor", X, 1))), "return (x + 1) % 2"),
        (call("length", call("repeat", call("singleton", X), Y)), "return y"),
        (call("add", X, call("bit_not", Y)), "return x - y - 1"),
        (call("bit_and", X, call("subtract", X, 1)), "return x & (x - 1)"),
    ],
)
def test_a_trick_gives_way_to_plain_code_where_there_is_any(tree, wanted):
    assert body(clean(tree)) == wanted


def test_an_exact_division_hides_no_error_in_its_dividend():
    cubic = call("multiply", call("multiply", X, call("add", X, 1)), call("add", X, 2))
    tree = call("divide", call("add", call("multiply", 1001, cubic), call("multiply", 6006, X)), 6006)
    function = clean(tree, inputs=[(x, 0) for x in range(5)])
    assert runner(function)((900, 0)) == (900 * 901 * 902 // 6 + 900,)


def test_a_loop_that_forgets_its_state_is_no_loop():
    tree = Fold((ITEM,), (call("range", 0, X),), (State(TOTAL, constant(7), call("multiply", ITEM, Y)),), TOTAL)
    assert "for" not in body(clean(tree, inputs=[(0, 5), *PAIRS[:20]]))


def test_loops_that_were_fused_can_be_stored_and_read_back():
    first, second = Variable("local0", INT), Variable("local1", INT)
    squares = Comprehension(
        (first, second), (VALUES, call("reverse", VALUES)), call("multiply", first, first), call("less", second, 30)
    )
    inside = call("sum", Comprehension((second,), (VALUES,), call("max", second, first)))
    schema = Schema(LIST.arguments, (Column("result", depth=1),))
    (tree,) = clean(Comprehension((first,), (squares,), inside), schema, LISTS[:20]).results
    assert len(tree.items) == 2
    assert tree_from_json(tree_to_json(tree), schema) == tree
