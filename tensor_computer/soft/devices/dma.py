"""The DMA controller, whose source, target and count are all soft."""

from collections.abc import Sequence

from torch import Tensor

from tensor_computer.isa.devices import DMA_CYCLES_PER_WORD, Master, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, to_bits
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.devices.arbiter import occupy, wait_for
from tensor_computer.soft.devices.blocks import SoftBlock
from tensor_computer.soft.devices.device import Device, Use, as_position
from train_harness.errors import UserError

SOURCE, TARGET = "dma.source", "dma.target"


class Dma(Device):
    """Copies words between any two memories on the bus. A count above `longest` faults."""

    def __init__(self, longest: int = 16) -> None:
        super().__init__()
        if longest < 1:
            raise UserError(f"A soft DMA's longest copy is at least 1 word, not {longest}.")
        self.longest = longest
        self.map_variable(Register.DMA_SOURCE, SOURCE)
        self.map_variable(Register.DMA_TARGET, TARGET)
        self.writers[Register.DMA_COUNT], self.readers[Register.DMA_WAIT] = self._copy, self._wait

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Both addresses 0."""
        return {SOURCE: to_bits(0), TARGET: to_bits(0)}

    def _copy(self, use: Use, word: Tensor) -> Tensor:
        source, target = (
            SoftBlock(use.memories, use.storage, use.storage[end], self.longest) for end in (SOURCE, TARGET)
        )
        counts = as_position(word, self.longest + 1) * source.fits * target.fits
        moved = use.weight * counts[..., 1:].flip(-1).cumsum(-1).flip(-1)  # the weight of each word being copied
        target.write(moved, source.read(moved))
        occupy(use.storage, Master.DMA, DMA_CYCLES_PER_WORD * moved.sum(-1, keepdim=True))
        return counts.sum(-1, keepdim=True)

    def _wait(self, use: Use) -> Tensor:
        wait_for(use.storage, Master.DMA, use.weight)
        return constant(0, use.weight, WORD_BITS)
