"""A program that meets its budget on the known cases, but would not on long arrays, loses to one that would."""

import numpy as np
import pytest

from tensor_computer.learn.growth import Growth
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.catalogue import named
from tests.algorithms.programs import TEXTBOOK, program_of

SELECTING = "def f(v):\n selection_sort(v)"


@pytest.mark.parametrize(
    ("name", "routine", "too_slow"),
    [
        *((name, TEXTBOOK[name], False) for name in ("merge_sort", "quicksort", "linear_search", "binary_search")),
        ("selection_sort", SELECTING, False),
        ("merge_sort", SELECTING, True),
    ],
)
def test_short_arrays_foretell_what_happens_on_long_ones(name, routine, too_slow):
    task, program, random = named(name), program_of(routine), np.random.default_rng(0)
    known = task.validation(random)
    assert Suite(known, task.step_budget).passes(program)
    assert Suite(task.of_length(random, 256, 8), task.step_budget).passes(program) != too_slow
    assert Growth(task, known).outgrows(program) == too_slow


def test_a_shorter_quadratic_sort_does_not_displace_a_merge_sort():
    library = [TEXTBOOK["merge"], TEXTBOOK["selection_sort"]]
    problem = Problem(named("merge_sort"), Limits(), library, "length", np.random.default_rng(0))
    merging = "def f(v):\n if 1 < len(v):\n  m = len(v) >> 1\n  f(v[:m])\n  f(v[m:])\n  merge(v, m)\n"
    fast, slow = (problem.routine(read_sketch(text, problem.vocabulary).row) for text in (merging, SELECTING))
    assert problem.submit(fast)
    assert problem.submit(slow)
    assert slow.instructions < fast.instructions
    assert problem.best is fast
