"""Composed settings: checking them against the code that they name, calling it, and Hydra's errors in one line."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import GrammarParseError, MissingMandatoryValue

from train_harness.errors import UserError
from train_harness.overrides import key_of
from train_harness.suggestions import suggestion

KINDS: dict[Any, tuple[str, tuple[type, ...]]] = {
    bool: ("true or false", (bool,)),
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    type(None): ("null", (type(None),)),
}
SPECIAL = ("_target_", "_args_", "_partial_", "_recursive_", "_convert_")


def leaves(node: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in nested settings, with its dotted key. A list's items have the list's."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from leaves(child, f"{key}.{name}" if key else str(name))
    elif isinstance(node, list):
        for child in node:
            yield from leaves(child, key)
    else:
        yield key, node


def mapped(node: Any, change: Callable[[str, Any], Any], key: str = "") -> Any:
    """Nested settings with `change(key, value)` in place of each of their `leaves`."""
    if isinstance(node, dict):
        return {name: mapped(child, change, f"{key}.{name}" if key else str(name)) for name, child in node.items()}
    if isinstance(node, list):
        return [mapped(child, change, key) for child in node]
    return change(key, node)


def instantiate(node: Any) -> Any:
    """Call each `_target_` in resolved settings. Hydra's own resolves them again, and so expands `${x}` in a path."""
    if isinstance(node, list):
        return [instantiate(child) for child in node]
    if not isinstance(node, dict):
        return node
    recursive = node.get("_recursive_", True)
    values = {name: instantiate(child) if recursive else child for name, child in node.items() if name not in SPECIAL}
    if "_target_" not in node:
        return values
    call = partial(_located(node["_target_"], "job"), *instantiate(node.get("_args_", [])), **values)
    return call if node.get("_partial_") else call()


def check_targets(written: dict[str, Any], resolved: dict[str, Any]) -> None:
    """Import every `_target_` that the job uses, and hold its settings against its signature."""
    if not (isinstance(job := resolved.get("job"), dict) and "_target_" in job):
        raise UserError("job._target_ must name the function to run.")
    used = {value for key, value in leaves(job) if key.endswith("_target_")}

    def check(as_written: Any, node: Any, key: str) -> None:
        if isinstance(as_written, dict):  # an interpolation is checked under the name that the user knows
            for name in as_written:
                check(as_written[name], node[name], f"{key}.{name}")
            if "_target_" in node and str(node["_target_"]) in used:
                _check_target(node, key)

    for name in written:
        check(written[name], resolved[name], name)


def _check_target(node: dict[str, Any], key: str) -> None:
    try:
        parameters = inspect.signature(_located(node["_target_"], key)).parameters
    except (TypeError, ValueError):  # built-in classes have no signature
        return
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, value in node.items():
        if name in parameters:
            _check_value(f"{key}.{name}", value, parameters[name].annotation)
        elif not (takes_any or name.startswith("_")):
            raise UserError(f"{key}.{name}: {node['_target_']} has no such setting. {suggestion(name, parameters)}")


def _located(target: str, key: str) -> Callable[..., Any]:
    from hydra._internal.utils import _locate  # the public form also logs the traceback

    try:
        return _locate(str(target))
    except (ImportError, ValueError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, UserError):  # such as a missing extra
            raise cause from None
        raise UserError(f"{key}._target_={target}: cannot be imported: {_first_line(cause)}.") from None


def _check_value(key: str, value: object, annotation: Any) -> None:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    choices = typing.get_args(annotation) if is_union else (annotation,)
    if typing.get_origin(annotation) is typing.Literal and value not in typing.get_args(annotation):
        raise UserError(f"{key}={value}: no such choice. {suggestion(str(value), map(str, annotation.__args__))}")
    if isinstance(value, Mapping) or not all(isinstance(choice, type) and choice in KINDS for choice in choices):
        return
    if not any(type(value) in KINDS[choice][1] for choice in choices):
        raise UserError(f"{key}={value}: must be {' or '.join(KINDS[choice][0] for choice in choices)}.")


def explain(error: Exception, conf: Path, command: str, overrides: list[str]) -> str:
    """One line for an error that Hydra or OmegaConf raised over the user's settings."""
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options is not None:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return f"There is no {group} named {name}. {suggestion(name, error.options)}"
    if unset := re.match(r"You must specify '([^']+)'", str(error)):
        options = ", ".join(str(error).partition("options:")[2].split())
        return f"Choose +experiment=NAME, or {unset[1]}=NAME from {options}. --help lists the experiments."
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        known = _known_settings(conf, command, overrides)
        if unknown[1] not in known:
            return f"There is no setting named {unknown[1]}. {suggestion(unknown[1], known)}"
        return f"{unknown[1]} is not a choice that this job has."
    unclosed = [override for override in overrides if "${" in override]
    if unclosed and isinstance(error, GrammarParseError):
        return f"{key_of(unclosed[0])}: Hydra cannot take a value with a ${{ that does not enclose a setting's name."
    if isinstance(error, HydraException) and (override := getattr(error, "override", None)):
        return f"{override}: cannot be read as name=value: {_first_line(error)}."
    return explain_value(error if str(error) else error.__cause__ or error)  # Hydra wraps some in an empty one


def explain_value(error: BaseException) -> str:
    """One line for an error over a setting's value."""
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} is needed: add {error.full_key}=... to the command."
    return " ".join(str(error).partition("    full_key")[0].split("\n\n")[0].split())


def _known_settings(conf: Path, command: str, overrides: list[str]) -> set[str]:
    """The config groups, and the settings that exist under the user's choices from them."""
    groups = {path.relative_to(conf).as_posix() for path in conf.rglob("*") if path.is_dir()}
    choices = [override for override in overrides if key_of(override) in groups]
    try:
        with hydra.initialize_config_dir(str(conf), version_base="1.3"):
            return groups | set(_keys(OmegaConf.to_container(hydra.compose(command, choices))))
    except HydraException:
        return groups


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(node, Mapping):
        for name, child in node.items():
            yield f"{prefix}{name}"
            yield from _keys(child, f"{prefix}{name}.")


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0].rstrip(".")
