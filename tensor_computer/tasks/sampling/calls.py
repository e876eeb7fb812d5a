"""Calling a user's function in a child process, so that a call which hangs or crashes costs only that call."""

import contextvars
import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import redirect_stderr, redirect_stdout, suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from itertools import islice
from multiprocessing.connection import Connection
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.isa.semantics import INT_MIN, MASK
from tensor_computer.language.types import LARGEST, SMALLEST
from tensor_computer.language.values import leaves, plain
from tensor_computer.tasks.dataset import key_of
from tensor_computer.tasks.sampling.overflow import overflows
from tensor_computer.tasks.sampling.targets import Parameter, describe_error

Arguments: TypeAlias = tuple[Any, ...]  # as trees see them

WAITING_FACTOR = 5  # a call may take this much more real time than processor time, so a busy machine changes little
IMPORT_SECONDS = 60.0  # for a call that imports a module, which torch takes seconds over
MAX_ITEMS = 100_000  # in one call's result


class Ending(Enum):
    """How a call ended. The values complete "calls that ..."."""

    RETURNED = "returned"
    RAISED = "raised"
    HUNG = "hung or crashed"
    WIDE = "gave more than 32 bits"
    TOO_WIDE = "gave more than 64 bits"
    TOO_LONG = f"gave more than {MAX_ITEMS:,} items"
    OVERFLOWED = "needed more than 32 bits on the way"
    UNFIT = "gave a value of no supported type"


class Call(NamedTuple):
    """One call. It has outputs, in plain Python values, only if it RETURNED, OVERFLOWED or was WIDE."""

    arguments: Arguments
    ending: Ending
    result: Any = None
    is_tuple: bool = False  # whether the result, now a list, was returned as a tuple
    after: list[Any] | None = None  # the list arguments' final contents, if any changed
    seconds: float = 0.0
    detail: str = ""

    @property
    def outcome(self) -> Hashable:
        """The result; where there is none, whether any list changed."""
        return self.after is not None if self.result is None else key_of([self.result])


class Caller:
    """A call hangs if it takes `limit` seconds of processor time, which starts at `timeout` and may be lowered.

    With `bits`, the integers that it gives wrap at that width. With `in_words`, it is watched for overflow.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        parameters: Sequence[Parameter],
        timeout: float,
        bits: int | None = None,
        in_words: bool = False,
    ) -> None:
        self.function, self.parameters, self.bits, self.in_words = function, parameters, bits, in_words
        self.timeout, self.limit = timeout, timeout
        self.spent = 0.0  # processor seconds in all calls
        self._warm_up: list[Arguments] = []  # a call that is known to return: a child's first may import or compile
        self._child: Any = None
        self._imported = False  # in the child: whether the call in progress has imported a module

    def call(self, arguments: Arguments) -> Call:
        """The outcome of one input."""
        if self._child is None:
            self._start()
        try:
            self._pipe.send((arguments, self.limit))
            call: Call = self._pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            call = Call(arguments, Ending.HUNG, seconds=self.limit)
        if call.ending is Ending.RETURNED and not self._warm_up:
            self._warm_up = [arguments]
        self.spent += call.seconds
        return call

    def close(self) -> None:
        """End the child."""
        if self._child is not None:
            self._child.kill()
            self._child.join()
            self._pipe.close()
            self._child = None

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")  # so that a lambda or a notebook's function needs no pickling
        self._pipe, theirs = context.Pipe()
        self._child = context.Process(target=self._serve, args=(theirs,))
        # OpenMP keeps a pool of workers for each thread that has used it, and a child would wait for ever on the pool
        # of the thread that forked it. A new thread has none.
        starter = threading.Thread(target=contextvars.copy_context().run, args=(self._child.start,))
        starter.start()
        starter.join()
        theirs.close()

    def _serve(self, pipe: Connection) -> None:
        self._pipe.close()
        gc.freeze()  # a collection would copy the parent's whole heap, and be charged to some call
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # idle workers spin, and their time would be charged to the call
        sys.addaudithook(self._allow_imports)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGPROF, signal.SIGALRM):  # the system's own handler ends even a loop in C
            signal.signal(number, signal.SIG_DFL)
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere), suppress(EOFError):
            for arguments in self._warm_up:
                self._timed(arguments, self.timeout)
            while True:
                pipe.send(self._timed(*pipe.recv()))

    def _allow_imports(self, event: str, _: tuple[Any, ...]) -> None:
        if event == "import" and not self._imported and signal.getitimer(signal.ITIMER_PROF)[0]:
            self._imported = True
            _set_timers(max(self.timeout, IMPORT_SECONDS), max(self.timeout, IMPORT_SECONDS))

    def _timed(self, arguments: Arguments, limit: float) -> Call:
        self._imported = False
        _set_timers(limit, max(self.timeout, WAITING_FACTOR * limit))
        started = time.thread_time()
        call = self._call(arguments)
        call = call._replace(seconds=0.0 if self._imported else time.thread_time() - started)
        if call.ending is Ending.RETURNED and self.in_words:
            signal.setitimer(signal.ITIMER_PROF, self.timeout)
            if overflows(self.function, self._built(arguments)):
                call = call._replace(ending=Ending.OVERFLOWED)
        _set_timers(0, 0)
        return call

    def _built(self, arguments: Arguments) -> list[Any]:
        return [parameter.build(value) for parameter, value in zip(self.parameters, arguments, strict=True)]

    def _call(self, arguments: Arguments) -> Call:
        given = self._built(arguments)
        try:
            returned = self.function(*given)
            result = None if returned is None else _plain(returned, self.bits)
            lists = [at for at, parameter in enumerate(self.parameters) if parameter.column.depth]
            is_changed = not isinstance(result, list) and lists and given != self._built(arguments)
            after = [_plain(given[at], self.bits) for at in lists] if is_changed else None
        except _UnfitError as unfit:
            return Call(arguments, unfit.args[0], detail=unfit.args[1])
        except BaseException as error:  # noqa: BLE001 - sys.exit too
            return Call(arguments, Ending.RAISED, detail=describe_error(error))
        numbers = [0, *(number for number in leaves([result, after]) if isinstance(number, int | float | Decimal))]
        if self.bits is None and not (
            all(map(_is_finite, numbers)) and SMALLEST <= min(numbers) <= max(numbers) <= LARGEST
        ):
            return Call(arguments, Ending.TOO_WIDE)
        is_wide = self.in_words and not INT_MIN <= min(numbers) <= max(numbers) <= MASK
        return Call(arguments, Ending.WIDE if is_wide else Ending.RETURNED, result, isinstance(returned, tuple), after)


class _UnfitError(Exception):
    """With the ending, and a detail."""


def _set_timers(processor_seconds: float, real_seconds: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, real_seconds)
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)


def _is_finite(number: Any) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def _plain(value: Any, bits: int | None) -> Any:
    """A value in the standard library's types, which any process can unpickle. A set is a sorted list."""
    value = value if type(value) is int else plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value) if bits is None else value & (1 << bits) - 1
    if isinstance(value, str) and len(value) > MAX_ITEMS:
        raise _UnfitError(Ending.TOO_LONG, "")
    if isinstance(value, bool | str | Decimal | date):
        return value
    if isinstance(value, Real):
        return float(value)
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise _UnfitError(Ending.UNFIT, "None inside a list" if value is None else f"a {type(value).__name__}")
    items = [_plain(item, bits) for item in islice(value, MAX_ITEMS + 1)]
    if len(items) > MAX_ITEMS:
        raise _UnfitError(Ending.TOO_LONG, "")
    return sorted(items) if isinstance(value, Set) else items
