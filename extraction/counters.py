"""Lattices of counters: each symbol moves the hidden state by a fixed step, and the steps span a few dimensions.

Shapes: P positions, A symbols, F features of a symbol, V counters, S numbers in a state.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from extraction.cost import CLOSE
from extraction.places import regression
from extraction.subject import Integers, Subject, Trace
from extraction.tables import ambiguity

MOST_COUNTED, MOST_COUNTERS = 16, 6
LARGEST_MULTIPLE, SLACK = 6, 0.2  # in rounding a direction to integers


def counter_steps(subject: Subject, trace: Trace) -> Integers | None:
    """What each symbol adds (A, V) to the fewest counters that, with the input, fix the network's output."""
    symbols, wanted = trace.sample.symbols, trace.outputs[trace.scored]
    bases = [np.column_stack([subject.alphabet, np.ones(len(subject.alphabet), np.int64)])]
    if len(subject.alphabet) <= MOST_COUNTED:
        bases.insert(0, np.eye(len(subject.alphabet), dtype=np.int64))

    def unexplained(steps: Integers) -> float:
        return ambiguity(np.column_stack([steps[symbols].cumsum(0)[trace.scored], symbols[trace.scored]]), wanted)

    if (floor := unexplained(bases[0])) > 2 * CLOSE:
        return None
    lattices = [steps for basis in bases for steps in _lattices(subject, trace, basis)]
    lattices.sort(key=lambda steps: (steps.shape[1], np.abs(steps).sum()))
    return next((steps for steps in lattices if unexplained(steps) <= 2 * floor + CLOSE / 2), None)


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
