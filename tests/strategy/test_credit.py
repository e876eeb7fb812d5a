"""Batches of rows and their rewards, against the scalar machine and plain definitions."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.paper.rewards.distances import DISTANCES
from tensor_computer.learn.paper.rewards.running import Runner
from tensor_computer.learn.paper.rewards.scorer import Scorer
from tensor_computer.learn.paper.rewards.shaping import Shaping
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks import classical
from train_harness.errors import UserError

SORT = """def f(v):
    for i in range({}):
        for j in range(1, len(v)):
            x = v[j - 1]
            y = v[j]
            if y < x:
                v[j] = x
                v[j - 1] = y
"""
NOTHING = dict.fromkeys(("correct", "closeness", "partial", "efficiency", "safety", "endless"), 0)


@pytest.fixture(scope="module")
def problem():
    return Problem(classical.bubble_sort, Limits(), (), "length", np.random.default_rng(0))


def reward(problem, text, **weights):
    scorer = Scorer(problem, Shaping(**NOTHING | weights), 20)
    return scorer.score([read_sketch(text, problem.vocabulary).row]).rewards[0]


def test_a_batch_leaves_what_the_scalar_machine_does(problem):
    rows, cases = [read_sketch(SORT.format(n), problem.vocabulary).row for n in (1, 0, 2)], problem.training[:20]
    states = Runner(problem, cases).run(rows, 1000)
    assert states.halted.all()
    for row, outputs in zip(rows, states.outputs, strict=True):
        for case, got in zip(cases, outputs, strict=True):
            assert [got[1 : 1 + case.size].tolist()] == run(problem.routine(row).program, *case.arguments).arrays


@cache
def edits(a, b):
    if not (a and b):
        return len(a + b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


@pytest.mark.parametrize(
    ("name", "defined"),
    [
        ("norm", lambda a, b: np.log2(1 + sum(abs(x - y) for x, y in zip(a, b, strict=True))) / 32),
        (
            "relative_error",
            lambda a, b: np.mean([min(1, abs(x - y) / (abs(y) + 1)) for x, y in zip(a, b, strict=True)]),
        ),
        ("inversions", lambda a, b: np.mean([x > y for x, y in combinations(a, 2)] or [0])),
        ("edit_distance", lambda a, b: edits(tuple(a), tuple(b)) / len(a)),
    ],
)
def test_each_distance_is_as_defined(problem, name, defined):
    cases = problem.training[:100]
    runner = Runner(problem, cases)
    untouched = runner.run([problem.vocabulary.row(("empty",))], 10).outputs
    expected = [defined(case.inputs[0], case.arrays[0]) for case in cases]
    assert DISTANCES[name](untouched, runner.goals)[0] == pytest.approx(expected)


@pytest.mark.parametrize("part", ["correct", "closeness", "partial"])
def test_more_passes_earn_more(problem, part):
    none, one, every = (reward(problem, SORT.format(n), **{part: 1}) for n in (0, 1, "len(v)"))
    assert none < one < every


def test_steps_faults_and_endless_loops_cost(problem):
    assert reward(problem, SORT.format(1), efficiency=1) > reward(problem, SORT.format(2), efficiency=1)
    assert reward(problem, "def f(v):\n    x = v[len(v)]\n    y = 1 / x\n", safety=1) == -2
    assert reward(problem, "def f(v):\n    while x == 0:\n        x = 0\n", endless=1) == -1


def test_checkpoints_reward_the_sort_that_gets_there_sooner(problem):
    sort = SORT.format("len(v)")
    dawdling = sort.replace("(v):\n", "(v):\n    for k in range(8):\n        z = k\n", 1)
    assert reward(problem, sort, partial=1) == reward(problem, dawdling, partial=1)
    assert reward(problem, sort, auxiliary=1) > reward(problem, dawdling, auxiliary=1)


@pytest.mark.parametrize("setting", [{"distance": "inversion"}, {"safety": -1}, {"checkpoints": 10}, {"most_steps": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        Shaping(**setting)
