"""The instruction loop. All state lives in arrays, so a run can stop at any instruction and go on later.

The loop reaches memory through `locate` and ends each instruction with `retire`. Both are compiled for the type of a
`route`: None goes straight to memory and costs nothing, and hierarchy.py adds the route through paging, cache and bus.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from tensor_computer.discrete.words import semantics
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.memory_map import RAM_END, SEGMENT_BITS
from tensor_computer.isa.opcodes import IMMEDIATE, SP, Instruction, Op
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.kernel import OPTIONS, inlined, kernel

INSTRUCTION = np.dtype([("op", "u1"), ("d", "u1"), ("a", "u1"), ("b", "u1"), ("imm", "i4")], align=True)
STATUS = np.dtype(
    [(name, "i8") for name in ("pc", "exact", "carry", "steps", "fault", "address", "stack_start", "stack_end")],
    align=True,
)
WINDOW = np.dtype([(name, "i8") for name in ("start", "end", "place")], align=True)

_entry_points: dict[Callable[..., Any], Callable[..., Any]] = {}


class Stop(IntEnum):
    """Why `run` returned. After FAULT and DEVICE, the PC is at the instruction, which has changed nothing."""

    HALT = 0
    FAULT = 1
    BUDGET = 2
    DEVICE = 3


class Core(NamedTuple):
    """The processor and its RAM."""

    code: NDArray[Any]  # INSTRUCTION records
    registers: NDArray[np.int64]  # one for each value of a selector
    status: NDArray[Any]  # one STATUS record
    ends: NDArray[np.int64]  # for each segment of RAM, the address where its mapped bytes end
    windows: NDArray[Any]  # WINDOW records: devices' memory, and its place in `bytes`
    bytes: NDArray[np.uint8]  # RAM from address 0 and then the windows, in three views
    halves: NDArray[np.uint16]
    words: NDArray[np.int32]


def pack(code: Sequence[Instruction]) -> NDArray[Any]:
    """Instructions as the records that kernels read."""
    return np.array(list(code), INSTRUCTION)


def entry_point(function: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel that only ever takes these types, without Numba's look at them, which costs more than a short run."""
    if function not in _entry_points:
        _entry_points[function] = function.compile(tuple(map(typeof, arguments)))
    return _entry_points[function]


@inlined
def access_fault(core: Core, address: int, size: int) -> int:
    """What is wrong with reading or writing at an address in RAM, if anything."""
    if address >= RAM_END or address + size > core.ends[np.uint64(address >> SEGMENT_BITS)]:
        return Fault.BAD_ADDRESS.value
    return Fault.UNALIGNED_ADDRESS.value if address & (size - 1) else Fault.NONE.value


@inlined
def place_of(core: Core, address: int, size: int) -> int:
    """Where a physical address lies in `core.bytes`, or a Fault negated."""
    fault = access_fault(core, address, size)
    if fault == Fault.BAD_ADDRESS:
        for index in range(len(core.windows)):
            window = core.windows[index]
            if window.start <= address and address + size <= window.end:
                return -Fault.UNALIGNED_ADDRESS.value if address & (size - 1) else window.place + address - window.start
    return -fault if fault else address


@inlined
def stack_fault(status: Any, address: int) -> int:
    """What is wrong with pushing to an address or popping from it, if anything."""
    if address >= status.stack_end:
        return Fault.STACK_OVERFLOW.value
    if address < status.stack_start:
        return Fault.STACK_UNDERFLOW.value
    return Fault.UNALIGNED_ADDRESS.value if address & (WORD_BYTES - 1) else Fault.NONE.value


@inlined
def read(core: Core, address: int, size: int) -> Any:
    """A value whose low `size` bytes are those at a place in `core.bytes`."""
    if size == WORD_BYTES:
        return np.int64(core.words[np.uint64(address >> 2)])
    return np.int64(core.bytes[np.uint64(address)]) if size == 1 else np.int64(core.halves[np.uint64(address >> 1)])


@inlined
def write(core: Core, address: int, size: int, value: Any) -> None:
    """Store the low `size` bytes of a value at a place in `core.bytes`."""
    if size == WORD_BYTES:
        core.words[np.uint64(address >> 2)] = value
    elif size == 1:
        core.bytes[np.uint64(address)] = value
    else:
        core.halves[np.uint64(address >> 1)] = value


def locate(route: Any, core: Core, address: int, size: int, writing: bool, on_stack: bool) -> int:
    """Where an address lies in `core.bytes`, or a Fault negated. The stack's bounds have been checked."""
    raise NotImplementedError


def retire(route: Any, core: Core) -> None:
    """Account for an instruction that has completed."""
    raise NotImplementedError


@overload(locate, jit_options=OPTIONS, strict=False)
def _locate(route: Any, core: Any, address: Any, size: Any, writing: Any, on_stack: Any) -> Callable[..., int] | None:
    def straight(route: None, core: Core, address: int, size: int, writing: bool, on_stack: bool) -> int:
        return address if on_stack else place_of(core, address, size)

    return straight if route is types.none else None


@overload(retire, jit_options=OPTIONS, strict=False)
def _retire(route: Any, core: Any) -> Callable[..., None] | None:
    return (lambda route, core: None) if route is types.none else None


# Each of these executes one kind of instruction, and gives the next PC or a Fault negated.


@inlined
def _refuse(core: Core, outcome: int, address: int) -> int:
    core.status[0].address = address
    return outcome


@inlined
def _jump(core: Core, word: int) -> int:
    target = semantics.unsigned(word)
    return target if target <= len(core.code) else _refuse(core, -Fault.BAD_JUMP.value, target)


@inlined
def _load(core: Core, route: Any, op: int, d: int, address: int, following: int) -> int:
    place = locate(route, core, address, semantics.access_size(op), False, False)
    if place < 0:
        return _refuse(core, place, address)
    core.registers[d] = semantics.loaded(op, read(core, place, semantics.access_size(op)))
    return following


@inlined
def _store(core: Core, route: Any, op: int, d: int, address: int, following: int) -> int:
    place = locate(route, core, address, semantics.access_size(op), True, False)
    if place < 0:
        return _refuse(core, place, address)
    write(core, place, semantics.access_size(op), core.registers[d])
    return following


@inlined
def _stack_slot(core: Core, route: Any, address: int, writing: bool) -> int:
    fault = stack_fault(core.status[0], address)
    place = -fault if fault else locate(route, core, semantics.unsigned(address), WORD_BYTES, writing, True)
    return place if place >= 0 else _refuse(core, place, address)


@inlined
def _push(core: Core, route: Any, value: int, following: int) -> int:
    address = core.registers[SP]
    place = _stack_slot(core, route, address, True)
    if place < 0:
        return place
    if following >= 0:
        write(core, place, WORD_BYTES, value)
        core.registers[SP] = address + WORD_BYTES
    return following


@inlined
def _pop(core: Core, route: Any, op: int, d: int, following: int) -> int:
    address = core.registers[SP] - WORD_BYTES
    place = _stack_slot(core, route, address, False)
    if place < 0:
        return place
    value = read(core, place, WORD_BYTES)
    following = _jump(core, value) if op == Op.RET else following
    if following >= 0:
        core.registers[SP] = address
    if op == Op.POP:
        core.registers[d] = value
    return following


@inlined
def _step(op: int, core: Core, route: Any, d: int, a: int, b: int, following: int, exact: int, carry: int) -> Any:
    """The next PC or a Fault negated, then the flags."""
    if semantics.jumps(op):
        following = _jump(core, a) if semantics.taken(op, exact, carry) else following
    elif op == Op.RAM_LOAD or Op.LOAD8 <= op <= Op.LOAD16U:
        following = _load(core, route, op, d, semantics.unsigned(a + b), following)
    elif op == Op.RAM_STORE or op == Op.STORE8 or op == Op.STORE16:
        following = _store(core, route, op, d, semantics.unsigned(a + b), following)
    elif op == Op.PUSH:
        following = _push(core, route, a, following)
    elif op == Op.CALL:
        following = _push(core, route, following, _jump(core, a))
    elif op == Op.POP or op == Op.RET:
        following = _pop(core, route, op, d, following)
    elif op == Op.HALT:
        following = len(core.code)
    elif Op.GPU_CMD <= op <= Op.IO_WRITE:
        following = -Fault.NO_DEVICE.value
    elif op == Op.CMP:
        _, exact, carry = semantics.execute(op, a, b, exact, carry)
    elif semantics.divides(op) and b == 0:
        following = -Fault.DIVISION_BY_ZERO.value
    elif op != Op.NOP:
        core.registers[d], exact, carry = semantics.execute(op, a, b, exact, carry)
    return following, exact, carry


@intrinsic
def _dispatch(typing: Any, op: Any, arguments: Any) -> Any:
    """`_step(op, *arguments)` as a jump table whose every case is `_step` folded for one opcode, like C's `switch`."""
    function = typing.resolve_value_type(_step)
    signature = function.get_call_type(typing, (types.int64, *arguments), {})

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        step, rest = context.get_function(function, signature), cgutils.unpack_tuple(builder, values[1])
        result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))

        done, invalid = builder.append_basic_block(), builder.append_basic_block()
        table = builder.switch(values[0], invalid)
        for op in Op:
            case = builder.append_basic_block()
            table.add_case(values[0].type(op.value), case)
            builder.position_at_end(case)
            builder.store(step(builder, [context.get_constant(types.int64, op.value), *rest]), result)
            builder.branch(done)
        builder.position_at_end(invalid)
        builder.unreachable()
        builder.position_at_end(done)
        return builder.load(result)

    return signature.return_type(op, arguments), generate


@inlined
def loop(core: Core, route: Any, budget: int) -> int:
    """Execute at most `budget` instructions, and return a Stop."""
    code, registers, status = core.code, core.registers, core.status[0]
    pc, exact, carry = status.pc, status.exact, status.carry
    fault, left = Fault.NONE.value, budget
    while pc < len(code) and left != 0:
        instruction = code[np.uint64(pc)]
        registers[IMMEDIATE] = instruction.imm
        a, b = registers[instruction.a], registers[instruction.b]
        following, exact, carry = _dispatch(instruction.op, (core, route, instruction.d, a, b, pc + 1, exact, carry))
        if following < 0:
            fault = -following
            break
        retire(route, core)
        pc, left = following, left - 1
    status.pc, status.exact, status.carry, status.fault = pc, exact, carry, fault
    status.steps += budget - left
    if fault:
        return Stop.DEVICE.value if fault == Fault.NO_DEVICE else Stop.FAULT.value
    return Stop.BUDGET.value if pc < len(code) else Stop.HALT.value


@kernel
def run(core: Core, budget: int) -> int:
    """Execute at most `budget` instructions with no paging, cache or arbiter, and return a Stop."""
    return loop(core, None, budget)
