"""Cases drawn from a Python function."""

import itertools
import os
import subprocess
import sys
import time
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum

import numpy as np
import pytest

from tensor_computer.tasks.function import FunctionTask
from tensor_computer.tasks.sampling.overflow import overflows
from train_harness.errors import UserError


def cases(task):
    return task.known + task.held


def is_power_of_two(n: int) -> bool:
    return n > 0 and n & (n - 1) == 0


def test_rare_outcomes_are_sought_out():
    task = FunctionTask(is_power_of_two, calls=1500)
    assert sum(case.result for case in task.known) >= 20
    assert any(case.result for case in task.held)
    assert sum(case.result for case in task.training(np.random.default_rng(0), 32)) >= 4
    assert all(case.result == is_power_of_two(*case.arguments) for case in cases(task))
    assert not {case.arguments for case in task.known} & {case.arguments for case in task.held}
    assert cases(FunctionTask(is_power_of_two, calls=1500)) == cases(task)


def test_a_threshold_is_pinned_down():
    def is_large(n: int) -> bool:
        return n > 123_456

    assert {(123_456,), (123_457,)} <= {case.arguments for case in FunctionTask(is_large, calls=600).known}


def test_calls_that_raise_hang_crash_or_overflow_are_outside_the_domain():
    def awkward(n: int) -> int:
        if n == 1:
            raise ValueError
        if n == 2:
            os._exit(0)
        if n == 3:
            sum(itertools.repeat(0))  # never looks at signals
        print("noise")
        return 2**40 if n == 4 else n

    task = FunctionTask(awkward, [(0, 9)], calls=300, timeout=0.1)
    assert {case.result for case in cases(task)} == {0, 5, 6, 7, 8, 9}
    assert task.report()["domain"]["outside"] == {"raised": 1, "hung or crashed": 2, "gave more than 32 bits": 1}


def test_inputs_stop_growing_where_calls_hang_or_slow_down():
    def countdown(n: int) -> int:
        steps = 0
        while n != 0:
            n, steps = n - 1, steps + 2
        return steps

    span = FunctionTask(countdown, calls=300).report()["domain"]["arguments"]["n"]
    assert span["low"] == 0
    assert 255 <= span["high"] < 2**21


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a, b: (a + b) // 2, True),
        (lambda a, b: (a + b) >> 1, True),
        (lambda a, b: sum([a, b]) > 0, True),
        (lambda a, b: a * b % 7, True),
        (lambda a, b: a + (b - a) // 2, False),
        (lambda a, b: ((a * b) & 0xFFFFFFFF) >> 7, False),
        (lambda a, b: (a * b >> 16) % 256, False),
    ],
)
def test_overflow_on_the_way(function, expected):
    assert overflows(function, (2**31 - 1, 2**30)) == expected
    assert not overflows(function, (100, 7))


def reverse(values: list[int]) -> None:
    values.reverse()


def backwards(values: list[int]) -> list[int]:
    return values[::-1]


@pytest.mark.parametrize("function", [reverse, backwards])
def test_arrays_change_in_place_or_are_returned(function):
    task = FunctionTask(function, {"values": (0, 255)}, (2, 5), calls=200)
    assert str(task.signature) == "(values[])"
    assert all(case.arrays == (case.arguments[0][::-1],) for case in cases(task))
    assert {case.size for case in cases(task)} == {2, 3, 4, 5}
    assert all(0 <= value <= 255 for case in cases(task) for value in case.arguments[0])


def test_a_file_and_a_generator(tmp_path):
    source = "def half(n: 'int'):\n    return n // 2\n"
    source += "def evens(random):\n    while True:\n        yield 2 * random.integers(99)"
    (tmp_path / "mine.py").write_text(source)
    task = FunctionTask(f"{tmp_path}/mine.py:half", f"{tmp_path}/mine.py:evens", calls=100)
    assert len(cases(task)) > 40
    assert all(case.arguments == (2 * case.result,) for case in cases(task))


class Tier(Enum):
    GOLD = 1
    BASIC = 2


def distinct(values: list[int]) -> list[int]:
    return sorted(set(values))


def evens(values: list[int]) -> None:
    values[:] = [value for value in values if value % 2 == 0]


def initials(name: str) -> str:
    return "".join(word[0] for word in name.split())


def ends(values: tuple[int, ...]) -> tuple[int, int]:
    return min(values), max(values)


def lengths(rows: list[list[str]]):
    return map(len, rows)


def bill(price: Decimal, tier: Tier, day: date) -> tuple[Decimal, Tier, date]:
    return price + (Decimal("4.95") if tier is Tier.BASIC else 0), tier, day + timedelta(30)


@pytest.mark.parametrize(
    ("function", "types", "rule"),
    [
        (distinct, "(values: list of integer) -> result: list of integer", lambda v: (sorted(set(v)),)),
        (evens, "(values: list of integer) -> values after: list of integer", lambda v: ([n for n in v if ~n & 1],)),
        (initials, "(name: text) -> result: text", lambda name: (initials(name),)),
        (ends, "(values: list of integer) -> result1: integer, result2: integer", ends),
        (lengths, "(rows: list of list of text) -> result: list of integer", lambda rows: ([*lengths(rows)],)),
        (
            bill,
            "(price: decimal2, tier: category, day: date) -> result1: decimal2, result2: category, result3: date",
            lambda cents, tier, day: (cents + {"GOLD": 0, "BASIC": 495}[tier], tier, day + 30),
        ),
    ],
)
def test_no_call_is_left_out_for_its_types_or_its_shape(function, types, rule):
    task = FunctionTask(function, calls=200)
    assert str(task.dataset.schema) == types
    assert set(task.domain["outside"]) <= {"raised"}
    assert len(task.dataset.rows) > 100
    assert all(row.results == rule(*row.arguments) for row in task.dataset.rows)
    assert task.words is None


def test_ranges_are_in_the_arguments_own_units():
    task = FunctionTask(bill, {"price": (0.5, 2), "day": ("2025-03-01", "2025-03-04")}, calls=400)
    ranges = task.domain["arguments"]
    assert [ranges[name][end] for name in ("price", "day") for end in ("low", "high")] == [
        0.5,
        2,
        "2025-03-01",
        "2025-03-04",
    ]


def test_integers_wrap_at_the_stated_width():
    rows = FunctionTask(lambda x: x * x - 5, types={"x": "integer"}, bits=64, calls=200).dataset.rows
    assert max(row.arguments[0] for row in rows) >= 2**63
    assert all(row.results[0] == (row.arguments[0] ** 2 - 5) % 2**64 for row in rows)


USES_TORCH = """
import torch
from tensor_computer.tasks.function import FunctionTask

def total(n: int) -> int:
    torch.set_num_threads(2)
    return n + int(torch.ones(200_000).sum())

total(0)  # starts OpenMP's threads
print(len(FunctionTask(total, [0, 9], calls=100).dataset.rows))
"""


@pytest.mark.slow
def test_a_function_may_use_torch_after_its_threads_have_started():
    assert (
        subprocess.run([sys.executable, "-c", USES_TORCH], capture_output=True, text=True, check=True).stdout == "10\n"
    )


def test_a_slow_import_is_not_a_hang(tmp_path, monkeypatch):
    def doubled(n: int) -> int:
        import slow_to_import  # noqa: F401

        return 2 * n

    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(0.6)\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert FunctionTask(doubled, [0, 9], calls=100, timeout=0.1).domain["outside"] == {}


def broken(n: int) -> int:
    raise KeyError("mine")


def counts(n: int) -> dict:
    return {n: 1} if n > 2 else n


def fickle(n: int) -> int:
    return os.urandom(1)[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["math"], "module:function"),
        (["no_such_module:f"], "cannot be imported: ModuleNotFoundError"),
        (["math:gdc"], "Did you mean gcd"),
        ([lambda n: n], "annotate n as int"),
        ([broken], r"broken\(\d\) raised \(KeyError: 'mine'\)"),
        ([counts], r"counts\(\d+\) gave a value of no supported type \(a dict\)"),
        ([fickle], "two different answers"),
        ([is_power_of_two, {"m": (0, 1)}], "no argument named m"),
        ([is_power_of_two, [(5, 1)]], "not a range"),
        ([is_power_of_two, lambda: [1, 2]], "does not fit the arguments"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(UserError, match=message):
        FunctionTask(*arguments, calls=50)


def test_a_function_that_waits_leaves_most_of_the_budget_for_learning():
    def sleepy(x: int) -> int:
        time.sleep(0.02)
        return x + 1

    assert 0 < len(FunctionTask(sleepy, budget=3).known) <= 1 / 0.02
