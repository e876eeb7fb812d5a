"""The record of a run's settings. It claims the run's folder, and lets `resume=DIR` stand alone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from train_harness.errors import UserError
from train_harness.outputs import RECORD
from train_harness.overrides import key_of
from train_harness.storage import read_text, write_atomically

VERSION = 1
SIZE_LIMIT = 1 << 24
FREE_ON_RESUME = ("budget", "cluster", "device", "resume")


def resumed_overrides(folder: Path, overrides: list[str]) -> list[str]:
    """The overrides of the run in `folder`, with new ones taking their place."""
    replaced = {key_of(override) for override in overrides}
    return [override for override in _read(folder)["overrides"] if key_of(override) not in replaced] + overrides


def resumed_settings(folder: Path, settings: dict[str, Any], overrides: list[str]) -> dict[str, Any]:
    """The settings of the run in `folder`, even where the defaults have changed since. New ones take their defaults."""
    record = _read(folder)
    before = {name: value for name, value in record["settings"].items() if name not in FREE_ON_RESUME}
    new = [override for override in overrides if override not in record["overrides"]]
    if any(key_of(override).partition(".")[0] not in FREE_ON_RESUME for override in new):
        for name in sorted((before.keys() | settings.keys()) - {*FREE_ON_RESUME}):
            if before.get(name) != settings.get(name):
                raise UserError(
                    f"resume={folder}: that run had another {name}. Only budget, cluster and device may change."
                )
    return _kept(settings, before)


@contextmanager
def recorded(folder: Path, settings: dict[str, Any], overrides: list[str]) -> Iterator[None]:
    """Write the record, and take it back if a mistake stops the run before it has done anything."""
    record = {"version": VERSION, "overrides": overrides, "settings": settings}
    before = set(folder.iterdir())
    write_atomically(folder / RECORD, json.dumps(record, indent=2) + "\n")
    try:
        yield
    except UserError:
        if set(folder.iterdir()) - before == {folder / RECORD}:
            (folder / RECORD).unlink()  # so that the corrected command may use the same folder
        raise


def _kept(now: Any, before: Any) -> Any:
    """Today's settings with the earlier values. Where a function lives is the release's business."""
    if not (isinstance(now, dict) and isinstance(before, dict)):
        return before
    shared = (now.keys() & before.keys()) - {"_target_"}
    return now | {name: _kept(now[name], before[name]) for name in shared}


def _read(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    if not path.is_file():
        raise UserError(f"resume={folder}: no run is there. Name the output folder of an earlier run.")
    try:
        record = json.loads(read_text(path, SIZE_LIMIT))
        if record["version"] > VERSION:
            raise UserError(f"{path}: version {record['version']} is newer than this release reads. Upgrade it.")
        return {"overrides": list(map(str, record["overrides"])), "settings": dict(record["settings"])}
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path}: damaged, so the run cannot be resumed.") from None
