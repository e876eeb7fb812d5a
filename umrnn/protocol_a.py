"""Protocol A: how many of the RNN's patterns carry each prediction.

g(t, d) is the gradient of log P(x[t + 1]) with respect to h(t - d), and a gate is 1 - h². A pattern's attribution is
the largest, over offsets, of

    input b -> neuron j     |wx[j, b] gate_j g_j| where b was read; the `notes` scoring leaves out the gate and d = 0
    neuron j -> neuron k    |wh[k, j] gate_k g_k|
    neuron j -> the output  |g(t, 0)_j|

and it is active where that exceeds a threshold. Shapes: P positions, D offsets, H units, V symbols, Q thresholds.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from train_harness.errors import UserError
from umrnn.bptt import array, is_compiled, transposed
from umrnn.compiled import attribution
from umrnn.compiled.attribution import EXACT, GROUP, NOTES, H, X, Y
from umrnn.compiled.lanes import LANES
from umrnn.model import SIGNIFICANT, SatRNN, Tokens

THRESHOLDS = (1e-4, 1e-3, 1e-2, 0.1, 1.0)
DEPTH = 50
Scoring = Literal["exact", "notes"]
SCORINGS: tuple[Scoring, ...] = ("exact", "notes")
KINDS = ("x", "h", "y")
SCOPES = 2
MAX_DEPTH = 1000
MAX_THRESHOLDS = 32
MAX_COUNTS = 20_000_000  # positions times thresholds, at 48 bytes each
SATURATION_BINS = 100
TORCH_ELEMENTS = 2**24  # the size of the torch sweep's largest tensors


@dataclass(frozen=True)
class Sparsity:
    """The result of a sweep. Its scopes are all patterns, and the significant ones alone."""

    thresholds: tuple[float, ...]
    counts: NDArray[np.int32]  # (P, scoring, kind, Q, scope)
    by_offset: NDArray[np.float64]  # (D + 1, Q, scope): active patterns a prediction, by the offset where they peak
    gradient_norms: NDArray[np.float64]  # (2, D + 1): the mean and the geometric mean of |g(t, d)|
    saturation: NDArray[np.float64]  # the share of all |h| in each hundredth of [0, 1]

    def active(self, scoring: str = "exact", significant: bool = False) -> NDArray[np.int32]:
        """The active patterns (P, Q, kind) at each position and threshold."""
        return self.counts[:, scoring_index(scoring), :, :, int(significant)].transpose(0, 2, 1)

    def table(self, scoring: str = "exact", significant: bool = False) -> list[dict[str, float]]:
        """The mean, median and maximum over positions of the active patterns, at each threshold."""
        totals = self.active(scoring, significant).sum(-1)
        return [
            {"tau": tau, "mean": float(n.mean()), "median": float(np.median(n)), "max": int(n.max())}
            for tau, n in zip(self.thresholds, totals.T, strict=True)
        ]


class Window(NamedTuple):
    """P positions from `start`, and the D steps before them. Steps before the text have closed gates."""

    start: int
    states: Tensor  # (P, H)
    gates: Tensor  # (D + P, H)
    tokens: Tensor  # (D + P + 1,)

    def split(self, size: int) -> Iterator["Window"]:
        """The same positions, at most `size` at a time."""
        depth = len(self.gates) - len(self.states)
        for i in range(0, len(self.states), size):
            end = i + size + depth
            yield Window(self.start + i, self.states[i : i + size], self.gates[i:end], self.tokens[i : end + 1])


Tallied = tuple[Tensor, Tensor, Tensor]
"""A window's counts (P, scoring, kind, Q, scope), its counts by offset (D + 1, Q, scope), and its norms (P, D + 1)."""


def scoring_index(scoring: str) -> int:
    """The place of a scoring in `SCORINGS`."""
    if scoring not in SCORINGS:
        raise UserError(f"scoring is exact or notes, not {scoring}.")
    return SCORINGS.index(scoring)


def check_depth(depth: int) -> None:
    """Refuse a horizon that cannot be traced."""
    if not isinstance(depth, int) or not 0 <= depth <= MAX_DEPTH:
        raise UserError(f"depth is a whole number from 0 to {MAX_DEPTH:,}, not {depth}.")


def check_length(symbols: int, thresholds: int) -> None:
    """Refuse a text whose counts would fill gigabytes."""
    if symbols * thresholds > MAX_COUNTS:
        raise UserError(
            f"The text has {symbols:,} symbols, and the limit for {thresholds} thresholds is "
            f"{MAX_COUNTS // thresholds:,}. Choose a window with data.offset and data.length."
        )


@torch.no_grad()
def sweep(model: SatRNN, text: Tokens, thresholds: Sequence[float] = THRESHOLDS, depth: int = DEPTH) -> Sparsity:
    """Count the active patterns at every position of `text`, looking `depth` steps back."""
    check_depth(depth)
    levels, tokens = ascending(thresholds), model.tokens(text)
    check_length(len(tokens), len(levels))
    taus = model.wh.new_tensor(levels)
    count = _compiled_sweep if is_compiled(model.wh) else _torch_sweep
    positions = len(tokens) - 1
    counts = np.empty((positions, len(SCORINGS), len(KINDS), len(taus), SCOPES), np.int32)
    by_offset, norms = np.zeros((depth + 1, len(taus), SCOPES)), np.zeros((2, depth + 1))
    saturation, gates = np.zeros(SATURATION_BINS), model.wh.new_zeros(depth, model.hidden)
    padded, tiny = torch.cat([tokens.new_zeros(depth), tokens]), torch.finfo(taus.dtype).tiny
    for start, states in model.blocks(tokens):
        stop = start + len(states)
        gates = torch.cat([gates[len(gates) - depth :], 1 - states.square()])
        parts = count(model, Window(start, states, gates, padded[start : stop + depth + 1]), taus)
        found, offsets, sizes = zip(*parts, strict=True)
        counts[start:stop] = array(torch.cat(found))
        by_offset += array(sum(offsets[1:], offsets[0]))
        size = np.tril(array(torch.cat(sizes)).clip(tiny), start).astype(float)
        if not np.isfinite(size).all():
            raise UserError(f"Gradients overflow within {depth} steps. Lower depth, or use model.dtype=float64.")
        norms += size.sum(0), np.log(size, out=np.zeros_like(size), where=size > 0).sum(0)
        bins = states.abs().mul_(SATURATION_BINS).clamp_(max=SATURATION_BINS - 1).to(torch.uint8)
        saturation += array(bins.flatten().bincount(minlength=SATURATION_BINS))
    counts[:, NOTES, H:] = counts[:, EXACT, H:]
    reached = min(depth + 1, positions)
    mean, mean_log = norms[:, :reached] / (positions - np.arange(reached))
    means = np.stack([mean, np.exp(mean_log)])
    return Sparsity(levels, counts, by_offset[:reached] / positions, means, saturation / saturation.sum())


def ascending(thresholds: Any) -> tuple[float, ...]:
    """The distinct thresholds in order, refused unless they are numbers above zero."""
    try:
        values = np.unique(np.array(thresholds, float))
    except (TypeError, ValueError):
        values = np.array([])
    if not 1 <= len(values) <= MAX_THRESHOLDS or not (np.isfinite(values) & (values > 0)).all():
        raise UserError(f"thresholds is a list of 1 to {MAX_THRESHOLDS} numbers above zero, not {thresholds}.")
    return tuple(values.tolist())


def _compiled_sweep(model: SatRNN, window: Window, taus: Tensor) -> list[Tallied]:
    """One share of the positions for each of torch's threads."""
    symbols, depth, padding = len(model.vocabulary), len(window.gates) - len(window.states), -model.hidden % LANES
    wx, wh, wy, gates = (functional.pad(rows, (0, padding)) for rows in (model.wx.T, model.wh, model.wy, window.gates))
    sizes, width = [array(weights.abs()) for weights in (wx, wh, wy)], model.hidden + padding
    masks = (np.packbits(size >= SIGNIFICANT, axis=1, bitorder="little").view(np.uint64) for size in sizes)
    weights = array(functional.pad(wh, (0, 0, 0, padding))), array(wy), transposed(model.wy), array(model.by)
    patterns = attribution.Patterns._make([*weights, sizes[X], sizes[H], sizes[H].max(1), *masks, array(taus)])
    shapes = [
        (GROUP, symbols),
        (depth + 1, GROUP, width),
        (GROUP, width),
        (len(SCORINGS), symbols, width),
        *[width] * 3,
    ]

    def count(part: Window) -> Tallied:
        scratch = attribution.Scratch._make([*(taus.new_zeros(s).numpy() for s in shapes), np.full(symbols, -1)])
        counts = torch.zeros(len(part.states), len(SCORINGS), len(KINDS), len(taus), SCOPES, dtype=torch.int32)
        by_offset = torch.zeros(len(SCORINGS), depth + 1, len(taus), SCOPES, dtype=torch.int32)
        norms = taus.new_zeros(len(part.states), depth + 1)
        totals = attribution.Totals._make(
            [*(t.numpy().view(np.int64)[..., 0] for t in (counts, by_offset)), norms.numpy()]
        )
        attribution.sweep(
            part.start, array(part.states), array(part.gates), array(part.tokens), patterns, totals, scratch
        )
        return counts, by_offset[EXACT], norms

    window = window._replace(gates=gates)
    parts = list(window.split(GROUP * -(-len(window.states) // (GROUP * torch.get_num_threads()))))
    with ThreadPoolExecutor() as pool:
        others = pool.map(count, parts[1:])
        return [count(parts[0]), *others]


def _torch_sweep(model: SatRNN, window: Window, taus: Tensor) -> list[Tallied]:
    """For other devices, and for models too large for the kernel."""
    depth = len(window.gates) - len(window.states)
    size = max(1, TORCH_ELEMENTS // (model.hidden * max(depth + 1, len(model.vocabulary))))
    ordered = model.wh.abs().sort(1).values
    return [_torch_counts(model, part, taus, ordered) for part in window.split(size)]


def trace(model: SatRNN, gradients: Tensor, gates: Tensor) -> Tensor:
    """g(t, d), (P, D + 1, H), from g(t, 0), (P, H), and the gates at each offset, (P, D + 1, H)."""
    steps = [gradients]
    for gate in gates.unbind(1)[:-1]:
        steps.append((steps[-1] * gate) @ model.wh)
    return torch.stack(steps, 1)


def _torch_counts(model: SatRNN, window: Window, taus: Tensor, ordered: Tensor) -> Tallied:
    positions, depth = len(window.states), len(window.gates) - len(window.states)
    offsets, places = torch.arange(depth + 1, device=taus.device), torch.arange(positions, device=taus.device)[:, None]
    steps, room = places + depth - offsets, (window.start + places).clamp(max=depth)
    gates, read = window.gates[steps], window.tokens[steps]  # (P, D + 1, H) and (P, D + 1)
    targets = window.tokens[depth + 1 :]
    g = trace(model, model.output_gradient(window.states, targets), gates).abs_().mul_((offsets <= room)[..., None])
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
    return counts, by_offset, g.norm(dim=-1)
