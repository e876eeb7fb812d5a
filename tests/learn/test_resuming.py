"""A run that is stopped or killed, and then resumed, ends as an unbroken one does."""

import gzip
import shutil
from itertools import count
from pathlib import Path

from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from tests.learn.breaking import Stopped, Watched, killed_runs, summary
from train_harness.run import CHECKPOINT, Run

SMALL_ROUNDS = Learner(gradients=None, search=Search(chains=2, round_work=20_000))


def table():
    return ExamplesTask.from_rows([(x, y, (x & y) * 3 - x) for x in range(-40, 40, 7) for y in range(-30, 90, 23)])


def test_search_and_enumeration_resume_from_any_checkpoint(tmp_path):
    whole = SMALL_ROUNDS.learn(Watched(tmp_path), table())
    assert whole.solved
    for run in killed_runs(tmp_path, 5):
        assert summary(SMALL_ROUNDS.learn(run, table())) == summary(whole)


def test_checkpoints_change_nothing(tmp_path):
    quiet, watched = (SMALL_ROUNDS.learn(run, classical.absolute) for run in (Run(quiet=True), Watched(tmp_path)))
    assert summary(watched) == summary(quiet)


def test_a_run_that_is_stopped_again_and_again(tmp_path):
    whole = SMALL_ROUNDS.learn(Run(quiet=True), table())
    for stops in count():
        learned = SMALL_ROUNDS.learn(run := Stopped(tmp_path, looks=8 << stops), table())
        if not run.stopping:
            break
    assert stops > 1
    assert summary(learned) == summary(whole)


def test_rounds_of_gradients_are_not_repeated(tmp_path):
    gradients = Gradients(rounds=3, steps=4, restarts=2, slots=2, temporaries=1)
    learner = Learner(gradients, Search(chains=2, round_work=20_000))
    whole = learner.learn(Watched(tmp_path), classical.absolute)
    steps = []
    for run in killed_runs(tmp_path, 5):
        assert summary(learner.learn(run, classical.absolute)) == summary(whole)
        steps.append(run.progress.names)
    assert any("abs: gradients, round 3" in names and "abs: gradients, round 1" not in names for names in steps)


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    with gzip.open(Path(__file__).with_name("stage_v1.pt.gz")) as stored, (tmp_path / CHECKPOINT).open("wb") as copy:
        shutil.copyfileobj(stored, copy)
    said, run = [], Run(tmp_path, resume=tmp_path, quiet=True)
    run.progress.say = said.append
    learned = Learner(None, Search(chains=2, round_work=20_000)).learn(run, classical.order)
    assert learned.solved
    assert said == []


def test_refuted_shrinkings_are_counted_across_a_resumption(tmp_path, monkeypatch):
    """Each solution but the last is refuted, as a proof might do. After three shrinkings there must be no more."""
    searched = []

    def steps(extraction):
        searched.append(extraction.minimising)
        extraction.state.rounds += 1
        extraction.state.record.solved = extraction.state.rounds > 5
        return iter(())

    monkeypatch.setattr("tensor_computer.learn.extraction.Extraction.steps", steps)
    learner = Learner(None, Search(chains=2), start="def f(a, b):\n    return a + b\n")
    learner.learn(Watched(tmp_path), classical.add)
    assert searched == [True, True, True, False, False]
    repeated = set()
    for run in killed_runs(tmp_path, 99):
        searched.clear()
        learner.learn(run, classical.add)
        repeated.add(tuple(searched))
    assert repeated == {(True, True, True, False, False)[done:] for done in range(6)}
