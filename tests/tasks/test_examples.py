"""What a table of examples offers the learner."""

import gzip
import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tensor_computer.learn.api import learn
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.readers.examples import Layout
from tensor_computer.tasks.readers.records import examples_from_json
from train_harness.errors import UserError

SUITES = Path(__file__).parents[3] / "shared" / "suites"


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


@pytest.mark.parametrize(("count", "step", "held"), [(1, 2, 0), (29, 2, 0), (30, 2, 6), (100, 1, 5)])
def test_how_many_rows_are_held_out(count, step, held):
    dataset = ExamplesTask.from_rows([(n * step, n) for n in range(count)]).dataset
    assert (len(dataset.known), len(dataset.held_out)) == (count - held, held)
    assert step > 1 or [row.arguments[0] for row in dataset.held_out] == [95, 96, 97, 98, 99]


def test_a_few_contradictions_in_a_large_table_are_kept():
    rows = [(n % 10, n % 10 * 3) for n in range(100)]
    dataset = ExamplesTask.from_rows([*rows, (4, 21)]).dataset
    assert [(row.results, row.line) for row in dataset.rows if row.arguments == (4,)] == [((12,), 5), ((21,), 101)]
    assert dataset.repeats[5] == [*range(15, 100, 10)]
    with pytest.raises(UserError, match="row 101: contradicts row 5"):
        ExamplesTask.from_rows([*rows, *[(4, 21)] * 6])


@pytest.mark.parametrize(
    ("record", "case"),
    [
        ({"args": [4.95, "2025-03-04", True], "result": 0.5}, ((495, 739314, 1), 5, ())),
        ({"args": [2**32 - 1], "result": 2**31}, ((-1,), -(2**31), ())),
        ({"args": [[2, 1]], "result": [1, 2]}, (([2, 1],), None, ([1, 2],))),
        ({"args": [[2, 1], [3]], "result": 1, "after": [[2, 1], [4]]}, (([2, 1], [3]), 1, ([2, 1], [4]))),
        ({"args": [[2, 1]], "result": [1]}, None),
        ({"args": [2**32], "result": 1}, None),
        ({"args": [1, 2, 3, 4, 5], "result": 1}, None),
        ({"args": [1], "results": [1, 2]}, None),
        ({"args": ["a"], "result": 1}, None),
    ],
)
def test_what_fits_four_registers_has_cases_of_words(record, case):
    words = ExamplesTask.from_rows([record]).words
    assert (words and words.known[0][:3]) == case


def test_results_that_fill_32_bits_wrap_and_others_do_not():
    assert ExamplesTask.from_rows([(n, n * 0x9E3779B9 % 2**32) for n in range(40)]).dataset.schema.bits == 32
    assert ExamplesTask.from_rows([(n, 2**n) for n in range(32)]).dataset.schema.bits is None


@pytest.mark.slow
def test_every_task_of_the_suites_is_read_as_it_is_given():
    if not SUITES.is_dir():
        pytest.skip("needs ../shared/suites, which is not part of the repository")
    for suite in SUITES.glob("*.jsonl.gz"):
        for task in map(json.loads, gzip.decompress(suite.read_bytes()).splitlines()):
            text = "\n".join(map(json.dumps, task["train"]))
            rows = examples_from_json(text, suite.name, Layout(bits=task.get("bits"))).rows
            given = {json.dumps([row["args"], row.get("results") or [row["result"]]]) for row in task["train"]}
            assert {json.dumps(row[:2]) for row in rows} == given, task["name"]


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
