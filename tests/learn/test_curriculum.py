"""Which routines a stage may call, and how a curriculum advances."""

import pytest

from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.tasks import classical
from train_harness.errors import UserError

SEARCH = Learner(gradients=None)
STAGES = [classical.add, classical.multiply]


@pytest.mark.parametrize(
    ("calls", "offered"),
    [({}, ["multiply"]), ({"max": ["add", "multiply"]}, ["add", "multiply"]), ({"max": []}, [])],
)
def test_a_stage_is_offered_the_routines_that_the_curriculum_names(calls, offered):
    learned = learn(classical.maximum, curriculum=STAGES, calls=calls, learner=SEARCH, seconds=None)
    assert learned.solved
    assert [routine.name for routine in learned.routine.vocabulary.library] == offered


@pytest.mark.parametrize(
    ("calls", "message"),
    [({"mux": []}, "no stage named mux"), ({"add": ["multiply"]}, "not a stage before"), ({"max": "add"}, "a list")],
)
def test_calls_that_cannot_be_made_are_refused(calls, message):
    with pytest.raises(UserError, match=message):
        learn(classical.maximum, curriculum=STAGES, calls=calls, learner=SEARCH)
