"""Memory with a Neural Turing Machine's head, which finds a row by its content or by its place.

`Ntm(rows=256)` has rows of one word, a power of two up to 2,048, and one head. The rows are ordinary memory too.

- By content. A write to `NTM_KEY` moves the head to the row that differs from the key in the fewest bits of `NTM_MASK`,
  the lowest row on a tie. That is the greatest cosine, with bits read as ±1. A mask makes a word a key and a value.
- By location. `NTM_HEAD` and `NTM_SHIFT` move the head, and wrap round.
- Writing. `NTM_ERASE`, then `NTM_ADD`, change some bits of a row and keep the others.
"""

import numpy as np

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.device_checks import check_ntm
from tensor_computer.isa.devices import NTM_ROWS, NTM_START, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.semantics import MASK, WORD_BYTES


class Ntm(Device):
    """Rows of one word, in `rows` once attached, and a head."""

    def __init__(self, rows: int = NTM_ROWS) -> None:
        check_ntm(rows)
        self.window_bytes = WORD_BYTES * rows

    def attach(self, bus: Bus) -> None:
        """Map the rows, all zero, and the registers."""
        self.rows = bus.map_plain(self, Region(NTM_START, self.window_bytes)).bytes.view(np.int32)
        self.head, self._mask = 0, np.array([MASK], np.int64)
        bus.map_variable(Register.NTM_MASK, self._mask)
        bus.readers |= {Register.NTM_HEAD: lambda: self.head, Register.NTM_DATA: self._row}
        bus.writers |= {
            Register.NTM_KEY: self._look_up,
            Register.NTM_HEAD: self._move,
            Register.NTM_SHIFT: lambda word: self._move(self.head + word),
            Register.NTM_DATA: self._replace,
            Register.NTM_ERASE: lambda word: self._replace(self._row() & ~word),
            Register.NTM_ADD: lambda word: self._replace(self._row() | word),
        }

    def _look_up(self, key: int) -> None:
        self.head = int(np.bitwise_count((self.rows ^ key) & self._mask).argmin())

    def _move(self, row: int) -> None:
        self.head = row % len(self.rows)

    def _row(self) -> int:
        return self.rows.item(self.head)

    def _replace(self, word: int) -> None:
        self.rows[self.head] = word
