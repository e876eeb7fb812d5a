"""A task given by a Python function.

FunctionTask("slow.py:digit_sum")
FunctionTask(digit_sum, inputs={"n": (0, 10**9)})
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from random import Random
from typing import Any

from tensor_computer.isa.semantics import INT_MIN, MASK
from tensor_computer.language.passing import in_words
from tensor_computer.language.schema import MAX_RESULTS, Column, Row, Schema
from tensor_computer.language.values import leaves, to_json
from tensor_computer.statements.naming import label
from tensor_computer.tasks.dataset import FEWEST_TO_HOLD_OUT, Dataset, key_of
from tensor_computer.tasks.readers.examples import Layout, Stated, as_learned, check_counts, stated_type
from tensor_computer.tasks.readers.records import Records, typed
from tensor_computer.tasks.sampling.calls import Call, Caller, Ending
from tensor_computer.tasks.sampling.domain import describe_outside, first_spans, generated
from tensor_computer.tasks.sampling.sampler import Sampler
from tensor_computer.tasks.sampling.targets import located, parameters_of, result_annotations
from tensor_computer.tasks.typed import TypedTask
from train_harness.errors import UserError

HELD_OUT_SHARE = 0.25
TINY = 2  # cases of no larger words and arrays are the base cases, so none is held out
FEW_CASES = 200  # in a domain this small, the search for boundaries would use up the held-out cases
REPEATED_CALLS = 8


class FunctionTask(TypedTask):
    """The function's parameters have annotations. It returns a value or a tuple of several, or changes its lists.

    `inputs` is a range `(low, high)` for each argument, by name or in order, or else a generator of arguments.
    `lengths` is the range of the arrays' lengths. Whatever is left open grows from small. The function is called
    about `calls` times, for at most `timeout` seconds a call and `seconds` in all, of processor time. In real
    time, calls end after twice that, or after a third of the run's `budget`. `types` and `bits` are as for a table.
    """

    def __init__(
        self,
        target: str | Callable[..., Any],
        inputs: Any = None,
        lengths: Sequence[int] | None = None,
        *,
        types: Mapping[str, str] | None = None,
        bits: int | None = None,
        calls: int = 4000,
        timeout: float = 1.0,
        seconds: float = 10.0,
        budget: float | None = None,
        seed: int = 0,
        steps: int | None = None,
    ) -> None:
        if not (calls >= 3 and 0 < timeout < 1e6 and seconds > 0):
            raise UserError("task.calls must be at least 3, and task.timeout and task.seconds above 0.")
        function = target if callable(target) else located(target)
        name = getattr(function, "__name__", "function")
        types = Layout(types=types, bits=bits).types or {}
        parameters = parameters_of(function, name, types)
        columns, random = tuple(parameter.column for parameter in parameters), Random(seed)
        check_counts(len(columns), 1, name)
        drawn = isinstance(inputs, str) or callable(inputs)
        spans, *open_ended = first_spans(parameters, None if drawn else inputs, lengths, bits)
        are_words = all(s.kind in ("integer", "boolean") and INT_MIN <= s.low <= s.high <= MASK for s in spans)
        are_words = are_words and bits is None and in_words(Schema(columns, ())) is not None
        with closing(Caller(function, parameters, timeout, bits, are_words)) as caller:
            real_seconds = 2 * seconds if budget is None else min(2 * seconds, max(1, budget / 3))
            sampler = Sampler(caller, random, seconds, real_seconds)
            if drawn:
                list(sampler.ask(islice(generated(inputs, columns, bits, seed), calls)))
            else:
                sampler.explore(sampler.grow(spans, *open_ended), calls)
            cases = _usable(sampler, name, columns)
            _check_repeatable(caller, cases[:1] if sampler.exhausted else cases, name)
            outside, notes = describe_outside(cases, sampler)
            share = HELD_OUT_SHARE if len(cases) >= FEWEST_TO_HOLD_OUT else 0
            known = {key_of(c.arguments): c for c in cases if _is_tiny(c) or random.random() >= share}
            if len(known) > FEW_CASES and not drawn:
                known |= {key_of(case.arguments): case for case in sampler.boundaries(list(known.values()))}
        learned = [case for case in known.values() if (case.result is None) == (cases[0].result is None)]
        held = [case for case in cases if key_of(case.arguments) not in known]
        schema, rows = _typed(function, name, columns, learned + held, types.get("result"), bits, notes)
        dataset = Dataset(label(name), schema, rows[: len(learned)], rows[len(learned) :], notes)
        notes.insert(0, f"The cases have {dataset.describe_ranges()}.")
        self.domain = {"arguments": dataset.ranges(), "outside": outside}
        super().__init__(dataset, steps)

    def report(self) -> dict[str, Any]:
        """The domain too: the ranges that the cases cover, and the calls that lie outside it."""
        return {**super().report(), "domain": self.domain}


def _usable(sampler: Sampler, name: str, columns: Sequence[Column]) -> list[Call]:
    """The cases within the domain. Where some calls have a result, one that returns None lies outside it."""

    def described(call: Call) -> str:
        arguments = ", ".join(f"{value!r:.40}" for value in map(to_json, call.arguments, columns))
        return f"{name}({arguments}) {call.ending.value}{f' ({call.detail})' if call.detail else ''}"

    failed = [call for call in sampler.calls.values() if call.ending is not Ending.RETURNED]
    for call in failed:
        if call.ending is Ending.UNFIT:
            raise UserError(f"{described(call)}. Return numbers, text, dates or an Enum, or lists or a tuple of them.")
    if answered := [case for case in sampler.cases if case.result is not None]:
        return answered
    if any(case.after is not None for case in sampler.cases):
        return sampler.cases
    if 2 * len(sampler.cases) > len(failed):
        raise UserError(f"{name} returns nothing and changes no array, so there is nothing to learn.")
    if not failed:
        raise UserError(f"{name} was not called: task.inputs gave no arguments.")
    raise UserError(f"No call gave a usable case: {described(failed[0])}. See task.inputs.")


def _check_repeatable(caller: Caller, cases: list[Call], name: str) -> None:
    for case in cases[:: 1 + len(cases) // REPEATED_CALLS]:
        again = caller.call(case.arguments)
        if again.ending is Ending.RETURNED and (again.result, again.after) != (case.result, case.after):
            raise UserError(f"{name} gave two different answers for the arguments {list(case.arguments)!s:.60}.")


def _typed(
    function: Callable[..., Any],
    name: str,
    columns: Sequence[Column],
    cases: list[Call],
    result_type: str | None,
    bits: int | None,
    notes: list[str],
) -> tuple[Schema, list[Row]]:
    """The calls as rows. Tuples of one length are several results, unless the annotation makes them one."""
    annotated, is_one = result_annotations(function, name)
    results: list[Sequence[Any]] = [] if cases[0].result is None else [[case.result for case in cases]]
    lengths = {len(case.result) if case.is_tuple else 0 for case in cases}
    if not is_one and len(lengths) == 1 and 0 < max(lengths) <= MAX_RESULTS:
        results = [*zip(*results[0], strict=True)]
    stated = [*map(_stated, annotated if len(annotated) == len(results) else [None] * len(results))]
    if result_type is not None:
        stated = [stated_type(result_type)] * len(results)
    given = [[to_json(case.arguments[at], column) for case in cases] for at, column in enumerate(columns)]
    names = [*(column.name for column in columns), *[""] * len(results)]
    records = Records("", [0] * len(cases), names, [*given], results, [case.after for case in cases], notes)
    return typed(records, [*map(as_learned, columns), *stated], bits)


def _stated(column: Column | None) -> Stated:
    """What an annotation settles. Numbers, and whether text is a category, show in the results themselves."""
    if column is None or column.kind not in ("category", "date"):
        return Stated()
    return as_learned(column)


def _is_tiny(case: Call) -> bool:
    items = [*leaves([*case.arguments])]
    size = sum(len(argument) for argument in case.arguments if not isinstance(argument, int))
    return size <= TINY and all(abs(item) <= TINY for item in items if isinstance(item, int))
