import json
from functools import partial
from random import Random

import pytest
import torch

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Comprehension, Variable, call
from tensor_computer.language.types import INT, list_of
from tensor_computer.learn.api import learn
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.odds.model import Guide, load_model, shipped_model
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.learn.wake_sleep import job
from tensor_computer.learn.wake_sleep.examples import Example, function_of
from tensor_computer.learn.wake_sleep.lessons import lesson_of
from tensor_computer.learn.wake_sleep.mining import called_by, mine
from tensor_computer.learn.wake_sleep.network import Network, widened
from tensor_computer.learn.wake_sleep.waking import wake
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.errors import UserError
from train_harness.launcher import launch
from train_harness.optimizers import Adam
from train_harness.run import Run
from train_harness.schedules import Cosine

X, Y, VALUES = Variable("x", INT), Variable("y", INT), Variable("values", list_of(INT))


def example(tree, task, variables=(X, Y)):
    return Example(function_of(tree, variables, None), [(3, 4), (10, 2), (7, 7)], task)


def scrambled(tree):
    return call("modulo", call("add", call("multiply", tree, 37), 11), 101)


def test_mining_finds_a_fragment_that_tasks_apply_to_different_things():
    programs = [call("max", scrambled(X), Y), scrambled(call("subtract", X, Y)), call("abs", scrambled(Y))]
    library = mine([example(tree, str(at)) for at, tree in enumerate(programs)], 5)
    assert library == [function_of(scrambled(X), [X], None)]
    assert [called_by(tree, library) for tree in programs] == [{0}, set(), {0}]
    assert mine([example(tree, "one task") for tree in programs], 5) == []


def test_mining_sees_through_the_names_of_a_loops_variables_and_keeps_them_inside():
    def scaled(name, source):
        item = Variable(name, INT)
        return Comprehension((item,), (source,), call("abs", call("multiply", item, X)))

    programs = [call("sum", scaled("item0", VALUES)), call("sort", scaled("other1", call("unique", VALUES)))]
    library = mine([example(tree, str(at), (X, VALUES)) for at, tree in enumerate(programs)], 5)
    assert library == [function_of(scaled("item0", VALUES), [VALUES, X], None)]


def test_waking_keeps_the_smaller_tasks_program_and_credits_the_strategy():
    random = Random(0)
    lists = [random.choices(range(50), k=5) for _ in range(20)]
    task = ExamplesTask.from_rows([(each, [37 * x * x + 11 for x in each]) for each in lists])
    examples, tallies = wake(task.dataset, Guide(), 10**8, 0, lambda: False)
    assert [each.tree.type for each in examples] == [INT, list_of(INT)]
    assert [each.strategy for each in tallies if each.succeeded and each.situation == "split list: list"] == ["map"]


def test_torch_and_numpy_agree_and_a_widened_model_keeps_what_it_knew():
    start, lesson = shipped_model(), lesson_of(example(scrambled(X), ""), [], Random(0))
    lesson.signature["a new feature"] = 1.0
    model = widened(start, [lesson] * 20, [*start.library, function_of(scrambled(X), [X], None)], Random(0))
    features = torch.tensor([[model.features.index(name) for name in lesson.signature]])
    logits = Network(model, torch.device("cpu"))(features, torch.tensor([[*lesson.signature.values()]]))[0].tolist()
    assert logits == pytest.approx(model.logits(lesson.signature).tolist(), abs=1e-3)
    kept = [logits[model.outputs.index(name)] for name in start.outputs]
    assert kept == pytest.approx(start.logits(lesson.signature).tolist(), abs=1e-3)


def check_digit(n):
    return (37 * n + 11) % 101


@pytest.fixture
def folder(tmp_path):
    (tasks := tmp_path / "tasks").mkdir()
    for name in ("a", "b"):
        numbers = Random(name).sample(range(1000), 40)
        (tasks / f"{name}.csv").write_text("n,result\n" + "".join(f"{n},{check_digit(n)}\n" for n in numbers))
    (tasks / "._a.csv").write_bytes(b"\0\5")
    return tasks


def test_training_on_own_tasks_brings_a_new_one_within_reach(folder, tmp_path, monkeypatch):
    settings = [f"tasks.path={folder}", "odds.dreams=300", "odds.steps=60", "optimizer.lr=0.01"]
    assert launch("train", ["+experiment=odds", *settings, f"hydra.run.dir={tmp_path / 'run'}"]) == 0
    assert json.loads((tmp_path / "run/result.json").read_text())["unsolved"] == []
    path, random = tmp_path / "run/odds.safetensors", Random(0)
    pairs = [(random.randrange(1000), random.randrange(1000)) for _ in range(40)]
    rows = [(a, b, check_digit(a) ^ check_digit(b)) for a, b in pairs]

    def solves(guide):
        search = TreeSearch(
            Schema((Column("a"), Column("b")), (Column("r"),)), [Row(r[:2], r[2:]) for r in rows], guide=guide
        )
        while search.work < 10**7:
            search.advance()
        return not search.candidates()[0].wrong

    assert solves(load_model(path))
    assert not solves(shipped_model())
    monkeypatch.delattr("tensor_computer.learn.trees.search.shipped_model")  # the file must take its place
    task = ExamplesTask.from_rows([(a, b, a - b) for a, b in pairs])
    learned = learn(task, learner=Learner(gradients=None, odds_file=path), seconds=600)
    assert learned.solved
    assert "library" in learned.exceptions


def test_a_stopped_training_resumes_to_the_same_model(folder, tmp_path, monkeypatch):
    def trained(name, resume=None, stop_after=None):
        with Run(tmp_path / name, resume=resume, quiet=True) as run, monkeypatch.context() as patch:
            if stop_after:
                step = getattr(*stop_after)
                patch.setattr(*stop_after, lambda *given: (step(*given), setattr(run, "interrupted", True))[0])
            recipe = job.Recipe(cycles=1, work=10**8, dreams=100, steps=4, routines=2)
            return job.train_odds(run, {"path": folder}, None, True, recipe, partial(Adam, lr=0.01), Cosine())

    assert trained("whole")
    assert not trained("first", stop_after=(job, "wake"))
    assert not trained("second", tmp_path / "first", stop_after=(job.Sleep, "after_step"))
    assert trained("third", tmp_path / "second")
    assert (tmp_path / "third/odds.safetensors").read_bytes() == (tmp_path / "whole/odds.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("tasks", "message"),
    [({"path": "."}, "holds no file"), ({"path": "gone"}, "cannot be read"), ({"others": ["x"]}, "give each a path")],
)
def test_tasks_that_cannot_be_read_are_named(tasks, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        job.train_odds(Run(quiet=True), tasks, None, True, job.Recipe(1, 1, 100, 1, 0), Adam, Cosine())
