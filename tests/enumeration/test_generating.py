"""Statements that are generated from trees run on the exact machine, against the trees' own evaluator."""

from random import Random

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import wrap
from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.tree import Comprehension, Fold, Let, State, Variable, While, call, constant
from tensor_computer.language.types import INT, list_of
from tensor_computer.statements.forms import Family
from tensor_computer.statements.generating.selection import operations_of, to_row
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary

VALUES = Variable("values", list_of(INT))
X, Y, A, B, I, S, T = (Variable(name, INT) for name in "xyabist")  # noqa: E741
SIGNATURE = Signature((Argument("values", True), Argument("x"), Argument("y")))
EVERYTHING = Vocabulary(SIGNATURE, ALL_OPERATIONS)
STRAIGHT = Vocabulary(SIGNATURE, [op for op in ALL_OPERATIONS if op != Op.CMOV_N], families=(Family.COMPUTE,))
ODD = Comprehension((A,), (VALUES,), A, call("equal", call("modulo", A, 2), 1))
PEAKS = call("max", S, call("add", A, I))
LOOPS = {
    "guarded": call("if", call("less", X, call("length", VALUES)), call("item", VALUES, call("abs", X)), Y),
    "lazy": call("and", call("unequal", X, 0), call("less", call("divide", Y, X), 2)),
    "filter": call("sum", Comprehension((B,), (ODD,), call("multiply", B, I), call("less", 3, B), I)),
    "pairs": call("length", Comprehension((A, B), (VALUES, call("drop", VALUES, 1)), A, call("less", A, B))),
    "scan": call("maximum", call("concatenate", constant([4]), Comprehension(
        (A,), (VALUES,), PEAKS, None, I, (State(S, X, PEAKS),)))),
    "slices": Fold((A,), (call("reverse", call("every", call("take", VALUES, 5), 2)),), (
        State(S, Y, call("add", call("multiply", S, 3), A)),), S),
    "exchange": Fold((A,), (call("range", 0, 9),), (State(S, X, T), State(T, Y, call("add", S, T))), S),
    "digits": call("length", call("digits", call("abs", X), 3)),
    "nested": call("sum", Comprehension((A,), (VALUES,), call("count", VALUES, A))),
    "while": While((State(S, X, call("add", S, 7)), State(T, Y, call("add", T, 1))), call("less", S, 40), T),
    "let": Let(A, call("power", X, 3), call("subtract", call("bit_count", call("abs", A)), A)),
    "any": call("any", Comprehension((A,), (VALUES,), call("at_most", A, X))),
}  # fmt: skip


def assert_agrees(tree, vocabulary, wrapping):
    program = Routine("f", vocabulary, to_row(tree, (VALUES, X, Y), vocabulary, wrapping=wrapping)).program
    evaluate, random, compared = evaluator(tree, 32 if wrapping else None), Random(0), 0
    for _ in range(60):
        values = [random.randrange(12) for _ in range(random.randrange(7))]
        x, y = (random.randint(0 if wrapping else -9, 20) for _ in range(2))
        if (wanted := value_or_none(evaluate, {"values": values, "x": x, "y": y})) is not None and -(
            2**31
        ) <= wanted < 2**32:
            assert run(program, values, x, y).result == wrap(int(wanted)), (values, x, y)
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("wrapping", [False, True])
@pytest.mark.parametrize("name", LOOPS)
def test_loops_and_branches(name, wrapping):
    assert_agrees(LOOPS[name], EVERYTHING, wrapping)


@pytest.mark.parametrize("wrapping", [False, True])
@pytest.mark.parametrize("vocabulary", [EVERYTHING, STRAIGHT], ids=["everything", "straight"])
def test_every_operation_on_two_words(vocabulary, wrapping):
    offered = operations_of(vocabulary, wrapping=wrapping)
    names = "add subtract multiply divide modulo min max bit_and bit_xor shift_left shift_right less at_most unequal"
    for name in names.split():
        assert name in offered
        assert_agrees(call(name, call("subtract", X, 5), Y), vocabulary, wrapping)


def test_what_is_not_allowed_is_not_offered():
    logic = Vocabulary(SIGNATURE, (Op.AND, Op.OR), families=(Family.COMPUTE,))
    assert not {"add", "multiply", "if", "sum", "fold"} & operations_of(logic, wrapping=True)
    assert to_row(LOOPS["filter"], (VALUES, X, Y), STRAIGHT, wrapping=False) is None
    assert to_row(call("item", call("sort", VALUES), 0), (VALUES, X, Y), EVERYTHING, wrapping=False) is None


def test_a_repeated_subtree_is_computed_once():
    mixed = call("bit_xor", X, call("shift_right", X, 3))
    assert len(to_row(call("multiply", mixed, mixed), (VALUES, X, Y), STRAIGHT, wrapping=True)) == 3
