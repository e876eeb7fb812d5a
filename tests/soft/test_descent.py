"""The gradient phases, through their own interface and through the settings."""

from functools import partial

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.gradient.cases import soft_cases
from tensor_computer.learn.gradient.descent import SHORTEST_PERIOD, Gradients
from tensor_computer.learn.gradient.relaxations import Gumbel, Softmax, Sparsemax
from tensor_computer.learn.gradient.schedules import Annealing
from tensor_computer.learn.suite import Suite
from tensor_computer.soft.bits import from_bits
from tensor_computer.soft.gates import Gates
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.classical import absolute, add, maximum, order, sum_array
from tests.soft.sorting import ORDER
from train_harness.errors import UserError
from train_harness.loop import completed
from train_harness.optimizers import Adam
from train_harness.run import Run


def descend(task, gradients, *, run=None, seed=0, vocabulary=None, start=None, judge=None):
    """The descent, and its first row's accuracy on fresh cases."""
    random, vocabulary = np.random.default_rng(seed), vocabulary or Vocabulary(task.signature)
    cases, known = task.training(random, 512), Suite(task.validation(random)[:100], task.step_budget)

    def by_accuracy(rows):
        best = max(known.accuracy(Routine("row", vocabulary, row).program) for row in rows)
        return best, best == 1

    run = run or Run(quiet=True, device="cpu")
    descent = completed(
        gradients.descend(run, task.name, vocabulary, cases, seed=seed, judge=judge or by_accuracy, start=start)
    )
    fresh = Suite(task.held_out(random)[:100], task.step_budget)
    return descent, fresh.accuracy(Routine("row", vocabulary, descent.rows[0]).program)


def never(rows):
    return 0.0, False


@pytest.mark.parametrize("task", [add, maximum, absolute], ids=lambda task: task.name)
def test_gradients_alone_learn_arithmetic(task):
    descent, accuracy = descend(task, Gradients(rounds=8))
    assert accuracy == descent.phases[-1]["best_accuracy"] == 1


def test_noise_alone_does_not():
    assert descend(maximum, Gradients(optimizer=partial(Adam, lr=0.0), steps=40))[1] < 1


def test_a_starting_row_is_mended_through_a_library_call():
    start = ORDER.row.copy()
    start[2, 0] = ORDER.vocabulary.kinds["if_equal"]
    assert descend(order, Gradients(rounds=4, slots=4), vocabulary=ORDER.vocabulary, start=start)[1] == 1


def test_every_phase_runs_and_is_logged(tmp_path):
    descent, _ = descend(maximum, Gradients(steps=10), run=Run(tmp_path, quiet=True, device="cpu"), judge=never)
    steps = {phase["phase"]: phase["steps"] for phase in descent.phases}
    assert steps == {"warm-up": 2, "annealing": 7, "crystallization": 1}
    tags = EventAccumulator(str(tmp_path)).Reload().Tags()
    assert {"train/loss", *(f"gradients/{name}" for name in ("accuracy", "temperature", "selector_entropy"))} <= {
        *tags["scalars"]
    }
    assert tags["images"] == ["selectors/max"]


def test_a_seed_fixes_the_rows_even_across_an_interruption(tmp_path):
    gradients, run = Gradients(steps=20), Run(tmp_path, quiet=True, device="cpu")

    def interrupt(rows):
        run.interrupted = True
        return never(rows)

    cut, _ = descend(maximum, gradients, run=run, judge=interrupt)
    assert sum(phase["steps"] for phase in cut.phases) == SHORTEST_PERIOD
    resumed = Run(tmp_path, quiet=True, device="cpu", resume=tmp_path)
    whole, other = (descend(maximum, gradients, seed=seed, judge=never)[0].rows for seed in (0, 1))
    assert np.array_equal(descend(maximum, gradients, run=resumed, judge=never)[0].rows, whole)
    assert not np.array_equal(whole, other)


def test_a_lesson_takes_the_narrowest_words_that_hold_enough_cases():
    small, large = ([add.case(base + n, n) for n in range(12)] for base in (0, 20_000))
    assert soft_cases(small + large, None, width=8, elements=3).cases == small
    examples = soft_cases(small[:5] + large, 0xFF, width=8, elements=3)
    assert from_bits(examples.wanted[:, 0]).tolist() == [case.result for case in small[:5] + large]
    assert (examples.width, from_bits(examples.counted).unique().item()) == (16, 0xFF)


def test_full_words_train_to_the_end_with_a_divider_on_offer():
    cases, vocabulary = [add.case(10**8 + n, 3 * n) for n in range(20)], Vocabulary(add.signature, [Op.DIV, Op.ADD])
    descent = completed(Gradients(steps=20, restarts=4).descend(Run(quiet=True), "add", vocabulary, cases, judge=never))
    assert sum(phase["steps"] for phase in descent.phases) == 20


def test_long_arrays_are_left_to_search():
    cases, vocabulary = [sum_array.case([1] * 100)], Vocabulary(sum_array.signature)
    assert completed(Gradients().descend(Run(quiet=True), "sum", vocabulary, cases, judge=never)) == ([], [])


@pytest.mark.parametrize("relaxation", [Softmax(), Gumbel(0.01), Sparsemax()], ids=lambda each: type(each).__name__)
def test_relaxations_give_distributions_that_cool_to_one_hot(relaxation):
    logits, generator = torch.tensor([0.5, 1.0, -2.0]), torch.Generator()
    torch.testing.assert_close(relaxation(logits, 2.0, generator).sum(), torch.tensor(1.0))
    torch.testing.assert_close(relaxation(logits, 0.01, generator), torch.tensor([0.0, 1.0, 0.0]))


def test_annealing_ends_at_the_coldest():
    temperatures = [Annealing(10, 0.01, 0.25, 0)(step, 4).temperature for step in range(4)]
    assert temperatures == pytest.approx([10, 1, 0.1, 0.01])


class Smooth(Gates):
    def conjoin(self, a, b):
        return torch.sin(a * b * torch.pi / 2)


def test_gates_that_cannot_be_traced_say_what_to_do():
    with pytest.raises(UserError, match=r"no `sin`.*compiled=false"):
        descend(add, Gradients(gates=Smooth()))
    assert descend(add, Gradients(gates=Smooth(), compiled=False, steps=1, slots=1, restarts=2), judge=never)[0].rows


def configured(repository, *overrides):
    with initialize_config_dir(str(repository / "conf"), version_base="1.3"):
        return instantiate(compose("train", ["+experiment=add", *overrides]).gradients, _convert_="all")


def test_the_default_settings_are_the_constructors(repository):
    found, plain = vars(configured(repository)), vars(Gradients())
    assert found.pop("optimizer").keywords["lr"] == plain.pop("optimizer").keywords["lr"]
    assert type(found.pop("gates")) is type(plain.pop("gates"))
    assert found == plain


def test_every_option_of_every_group_trains(repository):
    for path in sorted((repository / "conf" / "gradients").rglob("*.yaml")):
        choice = f"{path.parent.relative_to(repository / 'conf')}={path.stem}"
        gradients = configured(
            repository, choice, "gradients.rounds=1", "gradients.steps=2", "gradients.slots=2", "gradients.words=bits"
        )
        assert sum(phase["steps"] for phase in descend(add, gradients, judge=never)[0].phases) == 2, choice


@pytest.mark.parametrize("setting", [{"slots": 0}, {"steps": 1.5}, {"width": 9}, {"decay": 2}, {"work": "much"}])
def test_bad_settings_are_named(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        Gradients(**setting)


@pytest.mark.gpu
def test_gradients_learn_on_cuda():
    assert descend(add, Gradients(rounds=4), run=Run(quiet=True, device="cuda"))[1] == 1
