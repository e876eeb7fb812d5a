"""Protocol A's sweep: trace each prediction's gradient back, score every pattern, and count those above each threshold.

Shapes: P positions, D offsets behind each, H units, W = H padded to whole lanes, V symbols, Q thresholds.
A tally holds two counts: of all patterns in its low 32 bits, and of the significant ones in its high 32 bits.
"""

import math
from typing import NamedTuple

from train_harness.kernel import inlined, kernel
from umrnn.compiled.elementary import softmax_error
from umrnn.compiled.lanes import LANES, choose, dot, exceeds, larger, load, ones, size, spread, store, times
from umrnn.compiled.matrices import Array, product

EXACT, NOTES = range(2)  # scorings
X, H, Y = range(3)  # kinds of pattern
GROUP = 16  # positions traced together, so that each offset is one matrix product
HIGH_HALF = 32


class Patterns(NamedTuple):
    """The weights, padded with zeros. A mask has a bit for each weight in a row, set if it is significant."""

    wh: Array  # (W, W)
    wy: Array  # (V, W)
    wy_t: Array  # (H, V)
    by: Array
    x_sizes: Array  # (V, W): |wx.T|
    h_sizes: Array  # (H, W): |wh|
    h_largest: Array  # (H,)
    x_masks: Array
    h_masks: Array
    y_masks: Array
    thresholds: Array  # (Q,), ascending


class Totals(NamedTuple):
    """What a sweep adds to."""

    counts: Array  # (P, scoring, kind, Q) tallies; what both scorings share is under EXACT alone
    by_offset: Array  # (scoring, D + 1, Q) tallies, of which only EXACT is meaningful
    norms: Array  # (P, D + 1)


class Scratch(NamedTuple):
    """Room for one group of positions."""

    errors: Array  # (GROUP, V)
    g: Array  # (D + 1, GROUP, W)
    gated: Array  # (GROUP, W)
    x_peaks: Array  # (scoring, V, W), zero between positions
    h_peaks: Array  # (W,)
    h_offsets: Array  # (W,)
    scores: Array  # (W,)
    seen: Array  # (V,): the last position that counted each symbol


@inlined
def _count(counts: Array, at_offset: Array, scores: Array, scale: float, masks: Array, thresholds: Array) -> None:
    """Add the patterns whose score, times `scale`, exceeds each threshold to the tallies `counts` and `at_offset`."""
    for q in range(len(thresholds)):
        least, tally = spread(thresholds[q] / scale), 0
        for n in range(len(masks)):
            active = exceeds(load(scores, n * LANES), least)
            tally += ones(active) + (ones(active & masks[n]) << HIGH_HALF)
        if not tally:
            break
        counts[q] += tally
        at_offset[q] += tally


@inlined
def _trace(states: Array, gates: Array, targets: Array, patterns: Patterns, scratch: Scratch) -> None:
    """Fill `scratch.g` for a group of positions. `gates` ends at the last of them."""
    count = len(states)
    errors, gated = scratch.errors[:count], scratch.gated[:count]
    product(errors, states, patterns.wy_t, False)
    for r in range(count):
        softmax_error(errors[r], patterns.by, targets[r], -1.0)
    product(scratch.g[0][:count], errors, patterns.wy, False)
    for d in range(len(scratch.g) - 1):
        for r in range(count):
            for j in range(0, gated.shape[1], LANES):
                store(gated[r], j, times(load(scratch.g[d, r], j), load(gates[len(gates) - count + r - d], j)))
        product(scratch.g[d + 1][:count], gated, patterns.wh, False)


@inlined
def _find_peaks(r: int, depth: int, gates: Array, tokens: Array, norms: Array, scratch: Scratch) -> None:
    """The largest gradient that meets each input symbol and each neuron. `scratch.g` becomes |gate g|."""
    real, last = gates.dtype.type, len(tokens) - 1
    for j in range(0, gates.shape[1], LANES):
        peaks = offsets = spread(real(0))
        for d in range(depth + 1):
            exact, notes = scratch.x_peaks[EXACT, tokens[last - d]], scratch.x_peaks[NOTES, tokens[last - d]]
            g = size(load(scratch.g[d, r], j))
            gated = times(g, load(gates[last - d], j))
            norms[d] += dot(g, g)
            store(scratch.g[d, r], j, gated)
            store(exact, j, larger(gated, load(exact, j)))
            if d > 0:
                store(notes, j, larger(g, load(notes, j)))
            if d < depth:
                offsets, peaks = choose(exceeds(gated, peaks), spread(real(d)), offsets), larger(gated, peaks)
        store(scratch.h_peaks, j, peaks)
        store(scratch.h_offsets, j, offsets)
    for d in range(depth + 1):
        norms[d] = math.sqrt(norms[d])


@inlined
def _count_inputs(
    p: int, r: int, depth: int, tokens: Array, patterns: Patterns, totals: Totals, scratch: Scratch
) -> None:
    """Count each input pattern once, at the offset where it peaks, and clear the peaks for the next position."""
    scores, counts, by_offset = scratch.scores, totals.counts[p], totals.by_offset
    zeros, one = spread(scores.dtype.type(0)), scores.dtype.type(1)
    for d in range(depth + 1):
        token = tokens[len(tokens) - 1 - d]
        sizes, masks = patterns.x_sizes[token], patterns.x_masks[token]
        exact, notes = scratch.x_peaks[EXACT, token], scratch.x_peaks[NOTES, token]
        if scratch.seen[token] != p:
            scratch.seen[token] = p
            for j in range(0, len(scores), LANES):
                store(scores, j, times(load(sizes, j), load(notes, j)))
                store(notes, j, zeros)
            _count(counts[NOTES, X], by_offset[NOTES, d], scores, one, masks, patterns.thresholds)
        for j in range(0, len(scores), LANES):
            peaks = load(exact, j)
            later = exceeds(peaks, load(scratch.g[d, r], j))
            store(scores, j, choose(later, zeros, times(load(sizes, j), peaks)))
            store(exact, j, choose(later, peaks, zeros))
        _count(counts[EXACT, X], by_offset[EXACT, d], scores, one, masks, patterns.thresholds)


@inlined
def _count_recurrent(p: int, patterns: Patterns, totals: Totals, scratch: Scratch) -> None:
    """The maximum over offsets factors: |wh[k, j]| times the peak of neuron k's gated gradient."""
    for k in range(len(patterns.h_sizes)):
        peak = scratch.h_peaks[k]
        if peak * patterns.h_largest[k] > patterns.thresholds[0]:
            counts, at_offset = totals.counts[p, EXACT, H], totals.by_offset[EXACT, int(scratch.h_offsets[k]) + 1]
            _count(counts, at_offset, patterns.h_sizes[k], peak, patterns.h_masks[k], patterns.thresholds)


@inlined
def _count_outputs(p: int, r: int, target: int, patterns: Patterns, totals: Totals, scratch: Scratch) -> None:
    for j in range(0, len(scratch.scores), LANES):
        store(scratch.scores, j, size(load(scratch.g[0, r], j)))
    counts, at_offset, one = totals.counts[p, EXACT, Y], totals.by_offset[EXACT, 0], scratch.scores.dtype.type(1)
    _count(counts, at_offset, scratch.scores, one, patterns.y_masks[target], patterns.thresholds)


@kernel
def sweep(
    start: int, states: Array, gates: Array, tokens: Array, patterns: Patterns, totals: Totals, scratch: Scratch
) -> None:
    """Count at the P positions of `states`, from `start`. `gates` and `tokens` begin D steps earlier."""
    horizon = len(scratch.g) - 1
    for first in range(0, len(states), GROUP):
        stop = min(first + GROUP, len(states))
        _trace(states[first:stop], gates[: horizon + stop], tokens[horizon + first + 1 :], patterns, scratch)
        for p in range(first, stop):
            r, end, depth = p - first, horizon + p + 1, min(horizon, start + p)
            _count_outputs(p, r, tokens[end], patterns, totals, scratch)
            _find_peaks(r, depth, gates[:end], tokens[:end], totals.norms[p], scratch)
            _count_inputs(p, r, depth, tokens[:end], patterns, totals, scratch)
            _count_recurrent(p, patterns, totals, scratch)
