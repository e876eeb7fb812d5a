"""A memory trace tells the five sorts apart, from each other and from their relatives."""

from pathlib import Path

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.discrete.tracing import Access, accesses
from tensor_computer.learn.sorts import sort_shown
from tensor_computer.statements.loading import load_routines
from tests.algorithms.programs import TEXTBOOK, program_of

VARIANTS = {
    routine.name: routine for routine in load_routines(Path(__file__).with_name("sorts.txt"), [*TEXTBOOK.values()])
}
SHOWN = {
    "bubbling_down": "bubble sort",
    "inserting_by_shifts": "insertion sort",
    "selecting_the_greatest": "selection sort",
    "merging_bottom_up": "merge sort",
    "hoare": "quicksort",
    "exchanging": None,
    "inserting_without_stopping": None,
    "halving_then_inserting": None,
    "heapsort": None,
}


@pytest.mark.parametrize("name", ["bubble sort", "insertion sort", "selection sort", "merge sort", "quicksort"])
def test_each_textbook_sort_shows_its_name(name):
    assert sort_shown(program_of(TEXTBOOK[name.replace(" ", "_")])) == name


@pytest.mark.parametrize("variant", SHOWN)
def test_variants_keep_the_name_and_relatives_get_none(variant):
    program, values = program_of(VARIANTS[variant]), [(7 * i) % 23 for i in range(23)]
    assert run(program, values).arrays == [sorted(values)]
    assert sort_shown(program) == SHOWN[variant]


@pytest.mark.parametrize("body", ["select(v)", "v[len(v)] = 0"])
def test_what_does_not_sort_is_no_sort(body):
    assert sort_shown(program_of(f"def f(v):\n {body}")) is None


def test_a_trace_lists_loads_and_stores_in_order():
    program = program_of("def f(v):\n x = v[2]\n scratch[0] = x\n v[0] = x + 1\n v[0] = v[1]")
    assert list(accesses(program, [[5, 6, 7]], 100)) == [Access(2, None), Access(0, 8), Access(1, None), Access(0, 6)]
