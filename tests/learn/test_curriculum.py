"""Which routines a stage may call, and how a curriculum advances."""

import pytest

from tensor_computer.learn.api import learn
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.paper.evolution import Evolution
from tensor_computer.learn.paper.ladder import Ladder
from tensor_computer.tasks import classical
from tensor_computer.tasks.specified import SpecifiedTask
from tests.learn.breaking import Watched, killed_runs, summary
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


def test_an_experiments_calls_do_not_stand_in_the_way_of_learning_directly():
    assert learn(classical.add, calls={"add": ["multiply"], "multiply": []}, learner=SEARCH, seconds=None).solved


def rungs(learned):
    return [(stage.task, *stage.rung.values()) for stage in learned.stages]


def test_a_routine_that_masters_one_size_skips_the_others():
    learner = Learner(None, ladder=Ladder(sizes=[2, 8, 64], episodes=100))
    learned = learn(classical.sum_array, learner=learner, seconds=None)
    assert learned.solved
    assert rungs(learned) == [("sum_array", 2, 4, "registers", [2, 8, 64]), ("sum_array", None, 4, "registers", [])]
    assert (learned.as_json()["found_by"], learned.exceptions) == ("search", [])


def test_a_routine_that_fails_longer_arrays_is_learned_again():
    learner = Learner(None, ladder=Ladder(sizes=[1, 4], episodes=100))
    learned = learn(classical.sum_array, learner=learner, seconds=None)
    assert learned.solved
    assert [(size, mastered) for _, size, _, _, mastered in rungs(learned)] == [(1, [1]), (4, [4]), (None, [])]


def test_length_and_memory_grow_until_a_rung_is_mastered_and_length_with_each_task():
    limits = Limits(operations=["ADD"], without=["if", "for", "while"])
    learner = Learner(None, limits=limits, ladder=Ladder(length=1, length_step=1, patience=2))
    triple = SpecifiedTask(lambda a, b: 3 * a, classical.add.domains, classical.add.steps, name="triple")
    learned = learn(classical.add, curriculum=[triple], learner=learner, seconds=None)
    assert learned.solved
    assert [rung[2:4] for rung in rungs(learned)] == [(1, "registers"), (2, "stack"), (3, "stack")]
    assert [routine.name for routine in learned.routine.vocabulary.library] == ["triple"]


def test_registers_alone_allow_no_call():
    learned = learn(classical.multiply, curriculum=[classical.add], learner=Learner(None, ladder=Ladder()))
    assert learned.routine.vocabulary.library == ()


def test_a_run_that_stops_on_a_rung_is_not_solved():
    assert not learn(classical.sum_array, learner=Learner(None, ladder=Ladder()), seconds=0).solved


@pytest.mark.parametrize(
    "wrong", [{"sizes": [8, 4]}, {"sizes": 4}, {"memory": "disk"}, {"accuracy": 95}, {"length": 0}]
)
def test_bad_ladders_are_refused(wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        Ladder(**wrong)


def test_a_ladder_and_a_population_resume_to_the_same_result(tmp_path):
    gradients, search = Gradients(steps=8, slots=2, temporaries=1), Search(round_work=20_000, enumeration=False)
    ladder, population = Ladder(length=1, length_step=3, patience=2), Evolution(members=3, rounds=1)
    learner = Learner(gradients, search, Limits(statements=4), ladder=ladder, population=population)
    whole = learner.learn(Watched(tmp_path), classical.absolute)
    assert whole.solved
    assert len(whole.stages) > 1
    for run in killed_runs(tmp_path, 4):
        assert summary(learner.learn(run, classical.absolute)) == summary(whole)
