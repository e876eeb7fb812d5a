"""A computer that stops at breakpoints and watchpoints, and keeps a trace and a profile, all in compiled code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.bus import Device, Plain
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.hierarchy import Hierarchy, Route, resume
from tensor_computer.discrete.interpreter import Core, Stop, entry_point
from tensor_computer.isa.opcodes import SP, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError
from train_harness.kernel import inlined, kernel

TRACE_LENGTH = 2**16
COSTS = np.dtype([(name, "i8") for name in ("steps", "cache_misses", "tlb_misses")], align=True)
EXECUTED = np.dtype([(name, "i8") for name in ("pc", "value")], align=True)  # and its Rd afterwards
WATCH = np.dtype([(name, "i8") for name in ("is_register", "index", "old", "new")], align=True)
# `pc` is the instruction last begun. A run also pauses at `return_pc` once SP is no higher than `return_sp`.
POSITION = np.dtype([(name, "i8") for name in ("pc", "return_pc", "return_sp", "paused")], align=True)


class _Probe(NamedTuple):
    breakpoints: NDArray[np.bool_]  # by PC
    watches: NDArray[Any]  # WATCH records
    profile: NDArray[Any]  # COSTS records, by PC
    totals: NDArray[Any]  # one COSTS record: what the profile has accounted for
    trace: NDArray[Any]  # a ring of EXECUTED records
    position: NDArray[Any]  # one POSITION record


class _PausedError(Exception):
    pass


class Debugger(Computer):
    """`breakpoints` has a flag for each PC. They and the watchpoints outlast a reset."""

    def __init__(self, program: Program, arguments: Sequence[Any] = (), devices: Sequence[Device] = ()) -> None:
        self.breakpoints = np.zeros(len(program.code) + 1, np.bool_)
        self.watched: dict[str, tuple[bool, int]] = {}
        self.interrupted = False  # a signal handler may set this to pause between two instructions
        super().__init__(program, arguments, devices)

    def reset(self, arguments: Sequence[Any] = ()) -> None:
        """Start afresh, with an empty trace and profile."""
        super().reset(arguments)
        self._hierarchy = self._hierarchy or Hierarchy(self.core)
        self._route = self._hierarchy.route
        self.profile, trace = np.zeros(len(self.program.code), COSTS), np.zeros(TRACE_LENGTH, EXECUTED)
        position = np.array([(0, -1, 0, False)], POSITION)
        self._probe = _Probe(self.breakpoints, np.zeros(0, WATCH), self.profile, np.zeros(1, COSTS), trace, position)

    def watch_register(self, name: str, register: int) -> None:
        """Pause whenever a register changes."""
        self.watched[name] = True, register

    def watch_word(self, name: str, address: int) -> None:
        """Pause whenever the word that is now at an address changes, whether the processor or a device changes it."""
        memory, offset = self.bus.decode(self.physical(address), WORD_BYTES)
        if address % WORD_BYTES or not isinstance(memory, Plain):
            raise UserError("A watchpoint takes an aligned word that is neither on the disk nor in GPU memory.")
        self.watched[name] = False, (memory.place + offset) // WORD_BYTES

    def proceed(self, steps: int | None = None) -> dict[str, tuple[int, int]]:
        """Run until a breakpoint, a watchpoint, the end or `steps`. Gives the watched values that changed, and how."""
        watches = np.array([(*place, 0, 0) for place in self.watched.values()], WATCH)
        watches["old"] = watches["new"] = [_value(self.core, *place) for place in self.watched.values()]
        self._probe, self.interrupted = self._probe._replace(watches=watches), False
        try:
            self.advance(steps)
            self._loop(0)  # a device may have completed the last instruction
        except _PausedError:
            pass
        finally:
            self._probe.position["return_pc"] = -1
        values = zip(self.watched, watches[["old", "new"]].tolist(), strict=True)
        return {name: (old, new) for name, (old, new) in values if old != new}

    def step_over(self) -> dict[str, tuple[int, int]]:
        """Execute one instruction, or a whole call."""
        if self.halted or self.program.code[self.pc].op != Op.CALL:
            return self.proceed(1)
        self._probe.position[["return_pc", "return_sp"]] = self.pc + 1, self.registers[SP]
        return self.proceed()

    @property
    def halted(self) -> bool:
        """Whether the program has ended."""
        return self.pc == len(self.program.code)

    def trace(self, count: int) -> list[tuple[int, ...]]:
        """The latest instructions: for each its step, its PC, and the value of its Rd afterwards."""
        steps = range(max(0, self.steps - min(count, TRACE_LENGTH)), self.steps)
        return [(step + 1, *self._probe.trace[step % TRACE_LENGTH].tolist()) for step in steps]

    def _loop(self, budget: int) -> int:
        arguments = self.core, self._route, self._probe, 0 if self.interrupted else budget
        stop = entry_point(_run, *arguments)(*arguments)
        if (self._probe.position["paused"].item() or self.interrupted) and not self.halted:
            raise _PausedError
        return stop


@inlined
def _value(core: Core, is_register: int, index: int) -> int:
    return core.registers[index] if is_register else core.words[index]


@inlined
def _observe(core: Core, route: Route, probe: _Probe) -> bool:
    """Account for the instruction that has just completed, and say whether to pause after it."""
    status, position, totals = core.status[0], probe.position[0], probe.totals[0]
    costs, executed = probe.profile[position.pc], probe.trace[totals.steps % TRACE_LENGTH]
    cache_misses, tlb_misses = route.cache.counts[0].misses, route.paging.unit[0].misses
    costs.steps += 1
    costs.cache_misses += cache_misses - totals.cache_misses
    costs.tlb_misses += tlb_misses - totals.tlb_misses
    totals.steps, totals.cache_misses, totals.tlb_misses = status.steps, cache_misses, tlb_misses
    executed.pc, executed.value = position.pc, core.registers[core.code[position.pc].d]
    returned = status.pc == position.return_pc and core.registers[SP] <= position.return_sp
    pause = probe.breakpoints[status.pc] or returned
    for index in range(len(probe.watches)):
        watch = probe.watches[index]
        watch.new = _value(core, watch.is_register, watch.index)
        pause |= watch.new != watch.old
    return pause


@kernel
def _run(core: Core, route: Route, probe: _Probe, budget: int) -> int:
    status, position = core.status[0], probe.position[0]
    last = status.steps + budget
    while True:
        position.paused = status.steps != probe.totals[0].steps and _observe(core, route, probe)
        if status.pc == len(core.code):
            return Stop.HALT.value
        if position.paused or status.steps == last:
            return Stop.BUDGET.value
        position.pc = status.pc
        stop = resume(core, route, 1)
        if stop == Stop.FAULT or stop == Stop.DEVICE:
            return stop
