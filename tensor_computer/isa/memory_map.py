"""Where a program's stack, scratch, data and array arguments lie in the address space."""

from collections.abc import Sequence
from typing import NamedTuple

from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError

STACK_START = 0x0001_0000
DEFAULT_STACK = 4096
RAM_START = 0x0002_0000
RAM_END = 0x0400_0000

# Regions start on a multiple of this, with an unmapped one between them, so that running past an end faults.
SEGMENT_BITS = 16
SEGMENT = 1 << SEGMENT_BITS


def next_start(end: int) -> int:
    """Where the region after one that ends here starts."""
    return (end // SEGMENT + 2) * SEGMENT


class Region(NamedTuple):
    """Mapped bytes."""

    start: int
    size: int

    @property
    def end(self) -> int:
        """The first address past the region."""
        return self.start + self.size

    def followed_by(self, size: int) -> "Region":
        """The next region in RAM."""
        return Region(next_start(self.end), size)


class Layout(NamedTuple):
    """Everything that one run maps. Any other address in RAM faults."""

    stack: Region
    scratch: Region
    data: Region
    arrays: tuple[Region, ...]

    @property
    def regions(self) -> tuple[Region, ...]:
        """All of the regions."""
        return (self.stack, self.scratch, self.data, *self.arrays)


def lay_out(stack: int, scratch: int, data: int, array_lengths: Sequence[int] = ()) -> Layout:
    """Place regions of these sizes in bytes, and arrays of these lengths in words."""
    in_ram = [Region(RAM_START, scratch)]
    for size in (data, *([stack] if stack > DEFAULT_STACK else []), *(WORD_BYTES * n for n in array_lengths)):
        in_ram.append(in_ram[-1].followed_by(size))
    if in_ram[-1].end > RAM_END:
        raise UserError(f"Scratch, data, stack and arrays reach {in_ram[-1].end:,} bytes; RAM ends at {RAM_END:,}.")
    stack_region = in_ram.pop(2) if stack > DEFAULT_STACK else Region(STACK_START, stack)
    return Layout(stack_region, in_ram[0], in_ram[1], tuple(in_ram[2:]))
