"""Exact against float32: Protocol A's trace repeated in high precision, and the patterns that rounding changes.

The weights are the float32 ones, taken as exact. The bits are doubled until that changes nothing. Only then is the
trace rounded to float64, to be scored. Shapes: P positions, D offsets, H units, Q thresholds.

A pattern is created if it is active in float32 alone, and destroyed if it is active in the exact trace alone.
`float32.csv` lists up to 10,000 at each threshold, largest difference first.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import gmpy2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from train_harness.errors import UserError
from umrnn import protocol_a
from umrnn.model import SatRNN, Tokens
from umrnn.parts import Pattern
from umrnn.prediction import DEPTH
from umrnn.prior.traces import Traces, traces
from umrnn.prior.wide import Vector, WideMatrix, widened

FIRST_BITS, MAX_BITS = 128, 4096
RELATIVE, ABSOLUTE = 1e-15, 1e-30  # two traces are the same to float64's last digits, or far below any τ
MAX_PRODUCTS = 2**32  # of a weight by a wide number, at each precision: minutes
MAX_SCORES = 2**27

CHANGE = np.dtype([("t", np.int32), ("pattern", np.int32), ("exact", np.float64), ("float32", np.float64)])


class Rounding(NamedTuple):
    """What float32 does to the active patterns of some positions."""

    bits: int  # with which twice as many gave the same trace
    settled: bool  # false if even `MAX_BITS` changed it
    thresholds: tuple[float, ...]
    active: list[int]  # at each threshold, in the exact trace, over all the positions
    changes: list[NDArray[Any]]  # at each threshold, a `CHANGE` for each pattern that only one of the traces has


def check_size(model: SatRNN, length: int, positions: int, depth: int) -> None:
    """Refuse to trace `positions` of a text of `length` symbols if that would take many minutes, or gigabytes."""
    weights = model.hidden * (model.hidden + len(model.vocabulary))
    if model.hidden**2 * (length + positions * depth) > MAX_PRODUCTS or positions * weights > MAX_SCORES:
        raise UserError(
            f"A high-precision trace of {positions:,} positions among {length:,}, with {model.hidden:,} units, would "
            "take too long. Lower precise_positions or precise_span."
        )


def exact_traces(model: SatRNN, tokens: Sequence[int], positions: Sequence[int], depth: int, bits: int) -> Traces:
    """The forward pass from the start of the text, and the backward pass from each position, all with `bits` bits."""
    wx, wh, bh, wy, by = (weights.float().numpy(force=True) for weights in model.parameters())
    gradients, gates = np.zeros((2, len(positions), depth + 1, model.hidden))
    read = np.array(tokens)[(np.array(positions)[:, None] - np.arange(depth + 1)).clip(0)]
    tanh, exp = np.frompyfunc(gmpy2.tanh, 1, 1), np.frompyfunc(gmpy2.exp, 1, 1)
    with gmpy2.context(precision=bits):
        forward, backward, read_out, read_back = (WideMatrix(w, bits) for w in (wh, wh.T, wy, wy.T))
        state, bias, rows = widened(0 * bh), widened(bh), {t: n for n, t in enumerate(positions)}
        opening: list[Vector] = []  # the gates, by offset
        for t in range(max(positions) + 1):
            state = tanh(forward @ state + widened(wx[:, tokens[t]]) + bias)
            opening = [1 - state * state, *opening[:depth]]
            if t in rows:
                logits = read_out @ state + widened(by)
                error = exp(logits - logits.max())
                error /= -error.sum()
                error[tokens[t + 1]] += 1
                g = read_back @ error
                for d, gate in enumerate(opening):
                    gradients[rows[t], d], gates[rows[t], d] = g, gate
                    g = backward @ (g * gate)
    return Traces(*map(torch.from_numpy, (gradients, gates, read.astype(np.int64))))


@torch.no_grad()
def compare(
    model: SatRNN,
    text: Tokens,
    positions: Sequence[int],
    thresholds: Sequence[float] = protocol_a.THRESHOLDS,
    depth: int = DEPTH,
    scoring: protocol_a.Scoring = "exact",
) -> Rounding:
    """The patterns that are active at these positions in float32 but not in truth, and the other way round."""
    single = deepcopy(model).float()
    tokens, positions, levels = single.tokens(text), sorted(set(positions)), protocol_a.ascending(thresholds)
    if not positions or positions[0] < 0 or positions[-1] >= len(tokens) - 1:
        raise UserError(f"The positions to trace must lie between 0 and {len(tokens) - 2:,}.")
    tokens = tokens[: positions[-1] + 2]
    check_size(model, len(tokens), len(positions), depth)
    exact, bits, settled = _settled(single, tokens.tolist(), positions, depth)
    rough = _scores(single, traces(single, tokens, tokens.new_tensor(positions), depth), positions, scoring)
    true = _scores(single.double().cpu(), [exact], positions, scoring)
    changes = []
    for tau in levels:
        rows, patterns = cells = np.nonzero((true > tau) != (rough > tau))
        changes.append(np.rec.fromarrays([np.array(positions)[rows], patterns, true[cells], rough[cells]], CHANGE))
    return Rounding(bits, settled, levels, [int((true > tau).sum()) for tau in levels], [*map(np.asarray, changes)])


def pattern_of(model: SatRNN, number: int, target: int) -> Pattern:
    """The pattern that a `CHANGE` numbers, at a position that `target` follows."""
    if number < model.wx.numel():
        return Pattern("x", *reversed(divmod(number, len(model.vocabulary))))
    destination, source = divmod(number - model.wx.numel(), model.hidden)
    return Pattern("h", source, destination) if destination < model.hidden else Pattern("y", source, target)


def _settled(model: SatRNN, tokens: list[int], positions: list[int], depth: int) -> tuple[Traces, int, bool]:
    bits, coarse = FIRST_BITS, exact_traces(model, tokens, positions, depth, FIRST_BITS)
    while bits < MAX_BITS:
        fine = exact_traces(model, tokens, positions, depth, 2 * bits)
        if all(torch.allclose(a, b, RELATIVE, ABSOLUTE) for a, b in zip(coarse, fine, strict=True)):
            return fine, bits, True
        bits, coarse = 2 * bits, fine
    return coarse, bits, False


def _scores(model: SatRNN, parts: Iterable[Traces], positions: list[int], scoring: protocol_a.Scoring) -> NDArray[Any]:
    """Every pattern's attribution at each position: wx, wh, and the predicted symbol's row of wy, side by side."""
    rows = (row for part in parts for row in zip(*part, strict=True))
    scores = (
        _attributions(model, g[: t + 1], gates[: t + 1], read[: t + 1], scoring)
        for t, (g, gates, read) in zip(positions, rows, strict=True)
    )
    return torch.stack([torch.cat([kind.flatten() for kind in kinds]) for kinds in scores]).numpy(force=True)


def _attributions(model: SatRNN, g: Tensor, gates: Tensor, tokens: Tensor, scoring: str) -> tuple[Tensor, ...]:
    """One position's, from its gradients and gates (D + 1, H), in whatever precision those were found."""
    gated, nothing = (g * gates).abs(), torch.zeros_like(g[:1])
    inputs, between = (
        gated if scoring == "exact" else torch.cat([nothing, g[1:].abs()]),
        torch.cat([nothing, gated[:-1]]),
    )
    peaks = g.new_zeros(len(model.vocabulary), model.hidden)
    peaks.scatter_reduce_(0, tokens[:, None].expand_as(g), inputs, "amax")
    return (model.wx * peaks.T).abs(), (model.wh * between.amax(0)[:, None]).abs(), g[0].abs()
