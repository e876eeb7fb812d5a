"""What a run reads and writes in its first array, in order."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tensor_computer.discrete.machine import Machine
from tensor_computer.isa.disassembler import TAKES_TARGET
from tensor_computer.isa.faults import StepLimitError
from tensor_computer.isa.opcodes import IMMEDIATE, LOADS, STORES, Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES


class Access(NamedTuple):
    """One load or store of an element."""

    place: int
    written: int | None  # the element after a store; None for a load


def accesses(program: Program, arguments: Sequence[Any], max_steps: int) -> Iterator[Access]:
    """Run the program to its end. Raises MachineFaultError, or StepLimitError past `max_steps`."""
    machine, strides = Machine(program, arguments), _strides(program)
    array, registers, halted = machine.layout.arrays[0], machine.core.registers, not program.code
    while not halted:
        if machine.steps > max_steps:
            raise StepLimitError(f"The program had not halted after {max_steps:,} steps.")
        op, _, a, b, imm = program.code[machine.pc]
        address = 0
        if op in LOADS or op in STORES:
            address = sum(imm if source == IMMEDIATE else registers.item(source) for source in (a, b))
        halted = machine.advance(strides[machine.pc]) or machine.pc == len(program.code)
        if array.start <= address < array.end:
            place = (address - array.start) // WORD_BYTES
            yield Access(place, machine.words(array).item(place) if op in STORES else None)


def _strides(program: Program) -> list[int]:
    """From each position, how many instructions can run before another look: through a jump, or up to an access."""
    strides, following = [], 0
    for op, *_ in reversed(program.code):
        strides.append(1 if op in TAKES_TARGET or op == Op.RET else 1 + following)
        following = 0 if op in LOADS or op in STORES else strides[-1]
    return strides[::-1]
