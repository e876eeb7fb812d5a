import copy
import math
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
import torch
from torch import nn

from tests.harness.toy_job import Regression
from train_harness import run as run_module
from train_harness.loop import Evaluation, Trainee, train
from train_harness.optimizers import SGD, Adam, clip_gradients
from train_harness.run import Run
from train_harness.schedules import Constant, Cosine

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


class Network(Trainee):
    """Its second layer is reached only on even steps, and its first weight is stored transposed."""

    def __init__(self, device):
        super().__init__(nn.ModuleList([nn.Linear(5, 7), nn.Linear(7, 3)]).to(device, torch.float64))
        self.module[0].weight = nn.Parameter(self.module[0].weight.detach().T.contiguous().T)
        self.inputs = torch.randn(9, 5, dtype=torch.float64, device=device)

    def loss(self, step):
        hidden = self.module[0](self.inputs).tanh()
        return (hidden if step % 2 else self.module[1](hidden)).square().sum()


class Scripted(Trainee):
    """A parameter that falls by 1 at each step under SGD with a rate of 1, and evaluations given in advance."""

    def __init__(self, evaluations):
        super().__init__(nn.ParameterList([torch.zeros(())]))
        self.evaluations = evaluations

    def loss(self, step):
        return self.module[0] * 1

    def evaluate(self, steps_taken):
        return self.evaluations[steps_taken - 1]


def descend(trainee, steps, run=None):
    run = run or Run(quiet=True)
    return train(run, trainee, steps, optimizer=partial(SGD, lr=1), schedule=Constant(), evaluate_every=1)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (Adam, torch.optim.AdamW, {"lr": 0.05, "betas": (0.8, 0.9), "weight_decay": 0.1}),
        (SGD, torch.optim.SGD, {"lr": 0.05, "momentum": 0.9}),
        (SGD, torch.optim.SGD, {"lr": 0.05}),
        (torch.optim.RMSprop, torch.optim.RMSprop, {"lr": 0.01}),
    ],
)
def test_the_loop_takes_the_steps_that_torch_optim_takes(ours, theirs, settings, device):
    run = Run(quiet=True, device=device)
    trainee = Network(run.device)
    reference = copy.deepcopy(trainee)
    train(run, trainee, 20, optimizer=partial(ours, **settings), schedule=Cosine(final=0.1), clip=12.0)

    optimizer = theirs(reference.module.parameters(), **settings)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20, eta_min=settings["lr"] * 0.1)
    for step in range(20):
        optimizer.zero_grad()
        reference.loss(step).backward()
        nn.utils.clip_grad_norm_(reference.module.parameters(), 12.0)
        optimizer.step()
        schedule.step()
    torch.testing.assert_close(trainee.module.state_dict(), reference.module.state_dict(), atol=1e-5, rtol=0)


def test_a_gradient_set_by_hand_may_have_any_memory_order():
    parameter, gradient = torch.zeros(3, 4, requires_grad=True), torch.tensor([[1.0, -1, 1]] * 4).T
    parameter.grad = gradient
    Adam([parameter], lr=1).step()
    torch.testing.assert_close(parameter.detach(), -gradient)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("limit", "expected"), [(10, [3, 4]), (2.5, [1.5, 2])])
def test_clipping_bounds_the_joint_norm(device, limit, expected):
    parameters = [torch.zeros((), device=device) for _ in range(3)]
    parameters[0].grad, parameters[2].grad = torch.tensor(3.0, device=device), torch.tensor(4.0, device=device)
    clip_gradients(parameters, limit)
    assert [parameters[0].grad.item(), parameters[2].grad.item()] == expected


def test_warm_up_rises_to_the_full_rate():
    assert [Cosine(warmup=0.5)(step, 4) for step in range(4)] == pytest.approx([0.5, 1, 1, 0.5])


def test_the_module_is_left_at_its_best_evaluation():
    trainee = Scripted([Evaluation({"n": n}, score) for n, score in enumerate([math.nan, 5, 2, 4])])
    outcome = descend(trainee, 4)
    assert (outcome.steps, outcome.score, outcome.metrics, trainee.module[0].item()) == (4, 2, {"n": 2}, -3)


def test_a_trainee_can_end_the_loop():
    outcome = descend(Scripted([Evaluation(), Evaluation(done=True)]), 100)
    assert (outcome.steps, outcome.done, outcome.stopped) == (2, True, False)


def test_a_spent_budget_ends_the_loop():
    outcome = descend(Scripted([]), 100, Run(seconds=0, quiet=True))
    assert (outcome.steps, outcome.stopped) == (0, True)


def test_a_loss_that_is_not_finite_ends_the_loop():
    trainee = Scripted([Evaluation()])
    trainee.loss = lambda step: trainee.module[0] * math.inf
    assert descend(trainee, 100).diverged


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("optimizer", [partial(Adam, lr=0.1), partial(SGD, momentum=0.5), torch.optim.Adam])
def test_resuming_after_a_crash_reaches_the_same_result(tmp_path, monkeypatch, optimizer, device):
    def fit(run, crash_at=None):
        trainee = Regression(nn.Linear(2, 1).to(run.device))
        trainee.after_step = lambda step: 1 / (step != crash_at)
        taken_before = run.steps
        outcome = train(run, trainee, 30, optimizer=optimizer, evaluate_every=7)
        return outcome, trainee.module.weight.tolist(), run.steps - taken_before

    whole = fit(Run(quiet=True, device=device))
    with monkeypatch.context() as patch:
        patch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
        with pytest.raises(ZeroDivisionError):
            fit(Run(tmp_path, quiet=True, device=device), crash_at=9)
    assert fit(Run(tmp_path, seed=99, resume=tmp_path, quiet=True, device=device), crash_at=8) == whole


def test_a_second_signal_ends_the_process(repository):
    script = """
import os, signal
from train_harness.run import Run
with Run() as run:
    signal.raise_signal(signal.SIGINT)
    print(run.stopping, flush=True)
    signal.raise_signal(signal.SIGINT)
    print("still here")
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=repository, capture_output=True, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (-signal.SIGINT, b"True" + os.linesep.encode(), b"")
