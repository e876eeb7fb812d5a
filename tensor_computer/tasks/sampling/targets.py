"""Finding a user's function by name, and reading its signature from its annotations."""

import inspect
import pkgutil
import runpy
import sys
import typing
from collections.abc import Callable, MutableSequence, Sequence
from pathlib import Path
from typing import Any

from tensor_computer.isa.calling import Argument, Signature
from train_harness.errors import UserError
from train_harness.suggestions import suggestion


def located(target: str) -> Callable[..., Any]:
    """The function that `module:name` or `file.py:name` means."""
    place, _, name = str(target).rpartition(":")
    if not (place and name):
        raise UserError(f"{target}: name a function as module:function or file.py:function.")
    try:
        if place.endswith(".py"):
            sys.path.append(str(Path(place).resolve().parent))  # for the modules that lie beside it
            members = runpy.run_path(place, run_name=Path(place).stem)
        else:
            members = vars(pkgutil.resolve_name(f"{place}:"))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - importing runs the user's code
        raise UserError(f"{place}: cannot be imported: {describe_error(error)}.") from None
    if not callable(members.get(name)):
        known = [key for key, member in members.items() if callable(member) and not key.startswith("_")]
        raise UserError(f"{place} has no function named {name}. {suggestion(name, known)}")
    return typing.cast(Callable[..., Any], members[name])


def describe_error(error: BaseException) -> str:
    """An exception in one short line."""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.120}".rstrip(":. ")


def signature_of(function: Callable[..., Any], name: str) -> tuple[Signature, list[bool]]:
    """The parameters that have no default, and which of them are `bool`. What it returns is found by calling it."""
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
    except (NameError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(f"{name}: its signature cannot be read: {describe_error(error)}.") from None
    needed = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if not needed:
        raise UserError(f"{name} needs no arguments, so there is nothing to learn from.")
    for parameter in needed:
        if parameter.kind is parameter.KEYWORD_ONLY:
            raise UserError(f"{name}: {parameter.name} must be a positional parameter, or have a default.")
        if parameter.annotation not in (int, bool) and not _is_array(parameter.annotation):
            raise UserError(f"{name}: annotate {parameter.name} as int, bool or list[int].")
    arguments = tuple(Argument(parameter.name, _is_array(parameter.annotation)) for parameter in needed)
    return Signature(arguments), [parameter.annotation is bool for parameter in needed]


def _is_array(annotation: Any) -> bool:
    container = typing.get_origin(annotation) or annotation
    return container in (list, Sequence, MutableSequence) and typing.get_args(annotation) in ((), (int,))
