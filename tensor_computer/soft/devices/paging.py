"""Two-level page tables and the TLB. A walk reads soft entries at soft addresses."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tensor_computer.isa import paging
from tensor_computer.isa.devices import PAGE_TABLES_START, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.paging import INDEX_BITS, PAGE_BITS, TLB_ENTRIES, identity_tables
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, equals, joined, read, to_bits, total
from tensor_computer.soft.bus import OFFSET_BITS, Memory, Storage
from tensor_computer.soft.devices.cache import touch, vacant
from tensor_computer.soft.devices.device import Device, Use, count, counters
from train_harness.errors import UserError

TABLE, USER_MODE = "paging.table", "paging.user_mode"


class Walk(NamedTuple):
    """An address translated."""

    virtual: Tensor
    physical: Tensor
    readable: Tensor
    writable: Tensor
    translated: Tensor  # the weight of paging being on
    entries: tuple[dict[Memory, Tensor], ...]  # for each level, the attention on its entry


class Paging(Device):
    """Translates every access, at first through tables that map each mapped page to itself."""

    def __init__(self, tlb_entries: int = TLB_ENTRIES) -> None:
        super().__init__(Memory("tables"))
        if tlb_entries < 1:
            raise UserError(f"A TLB has at least 1 entry, not {tlb_entries}.")
        self.tlb_entries = tlb_entries
        self.map_variable(Register.USER_MODE, USER_MODE)
        self.readers[Register.PAGE_TABLE] = lambda use: use.storage[TABLE]
        self.writers[Register.PAGE_TABLE] = self._switch

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """The starting tables, and an empty TLB."""
        tables = identity_tables(mapped)
        storage = self.memories[0].holding(
            [Region(PAGE_TABLES_START, tables.nbytes)], to_bits(tables.ravel().astype(int))
        )
        storage |= {TABLE: to_bits(PAGE_TABLES_START), USER_MODE: to_bits(0)}
        return (
            storage | {"tlb": vacant(1, self.tlb_entries, WORD_BITS - PAGE_BITS)} | counters("tlb/hits", "tlb/misses")
        )

    def forward(self, storage: Storage, address: Tensor, ram: Sequence[Memory]) -> Walk:
        """Walk the tables, which lie in `ram` or where they started."""
        entry, flags, entries = storage[TABLE], constant(-1, address), []
        for lowest in (PAGE_BITS + INDEX_BITS, PAGE_BITS):
            index = address[..., lowest : lowest + INDEX_BITS]
            place = joined(constant(0, index, OFFSET_BITS), index, entry[..., PAGE_BITS:])
            entries.append(
                {
                    each: each.locate(storage, place) * storage[each.mapped][..., -1, :]
                    for each in (*ram, *self.memories)
                }
            )
            entry = total(read(attention, memory.cells(storage)) for memory, attention in entries[-1].items())
            flags = flags * entry
        present, user, writable = (
            flags[..., flag.bit_length() - 1, None] for flag in (paging.PRESENT, paging.USER, paging.WRITABLE)
        )
        on, allowed = 1 - equals(storage[TABLE], 0), present * (user + (1 - user) * equals(storage[USER_MODE], 0))
        physical = joined(address[..., :PAGE_BITS], torch.lerp(address, entry, on)[..., PAGE_BITS:])
        return Walk(address, physical, 1 - on + on * allowed, 1 - on + on * allowed * writable, on, tuple(entries))

    def record(self, storage: Storage, walk: Walk, reading: Tensor, writing: Tensor) -> Tensor:
        """Mark the entries of an access that has completed, and give the weight of the TLB having missed it."""
        weight = walk.translated * (reading + writing)
        accessed = weight * constant(paging.ACCESSED, walk.virtual)
        dirty = walk.translated * writing * constant(paging.DIRTY, walk.virtual)
        for entry, marks in zip(walk.entries, (accessed, accessed + dirty), strict=True):
            for memory, attention in entry.items():
                shares = attention[..., None] * marks[..., None, :]
                memory.replace(storage, memory.cells(storage).lerp(constant(-1, marks), shares))
        storage["tlb"], misses, _ = touch(storage["tlb"], weight, walk.virtual[..., PAGE_BITS:], constant(0, weight))
        count(storage, "tlb/hits", weight - misses)
        count(storage, "tlb/misses", misses)
        return misses

    def _switch(self, use: Use, word: Tensor) -> None:
        use.move(TABLE, word)
        use.storage["tlb"] = use.storage["tlb"] * (1 - use.weight[..., None, None])
