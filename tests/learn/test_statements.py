"""Statements against plain Python, on the exact machine and on the search's lanes."""

import itertools

import pytest

from tensor_computer.discrete.machine import Machine, run
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.grammar import grammars_of
from tensor_computer.learn.mcmc.scoring import compile_cases
from tensor_computer.learn.mcmc.walk import TRIAL
from tensor_computer.statements.forms import Family
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, NO_ROW, Vocabulary
from tensor_computer.tasks.task import Case

EDGES = (0, 1, -1, 2, -7, 5, 31, 32, 65536, 2**31 - 1, -(2**31), -(2**31) + 1)
PAIR = Vocabulary(Signature((Argument("a"), Argument("b"))), ALL_OPERATIONS)
A, B, RESULT = *PAIR.readable[:2], PAIR.result
STEPS = 3000


def unsigned(word):
    return word % 2**32


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


VALUES = {
    "ADD": lambda a, b: a + b,
    "SUB": lambda a, b: a - b,
    "MUL": lambda a, b: a * b,
    "DIV": toward_zero,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "NOT": lambda a, b: ~a,
    "SHL": lambda a, b: a << b % 32,
    "SHR": lambda a, b: unsigned(a) >> b % 32,
    "SRA": lambda a, b: a >> b % 32,
    "MOV": lambda a, b: a,
    "DIVU": lambda a, b: unsigned(a) // unsigned(b),
    "REM": lambda a, b: a - b * toward_zero(a, b),
    "REMU": lambda a, b: unsigned(a) % unsigned(b),
    "MULH": lambda a, b: a * b >> 32,
    "MULHU": lambda a, b: unsigned(a) * unsigned(b) >> 32,
    "SLT": lambda a, b: a < b,
    "SLTU": lambda a, b: unsigned(a) < unsigned(b),
    "max": max,
    "min": min,
    "abs": lambda a, b: abs(a),
    "equal": lambda a, b: a == b,
    "mod": lambda a, b: a % b,
    "floor": lambda a, b: a // b,
    "if_equal": lambda a, b: a == b,
    "if_unequal": lambda a, b: a != b,
    "if_less": lambda a, b: a < b,
    "if_at_most": lambda a, b: a <= b,
    "if_any_bit": lambda a, b: a & b != 0,
    "if_no_bit": lambda a, b: a & b == 0,
    "if_remainder": lambda a, b: a % b != 0,
    "if_multiple": lambda a, b: a % b == 0,
}


def chain_on(vocabulary, cases):
    chain = Chain(
        vocabulary, grammars_of(vocabulary, 12), compile_cases(cases, vocabulary, None, lambda case: 4 * STEPS)
    )
    chain.state["cap"] = 4 * STEPS
    return chain


def fits(vocabulary, row, cases):
    chain = chain_on(vocabulary, cases)
    chain.begin(row)
    chain.advance(0)
    return chain.state["loss"] == 0


@pytest.mark.parametrize(
    "form", [f for f in PAIR.forms if f.family in (Family.COMPUTE, Family.IF)], ids=lambda f: f.name
)
def test_statement_means_what_python_does(form):
    def row(a, b):
        return (
            PAIR.row((form.name, RESULT, a, b)) if form.has_target else PAIR.row((form.name, a, b), ("MOV", RESULT, 1))
        )

    cases = []
    for a, b in itertools.product(EDGES, EDGES):
        try:
            cases.append(Case((a, b), (VALUES[form.name](a, b) + 2**31) % 2**32 - 2**31, ()))
        except ZeroDivisionError:
            continue
    program = Routine("f", PAIR, row(A, B)).program
    assert [run(program, *case.arguments).result for case in cases] == [case.result for case in cases]
    assert fits(PAIR, row(A, B), cases)
    for case in cases[::13]:
        for operands in ((A, case.arguments[1]), (case.arguments[0], B), case.arguments):
            assert run(Routine("f", PAIR, row(*operands)).program, *case.arguments).result == case.result


def proposals(vocabulary, start, cases, count):
    """Rows as a hot chain proposes them, dead code and all."""
    chain = chain_on(vocabulary, cases)
    chain.state["temperature"], chain.state["random"], chain.state["cap"] = 1e9, 7, 16
    for number in range(count):
        if number % 10 == 0:
            chain.begin(NO_ROW if number % 20 else start)
        chain.advance(2000, eager=False)
        yield chain.arrays.rows[TRIAL, : chain.state["slots"]].copy()


def outcomes(program, inputs):
    machine = Machine(program, inputs[0])
    for arguments in inputs:
        machine.reset(arguments)
        try:
            result, arrays, _ = machine.run(STEPS)
            yield Case(arguments, result, tuple(arrays))
        except (MachineFaultError, StepLimitError):
            continue


@pytest.mark.parametrize("abilities", [{}, {"own_name": "f", "scratch": 16}], ids=["plain", "recursion and scratch"])
def test_lanes_pruning_and_tidying_agree_with_the_exact_machine_on_random_rows(abilities):
    signature = Signature((Argument("values", True), Argument("k")))
    plain = Vocabulary(signature, ALL_OPERATIONS)
    length, k, result, i, x = plain.readable[:5]
    add_to_all = plain.row(("for_up", i, 0, length), ("load0", x, i), ("ADD", result, x, k), ("store0", result, i))
    library = (Routine("shift", plain, add_to_all).subroutine,)
    vocabulary = Vocabulary(signature, ALL_OPERATIONS, library=library, **abilities)
    inputs = [([(n * 7 + j * j * 5) % 23 - 9 for j in range(n % 7)], n % 5 - 1) for n in range(24)]
    compared, used = 0, set()
    search = vocabulary.row(("for_up", i, 0, length), ("load0", x, i), ("if_less", x, k), ("return", i))
    for row in proposals(vocabulary, search, [Case(arguments, 0, (arguments[0],)) for arguments in inputs], 250):
        if cases := list(outcomes(Routine("f", vocabulary, row).program, inputs)):
            chain = chain_on(vocabulary, cases)
            chain.rewards = chain.rewards._replace(fault=0)  # tidying drops dead code that could fault
            chain.begin(row)
            chain.advance(0)
            assert chain.state["loss"] == 0, Routine("f", vocabulary, row).pseudocode
            compared, used = compared + 1, used | {vocabulary.forms[kind] for kind in row[:, 0]}
    assert compared > 100
    if abilities:
        assert any(form.recursive for form in used)
        assert {form.family for form in used if form.scratch} == {Family.LOAD, Family.STORE, Family.CALL}
    else:
        assert {form.family for form in used} >= set(Family) - {Family.EMPTY}


def test_one_wrong_output_is_a_loss():
    vocabulary = Vocabulary(Signature((Argument("values", True),)))
    right = [Case(([n, 2],), 0, ([n, 2],)) for n in range(40)]
    assert fits(vocabulary, NO_ROW, right)
    assert not fits(vocabulary, NO_ROW, [*right, Case(([1],), 1, ([1],))])
    assert not fits(vocabulary, NO_ROW, [*right, Case(([1, 2, 3],), 0, ([1, 2, 4],))])
    assert not fits(vocabulary, vocabulary.row(("load0", vocabulary.result, 2)), right)  # reads past the end
