"""What a table of examples offers the learner."""

from random import Random

import numpy as np
import pytest

from tensor_computer.learn.api import learn
from tensor_computer.tasks.examples import ExamplesTask


def table(function, low=-1000, high=1000, count=200):
    random = Random(0)
    inputs = [[random.randint(low, high) for _ in range(function.__code__.co_argcount)] for _ in range(count)]
    return [(*arguments, function(*arguments)) for arguments in inputs]


def split(task):
    random = np.random.default_rng(0)
    return [{case.arguments for case in cases} for cases in (task.validation(random), task.held_out(random))]


def test_no_example_is_on_both_sides_of_the_split_or_lost():
    rows = table(lambda a, b: a * b, 0, 9, 500)
    known, held = split(ExamplesTask.from_rows(rows))
    assert not known & held
    assert known | held == {row[:2] for row in rows}
    assert len(held) == round(len(known | held) / 5)
    assert split(ExamplesTask.from_rows(rows))[1] == held != split(ExamplesTask.from_rows(rows, seed=1))[1]


def test_held_out_rows_suggest_nothing():
    rows = table(lambda a, b: (a + b) & 0xFF)
    task = ExamplesTask.from_rows(rows)
    held = split(task)[1]
    altered = ExamplesTask.from_rows([(*row[:2], 77777) if row[:2] in held else row for row in rows])
    assert (altered.constants, altered.result_mask, altered.known) == (task.constants, 0xFF, task.known)


def test_training_has_rare_outcomes_and_short_arrays():
    random = Random(0)
    rows = [([random.randrange(999) for _ in range(random.randint(1, 60))], int(n % 200 == 0)) for n in range(4000)]
    cases = ExamplesTask.from_rows(rows).training(np.random.default_rng(0), 32)
    assert 3 <= sum(case.result for case in cases) <= 16
    assert np.median([case.size for case in cases]) <= 8


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (lambda a, b: 37 * a - 5 * b + 1234, {37, 5, 1234}),
        (lambda x: min(max(x, -300), 450), {-300, 450}),
        (lambda x: x * x % 97, {97}),
        (lambda a, b: a * b % 1000, {1000}),
        (lambda x: x ^ 0x5A5A, {0x5A5A}),
        (lambda x: 3 * x + 11 if x > 500 else x, {3, 11, 500}),
        (lambda x: int(x % 37 < 9), {37}),
        (lambda x: 42, {42}),
    ],
)
def test_constants_come_from_the_data(function, wanted):
    assert wanted <= set(ExamplesTask.from_rows(table(function)).constants)


@pytest.mark.parametrize(
    ("function", "mask"),
    [
        (lambda x: x * 77 & 0xFF, 0xFF),
        (lambda x: x * 777 & 0xFFFF, 0xFFFF),
        (lambda x: x % 100, None),
        (lambda x: x, None),
    ],
)
def test_the_width_comes_from_the_data(function, mask):
    assert ExamplesTask.from_rows(table(function)).result_mask == mask


@pytest.mark.slow
@pytest.mark.parametrize("function", [lambda a, b: 37 * a - b, lambda a, b: 42])
def test_rows_are_learned(function):
    learned = learn(ExamplesTask.from_rows(table(function), ["width", "height", "score"]), seconds=None)
    assert learned.solved
    assert learned(5000, -7000) == function(5000, -7000)
    assert "(width, height)" in learned.routine.pseudocode
