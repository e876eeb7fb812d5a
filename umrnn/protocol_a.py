"""Protocol A: how many of the RNN's patterns carry each prediction.

g(t, d) is the gradient of log P(x[t + 1]) with respect to h(t - d), and a gate is 1 - h². A pattern's attribution is
the largest, over offsets, of

    input b -> neuron j     |wx[j, b] gate_j g_j| where b was read; the `notes` scoring leaves out the gate and d = 0
    neuron j -> neuron k    |wh[k, j] gate_k g_k|
    neuron j -> the output  |g(t, 0)_j|

and it is active where that exceeds a threshold. In other cells, gate_k g_k is the gradient at the sum
that the weight feeds.

Shapes: P positions, D offsets, H units, V symbols, Q thresholds.

There is no early stop: the sat-RNN's gradients do not fade, and only 4% of its offsets lie beyond the last with a
pattern above 1e-4. `sparsity.csv` has t, tau, and the active input, recurrent and output patterns with their sum.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from train_harness.errors import UserError
from train_harness.lanes import RUN
from umrnn.bptt import MAX_COMPILED_UNITS, array, is_compiled, transposed
from umrnn.compiled import attribution
from umrnn.compiled.attribution import EXACT, GROUP, LANES, NOTES, H, X, Y
from umrnn.compiled.matrices import Array
from umrnn.counting import Counter
from umrnn.model import SIGNIFICANT, Network, Readable, SatRNN
from umrnn.prediction import DEPTH, check_depth
from umrnn.sequences import Sequences
from umrnn.stacked import frozen
from umrnn.traces import traces

THRESHOLDS = (1e-4, 1e-3, 1e-2, 0.1, 1.0)
Scoring = Literal["exact", "notes"]
SCORINGS: tuple[Scoring, ...] = ("exact", "notes")
KINDS = ("x", "h", "y")
SCOPES = 2
MAX_THRESHOLDS = 32
MAX_COUNTS = 20_000_000  # positions times thresholds, at 48 bytes each
SATURATION_BINS = 100
GPU_STATES = 2**22  # symbols times units
TORCH_ELEMENTS = 2**24  # the size of the torch sweep's largest tensors


@dataclass(frozen=True)
class Sparsity:
    """The result of a sweep. Its scopes are all patterns, and the significant ones alone."""

    thresholds: tuple[float, ...]
    counts: NDArray[np.int32]  # (P, scoring, kind, Q, scope)
    by_offset: NDArray[np.float64]  # (D + 1, Q, scope): active patterns a prediction, by the offset where they peak
    gradient_norms: NDArray[np.float64]  # (2, D + 1): the mean and the geometric mean of |g(t, d)|
    saturation: NDArray[np.float64]  # the share of all |h| in each hundredth of [0, 1]
    scored: NDArray[np.bool_]  # (P,): whether each position has a target, without which it counts nothing

    def active(self, scoring: str = "exact", significant: bool = False) -> NDArray[np.int32]:
        """The active patterns (P, Q, kind) at each position and threshold."""
        return self.counts[:, scoring_index(scoring), :, :, int(significant)].transpose(0, 2, 1)

    def table(self, scoring: str = "exact", significant: bool = False) -> list[dict[str, float]]:
        """The mean, median and maximum over predictions of the active patterns, at each threshold."""
        totals = self.active(scoring, significant).sum(-1)[self.scored]
        return [
            {"tau": tau, "mean": float(n.mean()), "median": float(np.median(n)), "max": int(n.max())}
            for tau, n in zip(self.thresholds, totals.T, strict=True)
        ]


class Window(NamedTuple):
    """P positions from `start`, and the D steps before them. Steps before the text have closed gates."""

    start: int
    depth: int
    states: Array  # (D + P, H)
    tokens: Array  # (D + P + 1,)

    @property
    def positions(self) -> int:
        """P."""
        return len(self.states) - self.depth

    def split(self, size: int) -> Iterator["Window"]:
        """The same positions, at most `size` at a time."""
        for i in range(0, self.positions, size):
            end = i + size + self.depth
            yield Window(self.start + i, self.depth, self.states[i:end], self.tokens[i : end + 1])


Tallied = tuple[Array, Array, Array]
"""A window's counts (P, scoring, kind, Q, scope), its counts by offset (D + 1, Q, scope), and |g|² (P, D + 1)."""


def scoring_index(scoring: str) -> int:
    """The place of a scoring in `SCORINGS`."""
    if scoring not in SCORINGS:
        raise UserError(f"scoring is exact or notes, not {scoring}.")
    return SCORINGS.index(scoring)


def check_length(symbols: int, thresholds: int) -> None:
    """Refuse a text whose counts would fill gigabytes."""
    if symbols * thresholds > MAX_COUNTS:
        raise UserError(
            f"The text has {symbols:,} symbols, and the limit for {thresholds} thresholds is "
            f"{MAX_COUNTS // thresholds:,}. Choose a window with data.offset and data.length."
        )


def gpu_pays(model: Network, symbols: int) -> bool:
    """Whether a sweep would end sooner on a GPU: where the CPU has no kernel, and the text repays the GPU's start."""
    return isinstance(model, SatRNN) and model.hidden > MAX_COMPILED_UNITS and symbols * model.hidden >= GPU_STATES


class _Counted(NamedTuple):
    """What is found for n positions from `start`."""

    start: int
    counts: Array  # (n, scoring, kind, Q, scope)
    by_offset: Array
    squares: Array  # (n, D + 1): |g(t, d)|²
    h: Array  # (n, H), of all layers


@torch.no_grad()
def sweep(model: Network, text: Readable, thresholds: Sequence[float] = THRESHOLDS, depth: int = DEPTH) -> Sparsity:
    """Count the active patterns at every position of `text`, looking `depth` steps back."""
    check_depth(depth)
    levels, data = ascending(thresholds), model.read(text)
    check_length(len(data) + 1, len(levels))
    scored = array(data.scored)
    if not scored.any():
        raise UserError("The data has no target, so there is no prediction to trace.")
    reaches = np.where(scored, array(data.ages).clip(max=depth), -1)
    counts = np.empty((len(data), len(SCORINGS), len(KINDS), len(levels), SCOPES), np.int32)
    by_offset, norms = np.zeros((depth + 1, len(levels), SCOPES)), np.zeros((2, depth + 1))
    saturation = np.zeros(SATURATION_BINS, np.int64)
    if isinstance(model, SatRNN) and data.is_text:
        blocks = _of_a_text(model, data, levels, depth)
    else:
        blocks = _of_any(frozen(model).cpu(), data, levels, depth)
    for block in blocks:
        here = slice(block.start, block.start + len(block.counts))
        counts[here] = block.counts
        by_offset += block.by_offset
        norms += _summed_norms(block.squares, reaches[here])
        attribution.add_to_histogram(saturation, block.h)
    counts[:, NOTES, H:] = counts[:, EXACT, H:]
    reaching = np.bincount(reaches[scored])[::-1].cumsum()[::-1]  # the predictions that reach each offset
    mean, mean_log = norms[:, : len(reaching)] / reaching
    means, by_offset = np.stack([mean, np.exp(mean_log)]), by_offset[: len(reaching)] / reaching[0]
    return Sparsity(levels, counts, by_offset, means, saturation / saturation.sum(), scored)


def _of_a_text(model: SatRNN, data: Sequences, thresholds: tuple[float, ...], depth: int) -> Iterator[_Counted]:
    count = (_compiled_counter if is_compiled(model.wh) else _torch_counter)(model, model.wh.new_tensor(thresholds))
    states = array(model.wh.new_ones(depth, model.hidden))
    padded = np.concatenate([np.zeros(depth, np.int64), array(data.tokens)])
    for start, block in model.blocks(data):
        stop, states = start + len(block), np.concatenate([states[len(states) - depth :], array(block)])
        found, offsets, squares = zip(
            *count(Window(start, depth, states, padded[start : stop + depth + 1])), strict=True
        )
        yield _Counted(start, np.concatenate(found), np.sum(offsets, 0), np.concatenate(squares), states[depth:])


def _of_any(model: Network, data: Sequences, thresholds: tuple[float, ...], depth: int) -> Iterator[_Counted]:
    data = data.to(model.wy)
    count = Counter(model, data, thresholds)
    for block in traces(model, data, depth):
        h = torch.cat([block.states[:, span.h] for span in model.spans], 1)
        yield _Counted(block.start, *count(block), block.squares.T, array(h.clamp(max=1)))


def _summed_norms(squares: Array, reaches: Array) -> Array:
    """The sums over positions of |g(t, d)| and of its logarithm, (2, D + 1), for offsets within each one's reach."""
    sizes, offsets = np.sqrt(np.maximum(squares, np.finfo(squares.dtype).tiny)), np.arange(squares.shape[1])
    short = np.flatnonzero(reaches < offsets[-1])
    terms = sizes, np.log(sizes)
    for term in terms:
        term[short] = np.where(offsets > reaches[short, None], 0, term[short])
    sums = np.array([np.ones(len(term), term.dtype) @ term for term in terms])
    if not np.isfinite(sums).all():
        raise UserError("The gradients overflow. Lower protocol_a.depth, or use model.dtype=float64.")
    return sums


def ascending(thresholds: Any) -> tuple[float, ...]:
    """The distinct thresholds in order, refused unless they are numbers above zero."""
    try:
        values = np.unique(np.array(thresholds, float))
    except (TypeError, ValueError):
        values = np.array([])
    if not 1 <= len(values) <= MAX_THRESHOLDS or not (np.isfinite(values) & (values > 0)).all():
        raise UserError(f"thresholds is a list of 1 to {MAX_THRESHOLDS} numbers above zero, not {thresholds}.")
    return tuple(values.tolist())


def _compiled_counter(model: SatRNN, taus: Tensor) -> Callable[[Window], list[Tallied]]:
    """Gives each of torch's threads a share of the positions. NumPy prepares them, as torch's pool would spin on."""
    symbols, hidden, width = len(model.vocabulary), model.hidden, model.hidden + -model.hidden % LANES

    def padded(rows: int, values: Array) -> Array:
        matrix = taus.new_empty(rows, width).numpy()  # torch aligns it to cache lines
        matrix[len(values) :], matrix[:, values.shape[1] :] = 0, 0
        matrix[: len(values), : values.shape[1]] = values
        return matrix

    wh, wy = padded(width, array(model.wh)), padded(symbols, array(model.wy))
    x_sizes, h_sizes = padded(symbols, np.abs(transposed(model.wx))), padded(hidden, np.sort(np.abs(wh))[:hidden, ::-1])
    masks = (np.packbits(s >= SIGNIFICANT, axis=1, bitorder="little").view(np.uint64) for s in (x_sizes, np.abs(wy)))
    weights = wh, wy, transposed(model.wy), array(model.by)
    ordered = h_sizes, padded(width // RUN, h_sizes[:, ::RUN].T), np.count_nonzero(h_sizes >= SIGNIFICANT, axis=1)
    patterns = attribution.Patterns._make([*weights, x_sizes, *masks, *ordered, array(taus)])

    def count(part: Window) -> Tallied:
        offsets, gates = part.depth + 1, padded(len(part.states), part.states)
        np.subtract(1, np.square(gates, out=gates), out=gates)
        scratch = attribution.Scratch(
            errors=taus.new_empty(GROUP, symbols).numpy(),
            g=taus.new_empty(offsets, GROUP + 1, width).numpy(),
            gated=taus.new_empty(GROUP, width).numpy(),
            latest=np.full(symbols, -1),
            earlier=np.empty(len(gates), np.int64),
            heads=np.empty(offsets + 1, np.int64),
            visits=np.empty((offsets, len(attribution.VISIT)), np.uint64),
            active=np.zeros((len(taus), offsets), np.uint64),
            h_offsets=taus.new_empty(LANES).numpy(),
            least=taus.new_empty(LANES).numpy(),
            starts=taus.new_empty(LANES).numpy(),
        )
        counts = np.zeros((part.positions, len(SCORINGS), len(KINDS), len(taus), SCOPES), np.int32)
        by_offset, norms = np.zeros((offsets, len(taus), SCOPES), np.int32), np.zeros((len(counts), offsets), wh.dtype)
        totals = attribution.Totals(counts.view(np.int64)[..., 0], by_offset.view(np.int64)[..., 0], norms)
        tokens = part.tokens.view(np.uint64)  # unsigned indices need no check for wrapping around
        attribution.sweep(part.start, part.states[part.depth :], gates, tokens, patterns, totals, scratch)
        return counts, by_offset, norms

    def count_in_threads(window: Window) -> list[Tallied]:
        first, *others = window.split(GROUP * -(-window.positions // (GROUP * torch.get_num_threads())))
        if not others:
            return [count(first)]
        with ThreadPoolExecutor(len(others)) as pool:
            later = pool.map(count, others)
            return [count(first), *later]

    return count_in_threads


def _torch_counter(model: SatRNN, taus: Tensor) -> Callable[[Window], list[Tallied]]:
    """For other devices, and for models too large for the kernel."""
    ordered = model.wh.abs().sort(1).values

    def count(window: Window) -> list[Tallied]:
        size = max(1, TORCH_ELEMENTS // (model.hidden * max(window.depth + 1, len(model.vocabulary))))
        return [_torch_counts(model, part, taus, ordered) for part in window.split(size)]

    return count


def trace(model: SatRNN, gradients: Tensor, gates: Tensor) -> Tensor:
    """g(t, d), (P, D + 1, H), from g(t, 0), (P, H), and the gates at each offset, (P, D + 1, H)."""
    steps = [gradients]
    for gate in gates.unbind(1)[:-1]:
        steps.append((steps[-1] * gate) @ model.wh)
    return torch.stack(steps, 1)


def _torch_counts(model: SatRNN, window: Window, taus: Tensor, ordered: Tensor) -> Tallied:
    positions, depth = window.positions, window.depth
    states, tokens = (torch.from_numpy(values).to(taus.device) for values in (window.states, window.tokens))
    offsets, places = torch.arange(depth + 1, device=taus.device), torch.arange(positions, device=taus.device)[:, None]
    steps, room = places + depth - offsets, (window.start + places).clamp(max=depth)
    gates, read = (1 - states.square())[steps], tokens[steps]  # (P, D + 1, H) and (P, D + 1)
    targets = tokens[depth + 1 :]
    g = trace(model, model.output_gradient(states[depth:], targets), gates).abs_().mul_((offsets <= room)[..., None])
    gated, x_sizes = g * gates, model.wx.T[read].abs()

    def above(scores: Tensor, sizes: Tensor) -> Tensor:
        """(..., H) to (..., Q, scope)."""
        scopes = scores, scores * (sizes >= SIGNIFICANT)
        return torch.stack([torch.stack([(s > tau).sum(-1) for tau in taus], -1) for s in scopes], -1)

    def at_peaks(flow: Tensor) -> Tensor:
        """`flow` at the first offset where it peaks for its symbol, and zero elsewhere."""
        index, shape = read[..., None].expand_as(flow), (positions, len(model.vocabulary), model.hidden)
        peaks = flow.new_zeros(shape).scatter_reduce_(1, index, flow, "amax").gather(1, index)
        nearness = (flow == peaks) * (depth + 1 - offsets[:, None]).to(flow.dtype)
        return flow * (flow.new_zeros(shape).scatter_reduce_(1, index, nearness, "amax").gather(1, index) == nearness)

    exact = above(at_peaks(gated) * x_sizes, x_sizes)
    notes = above(at_peaks(g * (offsets > 0)[:, None]) * x_sizes, x_sizes)
    peaks, peak_offsets = (gated * (offsets < room)[..., None]).max(1)  # (P, H)
    least = (taus / peaks.T[..., None]).flatten(1).contiguous()  # (H, P Q): the least |w| that is active
    rows = (model.hidden - torch.searchsorted(ordered, least, right=True)).view(model.hidden, positions, -1)
    significant = rows.minimum((ordered >= SIGNIFICANT).sum(1)[:, None, None])
    recurrent = torch.stack([rows, significant], -1)  # (H, P, Q, scope)
    output = above(g[:, 0], model.wy[targets].abs())
    by_offset = exact.sum(0).index_add_(0, (peak_offsets.T.flatten() + 1).clamp(max=depth), recurrent.flatten(0, 1))
    by_offset[0] += output.sum(0)
    counts = output.new_zeros(positions, len(SCORINGS), len(KINDS), len(taus), SCOPES)
    counts[:, EXACT, X], counts[:, NOTES, X] = exact.sum(1), notes.sum(1)
    counts[:, EXACT, H], counts[:, EXACT, Y] = recurrent.sum(0), output
    return array(counts), array(by_offset), array(g.square().sum(-1))
