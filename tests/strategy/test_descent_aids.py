"""The plateau detector, and the gradients' auxiliary loss."""

import numpy as np
import pytest
import torch

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.gradient.plateau import Plateau
from tensor_computer.learn.gradient.relaxations import Softmax
from tensor_computer.learn.gradient.schedules import Annealing
from tensor_computer.learn.gradient.selectors import RowSelectors, choices_for
from tensor_computer.soft.bits import from_bits
from tensor_computer.soft.rows import RowMachine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks import classical
from train_harness.loop import completed
from train_harness.run import Run


def curve(gradients, task):
    """The evaluations of one descent, with ADD as the only operation."""
    vocabulary, cases = Vocabulary(task.signature, (Op.ADD,)), task.training(np.random.default_rng(0), 64)
    descent = completed(
        gradients.descend(Run(quiet=True), task.name, vocabulary, cases, judge=lambda rows: (0.0, False))
    )
    return [point for phase in descent.phases for point in phase.get("curve", ())]


def four_rows():
    """One on a plateau; then one that is steep, one that hardens well, and one that has decided."""
    logits = torch.full((4, 3, 10), 0.1)
    logits[3, :, 0] = 20
    logits.grad = torch.zeros_like(logits)
    logits.grad[1] = 1
    return [logits], torch.tensor([1.0, 1, 0, 1])


@pytest.mark.parametrize("escape", ["noise", "cooling"])
def test_only_a_row_that_meets_all_three_conditions_is_moved(escape):
    plateau, (logits, losses) = Plateau(escape=escape), four_rows()
    before = logits[0].clone()
    plateau.push(logits, plateau.detect(logits, 1.0, losses), torch.Generator().manual_seed(0))
    assert (logits[0] != before).flatten(1).any(1).tolist() == [True, False, False, False]


def test_heat_makes_a_plateau_of_a_decided_row():
    logits, losses = four_rows()
    assert Plateau().detect(logits, 100.0, losses).tolist() == [True, False, False, True]


def test_a_descent_reports_its_plateaus():
    hot = Annealing(hottest=100, coldest=100, crystallization=0)
    points = curve(
        Gradients(schedule=hot, relaxation=Softmax(), steps=2, slots=2, plateau=Plateau()), classical.absolute
    )
    assert points[0]["on_a_plateau"] > 0.5


def test_checkpoints_show_a_sum_as_it_grows():
    vocabulary = Vocabulary(classical.sum_array.signature, operations=(Op.ADD,))
    row = read_sketch("def f(v):\n    for x in v:\n        r = r + x\n    return r\n", vocabulary).row
    choices = choices_for(vocabulary, temporaries=1, loops=True, start=row)
    fields = RowSelectors(choices, 1, len(row), 0.0, torch.Generator(), row).one_hot()
    machine = RowMachine(choices, [([1, 2, 4],)], slots=len(row), sweeps=4, width=8)
    assert [from_bits(ending.result).item() for ending in machine.checkpoints(fields)] == [1, 3, 7, 7]


def test_the_auxiliary_loss_charges_a_right_program_for_its_partial_sums():
    task = classical.sum_array
    vocabulary, cases = Vocabulary(task.signature, (Op.ADD,)), task.training(np.random.default_rng(0), 64)
    start = read_sketch("def f(v):\n    for x in v:\n        r = r + x\n    return r\n", vocabulary).row

    def first_loss(auxiliary):
        one_hot, run, shown = Annealing(warm_up=0, crystallization=1), Run(quiet=True), {}
        run.board.scalars = lambda figures, step: shown.update(figures)
        settings = Gradients(Softmax(), schedule=one_hot, steps=1, restarts=1, slots=1, spread=0, auxiliary=auxiliary)
        completed(settings.descend(run, "sum", vocabulary, cases, judge=lambda rows: (0.0, False), start=start))
        return shown["train/loss"]

    plain, guided, doubled = map(first_loss, (0, 1, 2))
    assert plain == pytest.approx(0, abs=1e-5)
    assert guided > 0.01
    assert doubled == pytest.approx(2 * guided, rel=1e-3)
