"""A function's domain: as the user states it, and as the calls turned out."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from itertools import repeat
from typing import Any

import numpy as np

from tensor_computer.language.schema import Column
from tensor_computer.language.types import LARGEST, SMALLEST
from tensor_computer.language.values import from_json, is_list
from tensor_computer.tasks.sampling.calls import Arguments, Call, Ending
from tensor_computer.tasks.sampling.inputs import Span
from tensor_computer.tasks.sampling.sampler import Sampler
from tensor_computer.tasks.sampling.targets import Parameter, describe_error, located
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

FIRST_RANGE = (1, 3)
MAX_LENGTH = 4096
TEXT_LENGTHS = (0, 24)
DAYS = (date(2019, 1, 1).toordinal(), date(2029, 12, 31).toordinal())
LARGEST_DECIMAL = 1_000_000


def first_spans(
    parameters: Sequence[Parameter], ranges: Any, lengths: Any, bits: int | None
) -> tuple[list[Span], list[int], list[int]]:
    """Each argument's span; then the positions of those whose values, and of those whose lengths, are left to grow."""
    given = _ranges_by_name([parameter.column for parameter in parameters], ranges)
    sizes = None if lengths is None else _range("task.lengths", lengths, Column(""), 0, MAX_LENGTH)
    spans, open_values, open_lengths = [], [], []
    for at, (column, _, length) in enumerate(parameters):
        if column.name in given:
            least, most = (SMALLEST, LARGEST) if bits is None else (0, 2**bits - 1)
            ends = _range(f"task.inputs, {column.name}", given[column.name], column, least, most)
        elif (ends := _usual_range(column, bits)) is FIRST_RANGE:
            open_values.append(at)
        own = sizes if length is None else (length, length)
        if column.depth and own is None:
            open_lengths.append(at)
        own = (own or FIRST_RANGE) if column.depth else (own or TEXT_LENGTHS) if column.kind == "text" else None
        spans.append(Span(*ends, own, column.kind, column.depth, column.labels))
    return spans, open_values, open_lengths


def generated(
    source: str | Callable[..., Any], columns: Sequence[Column], bits: int | None, seed: int
) -> Iterator[Arguments]:
    """The arguments that a user's function yields, or returns one call at a time. It may take a NumPy Generator."""
    function = source if callable(source) else located(source)
    try:
        given = [np.random.default_rng(seed)][: len(inspect.signature(function).parameters)]
        yields = inspect.isgeneratorfunction(function)
        for item in function(*given) if yields else (function(*given) for _ in repeat(None)):
            arguments = item if _fits(item, columns) else (item,)
            if not _fits(arguments, columns):
                raise UserError(f"{item!r:.60} does not fit the arguments {', '.join(c.name for c in columns)}.")
            yield tuple(from_json(value, column, bits) for value, column in zip(arguments, columns, strict=True))
    except Exception as error:  # noqa: BLE001 - the user's code
        raise UserError(f"task.inputs: {error if isinstance(error, UserError) else describe_error(error)}") from None


def describe_outside(cases: Sequence[Call], sampler: Sampler) -> tuple[dict[str, int], list[str]]:
    """Which calls were left out: as counts by reason, and in sentences."""
    inside, notes = {id(case) for case in cases}, []
    outside = [call for call in sampler.calls.values() if id(call) not in inside]
    counts = Counter("returned None" if call.ending is Ending.RETURNED else call.ending.value for call in outside)
    if counts:
        listing = ", ".join(f"{count:,} that {ending}" for ending, count in counts.items())
        notes.append(f"Outside the domain, of {len(sampler.calls):,} calls: {listing}.")
    if sampler.exhausted:
        notes.append("Calling stopped when its time was up. task.seconds and budget.seconds give it more.")
    return dict(counts), notes


def _fits(item: Any, columns: Sequence[Column]) -> bool:
    """Whether a generator's item lists the arguments. A lone argument is listed only by a tuple."""
    is_listing = isinstance(item, tuple) or (len(columns) > 1 and is_list(item))
    return is_listing and [*map(is_list, item)] == [column.depth > 0 for column in columns]


def _ranges_by_name(columns: Sequence[Column], ranges: Any) -> dict[str, Any]:
    names = [column.name for column in columns]
    if ranges is None or isinstance(ranges, Mapping):
        for name in dict(ranges or {}).keys() - names:
            raise UserError(f"task.inputs: there is no argument named {name}. {suggestion(str(name), names)}")
        return dict(ranges or {})
    if not (is_list(ranges) and all(map(is_list, ranges))):
        return {column.name: ranges for column in columns if column.kind in ("integer", "decimal")}
    if len(ranges) != len(names):
        raise UserError(f"task.inputs has {len(ranges)} ranges for the {len(names)} arguments {', '.join(names)}.")
    return dict(zip(names, ranges, strict=True))


def _usual_range(column: Column, bits: int | None) -> tuple[int, int]:
    if column.bytes:
        return 0, 0xFF
    if column.kind == "integer":
        return FIRST_RANGE if bits is None else (0, 2**bits - 1)
    if column.kind == "decimal":
        return 0, LARGEST_DECIMAL * 10**column.places
    return DAYS if column.kind == "date" else (0, 1)


def _range(setting: str, pair: Any, column: Column, least: int, most: int) -> tuple[int, int]:
    if column.kind in ("text", "category"):
        raise UserError(f"{setting}: {column.kind} has no range. Give task.lengths, or a generator of inputs.")
    pair = (pair.start, pair.stop - 1) if isinstance(pair, range) and pair.step == 1 else pair
    try:
        ends = Column("", column.kind, 1, column.places)
        low, high = map(int, from_json(pair, ends, 64 if most > LARGEST else None))  # type: ignore[arg-type]
        if least <= low <= high <= most:
            return low, high
    except (UserError, ValueError):
        pass
    raise UserError(f"{setting}: {pair!s:.40} is not a range. Give [low,high], within {least:,} to {most:,}.")
