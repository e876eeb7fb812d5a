"""The record of a run's settings, which lets `resume=DIR` stand alone."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from train_harness.errors import UserError
from train_harness.outputs import RECORD
from train_harness.overrides import PATH_KEY, key_of, literal, unescaped
from train_harness.settings import leaves, mapped
from train_harness.storage import read_text, write_atomically

VERSION = 1
SIZE_LIMIT = 1 << 24
FREE_ON_RESUME = ("budget", "cluster", "device", "resume")
FILE_NAME = re.compile(r"[./]\w|\w/")  # what tells a path from a word


@dataclass(frozen=True)
class Record:
    """A run's overrides, its settings with their interpolations unresolved, and where it was started."""

    folder: Path
    overrides: list[str]
    settings: dict[str, Any]
    directory: Path

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The record of an earlier run."""
        path = folder / RECORD
        if not path.is_file():
            raise UserError(f"resume={folder}: no run is there. Name the output folder of an earlier run.")
        try:
            stored = json.loads(read_text(path, SIZE_LIMIT))
            if stored["version"] > VERSION:
                raise UserError(f"{path}: version {stored['version']} is newer than this release reads. Upgrade it.")
            directory = Path(stored.get("directory", Path.cwd()))
            return cls(folder, list(map(str, stored["overrides"])), dict(stored["settings"]), directory)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise UserError(f"{path}: damaged, so the run cannot be resumed.") from None

    def is_written(self) -> bool:
        """Whether the folder holds a run of this very command."""
        return (self.folder / RECORD).exists() and self.read(self.folder).overrides == self.overrides

    def continuing(self, earlier: "Record", typed: list[str]) -> Self:
        """This run with the earlier one's settings, even where defaults have changed. New ones take their defaults."""
        before = {name: value for name, value in earlier.settings.items() if name not in FREE_ON_RESUME}
        new = {key_of(override) for override in typed if override not in earlier.overrides}
        now = dict(leaves(self.settings))
        before = mapped(before, lambda key, old: now[key] if key in new and _same_function(old, now.get(key)) else old)
        if any(not key.startswith((*FREE_ON_RESUME, "hydra")) for key in new):
            for name in sorted((before.keys() | self.settings.keys()) - {*FREE_ON_RESUME}):
                if before.get(name) != self.settings.get(name):
                    raise UserError(
                        f"resume={earlier.folder}: that run had another {name}. "
                        "Only budget, cluster and device may change."
                    )
        return replace(self, settings=_kept(self.settings, before), directory=earlier.directory)

    def settings_here(self) -> dict[str, Any]:
        """The settings, with each relative path leading to the same file from the current directory."""

        def moved(key: str, value: Any) -> Any:
            if not (isinstance(value, str) and value) or key in FREE_ON_RESUME:
                return value
            there = self.directory / unescaped(value)
            is_path = PATH_KEY.fullmatch(key) or FILE_NAME.search(value)
            return literal(str(there)) if is_path and os.path.exists(there) else value

        return self.settings if self.directory == Path.cwd() else mapped(self.settings, moved)


@contextmanager
def recorded(record: Record) -> Iterator[None]:
    """Write the record, and take it back if a mistake stops the run before it has done anything."""
    stored = {"overrides": record.overrides, "settings": record.settings, "directory": str(record.directory)}
    path, before = record.folder / RECORD, set(record.folder.iterdir())
    write_atomically(path, json.dumps({"version": VERSION, **stored}, indent=2) + "\n")
    try:
        yield
    except UserError:
        if set(record.folder.iterdir()) - before == {path}:
            path.unlink()  # so that the corrected command may use the same folder
        raise


def _same_function(old: object, new: object) -> bool:
    """Whether both are `file.py:function`, as it is typed from two directories."""
    return ".py:" in str(old) and Path(str(old)).name == Path(str(new)).name


def _kept(now: Any, before: Any) -> Any:
    """Today's settings with the earlier values. Targets and interpolations are the release's business."""
    if isinstance(before, str) and "${" in before:
        return now
    if not (isinstance(now, dict) and isinstance(before, dict)):
        return before
    shared = (now.keys() & before.keys()) - {"_target_"}
    return now | {name: _kept(now[name], before[name]) for name in shared}
