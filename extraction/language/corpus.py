"""A language model's states along a text, grouped by the last few symbols.

What the network remembers is what still differs between positions whose last symbols are the same. So everything here
is measured within those groups, as in a regression with fixed effects.

Shapes: P positions, G contexts, S numbers in a state, V symbols.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.model import Network
from umrnn.sequences import Sequences
from umrnn.spaces.sample import covariance

CONTEXT = 3  # symbols
RIDGE = 1e-4  # of each neuron's variance
Update = Callable[[list[str], int, str], list[int]]
"""Gives a variable's value after each of some symbols, from its value and the symbol before them."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A model on sequences of symbols. Both are on the CPU."""

    model: Network
    data: Sequences

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def states(self) -> Tensor:
        """(P, S)."""
        if not (states := self.model.activations(self.data)).isfinite().all():
            raise UserError(
                "The model's state overflows on this text. If it knows only short sequences, use data=lines."
            )
        return states

    @cached_property
    def squashed(self) -> Tensor:
        """The states on a scale that tames an LSTM's cells, some of which grow without bound."""
        return self.states.asinh()

    @cached_property
    def whitening(self) -> Tensor:
        """The map (S, S) that makes the squashed states uncorrelated, with a variance of 1."""
        spread = covariance(self.squashed).double()
        ridge = RIDGE * spread.diagonal() + torch.finfo(torch.float32).eps
        return torch.linalg.cholesky(spread + ridge.diag()).inverse().float()

    @cached_property
    def predictions(self) -> Tensor:
        """The probabilities (P, V) of the next symbol."""
        return self.model.read_out(self.states).softmax(1)

    @cached_property
    def symbols(self) -> list[str]:
        """What each position reads."""
        spellings = spelled(self.model)
        return [spellings[token] for token in self.data.inputs.tolist()]

    @cached_property
    def contexts(self) -> Tensor:
        """(P,): the same number wherever the last `CONTEXT` symbols are the same."""
        keys = torch.zeros(len(self), dtype=torch.long)
        for offset in range(CONTEXT):
            keys = keys * (len(self.model.vocabulary) + 1) + self.earlier(offset) + 1
        return keys.unique(return_inverse=True)[1]

    @cached_property
    def sizes(self) -> Tensor:
        """(G,): the positions in each context."""
        return self.contexts.bincount()

    @cached_property
    def lasts(self) -> Tensor:
        """(P,): the last position of each position's sequence."""
        return self.data.bounds[1:].repeat_interleave(self.data.bounds.diff()) - 1

    def values(self, update: Update) -> Tensor:
        """A variable's value (P,) at each position. It starts each sequence at 0."""
        spans = pairwise(self.data.bounds.tolist())
        return torch.tensor([value for start, stop in spans for value in update(self.symbols[start:stop], 0, "")])

    def earlier(self, offset: int) -> Tensor:
        """The token (P,) read `offset` steps before each position, or -1 before a sequence's start."""
        return self.data.inputs.roll(offset).masked_fill(self.data.ages < offset, -1)

    def within(self, values: Tensor) -> Tensor:
        """`values` (P, n), less their means in each context."""
        return values - means(self.contexts, values)

    def regression(self, events: Tensor, count: int, values: Tensor) -> Tensor:
        """(count, n): what each of `events` (P,) adds to `values` (P, n), within contexts."""
        indicators = self.within(functional.one_hot(events, count).to(values))
        gram = (indicators.T @ indicators).double() + torch.eye(count)
        return torch.linalg.solve(gram, (indicators.T @ values).double()).to(values)


def totals(groups: Tensor, values: Tensor, count: int | None = None) -> Tensor:
    """The sum (count, n) of `values` (P, n) in each of the numbered `groups` (P,)."""
    return values.new_zeros(count or int(groups.max()) + 1, values.shape[1]).index_add_(0, groups, values)


def means(groups: Tensor, values: Tensor) -> Tensor:
    """(P, n): the mean of `values` (P, n) in each position's group."""
    return (totals(groups, values) / groups.bincount()[:, None])[groups]


def spelled(model: Network) -> list[str]:
    """Each input symbol as a string. A byte that is no character is a surrogate, as in Python's file names."""
    return [symbol.decode(errors="surrogateescape") for symbol in model.vocabulary.symbols]
