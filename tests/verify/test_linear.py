import random

import pytest
import z3

from tensor_computer.isa import semantics
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.opcodes import BINARY, Op
from tensor_computer.verify.equivalence import Verdict, verify
from tensor_computer.verify.linear import over_integers
from tensor_computer.verify.solving import Prover, simplified
from tests.conformance.generator import EDGES

FLOORED = "REM R0, R0, 5\nCMP R0, 0\nJGE done\nADD R0, R0, 5\ndone:"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("REM R0, R0, -5\nREMU R0, R0, -5", FLOORED),
        ("REM R0, R0, 5\nADD R0, R0, 5\nREM R0, R0, 5", FLOORED),
        ("DIV R0, R0, 10\nDIV R0, R0, 10", "DIV R0, R0, 100"),
        ("REM R0, R0, 100\nREM R0, R0, 10", "REM R0, R0, 10"),
        ("MULHU R0, R0, 0xAAAAAAAB\nSHR R0, R0, 1", "DIVU R0, R0, 3"),
        ("MULH R1, R0, 0x55555556\nSHR R0, R0, 31\nADD R0, R0, R1", "DIV R0, R0, 3"),
    ],
)
def test_division_by_constants_is_proved_with_little_work(first, second):
    assert verify(assemble(first), assemble(second), work=1_000_000).verdict == Verdict.PROVED


@pytest.mark.usefixtures("solver_only")
def test_a_reciprocal_that_is_too_coarse_is_refuted():
    assert verify(assemble("MULHU R0, R0, 0x55555556"), assemble("DIVU R0, R0, 3")).verdict == Verdict.REFUTED


def test_restating_never_rules_out_what_really_happens():
    rng, prover, exact = random.Random(0), Prover(60, None), 0

    def can_hold(condition):
        solver = z3.Solver(ctx=prover.context)
        return solver.check(over_integers(z3.And(condition))) == z3.sat

    for trial in range(150):
        x = word = prover.unknown_word("x")
        start = value = rng.choice([*EDGES, rng.randint(semantics.INT_MIN, semantics.INT_MAX)])
        for op in rng.choices([*BINARY, Op.NOT], k=3):
            constant = rng.choice([*EDGES[1:], 3, -7, rng.randint(1, semantics.INT_MAX)])
            word, value = (semantics.execute(op, each, constant, 1, 0)[0] for each in (word, value))
        word = prover.term(simplified(word)) if trial % 2 else word
        assert can_hold([x == start, word == value]), (start, word)
        exact += not can_hold([x == start, word != value])
    assert exact > 50
