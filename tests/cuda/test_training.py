"""Steps of training stay on their device, and never wait for it."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.gradient.relaxations import Sparsemax
from tensor_computer.learn.gradient.selectors import choices_for
from tensor_computer.learn.paper.evolution import Evolution
from tensor_computer.soft.code import encode
from tensor_computer.soft.devices.arbiter import Arbiter
from tensor_computer.soft.devices.cache import Cache
from tensor_computer.soft.devices.disk import Disk
from tensor_computer.soft.devices.dma import Dma
from tensor_computer.soft.devices.ntm import Ntm
from tensor_computer.soft.devices.paging import Paging
from tensor_computer.soft.devices.rings import Timer
from tensor_computer.soft.devices.system import System
from tensor_computer.soft.machine import SoftMachine
from tensor_computer.soft.rows import RowMachine
from tensor_computer.statements.vocabulary import Vocabulary
from tensor_computer.tasks.classical import maximum, sum_array
from train_harness import graphs, loop
from train_harness.loop import completed
from train_harness.optimizers import SGD, Adam, clip_gradients
from train_harness.run import Run
from umrnn.history import History
from umrnn.model import SatRNN
from umrnn.soap import Soap, power_steps
from umrnn.spaces.model import SpaceModel
from umrnn.trainees import TextTrainee
from umrnn.training import Recipe, fit, gpu_pays
from umrnn.um import UniversalModel

TEXT = b"the quick brown fox jumps over the lazy dog. " * 9
DESCENTS = {
    "usual": {},
    "sparsemax": {"relaxation": Sparsemax()},
    "autograd": {"compiled": False, "slots": 1},
    "population": {"evolution": Evolution()},
}


def as_spaces(rnn):
    model = SpaceModel(rnn.hidden // 4, 4).to(rnn.wh)
    model.load_state_dict(rnn.state_dict())
    return model


FORMS = {"rnn": lambda rnn: rnn, "um": UniversalModel.from_rnn, "spaces": as_spaces}


@pytest.fixture
def no_waiting(monkeypatch):
    """From the first evaluation on, waiting for the GPU anywhere but in an evaluation is an error."""
    evaluate = loop._Session.evaluate

    def freely(session, loss):
        torch.cuda.set_sync_debug_mode("default")
        evaluate(session, loss)
        if session.outcome.steps < session.steps and not session.outcome.done:
            torch.cuda.set_sync_debug_mode("error")
            with pytest.raises(RuntimeError, match="synchronizing"):
                loss.item()

    monkeypatch.setattr(loop._Session, "evaluate", freely)
    yield
    torch.cuda.set_sync_debug_mode("default")


@pytest.mark.gpu
@pytest.mark.parametrize(("form", "units"), [("rnn", 16), ("um", 16), ("spaces", 16), ("rnn", 400)])
@pytest.mark.parametrize("optimizer", [Adam, Soap])
def test_an_rnn_learns_without_waiting_and_a_seed_fixes_the_result(no_waiting, form, units, optimizer):
    scores = []
    for _ in range(2):
        run, model = Run(quiet=True, device="cuda"), FORMS[form](SatRNN(units).cuda())
        recipe = Recipe(epochs=30, truncation=30, batch=2, score_every=1, optimizer=partial(optimizer, lr=0.2 / units))
        scores.append(fit(run, model, TEXT, recipe, History() if form != "spaces" else None).score)
    assert scores[0] == scores[1] < 3


@pytest.mark.gpu
@pytest.mark.parametrize("form", FORMS)
def test_replayed_steps_are_the_cpus(form):
    weights = []
    for device in "cpu", "cuda":
        run, model = Run(quiet=True, device=device), FORMS[form](SatRNN(16).to(device, torch.float64))
        fit(run, model, TEXT, Recipe(epochs=4, truncation=30, batch=2, optimizer=partial(SGD, lr=0.01)))
        weights.append(model.cpu().state_dict())
    torch.testing.assert_close(*weights)


@pytest.mark.gpu
@pytest.mark.parametrize("task", [maximum, sum_array], ids=lambda task: task.name)
@pytest.mark.parametrize("settings", DESCENTS.values(), ids=DESCENTS)
def test_gradients_descend_without_waiting(no_waiting, task, settings):
    run, cases = Run(quiet=True, device="cuda"), task.training(np.random.default_rng(0), 4096)
    gradients = Gradients(steps=30, work=np.inf, **settings)
    vocabulary = Vocabulary(task.signature, writes_arrays=False)
    descent = completed(gradients.descend(run, "", vocabulary, cases, judge=lambda _: (0.0, False)))
    assert sum(phase["steps"] for phase in descent.phases) == 30


@pytest.mark.gpu
@pytest.mark.parametrize("kernels", [True, False])
def test_a_replayed_loss_has_the_cpus_slopes(monkeypatch, kernels):
    monkeypatch.setattr(graphs, "KERNELS_INSTALLED", kernels)
    vocabulary, inputs = Vocabulary(sum_array.signature, writes_arrays=False), [([1, 2],), ([3],)]
    choices = choices_for(vocabulary, temporaries=1, loops=True, start=None)
    machines = {
        device: RowMachine(choices, inputs, slots=2, sweeps=3, width=8).to(device) for device in ("cpu", "cuda")
    }
    losses = {
        device: graphs.ReplayedLoss(lambda *fields, m=machine: m(fields).result.square().sum(), torch.device(device))
        for device, machine in machines.items()
    }
    for _ in range(3):
        drawn, found = [torch.randn(3, 2, len(values)).softmax(-1) for values in choices.fields], []
        for device, loss in losses.items():
            value = loss(*(fields := [field.to(device, copy=True).requires_grad_() for field in drawn]))
            found.append([each.cpu() for each in (value, *torch.autograd.grad(2 * value, fields))])
        torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


# The meta device holds no values, so it refuses to be waited for, and refuses to mix with the CPU as CUDA does.
@pytest.mark.parametrize("form", FORMS)
def test_an_rnns_step_stays_on_its_device(form):
    model = FORMS[form](SatRNN(4).to("meta"))
    trainee, optimizer = TextTrainee(model, TEXT, 1, 3, True, None), Soap(model.parameters())
    assert trainee.backward(0).is_meta
    clip_gradients([trainee.flat], 1.0)
    optimizer.step()
    trainee.after_step(0)
    assert all(tensor.is_meta for moments in optimizer.moments for tensor in moments.tensors())


def test_a_soft_rows_step_stays_on_its_device():
    choices = choices_for(Vocabulary(maximum.signature, operations=()), temporaries=1, loops=False, start=None)
    machine = RowMachine(choices, [(1, 2)], slots=1, sweeps=1, width=8)
    machine([torch.ones(1, 1, len(values)) for values in choices.fields])  # tracing reads values
    machine.to("meta")
    fields = [torch.empty(2, 1, len(values), device="meta", requires_grad=True) for values in choices.fields]
    loss = graphs.ReplayedLoss(lambda *fields: machine(fields).result.sum(), torch.device("meta"))
    loss(*fields)  # constants cross once
    with NothingFromTheHost():
        assert all(slope.is_meta for slope in torch.autograd.grad(loss(*fields), fields))


class NothingFromTheHost(TorchDispatchMode):
    """Catches the copies that mixing allows, such as that of a list of indices."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert not any(isinstance(part, torch.Tensor) and part.is_cpu and part.ndim for part in tree_leaves(args))
        return function(*args, **kwargs or {})


def soft_step(device):
    devices = [Ntm(4), Dma(2), Cache(2, 2, torch.zeros(2)), Arbiter(), Paging(2), Disk([0]), Timer(2, 2)]
    machine, program = SoftMachine(bus=System(devices)).to(device), assemble("HALT")
    code = encode(program.code, ops=(Op.HALT, Op.SRA, Op.MULH, Op.RAM_STORE, Op.LOAD8, Op.IO_READ, Op.IO_WRITE))
    code = code.to(device)
    for field in code[1:]:
        field.requires_grad_()
    return partial(machine, code, machine.start(program, [([1],)]), 2 if device == "cuda" else 1)


@pytest.mark.gpu
def test_the_soft_machine_and_its_devices_learn_without_waiting(no_waiting):
    step = soft_step("cuda")
    for mode in "default", "error":
        torch.cuda.set_sync_debug_mode(mode)
        sum(tensor.sum() for tensor in step().tensors).backward()


def test_the_soft_machines_step_takes_nothing_from_the_host():
    step = soft_step("meta")
    step()  # constants cross once
    with NothingFromTheHost():
        assert step().result.is_meta


def test_power_steps_reach_the_eigenvectors():
    vectors = torch.linalg.qr(torch.randn(5, 5, generator=torch.Generator().manual_seed(0), dtype=torch.float64)).Q
    covariance, basis = vectors * torch.tensor([81, 27, 9, 3, 0]) @ vectors.T, torch.eye(5, dtype=torch.float64)
    for _ in range(10):
        basis = power_steps(covariance, basis)
    torch.testing.assert_close((basis.T @ vectors).abs(), torch.eye(5, dtype=torch.float64))


@pytest.mark.parametrize(("pays", "expected"), [(False, "cpu"), (True, "cuda")])
def test_auto_takes_a_gpu_only_if_it_pays(monkeypatch, pays, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert Run(quiet=True).device_for(pays).type == expected
    assert Run(quiet=True, device="cpu").device_for(pays).type == "cpu"


def test_a_gpu_pays_only_for_large_updates_and_enough_of_them():
    run = Run(quiet=True, seconds=300)
    assert not gpu_pays(run, SatRNN(), 1024, Recipe())
    assert not gpu_pays(run, SatRNN(), 10**7, Recipe())
    assert not gpu_pays(run, SatRNN(), 10**4, Recipe(epochs=1, batch=64))
    assert gpu_pays(run, SatRNN(), 10**7, Recipe(batch=64))
