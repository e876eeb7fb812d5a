"""A variable as an event space of the Universal Model: an event for each value, with patterns from the neurons' events.

The patterns are those of linear discriminant analysis, whose posterior is a softmax of supports, as the UM's is.
Shapes: P positions, S numbers in a state, K events.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from umrnn.files import sn
from umrnn.listing import NO_GATE
from umrnn.model import BLOCK, Network
from umrnn.spaces.sample import covariance

RIDGE = 1e-3  # of each neuron's variance
SAMPLED_STATES = 2**14  # shared equally among the events
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class EventSpace:
    """Events of which exactly one holds. Each stands for one value of an integer variable, or for a range of them."""

    name: str
    events: list[str]
    lows: Tensor  # (K,), ascending: each event's least value
    shares: Tensor  # (K,): how often each holds
    weights: Tensor  # (K, S)
    biases: Tensor  # (K,)
    is_memory: Tensor  # (S,): an LSTM's c, whose two events differ by tanh c and not by c

    @classmethod
    def fitted(
        cls,
        name: str,
        model: Network,
        states: Tensor,
        values: Tensor,
        most: int,
        labels: Mapping[int, str] | None = None,
    ) -> Self:
        """The space of at most `most` events for a variable that has `values` (P,) in `states` (P, S)."""
        distinct = values.unique()
        ranges = distinct.tensor_split(min(most, len(distinct)))
        lows = torch.stack([part[0] for part in ranges])
        is_memory = torch.ones(model.hidden, dtype=torch.bool)
        for span in model.spans:
            is_memory[span.h] = False
        events = torch.bucketize(values.contiguous(), lows, right=True) - 1
        members, quota = events.argsort(stable=True).split(events.bincount().tolist()), SAMPLED_STATES // len(lows)
        samples = [_signed(states[own[:: -(-len(own) // quota)]], is_memory) for own in members]
        means, shares = (
            torch.stack([each.mean(0) for each in samples]).double(),
            events.bincount().double() / len(events),
        )
        within = covariance(torch.cat([each - each.mean(0) for each in samples])).double()
        ridge = RIDGE * (within.diagonal() + means.var(0, correction=0) + torch.finfo(torch.float32).eps)
        centre = shares @ means
        weights = torch.linalg.solve(within + ridge.diag(), (means - centre).T).T
        biases = shares.log() - (weights * (means + centre)).sum(1) / 2
        names = [_named(int(part[0]), int(part[-1]), labels or {}) for part in ranges]
        return cls(name, names, lows, shares, weights, biases, is_memory)

    def events_of(self, values: Tensor) -> Tensor:
        """The number of the event that holds for each value."""
        return (torch.bucketize(values.contiguous(), self.lows, right=True) - 1).clamp(min=0)

    def probabilities(self, states: Tensor) -> Tensor:
        """(..., K), as the network has them in `states` (..., S)."""
        return (_signed(states, self.is_memory).double() @ self.weights.T + self.biases).softmax(-1)

    def accuracy(self, states: Tensor, values: Tensor) -> float:
        """How often the event that holds is read from the state, with rare events counted as much as common ones."""
        events = self.events_of(values)
        right = (
            torch.cat([(self.probabilities(part) / self.shares).argmax(1) for part in states.split(BLOCK)]) == events
        )
        return (events.bincount(right.double()) / events.bincount()).nanmean().item()


def _signed(states: Tensor, is_memory: Tensor) -> Tensor:
    """p(+) - p(-) for each neuron."""
    return states.tanh().where(is_memory, states)


def _named(low: int, high: int, labels: Mapping[int, str]) -> str:
    return labels.get(low, str(low)) if low == high else f"{low} to {high}"


def statements(model: Network, spaces: Sequence[EventSpace]) -> dict[str, str]:
    """SN files of the neurons' events, the spaces' events, and the patterns from those to these.

    A neuron's two probabilities sum to one and a softmax ignores a shift, so no strength need be negative.
    """
    neurons = [f"{unit}{sign}" for unit in model.unit_names for sign in "+-"]
    names = [_quotable(f"{space.name} is {event}.") for space in spaces for event in space.events]
    signed = [torch.stack([space.weights, -space.weights], -1).flatten(1) for space in spaces]
    strengths = torch.cat([each - each.amin(0) for each in signed]).T.numpy().round(DECIMALS)
    supports = torch.cat([torch.zeros(len(neurons)), *(space.biases - space.biases.min() for space in spaces)])
    sources, destinations = np.nonzero(strengths)
    patterns = sources, np.full_like(sources, NO_GATE), len(neurons) + destinations, strengths[sources, destinations]
    listed = sn.Listing([*neurons, *names], supports.numpy().round(DECIMALS), *patterns, 0, 0)
    return sn.statements(listed, "The events of each variable form one space. No pattern has a mirror.")


def _quotable(name: str) -> str:
    """An event's name stands between double quotes, on one line."""
    return "".join(c if c.isprintable() and c != '"' else f"0x{ord(c):02X}" for c in name)
