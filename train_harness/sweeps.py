"""Sweeps: the launchers that run them, and the table of results that ends them."""

import json
import os
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from train_harness.errors import UserError, needs_extra
from train_harness.outputs import numbered
from train_harness.overrides import key_of, value_of
from train_harness.run import Run
from train_harness.status import Status

PLUGINS = {"joblib": "joblib", "submitit_local": "submitit", "submitit_slurm": "submitit"}  # by launcher
RESULT_FILES = ("result.json", "summary.json")
NOT_FIGURES = ("solved", "verdict", "task", "function", "compile_seconds")
MOST_FIGURES, LONGEST_TEXT = 6, 24


class Ending(NamedTuple):
    """How one job ended. `mistake` is the message of the `UserError` that stopped it."""

    folder: Path
    overrides: list[str]
    status: Status
    mistake: str = ""


def check_launcher(overrides: list[str]) -> None:
    """Refuse a launcher that cannot work here."""
    for name, plugin in PLUGINS.items():
        if f"hydra/launcher={name}" in overrides:
            with needs_extra("cluster"):
                import_module(f"hydra_plugins.hydra_{plugin}_launcher")
    if "hydra/launcher=submitit_slurm" in overrides and not shutil.which("srun"):
        raise UserError("submitit_slurm: this machine has no srun. Start from a Slurm node, or use submitit_local.")


def is_submitted(hydra_config: DictConfig) -> bool:
    """Whether submitit runs this job, and so may run it again after a time limit or a preemption."""
    return PLUGINS.get(hydra_config.runtime.choices.get("hydra/launcher")) == "submitit"


class Announcement(Callback):
    """Jobs that submitit runs print to files, so without this a sweep would say nothing."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Name the folder. Hydra is about to write its config there, so an earlier file of that name moves aside."""
        if (earlier := Path(config.hydra.sweep.dir, "multirun.yaml")).exists():
            earlier.rename(numbered(earlier, lambda name: earlier.with_name(name).exists()))
        print(f"The sweep writes to {config.hydra.sweep.dir}", flush=True)


def log_result(run: Run, overrides: list[str], swept: bool) -> None:
    """Show a job's result in TensorBoard, and a sweep's job among the others."""
    assert run.folder
    if result := _result(run.folder):
        run.board.table("result", result)
    if swept:
        figures = {f"result/{name}": value for name, value in result.items() if not isinstance(value, str)}
        run.board.hyperparameters(_settings(overrides), figures)


def report(endings: list[Ending]) -> None:
    """Print a line for each job: the settings that vary, how it ended, and the first of the figures that vary."""
    settings = [_settings(ending.overrides) for ending in endings]
    results = [{} if ending.mistake else _result(ending.folder) for ending in endings]
    figures = _varying([{k: v for k, v in result.items() if k not in NOT_FIGURES} for result in results])
    swept = _varying(settings)
    shown = [name for name in figures if name not in swept and name != "seconds"][:MOST_FIGURES]
    if any("seconds" in result for result in results):
        shown.append("seconds")
    rows = [["run", *swept, "outcome", *shown]]
    for ending, setting, result in zip(endings, settings, results, strict=True):
        outcome = "error" if ending.mistake else result.get("verdict", ending.status.name.lower())
        values = [*map(setting.get, swept), outcome, *map(result.get, shown)]
        rows.append([ending.folder.name, *map(_cell, values)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), sep="\n")
    print(f"Output: {os.path.commonpath([ending.folder.parent for ending in endings]) or '.'}")


def _settings(overrides: list[str]) -> dict[str, Any]:
    values = {key_of(override): value_of(override) for override in overrides}
    return {key: value if isinstance(value, int | float) else str(value) for key, value in values.items()}


def _result(folder: Path) -> dict[str, Any]:
    """The numbers and short texts at the top of a job's result."""
    try:
        path = next(folder / name for name in RESULT_FILES if (folder / name).exists())
        result = dict(json.loads(path.read_bytes()))
    except (StopIteration, ValueError, TypeError):  # a job need write none, and may write anything
        return {}
    result.pop("version", None)
    match result.get("held_out"):
        case {"passed": passed, "cases": cases}:
            result["held_out"] = f"{passed}/{cases}"
    return {
        name: value
        for name, value in result.items()
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= LONGEST_TEXT)
    }


def _varying(rows: list[dict[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if len(rows) == 1 or len({row.get(name) for row in rows}) > 1]


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
