"""What a resumed folder may ask for. It gives values; code is named only by config files and the command line."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from train_harness.errors import UserError
from train_harness.overrides import PATH_KEY, key_of, value_of
from train_harness.settings import leaves

PLAIN_KEY = re.compile(r"[\w-]+([./@][\w-]+)*")
PLAIN_CHOICE = re.compile(r"[\w.,'\[\]-]*")  # with no way out of the group's folder


def check_replayed(folder: Path, overrides: list[str], is_group: Callable[[str], bool]) -> None:
    """Refuse recorded overrides that could run code before there is a job: Hydra's own, and files from elsewhere."""
    for override in overrides:
        key, choice = key_of(override), override.partition("=")[2]
        is_plain = PLAIN_KEY.fullmatch(key) and "hydra" not in re.split(r"\W", key)
        if not is_plain or (is_group(key.partition("@")[0]) and not PLAIN_CHOICE.fullmatch(choice)):
            raise _refusal(folder, override)


def trusted_names(typed: list[str], conf_folders: list[Path]) -> set[str]:
    """Every text in the config files and on the command line."""
    files = [path for folder in conf_folders for path in folder.rglob("*.yaml")]
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    values = [yaml.load(path.read_bytes(), loader) for path in files] + [value_of(override) for override in typed]
    return {value for _, value in leaves(values) if isinstance(value, str)}


def check_code(folder: Path, settings: dict[str, Any], trusted: set[str], overrides: list[str]) -> None:
    """Refuse resolved settings that name code which is not trusted."""
    for key, value in leaves(settings):
        if _may_name_code(key, str(value)) and value not in trusted:
            raise _refusal(folder, next((each for each in overrides if str(value) in each), f"{key}={value}"))


def _may_name_code(key: str, value: str) -> bool:
    """A colon marks `module:function`, Gymnasium's `module:Name-v0`, and the address of a Dask scheduler."""
    return "_target_" in key.split(".") or (":" in value and key != "device" and not PATH_KEY.fullmatch(key))


def _refusal(folder: Path, override: str) -> UserError:
    return UserError(
        f"resume={folder}: its settings have {override!r:.200}, which may run code. "
        "If you trust it, repeat it on the command line."
    )
