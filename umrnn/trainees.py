"""A model reading its training data: a text in chunks, or sequences in batches.

Shapes: T steps, B sequences.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from train_harness.errors import UserError
from train_harness.graphs import Replayed
from train_harness.loop import Evaluation, Trainee
from umrnn.chunk_gradient import ChunkGradient, serves, views
from umrnn.compiled.matrices import Array
from umrnn.model import Predictor, Readable, Tokens
from umrnn.sequences import Sequences, log_likelihood
from umrnn.um import UniversalModel

EVALUATED_SYMBOLS = 2**15
MAX_CHUNK_NUMBERS = 2**28

Observer = Callable[[int, Predictor], None]
"""Called after each update with the steps taken and the live model."""


class FlatTrainee(Trainee):
    """The model's parameters become views of one tensor, which the optimiser moves in one pass."""

    chunks: int  # updates in an epoch
    symbols: int  # read in an epoch
    compiled: ChunkGradient | None = None
    enough = -math.inf  # the score at which training ends

    def __init__(self, model: Predictor, chunk_size: int, sample: Readable | None, observe: Observer | None) -> None:
        if chunk_size * (model.hidden + len(model.outputs)) > MAX_CHUNK_NUMBERS:
            raise UserError("One update would need gigabytes of memory. Lower recipe.batch or recipe.truncation.")
        self.model, self.chunk_size, self.sample, self.observe = model, chunk_size, sample, observe
        self.flat, self.gradient = _flatten(model)
        super().__init__(nn.ParameterList([self.flat]))

    def after_step(self, step: int) -> None:
        """Keep a UM's strengths non-negative, and show the observer."""
        if isinstance(self.model, UniversalModel):
            self.model.cancel()
        if self.observe:
            self.observe(step + 1, self.model)

    def evaluate(self, steps_taken: int) -> Evaluation:
        """Score the start of the data with the weights held still."""
        if self.sample is None:
            return Evaluation()
        scores = {name: value for name, value in self.model.scores(self.sample).items() if value is not None}
        score = scores["mse" if "mse" in scores else "bpc"]
        return Evaluation({f"train/{name}": value for name, value in scores.items()}, score, score <= self.enough)


class TextTrainee(FlatTrainee):
    """A model reading a text in `batch` streams, with its state carried from chunk to chunk."""

    def __init__(
        self, model: Predictor, text: Tokens, batch: int, truncation: int, scores: bool, observe: Observer | None
    ) -> None:
        tokens = model.checked(text)
        if model.outputs != model.vocabulary:
            raise UserError("The model's outputs are not its inputs, so it needs `Sequences` with targets to train on.")
        if len(tokens) <= batch:
            raise UserError(f"recipe.batch={batch}: the text has only {len(tokens) - 1:,} symbols to predict.")
        length = (len(tokens) - 1) // batch
        self.streams = np.lib.stride_tricks.sliding_window_view(tokens, length + 1)[::length][:batch].T
        self.truncation = min(truncation, length)
        self.chunks, self.symbols = math.ceil(length / self.truncation), self.streams.size
        sample = model.tokens(tokens[:EVALUATED_SYMBOLS]) if scores else None
        super().__init__(model, self.truncation * batch, sample, observe)
        self.state, self._replays = self.gradient.new_zeros(batch, model.hidden), dict[int, tuple[Tensor, Replayed]]()
        if serves(model, batch):
            self.compiled = ChunkGradient(model, self.flat, self.gradient, self.state, self.truncation)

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

    def state_dict(self) -> dict[str, Any]:
        """The carried state."""
        return {"state": self.state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue from a `state_dict`."""
        self.state.copy_(state["state"])


class SequenceTrainee(FlatTrainee):
    """A model reading `batch` whole sequences at a time, each from a fresh state."""

    def __init__(
        self, model: Predictor, data: Sequences, batch: int, seed: int, scores: bool, observe: Observer | None
    ) -> None:
        self.data, self.batch, self.seed = data, min(batch, data.count), seed
        self.chunks, self.symbols = math.ceil(data.count / self.batch), len(data)
        self._epoch, self._order = -1, torch.arange(data.count)
        sample = data.head(EVALUATED_SYMBOLS + int(data.scored.int().argmax())) if scores else None
        super().__init__(model, self.batch * int(data.bounds.diff().max()), sample, observe)

    def loss(self, step: int) -> Tensor:
        """-log P in nats, summed over time and averaged over sequences."""
        epoch, chunk = divmod(step, self.chunks)
        if epoch != self._epoch:  # from the seed alone, so that a resumed run has the same order
            self._epoch = epoch
            self._order = torch.from_numpy(np.random.default_rng([self.seed, epoch]).permutation(self.data.count))
        positions, within = self.data.batch(self._order[chunk * self.batch :][: self.batch])
        outputs, _ = self.model(self.data.inputs[positions])
        return -(log_likelihood(outputs, self.data.targets[positions]) * within).sum() / within.shape[1]

    def backward(self, step: int) -> Tensor:
        """Fill the gradient."""
        self.flat.grad = self.gradient.zero_()
        return super().backward(step)


def _flatten(model: Predictor) -> tuple[nn.Parameter, Tensor]:
    """One tensor of which all parameters become views, and likewise for their gradients."""
    parameters = list(model.parameters())
    flat = parameters[0].new_empty(sum(parameter.numel() for parameter in parameters))
    gradient = torch.zeros_like(flat)
    for parameter, weights, slopes in zip(parameters, views(model, flat), views(model, gradient), strict=True):
        parameter.data = weights.copy_(parameter.data)
        parameter.grad = slopes
    return nn.Parameter(flat), gradient
