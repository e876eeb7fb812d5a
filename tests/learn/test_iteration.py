"""Enumerated loops, against the Python that made their examples."""

import random

import pytest

from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.learn.enumeration.iteration import iterations
from tensor_computer.learn.enumeration.problem import Effort, problem_of
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, Vocabulary
from tensor_computer.tasks.task import Case


def fibonacci(n, x):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a


def octal_reversed(n, x):
    return int(f"{x:o}"[::-1], 8)


def growing(n, x):
    for _ in range(n):
        x += x // 3
    return x


@pytest.mark.parametrize("function", [fibonacci, growing, octal_reversed])
def test_a_loop_is_found(function):
    vocabulary, rng = Vocabulary(Signature((Argument("n"), Argument("x"))), ALL_OPERATIONS), random.Random(0)
    inputs = [(rng.randrange(20), rng.randrange(5000)) for _ in range(300)]
    cases = [Case(arguments, function(*arguments), ()) for arguments in inputs]
    row = next(row for row in iterations(problem_of(vocabulary, cases[:100], None)) if not isinstance(row, Effort))
    program = Routine("f", vocabulary, row).program
    assert [run(program, *arguments).result for arguments in inputs] == [case.result for case in cases]
