"""Retraining a sat-RNN until few patterns are left, each with a whole-number strength.

Weights are fixed a few at a time, at zero or at a multiple of ½, while the free ones learn to make up for it. The cost
of moving a weight is the squared distance times the mean of its squared gradient, and the cheapest are fixed first.
"""

from functools import partial

import torch
from torch import Tensor

from train_harness.optimizers import Adam
from train_harness.run import Run
from train_harness.schedules import Cosine
from umrnn.model import Predictor, SatRNN, Tokens
from umrnn.training import Recipe, fit

STEP = 0.5  # a pattern's strength is 2 |w|
EVERY = 5  # updates between two rounds of fixing
FIRST, LAST = 0.05, 0.95  # of training: before, the gradients are measured, and after, only the biases learn
MEMORY = 0.99  # of the mean squared gradient
LEARNING_RATE = 0.01
MAX_STREAMS, TRUNCATION = 32, 50


class _Fixer:
    """An observer of training, which fixes more weights as it goes and puts the fixed ones back after each update."""

    def __init__(self, model: SatRNN, patterns: int, updates: int) -> None:
        self.matrices, self.patterns, self.updates = [model.wx, model.wh, model.wy], patterns, updates
        self.values = self._flat([weights.detach() for weights in self.matrices])
        self.squares, self.is_fixed = torch.zeros_like(self.values), torch.zeros_like(self.values, dtype=torch.bool)

    @staticmethod
    def _flat(matrices: list[Tensor]) -> Tensor:
        return torch.cat([matrix.flatten() for matrix in matrices])

    @torch.no_grad()
    def __call__(self, steps: int, _: Predictor) -> None:
        gradients = self._flat([weights.grad for weights in self.matrices if weights.grad is not None])
        self.squares.lerp_(gradients.square(), max(1 - MEMORY, 1 / steps))
        self.values = torch.where(self.is_fixed, self.values, self._flat(list(self.matrices)))
        progress = (steps / self.updates - FIRST) / (LAST - FIRST)
        if progress > 0 and (steps % EVERY == 0 or progress >= 1):
            self._fix(int(len(self.values) * max(0, 1 - progress) ** POWER))
        for weights, values in zip(self.matrices, self.values.split([w.numel() for w in self.matrices]), strict=True):
            weights.copy_(values.view_as(weights))

    def _fix(self, still_free: int) -> None:
        """The patterns that are still to be given go to the free weights that they help most."""
        free = (~self.is_fixed).nonzero()[:, 0]
        weights, squares = self.values[free], self.squares[free]
        nearest = weights.sign() * (weights.abs() / STEP).round().clamp(min=1) * STEP
        gains = squares * (weights.square() - (weights - nearest).square())
        left = self.patterns - int(self.values[self.is_fixed].count_nonzero())
        best = gains.topk(min(left, int((gains > 0).sum()))).indices
        targets = torch.zeros_like(weights).index_copy_(0, best, nearest[best])
        cheapest = (squares * (weights - targets).square()).topk(max(0, len(free) - still_free), largest=False).indices
        self.values[free[cheapest]], self.is_fixed[free[cheapest]] = targets[cheapest], True

POWER=3
def prune(run: Run, model: SatRNN, text: Tokens, patterns: int, updates: int = 2000) -> SatRNN:
    """A copy of `model`, retrained on `text` to at most `patterns` patterns. Its resting supports need not be whole."""
    small, tokens = SatRNN.of(**model.state_dict(), vocabulary=model.vocabulary), model.checked(text)
    streams = max(1, min(MAX_STREAMS, len(tokens) // (4 * TRUNCATION)))
    chunks = -(-((len(tokens) - 1) // streams) // TRUNCATION)
    optimizer = partial(Adam, lr=LEARNING_RATE)
    recipe = Recipe(updates / chunks, TRUNCATION, streams, score_every=None, optimizer=optimizer, schedule=Cosine(final=0.2))
    fit(run, small, tokens, recipe, _Fixer(small, patterns, updates))
    return small
