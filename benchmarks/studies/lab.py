"""Running settings over seeds, storing each run, and summing runs up."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from benchmarks.learning_runs import Results, learn_within
from tensor_computer.statements.routine import Routine

Trial = dict[str, Any]

NOT_RUN = "not run"
SUMMARY = ("Solved", "CPU s", "Candidates", "Gradient steps")


@dataclass
class Lab:
    """Runs seeds from `first` on, unless `folder` already holds them."""

    folder: Path
    seeds: int
    stored: bool = False  # run nothing
    again: bool = False  # replace stored runs
    first: int = 0
    _renewed: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = Results(self.folder / "results.json")

    def trials(self, settings: Sequence[str], limit: float) -> list[Trial]:
        """A run for each seed, of at most `limit` CPU seconds."""
        trials = []
        for seed in range(self.first, self.first + self.seeds):
            overrides = [*settings, f"seed={seed}"]
            name = f"{' '.join(overrides)}, within {limit:g} s"
            if self.again and name not in self._renewed:
                self._renewed.add(name)
                self.results.results.pop(name, None)
            if not self.stored or name in self.results.results:
                trials.append(self.results.get(name, partial(_trial, overrides, limit)))
        return trials


@cache
def _warm_up() -> None:
    """Import torch and load the kernels, so that no timed run pays for it."""
    learn_within(["+experiment=swap", "gradients.steps=2"], 600)
    learn_within(["+experiment=swap", "learn=gradient_only"], 600)


def _trial(overrides: Sequence[str], limit: float) -> Trial:
    _warm_up()
    learned, seconds = learn_within(overrides, limit)
    phases = [phase for stage in learned.stages for phase in stage.phases]
    return {
        "solved": learned.solved,
        "seconds": seconds,
        "found_by": learned.stages[-1].found_by,
        "candidates": sum(stage.candidates for stage in learned.stages),
        "steps": sum(phase.get("steps", 0) for phase in phases),
        "hardened": sum(phase.get("hardened", 0) for phase in phases),
        "stages": sum(stage.solved for stage in learned.stages),
        "curve": [point for phase in learned.stages[-1].phases for point in phase.get("curve", ())],
        "accuracy": learned.held_out["passed"] / max(1, learned.held_out["cases"]),
        "statements": cast(Routine, learned.routine).statements,
        "pseudocode": learned.routine.pseudocode,
        "assembly": learned.routine.assembly,
    }


def solved(trials: Sequence[Trial]) -> str:
    """How many runs passed every held-out case."""
    return f"{sum(trial['solved'] for trial in trials)}/{len(trials)}" if trials else NOT_RUN


def spread(values: Iterable[float], unit: str = "") -> str:
    """The median, and the range if there is one."""
    if not (values := sorted(values)):
        return ""
    low, middle, high = (_figure(each) + unit for each in (values[0], statistics.median(values), values[-1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def summary(trials: Sequence[Trial]) -> list[str]:
    """The columns of SUMMARY, over all runs, solved or not."""
    return [solved(trials), *(spread(trial[key] for trial in trials) for key in ("seconds", "candidates", "steps"))]


def gap(trials: Sequence[Trial]) -> str:
    """The best row's loss once hardened, less its soft loss: each run's mean over its evaluations."""
    curves = [trial["curve"] for trial in trials if trial["curve"]]
    return spread(statistics.mean(each["hardened_loss"] - each["soft_loss"] for each in curve) for curve in curves)


def _figure(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:.1f}M"
    if abs(value) >= 1e4:
        return f"{value / 1e3:.0f}k"
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"
