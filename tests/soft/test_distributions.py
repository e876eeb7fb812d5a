"""The machine whose words are distributions, against the exact machine."""

import numpy as np
import pytest
import torch

from tensor_computer.discrete.batch import Batch
from tensor_computer.learn.gradient.selectors import RowSelectors, choices_for
from tensor_computer.soft.distributions import INTEGERS, OTHER, DistributionMachine, to_distribution
from tensor_computer.soft.rows import Choices
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.classical import sum_array

VOCABULARY = Vocabulary(sum_array.signature, writes_arrays=False)
INPUTS = [([3],), ([-2, 1],), ([1, 0, 2],), ([2, -4, 3],)]


@pytest.fixture(scope="module")
def machine():
    choices = choices_for(VOCABULARY, temporaries=3, loops=True, start=None)
    return DistributionMachine(
        Choices(VOCABULARY, choices.kinds, choices.variables, choices.constants, True), INPUTS, slots=4, sweeps=4
    )


def test_one_hot_rows_give_the_exact_result_or_none(machine):
    selectors = RowSelectors(machine.choices, 300, 4, 1.0, torch.Generator().manual_seed(0), None, looping=0.5)
    results, batch, agreed = machine(selectors.one_hot()).result, Batch(INPUTS), []
    for row, soft in zip(selectors.hardened(), results, strict=True):
        exact, _, _, halted = batch.run(Routine("row", VOCABULARY, row).program, np.full(len(INPUTS), 1000))
        for value, finished, found in zip(exact.tolist(), halted, soft, strict=True):
            if found[:OTHER].sum() > 1e-6:
                assert finished, Routine("row", VOCABULARY, row).pseudocode
                torch.testing.assert_close(found, to_distribution(value))
                agreed.append(value)
    assert len(agreed) > 600
    assert {*agreed} >= {*range(-2, 4)}


def test_a_blend_of_two_loops_gives_each_one_s_result_by_its_weight(machine):
    choices, (length,), (total, i, x) = machine.choices, VOCABULARY.lengths, VOCABULARY.locals[:3]

    def fields(first):
        row = VOCABULARY.row(("for_up", i, first, length), ("load0", x, i), ("ADD", total, total, x), ("end",))
        return [
            (torch.tensor(row[None, :, at, None]) == torch.tensor(each)).float()
            for at, each in enumerate(choices.fields)
        ]

    blend = [torch.lerp(whole, rest, 0.25) for whole, rest in zip(fields(0), fields(1), strict=True)]
    found = machine(blend).result[0, 0]
    torch.testing.assert_close(found, 0.75 * to_distribution(3) + 0.25 * to_distribution(0))
    sums = machine(fields(0)).result[0].argmax(-1) + INTEGERS.start
    assert sums.tolist() == [sum(values) for (values,) in INPUTS]
