"""Recursion and scratch memory: read, printed, run, stored as assembly, and found by search."""

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.statements.loading import load_routines
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary
from tensor_computer.tasks.algorithms import sorting
from tensor_computer.tasks.domains import Array, Word
from tensor_computer.tasks.specified import SpecifiedTask
from tests.algorithms.programs import TEXTBOOK, program_of
from train_harness.errors import UserError

ARRAY = Signature((Argument("values", True),))
TOTAL = """\
def total(values):
    result = 0
    if len(values) > 0:
        result = values[0] + total(values[1:])
    return result"""
COMMONEST = """\
def commonest(values):
    result = 0
    for i in range(len(values)):
        scratch[values[i]] += 1
        if scratch[result] < scratch[values[i]]:
            result = values[i]
    return result
"""


def routine(text, name="total", **abilities):
    vocabulary = Vocabulary(ARRAY, ALL_OPERATIONS, writes_arrays="scratch" in abilities, **abilities)
    return Routine(name, vocabulary, read_sketch(text, vocabulary).row)


def test_a_recursive_routine_prints_as_it_was_read_and_goes_deep():
    total = routine(TOTAL, own_name="total")
    assert total.pseudocode == TOTAL
    assert run(assemble(total.assembly), list(range(20_000))).result == sum(range(20_000))
    assert total.renamed("sum").pseudocode == TOTAL.replace("total", "sum")


def test_a_routine_named_like_an_operation_keeps_the_two_apart():
    largest = routine(
        TOTAL.replace("values[0] + total(values[1:])", "max(values[0], total(values[1:]))"), own_name="max"
    )
    assert "max(values[0], max_(values[1:]))" in largest.pseudocode
    assert run(routine(largest.pseudocode, own_name="max").program, [3, 9, 4]).result == 9


def test_scratch_is_declared_only_where_it_is_used():
    commonest = routine(COMMONEST, "commonest", scratch=10)
    assert run(assemble(commonest.assembly), [4, 9, 9, 4, 9, 1]).result == 9
    assert (commonest.program.scratch, routine("return len(values)\n", scratch=10).program.scratch) == (40, 0)
    assert routine(commonest.pseudocode, "commonest", scratch=10).program.code == commonest.program.code


def test_a_stored_program_that_recurs_in_scratch_serves_as_a_library_routine(tmp_path):
    vocabulary = Vocabulary(Signature(ARRAY.arguments, None), library=(TEXTBOOK["merge"],), own_name="ordered")
    row, _, _ = read_sketch(TEXTBOOK["merge_sort"].pseudocode, vocabulary)
    (tmp_path / "program.asm").write_text(Routine("ordered", vocabulary, row).assembly)
    (median,) = load_routines(
        "def median(v):\n ordered(v)\n return v[len(v) / 2]", load_routines(tmp_path / "program.asm")
    )
    assert run(program_of(median), [(7 * i) % 501 for i in range(501)]).result == 250


def test_any_routine_takes_a_slice():
    program = program_of("def f(v):\n swap(v[1:3], 0, 1)\n swap(v[2:], 0, 1)\n swap(v[:2], 0, 1)")
    assert run(program, [0, 1, 2, 3]).arrays == [[2, 0, 3, 1]]


def test_a_constant_index_is_printed_as_one_number():
    vocabulary = Vocabulary(ARRAY)
    assert (
        "return values[1]" in Routine("f", vocabulary, vocabulary.row(("load0_next", vocabulary.result, 0))).pseudocode
    )


@pytest.mark.parametrize(
    ("text", "cause"), [(TOTAL, "line 4: .*limits.recursion"), (COMMONEST, "line 4: .*limits.scratch")]
)
def test_a_sketch_is_told_which_setting_it_needs(text, cause):
    with pytest.raises(UserError, match=cause):
        routine(text)


@pytest.mark.parametrize("setting", [{"scratch": -1}, {"scratch": True}, {"scratch": 1 << 30}, {"recursion": "deep"}])
def test_bad_limits_are_refused(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        Limits(**setting)


def searched(task, **settings):
    return learn(task, seconds=600, learner=Learner(None, Search(chains=8, enumeration=False), **settings))


@pytest.mark.slow
def test_search_finds_a_recursion_where_loops_are_forbidden():
    def total(values: list[int]) -> int:
        return sum(values)

    task = SpecifiedTask(total, [Array()], lambda n: 32 * n + 32)
    learned = searched(task, limits=Limits(without=["for", "while"], recursion=True))
    assert learned.solved
    assert learned.routine.recursive


@pytest.mark.slow
def test_search_fills_holes_around_scratch():
    def distinct(values: list[int]) -> int:
        return len({*values})

    task = SpecifiedTask(distinct, [Array(element=Word(0, 99))], lambda n: 32 * n + 32)
    sketch = "for x in values:\n    if not scratch[x]:\n        count = count ? 1\n    scratch[?] = 1\nreturn count"
    assert searched(task, limits=Limits(scratch=100), start=sketch).solved


@pytest.mark.slow
def test_a_sort_is_not_called_by_a_name_that_its_trace_does_not_show():
    names = ("insertion_sort", "insert", "sink", "swap")
    start = "\n".join(TEXTBOOK[name].pseudocode for name in names).replace("def insertion_sort", "def mine")
    task = SpecifiedTask(sorting.merge_sort.specification, [Array()], lambda n: 64 * (n + 1) ** 2, sort="merge sort")
    learned = searched(task, start=start)
    assert (learned.solved, learned.as_json()["sort"]) == (True, "insertion sort")
    assert "merge_sort" not in learned.routine.pseudocode + learned.routine.assembly
    assert "shows insertion sort, not merge sort" in str(learned)
