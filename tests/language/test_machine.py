from dataclasses import replace

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.isa.files import decode, encode
from tensor_computer.language import stored
from tensor_computer.language.evaluation import runner
from tensor_computer.language.machine import compile_tree, run_rows
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, call, constant, parameters
from tensor_computer.language.types import LARGEST
from tests.language.answers import ANSWERS, rows_for
from tests.language.random_trees import PIECES, Maker
from train_harness.errors import UserError

BEYOND_THE_MACHINE = ("text cannot hold the character NUL", "a character's letter case is not known")


def function_of(arguments, results, make, bits=None):
    schema = Schema(tuple(arguments), tuple(results), bits)
    return Function("rule", schema, tuple(make(*parameters(schema))))


def assert_agrees(function, rows):
    """The machine gives the same values, and faults on the same rows."""
    program, evaluate = compile_tree(function), runner(function)
    assert stored.function_of(program) == function
    for row, outcome in zip(rows, run_rows(program, rows), strict=True):
        if outcome.fault not in BEYOND_THE_MACHINE:
            assert outcome.results == evaluate(row), (row, outcome)


@pytest.mark.parametrize("bits", [None, 16, 64])
def test_random_trees_mean_the_same_on_the_machine(bits):
    maker = Maker(bits or 0, bits, pieces=(*PIECES, "é", "Ж", "ß", "€", "語", "\u2003"))
    rows = maker.rows(30)
    for function, its_rows in maker.selected([*maker.for_each_operation(rows), *maker.deep(rows, 15)], rows):
        assert_agrees(function, its_rows)


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_in_each_type_runs_from_its_files(name):
    function = ANSWERS[name]
    program, rows = decode(encode(assemble(disassemble(compile_tree(function))))), rows_for(function)
    assert stored.function_of(program) == function
    assert [outcome.results for outcome in run_rows(program, rows)] == [*map(runner(function), rows)]


def test_arithmetic_faults_exactly_where_it_leaves_64_bits():
    edges = [sign * n for n in (0, 1, 2, 63, 2**31, 2**32, 3037000500, 2**62, LARGEST - 1, LARGEST) for sign in (1, -1)]
    rows = [(a, b) for a in edges for b in edges]
    for name in ("add", "subtract", "multiply", "divide", "modulo", "divide_half_up", "power", "shift_left", "bit_xor"):
        assert_agrees(
            function_of([Column("a"), Column("b")], [Column("y")], lambda a, b, n=name: [call(n, a, b)]), rows
        )


def test_every_day_of_four_centuries_has_its_date():
    parts = ("year", "month", "day")
    function = function_of([Column("d", "date")], map(Column, parts), lambda d: [call(part, d) for part in parts])
    assert_agrees(function, [(day,) for day in (0, 1, *range(693500, 839700, 13), 3652059, 3652060)])


def test_letter_case_is_python_s_or_a_fault():
    changes, tests = ("upper", "lower", "title"), ("is_digit", "is_letter", "is_upper", "is_lower")
    results = [Column(name, "text") for name in changes] + [Column(name, "boolean") for name in tests]
    function = function_of([Column("s", "text")], results, lambda s: [call(name, s) for name in changes + tests])
    codes = (*range(1, 0x500), *range(0x1E90, 0x2100), *range(0x3000, 0xD800, 97))
    assert_agrees(function, [(chr(code) * 2,) for code in codes])
    known, unknown = run_rows(compile_tree(function), [("Émile straße Ёж",), ("ΟΔΟΣ",)])
    assert known.results[0] == "ÉMILE STRASSE ЁЖ"
    assert unknown.fault == "a character's letter case is not known"


def test_results_may_be_far_longer_than_the_arguments():
    program = compile_tree(function_of([Column("n")], [Column("y", depth=1)], lambda n: [call("range", 0, n)]))
    assert [each.results for each in run_rows(program, [(2,), (5000,)])] == [([0, 1],), ([*range(5000)],)]
    assert "had not halted" in run_rows(program, [(5000,)], max_steps=100)[0].fault


def test_a_function_of_words_is_also_called_as_any_task_s_program():
    assert run(compile_tree(ANSWERS["sort_and_count"]), [3, -1, 2], 0)[:2] == (2, [[-1, 2, 3]])
    assert run(compile_tree(ANSWERS["collatz"]), 27).result == 111
    assert run(compile_tree(ANSWERS["modbus"]), list(b"123456789")).result == 0x4B37


def test_a_program_of_words_runs_by_its_schema():
    schema = Schema((Column("x", unsigned=True),), (Column("y", unsigned=True),))
    program = stored.with_schema(assemble("ADD R0, R0, 1"), schema)
    assert stored.function_of(program) is None
    assert [each.results for each in run_rows(program, [(2**31,), (2**40,)])] == [(2**31 + 1,), None]


def test_an_edited_program_no_longer_claims_its_tree():
    program = compile_tree(function_of([Column("x")], [Column("y")], lambda x: [call("add", x, constant(77))]))
    assert stored.function_of(assemble(disassemble(program).replace("#77", "#78"))) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [('"version":1', '"version":2'), ("argument0", "x"), ('"int",1]', '"int","1); exit("]'), ('"less"', '"add"')],
)
def test_a_damaged_tree_is_refused(old, new):
    program = compile_tree(ANSWERS["collatz"])
    with pytest.raises(UserError, match=r"\.types"):
        stored.function_of(replace(program, types=program.types.replace(old, new, 1)))
