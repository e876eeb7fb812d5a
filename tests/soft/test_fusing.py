"""The machine's step as a circuit gives what autograd gives, and is traced only where that pays."""

import copy
import subprocess
import sys

import pytest
import torch

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.opcodes import Op
from tensor_computer.soft import episodes, fusing
from tensor_computer.soft import machine as soft_machine
from tensor_computer.soft.code import Code, Selectors, encode
from tensor_computer.soft.compiler import runs
from tensor_computer.soft.devices.cache import Cache
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.gates import Minimum
from tensor_computer.soft.machine import SoftMachine, run
from tests.soft.test_machine import SUM
from train_harness.errors import UserError

INPUTS = [([3, -1, 6],), ([4],), ([],)]


def outcome(machine, steps, ops=None, programs=(), inputs=INPUTS):
    """Everything that a run leaves, and the gradient of a random mixture of it by the code and the first registers."""
    generator = torch.Generator().manual_seed(0)
    code = Selectors(encode(SUM.code, machine.width, ops))(0.2)
    noisy = (field * (1 - 0.1 * torch.rand(*programs, *field.shape, generator=generator)) for field in code[1:])
    fields = [field.detach().requires_grad_() for field in noisy]
    first = machine.start(SUM, inputs)
    registers = (
        0.9 * first.registers + 0.1 * first.registers * torch.rand(16, 1, generator=generator)
    ).requires_grad_()
    last = machine(Code(code.ops, *fields), first._replace(registers=registers), steps)
    batch = last.registers.shape[:-2]
    words = [part.expand(*batch, -1, -1) for part in (last.registers, *last.regions)]
    found = torch.cat([part.flatten() for part in (*words, last.flags, last.pc, last.steps, last.faults)])
    slopes = torch.autograd.grad(found @ torch.randn(len(found), generator=generator), [*fields, registers])
    return found, *slopes


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert other.any()
        assert (one - other).norm() < 1e-4 * other.norm()


@pytest.mark.parametrize("few", [True, False], ids=["runs", "scan"])
@pytest.mark.parametrize(("width", "ops"), [(8, tuple(Op)), (20, None), (32, (*encode(SUM.code).ops, Op.RAM_STORE))])
def test_a_circuit_gives_autograds_values_and_gradients(monkeypatch, few, width, ops):
    monkeypatch.setattr(episodes.Episodes, "_scan_repays", lambda *_: not few)
    assert_same(*(outcome(SoftMachine(width, compiled=compiled), 7, ops, (2, 1)) for compiled in (True, False)))


def test_threads_share_the_machines(monkeypatch):
    monkeypatch.setattr(runs, "THREAD_WORK", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    assert_same(*(outcome(SoftMachine(8, compiled=compiled), 7) for compiled in (True, False)))


@pytest.mark.parametrize("gates", [None, Minimum()])
def test_a_circuit_is_exact_at_one_hot(gates):
    machine = SoftMachine(gates=gates, compiled=True)
    assert run(SUM, [2**31 - 1, 4, -5], machine=machine) == (2**31 - 2, [[2**31 - 1, 4, -5]], 27, 0)


def kept_bytes(machine, steps):
    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: (sizes.append(t.nbytes), t)[1], lambda t: t):
        machine(Selectors(encode(SUM.code, 8))(0.2), machine.start(SUM, INPUTS), steps)
    return sum(sizes)


def test_checkpoints_keep_less_and_change_nothing(monkeypatch):
    machine = SoftMachine(8, compiled=True)
    expected, whole = outcome(machine, 11), kept_bytes(machine, 1000)
    monkeypatch.setattr(episodes, "KEPT_NUMBERS", 0)
    assert_same(outcome(machine, 11), expected)
    assert kept_bytes(machine, 1000) < whole / 10


def test_a_machine_with_devices_has_checkpoints_too(monkeypatch):
    machine = SoftMachine(bus=System([Cache(2, 2)]))
    expected = outcome(machine, 5)
    monkeypatch.setattr(soft_machine, "LONG_EPISODE", 0)
    assert_same(outcome(machine, 5), expected)
    with pytest.raises(UserError, match="devices"):
        SoftMachine(bus=machine.bus, compiled=True)


def test_tracing_waits_until_it_repays(monkeypatch):
    traced, trace = [], fusing.FusedStep._traced
    monkeypatch.setattr(fusing.FusedStep, "_traced", lambda *given: (traced.append(1), trace(*given))[1])
    machine = SoftMachine(8)
    outcome(machine, 10)
    assert not traced
    outcome(machine, 1000)
    outcome(copy.deepcopy(machine), 3)
    outcome(machine, 2000)
    assert len(traced) == 1

    monkeypatch.setattr(fusing, "PATIENCE", 0.01)
    machine = SoftMachine(8)
    outcome(machine, 10)
    assert len(traced) == 1
    outcome(machine, 10)
    assert len(traced) == 2


def test_another_layout_gets_its_own_circuit():
    machine = SoftMachine(8, compiled=True)
    assert [run(SUM, values, machine=machine).result for values in ([1], [1, 2, 3], [5])] == [1, 6, 5]
    assert run(assemble("NOT R0, R0"), 5, machine=machine).result == -6


def test_a_short_run_does_not_import_numba(repository):
    code = "import sys, tensor_computer.soft.machine; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=repository, check=True)
