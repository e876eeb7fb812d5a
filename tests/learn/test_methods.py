"""The method interface: the loop, a stage as a method, and methods of one's own."""

import json
from copy import deepcopy
from itertools import product

import pytest

from tensor_computer.learn.api import learn
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.mcmc.prior import Prior
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import ROUND_WORK, drive
from tensor_computer.learn.state import StageMethod
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.specified import SpecifiedTask
from train_harness.errors import UserError
from train_harness.launcher import launch
from train_harness.run import Run
from train_harness.threads import in_parallel

SMALL_ROUNDS = Search(chains=2, enumeration=False, round_work=20_000)


class Counting:
    """Counts up to a goal, in steps that it cannot divide."""

    def __init__(self, goal, step):
        self.goal, self.step, self.count = goal, step, 0

    @property
    def finished(self):
        return self.count >= self.goal

    def advance(self, work):
        spent = -(-work // self.step) * self.step
        self.count += spent
        return spent

    def candidates(self):
        return [self.count]

    def state_dict(self):
        return {"count": self.count}

    def load_state_dict(self, state):
        self.count = state["count"]


class OneOperation(StageMethod):
    name = finder = "one operation"

    def steps(self):
        vocabulary = self.state.problem.vocabulary
        choices = product(("SUB", "MUL", "ADD"), vocabulary.readable[:2], vocabulary.readable[:2])
        yield from self.try_each(vocabulary.row((name, vocabulary.result, a, b)) for name, a, b in choices)


def test_the_loop_ends_when_a_method_is_finished_or_has_done_enough():
    finishing, endless = Counting(1000, 7), Counting(10**9, 7)
    drive(Run(quiet=True), finishing, "count", work=70)
    drive(Run(quiet=True), endless, "count", until=lambda: endless.count > 200, work=70)
    assert (finishing.candidates(), endless.candidates()) == ([1050], [210])


def test_a_stopped_method_goes_on_from_where_it_was(tmp_path):
    run, stopped, resumed = Run(tmp_path, quiet=True), Counting(1000, 1), Counting(1000, 1)
    drive(run, stopped, "count", until=lambda: setattr(run, "interrupted", stopped.count >= 300), work=100)
    seen = []
    drive(Run(resume=tmp_path, quiet=True), resumed, "count", until=lambda: seen.append(resumed.count), work=100)
    assert (stopped.count, seen) == (300, [*range(300, 1000, 100)])


def test_parallel_jobs_may_have_parallel_jobs():
    def squares(first):
        return in_parallel([lambda n=n: n * n for n in range(first, first + 3)])

    assert in_parallel([lambda first=first: squares(first) for first in range(0, 90, 3)])[-1] == [87**2, 88**2, 89**2]


def test_a_stage_finds_the_same_routine_however_its_work_is_divided_and_restored():
    learner = Learner(Gradients(steps=4, restarts=2, slots=2, temporaries=1), SMALL_ROUNDS)
    alone, coarse, sliced = (learner.stage(Run(quiet=True), classical.absolute) for _ in range(3))
    alone.learn()
    drive(coarse.run, coarse, "stage", work=300_000)
    for _ in range(3):  # the start, and two steps of gradients
        sliced.advance(1)
    assert not sliced.record.phases
    restored = learner.stage(Run(quiet=True), classical.absolute)
    restored.load_state_dict(deepcopy(sliced.state_dict()))
    restored.learn()
    outcomes = {(each.candidates()[0].assembly, each.record.candidates) for each in (alone, coarse, restored)}
    assert (len(outcomes), alone.record.solved) == (1, True)


def test_a_stage_offers_a_routine_that_fits_all_but_a_few_rows():
    task = ExamplesTask.from_rows([(a, b, a + b + (a == 3)) for a in range(20) for b in range(a % 3, 20, 3)])
    stage = Learner(None, None, methods=[OneOperation]).stage(Run(quiet=True), task)
    stage.learn()
    assert not stage.record.solved
    assert stage.candidates()[0].pseudocode.endswith("return a + b")


def test_a_method_of_ones_own_is_credited_and_counted(tmp_path):
    method = f"learn.methods=[{{_target_:{__name__}.OneOperation,_partial_:true}}]"
    assert launch("train", ["+experiment=add", "learn=search_only", method, f"hydra.run.dir={tmp_path}"]) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    phase = result["stages"][0]["phases"][0]
    assert (result["found_by"], phase["phase"], phase["candidates"]) == ("one operation", "one operation", 10)
    with pytest.raises(UserError, match="methods"):
        Learner(None, methods=["OneOperation"])


def test_a_method_hands_a_smaller_task_back():
    squared_sum = SpecifiedTask(lambda a, b: (a + b) ** 2, classical.add.domains, classical.add.steps, name="squared")

    class Squaring(StageMethod):
        name = finder = "squaring"

        def steps(self):
            problem, vocabulary = self.state.problem, self.state.problem.vocabulary
            if problem.task is squared_sum:
                inner = self.state.new_stage(classical.add)
                while not inner.finished:
                    yield inner.advance(ROUND_WORK)
                square = ("MUL", vocabulary.result, vocabulary.result, vocabulary.result)
                yield from self.try_each([vocabulary.row(*inner.candidates()[0].named_statements, square)])

    learned = learn(squared_sum, learner=Learner(None, None, methods=[OneOperation, Squaring]), seconds=None)
    assert (learned.solved, learned.stages[0].found_by, learned(3, 4)) == (True, "squaring", 49)


def test_search_draws_on_the_prior_that_it_is_given():
    def operations(prior):
        stage = Learner(None, Search(2, False, 20_000, prior=prior)).stage(Run(quiet=True), classical.multiply)
        stage.learn(patience=5)
        return {name for routine in stage.candidates() for name, *_ in routine.named_statements}

    assert "MUL" in operations(Prior())
    assert "MUL" not in operations(Prior(styles=({"ADD": 1, "MOV": 1, "while": 1},), outside_style=0))


def test_generic_names_are_the_same_in_every_task():
    plain = Vocabulary(classical.sum_array.signature)
    rich = Vocabulary(classical.swap.signature, own_name="swap", scratch=8)
    names = [{form.generic_name for form in each.forms} for each in (plain, rich)]
    assert len(rich.forms) > len(plain.forms) + 6
    assert names[0] ^ names[1] == {"return", "recur", "recur_on_whole"}
