"""Retraining a sat-RNN until few patterns are left, each with a whole-number strength.

First the least salient weights are set to zero, a few at a time. Then the others are rounded to multiples of ½, a few
at a time. All the while the weights that are still free learn to make up for it. They learn by SOAP: a trained
RNN's weights cancel each other finely, and Adam does not find its way back once that is disturbed.
"""

import torch
from torch import Tensor

from train_harness.run import Run
from train_harness.schedules import Cosine
from umrnn.model import SatRNN, Tokens
from umrnn.soap import Soap
from umrnn.training import Recipe, fit

STEP = 0.5  # a pattern's strength is 2 |w|
MEASURED, PRUNED, ROUNDED = 0.02, 0.45, 0.97  # the shares of training by which each is done; then only biases learn
EVERY = 4  # updates between two rounds of fixing weights
MEMORY = 0.99  # of the mean squared gradient
RECURRENT_WORTH = 4  # the saliency of a recurrent weight, against others of its size: its error comes round again
LEARNING_RATE, FINAL_RATE = 0.015, 0.3
MAX_STREAMS, TRUNCATION = 32, 50
UPDATES = 4000


class _FixingSoap(Soap):
    """Fixes more weights as it goes. Their gradients are hidden from the optimiser, and its steps for them undone."""

    def __init__(self, model: SatRNN, patterns: int, updates: int) -> None:
        super().__init__(model.parameters(), LEARNING_RATE)
        self.matrices, self.patterns, self.updates = [model.wx, model.wh, model.wy], patterns, updates
        self.values = _flat(self.matrices)
        self.squares, self.is_fixed = torch.zeros_like(self.values), torch.zeros_like(self.values, dtype=torch.bool)

    def _shaped(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([weights.numel() for weights in self.matrices])
        return [part.view_as(weights) for part, weights in zip(parts, self.matrices, strict=True)]

    @torch.no_grad()
    def step(self) -> None:
        gradients = [weights.grad for weights in self.matrices if weights.grad is not None]
        self.squares.lerp_(_flat(gradients).square(), max(1 - MEMORY, 1 / (self.steps + 1)))
        for gradient, is_fixed in zip(gradients, self._shaped(self.is_fixed), strict=True):
            gradient.masked_fill_(is_fixed, 0)
        super().step()
        self.values = torch.where(self.is_fixed, self.values, _flat(self.matrices))
        if (done := self.steps / self.updates) > MEASURED and (self.steps % EVERY == 0 or done >= ROUNDED):
            self._prune(min(1, (done - MEASURED) / (PRUNED - MEASURED)))
            self._round(min(1, (done - PRUNED) / (ROUNDED - PRUNED)))
        for weights, values in zip(self.matrices, self._shaped(self.values), strict=True):
            weights.copy_(values)

    def _prune(self, progress: float) -> None:
        """Quickly at first, and slowly once each weight matters. Saliency is w² times the mean squared gradient."""
        kept = int(self.patterns + (len(self.values) - self.patterns) * (1 - progress) ** 3)
        if self.values.count_nonzero() > kept:
            x, h, y = (squares / (squares.mean() + 1e-30) for squares in self._shaped(self.squares))
            saliency = (_flat([x, RECURRENT_WORTH * h, y]) * self.values.square()).masked_fill(self.is_fixed, -1)
            cut = saliency.topk(len(saliency) - kept, largest=False).indices
            self.values[cut], self.is_fixed[cut] = 0, True

    def _round(self, progress: float) -> None:
        """Those that are sensitive and happen to lie near a whole strength go first, while many others can adapt."""
        free = (~self.is_fixed).nonzero()[:, 0]
        if progress > 0 and (count := len(free) - int(self.patterns * (1 - progress))) > 0:
            nearest = (self.values / STEP).round() * STEP
            chosen = free[(self.squares / (1e-3 + (self.values - nearest).abs()).square())[free].topk(count).indices]
            self.values[chosen], self.is_fixed[chosen] = nearest[chosen], True


def _flat(matrices: list[Tensor] | list[torch.nn.Parameter]) -> Tensor:
    return torch.cat([matrix.detach().flatten() for matrix in matrices])


def prune(run: Run, model: SatRNN, text: Tokens, patterns: int, updates: int = UPDATES) -> SatRNN:
    """A copy of `model`, retrained on `text` to at most `patterns` patterns. Its resting supports need not be whole."""
    small, tokens = SatRNN.of(**model.state_dict(), vocabulary=model.vocabulary), model.checked(text)
    streams = max(1, min(MAX_STREAMS, len(tokens) // (4 * TRUNCATION)))
    chunks = -(-((len(tokens) - 1) // streams) // TRUNCATION)
    recipe = Recipe(
        epochs=updates / chunks,
        truncation=TRUNCATION,
        batch=streams,
        score_every=None,
        optimizer=lambda _: _FixingSoap(small, patterns, updates),
        schedule=Cosine(final=FINAL_RATE),
    )
    fit(run, small, tokens, recipe)
    return small
