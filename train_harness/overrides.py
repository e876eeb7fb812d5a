"""Command-line overrides as people type them, made fit for Hydra's grammar."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from train_harness.errors import UserError

PATH_KEY = re.compile(r"(.*[._])?(path|file|dir|folder|checkpoint|resume)")
PLAIN_VALUE = re.compile(r"[\w./:+-]*", re.ASCII)  # needs no parser, whose first use is slow
FLAGS_WITH_A_VALUE = {"--cfg", "-c", "--package", "-p", "--info", "-i"} | {
    *("--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp", "--experimental-rerun")
}


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra's own flags, and the overrides with their values quoted where need be."""
    sweeping = not {"-m", "--multirun"}.isdisjoint(arguments)
    flags, overrides = [], []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith("-") or previous in FLAGS_WITH_A_VALUE:
            flags.append(argument)
        else:
            overrides.append(_mended(argument, sweeping))
    return flags, overrides


def key_of(override: str) -> str:
    """The setting or group that an override names."""
    return override.partition("=")[0].lstrip("+~")


def value_of(override: str) -> object:
    """The value that an override gives."""
    value = OverridesParser.create().parse_override(override).value()
    return value.text if isinstance(value, QuotedString) else value


def _mended(override: str, sweeping: bool) -> str:
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{override}: a setting is written as name=value, with no spaces. --help shows examples.")
    if key == "experiment":
        key = "+experiment"
    if _needs_quotes(key.lstrip("+"), value, sweeping):
        value = QuotedString(value, Quote.single).with_quotes()
    return f"{key}{equals}{value}"


def _needs_quotes(key: str, value: str, sweeping: bool) -> bool:
    if PATH_KEY.fullmatch(key) and (os.path.exists(value) or (value != "null" and not sweeping)):
        return not (value.startswith(("'", '"')) and _parses(value))
    return not (PLAIN_VALUE.fullmatch(value) or value.startswith(("[", "{")) or _parses(value))


def _parses(value: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([f"key={value}"])
    except HydraException:
        return False
    return True
