"""How far a run's outputs are from those wanted. Each gives (programs, cases), from 0 for no error to about 1."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.paper.rewards.running import Goals

Words: TypeAlias = NDArray[np.int64]
Shares: TypeAlias = NDArray[np.float64]

WORD_BITS = 32


def norm(outputs: Words, goals: Goals) -> Shares:
    """The 1-norm of the difference, in bits over a word's, or one wild case would outweigh all the others."""
    return np.asarray(np.log2(1 + np.abs(outputs - goals.outputs).sum(-1)) / WORD_BITS)


def relative_error(outputs: Words, goals: Goals) -> Shares:
    """The mean of |got - wanted| / (|wanted| + 1), with each term at most 1."""
    errors = np.minimum(1, np.abs(outputs - goals.outputs) / (np.abs(goals.outputs) + 1))
    return np.asarray(errors.sum(-1) / np.maximum(1, goals.counted.sum(-1)))


def inversions(outputs: Words, goals: Goals) -> Shares:
    """The share of pairs of cells that are in the wrong order. For a sort, those are its inversions."""
    wrong, pairs = np.zeros(outputs.shape[:-1]), np.zeros(len(goals.outputs))
    for array in goals.arrays:
        got, wanted, present = outputs[..., array], goals.outputs[:, array], goals.present[:, array]
        compared = np.triu(present[:, :, None] & present[:, None, :], 1)
        wrong += ((_descents(got) != _descents(wanted)) & compared).sum((-2, -1))
        pairs += compared.sum((-2, -1))
    return wrong / np.maximum(1, pairs)


def edit_distance(outputs: Words, goals: Goals) -> Shares:
    """The insertions, deletions and replacements that would mend the arrays and the result, for each output."""
    edits = sum(_levenshtein(outputs[..., part], goals.outputs[:, part]) for part in (slice(1), *goals.arrays))
    return np.asarray(edits / np.maximum(1, goals.counted.sum(-1)))


def _descents(cells: Words) -> NDArray[np.bool_]:
    return cells[..., :, None] > cells[..., None, :]


def _levenshtein(got: Words, wanted: Words) -> Words:
    """Both end in the same padding, which changes no edit distance."""
    places = np.arange(wanted.shape[-1] + 1)
    costs = np.broadcast_to(places, (*got.shape[:-1], len(places)))  # from the prefix so far to each of the wanted
    for at in range(got.shape[-1]):
        direct = np.minimum(costs[..., 1:] + 1, costs[..., :-1] + (got[..., at, None] != wanted))
        costs = np.minimum.accumulate(np.concatenate([costs[..., :1] + 1, direct], -1) - places, -1) + places
    return costs[..., -1]


DISTANCES: dict[str, Callable[[Words, Goals], Shares]] = {
    measure.__name__: measure for measure in (norm, relative_error, inversions, edit_distance)
}
