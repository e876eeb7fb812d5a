"""Protocol A's sweep: trace each prediction's gradient back, score every pattern, and count those above each threshold.

Shapes: P positions, D offsets behind each, H units, W = H padded to whole lanes, V symbols, Q thresholds.
A tally holds two counts: of all patterns in its low 32 bits, and of the significant ones in its high 32 bits.
"""

from typing import Any, NamedTuple

from numpy import int32, uint64, uintp

from train_harness.kernel import inlined, kernel
from train_harness.lanes import (
    RUN,
    choose,
    count_above,
    exceeds,
    larger,
    makers,
    ones,
    over,
    plus,
    size,
    store,
    times,
    total,
)
from umrnn.compiled.elementary import softmax_error
from umrnn.compiled.matrices import Array, product

LANES = 64
load, spread = makers(LANES)

EXACT, NOTES = range(2)  # scorings
X, H, Y = range(3)  # kinds of pattern
GROUP = 8  # positions traced together, so that each offset is one matrix product
HIGH_HALF = 32
VISIT = OFFSET, RISES, SIGNIFICANT = range(3)  # the last two are masks: where the peak rose, and the symbol's own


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
    h_heads: Array  # (W / RUN, W): the first of each `RUN` of them, with a column for each row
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
    g: Array  # (D + 1, GROUP + 1, W): the spare row keeps a position's offsets out of each other's cache sets
    gated: Array  # (GROUP, W)
    latest: Array  # (V,): the last step that read each symbol, or -1
    earlier: Array  # (D + P,): for each step, the one before it that read the same symbol, or -1
    heads: Array  # (D + 2,): each symbol's last step within a position's reach
    visits: Array  # (D + 1, VISIT): the offsets, symbol by symbol and nearest first
    active: Array  # (Q, D + 1) masks: a symbol's active patterns, at its last visit, and zero between uses
    h_offsets: Array  # (LANES,): where the patterns to each neuron peak
    least: Array  # (LANES,): what a weight in each row must exceed to be active
    starts: Array  # (LANES,): of the last run in each row that has one


class Reach(NamedTuple):
    """The steps that one prediction is traced through."""

    first: int
    last: int  # the step that makes it
    row: int  # its place in the group
    symbols: int  # how many different ones they read
    tokens: Array
    gates: Array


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
                store(gated[r], j, times(g, load(gates[uintp(horizon + r - d)], j)))
            norms[r, d] = total(squares)


@inlined
def _link(step: int, tokens: Array, scratch: Scratch) -> None:
    scratch.earlier[step], scratch.latest[tokens[step]] = scratch.latest[tokens[step]], step


@inlined
def _list_heads(first: int, last: int, tokens: Array, scratch: Scratch) -> int:
    """List the last step that read each symbol, from `last` back to `first`, and give their number."""
    count = uintp(0)
    for step in range(last, first - 1, -1):
        scratch.heads[count] = step
        count += uintp(scratch.latest[tokens[uintp(step)]] == step)
    return int(count)


@inlined
def _count_inputs(j: int, reach: Reach, patterns: Patterns, counts: Array, scratch: Scratch) -> tuple[int, Any]:
    """Count the active patterns from the inputs to the lanes from neuron j.

    One symbol's steps are taken together, so that its peaks stay in registers. The result is the number of thresholds
    that any pattern passes, and each neuron's own peak, whose offset goes to `scratch.h_offsets`.
    """
    real, visits, n, passed = reach.gates.dtype.type, scratch.visits, uintp(0), 0
    peaks = offsets = spread(real(0))
    for step in scratch.heads[: reach.symbols]:
        symbol = reach.tokens[uintp(step)]
        sizes, significant = load(patterns.x_sizes[symbol], j), patterns.x_masks[symbol, uintp(j // LANES)]
        exact = notes = spread(real(0))
        while step >= reach.first:
            d = reach.last - step
            flow = size(load(scratch.g[uintp(d), uintp(reach.row)], j))
            gated = times(flow, load(reach.gates[uintp(step)], j))
            visits[n, OFFSET], visits[n, RISES], visits[n, SIGNIFICANT] = d, exceeds(gated, exact), significant
            exact = larger(gated, exact)
            if d > 0:
                notes = larger(flow, notes)
            if step > reach.first:
                offsets, peaks = choose(exceeds(gated, peaks), spread(real(d + 1)), offsets), larger(gated, peaks)
            step, n = scratch.earlier[uintp(step)], n + uintp(1)
        exact, notes = times(sizes, exact), times(sizes, notes)
        for q in range(len(patterns.thresholds)):
            threshold = spread(patterns.thresholds[q])
            active, noted = exceeds(exact, threshold), exceeds(notes, threshold)
            if not active | noted:
                break
            scratch.active[q, n - uintp(1)], passed = active, max(passed, q + 1)
            counts[NOTES, X, q] += _tally(noted, significant)
    store(scratch.h_offsets, 0, offsets)
    return passed, peaks


@inlined
def _place_inputs(visits: Array, active: Array, counts: Array, by_offset: Array) -> None:
    """Count each active input pattern at the last offset where its peak rose. No branch depends on the data."""
    for q in range(len(active)):
        unplaced, summed = uint64(0), 0
        for back in range(len(visits)):
            n = uintp(len(visits) - 1 - back)
            unplaced, active[q, n] = unplaced | active[q, n], 0
            placed = unplaced & visits[n, RISES]
            tally = _tally(placed, visits[n, SIGNIFICANT])
            by_offset[visits[n, OFFSET], q] += tally
            unplaced, summed = unplaced ^ placed, summed + tally
        counts[EXACT, X, q] += summed


@inlined
def _count_outputs(j: int, g: Array, significant: int, thresholds: Array, counts: Array, by_offset: Array) -> None:
    for q in range(len(thresholds)):
        tally = _tally(exceeds(size(load(g, j)), spread(thresholds[q])), significant)
        counts[EXACT, Y, q] += tally
        by_offset[0, q] += tally


@inlined
def _find_runs(j: int, least: Any, heads: Array, starts: Array) -> None:
    """For the rows from j: where the last `RUN` starts that has a weight above `least`."""
    real = heads.dtype.type
    found = spread(real(0))
    for run in range(1, len(heads)):
        found = choose(exceeds(load(heads[run], j), least), spread(real(run * RUN)), found)
    store(starts, 0, found)


@inlined
def _count_recurrent(j: int, peaks: Any, patterns: Patterns, counts: Array, by_offset: Array, scratch: Scratch) -> None:
    """The maximum over offsets factors: |wh[k, j]| times neuron k's peak. So each sorted row is searched, not read."""
    for q in range(len(patterns.thresholds)):
        least, summed = over(spread(patterns.thresholds[q]), peaks), 0
        rows = exceeds(load(patterns.h_heads[0], j), least)
        if not rows:
            break
        store(scratch.least, 0, least)
        _find_runs(j, least, patterns.h_heads, scratch.starts)
        while rows:
            below = rows - uint64(1)
            lane = uintp(ones(below & ~rows))  # that of the lowest bit
            k, start = uintp(j) + lane, int32(scratch.starts[lane])
            found = start + count_above(patterns.h_sizes[k], start, scratch.least[lane])
            tally = found + (min(found, patterns.h_significant[k]) << HIGH_HALF)
            by_offset[uintp(int32(scratch.h_offsets[lane])), q] += tally
            rows, summed = rows & below, summed + tally
        counts[EXACT, H, q] += summed


@kernel
def sweep(
    start: int, states: Array, gates: Array, tokens: Array, patterns: Patterns, totals: Totals, scratch: Scratch
) -> None:
    """Count at the P positions of `states`, from `start`. `gates` and `tokens` begin D steps earlier."""
    horizon = len(scratch.g) - 1
    for step in range(horizon):
        _link(step, tokens, scratch)
    for p in range(len(states)):
        r, first, last, counts = p % GROUP, max(p, horizon - start), horizon + p, totals.counts[p]
        if r == 0:
            _trace(start + p, states[p : p + GROUP], gates[p:], tokens[last + 1 :], patterns, totals.norms[p:], scratch)
        _link(last, tokens, scratch)
        reach = Reach(first, last, r, _list_heads(first, last, tokens, scratch), tokens, gates)
        for j in range(0, gates.shape[1], LANES):
            significant = patterns.y_masks[tokens[last + 1], j // LANES]
            _count_outputs(j, scratch.g[0, r], significant, patterns.thresholds, counts, totals.by_offset)
            passed, peaks = _count_inputs(j, reach, patterns, counts, scratch)
            _place_inputs(scratch.visits[: last + 1 - first], scratch.active[:passed], counts, totals.by_offset)
            _count_recurrent(j, peaks, patterns, counts, totals.by_offset, scratch)


@kernel
def add_to_histogram(bins: Array, states: Array) -> None:
    """Count each |h| in one of equal bins from 0 to 1."""
    scale, last = states.dtype.type(len(bins)), uintp(len(bins) - 1)
    for h in states.flat:
        bins[min(uintp(int32(abs(h) * scale)), last)] += 1
