"""Which sort a program is, judged by what it reads and writes while it sorts shuffled arrays.

Every sort has the same inputs and outputs, so neither they nor a curriculum say which one was learned. Each test below
passes its algorithm in either direction, whether it swaps or shifts, and fails the other four.

    Name            What the trace must show, from either end
    Bubble sort     The state after each pass of neighbour exchanges, and no move that those passes would not make
    Insertion sort  Ever longer sorted prefixes with the rest untouched, and reads that stop at each element's place
    Selection sort  No move but swapping the least remaining element into its place
    Merge sort      Every half, quarter and so on sorted by itself, in O(n log n) accesses
    Quicksort       Each part split into lesser and greater elements in linear work, to a logarithmic depth

Heapsort, exchange sort, and a merge sort that merges in quadratic time get no name.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.tracing import accesses
from tensor_computer.isa.faults import MachineFaultError, StepLimitError
from tensor_computer.isa.program import Program
from tensor_computer.tasks.algorithms.sorting import inversions

LEVELS = 6
LENGTH = 1 << LEVELS  # a power of two, so that every merge sort makes the same runs
SHUFFLES = 2
MOST_STEPS = 256 * LENGTH**2


class Trace(NamedTuple):
    """One run on the numbers below LENGTH. A state is the array at a moment when it holds each number once."""

    states: NDArray[np.int64]  # (states, LENGTH), each differing from the one before
    times: list[int]  # for each state, the accesses made until then
    places: NDArray[np.int64]  # of every access
    writes: int

    @property
    def start(self) -> list[int]:
        """The input."""
        return list(self.states[0].tolist())

    def mirrored(self) -> "Trace":
        """The same run seen from the other end, so that what sank now rises."""
        return self._replace(states=LENGTH - 1 - self.states[:, ::-1], places=LENGTH - 1 - self.places)

    def times_of(self, milestones: Iterator[list[int]]) -> list[int] | None:
        """When it reaches each of these states; None unless it reaches them all, in this order."""
        reached = dict(zip(map(tuple, self.states.tolist()), self.times, strict=True))
        times = [reached.get(tuple(milestone), -1) for milestone in milestones]
        return times if min(times) >= 0 and times == sorted(times) else None


def sort_shown(program: Program) -> str | None:
    """The algorithm that a program's memory trace shows; None if it shows none of the five, or does not sort."""
    random = np.random.default_rng(0)
    try:
        traces = [_trace(program, random.permutation(LENGTH).tolist()) for _ in range(SHUFFLES)]
    except (MachineFaultError, StepLimitError):
        return None
    if any((trace.states[-1] != np.arange(LENGTH)).any() for trace in traces):
        return None
    return next((name for name, shows in SORTS.items() if all(shows(t) or shows(t.mirrored()) for t in traces)), None)


def _trace(program: Program, values: Sequence[int]) -> Trace:
    now, states, times, places, writes = list(values), [list(values)], [0], [], 0
    numbers = {*values}
    for place, written in accesses(program, [values], MOST_STEPS):
        places.append(place)
        if written is not None:
            now[place], writes = written, writes + 1
            if now != states[-1] and {*now} == numbers:
                states.append(list(now))
                times.append(len(places))
    return Trace(np.array(states, np.int64), times, np.array(places, np.int64), writes)


def _bubbles(trace: Trace) -> bool:
    """It goes through the state after each pass that exchanges neighbours, and makes no move that those do not."""

    def passes(values: list[int]) -> Iterator[list[int]]:
        for _ in range(LENGTH):
            for i in range(LENGTH - 1):
                values[i : i + 2] = sorted(values[i : i + 2])
            yield values

    return trace.times_of(passes(trace.start)) is not None and len(trace.states) <= 1 + inversions(trace.start)


def _inserts(trace: Trace) -> bool:
    """Ever longer prefixes are sorted with the rest untouched, and each new element's search stops at its place."""
    start = trace.start
    times = trace.times_of(sorted(start[:k]) + start[k:] for k in range(1, LENGTH + 1))
    if times is None:
        return False
    ends = [sum(value < start[k] for value in start[:k]) for k in range(LENGTH)]
    # Between two states come the last look for the one element, and the whole way of the next.
    beyond = sum((trace.places[times[k - 1] : times[k]] < min(ends[k - 2 : k + 1]) - 1).sum() for k in range(2, LENGTH))
    return bool(beyond <= 2 * LENGTH)


def _selects(trace: Trace) -> bool:
    """Its only moves swap the least of the remaining elements to the front of them."""

    def selections(values: list[int]) -> Iterator[list[int]]:
        for least in range(LENGTH):
            values[values.index(least)], values[least] = values[least], least
            yield values

    return trace.times_of(selections(trace.start)) is not None and len(trace.states) <= LENGTH


def _merges(trace: Trace) -> bool:
    """Each half, quarter and so on is at some time sorted by itself, and each level takes linear work."""
    for level in range(1, LEVELS):
        runs = trace.states.reshape(len(trace.states), -1, 1 << level)
        if not (runs == np.sort(runs[0])).all(axis=2).any(axis=0).all():
            return False
    return trace.writes <= 2 * LENGTH * LEVELS and len(trace.places) <= 10 * LENGTH * LEVELS


def _partitions(trace: Trace) -> bool:
    """Linear work splits the array into lesser and greater elements, and so on in each part, to a logarithmic depth."""
    crossed = np.maximum.accumulate(trace.states, axis=1) != np.arange(LENGTH)  # the place after each element
    settled = [trace.times[np.flatnonzero(column).max(initial=-1) + 1] for column in crossed.T]
    parts, total = [(0, LENGTH, 0)], 0
    for first, stop, since in parts:
        if stop - first > 1:
            time, cut = min((settled[place], place + 1) for place in range(first, stop - 1))
            places, total = trace.places[since:time], total + stop - first
            if ((first <= places) & (places < stop)).sum() > 12 * (stop - first) + 16:
                return False
            parts += (first, cut, time), (cut, stop, time)
    return total <= 3 * LENGTH * LEVELS


SORTS: dict[str, Callable[[Trace], bool]] = {
    "bubble sort": _bubbles,
    "insertion sort": _inserts,
    "selection sort": _selects,
    "merge sort": _merges,
    "quicksort": _partitions,
}
