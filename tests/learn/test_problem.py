"""How a problem judges the rows that the phases bring it."""

import numpy as np

from tensor_computer.learn.limits import Limits
from tensor_computer.learn.minimisation import delete_dead_code
from tensor_computer.learn.problem import MANY_CASES, Problem
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.task import Case

DOUBLES = [(a, 2 * a) for a in range(50)]


def problem_of(rows, objective="length", **limits):
    return Problem(ExamplesTask.from_rows(rows), Limits(**limits), (), objective, np.random.default_rng(0))


def written(problem, text):
    return problem.routine(read_sketch(text + "\n", problem.vocabulary).row)


def test_the_best_of_an_unsolved_problem_keeps_to_the_statement_limit():
    problem = problem_of(DOUBLES, statements=1)
    problem.consider([written(problem, "return a * 3 - a").row])
    assert not problem.solved
    assert problem.best.statements <= 1


def test_the_shortest_near_miss_is_kept():
    problem = problem_of([(a, 2 * a + (a > 40)) for a in range(50)])
    for text in ("return a * 3 - a", "return a + a", "return a * 4 - a - a"):
        assert not problem.submit(written(problem, text))
    assert problem.best.pseudocode.endswith("return a + a")


def test_dead_code_goes_even_after_a_shortcut_that_saves_steps():
    problem = problem_of([(a, int(a > 3)) for a in range(-20, 50)], "steps")
    loop = "for i in range(a):\n if i == 3:\n  result = 1\n if i == 99:\n  result = 7"
    text = f"if a > 9:\n return 1\n{loop}\nreturn result"
    assert problem.submit(written(problem, text))
    delete_dead_code(problem)
    assert "a > 9" in problem.best.pseudocode
    assert "99" not in problem.best.pseudocode


def test_in_a_large_table_a_longer_program_is_run_only_on_the_sample():
    problem = problem_of([(a, 2 * a) for a in range(2 * MANY_CASES)])
    sampled = {case.arguments[0] for case in problem.sample.cases}
    unsampled = [case.arguments[0] for case in problem.training if case.arguments[0] not in sampled]
    assert problem.submit(written(problem, "return a + a"))
    gaps = "".join(f"if a == {a}:\n return 0\n" for a in unsampled[:12])
    for text in (gaps + "return a + a", "return (a + a) & 32767", "return (a + a) & 32767 ^ 0 * a"):
        problem.submit(written(problem, text))
    assert len(problem.rivals) == 3


def test_an_endless_program_is_not_run_to_the_end_of_every_long_budget():
    endless = written(problem_of(DOUBLES), "while a == 0:\n result += 1\nreturn result").program
    examiner = Suite([Case((0,), 0, ())] + [Case((1,), 0, ())] * 9, lambda case: 1 << 26)
    assert len(list(examiner.failures(endless))) == 1
    assert examiner.accuracy(endless) == 0
