"""Two-level page tables and the TLB. Every access walks the tables, so the TLB is never stale and only counts.

With `Paging(tlb_entries=64)`, every access is translated. Bits 31-22 of the address index the first-level table, bits
21-12 a second-level table, and bits 11-0 the page. An entry holds a physical address in bits 31-12, and flags:

    Bit  Flag      Meaning
    0    Present   Without it in both entries: *page not present*
    2    User      Without it in both, in user mode: *privileged page*
    1    Writable  Without it in both, on a write: *read only page*
    3    Accessed  Set in both entries by an access
    4    Dirty     Set in the second-level entry by a write

The checks come in that order, after the stack's bounds and before those on the physical address. An entry must lie in
the stack, RAM or the starting tables, or the page is not present. The low 12 bits of `PAGE_TABLE` are ignored. A stack
instruction's address must translate to the stack or RAM.

A run starts with translation on, and with tables that map every mapped page to itself, so a program needs no change.
The pages of the registers and of the tables lack the User flag. User mode restricts accesses alone: `IO_READ`,
`IO_WRITE` and `GPU_CMD` still reach their devices.

The TLB is fully associative, holds virtual page numbers, and evicts the one used longest ago. It is never stale: a
change to a table applies to the next access. Counters: `tlb/hits`, `tlb/misses`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.discrete.devices.cache import VACANT, touch
from tensor_computer.discrete.interpreter import Core, access_fault
from tensor_computer.isa.devices import PAGE_TABLES_START, Register
from tensor_computer.isa.faults import Fault
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.paging import (
    ACCESSED,
    DIRTY,
    INDEX_BITS,
    PAGE_BITS,
    PAGE_BYTES,
    PRESENT,
    TABLE_ENTRIES,
    TLB_ENTRIES,
    USER,
    WRITABLE,
    identity_tables,
)
from tensor_computer.isa.semantics import MASK, WORD_BYTES
from train_harness.errors import UserError
from train_harness.kernel import inlined, kernel

# The starting tables are `size` bytes at `place` in the core. `first` and `second` index its words: they are the
# entries of the latest walk, or -1 if translation was off.
UNIT = np.dtype(
    [(name, "i8") for name in ("table", "user_mode", "place", "size", "first", "second", "hits", "misses")], align=True
)
FRAME = MASK & -PAGE_BYTES
MAX_TABLES = 128  # enough to map every device at its largest
MAX_TLB_ENTRIES = 2**16


class State(NamedTuple):
    """The translation unit. While its table is 0, it does nothing."""

    unit: NDArray[Any]  # one UNIT record
    tlb: NDArray[np.int64]  # one set of the cache's kind, whose tags are virtual pages


def state(entries: int) -> State:
    """A unit that is off, with an empty TLB."""
    return State(np.zeros(1, UNIT), np.full(entries, VACANT, np.int64))


class Paging(Device):
    """Translates every access, at first through tables that map each mapped page to itself."""

    window_bytes = MAX_TABLES * PAGE_BYTES

    def __init__(self, tlb_entries: int = TLB_ENTRIES) -> None:
        if not 1 <= tlb_entries <= MAX_TLB_ENTRIES:
            raise UserError(f"A TLB has 1 to {MAX_TLB_ENTRIES:,} entries, not {tlb_entries}.")
        self.tlb_entries = tlb_entries

    def attach(self, bus: Bus) -> None:
        """Map the registers."""
        self._state = bus.stages["paging"] = state(self.tlb_entries)
        bus.map_variable(Register.USER_MODE, self._state.unit["user_mode"])
        bus.readers[Register.PAGE_TABLE] = self._state.unit["table"].item
        bus.writers[Register.PAGE_TABLE] = self._switch

    def connect(self, bus: Bus) -> None:
        """Build the starting tables, now that everything else is mapped."""
        tables = identity_tables(region for region, _ in bus.memories)
        window = bus.map_plain(self, Region(PAGE_TABLES_START, tables.nbytes))
        bus.write(PAGE_TABLES_START, tables.tobytes())
        self._state.unit["place"], self._state.unit["size"] = window.place, tables.nbytes
        self._switch(PAGE_TABLES_START)

    @property
    def counters(self) -> dict[str, int]:
        """The TLB's hits and misses."""
        return {f"tlb/{name}": self._state.unit[name].item() for name in ("hits", "misses")}

    def _switch(self, word: int) -> None:
        self._state.unit["table"], self._state.tlb[:] = word & MASK, VACANT


@inlined
def _entry(unit: Any, core: Core, pointer: int, index: int) -> tuple[int, int]:
    """Which of the core's words holds an entry, and its value: 0 if the table is not in memory."""
    address = (pointer & FRAME) + WORD_BYTES * (index & (TABLE_ENTRIES - 1))
    if 0 <= address - PAGE_TABLES_START < unit.size:
        address += unit.place - PAGE_TABLES_START
    elif access_fault(core, address, WORD_BYTES):
        return 0, 0
    return address >> 2, core.words[np.uint64(address >> 2)] & MASK


@inlined
def _walk(unit: Any, core: Core, address: int) -> tuple[int, int]:
    """The physical address, and the flags that both entries have."""
    if unit.table == 0:
        unit.first = -1
        return address, PRESENT | WRITABLE | USER
    unit.first, upper = _entry(unit, core, unit.table, address >> (PAGE_BITS + INDEX_BITS))
    unit.second, lower = _entry(unit, core, upper, address >> PAGE_BITS)
    return lower & FRAME | address & (PAGE_BYTES - 1), upper & lower


@inlined
def translate(paging: State, core: Core, address: int, writing: bool) -> int:
    """The physical address of an access, or a Fault negated."""
    unit = paging.unit[0]
    physical, flags = _walk(unit, core, address)
    if not flags & PRESENT:
        return -Fault.PAGE_NOT_PRESENT.value
    if unit.user_mode and not flags & USER:
        return -Fault.PRIVILEGED_PAGE.value
    return -Fault.READ_ONLY_PAGE.value if writing and not flags & WRITABLE else physical


@kernel
def look_up(paging: State, core: Core, address: int) -> int:
    """The physical address of a present page, or a Fault negated."""
    physical, flags = _walk(paging.unit[0], core, address)
    return physical if flags & PRESENT else -Fault.PAGE_NOT_PRESENT.value


@inlined
def record(paging: State, core: Core, address: int, writing: int) -> int:
    """Mark the entries of the access that was last translated, and give 1 if the TLB missed it."""
    unit, page = paging.unit[0], address >> PAGE_BITS
    if unit.first < 0:
        return 0
    core.words[np.uint64(unit.first)] |= ACCESSED
    core.words[np.uint64(unit.second)] |= ACCESSED | DIRTY * writing
    missed = touch(paging.tlb, page, 0) >> 1 != page
    unit.hits += 1 - missed
    unit.misses += missed
    return missed
