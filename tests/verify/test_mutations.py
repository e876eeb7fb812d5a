"""Z3's verdicts on seeded mutants, against brute force on the exact machine."""

import random
from dataclasses import replace
from itertools import product

import pytest

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import BINARY, DIVISIONS, IMMEDIATE, JUMPS, OPERANDS, Op
from tensor_computer.verify.equivalence import Verdict, verify
from tensor_computer.verify.replay import observe
from tests.sample_programs import ABS, INSERTION_SORT, MAX, SUM

MUTANTS, BITS, STEPS = 25, 4, 300
AVERAGE = "AND R2, R0, R1\nXOR R0, R0, R1\nSRA R0, R0, 1\nADD R0, R0, R2"
CLAMP = "CMP R0, R1\nJLE low\nMOV R0, R1\nlow: CMP R0, -3\nJGE done\nMOV R0, -3\ndone:"
TWO_WORDS = Signature((Argument("a"), Argument("b")))
QUICK_TO_SOLVE = [op for op in BINARY if op not in (*DIVISIONS, Op.MUL, Op.MULH, Op.MULHU)]


def mutant(program, rng):
    code = list(program.code)
    position = rng.randrange(len(code))
    line = code[position]
    changes = [{field: rng.randrange(7)} for field in OPERANDS[line.op] if line.op not in JUMPS]
    changes += [{"imm": line.imm + rng.choice([-1, 1])}] * (IMMEDIATE in (line.a, line.b))
    changes += [{"op": rng.choice(family)} for family in (QUICK_TO_SOLVE, JUMPS) if line.op in family] * 2
    code[position] = line._replace(**rng.choice(changes))
    return replace(program, code=tuple(code))


def narrow_inputs(signature):
    """Every input of a few bits, with those bits at the bottom of the word and at its top."""
    bits = 2 if signature.arrays else BITS
    for shift in (0, 32 - bits):
        words = [value << shift for value in range(-(2 ** (bits - 1)), 2 ** (bits - 1))]
        if signature.arrays:
            yield from ([list(array)] for length in range(4) for array in product(words, repeat=length))
        else:
            yield from map(list, product(words, repeat=2))


@pytest.mark.usefixtures("solver_only")
@pytest.mark.parametrize("source", [ABS, MAX, AVERAGE, CLAMP, SUM, INSERTION_SORT], ids=range(6))
def test_no_mutant_is_proved_where_brute_force_shows_a_difference(source):
    program, rng = assemble(source), random.Random(source)
    signature = program.signature or TWO_WORDS
    expected = [(each, observe(program, each, signature, STEPS)) for each in narrow_inputs(signature)]
    refuted = 0
    for _ in range(MUTANTS):
        changed = mutant(program, rng)
        proof = verify(program, changed, signature, array_bound=3, loop_bound=6, work=2_000_000, seconds=2)
        refuted += proof.verdict == Verdict.REFUTED
        if proof.holds:
            assert all(observe(changed, each, signature, STEPS) == wanted for each, wanted in expected), changed.code
    assert refuted > MUTANTS // 2
