"""Lattices of counters: each symbol moves the hidden state by a fixed step, and the steps span a few dimensions.

A counter that wraps round is a cycle instead: the hidden state depends on its remainder.

Shapes: P positions, A symbols, F features of a symbol, V counters, S numbers in a state.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from extraction.cost import CLOSE
from extraction.places import Clusters, regression
from extraction.subject import Integers, Subject, Trace, numbered
from extraction.tables import ambiguity

MOST_COUNTED, MOST_COUNTERS = 16, 6
LARGEST_MULTIPLE, SLACK = 6, 0.2  # in rounding a direction to integers
LONGEST_CYCLE = 64
LEAST_EXPLAINED, NEARLY_AS_MUCH = 0.1, 0.8  # of the state's variance, by a remainder; and of the best remainder's


def counter_steps(subject: Subject, trace: Trace) -> Integers | None:
    """What each symbol adds (A, V) to the fewest counters that, with the input, fix the network's output."""
    symbols, wanted = trace.sample.symbols, trace.scored_outputs
    bases = _bases(subject.alphabet)

    def unexplained(steps: Integers) -> float:
        return ambiguity(np.column_stack([steps[symbols].cumsum(0)[trace.scored], symbols[trace.scored]]), wanted)

    if (floor := unexplained(bases[0])) > 2 * CLOSE:
        return None
    lattices = [steps for basis in bases for steps in _lattices(subject, trace, basis)]
    lattices.sort(key=lambda steps: (steps.shape[1], np.abs(steps).sum()))
    return next((steps for steps in lattices if unexplained(steps) <= 2 * floor + CLOSE / 2), None)


def cycle(subject: Subject, trace: Trace) -> tuple[Integers, int] | None:
    """What each symbol adds (A,) to a sum, and the modulus at which that sum best explains the hidden state.

    The outputs play no part, so this finds the counter in a network that often misreads it.
    """
    symbols, within = trace.sample.symbols, trace.sample.within
    states = trace.states[1:][torch.from_numpy(within)].double()
    for groups in (symbols[within], np.nonzero(within)[0]):  # what the last symbol and the time explain is left out
        groups = numbered(groups[:, None])
        states = states - _means(states, groups)[groups]
    states = states @ torch.linalg.eigh(states.T @ states).eigenvectors[:, -LONGEST_CYCLE:]
    total = float(states.square().sum())
    candidates = np.column_stack([*_bases(subject.alphabet), subject.alphabet.sum(1)])
    shares: list[tuple[float, int, Integers]] = []
    for steps in np.unique(candidates, axis=1).T:
        sums, groups, counts = np.unique(steps[symbols].cumsum(0)[within], return_inverse=True, return_counts=True)
        totals = _means(states, groups).numpy() * counts[:, None]
        for modulus in range(2, min(LONGEST_CYCLE, len(sums) // 2) + 1):
            members = (sums % modulus == np.arange(modulus)[:, None]).astype(float)
            explained = (np.square(members @ totals).sum(1) / (members @ counts).clip(1)).sum()
            shares.append((explained / max(total, 1e-9), modulus, steps))
    least = max(LEAST_EXPLAINED, NEARLY_AS_MUCH * max((share for share, _, _ in shares), default=0))
    good = [(steps, modulus) for share, modulus, steps in shares if share >= least]
    return min(good, key=lambda pair: pair[1], default=None)


def _means(states: torch.Tensor, groups: Integers) -> torch.Tensor:
    return Clusters.fitted(states, torch.from_numpy(groups)).means


def _bases(alphabet: Integers) -> list[Integers]:
    """Features (A, F) that a counter may add up: each symbol's presence, and the input's numbers and a 1."""
    presence = [np.eye(len(alphabet), dtype=np.int64)] if len(alphabet) <= MOST_COUNTED else []
    return [*presence, np.column_stack([alphabet, np.ones(len(alphabet), np.int64)])]


def _lattices(subject: Subject, trace: Trace, basis: Integers) -> Iterator[Integers]:
    """Reduced-rank regression of the state, and of the logits, on running sums of the features (A, F)."""
    sums = torch.from_numpy(basis[trace.sample.symbols].cumsum(0)[trace.scored]).double()
    states = trace.states[1:][torch.from_numpy(trace.scored)]
    if basis.shape[1] <= MOST_COUNTERS:
        yield basis
    for effect in (states, subject.model.read_out(states)):
        steps = regression(sums, effect.double())[0]  # (F, S)
        axes = torch.linalg.svd((sums - sums.mean(0)) @ steps, full_matrices=False).Vh
        for rank in range(1, min(MOST_COUNTERS + 1, basis.shape[1], len(axes) + 1)):
            directions = _echelon((steps @ axes[:rank].T).numpy().T, np.abs)
            whole = basis @ np.column_stack([*map(_whole, directions)])
            yield np.column_stack([*map(_whole, _echelon(whole.T.astype(float), lambda row: np.abs(row) > 1e-9))])


def _echelon(rows: NDArray[np.float64], merit: Callable[[NDArray[np.float64]], NDArray[Any]]) -> NDArray[np.float64]:
    """The same span, in rows that each have a 1 where the others have 0. Each pivot is the entry of most `merit`."""
    rows, pivots = rows.copy(), []
    for at, row in enumerate(rows):
        pivots.append(pivot := int(merit(row).argmax()))
        row /= row[pivot] or 1
        others = np.arange(len(rows)) != at
        rows[others] -= np.outer(rows[others, pivot], row)
    return rows[np.argsort(pivots)]


def _whole(direction: NDArray[np.float64]) -> Integers:
    """Its least multiple that is nearly whole, with the first entry that is not zero positive."""
    multiples = [direction * times for times in range(1, LARGEST_MULTIPLE + 1)]
    whole = next((each for each in multiples if np.abs(each - each.round()).max() < SLACK), direction).round()
    return np.asarray(whole * np.sign(whole[np.argmax(whole != 0)]), np.int64)
