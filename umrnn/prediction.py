"""One prediction, cut out of its text: the steps that led to it, and the number that is to be explained."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.model import Network
from umrnn.sequences import Sequences, log_likelihood

MAX_DEPTH = 1000
DEPTH = 50
Output = str | int | None
"""An output symbol, or its index."""


class Objective(NamedTuple):
    """The log P of a target, in nats; or else a weighted sum of the outputs, such as a difference of two logits."""

    name: str
    target: Tensor
    outputs: Tensor  # (O,): how much each output counts, in that sum or as the target
    is_linear: bool
    is_real: bool  # whether the outputs are values and not logits

    def __call__(self, logits: Tensor) -> Tensor:
        """Its value (...) for logits (..., O)."""
        return logits @ self.outputs.to(logits) if self.is_linear else log_likelihood(logits, self.target)


def objective(model: Network, actual: Tensor, logits: Tensor, target: Output, versus: Output) -> Objective:
    """By default the `actual` target's log P or, where there is none, that of the model's own first choice."""
    real, labels = actual.is_floating_point(), model.outputs.labels
    if real and target is None and not actual.isnan().all():
        if versus is not None:
            raise UserError("The targets are real values, so `versus` needs a `target` to be subtracted from.")
        return Objective("-½ squared error", actual, actual.isfinite().to(logits), False, True)
    if target is not None:
        chosen = output_index(model, target)
    else:
        chosen = int(actual if not real and actual >= 0 else logits.argmax())
    index = torch.tensor(chosen, device=logits.device)
    outputs = functional.one_hot(index, len(labels)).to(logits)
    if versus is not None:
        outputs[rival := output_index(model, versus)] -= 1
        return Objective(f"logit {labels[chosen]} - logit {labels[rival]}", index, outputs, True, real)
    return Objective(f"output {labels[chosen]}" if real else f"log P({labels[chosen]})", index, outputs, real, real)


def output_index(model: Network, output: str | int) -> int:
    """The index of an output, from its symbol or that index."""
    index = model.outputs.find(output) if isinstance(output, str) else int(output)
    if index is None or not 0 <= index < len(model.outputs):
        labels = model.outputs.labels
        raise UserError(
            f"The model has no output {output!r}. Its {len(labels):,} run from {labels[0]} to {labels[-1]}."
        )
    return index


class Prediction(NamedTuple):
    """The last D + 1 steps before a prediction, oldest first. Whatever is changed in them, they start from `first`."""

    inputs: Tensor  # (D + 1,) or (D + 1, I)
    first: Tensor  # (S,)
    objective: Objective

    @classmethod
    @torch.no_grad()
    def at(
        cls, model: Network, data: Sequences, position: int, depth: int, target: Output = None, versus: Output = None
    ) -> "Prediction":
        """The prediction made at `position`, traced `depth` steps back, or to the start of its sequence."""
        check_depth(depth)
        check_position(position, len(data))
        start = int(data.bounds[torch.searchsorted(data.bounds, position, right=True) - 1])
        oldest, first = max(start, position - depth), model.wy.new_zeros(model.hidden)
        for _, states in model.blocks(data.span(start, oldest)) if oldest > start else ():
            first = states[-1]
        inputs = data.inputs[oldest : position + 1]
        logits = model.read_out(model.states(inputs, first)[-1])
        return cls(inputs, first, objective(model, data.targets[position], logits, target, versus))

    def double(self) -> "Prediction":
        """In float64."""
        inputs = self.inputs.double() if self.inputs.is_floating_point() else self.inputs
        return Prediction(inputs, self.first.double(), self.objective)


def check_depth(depth: int) -> None:
    """Refuse a horizon that cannot be traced."""
    if not isinstance(depth, int) or not 0 <= depth <= MAX_DEPTH:
        raise UserError(f"depth is a whole number from 0 to {MAX_DEPTH:,}, not {depth}.")


def check_position(position: int, positions: int) -> None:
    """Refuse a position at which the data has no prediction."""
    if not 0 <= position < positions:
        raise UserError(f"explain.position={position}: this text has predictions at positions 0 to {positions - 1:,}.")
