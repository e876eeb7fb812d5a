"""Where a command's model comes from: a file, or training.

A model that `analyze.py` trains stops at 0.1 bpc, since one that is certain has no gradient to trace. It is cached, and
used again for the same text, seed and settings, unless its training diverged, was resumed or was cut short.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch

from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.kernel import fingerprint
from train_harness.loop import Outcome
from train_harness.run import Run
from train_harness.storage import cache_folder
from umrnn import history, training
from umrnn.adoption import Nonlinearity
from umrnn.files import models
from umrnn.files.models import Layout, Loaded
from umrnn.model import Network, Predictor, Readable, SatRNN
from umrnn.readings import Data, Reading, choose, gather
from umrnn.sequences import Sequences
from umrnn.stacked import MAX_LAYERS, StackedRNN
from umrnn.training import Recipe
from umrnn.um import UniversalModel
from umrnn.vocabulary import read_vocabulary


@dataclass(frozen=True)
class Source:
    """The model in `checkpoint`, or else a new one of `hidden` units, trained as an RNN or as a UM (`form`)."""

    checkpoint: str | None = None
    layout: Layout = "auto"
    vocab: Any = None
    hidden: int = 128
    scale: float | None = None
    form: Literal["rnn", "um"] = "rnn"
    dtype: Literal["float32", "float64"] = "float32"
    labels: Any = None
    nonlinearity: Nonlinearity = "auto"
    cell: Literal["tanh", "relu", "gru", "lstm"] = "tanh"
    layers: int = 1

    def initial(self, device: torch.device, data: Data) -> tuple[Network, Readable, list[str]]:
        """The checkpoint's model or a new one, the data as it reads it, and notes on how both were read."""
        if self.checkpoint is None:
            found = [Reading(self._new(data))]
        else:
            found = models.readings(str(self.checkpoint), self.layout, self.vocab, self.labels, self.nonlinearity)
        for each in found:
            each.model.to(device, getattr(torch, self.dtype))
        readings = gather(found, lambda each: map(each.then, data.readings(each.model, self.checkpoint is not None)))
        chosen = choose(readings, str(self.checkpoint))
        assert chosen.data is not None
        return chosen.model, chosen.data, list(chosen.notes)

    def _new(self, data: Data) -> Network:
        if self.nonlinearity != "auto":
            raise UserError(
                f"model.nonlinearity is for a checkpoint. A new model takes model.cell={self.nonlinearity}."
            )
        inputs, outputs = data.vocabularies(None if self.vocab is None else read_vocabulary(self.vocab))
        outputs = outputs if self.labels is None else read_vocabulary(self.labels)
        if (self.cell, self.layers, outputs) != ("tanh", 1, inputs):
            if self.scale is not None:
                raise UserError("model.scale is for the sat-RNN: one tanh layer that predicts its own inputs.")
            return StackedRNN(self.cell, [self.hidden] * min(self.layers, MAX_LAYERS + 1), inputs, outputs)
        if self.scale is not None and not 0 < self.scale < float("inf"):
            raise UserError(f"model.scale={self.scale}: must be above zero.")
        return SatRNN(self.hidden, inputs, scale=self.scale)

    def train(self, run: Run, model: Network, tokens: Readable, recipe: Recipe) -> tuple[Network, Outcome]:
        """`model` after training in this source's form."""
        learner: Predictor = model
        if self.form == "um":
            if not isinstance(model, SatRNN) or isinstance(tokens, Sequences):
                raise UserError("model.form=um trains one tanh layer on a text.")
            learner = UniversalModel.from_rnn(model)
        copies = history.History()
        keeps_history = self.checkpoint is None and isinstance(model, SatRNN) and model.hidden <= history.MAX_UNITS
        with timing_compilation(run):
            outcome = training.fit(run, learner, tokens, recipe, copies if keeps_history else None)
        if outcome.diverged and outcome.score is None:
            raise UserError("Training diverged at once. Lower optimizer.lr or recipe.clip.")
        rnn = learner.to_rnn() if isinstance(learner, UniversalModel) else model
        if isinstance(rnn, SatRNN):
            rnn.history = copies.ending_with(outcome.steps, rnn)
        return rnn, outcome

    def trained(self, run: Run, initial: Network, tokens: Readable, recipe: Recipe) -> tuple[Loaded, str]:
        """`initial` after training, and where that came from: an earlier run with all the same settings, or this."""
        settings = self, initial.vocabulary, initial.outputs, recipe, run.seed, run.budget, initial.wy.device.type
        digest = hashlib.sha256(f"{settings} {fingerprint(Path(training.__file__))}".encode())
        for part in (tokens.inputs, tokens.targets, tokens.bounds) if isinstance(tokens, Sequences) else [tokens]:
            digest.update(np.ascontiguousarray(part).data)
        kept, notes = cache_folder("models") / f"{digest.hexdigest()[:32]}.pt", []
        if model := _kept(kept):
            model.to(initial.wy)
            origin = f"trained earlier on the same text with the same settings, and kept in {kept}"
        else:
            run.progress.say("No model.checkpoint is named, so a model is trained on the data first.")
            model, outcome = self.train(run, initial, tokens, recipe)
            origin, notes = f"trained just now for {outcome.steps:,} updates", _shortfalls(run, outcome)
            if notes or run.resumes:  # the key does not say where training stopped, or what an earlier part read
                origin += f", and kept in this run's {models.MODEL_FILE}"
            else:
                models.save(model, kept)
                origin += f", and kept in {kept}"
        if run.folder:
            models.save(model, run.path(models.MODEL_FILE))
        return Loaded(model, notes), origin


def _kept(path: Path) -> Network | None:
    """The model in the cache, unless it is absent or damaged."""
    try:
        return models.load(path).model
    except UserError:
        return None


def _shortfalls(run: Run, outcome: Outcome) -> list[str]:
    """A warning, if training ended before its schedule did."""
    if outcome.diverged:
        return ["Warning: training diverged, so this is the best model before that. Lower optimizer.lr."]
    cause = "an interruption" if run.interrupted else f"budget.seconds={run.budget}"
    warning = f"Warning: training was cut short by {cause}, so the model is undertrained. resume={run.folder} goes on."
    return [warning] if outcome.stopped else []
