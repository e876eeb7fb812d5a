"""What a network reads and should predict: sequences, each from a fresh state, laid end to end.

A position counts steps from the start of the first sequence. Shapes: P positions, N sequences, I inputs, O outputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError

UNSCORED = -1


class Batch(NamedTuple):
    """Sequences side by side. A shorter one repeats its last position."""

    positions: Tensor  # (T, B)
    within: Tensor  # (T, B): false for those repeats


@dataclass(frozen=True, eq=False)
class Sequences:
    """Inputs and targets at each position. `Sequences.of` makes one from lists, arrays or tensors."""

    inputs: Tensor  # tokens (P,), or values (P, I)
    targets: Tensor  # classes (P,) or UNSCORED, or values (P, O) or NaN
    bounds: Tensor  # (N + 1,), on the CPU: where each sequence starts, and then P

    @classmethod
    def of_text(cls, tokens: Tensor) -> "Sequences":
        """One sequence, in which each token's target is the next."""
        return cls(tokens[:-1], tokens[1:], torch.tensor([0, len(tokens) - 1]))

    @classmethod
    def of(cls, inputs: Sequence[Any], targets: Sequence[Any] | None = None) -> "Sequences":
        """From each sequence's tokens (T,) or values (T, I), and its classes (T,) or values (T, O).

        One target alone is that of the last step. A class of -1 and a value of NaN are not scored. Without `targets`,
        each input's target is the next.
        """
        steps = [_columns(each) for each in inputs]
        if targets is None:
            steps, wanted = [each[:-1] for each in steps], [each[1:] for each in steps]
        elif len(targets) != len(steps):
            raise UserError(f"There are {len(steps):,} sequences of inputs, and {len(targets):,} of targets.")
        else:
            wanted = [_aligned(_columns(each), len(read)) for each, read in zip(targets, steps, strict=True)]
        if not steps or not all(map(len, steps)):
            raise UserError("Each sequence needs a step to read and something to predict, and there must be one.")
        for side, parts in (("inputs", steps), ("targets", wanted)):
            if len({part.shape[1:] for part in parts}) > 1 or parts[0].ndim > 1 + parts[0].is_floating_point():
                raise UserError(f"The {side} of every sequence must be integers (T,), or else floats (T, width).")
        return cls(torch.cat(steps), torch.cat(wanted), torch.tensor([0, *map(len, steps)]).cumsum(0))

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def count(self) -> int:
        """N."""
        return len(self.bounds) - 1

    @property
    def has_real_targets(self) -> bool:
        """Whether the targets are values and not classes."""
        return self.targets.is_floating_point()

    @cached_property
    def scored(self) -> Tensor:
        """Whether each position has a target."""
        return ~self.targets.isnan().all(1) if self.has_real_targets else self.targets != UNSCORED

    @cached_property
    def is_text(self) -> bool:
        """Whether this is one sequence of tokens, each the target of the one before."""
        tokens = not (self.inputs.is_floating_point() or self.has_real_targets)
        return tokens and self.count == 1 and self.inputs[1:].equal(self.targets[:-1]) and bool(self.scored[-1])

    @property
    def tokens(self) -> Tensor:
        """A text's tokens (P + 1,)."""
        return torch.cat([self.inputs, self.targets[-1:]])

    @cached_property
    def ages(self) -> Tensor:
        """How many steps of its own sequence come before each position."""
        starts = self.bounds[:-1].repeat_interleave(self.bounds.diff())
        return (torch.arange(len(self)) - starts).to(self.inputs.device)

    def span(self, start: int, stop: int) -> "Sequences":
        """These positions alone. The first of them starts from a fresh state."""
        stop = min(stop, len(self))
        bounds = self.bounds.clamp(start, stop).unique_consecutive() - start
        return Sequences(self.inputs[start:stop], self.targets[start:stop], bounds)

    def head(self, positions: int) -> "Sequences":
        """The first so many positions."""
        return self.span(0, positions)

    def to(self, weights: Tensor) -> "Sequences":
        """On the device of `weights`, with any values in its type."""
        inputs, targets = (
            side.to(weights.device, weights.dtype if side.is_floating_point() else torch.long)
            for side in (self.inputs, self.targets)
        )
        return self if inputs is self.inputs and targets is self.targets else Sequences(inputs, targets, self.bounds)

    def batch(self, numbers: Tensor) -> Batch:
        """The sequences with these numbers."""
        starts, stops = self.bounds[numbers], self.bounds[numbers + 1]
        positions = starts + torch.arange(int((stops - starts).max()))[:, None]
        device = self.inputs.device
        return Batch(positions.minimum(stops - 1).to(device), (positions < stops).to(device))

    def groups(self, size: int) -> Iterator[range]:
        """Runs of sequences whose batch has at most `size` steps. A longer sequence is a run by itself."""
        first, longest = 0, 0
        for number, length in enumerate(self.bounds.diff().tolist()):
            longest = max(longest, length)
            if number > first and (number + 1 - first) * longest > size:
                yield range(first, number)
                first, longest = number, length
        yield range(first, self.count)


def values(inputs: Tensor, width: int, like: Tensor) -> Tensor:
    """Inputs as values (..., I), with tokens one-hot."""
    return inputs if inputs.is_floating_point() else functional.one_hot(inputs, width).to(like)


def log_likelihood(outputs: Tensor, targets: Tensor) -> Tensor:
    """log P (...) of the targets in nats, and 0 where there is none. For values it is -½ the squared error."""
    if targets.is_floating_point():
        return -0.5 * (outputs - targets.nan_to_num()).square().mul(~targets.isnan()).sum(-1)
    logits, classes = outputs.reshape(-1, outputs.shape[-1]), targets.expand(outputs.shape[:-1])
    return -functional.cross_entropy(logits, classes.flatten(), ignore_index=UNSCORED, reduction="none").view_as(
        classes
    )


def _columns(steps: Any) -> Tensor:
    """Integers as they are, and a row of floats as a column."""
    try:
        tensor = torch.atleast_1d(torch.as_tensor(steps))
    except (TypeError, ValueError, RuntimeError):
        raise UserError("A sequence is a list, array or tensor of numbers, with one row for each step.") from None
    if not tensor.is_floating_point():
        return tensor.long()
    return tensor.detach()[:, None] if tensor.ndim == 1 else tensor.detach()


def _aligned(targets: Tensor, steps: int) -> Tensor:
    if len(targets) not in (1, steps):
        raise UserError(f"A sequence of {steps:,} steps has {len(targets):,} targets. Give one a step, or only one.")
    blank = torch.nan if targets.is_floating_point() else UNSCORED
    return torch.cat([targets.new_full((steps - len(targets), *targets.shape[1:]), blank), targets])
