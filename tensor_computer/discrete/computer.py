"""The exact machine with devices attached."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.interpreter import Stop
from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.device_checks import check_distinct
from tensor_computer.isa.devices import peripheral_register
from tensor_computer.isa.faults import DeviceError, Fault
from tensor_computer.isa.opcodes import LOADS, STORES, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import MASK, WORD_BYTES, access_size, loaded

if TYPE_CHECKING:
    from tensor_computer.discrete.hierarchy import Hierarchy

ACCESSES = frozenset((*LOADS, *STORES))


class Computer(Machine):
    """A Machine whose programs also reach devices: `Computer(program, devices=[Console(), Screen()]).run()`.

    The instruction loop stops at an access that it cannot place, or at a device's instruction. That is served here.
    """

    def __init__(self, program: Program, arguments: Sequence[Any] = (), devices: Sequence[Device] = ()) -> None:
        self.devices = tuple(devices)
        check_distinct(self.devices)
        self._window_sizes = [device.window_bytes for device in self.devices if device.window_bytes]
        super().__init__(program, arguments)

    def reset(self, arguments: Sequence[Any] = ()) -> None:
        """Start afresh on these arguments, and reset every device."""
        super().reset(arguments)
        self.bus = Bus(self.core, self.layout, self.program, self.devices)
        self._refusal = ""
        for device in self.devices:
            device.attach(self.bus)
        for device in self.devices:
            device.connect(self.bus)
        self._hierarchy: Hierarchy | None = None
        if self.bus.stages:
            from tensor_computer.discrete import hierarchy

            self._hierarchy = hierarchy.Hierarchy(self.core, **self.bus.stages)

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

    def physical(self, address: int) -> int:
        """What a program's address translates to. Changes nothing, and raises DeviceError if its page is absent."""
        return self._hierarchy.physical(address) if self._hierarchy else address

    @property
    def counters(self) -> dict[str, int]:
        """What the devices have counted since the last reset."""
        return {name: count for device in self.devices for name, count in device.counters.items()}

    def _loop(self, budget: int) -> int:
        return self._hierarchy.run(budget) if self._hierarchy else super()._execute(budget)

    def _execute(self, budget: int) -> int:
        stop = self._loop(budget)
        self._refusal = ""
        if stop == Stop.HALT or stop == Stop.BUDGET:
            return stop
        status = self.status
        op, d, a, b, _ = self.program.code[self.pc]
        try:
            if stop == Stop.DEVICE:
                self._serve_instruction(op, d, self.core.registers.item(a), self.core.registers.item(b))
            elif op in ACCESSES and int(status["fault"]) == Fault.BAD_ADDRESS:
                self._serve_access(op, d, self.physical(int(status["address"])))
            else:
                return stop
        except DeviceError as error:
            status["fault"], self._refusal = error.fault, error.detail
            return Stop.FAULT
        if self._hierarchy:
            self._hierarchy.retire()
        self._move_on()
        return Stop.HALT if self.pc == len(self.program.code) else Stop.BUDGET

    def _serve_instruction(self, op: Op, d: int, a: int, b: int) -> None:
        if op == Op.IO_READ and peripheral_register(a & MASK) in self.bus.readers:
            self._serve_access(Op.RAM_LOAD, d, peripheral_register(a))
        elif op == Op.IO_WRITE and peripheral_register(b & MASK) in self.bus.writers:
            self.bus.store(peripheral_register(b), WORD_BYTES, a)
        elif op in self.bus.instructions:
            self.bus.instructions[op](a & MASK, b)
        else:
            raise DeviceError(Fault.NO_DEVICE)

    def _serve_access(self, op: Op, d: int, address: int) -> None:
        if op in LOADS:
            self.core.registers[d] = loaded(op, self.bus.load(address, access_size(op)))
        else:
            self.bus.store(address, access_size(op), self.core.registers.item(d))

    def _detail(self, fault: Fault) -> str:
        return self._refusal or super()._detail(fault)
