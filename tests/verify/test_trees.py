"""Proofs about typed programs."""

import pytest
import z3

from cc.api import compile_function
from tensor_computer.isa.assembler import assemble
from tensor_computer.language.evaluation import runner
from tensor_computer.language.machine import compile_tree
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, call, parameters, substituted
from tensor_computer.verify.equivalence import Verdict, verify
from tensor_computer.verify.solving import Prover, UndecidedError
from tensor_computer.verify.terms import Terms
from tests.language.answers import ANSWERS
from tests.language.random_trees import Maker
from train_harness.errors import UserError

PAIR = Schema((Column("a"), Column("b")), (Column("y"),))
A, B = parameters(PAIR)


def program(schema, *trees):
    return compile_tree(Function("rule", schema, trees))


def changed(name, old, new):
    function = ANSWERS[name]
    trees = [substituted(tree, {old: new}) for tree in function.results]
    assert tuple(trees) != function.results
    return compile_tree(function), program(function.schema, *trees)


@pytest.mark.parametrize(("bits", "width"), [(None, None), (None, 128), (16, 16)])
def test_terms_mean_what_trees_do(bits, width):
    maker, prover, compared = Maker(5, bits), Prover(600, None), 0
    maker.operations = [name for name in maker.operations if width or not name.startswith(("bit_", "shift_"))]
    rows = maker.rows(4)
    for tree in (*maker.for_each_operation(rows), *maker.deep(rows, 30, depth=2)):
        function = maker.function(tree)
        for row in rows:
            terms, wanted = Terms(prover, [], width, 5, wrap=bool(bits)), runner(function)(row)
            scope = {
                each.name: terms.constant(value) for each, value in zip(parameters(function.schema), row, strict=True)
            }
            try:
                term = terms.of(tree, scope, terms.true)
                is_equal = terms.true if wanted is None else terms.equal(term, terms.constant(wanted[0]))
            except UndecidedError:
                continue
            if not any(z3.is_true(z3.simplify(each)) for each in terms.past_bound):
                fails = any(z3.is_true(z3.simplify(each)) for each in terms.undefined + terms.overflows)
                assert (fails, z3.is_true(z3.simplify(is_equal))) == (wanted is None, True), (tree, row)
                compared += 1
    assert compared > 150


def test_a_difference_beyond_32_bits_in_one_of_several_results_is_found():
    schema = Schema(PAIR.arguments, (Column("sum"), Column("twice")))
    first = program(schema, call("add", A, B), call("multiply", A, 2))
    assert verify(first, program(schema, call("add", B, A), call("add", A, A))).verdict == Verdict.PROVED
    second = program(schema, call("add", A, B), call("if", call("equal", A, 2**40 + 7), 0, call("add", A, A)))
    found = verify(first, second).counterexample
    assert (found.arguments[0], found.first.result[1], found.second.result[1]) == (2**40 + 7, 2**41 + 14, 0)
    assert verify(first, second, preconditions=["a < 2**40"]).verdict == Verdict.PROVED


def test_a_threshold_in_money_is_refuted_in_its_own_units():
    subtotal = parameters(ANSWERS["shipping"].schema)[0]
    pair = changed("shipping", call("at_most", 10000, subtotal), call("less", 10000, subtotal))
    assert verify(*pair).counterexample.arguments[0] == 100.0
    assert verify(*pair, preconditions=["subtotal != 100.00"]).verdict == Verdict.PROVED


def test_integers_that_wrap_at_64_bits():
    schema = Schema(PAIR.arguments, PAIR.results, 64)
    obscure = call("add", call("bit_xor", A, B), call("multiply", 2, call("bit_and", A, B)))
    assert verify(program(schema, obscure), program(schema, call("add", A, B))).verdict == Verdict.PROVED
    assert verify(program(schema, obscure), program(schema, call("bit_or", A, B))).verdict == Verdict.REFUTED


@pytest.mark.parametrize(("name", "verdict"), [("tax", "PROVED"), ("late_fee", "PROVED"), ("modbus", "BOUNDED")])
def test_labels_dates_and_lists(name, verdict):
    compiled = compile_tree(ANSWERS[name])
    assert verify(compiled, compiled, array_bound=2).verdict.name == verdict


def test_a_tree_of_words_is_compared_with_any_program():
    doubled = program(PAIR, call("multiply", call("add", A, B), 2))
    assert verify(doubled, assemble("ADD R0, R0, R1\nSHL R0, R0, 1"), seconds=10).verdict == Verdict.PROVED
    floored = assemble("REM R1, R0, 5\nSRA R2, R1, 31\nAND R2, R2, 5\nADD R0, R1, R2")
    assert verify(program(PAIR, call("modulo", A, 5)), floored, seconds=10).verdict == Verdict.PROVED
    faulting = verify(program(PAIR, call("divide", A, B)), assemble("DIV R0, R0, R1"), preconditions=["b == 0"])
    assert faulting.verdict == Verdict.PROVED
    total = Schema((Column("values", depth=1),), PAIR.results)
    reference = compile_function("int f(int *v, int n) { int s = 0; while (n) s += v[--n]; return s; }")
    assert verify(program(total, call("sum", *parameters(total))), reference, seconds=10).verdict == Verdict.BOUNDED
    assert verify(program(PAIR, call("modulo", A, 5)), assemble("REM R0, R0, 5")).verdict == Verdict.REFUTED


def test_a_type_that_cannot_be_taken_is_named():
    initials, middles = compile_tree(ANSWERS["initials"]), compile_tree(ANSWERS["middles"])
    with pytest.raises(UserError, match="'full name', which is of type text"):
        verify(initials, initials)
    with pytest.raises(UserError, match="list of list of integer"):
        verify(middles, middles)
    with pytest.raises(UserError, match="full name: text"):
        verify(initials, assemble("NOP"))
