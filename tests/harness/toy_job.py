"""A small job for the launcher's tests: noisy regression that draws on every global generator."""

import os
import random
from typing import Literal

import numpy as np
import torch

from train_harness.errors import UserError
from train_harness.loop import Evaluation, Trainee, train
from train_harness.status import Status


class Regression(Trainee):
    def __init__(self, module, signal_at=None, signal_number=2):
        super().__init__(module)
        self.signal_at, self.signal_number = signal_at, signal_number
        self.carried = np.zeros(1)

    def loss(self, step):
        if step == self.signal_at:
            os.kill(os.getpid(), self.signal_number)
        self.carried = self.carried / 2 + (random.random() + np.random.rand()) / 1000  # noqa: NPY002
        inputs = torch.randn(16, 2).to(self.module.weight.device)
        return (self.module(inputs)[:, 0] - 3 * inputs[:, 0] - self.carried.item()).square().mean()

    def evaluate(self, steps_taken):
        error = abs(self.module.weight[0, 0].item() - 3)
        return Evaluation({"test/error": error}, score=error)

    def state_dict(self):
        return {"carried": self.carried}

    def load_state_dict(self, state):
        self.carried = state["carried"]


def data(path: str | None, order: Literal["forward", "backward"]):
    if path == "refused":
        raise UserError("refused: not data.")
    return path


def fit(run, model, data, optimizer, schedule, steps: int, succeed: bool | None):
    trainee = Regression(model, int(os.environ.get("SIGNAL_AT", "-1")), int(os.environ.get("SIGNAL", "2")))
    outcome = train(run, trainee, steps, optimizer=optimizer, schedule=schedule, evaluate_every=10)
    run.write_json("result.json", {"weight": model.weight, "steps": outcome.steps, "data": data})
    return Status.INCONCLUSIVE if succeed is None else succeed and not outcome.stopped
