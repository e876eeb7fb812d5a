"""A task given by a Python function.

FunctionTask("slow.py:digit_sum")
FunctionTask(digit_sum, inputs={"n": (0, 10**9)})
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from random import Random
from typing import Any

from tensor_computer.isa.semantics import wrap
from tensor_computer.statements.naming import label
from tensor_computer.tasks.known import KnownTask, check_fits, key_of
from tensor_computer.tasks.sampling.calls import Caller, Ending
from tensor_computer.tasks.sampling.domain import describe_domain, first_spans, generated
from tensor_computer.tasks.sampling.sampler import Sampler
from tensor_computer.tasks.sampling.targets import located, signature_of
from tensor_computer.tasks.task import Case
from train_harness.errors import UserError

HELD_OUT_SHARE = 0.25
TINY = 2  # cases of no larger words and arrays are the base cases, so none is held out
FEW_CASES = 200  # in a domain this small, the search for boundaries would use up the held-out cases
REPEATED_CALLS = 8


class FunctionTask(KnownTask):
    """The function returns an integer, or changes its arrays in place, or returns its one array's new contents.

    `inputs` is a range `(low, high)` for each argument, by name or in order, or else a generator of arguments.
    `lengths` is the range of the arrays' lengths. Whatever is left open grows from small. The function is called
    about `calls` times, for at most `timeout` seconds a call and `seconds` in all, of processor time. In real
    time, calls end after twice that, or after a third of the run's `budget`.
    """

    def __init__(
        self,
        target: str | Callable[..., Any],
        inputs: Any = None,
        lengths: Sequence[int] | None = None,
        *,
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
        signature, booleans = signature_of(function, name)
        check_fits(signature, name)
        random = Random(seed)
        with closing(Caller(function, timeout)) as caller:
            real_seconds = 2 * seconds if budget is None else min(2 * seconds, max(1, budget / 3))
            sampler = Sampler(caller, random, seconds, real_seconds)
            drawn = isinstance(inputs, str) or callable(inputs)
            if drawn:
                list(sampler.ask(islice(generated(inputs, signature, seed), calls)))
            else:
                spans, *open_ended = first_spans(signature, booleans, inputs, lengths)
                sampler.explore(sampler.grow(spans, *open_ended), calls)
            cases = _usable(sampler, name)
            _check_repeatable(caller, cases[:1] if sampler.exhausted else cases, name)
            self.domain, notes = describe_domain(signature, cases, sampler)
            known = {key_of(c.arguments): c for c in cases if _is_tiny(c) or random.random() >= HELD_OUT_SHARE}
            if len(known) > FEW_CASES and not drawn:
                known |= {key_of(case.arguments): case for case in sampler.boundaries(list(known.values()))}
        if cases[0].result is None:
            signature = signature._replace(result=None)
        learned = [case for case in known.values() if (case.result is None) == (signature.result is None)] or cases
        held = [case for case in cases if key_of(case.arguments) not in known] if known else []
        super().__init__(label(name), signature, [*map(_signed, learned)], [*map(_signed, held)], notes, steps)

    def report(self) -> dict[str, Any]:
        """The domain too: the ranges that the cases cover, and the calls that lie outside it."""
        return {**super().report(), "domain": self.domain}


def _usable(sampler: Sampler, name: str) -> list[Case]:
    """The cases within the domain. Where some calls have a result, one that returns None lies outside it."""
    if answered := [case for case in sampler.cases if case.result is not None]:
        return answered
    if any(list(case.arrays) != case.inputs for case in sampler.cases):
        return sampler.cases
    failed = [call for call in sampler.calls.values() if call.ending is not Ending.RETURNED]
    if 2 * len(sampler.cases) > len(failed):
        raise UserError(f"{name} returns nothing and changes no array, so there is nothing to learn.")
    if not failed:
        raise UserError(f"{name} was not called: task.inputs gave no arguments.")
    case, ending, _, detail = failed[0]
    call = f"{name}({', '.join(f'{argument!s:.40}' for argument in case.arguments)}) {ending.value}"
    raise UserError(f"No call gave a usable case: {call}{f' ({detail})' * bool(detail)}. See task.inputs.")


def _check_repeatable(caller: Caller, cases: list[Case], name: str) -> None:
    for case in cases[:: 1 + len(cases) // REPEATED_CALLS]:
        again = caller.call(case.arguments)
        if again.ending is Ending.RETURNED and again.case != case:
            raise UserError(f"{name} gave two different answers for the arguments {list(case.arguments)!s:.60}.")


def _signed(case: Case) -> Case:
    """The function sees unsigned arguments as they are, and the machine as signed words."""
    return case._replace(arguments=tuple([*map(wrap, a)] if isinstance(a, list) else wrap(a) for a in case.arguments))


def _is_tiny(case: Case) -> bool:
    words = [word for argument in case.arguments for word in (argument if isinstance(argument, list) else [argument])]
    return case.size <= TINY and max(map(abs, words), default=0) <= TINY
