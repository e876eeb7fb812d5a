"""The classical tasks can be solved within their budgets, and by nothing slower or simpler."""

import numpy as np
import pytest

from tensor_computer.learn.examiner import Examiner
from tensor_computer.tasks.catalogue import named
from tests.algorithms.programs import TEXTBOOK, program_of


@pytest.mark.parametrize("name", TEXTBOOK)
def test_the_textbook_routine_is_right_and_within_the_budget(name):
    task, random = named(name), np.random.default_rng(0)
    cases = [*task.training(random, 32), *task.validation(random)[-150:], *task.of_length(random, 256, 8)]
    assert not list(Examiner(cases, task.step_budget).failures(program_of(TEXTBOOK[name])))
