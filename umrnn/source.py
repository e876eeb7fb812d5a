"""Where a command's model comes from: a file, or training."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.kernel import fingerprint
from train_harness.loop import Outcome
from train_harness.run import Run
from train_harness.storage import cache_folder
from umrnn import history, training
from umrnn.files import models
from umrnn.files.models import Layout, Loaded
from umrnn.model import SatRNN
from umrnn.training import Recipe
from umrnn.um import UniversalModel
from umrnn.vocabulary import BYTES, read_vocabulary


@dataclass(frozen=True)
class Source:
    """The model in `checkpoint`, or else a new one of `hidden` units, trained as an RNN or as a UM (`form`)."""

    checkpoint: str | None = None
    layout: Layout = "sat"
    vocab: Any = None
    hidden: int = 128
    scale: float | None = None
    form: Literal["rnn", "um"] = "rnn"
    dtype: Literal["float32", "float64"] = "float32"

    def initial(self, device: torch.device) -> Loaded:
        """The checkpoint's model, or a new one with random weights."""
        if self.checkpoint is not None:
            loaded = models.load(str(self.checkpoint), self.layout, self.vocab)
        elif self.scale is not None and not 0 < self.scale < float("inf"):
            raise UserError(f"model.scale={self.scale}: must be above zero.")
        else:
            vocabulary = BYTES if self.vocab is None else read_vocabulary(self.vocab)
            loaded = Loaded(SatRNN(self.hidden, vocabulary, scale=self.scale), [])
        loaded.model.to(device, getattr(torch, self.dtype))
        return loaded

    def train(self, run: Run, model: SatRNN, tokens: Any, recipe: Recipe) -> tuple[SatRNN, Outcome]:
        """`model` after training in this source's form."""
        learner = UniversalModel.from_rnn(model) if self.form == "um" else model
        copies = history.History()
        keeps_history = self.checkpoint is None and model.hidden <= history.MAX_UNITS
        with timing_compilation(run):
            outcome = training.fit(run, learner, tokens, recipe, copies if keeps_history else None)
        if outcome.diverged and outcome.score is None:
            raise UserError("Training diverged at once. Lower optimizer.lr or recipe.clip.")
        rnn = learner.to_rnn() if isinstance(learner, UniversalModel) else model
        rnn.history = copies.ending_with(outcome.steps, rnn)
        return rnn, outcome

    def trained(self, run: Run, initial: SatRNN, tokens: NDArray[Any], recipe: Recipe) -> tuple[Loaded, str]:
        """`initial` after training, and where that came from: an earlier run with all the same settings, or this."""
        settings = self, initial.vocabulary, recipe, run.seed, run.budget, initial.wh.device.type
        digest = hashlib.sha256(f"{settings} {fingerprint(Path(training.__file__))}".encode())
        digest.update(np.ascontiguousarray(tokens).data)
        kept, notes = cache_folder("models") / f"{digest.hexdigest()[:32]}.pt", []
        if kept.exists():
            model = models.load(kept).model.to(initial.wh)
            origin = f"trained earlier on the same text with the same settings, and kept in {kept}"
        else:
            run.progress.say("No model.checkpoint is named, so a model is trained on the text first.")
            model, outcome = self.train(run, initial, tokens, recipe)
            origin, notes = f"trained just now for {outcome.steps:,} updates", _shortfalls(run, outcome)
            if notes or run.resumes:  # the key does not say where training stopped, or what an earlier part read
                origin += f", and kept in this run's {models.MODEL_FILE}"
            else:
                models.save(model, kept)
                origin += f", and kept in {kept}"
        if run.folder:
            models.save(model, run.folder / models.MODEL_FILE)
        return Loaded(model, notes), origin


def _shortfalls(run: Run, outcome: Outcome) -> list[str]:
    """A warning, if training ended before its schedule did."""
    if outcome.diverged:
        return ["Warning: training diverged, so this is the best model before that. Lower optimizer.lr."]
    cause = "an interruption" if run.interrupted else f"budget.seconds={run.budget}"
    warning = f"Warning: training was cut short by {cause}, so the model is undertrained. resume={run.folder} goes on."
    return [warning] if outcome.stopped else []
