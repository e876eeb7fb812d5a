"""The machines on a GPU, against the exact machine."""

from itertools import product

import pytest
import torch
from numba import cuda

from tensor_computer.discrete.words import semantics
from tensor_computer.isa.opcodes import JUMPS, Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.soft.code import encode
from tensor_computer.soft.machine import SoftMachine
from tests.conformance.engine_soft import outcome_of
from tests.conformance.generator import CORE_FAULTS, generate
from tests.conformance.outcome import FAULTY_PIECES, Engine, check, exact
from train_harness.cuda import cuda_kernel, launch

pytestmark = pytest.mark.gpu
WORDS = (0, 1, -1, 2, 7, -7, 31, 32, 33, 46341, -46341, 0x12345678, INT_MAX, INT_MIN, INT_MIN + 1)


def test_instructions_mean_on_a_gpu_what_they_mean_in_python():
    @cuda_kernel()
    def execute(table):
        row = table[cuda.blockIdx.x]
        row[1], row[2], row[3] = semantics.execute(row[0], row[1], row[2], row[3], row[4])
        row[4] = semantics.taken(row[5], row[2], row[3])

    operands = product(map(int, Op), WORDS, WORDS, (-1, 0, 1), (0, 1))
    jumps = sorted(map(int, JUMPS))
    rows = [[*row, jumps[n % len(jumps)]] for n, row in enumerate(operands) if row[2] or not semantics.divides(row[0])]
    table = torch.tensor(rows, device="cuda")
    launch(execute, len(table), 1, table)
    results = [semantics.execute(*row[:5]) for row in rows]
    expected = [[*result, semantics.taken(row[5], *result[1:])] for row, result in zip(rows, results, strict=True)]
    assert table[:, 1:5].tolist() == expected


@torch.inference_mode()
def run_soft(program, arguments):
    """On a GPU nothing tells the host of a halt, so the machine is given just the steps that it needs."""
    machine, steps = SoftMachine().cuda(), exact(program, arguments, skip_faults=True).steps
    return outcome_of(machine(encode(program.code).to("cuda"), machine.start(program, [arguments]), steps + 1))


SOFT = Engine(run_soft, skips_faults=True)


@pytest.mark.parametrize("seed", range(SOFT.seeds))
def test_the_soft_machine_equals_the_exact_machine(seed):
    check(SOFT, generate(seed))


@pytest.mark.parametrize("fault", CORE_FAULTS, ids=lambda fault: fault.name)
def test_the_soft_machine_faults_as_the_exact_machine_does(fault):
    for seed in range(SOFT.seeds // 4):
        check(SOFT, generate(seed, fault=fault, pieces=FAULTY_PIECES))
