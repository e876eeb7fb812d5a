"""Training by truncated BPTT: one update for each chunk of text, with the state carried from chunk to chunk.

Shapes: T steps, B sequences, H units, V symbols.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from train_harness.errors import UserError
from train_harness.graphs import KERNELS_INSTALLED, Replayed
from train_harness.loop import Evaluation, Outcome, Trainee, train
from train_harness.optimizers import Adam, Optimizer, OptimizerFactory
from train_harness.run import Run
from train_harness.schedules import Cosine, Schedule
from umrnn.chunk_gradient import ChunkGradient, serves, views
from umrnn.compiled.adam import CompiledAdam
from umrnn.compiled.matrices import Array
from umrnn.model import Predictor, Tokens
from umrnn.soap import Soap
from umrnn.um import UniversalModel

MAX_EPOCHS = 1000
USUAL_SECONDS = 60
WORK_PER_SECOND = 8e9  # weights times symbols: under half of a core's pace, so that a schedule ends within its budget
EVALUATED_SYMBOLS = 2**15
MAX_CHUNK_NUMBERS = 2**28
GPU_UPDATE, GPU_TRAINING = 2**25, 2**39  # weights times symbols, from which a GPU is faster, and repays its start

Observer = Callable[[int, Predictor], None]
"""Called after each update with the steps taken and the live model."""


@dataclass(frozen=True)
class Recipe:
    """How to train. The text is cut into `batch` streams, and each update reads `truncation` symbols of every stream.

    Without `epochs`, there are as many as suit the run's budget, up to 1,000. That is reckoned from the work and not
    from the clock, so a seed fixes the result.
    """

    epochs: float | None = None
    truncation: int = 50
    batch: int = 1
    clip: float | None = 5.0
    score_every: int | None = 20  # epochs, or passes over as much as is scored; None keeps the last model unscored
    optimizer: OptimizerFactory = partial(Adam, lr=2e-3)  # noqa: RUF009
    schedule: Schedule = Cosine(final=0.01)  # noqa: RUF009

    def __post_init__(self) -> None:
        for name in ("epochs", "truncation", "batch", "clip", "score_every"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UserError(f"recipe.{name}={value}: must be a number above zero.")


DEFAULT = Recipe()


def _epochs(run: Run, recipe: Recipe, work: int) -> float:
    """`work` is that of one epoch."""
    return recipe.epochs or min(MAX_EPOCHS, WORK_PER_SECOND * (run.budget or USUAL_SECONDS) / work)


def gpu_pays(run: Run, model: Predictor, symbols: int, recipe: Recipe) -> bool:
    """Whether training on a text of this length would end sooner on a GPU."""
    weights = sum(parameter.numel() for parameter in model.parameters())
    epoch, update = weights * max(1, symbols), weights * min(symbols, recipe.batch * recipe.truncation)
    return KERNELS_INSTALLED and update >= GPU_UPDATE and _epochs(run, recipe, epoch) * epoch >= GPU_TRAINING


def fit(run: Run, model: Predictor, text: Tokens, recipe: Recipe = DEFAULT, observe: Observer | None = None) -> Outcome:
    """Train an RNN or a UM in place, and leave it where it scored best on the (start of the) training text."""
    trainee = TextTrainee(model, text, recipe, observe)
    steps = math.ceil(_epochs(run, recipe, len(trainee.flat) * trainee.streams.size) * trainee.chunks)
    every = (recipe.score_every or 1) * min(
        trainee.chunks, math.ceil(EVALUATED_SYMBOLS / (recipe.truncation * recipe.batch))
    )

    def optimizer(flat: list[Tensor]) -> Optimizer:
        kind = getattr(recipe.optimizer, "func", recipe.optimizer)
        if kind is Adam and trainee.compiled:
            return CompiledAdam(flat, **getattr(recipe.optimizer, "keywords", {}))
        return recipe.optimizer(list(model.parameters()) if kind is Soap else flat)

    trainee.threads = 1 if trainee.compiled else None
    try:
        return train(
            run,
            trainee,
            steps,
            optimizer=optimizer,
            schedule=recipe.schedule,
            clip=recipe.clip,
            evaluate_every=every,
        )
    finally:
        for parameter in model.parameters():
            parameter.data, parameter.grad = parameter.data.clone(memory_format=torch.contiguous_format), None


class TextTrainee(Trainee):
    """A model reading a text. Its parameters become views of one tensor, which the optimiser moves in one pass."""

    def __init__(self, model: Predictor, text: Tokens, recipe: Recipe, observe: Observer | None = None) -> None:
        self.model, self.observe = model, observe
        tokens = model.checked(text)
        if len(tokens) <= recipe.batch:
            raise UserError(f"recipe.batch={recipe.batch}: the text has only {len(tokens) - 1:,} symbols to predict.")
        length = (len(tokens) - 1) // recipe.batch
        self.streams = np.lib.stride_tricks.sliding_window_view(tokens, length + 1)[::length][: recipe.batch].T
        self.truncation = min(recipe.truncation, length)
        self.chunks = math.ceil(length / self.truncation)
        if self.truncation * recipe.batch * (model.hidden + len(model.vocabulary)) > MAX_CHUNK_NUMBERS:
            raise UserError("One update would need gigabytes of memory. Lower recipe.batch or recipe.truncation.")
        self.sample = model.tokens(tokens[:EVALUATED_SYMBOLS]) if recipe.score_every else None
        self.flat, self.gradient = _flatten(model)
        self.state = self.gradient.new_zeros(recipe.batch, model.hidden)
        self.compiled, self._replays = None, dict[int, tuple[Tensor, Replayed]]()
        if serves(model, recipe.batch):
            self.compiled = ChunkGradient(model, self.flat, self.gradient, self.state, self.truncation)
        super().__init__(nn.ParameterList([self.flat]))

    def _next_chunk(self, step: int) -> Array:
        """The tokens (T + 1, B) of this step. Each epoch starts from a zero state."""
        start = step % self.chunks * self.truncation
        if start == 0:
            self.state.zero_()
        return np.array(self.streams[start : start + self.truncation + 1], np.int64, order="C")

    def loss(self, step: int) -> Tensor:
        """The cross-entropy in nats, summed over time and averaged over streams."""
        return self._loss(torch.from_numpy(self._next_chunk(step)).to(self.state.device, non_blocking=True))

    def _loss(self, tokens: Tensor) -> Tensor:
        logits, last = self.model(tokens[:-1], self.state.clone())
        self.state.copy_(last.detach())
        return functional.cross_entropy(logits.flatten(0, 1), tokens[1:].flatten(), reduction="sum") / len(last)

    def backward(self, step: int) -> Tensor:
        """Fill the gradient: in one kernel where there is one, else through autograd."""
        self.flat.grad = self.gradient
        if self.compiled:
            return torch.scalar_tensor(self.compiled(self._next_chunk(step)))
        chunk = torch.from_numpy(self._next_chunk(step))
        if not type(self.model).__module__.startswith("umrnn."):  # another's Python may differ from step to step
            return self._differentiate(chunk.to(self.state.device, non_blocking=True))
        if len(chunk) not in self._replays:  # an epoch's last chunk may be shorter
            tokens = torch.empty_like(chunk, device=self.state.device)
            self._replays[len(chunk)] = tokens, Replayed(partial(self._differentiate, tokens), tokens.device)
        tokens, differentiate = self._replays[len(chunk)]
        tokens.copy_(chunk, non_blocking=True)
        return differentiate()

    def _differentiate(self, tokens: Tensor) -> Tensor:
        self.gradient.zero_()
        loss = self._loss(tokens)
        loss.backward()
        return loss.detach()

    def after_step(self, step: int) -> None:
        """Keep a UM's strengths non-negative, and show the observer."""
        if isinstance(self.model, UniversalModel):
            self.model.cancel()
        if self.observe:
            self.observe(step + 1, self.model)

    def evaluate(self, steps_taken: int) -> Evaluation:
        """Score the start of the text with the weights held still."""
        if self.sample is None:
            return Evaluation()
        bpc = self.model.bpc(self.sample)
        return Evaluation({"train/bpc": bpc}, score=bpc)

    def state_dict(self) -> dict[str, Any]:
        """The carried state."""
        return {"state": self.state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue from a `state_dict`."""
        self.state.copy_(state["state"])


def _flatten(model: Predictor) -> tuple[nn.Parameter, Tensor]:
    """One tensor of which all parameters become views, and likewise for their gradients."""
    parameters = list(model.parameters())
    flat = parameters[0].new_empty(sum(parameter.numel() for parameter in parameters))
    gradient = torch.zeros_like(flat)
    for parameter, weights, slopes in zip(parameters, views(model, flat), views(model, gradient), strict=True):
        parameter.data = weights.copy_(parameter.data)
        parameter.grad = slopes
    return nn.Parameter(flat), gradient
