"""Reducing a model to fewer hidden events: by discovery, and by the two controls, all with the same retraining."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from train_harness.errors import UserError
from train_harness.run import Run
from train_harness.schedules import Cosine
from umrnn import training
from umrnn.model import SatRNN
from umrnn.soap import Soap
from umrnn.spaces import neurons
from umrnn.spaces.model import SpaceModel
from umrnn.spaces.neurons import Grouping, Neurons
from umrnn.spaces.sample import Sample
from umrnn.trainees import EVALUATED_SYMBOLS

Method = Literal["discovered", "random", "pruned"]
METHODS: tuple[Method, ...] = ("discovered", "random", "pruned")

EPOCHS, FEWEST_UPDATES, MOST_UPDATES = 6, 400, 1700
RATE, WEIGHT_DECAY = 0.015, 0.05
MOST_STREAMS, TRUNCATION, SCORE_EPOCHS = 64, 50, 2


class Shape(NamedTuple):
    """So many hidden spaces, of so many events each."""

    spaces: int
    size: int

    @classmethod
    def within(cls, events: float, size: int) -> "Shape":
        """The shape nearest below `events` events: spaces of `size`, or one more of smaller ones. Two at the least."""
        most = max(2, int(events))
        more = math.ceil(most / size)
        shapes = cls(most // size, size), cls(more, most // more)
        return max((shape for shape in shapes if shape.size >= 2), key=lambda shape: shape.events)

    @property
    def events(self) -> int:
        """The number of hidden events."""
        return self.spaces * self.size


def propose(
    run: Run, model: SatRNN, sample: Sample, shape: Shape, method: Method
) -> tuple[SpaceModel | SatRNN, Grouping | None]:
    """A model with that many hidden events, before any retraining, and its grouping of the neurons if it has one."""
    if method == "pruned":
        return neurons.prune(model, sample, math.ceil(shape.events / 2)), None
    behaviour, random = Neurons(model, sample), np.random.default_rng(run.seed)
    if method == "discovered":
        grouping = neurons.by_exclusion(behaviour, shape.spaces, random)
    else:
        grouping = neurons.at_random(model.hidden, shape.spaces, random)
    return neurons.rebuild(run, behaviour, grouping, shape.size), grouping


def usual_updates(symbols: int) -> int:
    """How long to retrain on a text of this length: six epochs, within bounds."""
    return min(MOST_UPDATES, max(FEWEST_UPDATES, EPOCHS * _cutting(symbols)[2]))


def retrain(run: Run, model: SpaceModel | SatRNN, tokens: NDArray[Any], updates: int) -> None:
    """Train a proposed model in place. The recipe depends on the text's length alone."""
    if updates:
        batch, truncation, chunks = _cutting(len(tokens))
        optimizer, schedule = partial(Soap, lr=RATE, weight_decay=WEIGHT_DECAY), Cosine(final=0.01, warmup=0.02)
        # A model that memorises can lose its way from one update to the next, so its best state is kept.
        every = SCORE_EPOCHS if len(tokens) <= EVALUATED_SYMBOLS else None
        recipe = training.Recipe(
            updates / chunks, truncation, batch, score_every=every, optimizer=optimizer, schedule=schedule
        )
        if training.fit(run, model, tokens, recipe).diverged:
            raise UserError("Retraining a reduced model diverged. Try another seed, or updates=0.")


def _cutting(symbols: int) -> tuple[int, int, int]:
    """The streams that a text is cut into, the steps of an update, and the updates of an epoch."""
    batch = min(MOST_STREAMS, max(1, math.isqrt(symbols // MOST_STREAMS)))
    length = (symbols - 1) // batch
    chunks = math.ceil(length / TRUNCATION)
    truncation = math.ceil(length / chunks)
    return batch, truncation, math.ceil(length / truncation)
