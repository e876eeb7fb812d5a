"""The format of the two-level page tables, and the tables that a run starts with."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.devices import PAGE_TABLES_START, REGISTERS_START
from tensor_computer.isa.memory_map import Region

PAGE_BITS, INDEX_BITS = 12, 10
PAGE_BYTES, TABLE_ENTRIES = 1 << PAGE_BITS, 1 << INDEX_BITS
TLB_ENTRIES = 64
LEVELS = 2

# An entry is the address of a page or of a second-level table, with these in its low bits.
PRESENT, WRITABLE, USER, ACCESSED, DIRTY = 1, 2, 4, 8, 16


def identity_tables(regions: Iterable[Region]) -> NDArray[np.uint32]:
    """Tables, to lie at PAGE_TABLES_START, that map each page of the regions to itself. The first is the first level.

    They also map themselves and the page of registers, and those pages alone lack USER.
    """
    open_pages = np.concatenate([_pages(region) for region in regions])
    system = [PAGE_TABLES_START >> PAGE_BITS, REGISTERS_START >> PAGE_BITS]
    used = np.union1d(open_pages >> INDEX_BITS, np.right_shift(system, INDEX_BITS))
    tables = np.zeros((1 + len(used), TABLE_ENTRIES), np.uint32)
    own_pages = _pages(Region(PAGE_TABLES_START, tables.nbytes))
    tables[0, used] = own_pages[1:] << PAGE_BITS | PRESENT | WRITABLE | USER
    for pages, flags in ((open_pages, USER), (np.append(own_pages, system), 0)):
        table = 1 + np.searchsorted(used, pages >> INDEX_BITS)
        tables[table, pages % TABLE_ENTRIES] = pages << PAGE_BITS | PRESENT | WRITABLE | flags
    return tables


def _pages(region: Region) -> NDArray[np.int64]:
    return np.arange(region.start // PAGE_BYTES, -(-region.end // PAGE_BYTES) if region.size else 0)
