"""Descent on the joint machine: what it learns, its control, and resuming."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.gradient.joint.settings import Joint, Outline
from tensor_computer.learn.gradient.relaxations import Softmax
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.catalogue import named
from tests.soft.sorting import SWAP
from tests.soft.test_descent import configured, descend, never
from train_harness.errors import UserError
from train_harness.optimizers import Adam
from train_harness.run import Run

LOOP = Joint(restarts=32, steps=20, cases=24, outlines=[Outline("for", body=3, length=3)])


@pytest.fixture(scope="module")
def gradients(repository):
    return replace(configured(repository, "learn=gradient_only"), rounds=1)


def test_gradients_alone_learn_to_order_two_elements(gradients):
    task, joint = named("order"), Joint(outlines=Joint().outlines[:1])
    vocabulary = Vocabulary(task.signature, library=(SWAP.subroutine,))
    assert descend(task, replace(gradients, joint=joint, rounds=2), vocabulary=vocabulary)[1] == 1


@pytest.mark.parametrize("rate", [1.0, 0.0])
def test_a_loop_is_learned_only_if_the_logits_move(gradients, rate):
    task, optimizer = named("sum_array"), partial(gradients.optimizer, lr=rate)
    vocabulary = Vocabulary(task.signature, writes_arrays=False)
    _, accuracy = descend(task, replace(gradients, joint=LOOP, optimizer=optimizer), vocabulary=vocabulary)
    assert (accuracy == 1) == (rate > 0)


def test_a_resumed_descent_ends_as_an_unbroken_one(gradients, tmp_path):
    task, settings = named("find_max"), replace(gradients, joint=replace(LOOP, steps=12, batch=4))
    vocabulary, cases = Vocabulary(task.signature, writes_arrays=False), task.training(np.random.default_rng(0), 512)
    whole, _ = descend(task, settings, vocabulary=vocabulary, judge=never)
    with Run(tmp_path / "first", quiet=True, device="cpu") as run:
        for step, _ in enumerate(settings.descend(run, task.name, vocabulary, cases, judge=never)):
            run.interrupted = step >= 6
    with Run(tmp_path / "second", quiet=True, device="cpu", resume=tmp_path / "first") as run:
        resumed, _ = descend(task, settings, run=run, vocabulary=vocabulary, judge=never)
        assert run.steps == 12
    assert [row.tolist() for row in resumed.rows] == [row.tolist() for row in whole.rows]


@pytest.mark.parametrize(
    "limits", [Limits(registers=2), Limits(registers=3, without=["for", "if"], operations=["XOR"])]
)
def test_outlines_keep_to_the_limits(limits):
    task = named("add")
    settings = Gradients(Softmax(), optimizer=Adam, words="distributions", steps=2, joint=Joint(restarts=3))
    stage = Learner(settings, search=None, limits=limits).stage(Run(quiet=True), task)
    stage.learn(patience=1)
    assert all(stage.problem.within_limits(routine) for routine in stage.candidates())
    assert sum(phase.get("steps", 0) for phase in stage.record.phases) >= 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"beam": 0}, "beam"),
        ({"outlines": []}, "give a list"),
        ({"outlines": [{"slots": 3}]}, "not an outline"),
        ({"outlines": [{"loop": "until", "body": 2}]}, "for or while"),
        ({"outlines": [{"before": 99}]}, "at most 32"),
    ],
)
def test_bad_settings_are_named(setting, message):
    with pytest.raises(UserError, match=message):
        Joint(**setting)
