"""The learner, from its Python interface."""

import itertools
import random

import numpy as np
import pytest

from tensor_computer.discrete.machine import Machine
from tensor_computer.learn.api import learn
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.routine import Routine
from tensor_computer.tasks import classical
from tensor_computer.tasks.domains import Word
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.specified import SpecifiedTask
from train_harness.errors import UserError
from train_harness.run import Run

SEARCH = Learner(gradients=None)
CHAINS = Learner(gradients=None, search=Search(enumeration=False))
STAGES = (classical.swap, classical.order, classical.bubble_pass)


@pytest.fixture(scope="module")
def sort():
    return learn(classical.bubble_sort, curriculum=STAGES, learner=SEARCH, seconds=None, seed=3)


def test_the_sort_sorts(sort):
    assert sort.solved
    assert sort.held_out == {"cases": 1000, "passed": 1000}
    rng = random.Random(0)
    arrays = [[*values] for n in range(5) for values in itertools.product((-(2**31), 0, 2**31 - 1), repeat=n)]
    arrays += [[rng.randrange(-(2**31), 2**31) for _ in range(300)], [*range(300, 0, -1)]]
    assert [sort(values) for values in arrays] == [[sorted(values)] for values in arrays]


def test_the_sort_exchanges_only_neighbours(sort):
    values = random.Random(1).sample(range(100), 9)
    machine = Machine(sort.program, [values])
    cells, states = machine.words(machine.layout.arrays[0]), [values]
    while not machine.advance():
        if sorted(cells) == sorted(values) and cells.tolist() != states[-1]:
            states.append(cells.tolist())
    assert len(states) - 1 == sum(a > b for a, b in itertools.combinations(values, 2))
    for before, after in itertools.pairwise(states):
        first, second = np.flatnonzero(np.not_equal(before, after))
        assert second == first + 1


def test_the_same_seed_gives_the_same_program(sort):
    again = learn(classical.bubble_sort, curriculum=STAGES, learner=SEARCH, seconds=None, seed=3)
    assert again.routine.assembly == sort.routine.assembly
    assert again.as_json()["candidates"] == sort.as_json()["candidates"]


@pytest.mark.parametrize(
    "task", [classical.add, classical.maximum, classical.absolute, classical.sum_array], ids=lambda t: t.name
)
@pytest.mark.parametrize("learner", [SEARCH, CHAINS], ids=["default", "chains"])
def test_small_tasks_are_learned_with_no_dead_statement(task, learner):
    learned = learn(task, learner=learner, seconds=None)
    assert learned.solved
    examiner, routine = Suite(task.held_out(np.random.default_rng(9)), task.step_budget), learned.routine
    assert examiner.accuracy(learned.program) == 1
    for slot in np.flatnonzero(routine.row[:, 0] > 1):
        assert examiner.accuracy(Routine("f", routine.vocabulary, np.delete(routine.row, slot, 0)).program) < 1


def test_a_rare_case_that_validation_finds_is_learned():
    def saturating(x: int) -> int:
        return x + 1 if x < 2**31 - 1 else x

    learned = learn(SpecifiedTask(saturating, [Word()], lambda n: 32), learner=SEARCH, seconds=None)
    assert [learned(x) for x in (5, 2**31 - 2, 2**31 - 1)] == [6, 2**31 - 1, 2**31 - 1]


def test_held_out_cases_choose_nothing():
    rows = [(x, 3 * x + 1) for x in range(0, 80, 2)]
    honest, spoiled = ExamplesTask.from_rows(rows), ExamplesTask.from_rows(rows)
    spoiled.dataset.held_out[0] = spoiled.dataset.held_out[0]._replace(results=(-1,))
    first, second = (learn(task, learner=SEARCH, seconds=None) for task in (honest, spoiled))
    assert second.routine.assembly == first.routine.assembly
    assert (first.solved, second.solved) == (True, False)
    assert second.held_out == {"cases": 8, "passed": 7}
    assert [failure["expected"] for failure in second.failures] == ["-1"]


def test_few_examples_give_alternatives_and_an_input_that_separates_them():
    learned = learn(ExamplesTask.from_rows([(1, 2, 2), (2, 2, 4)]), learner=Learner(None, trees=False), seconds=None)
    assert learned.error_bound == 1
    assert learned.alternatives
    for routine, arguments, gives, chosen_gives, _ in learned.alternatives:
        assert [Machine(routine.program, row).run().result for row in ((1, 2), (2, 2))] == [2, 4]
        assert gives != chosen_gives == str(learned(*arguments))


class Impatient(Run):
    """Stops once search has done some rounds."""

    rounds = 3

    @property
    def stopping(self):
        return self.steps >= self.rounds


def test_a_resumed_search_reaches_the_same_program(tmp_path):
    learner = Learner(gradients=None, search=Search(enumeration=False, round_work=20_000))
    whole = learner.learn(Run(quiet=True), classical.order)
    stopped = learner.learn(Impatient(tmp_path, quiet=True), classical.order)
    resumed = learner.learn(Run(tmp_path, resume=tmp_path, quiet=True), classical.order)
    assert (whole.solved, stopped.solved) == (True, False)
    assert resumed.routine.assembly == whole.routine.assembly
    assert resumed.stages[0].candidates == whole.stages[0].candidates


def test_a_run_resumed_on_corrected_examples_forgets_the_wrong_ones(tmp_path):
    rows = [(x, 5 * x) for x in range(1, 1000)]
    spoiled = ExamplesTask.from_rows([(x, y + x * x % 97 * (x % 100 == 99)) for x, y in rows])
    stopped = CHAINS.learn(Impatient(tmp_path, quiet=True), spoiled)
    resumed = CHAINS.learn(Run(tmp_path, resume=tmp_path, quiet=True, seconds=60), ExamplesTask.from_rows(rows))
    assert (stopped.solved, resumed.solved) == (False, True)


def test_a_search_resumes_with_another_number_of_chains(tmp_path):
    few, many = (Learner(None, Search(chains, enumeration=False, round_work=20_000)) for chains in (2, 8))
    assert not few.learn(Impatient(tmp_path, quiet=True), classical.order).solved
    assert many.learn(Run(tmp_path, resume=tmp_path, quiet=True), classical.order).solved


def test_gradients_alone_say_when_they_have_nothing_to_train_on():
    task = ExamplesTask.from_rows([([n] * 40, n) for n in range(9)])
    with pytest.raises(UserError, match="short arrays"):
        learn(task, learner=Learner(Gradients(), None))


def test_a_shift_count_is_shown_as_the_machine_takes_it():
    task = ExamplesTask.from_rows([(x, x >> 8) for x in range(-9000, 9000, 371)], names=["x"])
    learned = learn(task, learner=Learner(gradients=None, start="def f(x):\n    return x >> 170132488\n"), seconds=None)
    assert "x >> 8" in learned.routine.pseudocode


def test_a_solution_full_of_idle_statements_is_shrunk():
    start = "def f(x):\n    y = 0\n    r = 0\n    r = r | x\n    if x < 1:\n        r = y - x\n    return r\n"
    learned = learn(classical.absolute, learner=Learner(gradients=None, start=start), seconds=None)
    assert learned.solved
    assert len(learned.program.code) <= 5


def test_a_folder_that_holds_another_run_is_left_alone(tmp_path):
    doubling, tripling = (ExamplesTask.from_rows([(x, factor * x) for x in range(30)]) for factor in (2, 3))
    assert learn(doubling, learner=SEARCH, folder=tmp_path, seconds=None).solved
    first = (tmp_path / "program.asm").read_text()
    with pytest.raises(UserError, match="holds another run"):
        learn(tripling, learner=SEARCH, folder=tmp_path)
    assert (tmp_path / "program.asm").read_text() == first
