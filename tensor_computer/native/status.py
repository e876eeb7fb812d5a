"""How translated code says where a run has got to.

A status is the next PC, which is the length of the code once the program has halted. After a fault it also holds the
cause from bit 24, and the address from bit 32. An exported function returns the low half, or 0 if the program halted.
"""

from enum import IntEnum

from tensor_computer.isa.device_names import device_at
from tensor_computer.isa.disassembler import format_instruction
from tensor_computer.isa.faults import Fault, MachineFaultError
from tensor_computer.isa.memory_map import RAM_END
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import Word, unsigned
from train_harness.errors import UserError

CAUSE_SHIFT, ADDRESS_SHIFT = 24, 32
ADDRESSED = (Fault.BAD_ADDRESS, Fault.UNALIGNED_ADDRESS, Fault.BAD_JUMP)


class Refusal(IntEnum):
    """Why a run did not start. These are numbered apart from the faults."""

    ARRAYS_TOO_LARGE = 64
    OUT_OF_MEMORY = 65


def failed(cause: Word, pc: Word = 0, address: Word = 0) -> Word:
    """The status of a fault or a refusal."""
    return address << ADDRESS_SHIFT | (cause << CAUSE_SHIFT | pc)


def error_of(status: int, address: int, program: Program, where: str = "") -> Exception:
    """What to raise for the low half of a status, and its address."""
    cause, pc = divmod(unsigned(status), 1 << CAUSE_SHIFT)
    if cause == Refusal.OUT_OF_MEMORY:
        return MemoryError()
    if cause == Refusal.ARRAYS_TOO_LARGE:
        return UserError(f"The arrays do not fit in the machine's {RAM_END:,} bytes of RAM.")
    detail = f" {unsigned(address):#x}" if cause in ADDRESSED else ""
    detail += f", in {format_instruction(program.code[pc])}{where}"
    if cause == Fault.BAD_ADDRESS and (device := device_at(unsigned(address))):
        detail += f" (native code lacks {device})"
    return MachineFaultError(Fault(cause), pc, detail)
