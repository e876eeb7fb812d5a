"""A library that runs save, reload and share."""

from pathlib import Path

import numpy as np
import pytest

from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.library import SharedLibrary
from tensor_computer.learn.limits import Limits
from tensor_computer.statements.parsing.source import MAX_BYTES
from tensor_computer.tasks import classical
from train_harness.errors import UserError

FIRST_VERSION = Path(__file__).with_name("library_v1.txt").read_text()


def learn_with(path, task, **settings):
    return learn(task, learner=Learner(None, shared_library=path), seconds=None, **settings)


def offered(learned):
    return [routine.name for routine in learned.routine.vocabulary.library]


def test_runs_add_their_routines_and_later_ones_may_call_them(tmp_path):
    path = tmp_path / "library.txt"
    first = learn_with(path, classical.maximum, curriculum=[classical.add, classical.multiply])
    assert (offered(first), first.exceptions) == (["add", "multiply"], [])
    saved = path.read_text()
    second = learn_with(path, classical.absolute, curriculum=[classical.maximum])
    assert [stage.found_by for stage in second.stages] == ["library", "search"]
    assert (second.solved, len(offered(second)), second.exceptions) == (True, 3, ["library"])
    assert path.read_text().startswith(saved)
    assert len(SharedLibrary(path).routines) == 4


def test_a_task_is_never_offered_its_own_routine_which_stays_frozen(tmp_path):
    (path := tmp_path / "library.txt").write_text(text := FIRST_VERSION + "\n\ndef add(a, b):\n    return b + a + 0\n")
    assert offered(learn_with(path, classical.add)) == ["swap"]
    assert path.read_text() == text


def test_a_routine_is_not_saved_to_call_another_of_its_helpers_name(tmp_path):
    (path := tmp_path / "library.txt").write_text(text := FIRST_VERSION + "\n\ndef mix(a, b):\n    return a - b\n")
    start = "def add(a, b):\n    return mix(a, b)\n\ndef mix(a, b):\n    return a + b\n"
    learner = Learner(None, limits=Limits(operations=["XOR"]), start=start, shared_library=path)
    assert learn(classical.add, learner=learner, seconds=None).solved
    assert path.read_text() == text


def test_a_full_library_does_not_cost_the_run_its_result(tmp_path):
    (path := tmp_path / "library.txt").write_text(text := FIRST_VERSION + "#" * (MAX_BYTES - len(FIRST_VERSION) - 8))
    assert learn_with(path, classical.add).solved
    assert path.read_text() == text


@pytest.mark.parametrize("saved", [FIRST_VERSION, "\ufeff" + FIRST_VERSION.replace("\n", "\r\n")])
def test_the_first_version_loads(tmp_path, saved):
    (path := tmp_path / "library.txt").write_bytes(saved.encode())
    assert SharedLibrary(path).routine_for(classical.swap, np.random.default_rng(0)).name == "swap"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIRST_VERSION.replace("version 1", "version 2"), "version 2"),
        ("My notes\n", "not a shared library"),
        (FIRST_VERSION.replace("= y", "= x"), "wrong for the task swap"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_and_left_alone(tmp_path, text, message):
    (path := tmp_path / "library.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        learn_with(path, classical.order, curriculum=[classical.swap])
    assert path.read_text() == text
