"""Endless, trivial and overfitted programs are neither scored well nor believed."""

import numpy as np
import pytest

from tensor_computer.learn.extraction import survives_attack
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.grammar import grammars_of
from tensor_computer.learn.mcmc.method import cases_of
from tensor_computer.learn.mcmc.scoring import WRONG_CASE
from tensor_computer.learn.mcmc.walk import FIT
from tensor_computer.learn.minimisation import delete_dead_code
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.catalogue import named


def problem_of(name, **limits):
    return Problem(named(name), Limits(**limits), (), "length", np.random.default_rng(0))


def row_of(problem, text):
    return read_sketch(text + "\n", problem.vocabulary).row


def chain_at(problem, text):
    row, holes, _ = read_sketch(text + "\n", problem.vocabulary)
    chain = Chain(problem.vocabulary, grammars_of(problem.vocabulary, problem.statements, holes), cases_of(problem))
    chain.state["cap"] = 64
    chain.begin(row)
    chain.advance(0)
    return chain


@pytest.mark.parametrize(
    ("name", "text"),
    [("is_prime", "return 0"), ("gcd", "return 1"), ("linear_search", "return -1"), ("merge_sort", "pass")],
)
def test_the_usual_answer_and_doing_nothing_cost_a_third_of_the_cases_or_more(name, text):
    problem = problem_of(name)
    assert chain_at(problem, text).state["loss"] > len(problem.cases) * WRONG_CASE / 3
    assert not problem.submit(problem.routine(row_of(problem, text)))


@pytest.mark.parametrize(
    "text",
    [
        "def f(a, b):\n r = a + b\n while a == a + 0:\n  b += 1\n  r += b & 0\n return r",
        "def f(a, b):\n r = a + b\n if r == a + b: r = f(a, b)\n return r",
    ],
    ids=["loop", "recursion"],
)
def test_a_program_that_never_ends_is_cut_off_and_charged(text):
    problem = problem_of("add", recursion=True)
    chain = chain_at(problem, text)
    assert chain.state["loss"] >= len(problem.cases) * WRONG_CASE / 4
    assert chain.state["steps"] < 64 * len(problem.cases)
    assert not problem.submit(problem.routine(row_of(problem, text)))


@pytest.mark.parametrize(("extra", "right"), [("", True), ("if a == 77777: a += 1\n", False)])
def test_adversarial_cases_find_the_one_word_that_a_solution_mishandles(extra, right):
    problem = problem_of("add")
    assert problem.submit(problem.routine(row_of(problem, extra + "return a + b")))
    assert survives_attack(problem, np.random.default_rng(0)) == right == problem.solved
    assert all(case.arguments[0] == 77777 for case in problem.counterexamples)


def test_a_constant_that_only_small_cases_excuse_is_taken_out():
    problem = problem_of("find_max")
    text = "best = values[len(values) / 57]\nfor x in values:\n    if best < x: best = x\nreturn best"
    assert problem.submit(problem.routine(row_of(problem, text)))
    delete_dead_code(problem)
    assert "57" not in problem.best.pseudocode


def test_a_chain_sets_out_from_a_row_with_several_idle_statements():
    chain = chain_at(problem_of("add"), "x = a + 0\ny = x * 1\nz = y | 0\nw = z - 0\nreturn w + b")
    chain.state["statement_cost"], chain.state["temperature"] = WRONG_CASE, 1
    chain.begin(chain.row(FIT))
    chain.advance(200_000, eager=False)
    assert len(chain.row(FIT)) == 1


def test_a_sketch_may_have_hundreds_of_holes():
    chain = chain_at(problem_of("add"), "?\n" * 300 + "return a ? b")
    chain.advance(200_000)
    assert chain.fits
