"""Finding a user's function by name, and reading its signature from its annotations."""

import inspect
import pkgutil
import runpy
import sys
import typing
from collections.abc import Callable, Iterable, Mapping, MutableSequence, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from types import GenericAlias
from typing import Any, NamedTuple

from tensor_computer.language.schema import MAX_DEPTH, Column, Kind
from tensor_computer.language.values import plain
from tensor_computer.tasks.readers.examples import stated_type
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

CENTS = 2  # a decimal's places, unless they are stated
KINDS: dict[type, Kind] = {int: "integer", bool: "boolean", str: "text", Decimal: "decimal", date: "date"}
ANNOTATIONS: dict[str, type] = {kind: annotation for annotation, kind in KINDS.items()}
SUPPORTED = (
    "int, bool, str, bytes, Decimal, float, date, an Enum, a Literal of strings, or a list or tuple of one of these"
)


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


class Parameter(NamedTuple):
    """A parameter's type, and how to make the Python object for a value as trees see it."""

    column: Column
    build: Callable[[Any], Any]
    length: int | None = None  # of a tuple that always has as many items


def parameters_of(function: Callable[..., Any], name: str, types: Mapping[str, str]) -> list[Parameter]:
    """The parameters that have no default. `types` stands in for annotations, and gives decimals their places."""
    parameters = _signature(function, name).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if not needed:
        raise UserError(f"{name} needs no arguments, so there is nothing to learn from.")
    names = [parameter.name for parameter in needed]
    for unknown in types.keys() - {*names, "result"}:
        raise UserError(f"task.types: there is no argument named {unknown}. {suggestion(str(unknown), names)}")
    found = []
    for parameter in needed:
        if parameter.kind is parameter.KEYWORD_ONLY:
            raise UserError(f"{name}: {parameter.name} must be a positional parameter, or have a default.")
        annotation, places = parameter.annotation, CENTS
        if parameter.name in types:
            stated = stated_type(types[parameter.name])
            places = stated.places or CENTS
            if annotation is parameter.empty:
                annotation = ANNOTATIONS.get(stated.kind or "")
                for _ in range(stated.depth or 0):
                    annotation = GenericAlias(list, annotation)
        if (own := _parameter(parameter.name, annotation, places)) is None:
            raise UserError(f"{name}: annotate {parameter.name} as {SUPPORTED}.")
        found.append(own)
    return found


def result_annotations(function: Callable[..., Any], name: str) -> tuple[list[Column | None], bool]:
    """The type of each result, where its annotation is one that a parameter could have; and whether there is one."""
    annotation = _signature(function, name).return_annotation
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is not tuple or Ellipsis in parts:
        parts = (annotation,)
    found = [_parameter("", part, CENTS) for part in parts]
    return [own and own.column for own in found], len(parts) == 1 and annotation is not tuple and found[0] is not None


def _signature(function: Callable[..., Any], name: str) -> inspect.Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except (AttributeError, NameError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(f"{name}: its signature cannot be read: {describe_error(error)}.") from None


def _parameter(name: str, annotation: Any, places: int) -> Parameter | None:
    origin, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is typing.Annotated:
        return _parameter(name, parts[0], places)
    if origin in (int, bool, str):
        return Parameter(Column(name, KINDS[origin]), origin)
    if origin in (Decimal, float):
        return Parameter(Column(name, "decimal", places=places), lambda value: origin(Decimal(value).scaleb(-places)))
    if origin in (date, datetime):
        return Parameter(Column(name, "date"), origin.fromordinal)
    if origin in (bytes, bytearray):
        return Parameter(Column(name, depth=1, bytes=True), origin)
    if origin is typing.Literal or (isinstance(origin, type) and issubclass(origin, Enum)):
        members = {plain(member): member for member in parts or annotation}
        if members and all(isinstance(label, str) for label in members):
            return Parameter(Column(name, "category", labels=tuple(members)), members.__getitem__)
    if origin in (list, tuple, Sequence, MutableSequence, Iterable) and len(set(parts) - {Ellipsis}) <= 1:
        item = _parameter(name, parts[0] if parts else int, places)
        if item and item.column.depth < MAX_DEPTH and item.length is None:
            container, build = tuple if origin is tuple else list, item.build
            length = len(parts) if origin is tuple and parts and Ellipsis not in parts else None
            column = replace(item.column, depth=item.column.depth + 1)
            return Parameter(column, lambda values: container(map(build, values)), length)
    return None
