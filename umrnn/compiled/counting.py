"""Protocol A's counts for any cell, from gradients that are already traced.

Shapes: n positions, D offsets, R sums, C sources, Q thresholds. A last axis of 2 is (all patterns, significant ones).
"""

from numpy import int32, int64, uintp

from train_harness.kernel import inlined, kernel
from umrnn.compiled.matrices import Array

Arrays = tuple[Array, ...]


@inlined
def _raise(peaks: Array, offsets: Array, flows: Array, scale: float, offset: int) -> None:
    for r in range(len(peaks)):
        size, peak, before = abs(flows[r] * scale), peaks[r], offsets[r]
        offsets[r] = int32(offset) if size > peak else before
        peaks[r] = size if size > peak else peak  # noqa: FURB136


@inlined
def _clear(peaks: Array, offsets: Array) -> None:
    for r in range(len(peaks)):
        peaks[r], offsets[r] = 0, 0


@kernel
def inputs(
    flows: Array, read: Array, sizes: Array, least: float, taus: Array, counts: Array, by_offset: Array, scratch: Arrays
) -> None:
    """Tally the input patterns by how many thresholds they pass, and by whether their weight reaches `least`.

    `flows` is (D + 1, n, R), `read` (D + n, C) and `sizes` (C, R). The tallies are (n, Q + 1, 2) and (D + 1, Q + 1, 2).
    """
    (peaks, offsets, levels), depth = scratch, len(flows) - 1
    for p in range(flows.shape[1]):
        for source in range(len(sizes)):
            visited, weights = False, sizes[source]
            for d in range(depth + 1):
                value = read[depth + p - d, source]
                if value != 0:
                    if not visited:
                        _clear(peaks, offsets)
                    _raise(peaks, offsets, flows[d, p], value, d)
                    visited = True
            if not visited:
                continue
            for r in range(len(peaks)):
                levels[r] = 0
            for tau in taus:
                for r in range(len(peaks)):
                    levels[r] += int32(peaks[r] * weights[r] > tau)
            for r in range(len(peaks)):
                level, significant = uintp(levels[r]), uintp(weights[r] >= least)
                counts[p, level, significant] += 1
                by_offset[uintp(offsets[r]), level, significant] += 1


@kernel
def between(
    flows: Array, lag: int, ages: Array, weights: Arrays, taus: Array, counts: Array, by_offset: Array, scratch: Arrays
) -> None:
    """Add the active patterns between neurons to `counts` (n, Q, 2) and `by_offset` (D + 1, Q, 2).

    A source lies `lag` steps before its sum. `weights` are the sizes (R, C), and how many are significant in each row.
    """
    (peaks, offsets, _), (sizes, significant), one = scratch, weights, flows.dtype.type(1)
    for p in range(flows.shape[1]):
        _clear(peaks, offsets)
        for d in range(min(len(flows) - 1, ages[p]) + 1 - lag):
            _raise(peaks, offsets, flows[d, p], one, d + lag)
        for r in range(len(peaks)):
            for q in range(len(taus)):
                found, peak, tau = int32(0), peaks[r], taus[q]
                for c in range(sizes.shape[1]):
                    found = int32(found + int32(sizes[r, c] * peak > tau))
                if not found:
                    break
                for scope, number in enumerate((int64(found), min(int64(found), significant[r]))):
                    counts[p, q, scope] += number
                    by_offset[uintp(offsets[r]), q, scope] += number
