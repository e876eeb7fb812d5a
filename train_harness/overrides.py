"""Command-line overrides as people type them, made fit for Hydra's grammar."""

import json
import os
import re
from collections.abc import Callable

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from train_harness.errors import UserError

PATH_KEY = re.compile(r"(.*[._])?(path|file|dir|folder|checkpoint|resume|source|vocab|shared_library)|learn\.start")
PLAIN_VALUE = re.compile(r"[\w./:+-]*", re.ASCII)  # needs no parser, whose first use is slow
QUOTED = r"""(?<![^[{,: ])(?:'(?:\\.|[^'])*'|"(?:\\.|[^"])*")"""  # and not an apostrophe within a word
# An item of a list, a dictionary or a sweep. It ends at a bracket or a comma that is not inside quotes, ${} or ().
ITEM = re.compile(rf"(?:{QUOTED}|\$\{{[^}}]*\}}|\([^)]*\)|[^][{{}},])+")
FLAGS_WITH_A_VALUE = {"--cfg", "-c", "--package", "-p", "--info", "-i"} | {
    *("--config-dir", "-cd", "--config-name", "-cn", "--config-path", "-cp", "--experimental-rerun")
}


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra's own flags, and the overrides with their values quoted where need be."""
    sweeping = not {"-m", "--multirun", "hydra.mode=MULTIRUN"}.isdisjoint(arguments)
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
    return unescaped(value) if isinstance(value, str) else value


def literal(text: str) -> str:
    """The setting that resolves to this text, whatever interpolations it seems to hold."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def unescaped(setting: str) -> str:
    """The text of a `literal`."""
    return re.sub(r"(\\*)\1\\\$\{", r"\1${", setting)


def _mended(override: str, sweeping: bool) -> str:
    key, equals, value = override.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{override}: a setting is written as name=value, with no spaces. --help shows examples.")
    if key == "experiment":
        key = "+experiment"
    if PATH_KEY.fullmatch(key.lstrip("+")) and value != "null":
        is_one = not sweeping or os.path.exists(os.path.expanduser(value))
        value = _path(value) if is_one else ITEM.sub(lambda item: _swept_path(item[0]), value)
    elif value.startswith(("[", "{")) or (sweeping and "," in value):
        if "~/" in value or not _parses(value):
            value = _with_quoted_items(value)
    else:
        value = _item(value)
    return f"{key}{equals}{value}"


def _path(text: str) -> str:
    """A path is taken as it is typed. One in quotes is Hydra's to read, interpolations and all."""
    if text.startswith(("'", '"')) and _parses(text):
        return text
    return _quoted(literal(os.path.expanduser(text)))


def _swept_path(item: str) -> str:
    return item if re.fullmatch(r"(choice|glob)\(.*\)|null", item) else _path(item)


def _with_quoted_items(value: str) -> str:
    quoted = _with_items(value, lambda name: f"{name}:", _item)
    if not value.startswith("{") or _parses(quoted):
        return quoted
    # Hydra's grammar has no quotes for a dictionary's keys, so one with such a key as 温度 goes through YAML.
    as_yaml = _with_items(value, lambda name: f"{_yaml(name, plain=False)}: ", _yaml)
    try:
        yaml.safe_load(as_yaml)
    except yaml.YAMLError:
        return value  # for Hydra to refuse
    return QuotedString(f"${{oc.create:{_quoted(as_yaml)}}}", Quote.double).with_quotes()


def _with_items(value: str, key: Callable[[str], str], spelled: Callable[[str], str]) -> str:
    """A list, a dictionary or a sweep, with each key and item spelled anew."""

    def respelled(item: re.Match[str]) -> str:
        before = value[: item.start()]
        in_dictionary = before.count("{") - before.count("}") > before.count("[") - before.count("]")
        name, colon, text = item[0].partition(":") if in_dictionary else ("", "", item[0])
        return (key(name.strip()) if colon else name) + spelled(text.strip())

    return ITEM.sub(respelled, value)


def _yaml(text: str, plain: bool = True) -> str:
    is_spelled = text.startswith(("'", '"')) or (plain and PLAIN_VALUE.fullmatch(text))
    return text if is_spelled else json.dumps(text, ensure_ascii=False)


def _item(text: str) -> str:
    if text.startswith("~/") or ("${" in text and os.path.exists(text)):
        return _path(text)
    return text if PLAIN_VALUE.fullmatch(text) or _parses(text) else _quoted(text)


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _parses(value: str) -> bool:
    try:
        OverridesParser.create().parse_overrides([f"key={value}"])
    except HydraException:
        return False
    return True
