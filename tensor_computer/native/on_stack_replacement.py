"""Finishing a Computer's run as host code, on its own RAM and with its own ports."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from tensor_computer.isa.comparisons import SETS_FLAGS
from tensor_computer.isa.device_names import PORTS
from tensor_computer.isa.devices import Port, peripheral_register
from tensor_computer.isa.faults import DeviceError, Fault, MachineFaultError
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import REGISTERS, SP, Op
from tensor_computer.isa.semantics import CLEAR_EXACT, WORD_BYTES, unsigned
from tensor_computer.native.devices import SOME_PORT, devices_used, refuse_devices
from tensor_computer.native.routines import Plan, data_words

if TYPE_CHECKING:
    from tensor_computer.discrete.computer import Computer

SERVED_PORTS = [port for port in Port if port != Port.TIMER]  # the timer counts instructions, and host code does not
OFFERED = (*(PORTS[port] for port in SERVED_PORTS), SOME_PORT)

# The interpreter takes about as long over this many steps as LLVM takes to start, and to compile one instruction.
STEPS_TO_START, STEPS_PER_INSTRUCTION = 50_000_000, 200_000
STEPS_TO_FIND_A_PLACE = 1000


def run_natively(computer: "Computer") -> int:
    """Run a computer that has just been reset, and give R0."""
    plan = Plan(computer.program, [0])
    refuse_devices(devices_used(plan), OFFERED, "native code")
    return _finish(computer, plan)


def run_quickly(computer: "Computer") -> int:
    """Interpret for about as long as compiling would take, then go on as host code if that is safe. Gives R0."""
    code = computer.program.code
    if not computer.advance(STEPS_TO_START + STEPS_PER_INSTRUCTION * len(code)) and not _may_use_devices(computer):
        for _ in range(STEPS_TO_FIND_A_PLACE):
            if code[computer.pc].op in SETS_FLAGS:  # so the flags need not be carried over
                return _finish(computer, Plan(computer.program, [computer.pc, *_return_sites(computer)]))
            if computer.advance(1):
                break
    return computer.run().result


def _may_use_devices(computer: "Computer") -> bool:
    """Whether an instruction, or any number in the program, could lead to a device that host code lacks."""
    program, bus = computer.program, computer.bus
    used = devices_used(Plan(program, [0]))
    numbers = np.concatenate([[unsigned(line.imm) for line in program.code], np.unique(data_words(program))])
    places = [region for region, _ in bus.memories if region not in computer.layout.regions]
    places += [Region(address, WORD_BYTES) for address in (*bus.readers, *bus.writers)]
    named = any(((start <= numbers) & (numbers < start + size)).any() for start, size in places)
    return named or bool(bus.stages) or SOME_PORT in used or not set(used) <= set(OFFERED)


def _return_sites(computer: "Computer") -> list[int]:
    code, stack = computer.program.code, computer.layout.stack
    words = np.unique(computer.words(stack)[: max(0, computer.registers[SP] - stack.start) // WORD_BYTES])
    return [word for word in words[(words > 0) & (words < len(code))].tolist() if code[word - 1].op == Op.CALL]


def _finish(computer: "Computer", plan: Plan) -> int:
    from tensor_computer.native.backend import Loaded
    from tensor_computer.native.memory import LEFT, MAX_DEPTH, SLOT_BYTES, STATE_BYTES
    from tensor_computer.native.modules import resuming_module
    from tensor_computer.native.status import ADDRESS_SHIFT, CAUSE_SHIFT, error_of

    errors: list[BaseException] = []

    def port(_memory: int, number: int, writes: int, word: int) -> int:
        try:
            return _serve(computer, number, writes, word)
        except BaseException as error:  # noqa: BLE001 - nothing can be raised through host code, so it is raised after
            errors.append(error)
            return Fault.NO_DEVICE << ADDRESS_SHIFT

    module, origin = resuming_module(plan, len(computer.layout.arrays), "resume", "port")
    loaded, ram = Loaded(module, port=port), computer.core.bytes.ctypes.data
    state = np.zeros(STATE_BYTES // WORD_BYTES, np.int32)[:: SLOT_BYTES // WORD_BYTES]
    state[:REGISTERS], state[LEFT] = computer.registers, CLEAR_EXACT
    arrays = [each for start, size in computer.layout.arrays for each in (ram + start, start, size // WORD_BYTES)]
    try:
        with _ended_by_interrupt():
            status = loaded.functions["resume"](state.ctypes.data, ram + origin, MAX_DEPTH, *arrays)
    finally:
        for device in computer.devices:
            device.pause()
    if errors and isinstance(errors[0], DeviceError):
        raise MachineFaultError(errors[0].fault, status % (1 << CAUSE_SHIFT), errors[0].detail)
    if status != len(computer.program.code):
        raise errors[0] if errors else error_of(status, status >> ADDRESS_SHIFT, computer.program)
    computer.registers[0], computer.status["pc"] = state[0], status
    computer.advance()  # the devices learn of the halt
    return int(state[0])


def _serve(computer: "Computer", port: int, writes: int, word: int) -> int:
    bus, address = computer.bus, peripheral_register(port)
    if port not in SERVED_PORTS or address not in (bus.writers if writes else bus.readers):
        raise DeviceError(Fault.NO_DEVICE)
    if writes:
        bus.store(address, WORD_BYTES, word)
    return 0 if writes else unsigned(bus.load(address, WORD_BYTES))


@contextmanager
def _ended_by_interrupt() -> Iterator[None]:
    """Python cannot interrupt host code, so Ctrl-C ends the process, as it ends any compiled program."""
    is_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, signal.SIG_DFL) if is_main else None
    try:
        yield
    finally:
        if is_main:
            signal.signal(signal.SIGINT, before)
