"""Cloning compiled C from its traces."""

import random
from functools import cache

import pytest

from cc.api import compile_function
from cc.references import References
from tensor_computer.discrete.machine import run
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.paper.imitation.method import Imitation
from tensor_computer.learn.paper.ladder import Ladder
from tensor_computer.tasks import classical
from tensor_computer.tasks.catalogue import named
from tensor_computer.tasks.domains import Array, Word
from tensor_computer.tasks.specified import SpecifiedTask
from train_harness.errors import UserError
from train_harness.run import Run

BUILT_IN = cache(References())


def imitate(task, source=None, curriculum=(), search=None, **limits):
    reference = BUILT_IN if source is None else lambda name: compile_function(source)
    learner = Learner(None, search, Limits(**limits), imitation=Imitation(reference))
    return learner.learn(Run(quiet=True), task, curriculum)


def failure(learned):
    assert not learned.solved
    return learned.stages[0].phases[0]["failure"]


@pytest.mark.parametrize("name", ["gcd", "linear_search", "binary_search", "quicksort"])
def test_the_references_are_cloned(name):
    result = imitate(named(name)).as_json()
    assert (result["solved"], result["found_by"], result["exceptions"]) == (True, "imitation", ["imitation"])


def test_the_cloned_merge_sort_sorts_in_n_log_n():
    learned = imitate(named("merge_sort"), search=Search(chains=2), scratch=2048)
    values = [random.Random(n).randrange(-999, 999) for n in range(2048)]
    short, long = (run(learned.program, values[:n]) for n in (256, 2048))
    assert long.arrays == [sorted(values)]
    assert long.steps < 12 * short.steps


def test_a_clone_calls_the_stage_before_it():
    learned = imitate(classical.order, curriculum=[classical.swap])
    assert learned.solved
    assert "    swap(values, " in learned.routine.pseudocode


def test_a_clone_is_no_copy():
    """It has only the operations allowed, and nothing of what the traces do not show."""

    def scaled(x: int) -> int:
        return x * 8 + 5

    source = "int f(int x) { if (x == 77777777) return x / 3; return x * 8 + 5; }"
    assert {Op.DIV, Op.CMP} < {line.op for line in compile_function(source).code}
    for operations in ("MUL", "ADD"), ("SHL", "SUB"):
        learned = imitate(SpecifiedTask(scaled, [Word()], lambda n: 32), source, operations=operations)
        assert learned.solved
        assert {line.op.name for line in learned.program.code} - {"MOV", "HALT"} == {*operations}


def test_pointers_become_indices():
    source = "int f(int *p, int n) { int s = 0; for (int *end = p + n; p < end; p++) s += *p; return s; }"
    assert imitate(classical.sum_array, source).solved


def test_a_break_and_a_continue():
    def total(values: list[int]) -> int:
        return sum(v for v in values[: [*values, 3].index(3)] if v >= 0)

    source = """int f(int *v, int n) {
        int s = 0;
        for (int i = 0; i < n; i++) { if (v[i] < 0) continue; if (v[i] == 3) break; s += v[i]; }
        return s;
    }"""
    assert imitate(SpecifiedTask(total, [Array()], lambda n: 64 * n + 64), source).solved


def test_a_branch_that_the_first_traces_miss_is_learned_from_the_clones_mistakes():
    def saturating(x: int) -> int:
        return min(x + 1, 2**31 - 1)

    source = "int f(int x) { if (x == 2147483647) return x; return x + 1; }"
    learned = imitate(SpecifiedTask(saturating, [Word()], lambda n: 32), source)
    assert learned.solved
    assert learned.stages[0].phases[0]["candidates"] > 1


def test_search_fine_tunes_the_clone_of_a_faulty_reference():
    learned = imitate(classical.add, "int f(int a, int b) { return a - b; }", search=Search(chains=2))
    assert (learned.solved, learned.stages[0].found_by, learned.exceptions) == (True, "search", ["imitation"])


def test_a_reference_may_recur_deeper_than_python_does():
    def triangle(n: int) -> int:
        return n * (n + 1) // 2

    task = SpecifiedTask(triangle, [Word(0, 900)], lambda n: 50_000)
    assert imitate(task, "int triangle(int n) { return n ? n + triangle(n - 1) : 0; }", recursion=True).solved


def test_a_ladder_widens_until_the_clone_fits():
    learner = Learner(None, None, imitation=Imitation(BUILT_IN), ladder=Ladder(length=2, sizes=[]))
    learned = learner.learn(Run(quiet=True), named("gcd"))
    assert (learned.stages[0].solved, learned.solved) == (False, True)


def test_what_cannot_be_cloned_is_named():
    recursive = "int f(int *v, int n) { return n ? v[0] + f(v + 1, n - 1) : 0; }"
    assert "recurs" in failure(imitate(classical.sum_array, recursive))
    assert "faults" in failure(imitate(classical.add, "int f(int a, int b) { return *(int *)4; }"))
    assert "learn.limits.scratch" in failure(imitate(named("merge_sort")))
    with pytest.raises(UserError, match="takes"):
        imitate(classical.add, recursive)
