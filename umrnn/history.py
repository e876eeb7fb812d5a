"""Copies of a model's weights along its training, from which the order of learning is read.

A new model of up to 256 units keeps them after 1, 2, 3, 4, 6, 9, ... updates. A resumed run, and one that starts from a
checkpoint, keep none.
"""

import torch

from umrnn.model import Predictor, SatRNN
from umrnn.um import UniversalModel

SPACING = 1.5  # the ratio of one copy's steps to those of the one before
MAX_UNITS = 256  # of a model whose file also holds its history


class History:
    """An observer of training. It keeps the weights by step, but none in a resumed run, whose start it missed."""

    def __init__(self) -> None:
        self.weights: dict[int, dict[str, torch.Tensor]] = {}
        self.due = 1

    def __call__(self, steps: int, model: Predictor) -> None:
        """Copy the weights, if a copy is due after this many steps."""
        if steps == self.due:
            rnn = model.to_rnn() if isinstance(model, UniversalModel) else model
            self.weights[steps] = {name: weights.clone() for name, weights in rnn.state_dict().items()}
            self.due = round(steps * SPACING)

    def ending_with(self, steps: int, model: SatRNN) -> dict[int, dict[str, torch.Tensor]]:
        """The copies, and then the weights that training ended with."""
        if self.weights:
            self.due = steps
            self(steps, model)
        return {step: {name: each.cpu() for name, each in copy.items()} for step, copy in self.weights.items()}
