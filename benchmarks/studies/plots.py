"""The studies' plots: a median over seeds, in a band from the least to the most."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.studies.lab import Trial
from train_harness.storage import write_atomically

Series = Mapping[float, Sequence[float]]  # for each x, every seed's y


class Panel(NamedTuple):
    """One pair of axes. A series whose name begins with "Paper" is dashed."""

    x: str
    y: str
    series: Mapping[str, Series]
    logarithmic: bool = False


def curves(trials: Sequence[Trial], key: str) -> Series:
    """A figure of the gradient phases, by step. A run that has ended keeps its last value."""
    runs = [dict(sorted((each["step"], each[key]) for each in trial["curve"])) for trial in trials if trial["curve"]]
    steps = sorted({step for run in runs for step in run})
    return {step: [float(np.interp(step, [*run], [*run.values()])) for run in runs] for step in steps}


def plot(path: Path, *panels: Panel) -> None:
    """Draw panels side by side."""
    figure = Figure(figsize=(4.4 * len(panels), 3.3), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name, series in panel.series.items():
            if not (points := {x: ys for x, ys in series.items() if len(ys)}):
                continue
            low, middle, high = np.transpose([np.percentile(ys, (0, 50, 100)) for ys in points.values()])
            style = "--" if name.startswith("Paper") else ".-"
            (line,) = axes.plot([*points], middle, style, label=name.replace("$", r"\$"))
            axes.fill_between([*points], low, high, color=line.get_color(), alpha=0.12, linewidth=0)
        axes.set(xlabel=panel.x, ylabel=panel.y)
        if axes.lines:
            axes.set_yscale("log" if panel.logarithmic else "linear")
            axes.legend(fontsize="small")
    figure.savefig(picture := BytesIO(), format="png", dpi=90)
    write_atomically(path, picture.getvalue())
