"""Routines of statements as Python and as trees, against the exact machine."""

import copy
import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.language.evaluation import runner
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column, Schema
from tensor_computer.statements.forms import Family
from tensor_computer.statements.loading import load_routines
from tensor_computer.statements.printing.python import routine_to_python
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.trees import to_tree
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary
from train_harness.errors import UserError

EDGES = (0, 1, -1, 2, 3, -7, 5, 31, 33, 255, -256, 65536, 0x12345678, 2**31 - 1, -(2**31))
PAIR = Signature((Argument("a"), Argument("b")))
ARRAY = Signature((Argument("values", True), Argument("wrap")))


def routine_of(text, signature, **settings):
    vocabulary = Vocabulary(signature, ALL_OPERATIONS, **settings)
    return Routine("rule", vocabulary, read_sketch(text, vocabulary).row)


def entry_of(routine, schema=None):
    printed, scope = routine_to_python(routine, schema), {}
    exec(printed.source, scope)
    return scope[printed.name]


def agreements(routine, cases):
    """On how many cases the machine halts. Python must agree on each of those."""
    entry, halted = entry_of(routine), 0
    for case in cases:
        try:
            result, arrays, _ = run(routine.program, *case, max_steps=20_000)
        except UserError:
            continue
        given = copy.deepcopy(case)
        returned = entry(*given)
        assert returned == (result if routine.vocabulary.signature.result else None), (routine.pseudocode, case)
        assert [each for each in given if isinstance(each, list)] == arrays
        halted += 1
    return halted


def random_routine(generator, vocabulary, constants):
    kinds = [kind for kind, form in enumerate(vocabulary.forms) if form.family != Family.EMPTY] + [1] * 8
    operands = (*vocabulary.readable[:5] * 4, *constants)
    slots = [
        [generator.choice(kinds), generator.choice(vocabulary.writable[:3]), *generator.choices(operands, k=4)]
        for _ in range(generator.randrange(1, 8))
    ]
    return Routine("rule", vocabulary, np.array(slots, np.int64))


@pytest.mark.parametrize("signature", [PAIR, ARRAY])
def test_random_routines_mean_the_same_in_python(signature):
    generator, vocabulary, halted = random.Random(0), Vocabulary(signature, ALL_OPERATIONS), 0
    edges = EDGES[:-2] if signature.arrays else EDGES  # an index of 2**31 would wrap around to the array's start
    for _ in range(150):
        cases = [
            [
                generator.choices(edges, k=4) if each.is_array else generator.choice(edges)
                for each in signature.arguments
            ]
            for _ in range(6)
        ]
        halted += agreements(random_routine(generator, vocabulary, EDGES[:-3]), cases)
    assert halted > 400


def test_recursion_views_and_scratch_memory():
    library = load_routines(Path(__file__).parents[1] / "algorithms" / "textbook.txt")
    signature, generator = Signature((Argument("values", True),), None), random.Random(0)
    cases = [[generator.choices(EDGES, k=size)] for size in range(9)]
    sorts = [each.name for each in library if each.name.endswith("sort") and each.signature.registers == 2]
    assert {"merge_sort", "quicksort"} <= {*sorts}
    for name in sorts:
        assert agreements(routine_of(f"\n{name}(values)\n", signature, library=tuple(library)), cases) == len(cases)


def test_a_library_routine_in_assembly():
    library = load_routines(Path(__file__).parents[2] / "benchmarks" / "native_programs" / "bubble_sort.asm")
    routine = routine_of(f"\n{library[0].name}(values[1:])\nreturn values[1] + wrap\n", ARRAY, library=tuple(library))
    assert agreements(routine, [[[9, 3, -1, 2], 5], [[0, 2**31 - 1], 1]]) == 2


def test_a_schema_converts_the_values():
    routine = routine_of("\nreturn a * 3 + b\n", PAIR)
    price, word = Column("price", "decimal", places=2), Column("word", unsigned=True)
    assert entry_of(routine, Schema((price, Column("rush", "boolean")), (price,)))(1.1, True) == Decimal("3.31")
    assert entry_of(routine, Schema((word, word), (word,)))(2**31, 1) == 2**31 + 1


def test_printed_pseudocode_never_misuses_python_s_operators():
    routine = routine_of("\nif not a % 2:\n    return a * 9 / 5\nreturn (b + 112) % 7\n", PAIR)
    assert all(part in routine.pseudocode for part in ("not a % 2", "trunc_div(a * 9, 5)", "trunc_rem(b + 112, 7)"))
    assert routine_of(routine.pseudocode, PAIR).program == routine.program
    assert [run(routine.program, *case).result for case in ((-2, 0), (1, -120))] == [-3, -1]


def test_random_routines_that_do_not_overflow_mean_the_same_as_trees():
    small = tuple(op for op in ALL_OPERATIONS if op.name not in ("SHL", "SHR", "MUL", "DIVU", "REMU"))
    generator, vocabulary, compared = random.Random(1), Vocabulary(ARRAY, small, writes_arrays=False), 0
    schema = Schema((Column("values", depth=1), Column("n")), (Column("y"),))
    for _ in range(150):
        routine = random_routine(generator, vocabulary, (0, 1, 2, -3))
        if function := to_tree(routine, schema):
            case = [generator.choices(range(-9, 9), k=4), generator.randrange(-3, 4)]
            try:
                wanted = run(routine.program, *case, max_steps=150).result
            except UserError:
                continue
            assert runner(function)(case) == (wanted,), routine.pseudocode
            compared += 1
    assert compared > 70


def test_a_loop_over_an_array_becomes_a_fold():
    routine = routine_of("\ntotal = 0\nfor x in values:\n    total = total * 31 + x\nreturn total\n", ARRAY)
    function = to_tree(routine, Schema((Column("values", depth=1), Column("n")), (Column("total"),), 32))
    assert "for value in values:\n        total = (total * 31 + value) & 0xFFFFFFFF" in to_python(function).short
    assert to_tree(routine_of("\nvalues[0] = 1\nreturn 1\n", ARRAY), function.schema) is None
