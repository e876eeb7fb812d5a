"""Calling a user's function in a child process, so that a call which hangs or crashes costs only that call."""

import gc
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from enum import Enum
from multiprocessing.connection import Connection
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tensor_computer.isa.calling import Value
from tensor_computer.isa.semantics import INT_MIN, MASK, wrap
from tensor_computer.tasks.sampling.overflow import overflows
from tensor_computer.tasks.sampling.targets import describe_error
from tensor_computer.tasks.task import Case

Arguments: TypeAlias = tuple[Value, ...]

WAITING_FACTOR = 5  # a call may take this much more real time than processor time, so a busy machine changes little


class Ending(Enum):
    """How a call ended. The values complete "calls that ..."."""

    RETURNED = "returned"
    RAISED = "raised"
    HUNG = "hung or crashed"
    TOO_WIDE = "gave more than 32 bits"
    OVERFLOWED = "needed more than 32 bits on the way"
    UNFIT = "gave something other than integers"


class Call(NamedTuple):
    """One call. Its case has outputs only if it RETURNED or OVERFLOWED."""

    case: Case
    ending: Ending
    seconds: float = 0.0
    detail: str = ""


class Caller:
    """A call hangs if it takes `limit` seconds of processor time, which starts at `timeout` and may be lowered."""

    def __init__(self, function: Callable[..., Any], timeout: float) -> None:
        self.function, self.timeout, self.limit = function, timeout, timeout
        self.spent = 0.0  # processor seconds in all calls
        self._warm_up: list[Arguments] = []  # a call that is known to return: a child's first may import or compile
        self._child: Any = None

    def call(self, arguments: Arguments) -> Call:
        """The outcome of one input."""
        if self._child is None:
            self._start()
        try:
            self._pipe.send((arguments, self.limit))
            call: Call = self._pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            call = Call(Case(arguments, None, ()), Ending.HUNG, self.limit)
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
        self._child.start()
        theirs.close()

    def _serve(self, pipe: Connection) -> None:
        self._pipe.close()
        gc.freeze()  # a collection would copy the parent's whole heap, and be charged to some call
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGPROF, signal.SIGALRM):  # the system's own handler ends even a loop in C
            signal.signal(number, signal.SIG_DFL)
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere), suppress(EOFError):
            for arguments in self._warm_up:
                self._timed(arguments, self.timeout)
            while True:
                pipe.send(self._timed(*pipe.recv()))

    def _timed(self, arguments: Arguments, limit: float) -> Call:
        signal.setitimer(signal.ITIMER_REAL, max(self.timeout, WAITING_FACTOR * limit))
        signal.setitimer(signal.ITIMER_PROF, limit)
        started = time.thread_time()
        call = _call(self.function, arguments)
        call = call._replace(seconds=time.thread_time() - started)
        signal.setitimer(signal.ITIMER_PROF, self.timeout)
        if call.ending is Ending.RETURNED and overflows(self.function, arguments):
            call = call._replace(ending=Ending.OVERFLOWED)
        for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL):
            signal.setitimer(timer, 0)
        return call


def _call(function: Callable[..., Any], arguments: Arguments) -> Call:
    copies = [list(argument) if isinstance(argument, list) else argument for argument in arguments]
    blank = Case(arguments, None, ())
    try:
        result = function(*copies)
    except BaseException as error:  # noqa: BLE001 - sys.exit too
        return Call(blank, Ending.RAISED, detail=describe_error(error))
    arrays: list[Any] = [copy for copy in copies if isinstance(copy, list)]
    if isinstance(result, list | tuple) and len(arrays) == 1:
        arrays, result = [result], None
    if [*map(len, arrays)] != [*map(len, blank.inputs)]:
        return Call(blank, Ending.UNFIT, detail="an array of another length")
    words = [*[result] * (result is not None), *(element for array in arrays for element in array)]
    for word in words:
        if not (isinstance(word, Integral | np.bool_) or (isinstance(word, float) and word.is_integer())):
            return Call(blank, Ending.UNFIT, detail=f"a {type(word).__name__}")
    if any(not INT_MIN <= word <= MASK for word in words):
        return Call(blank, Ending.TOO_WIDE)
    finals = tuple([wrap(int(element)) for element in array] for array in arrays)
    return Call(Case(arguments, None if result is None else wrap(int(result)), finals), Ending.RETURNED)
