"""One program on many cases, in a compiled loop for each core and with no devices."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import ArrayLike, NDArray

from tensor_computer.discrete.interpreter import Core, Stop, access_fault, locate, loop, pack, retire
from tensor_computer.discrete.machine import STEPS_PER_CALL, load
from tensor_computer.isa.calling import Value, argument_words, is_array
from tensor_computer.isa.memory_map import SEGMENT, SEGMENT_BITS, next_start
from tensor_computer.isa.opcodes import SP
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, WORD_BYTES
from train_harness.errors import UserError
from train_harness.kernel import OPTIONS, inlined, kernel
from train_harness.threads import cores, in_parallel

inlined(next_start)

STEPS_ALONE = 500_000  # about a millisecond, after which a job is worth sharing among the cores


class Outcomes(NamedTuple):
    """What each case left, wherever it stopped."""

    results: NDArray[np.int64]
    words: NDArray[np.int32]  # the cells of every array, end to end
    steps: NDArray[np.int64]
    halted: NDArray[np.bool_]  # with no fault, and within its steps


class _Cases(NamedTuple):
    values: NDArray[np.int32]  # (cases, arguments): a word, or an array's length
    arrays: NDArray[np.bool_]  # (arguments,)
    offsets: NDArray[np.int64]  # of each case's first cell
    max_steps: NDArray[np.int64]
    start: int  # the address of the first array
    image: NDArray[np.uint8]  # the memory below it, as a run starts


class _Share:
    """The cases from `case` on, on a processor of their own."""

    def __init__(self, core: Core, cases: _Cases, outcomes: Outcomes, case: int) -> None:
        self.core, self.cases, self.outcomes, self.case = core, cases, outcomes, case
        self._written, self._resuming = np.zeros(len(core.bytes) // SEGMENT + 1, np.int64), False

    def advance(self, steps: int = STEPS_PER_CALL) -> None:
        """Run for a while, so that Python can see Ctrl-C."""
        work = self.core, self._written, self.cases, self.outcomes
        self.case, self._resuming = _run(*work, self.case, self._resuming, steps)


class Batch:
    """Cases, packed once for any number of programs. Each is a list of arguments whose values are known to be words."""

    def __init__(self, arguments: Sequence[Sequence[Value]]) -> None:
        self._example = arguments[0] if len(arguments) else ()
        kinds = [is_array(value) for value in self._example]
        self._arrays = np.array(kinds, np.bool_)
        self._values = np.zeros((len(arguments), len(kinds)), np.int32)
        arrays: list[Any] = []
        try:
            for index, (kind, column) in enumerate(zip(kinds, zip(*arguments, strict=True), strict=True)):
                self._values[:, index] = np.fromiter(map(len, column) if kind else column, np.int64)
                if kind:
                    arrays.append(column)
        except (TypeError, ValueError):
            raise UserError("The cases differ in their number of arguments, or in which are arrays.") from None
        self.offsets = np.append(0, self._values[:, self._arrays].sum(axis=1).cumsum())
        cells = chain.from_iterable(chain.from_iterable(zip(*arrays, strict=True)))
        self._words = np.fromiter(cells, np.int64, self.offsets[-1]).astype(np.int32)

    def __len__(self) -> int:
        return len(self._values)

    def run(self, program: Program, max_steps: ArrayLike, first: int = 0, last: int | None = None) -> Outcomes:
        """Run the cases `first:last`, each as a fresh Machine would. `max_steps` is one limit, or one per case."""
        first, last, _ = slice(first, last).indices(len(self))
        values, offsets = self._values[first:last], self.offsets[first : max(first, last) + 1]
        results, steps = np.zeros((2, len(values)), np.int64)
        outcomes = Outcomes(results, self._words[offsets[0] : offsets[-1]].copy(), steps, np.zeros(len(values), bool))
        if not len(values):
            return outcomes
        program.check_arguments(self._example)
        widest = program.layout(values[:, self._arrays].max(axis=0).tolist())
        argument_words(self._example, widest)  # refuses more than the registers hold
        core = load(pack(program.code), program.data, widest)
        start = program.layout([0]).arrays[0].start if widest.arrays else len(core.bytes)
        limits = np.maximum(0, np.broadcast_to(max_steps, len(self))[first:last], dtype=np.int64)
        cases = _Cases(values, self._arrays, offsets - offsets[0], limits, start, core.bytes[:start].copy())
        shares = [share := _Share(core, cases, outcomes, 0)]
        share.advance(STEPS_ALONE)
        if share.case + 1 < len(values):  # it is a long job, so the cores share the rest
            bounds = np.linspace(share.case + 1, len(values), cores() + 1).astype(int).tolist()
            share.cases = cases._replace(values=values[: bounds[1]])
            for begin, end in pairwise(bounds[1:]):
                own = load(core.code, program.data, widest)
                shares.append(_Share(own, cases._replace(values=values[:end]), outcomes, begin))
        while shares := [share for share in shares if share.case < len(share.cases.values)]:
            in_parallel([share.advance for share in shares])
        return outcomes

    def arrays(self, outcomes: Outcomes, case: int) -> tuple[list[int], ...]:
        """The final contents of one case's arrays, from a run that started at the first case."""
        ends = accumulate(self._values[case, self._arrays].tolist(), initial=self.offsets.item(case))
        return tuple(outcomes.words[start:end].tolist() for start, end in pairwise(ends))


# The route is an array: for each segment, the end of what a case has written there. Only that needs restoring.
@overload(locate, jit_options=OPTIONS, strict=False)
def _locate(route: Any, core: Any, address: Any, size: Any, writing: Any, on_stack: Any) -> Callable[..., int] | None:
    def noting(route: NDArray[np.int64], core: Core, address: int, size: int, writing: bool, on_stack: bool) -> int:
        fault = 0 if on_stack else access_fault(core, address, size)
        if writing and not fault:
            segment = np.uint64(address >> SEGMENT_BITS)
            route[segment] = max(route[segment], address + size)
        return -fault if fault else address

    return noting if isinstance(route, types.Array) else None


@overload(retire, jit_options=OPTIONS, strict=False)
def _retire(route: Any, core: Any) -> Callable[..., None] | None:
    return (lambda route, core: None) if isinstance(route, types.Array) else None


@inlined
def _begin(core: Core, written: NDArray[np.int64], cases: _Cases, words: NDArray[np.int32], case: int) -> None:
    for segment in range(len(written)):
        for address in range(segment * SEGMENT, min(written[segment], cases.start)):
            core.bytes[np.uint64(address)] = cases.image[np.uint64(address)]
        written[segment] = 0
        if segment * SEGMENT >= cases.start:
            core.ends[segment] = 0
    status = core.status[0]
    status.pc, status.steps, status.exact, status.carry = 0, 0, CLEAR_EXACT, CLEAR_CARRY
    core.registers[:] = 0
    core.registers[SP] = status.stack_start
    register, start = 0, cases.start
    for argument in range(len(cases.arrays)):
        value = cases.values[case, argument]
        if cases.arrays[argument]:
            end = start + WORD_BYTES * value
            core.ends[start // SEGMENT : end // SEGMENT + 1] = end
            core.registers[register] = start
            register, start = register + 1, next_start(end)
        core.registers[register] = value
        register += 1
    _move_arrays(core, cases, words, case, True)


@inlined
def _move_arrays(core: Core, cases: _Cases, words: NDArray[np.int32], case: int, inward: bool) -> None:
    start, offset = cases.start, cases.offsets[case]
    for argument in range(len(cases.arrays)):
        if cases.arrays[argument]:
            length = cases.values[case, argument]
            outside, inside = words[offset:], core.words[start // WORD_BYTES :]
            source, target = (outside, inside) if inward else (inside, outside)
            for cell in range(length):
                target[cell] = source[cell]
            start, offset = next_start(start + WORD_BYTES * length), offset + length


@kernel
def _run(
    core: Core, written: NDArray[np.int64], cases: _Cases, outcomes: Outcomes, first: int, resuming: bool, steps: int
) -> tuple[int, bool]:
    """Run cases from `first` for so many steps. Gives the next case, and whether it has begun."""
    status, left = core.status[0], steps
    for case in range(first, len(cases.values)):
        if case > first or not resuming:
            _begin(core, written, cases, outcomes.words, case)
        before = status.steps
        stop = loop(core, written, min(left, cases.max_steps[case] - before))
        if stop == Stop.BUDGET and status.steps < cases.max_steps[case]:
            return case, True
        left -= status.steps - before
        outcomes.results[case], outcomes.steps[case] = core.registers[0], status.steps
        outcomes.halted[case] = stop == Stop.HALT
        _move_arrays(core, cases, outcomes.words, case, False)
    return len(cases.values), False
