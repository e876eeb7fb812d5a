"""The DMA controller. A copy takes effect at once; only the arbiter sees how long it lasts.

With `Dma()`, a write to `DMA_COUNT` copies that many words (unsigned) from `DMA_SOURCE` to `DMA_TARGET` at once, as
`memmove` does. An address that is unaligned, or a block that is not within one region, is *DMA out of range*.
"""

import numpy as np

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.devices import DMA_CYCLES_PER_WORD, Master, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.semantics import MASK, WORD_BYTES


class Dma(Device):
    """Copies words between any two memories on the bus."""

    def attach(self, bus: Bus) -> None:
        """Map the registers."""
        self._bus = bus
        self._source, self._target = np.zeros((2, 1), np.int64)
        bus.map_variable(Register.DMA_SOURCE, self._source)
        bus.map_variable(Register.DMA_TARGET, self._target)
        bus.writers[Register.DMA_COUNT] = lambda word: self._copy(word & MASK)
        bus.readers[Register.DMA_WAIT] = self._wait

    def _copy(self, count: int) -> None:
        source, target = (Region(start.item(), WORD_BYTES * count) for start in (self._source, self._target))
        self._bus.check_transfer(source)
        self._bus.check_transfer(target)
        self._bus.write(target.start, self._bus.read(*source))
        self._bus.occupy(Master.DMA, DMA_CYCLES_PER_WORD * count)

    def _wait(self) -> int:
        self._bus.wait_for(Master.DMA)
        return 0
