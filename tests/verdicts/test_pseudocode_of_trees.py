"""A tree's pseudocode, on the machine, means what the tree does."""

from random import Random

import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.passing import in_words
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
    parameters,
)
from tensor_computer.language.types import INT
from tensor_computer.learn.answers import RoutineAnswer
from tensor_computer.statements.generating.pseudocode import to_pseudocode
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary

COLUMNS = (Column("values", depth=1), Column("n")), (Column("result"),)
VALUES, N = parameters(Schema(*COLUMNS))
X, A, B, INDEX = (Variable(name, INT) for name in ("x", "a", "b", "index"))
TREES = [
    call("modulo", call("sum", VALUES), 7),
    call("subtract", call("maximum", VALUES), call("divide", call("item", VALUES, 0), 3)),
    call("if", call("at_most", N, 20), call("length", VALUES), call("shift_right", call("negate", N), 2)),
    call("length", Comprehension((X,), (VALUES,), X, call("less", X, N))),
    call("sum", Comprehension((X,), (call("reverse", VALUES),), call("multiply", X, INDEX), index=INDEX)),
    Fold((X,), (VALUES,), (State(A, constant(0), B), State(B, N, call("add", A, X))), A),
    While((State(A, N, call("divide", A, 2)), State(B, constant(0), call("add", B, 1))), call("less", 0, A), B),
]


@pytest.mark.parametrize("bits", [None, 8, 32])
@pytest.mark.parametrize("tree", TREES, ids=range(len(TREES)))
def test_it_agrees_with_the_tree(tree, bits):
    schema, random = Schema(*COLUMNS, bits), Random(0)
    function, vocabulary = Function("f", schema, (tree,)), Vocabulary(in_words(schema).signature, ALL_OPERATIONS)
    routine = Routine("f", vocabulary, read_sketch(to_pseudocode(function), vocabulary).row)
    numbers = range(0 if bits else -99, 200)
    inputs = [(random.sample(numbers, random.randint(1, 5)), random.choice(numbers)) for _ in range(40)]
    assert RoutineAnswer(routine, schema).outputs(inputs) == [*map(runner(function), inputs)]


def test_a_tree_that_makes_a_list_has_none():
    assert to_pseudocode(Function("f", Schema(*COLUMNS), (call("item", call("sort", VALUES), 1),))) is None
