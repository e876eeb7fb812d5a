"""Watching a reference program run.

A step shows what a probe on the machine's ports would: the place, the registers, the word written, and the address on
the bus. It holds no opcode, operand, constant or condition, so whatever a clone knows of those it has learned.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.calling import CALLEE_SAVED, Signature
from tensor_computer.isa.faults import MachineFaultError
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, LOADS, REGISTERS, SP, STORES, WRITES_D, Op
from tensor_computer.isa.program import Program
from tensor_computer.tasks.task import Case

Site: TypeAlias = tuple[int, ...]  # the places of the calls in progress within the routine, and then the PC

LONGEST_TRACE = 20_000  # steps; a case that takes more is not used
DEEPEST = 64  # of a routine's calls to itself; deeper ones are not watched
UNSET = -1
END: Site = ()


class CannotCloneError(Exception):
    """The traces show something that no program can do. The message says what."""


class Event(Enum):
    """What a step does, as far as a probe can tell."""

    INTERNAL = auto()  # it writes at most a register
    LOAD = auto()
    STORE = auto()
    CALL = auto()  # of a routine that a program can call. Any other is watched as part of its caller.
    FINISH = auto()


@dataclass
class Step:
    """One instruction, or the arrival of one argument."""

    site: Site
    event: Event
    arguments: tuple[int, ...]  # the argument registers when the routine was entered
    registers: tuple[int, ...]  # before the step
    writers: tuple[int, ...]  # for each register, the number of the step that wrote it, or UNSET
    value: int = 0  # written to a register or to memory
    address: int = 0
    callee: str = ""
    following: Site = END


class Routines(NamedTuple):
    """Where the reference's routine begins, and by their places those that a program can call too."""

    entry: int
    signature: Signature
    known: Mapping[int, str]


class Recorder:
    """Collects the steps of many runs. A call of the routine to itself is a run of its own."""

    def __init__(self, program: Program, routines: Routines) -> None:
        self.program, self.routines = program, routines
        self.steps: list[Step] = []
        self.layout = program.layout()

    def watch(self, case: Case) -> bool:
        """Record a case, and say whether that could be done: one that faults or takes too long is left out."""
        machine = Machine(self.program, case.arguments)
        try:
            if not machine.advance(LONGEST_TRACE):
                return False
        except MachineFaultError:
            return False
        machine.reset(case.arguments)
        while machine.pc != self.routines.entry:
            machine.advance()
        self._activation(machine)
        return True

    def _activation(self, machine: Machine, depth: int = 0) -> None:
        arguments = tuple(machine.registers[: self.routines.signature.registers].tolist())
        writers, last = [UNSET] * REGISTERS, None
        calls: list[tuple[int, list[int]]] = []  # each one's place, and the caller's writers

        def begin(place: int, event: Event) -> Step:
            nonlocal last
            site = (*(at for at, _ in calls), place)
            step = Step(site, event, arguments, tuple(machine.registers.tolist()), tuple(writers))
            if last is not None:
                last.following = site
            self.steps.append(last := step)
            return step

        for register, value in enumerate(arguments):
            begin(register - len(arguments), Event.INTERNAL).value = value
            writers[register] = len(self.steps) - 1
        while True:
            pc, number = machine.pc, len(self.steps)
            op, d, a, b, imm = self.program.code[pc]
            if op == Op.HALT or (op == Op.RET and not calls):
                begin(pc, Event.FINISH)
                machine.advance()
                return
            step = begin(pc, Event.LOAD if op in LOADS else Event.STORE if op in STORES else Event.INTERNAL)
            step.address = sum(imm if r == IMMEDIATE else step.registers[r] for r in (a, b) if r != ABSENT)
            machine.advance()
            step.value = int(machine.registers[d])
            if op == Op.CALL and machine.pc in self.routines.known:
                step.event, step.callee = Event.CALL, self.routines.known[machine.pc]
                self._pass_over(machine, step, depth)
                step.value, writers = int(machine.registers[0]), _after_call(writers, number)
            elif op == Op.CALL:
                if any(at == pc for at, _ in calls):
                    raise CannotCloneError("the reference recurs, and this routine cannot do the same")
                calls.append((pc, list(writers)))
            elif op == Op.RET:
                writers = _after_call(calls.pop()[1], writers[0])
            elif op in WRITES_D and d != SP:
                writers[d] = UNSET if op == Op.POP else number

    def _pass_over(self, machine: Machine, call: Step, depth: int) -> None:
        if machine.pc == self.routines.entry and depth < DEEPEST:
            self._activation(machine, depth + 1)
        while machine.pc != call.site[-1] + 1 or machine.registers[SP] != call.registers[SP]:
            machine.advance()


def _after_call(writers: list[int], of_result: int) -> list[int]:
    return [of_result, *(writers[r] if r in CALLEE_SAVED else UNSET for r in range(1, REGISTERS))]
