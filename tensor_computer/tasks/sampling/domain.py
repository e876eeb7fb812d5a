"""A function's domain: as the user states it, and as the calls turned out."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import repeat
from typing import Any

import numpy as np

from tensor_computer.isa.calling import Signature, as_word, is_array
from tensor_computer.isa.semantics import INT_MIN, MASK
from tensor_computer.tasks.sampling.calls import Arguments, Ending
from tensor_computer.tasks.sampling.inputs import Span
from tensor_computer.tasks.sampling.sampler import Sampler
from tensor_computer.tasks.sampling.targets import describe_error, located
from tensor_computer.tasks.task import Case
from train_harness.errors import UserError
from train_harness.suggestions import suggestion

FIRST_RANGE = (1, 3)
MAX_LENGTH = 4096


def first_spans(
    signature: Signature, booleans: Sequence[bool], ranges: Any, lengths: Any
) -> tuple[list[Span], list[int], list[int]]:
    """Each argument's span; then the positions of those whose values, and of those whose lengths, are left to grow."""
    names = [argument.name for argument in signature.arguments]
    if ranges is not None and not isinstance(ranges, Mapping):
        listed = ranges if is_array(ranges) and all(map(is_array, ranges)) else [ranges] * len(names)
        if len(listed) != len(names):
            raise UserError(f"task.inputs has {len(listed)} ranges for the {len(names)} arguments of {signature}.")
        ranges = dict(zip(names, listed, strict=True))
    given = {name: (0, 1) for name, is_bool in zip(names, booleans, strict=True) if is_bool} | dict(ranges or {})
    for name in given.keys() - names:
        raise UserError(f"task.inputs: there is no argument named {name}. {suggestion(str(name), names)}")
    sizes = FIRST_RANGE if lengths is None else _range("task.lengths", lengths, 0, MAX_LENGTH)
    spans = [
        Span(*_range(f"task.inputs, {name}", given.get(name, FIRST_RANGE), INT_MIN, MASK), sizes if listed else None)
        for name, listed in signature.arguments
    ]
    open_lengths = [at for at, span in enumerate(spans) if span.lengths and lengths is None]
    return spans, [at for at, name in enumerate(names) if name not in given], open_lengths


def generated(source: str | Callable[..., Any], signature: Signature, seed: int) -> Iterator[Arguments]:
    """The arguments that a user's function yields, or returns one call at a time. It may take a NumPy Generator."""
    function = source if callable(source) else located(source)
    try:
        given = [np.random.default_rng(seed)][: len(inspect.signature(function).parameters)]
        yields = inspect.isgeneratorfunction(function)
        for item in function(*given) if yields else (function(*given) for _ in repeat(None)):
            arguments = item if isinstance(item, tuple) or len(signature.arguments) > 1 else (item,)
            if not is_array(arguments) or [*map(is_array, arguments)] != [a.is_array for a in signature.arguments]:
                raise UserError(f"{item!r:.60} does not fit the arguments of {signature}.")
            yield tuple([*map(_unwrapped, value)] if is_array(value) else _unwrapped(value) for value in arguments)
    except Exception as error:  # noqa: BLE001 - the user's code
        raise UserError(f"task.inputs: {error if isinstance(error, UserError) else describe_error(error)}") from None


def describe_domain(signature: Signature, cases: Sequence[Case], sampler: Sampler) -> tuple[dict[str, Any], list[str]]:
    """What the cases cover and which calls were left out: as JSON, and in sentences."""
    spans = {}
    for at, (name, listed) in enumerate(signature.arguments):
        column: list[Any] = [case.arguments[at] for case in cases]
        words = [word for array in column for word in array] if listed else column
        lengths = (min(map(len, column)), max(map(len, column))) if listed else None
        spans[name] = Span(min(words, default=0), max(words, default=0), lengths)
    notes = [f"The cases have {'; '.join(f'{name}: {span}' for name, span in spans.items())}."]
    inside = {id(case) for case in cases}
    outside = [call for call in sampler.calls.values() if id(call.case) not in inside]
    counts = Counter("returned None" if call.ending is Ending.RETURNED else call.ending.value for call in outside)
    if counts:
        listing = ", ".join(f"{count:,} that {ending}" for ending, count in counts.items())
        notes.append(f"Outside the domain, of {len(sampler.calls):,} calls: {listing}.")
    if sampler.exhausted:
        notes.append("Calling stopped when its time was up. task.seconds and budget.seconds give it more.")
    return {"arguments": {name: asdict(span) for name, span in spans.items()}, "outside": dict(counts)}, notes


def _range(setting: str, pair: Any, least: int, most: int) -> tuple[int, int]:
    pair = (pair.start, pair.stop - 1) if isinstance(pair, range) and pair.step == 1 else pair
    if not (is_array(pair) and [*map(type, pair)] == [int, int] and least <= pair[0] <= pair[1] <= most):
        raise UserError(f"{setting}: {pair!s:.40} is not a range. Give [low,high], within {least:,} to {most:,}.")
    return pair[0], pair[1]


def _unwrapped(value: Any) -> int:
    as_word(value)
    return int(value)
