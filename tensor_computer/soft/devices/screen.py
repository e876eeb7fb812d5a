"""The framebuffer."""

from collections.abc import Sequence

from torch import Tensor

from tensor_computer.isa.device_checks import check_screen
from tensor_computer.isa.devices import SCREEN_CHANNELS, SCREEN_HEIGHT, SCREEN_START, SCREEN_WIDTH
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import value_of
from tensor_computer.soft.bus import Memory, Storage
from tensor_computer.soft.devices.device import Device, blank


class Screen(Device):
    """A soft byte for each channel of each pixel. Every access attends over all of them, so keep it small."""

    def __init__(self, width: int = SCREEN_WIDTH, height: int = SCREEN_HEIGHT) -> None:
        super().__init__(Memory("screen"))
        check_screen(width, height)
        self.shape, self.size = (height, width, SCREEN_CHANNELS), width * height * SCREEN_CHANNELS

    def regions(self, program: Program) -> Sequence[Region]:
        """The pixels."""
        return [Region(SCREEN_START, self.size)]

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Black."""
        return blank(self.memories[0], *self.regions(program))

    def forward(self, storage: Storage) -> Tensor:
        """The expected picture, as (..., height, width, 3) from 0 to 1."""
        channels = storage["screen"].flatten(-2).unflatten(-1, (-1, 8))[..., : self.size, :]
        return (value_of(channels, signed=False) / 0xFF).to(channels).unflatten(-1, self.shape)
