"""Sleeping: fitting the model's weights to lessons, in torch."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tensor_computer.language.tree import Function
from tensor_computer.language.types import BOOL, INT, TEXT, list_of
from tensor_computer.learn.odds.model import CALLS, LAYERS, USES, Model
from tensor_computer.learn.odds.table import prior
from tensor_computer.learn.wake_sleep.lessons import Lesson
from train_harness.loop import Evaluation, Trainee

WIDTH, BATCH = 128, 256
LEAST_SEEN, MOST_FEATURES = 12, 4000  # a feature must be in so many lessons
DROPOUT = 0.25  # of the features, so that the model leans on no single one
TYPICAL_CHOICES = 12  # a longer program weighs no more than one of this many
TYPES = [kind for item in (INT, BOOL, TEXT) for kind in (item, list_of(item), list_of(list_of(item)))]
RARE = -5.0  # the logit that a new routine starts with


def widened(start: Model | None, lessons: Sequence[Lesson], library: Sequence[Function], random: Random) -> Model:
    """A model with today's outputs and the lessons' features, which keeps all that `start` has learned of them."""
    seen = Counter(name for lesson in lessons for name in lesson.signature)
    common = [name for name, count in seen.most_common() if count >= LEAST_SEEN]
    features = list(dict.fromkeys([*(start.features if start else ()), *common]))[:MOST_FEATURES]
    biases = {
        f"{group} {name}": -bits * math.log(2) for group, own in prior(False).bits.items() for name, bits in own.items()
    }
    biases |= {f"{USES} {kind}": 0.0 for kind in TYPES} | {f"{CALLS} {at}": RARE for at in range(len(library))}
    normal = partial(np.random.default_rng(random.getrandbits(32)).standard_normal, dtype=np.float32)
    weights = {
        "first": 0.05 * normal((len(features), WIDTH)),
        "first_bias": np.zeros(WIDTH, np.float32),
        "second": WIDTH**-0.5 * normal((WIDTH, WIDTH)),
        "second_bias": np.zeros(WIDTH, np.float32),
        "last": np.zeros((WIDTH, len(biases)), np.float32),
        "last_bias": np.array([*biases.values()], np.float32),
    }
    if start is not None:
        new_features = np.zeros((len(features), start.weights["first"].shape[1]), np.float32)
        last = np.zeros((len(start.weights["last"]), len(biases)), np.float32)
        weights = {**start.weights, "first": new_features, "last": last, "last_bias": weights["last_bias"]}
        new_features[: len(start.features)] = start.weights["first"][: len(features)]
        for at, name in enumerate(biases):
            if name in start.outputs:  # the library only grows, so its numbers keep their meaning
                old = start.outputs.index(name)
                last[:, at], weights["last_bias"][at] = start.weights["last"][:, old], start.weights["last_bias"][old]
    return Model(features, list(biases), weights, library)


class Network(nn.Module):
    """`Model.logits` for a batch. It learns changes to the weights, so weight decay keeps what they held before."""

    def __init__(self, model: Model, device: torch.device) -> None:
        super().__init__()
        self._start = {name: torch.tensor(each, device=device) for name, each in model.weights.items()}
        self.changes = nn.ParameterDict({name: torch.zeros_like(each) for name, each in self._start.items()})

    def weights(self) -> dict[str, Tensor]:
        """As `Model` names them."""
        return {name: start + self.changes[name] for name, start in self._start.items()}

    def forward(self, features: Tensor, strengths: Tensor) -> Tensor:
        """From the features' numbers and strengths, both (batch, most features), to logits of (batch, outputs)."""
        weights = self.weights()
        dense = strengths.new_zeros(len(features), len(weights["first"])).scatter_add(1, features, strengths)
        values = dense @ weights["first"] + weights["first_bias"]
        for layer in LAYERS[1:]:
            values = values.relu() @ weights[layer] + weights[f"{layer}_bias"]
        return values


class Sleep(Trainee):
    """Minimises the bits that the model needs for the lessons' programs."""

    module: Network
    threads = 1

    def __init__(self, model: Model, lessons: Sequence[Lesson], checks: Sequence[Lesson], device: torch.device) -> None:
        super().__init__(Network(model, device))
        self._model, self._device = model, device
        self._lessons, self._checks = self._tensors(lessons), self._tensors(checks)
        groups = [name.split()[0] for name in model.outputs]
        self._alone = torch.tensor([group in (USES, CALLS) for group in groups], device=device)
        self._together = torch.tensor([[a == b for a in groups] for b in groups], dtype=torch.float32, device=device)

    def loss(self, step: int) -> Tensor:
        """The mean over a random batch."""
        batch = torch.randint(len(self._lessons[0]), (BATCH,), device=self._device)
        features, strengths, targets = (each[batch] for each in self._lessons)
        return self._bits(self.module(features, functional.dropout(strengths, DROPOUT)), targets)

    @torch.no_grad()
    def evaluate(self, steps_taken: int) -> Evaluation:
        """The loss on lessons that it does not train on."""
        features, strengths, targets = self._checks
        return Evaluation({"odds/bits": self._bits(self.module(features, strengths), targets).item()})

    def trained(self) -> Model:
        """The model with the weights as they are now."""
        weights = {name: each.detach().cpu().numpy() for name, each in self.module.weights().items()}
        return replace(self._model, weights=weights)

    def _bits(self, logits: Tensor, targets: Tensor) -> Tensor:
        logits = logits.clamp(-40, 40)
        choices = targets * ~self._alone
        choices = choices / (choices.sum(dim=1, keepdim=True) / TYPICAL_CHOICES).clamp(min=1)
        surprise = (logits.exp() @ self._together).log() - logits  # within each output's group
        presence = functional.binary_cross_entropy_with_logits(logits, targets * self._alone, reduction="none")
        return (choices * surprise + presence * self._alone).sum(dim=1).mean() / math.log(2)

    def _tensors(self, lessons: Sequence[Lesson]) -> list[Tensor]:
        rows = {name: row for row, name in enumerate(self._model.features)}
        columns = {name: column for column, name in enumerate(self._model.outputs)}
        shape = len(lessons), max(len(lesson.signature) for lesson in lessons)
        features, strengths = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        targets = np.zeros((len(lessons), len(columns)), np.float32)
        for at, (signature, counts) in enumerate(lessons):
            known, made = [name for name in signature if name in rows], [name for name in counts if name in columns]
            features[at, : len(known)] = [rows[name] for name in known]
            strengths[at, : len(known)] = [signature[name] for name in known]
            targets[at, [columns[name] for name in made]] = [counts[name] for name in made]
        return [torch.from_numpy(each).to(self._device) for each in (features, strengths, targets)]
