"""The exact machine, running one program on sixteen inputs at once. Search scores its candidates here.

Lanes that take a jump forward wait at its target while the others catch up, so the machine always executes the lowest
PC that any lane has reached. As in all learning, an instruction that faults changes only the PC, and is counted.
Programs here use word accesses only, jump to immediates, and return to where they were called from.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete import lanes
from tensor_computer.discrete.lanes import lane_array
from tensor_computer.discrete.words import semantics, signed
from tensor_computer.isa.memory_map import RAM_START
from tensor_computer.isa.opcodes import ABSENT, IMMEDIATE, SP, Op
from tensor_computer.isa.semantics import CLEAR_CARRY, CLEAR_EXACT, WORD_BYTES
from train_harness.kernel import inlined

# Memory is four areas of equally many rows, a power of two. Counted from RAM_START, where the exact machine has its
# scratch memory too, an address names its area in these bits.
AREAS, AREA_BITS = 4, 28
SCRATCH_AREA, STACK_AREA, FIRST_ARRAY_AREA = 0, 1, 2
UNMAPPED = 1 << 40  # what a cell holds if a lane may not touch it
USUAL_DEPTH = 32  # of calls

FRAME = np.dtype([(name, "i8") for name in ("back", "callers", "pending")], align=True)


class LaneMachine(NamedTuple):
    """One thread's processor."""

    registers: NDArray[np.int64]  # (selectors, LANES)
    waiting: NDArray[np.uint16]  # (depth, code size + 1): the lanes waiting at each PC
    frames: NDArray[Any]  # a FRAME for each call in progress


def lane_machine(code_size: int, depth: int = USUAL_DEPTH) -> LaneMachine:
    """A processor for programs of at most this many instructions. A lane whose calls nest `depth` deep is dropped."""
    waiting = np.zeros((depth, code_size + 1), np.uint16)
    return LaneMachine(lane_array(ABSENT + 1), waiting, np.zeros(depth, FRAME))


@inlined
def area_start(area: int) -> int:
    """The address of an area's first row."""
    return RAM_START + (area << AREA_BITS)


@inlined
def access(memory: NDArray[np.int64], address: Any, active: int, value: Any, storing: bool) -> tuple[Any, int]:
    """Load or store a word in each active lane. Returns what was there, and the lanes that did not fault."""
    rows = len(memory) // AREAS
    allowed = (AREAS - 1) << AREA_BITS | (rows - 1) * WORD_BYTES
    active &= ~lanes.differ(address & ~allowed, 0)
    if not active:
        return value, 0
    shared = lanes.first(address, active)
    if lanes.differ(address, shared) & active:
        places = (address >> AREA_BITS) * rows + ((address >> 2) & (rows - 1))
        found = lanes.gather(memory, places, active)
        active &= lanes.differ(found, UNMAPPED)
        if storing:
            lanes.scatter(memory, places, active, value)
        return found, active
    place = (shared >> AREA_BITS) * rows + ((shared >> 2) & (rows - 1))
    found = lanes.load(memory, place)
    active &= lanes.differ(found, UNMAPPED)
    if storing:
        lanes.update(memory, place, active, value)
    return found, active


@inlined
def transfer(op: int, d: int, a: Any, b: Any, registers: Any, memory: NDArray[np.int64], active: int) -> int:
    """Execute a load, a store, a PUSH or a POP, and return the lanes that did not fault."""
    address, value = a + b, lanes.load(registers, d)
    if op == Op.PUSH:
        address, value = lanes.load(registers, SP), a
    elif op == Op.POP:
        address = lanes.load(registers, SP) - WORD_BYTES
    storing = op == Op.PUSH or op == Op.RAM_STORE
    found, done = access(memory, semantics.unsigned(address - RAM_START), active, value, storing)
    if op == Op.PUSH or op == Op.POP:
        lanes.update(registers, SP, done, address + (WORD_BYTES if storing else 0))
    if not storing:
        lanes.update(registers, d, done, found)
    return done


@inlined
def run_lanes(  # noqa: C901 - one switch on the opcode
    machine: LaneMachine, code: NDArray[Any], entry: int, stop: int, memory: NDArray[np.int64], alive: int, budget: Any
) -> tuple[Any, Any, int, int]:
    """Run the lanes in `alive` from `entry` to `stop`. A lane is dropped at a loop or a call once past its `budget`.

    Returns each lane's steps and faults, the lanes that finished, and the vector instructions executed.
    """
    registers, waiting, frames = machine
    exact, carry = lanes.splat(CLEAR_EXACT), lanes.splat(CLEAR_CARRY)
    steps, faults = lanes.splat(0), lanes.splat(0)
    pc, active, pending, depth, work = entry, alive, 0, 0, 0
    while True:
        if pending:
            arrived = signed(waiting[np.uint64(depth), np.uint64(pc)])
            waiting[np.uint64(depth), np.uint64(pc)] = 0
            active, pending = active | arrived, pending & ~arrived
        if not active and pending:
            pc += 1
            continue
        if not active and depth:
            depth -= 1
            pc, active, pending = frames[depth].back, frames[depth].callers & alive, frames[depth].pending
            continue
        if not active or (pc == stop and not depth):
            return steps, faults, alive, work
        instruction = code[np.uint64(pc)]
        op, target = signed(instruction.op), signed(instruction.imm)
        pc, work, steps = pc + 1, work + 1, lanes.where(active, steps + 1, steps)
        if semantics.jumps(op):
            taken = lanes.differ(semantics.taken(op, exact, carry), 0) & active
            behind = active & ~taken
            if taken and target < pc:
                alive &= ~(lanes.exceed(steps, budget) & taken)
                waiting[np.uint64(depth), np.uint64(pc)] |= behind
                pc, active, pending = target, taken & alive, pending | behind
            elif behind | pending:
                waiting[np.uint64(depth), np.uint64(target)] |= taken
                active, pending = behind, pending | taken
            else:
                pc = target
            continue
        lanes.store(registers, IMMEDIATE, target)
        a, b, done = lanes.load(registers, instruction.a), lanes.load(registers, instruction.b), active
        if Op.PUSH <= op <= Op.RAM_STORE:
            done = transfer(op, instruction.d, a, b, registers, memory, active)
            work += 1
        elif op == Op.CALL:
            alive &= ~(active if depth == len(frames) - 1 else lanes.exceed(steps, budget) & active)
            active &= alive
            if active:
                lanes.update(registers, SP, active, lanes.load(registers, SP) + WORD_BYTES)
                frames[depth].back, frames[depth].callers, frames[depth].pending = pc, active, pending
                pc, pending, depth = target, 0, depth + 1
            continue
        elif op == Op.RET:
            lanes.update(registers, SP, active, lanes.load(registers, SP) - WORD_BYTES)
            active = 0
            continue
        elif op != Op.NOP:
            if semantics.divides(op):
                done &= lanes.differ(b, 0)
                b, work = lanes.where(done, b, 1), work + 1
            value, new_exact, new_carry = semantics.execute(op, a, b, exact, carry)
            exact, carry = lanes.where(done, new_exact, exact), lanes.where(done, new_carry, carry)
            if op != Op.CMP:
                lanes.update(registers, instruction.d, done, value)
        if done != active:
            faults = lanes.where(active & ~done, faults + 1, faults)
