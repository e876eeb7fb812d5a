import random

import pytest

from tensor_computer.discrete import batch as batch_module
from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.faults import MachineFaultError
from tests.conformance.generator import CORE_FAULTS, generate
from train_harness.errors import UserError


def check(program, cases, limits, first=0, last=None):
    batch = Batch(cases)
    outcomes = batch.run(program, limits, first, last)
    cells = []
    for index, (arguments, limit) in enumerate(list(zip(cases, limits, strict=True))[first:last]):
        machine = Machine(program, arguments)
        try:
            halted = machine.advance(limit)
        except MachineFaultError:
            halted = False
        assert outcomes.halted[index] == halted
        assert (outcomes.results[index], outcomes.steps[index]) == (machine.registers[0], machine.steps)
        cells += [word for region in machine.layout.arrays for word in machine.words(region).tolist()]
    assert outcomes.words.tolist() == cells
    return outcomes


@pytest.mark.parametrize("seed", range(30))
def test_each_case_runs_as_on_a_fresh_machine(seed):
    rng = random.Random(seed)
    program = generate(seed, **{"fault": rng.choice(CORE_FAULTS)} if seed % 3 == 0 else {}).program
    words = lambda count: [rng.randint(-(2**31), 2**32 - 1) for _ in range(count)]  # noqa: E731
    cases = [[words(rng.choice([0, 2, 4, 4, 9])), *words(2)] for _ in range(12)]
    check(program, cases, [rng.choice([0, 30, 2000, 2000]) for _ in cases], *rng.choice([(), (3, 9), (5, 5)]))


@pytest.mark.parametrize("stack", [4096, 200_000])
def test_nothing_is_left_over_from_the_case_before(stack):
    places = [("SP", stack - 4), ("#0x20000", 0), ("#0x30000", 0), ("#seven", 0)]
    bump = "RAM_LOAD R1, R2\nADD R0, R0, R1\nADD R1, R1, #1\nRAM_STORE R1, R2"
    code = "".join(f"MOV R2, {base}\nADD R2, R2, #{offset}\n{bump}\n" for base, offset in places)
    program = assemble(f".stack {stack}\n.scratch 70000\n{code}.data\nseven: .word 7")
    assert Batch([[0]] * 3).run(program, 100).results.tolist() == [7] * 3


def test_the_second_array_lies_after_the_first_and_neither_is_mapped_past_its_end():
    cases = [[[1] * first, [2] * second] for first, second in [(40_000, 3), (1, 0), (16_384, 20_000), (0, 1)]]
    check(assemble("RAM_STORE R2, R2\nMOV R0, R2"), cases, [9] * 4)
    assert check(assemble("RAM_LOAD R0, R0, #65536"), cases, [9] * 4).halted.tolist() == [True, False, False, False]


def test_a_case_goes_on_across_calls_of_the_kernel():
    count = batch_module.STEPS_PER_CALL // 3
    outcomes = Batch([[count]] * 2).run(assemble("again: SUB R0, R0, #1\nJNE again"), 3 * count)
    assert (outcomes.steps.tolist(), outcomes.halted.all()) == ([2 * count] * 2, True)


@pytest.mark.parametrize("cores", [1, 3, 64])
def test_cores_share_a_long_job_and_each_case_still_runs_as_on_a_fresh_machine(cores, monkeypatch):
    monkeypatch.setattr(batch_module, "cores", lambda: cores)
    program = assemble("again: RAM_LOAD R3, R0\nADD R3, R3, R1\nRAM_STORE R3, R0\nSUB R2, R2, #1\nJNE again")
    turns = batch_module.STEPS_PER_CALL // 20
    check(program, [[[case] * (1 + case % 3), turns + case] for case in range(10)], [6 * turns] * 9 + [turns], 1)


def test_no_cases_and_no_arguments():
    assert Batch([]).run(assemble("HALT"), 1).results.size == 0
    assert Batch([[], []]).run(assemble("MOV R0, #5"), 1).results.tolist() == [5, 5]


@pytest.mark.parametrize("cases", [[[1], [1, 2]], [[1], [[1]]], [[[1]], [1]], [[1, 2, 3, 4, 5]]])
def test_cases_that_do_not_fit_are_refused(cases):
    with pytest.raises(UserError):
        Batch(cases).run(assemble("HALT"), 1)
