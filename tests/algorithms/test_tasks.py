"""The classical tasks can be solved within their budgets, and by nothing slower or simpler."""

import numpy as np
import pytest

from tensor_computer.learn.suite import Suite
from tensor_computer.tasks.catalogue import named
from tests.algorithms.programs import TEXTBOOK, program_of

TOO_SLOW = {
    "binary_search": "def f(v, key):\n return linear_search(v, key)",
    "gcd": "def f(a, b):\n while a != b:\n  if a > b: a -= b\n  else: b -= a\n return a",
    "multiply_without_mul": "def f(a, b):\n while b:\n  r += a\n  b -= 1\n return r",
    "mod_exp": "def f(b, e, m):\n r = 1 % m\n for i in range(e): r = r * b % m\n return r",
    "is_prime": "def f(n):\n return count_divisors(n, n) == 2",
    "insertion_sort": "def f(v):\n bubble_sort(v)",
    "merge_sort": "def f(v):\n for i in range(len(v)): merge(v[:i + 1], i)",
    "quicksort": "def f(v):\n for i in range(len(v)):\n  for j in range(i): partition(v[j:i + 1])\n insertion_sort(v)",
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_textbook_routine_is_right_and_within_the_budget(name):
    task, random = named(name), np.random.default_rng(0)
    cases = [*task.training(random, 32), *task.validation(random)[-150:], *task.of_length(random, 256, 4)]
    assert not list(Suite(cases, task.step_budget).failures(program_of(TEXTBOOK[name])))


@pytest.mark.parametrize("name", TOO_SLOW)
def test_a_right_but_slower_algorithm_runs_out_of_steps_on_the_known_cases(name):
    task, program = named(name), program_of(TOO_SLOW[name])
    cases = sorted(task.validation(np.random.default_rng(0)), key=task.size)
    assert Suite(cases[:10], lambda case: 1 << 20).accuracy(program) > 0.3
    assert not Suite(cases, task.step_budget).passes(program)


@pytest.mark.parametrize("name", ["merge_sort", "linked_list", "stack"])
def test_learning_sees_32_words_and_the_held_out_cases_have_256(name):
    task, random = named(name), np.random.default_rng(0)
    seen = [*task.training(random, 64), *task.validation(random), *task.adversarial(random, [7])]
    assert max(len(array) for case in seen for array in case.inputs) == 32
    assert max(len(array) for case in task.held_out(random) for array in case.inputs) == 256
    assert {len(array) for case in task.of_length(random, 128, 8) for array in case.inputs} == {128}


def test_stack_and_queue_pop_in_opposite_orders():
    assert named("stack").case([1, 2, 3, 0, 4, 0, 0]).arrays == ([1, 2, 3, 3, 4, 4, 2],)
    assert named("queue").case([1, 2, 3, 0, 4, 0, 0]).arrays == ([1, 2, 3, 1, 4, 2, 3],)
