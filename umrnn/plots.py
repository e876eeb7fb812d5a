"""Protocol A's figures, and the style that all figures share."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from umrnn.protocol_a import SCORINGS, Sparsity

COLOURS = ("#2563eb", "#ea580c", "#059669", "#9333ea", "#64748b", "#db2777", "#ca8a04")
MAX_POINTS = 128  # of a curve along the text
PLAIN = FuncFormatter(lambda value, _: f"{value:,g}")  # typeset powers of ten take longer than the rest of a figure


def axes(xlabel: str, ylabel: str, xscale: str = "linear", yscale: str = "linear") -> tuple[Figure, Axes]:
    """An empty figure. A scale is `linear`, `log` or, for counts that may be zero, `symlog`."""
    figure = Figure(figsize=(6.4, 3.8), dpi=125)
    chart = figure.add_axes((0.13, 0.14, 0.84, 0.82), xlabel=xlabel, ylabel=ylabel)
    chart.set(xscale=xscale, yscale=yscale, axisbelow=True)
    chart.set_prop_cycle(color=COLOURS)
    chart.spines[["top", "right"]].set_visible(False)
    chart.grid(color="#e5e7eb", linewidth=0.7)
    for axis in (chart.xaxis, chart.yaxis):
        axis.set_major_formatter(PLAIN)
        axis.set_minor_locator(NullLocator())
    return figure, chart


def by_threshold(sparsity: Sparsity, scoring: str) -> Figure:
    """The active patterns of a prediction, against the threshold."""
    figure, chart = axes("threshold τ", "active patterns", "log", "symlog")
    rows = sparsity.table(scoring)
    for statistic in ("max", "mean", "median"):
        chart.plot(sparsity.thresholds, [row[statistic] for row in rows], "o-", label=statistic)
    other = next(name for name in SCORINGS if name != scoring)
    for label, rows in (("significant", sparsity.table(scoring, True)), (f"{other} scoring", sparsity.table(other))):
        chart.plot(sparsity.thresholds, [row["mean"] for row in rows], "--", label=f"mean, {label}")
    chart.set_ylim(bottom=0)
    chart.legend(loc="best")
    return figure


def by_position(sparsity: Sparsity, scoring: str) -> Figure:
    """The active patterns along the text, averaged over runs of positions if it is long."""
    totals = sparsity.active(scoring).sum(-1)
    width = -(-len(totals) // MAX_POINTS)
    starts = np.arange(0, len(totals), width)
    means = np.add.reduceat(totals, starts) / np.diff(starts, append=len(totals))[:, None]
    figure, chart = axes("position" + f" (means of {width:,})" * (width > 1), "active patterns", yscale="symlog")
    chart.set_prop_cycle(color=_shades(sparsity))
    for tau, curve in zip(sparsity.thresholds, means.T, strict=True):
        chart.fill_between(np.append(starts, len(totals)), np.append(curve, 0), step="post", lw=0, label=f"τ = {tau:g}")
    chart.set_ylim(0, 8 * means.max() + 1)
    chart.legend(loc="upper center", ncols=5, fontsize="small", frameon=False, columnspacing=1)
    return figure


def by_offset(sparsity: Sparsity) -> Figure:
    """The active patterns of a prediction, by the offset at which each has its largest attribution."""
    figure, chart = axes("offset d", "active patterns that peak there", yscale="symlog")
    chart.set_prop_cycle(color=_shades(sparsity))
    for tau, curve in zip(sparsity.thresholds, sparsity.by_offset[..., 0].T, strict=True):
        chart.plot(curve, ".-", label=f"τ = {tau:g}")
    chart.set_ylim(0, 4 * sparsity.by_offset.max() + 1)
    chart.legend(loc="upper center", ncols=5, fontsize="small", frameon=False, columnspacing=1)
    return figure


def gradient_norms(sparsity: Sparsity) -> Figure:
    """The size of g(t, d), against the offset."""
    figure, chart = axes("offset d", "norm of the gradient", yscale="log")
    for label, curve in zip(("mean", "geometric mean"), sparsity.gradient_norms, strict=True):
        chart.plot(curve, ".-", label=label)
    decades = np.log10(sparsity.gradient_norms)
    chart.set_ylim(10 ** np.floor(decades.min()), 10 ** (np.floor(decades.max()) + 1))  # ticks stand only at decades
    chart.legend(loc="best")
    return figure


def saturation(sparsity: Sparsity) -> Figure:
    """How the sizes of the neurons' states are distributed."""
    figure, chart = axes("|h|", "share of all states (%)")
    chart.stairs(100 * sparsity.saturation, np.linspace(0, 1, len(sparsity.saturation) + 1), fill=True)
    return figure


def _shades(sparsity: Sparsity) -> list[list[float]]:
    """A colour for each threshold, darker as it rises."""
    return colormaps["YlGnBu"](np.linspace(0.35, 1, len(sparsity.thresholds))).tolist()
