"""A Universal Model as lists: its events by name, and the patterns between them.

Events are numbered as they are listed: the inputs, then h1+, h1-, h2+ and so on, then the outputs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from umrnn.layered_um import INPUT, LayeredUM
from umrnn.um import UniversalModel
from umrnn.vocabulary import Vocabulary

NO_GATE = -1


class Listing(NamedTuple):
    """Numbered events, and the patterns between them whose strength is not zero."""

    names: Sequence[str]
    supports: NDArray[Any]
    sources: NDArray[np.int64]
    gates: NDArray[np.int64]  # each pattern's second source, or NO_GATE
    destinations: NDArray[np.int64]
    strengths: NDArray[Any]
    inputs: int  # how many of the first events are inputs
    outputs: int  # and of the last, outputs


def event_names(vocabulary: Vocabulary, hidden: int) -> list[str]:
    """Every event's name, in order, for one tanh layer."""
    return [*_symbol_events("input", vocabulary), *_hidden_events("h", hidden), *_symbol_events("output", vocabulary)]


def _symbol_events(side: str, vocabulary: Vocabulary) -> list[str]:
    return [f"The {side} is {label}." for label in vocabulary.labels]


def _hidden_events(space: str, units: int) -> list[str]:
    return [f"{space}{j}{sign}" for j in range(1, units + 1) for sign in "+-"]


def listing(model: UniversalModel | LayeredUM) -> Listing:
    """A UM's events and patterns. One between hidden events is listed once, from a + event; its mirror is implied."""
    um = LayeredUM.of(model)
    names, firsts, found = _symbol_events("input", um.vocabulary), {}, []
    for space in um.spaces:
        firsts[space.name] = len(names)
        names += _hidden_events(space.name, space.resting.shape[1])
    for link in um.links:
        sign, j, k = np.nonzero(strengths := link.strengths.numpy(force=True))
        sources = k if link.source == INPUT else firsts[link.source] + 2 * k
        gates = firsts[link.gate[0]] + 2 * j + link.gate[1] if link.gate else np.full_like(j, NO_GATE)
        found.append((sources, gates, firsts[link.destination] + 2 * j + sign, strengths[sign, j, k]))
    sign, b, j = np.nonzero(strengths := um.output.numpy(force=True))
    found.append(
        (firsts[um.spaces[-1].name] + 2 * j + sign, np.full_like(j, NO_GATE), len(names) + b, strengths[sign, b, j])
    )
    sources, gates, destinations, strengths = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((destinations, sources))
    hidden: list[Tensor] = [space.resting.T.flatten() for space in um.spaces]
    supports = torch.cat([um.output.new_zeros(len(um.vocabulary)), *hidden, um.output_support]).numpy(force=True)
    patterns = sources[order], gates[order], destinations[order], strengths[order]
    return Listing(
        names + _symbol_events("output", um.outputs), supports, *patterns, len(um.vocabulary), len(um.outputs)
    )
