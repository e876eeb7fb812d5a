"""Seeded searches, as recorded. A change that is not meant to alter the search must leave every figure here alone."""

import hashlib
import json
import random

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.files import load_program
from train_harness.launcher import launch


@pytest.fixture
def searched(tmp_path, monkeypatch):
    monkeypatch.setattr("tensor_computer.learn.mcmc.executors.threads.cores", lambda: 2)  # which sets a round's work

    def search(experiment, *settings):
        shared = ["learn=search_only", "budget.seconds=600", f"hydra.run.dir={tmp_path}"]
        assert launch("train", [f"+experiment={experiment}", *shared, *settings]) == 0
        return json.loads((tmp_path / "result.json").read_text()), load_program(tmp_path / "program.asm")

    return search


@pytest.mark.parametrize(
    ("command", "candidates", "code"),
    [
        ("bubble_sort seed=3", 212_828, "64c61ec0"),
        ("abs learn.search.enumeration=false", 158_753, "40a090c5"),
        ("sum_array ladder=default", 19_909, "8b556861"),
        ("hd_p14", 402_757, "4e465d7d"),
    ],
)
def test_a_seed_gives_the_recorded_program(searched, command, candidates, code):
    result, program = searched(*command.split())
    digest = hashlib.sha256(repr([[*map(int, line)] for line in program.code]).encode()).hexdigest()[:8]
    assert (result["candidates"], digest) == (candidates, code), result["pseudocode"]


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "shown"), [("merge_sort", "merge sort"), ("quicksort", "quicksort")])
def test_search_learns_a_fast_sort(searched, experiment, shown):
    result, program = searched(experiment)
    values = random.Random(0).choices(range(-999, 999), k=512)
    short, long = run(program, values[:64]), run(program, values)
    assert (result["found_by"], result["sort"], long.arrays) == ("search", shown, [sorted(values)])
    assert long.steps < 24 * short.steps  # a quadratic sort would take 64 times as many


@pytest.mark.slow
def test_search_learns_binary_search(searched):
    _, program = searched("binary_search")
    values = list(range(0, 3000, 3))
    runs = [run(program, values, key) for key in range(-2, 3002, 7)]
    assert [each.result for each in runs] == [key // 3 if key in values else -1 for key in range(-2, 3002, 7)]
    assert max(each.steps for each in runs) < len(values)


@pytest.mark.slow
def test_search_learns_is_prime(searched):
    _, program = searched("is_prime")
    primes = [n for n in range(2, 500) if all(n % divisor for divisor in range(2, n))]
    assert [n for n in range(500) if run(program, n).result] == primes
    assert run(program, 2**31 - 1).result == 1
