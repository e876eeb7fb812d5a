"""The exact machine with devices attached."""

from collections.abc import Sequence
from typing import Any

from tensor_computer.discrete import interpreter
from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.interpreter import Stop
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.devices import peripheral_register
from tensor_computer.isa.disassembler import format_instruction
from tensor_computer.isa.faults import DeviceError, Fault, MachineFaultError
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES, wrap


class Computer(Machine):
    """A Machine whose programs also reach devices: `Computer(program, devices=[Console(), Screen()]).run()`."""

    def __init__(self, program: Program, arguments: Sequence[Any] = (), devices: Sequence[Device] = ()) -> None:
        self.devices = tuple(devices)
        super().__init__(program, arguments)

    def reset(self, arguments: Sequence[Any] = ()) -> None:
        """Start afresh on these arguments, and reset every device."""
        super().reset(arguments)
        self.bus = Bus(self.core, self.layout)
        self._detail = ""
        for device in self.devices:
            device.attach(self.bus)

    def advance(self, steps: int | None = 1, *, skip_faults: bool = False) -> bool:
        """Execute at most `steps` instructions, and say whether the program has halted."""
        try:
            halted = super().advance(steps, skip_faults=skip_faults)
            if halted:
                for device in self.devices:
                    device.halt()
            return halted
        finally:
            for device in self.devices:
                device.pause()

    def _execute(self, budget: int) -> int:
        stop = interpreter.run(self.core, budget)
        self._detail = ""
        if stop != Stop.DEVICE:
            return stop
        try:
            self._serve()
        except DeviceError as error:
            self.status["fault"], self._detail = error.fault, error.detail
            return Stop.FAULT
        self.status["pc"] += 1
        self.status["steps"] += 1
        return Stop.HALT if self.pc == len(self.program.code) else Stop.BUDGET

    def _serve(self) -> None:
        op, d, a, b, _ = self.program.code[self.pc]
        a, b = self.core.registers.item(a), self.core.registers.item(b)
        if op == Op.IO_READ and peripheral_register(a) in self.bus.readers:
            self.core.registers[d] = wrap(self.bus.load(peripheral_register(a), WORD_BYTES))
        elif op == Op.IO_WRITE and peripheral_register(b) in self.bus.writers:
            self.bus.store(peripheral_register(b), WORD_BYTES, a)
        else:
            raise DeviceError(Fault.NO_DEVICE)

    def _fault(self, fault: Fault) -> MachineFaultError:
        if not self._detail:
            return super()._fault(fault)
        return MachineFaultError(fault, self.pc, f"{self._detail}, in {format_instruction(self.program.code[self.pc])}")
