"""What programs really do on an input. Nothing is reported as a counterexample unless the exact machine agrees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.calling import ARGUMENT_REGISTERS, Signature, Value
from tensor_computer.isa.faults import Fault, MachineFaultError, StepLimitError
from tensor_computer.isa.memory_map import STACK_START
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES

LONGEST_CYCLE = 2000


class Behaviour(NamedTuple):
    """A run's result and arrays, or its fault, or the fact that it never halts."""

    result: int | None = None
    arrays: Sequence[list[int]] = ()
    fault: Fault = Fault.NONE
    endless: bool = False

    def __str__(self) -> str:
        if self.fault or self.endless:
            return "never halts" if self.endless else f"faults: {self.fault.cause}"
        parts = [] if self.result is None else [f"returns {self.result}"]
        parts += [f"leaves {array}" for array in self.arrays]
        return " and ".join(parts) or "halts"


def observe(program: Program, arguments: Sequence[Value], signature: Signature, steps: int) -> Behaviour | None:
    """What a program does, or None if that is not plain after so many steps, or it needs a device."""
    machine = Machine(program, arguments)
    try:
        result, arrays, _ = machine.run(steps)
    except MachineFaultError as error:
        return None if error.fault == Fault.NO_DEVICE else Behaviour(fault=error.fault)
    except StepLimitError:
        return Behaviour(endless=True) if _is_in_a_cycle(machine) else None
    return Behaviour(None if signature.result is None else result, arrays)


def expects_an_array(program: Program, steps: int) -> bool:
    """Whether a program that is given small numbers uses one as an address."""
    machine = Machine(program, [WORD_BYTES] * ARGUMENT_REGISTERS)
    try:
        machine.advance(steps)
    except MachineFaultError as error:
        return error.fault == Fault.BAD_ADDRESS and int(machine.status["address"]) < STACK_START
    return False


def _is_in_a_cycle(machine: Machine) -> bool:
    def processor() -> Any:
        return machine.pc, machine.registers.tobytes(), machine.flags

    def memory() -> list[bytes]:
        return [machine.core.bytes[region.start : region.end].tobytes() for region in machine.layout.regions]

    pc, before, contents = machine.pc, processor(), memory()
    try:
        for _ in range(LONGEST_CYCLE):
            if machine.advance():
                return False
            if machine.pc == pc and processor() == before:
                return memory() == contents
    except MachineFaultError:
        pass
    return False
