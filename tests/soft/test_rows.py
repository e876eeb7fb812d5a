"""Soft rows against their lowered code on the exact machine, and compiled circuits against autograd."""

import numpy as np
import pytest
import torch

from tensor_computer.discrete.machine import run
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.soft.bits import from_bits
from tensor_computer.soft.compiler.circuits import LANES, Compiled, Levelled
from tensor_computer.soft.gates import Lukasiewicz, Minimum, Product
from tensor_computer.soft.rows import Choices, RowMachine
from tensor_computer.statements.forms import Family
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import ALL_OPERATIONS, FIELDS, PAPER_OPERATIONS, Vocabulary
from tensor_computer.tasks.classical import add, sum_array
from tests.soft.sorting import ORDER, PASS, SORT, SWAP


def whole_choices(vocabulary):
    return Choices(vocabulary, tuple(range(len(vocabulary.forms))), vocabulary.readable, vocabulary.constants)


def one_hot(choices, rows):
    rows = torch.as_tensor(np.array(rows))
    return [(rows[..., field, None] == torch.tensor(values)).float() for field, values in enumerate(choices.fields)]


def random_rows(choices, count, slots):
    random, families = np.random.default_rng(0), np.array([form.family for form in choices.forms])
    weights = (1 + 2 * np.isin(families, [Family.COMPUTE, Family.IF, Family.END])) / np.bincount(families)[families]
    rows = np.full((count, slots, FIELDS), choices.targets[0])
    for field, values in enumerate(choices.fields):
        rows[..., field] = random.choice(values, (count, slots), p=None if field else weights / weights.sum())
    return rows


@pytest.mark.parametrize(
    ("vocabulary", "inputs"),
    [
        (Vocabulary(add.signature, ALL_OPERATIONS, registers=3), [(3, -7), (2, 2), (-(2**31), 1)]),
        (Vocabulary(sum_array.signature, registers=4), [([5, -2, 1],), ([0, 9],)]),
        (Vocabulary(ORDER.vocabulary.signature, (), registers=5, library=(ORDER.subroutine,)), [([2, 1, 0], 0, 1)]),
    ],
    ids=["words", "array", "library"],
)
def test_random_rows_at_one_hot_equal_their_lowered_code(vocabulary, inputs):
    choices, compared = whole_choices(vocabulary), 0
    rows = random_rows(choices, 400, 6)
    ending = RowMachine(choices, inputs, slots=6, sweeps=4, width=32)(one_hot(choices, rows))
    assert all(((part == 0) | (part == 1)).all() for part in (ending.result, ending.cells, ending.finished))
    for number, row in enumerate(rows):
        program = Routine("row", vocabulary, row).program
        for case, arguments in enumerate(inputs):
            result, cells, faults, finished = (part[number, case] for part in ending)
            try:
                exact = run(program, *arguments, max_steps=2000)
            except (MachineFaultError, StepLimitError):
                assert faults or not finished
                continue
            if finished and not faults:
                compared += 1
                assert vocabulary.signature.result is None or from_bits(result) == exact.result, row
                assert all(from_bits(cells).tolist()[: len(array)] == array for array in exact.arrays), row
    assert compared > len(rows) * len(inputs) / 3


@pytest.mark.parametrize("routine", [SWAP, ORDER, PASS, SORT], ids=lambda routine: routine.name)
def test_sorting_routines_run_through_their_library_on_narrow_words(routine):
    choices, indices = whole_choices(routine.vocabulary), (0, 1)[: len(routine.vocabulary.arguments) - 1]
    inputs = [(values, *indices) for values in ([3, 2, -1], [1, 5, 4])]
    ending = RowMachine(choices, inputs, slots=len(routine.row), sweeps=3, width=8)(one_hot(choices, [routine.row]))
    assert from_bits(ending.cells[0]).tolist() == [run(routine.program, *each).arrays[0] for each in inputs]
    assert ending.finished.all()
    assert not ending.faults.any()


def soft_fields(choices, rows, slots, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    shapes = [(rows, slots, len(values)) for values in choices.fields]
    return [torch.randn(shape, generator=generator, dtype=dtype).requires_grad_() for shape in shapes]


@pytest.mark.parametrize("gates", [Product(), Minimum(), Lukasiewicz()], ids=lambda gates: type(gates).__name__)
def test_circuits_give_the_values_and_gradients_of_autograd(gates):
    vocabulary = Vocabulary(sum_array.signature, PAPER_OPERATIONS[:3], registers=4, library=(SWAP.subroutine,))
    choices, found = whole_choices(vocabulary), []
    for compiled in (False, True):
        machine = RowMachine(choices, [([5, -2],), ([7],)], slots=2, sweeps=2, width=8, gates=gates, compiled=compiled)
        logits = soft_fields(choices, 17, 2)
        ending = machine([field.softmax(-1) for field in logits])
        found.append((*ending, *torch.autograd.grad(sum(part.square().sum() for part in ending), logits)))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


def test_rows_pass_gradcheck():
    choices = whole_choices(Vocabulary(sum_array.signature, PAPER_OPERATIONS[:1], registers=3))
    machine = RowMachine(choices, [([5, -2],)], slots=2, sweeps=2, width=8, compiled=False).double()
    logits = soft_fields(choices, 1, 2, torch.float64)

    def ending(*logits):
        return torch.cat([part.flatten() for part in machine([field.softmax(-1) for field in logits])])

    assert torch.autograd.gradcheck(ending, logits, fast_mode=True)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_circuit_gives_the_same_by_levels_as_compiled(device):
    machine = RowMachine(whole_choices(SWAP.vocabulary), [([1, 2], 0, 1)], slots=2, sweeps=1, width=8)
    for circuit in (*machine.routing.scan.circuits, *machine.running.circuits):
        inputs = torch.rand(circuit.inputs, LANES, generator=torch.Generator().manual_seed(0)) / 16
        found = Levelled(circuit, LANES, torch.device(device))(inputs.to(device))
        torch.testing.assert_close(found.cpu(), Compiled(circuit)(inputs))
