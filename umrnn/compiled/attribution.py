"""Protocol A's sweep: trace each prediction's gradient back, score every pattern, and count those above each threshold.

Shapes: P positions, D offsets behind each, H units, W = H padded to whole lanes, V symbols, Q thresholds.
A tally holds two counts: of all patterns in its low 32 bits, and of the significant ones in its high 32 bits.
"""

from typing import NamedTuple

from numpy import int32, uintp

from train_harness.kernel import inlined, kernel
from umrnn.compiled.elementary import softmax_error
from umrnn.compiled.lanes import (
    LANES,
    RUN,
    choose,
    count_above,
    exceeds,
    larger,
    load,
    ones,
    plus,
    size,
    spread,
    store,
    times,
    total,
)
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
    x_masks: Array  # (V, W / LANES)
    y_masks: Array
    h_sizes: Array  # (H, W): each row of |wh|, descending
    h_heads: Array  # the first of each `RUN` of them, padded to whole runs
    h_significant: Array  # (H,): how many of each row are
    thresholds: Array  # (Q,), ascending


class Totals(NamedTuple):
    """What a sweep adds to."""

    counts: Array  # (P, scoring, kind, Q) tallies; what both scorings share is under EXACT alone
    by_offset: Array  # (D + 1, Q) tallies
    norms: Array  # (P, D + 1): |g(t, d)|²


class Scratch(NamedTuple):
    """Room for one group of positions."""

    errors: Array  # (GROUP, V)
    g: Array  # (D + 1, GROUP, W)
    gated: Array  # (GROUP, W)
    x_peaks: Array  # (V, scoring, LANES), zero between uses
    h_peaks: Array  # (W,)
    h_offsets: Array  # (W,)
    rises: Array  # (D + 1,) masks: where a peak rose at this offset
    active: Array  # (V, Q) masks: a symbol's active patterns, until the offset of their peak is found
    symbols: Array  # (D + 2,): those read, once each
    seen: Array  # (V,): the last position that listed each symbol
    rows: Array  # (H,)


@inlined
def _tally(active: int, significant: int) -> int:
    return ones(active) + (ones(active & significant) << HIGH_HALF)


@inlined
def _trace(
    start: int, states: Array, gates: Array, targets: Array, patterns: Patterns, norms: Array, scratch: Scratch
) -> None:
    """Fill `scratch.g` and `norms` for the group of positions from `start`. `gates` begins D steps earlier."""
    count, horizon = len(states), len(scratch.g) - 1
    errors, gated = scratch.errors[:count], scratch.gated[:count]
    product(errors, states, patterns.wy_t, False)
    for r in range(count):
        softmax_error(errors[r], patterns.by, targets[r], -1.0)
    for d in range(min(horizon + 1, start + count)):
        product(scratch.g[d][:count], gated if d else errors, patterns.wh if d else patterns.wy, False)
        for r in range(count):
            squares = spread(gates.dtype.type(0))
            for j in range(0, gated.shape[1], LANES):
                g = load(scratch.g[d, r], j)
                squares = plus(squares, times(g, g))
                store(gated[r], j, times(g, load(gates[horizon + r - d], j)))
            norms[r, d] = total(squares)


@inlined
def _list_symbols(p: int, tokens: Array, scratch: Scratch) -> int:
    count = 0
    for token in tokens:
        scratch.symbols[count] = token
        count += scratch.seen[token] != p
        scratch.seen[token] = p
    return count


@inlined
def _find_peaks(r: int, j: int, gates: Array, tokens: Array, scratch: Scratch) -> None:
    """For the lanes from neuron j: the largest gradient that meets each input symbol, and each neuron."""
    real, depth = gates.dtype.type, len(tokens) - 1
    peaks = offsets = spread(real(0))
    for d in range(depth + 1):
        exact, notes = scratch.x_peaks[tokens[depth - d], EXACT], scratch.x_peaks[tokens[depth - d], NOTES]
        g = size(load(scratch.g[d, r], j))
        gated, before = times(g, load(gates[depth - d], j)), load(exact, 0)
        scratch.rises[d] = exceeds(gated, before)
        store(exact, 0, larger(gated, before))
        if d > 0:
            store(notes, 0, larger(g, load(notes, 0)))
        if d < depth:
            offsets, peaks = choose(exceeds(gated, peaks), spread(real(d)), offsets), larger(gated, peaks)
    store(scratch.h_peaks, j, peaks)
    store(scratch.h_offsets, j, offsets)


@inlined
def _count_inputs(j: int, symbols: Array, patterns: Patterns, counts: Array, scratch: Scratch) -> None:
    """Count the active patterns from these symbols to the lanes from neuron j, and clear their peaks."""
    for symbol in symbols:
        sizes, significant = load(patterns.x_sizes[symbol], j), patterns.x_masks[symbol, j // LANES]
        exact, notes = scratch.x_peaks[symbol, EXACT], scratch.x_peaks[symbol, NOTES]
        exact_scores, notes_scores = times(sizes, load(exact, 0)), times(sizes, load(notes, 0))
        store(exact, 0, spread(exact.dtype.type(0)))
        store(notes, 0, spread(exact.dtype.type(0)))
        for q in range(len(patterns.thresholds)):
            threshold = spread(patterns.thresholds[q])
            active = scratch.active[symbol, q] = exceeds(exact_scores, threshold)
            noted = exceeds(notes_scores, threshold)
            if not active | noted:
                break
            counts[EXACT, X, q] += _tally(active, significant)
            counts[NOTES, X, q] += _tally(noted, significant)


@inlined
def _place_inputs(j: int, tokens: Array, patterns: Patterns, by_offset: Array, scratch: Scratch) -> None:
    """Count each active input pattern at the last offset where its peak rose."""
    for i in range(len(tokens)):
        d, active = len(tokens) - 1 - i, scratch.active[tokens[i]]
        rises, significant = scratch.rises[d], patterns.x_masks[tokens[i], j // LANES]
        for q in range(len(active)):
            if not active[q]:
                break
            by_offset[d, q] += _tally(active[q] & rises, significant)
            active[q] &= ~rises


@inlined
def _count_outputs(j: int, g: Array, significant: int, thresholds: Array, counts: Array, by_offset: Array) -> None:
    for q in range(len(thresholds)):
        tally = _tally(exceeds(size(load(g, j)), spread(thresholds[q])), significant)
        counts[EXACT, Y, q] += tally
        by_offset[0, q] += tally


@inlined
def _count_recurrent(patterns: Patterns, counts: Array, by_offset: Array, scratch: Scratch) -> None:
    """The maximum over offsets factors: |wh[k, j]| times neuron k's peak. So each sorted row is searched, not read."""
    rows, peaks = scratch.rows, scratch.h_peaks
    for k in range(len(rows)):
        rows[k] = k
    listed = uintp(len(rows))
    for q in range(len(patterns.thresholds)):
        threshold, before, listed, summed = patterns.thresholds[q], listed, uintp(0), 0
        for n in range(before):  # keep the rows with any active pattern, without a branch
            k = rows[listed] = rows[n]
            listed += uintp(patterns.h_heads[k, 0] * peaks[k] > threshold)
        for n in range(listed):
            k, runs = rows[n], 0
            least = threshold / peaks[k]
            for j in range(0, patterns.h_heads.shape[1], RUN):
                runs += count_above(patterns.h_heads[k], j, least)
            passed = max(runs - 1, 0) * RUN
            found = passed + count_above(patterns.h_sizes[k], passed, least)
            tally = found + (min(found, patterns.h_significant[k]) << HIGH_HALF)
            summed += tally
            by_offset[uintp(scratch.h_offsets[k] + 1), q] += tally
        counts[EXACT, H, q] = summed


@kernel
def sweep(
    start: int, states: Array, gates: Array, tokens: Array, patterns: Patterns, totals: Totals, scratch: Scratch
) -> None:
    """Count at the P positions of `states`, from `start`. `gates` and `tokens` begin D steps earlier."""
    horizon = len(scratch.g) - 1
    for p in range(len(states)):
        r, end, counts = p % GROUP, horizon + p + 1, totals.counts[p]
        if r == 0:
            _trace(start + p, states[p : p + GROUP], gates[p:], tokens[end:], patterns, totals.norms[p:], scratch)
        first = max(p, horizon - start)
        read = tokens[first:end]
        symbols = scratch.symbols[: _list_symbols(p, read, scratch)]
        for j in range(0, gates.shape[1], LANES):
            significant = patterns.y_masks[tokens[end], j // LANES]
            _count_outputs(j, scratch.g[0, r], significant, patterns.thresholds, counts, totals.by_offset)
            _find_peaks(r, j, gates[first:end], read, scratch)
            _count_inputs(j, symbols, patterns, counts, scratch)
            _place_inputs(j, read, patterns, totals.by_offset, scratch)
        _count_recurrent(patterns, counts, totals.by_offset, scratch)


@kernel
def add_to_histogram(bins: Array, states: Array) -> None:
    """Count each |h| in one of equal bins from 0 to 1."""
    scale, last = states.dtype.type(len(bins)), uintp(len(bins) - 1)
    for h in states.flat:
        bins[min(uintp(int32(abs(h) * scale)), last)] += 1
