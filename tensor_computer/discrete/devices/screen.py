"""The framebuffer.

`Screen(width=640, height=480)` maps a byte for each of red, green and blue: the pixel (x, y) starts at `0x30000000 +
3·(width·y + x)`. `screen.pixels` is a NumPy view that the host can read and write, and `screen.save(path)` writes a
PNG.
"""

import io
from pathlib import Path

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.device_checks import check_screen
from tensor_computer.isa.devices import SCREEN_CHANNELS, SCREEN_HEIGHT, SCREEN_START, SCREEN_WIDTH
from tensor_computer.isa.memory_map import Region
from train_harness.storage import write_atomically


class Screen(Device):
    """A byte for each channel of each pixel. Once attached, `pixels` is a view of shape (height, width, 3)."""

    def __init__(self, width: int = SCREEN_WIDTH, height: int = SCREEN_HEIGHT) -> None:
        check_screen(width, height)
        self.width, self.height = width, height
        self.window_bytes = width * height * SCREEN_CHANNELS

    def attach(self, bus: Bus) -> None:
        """Map the pixels, all black."""
        window = bus.map_plain(self, Region(SCREEN_START, self.window_bytes))
        self.pixels = window.bytes.reshape(self.height, self.width, SCREEN_CHANNELS)

    def png(self) -> bytes:
        """The picture as the contents of a PNG file."""
        from PIL import Image

        file = io.BytesIO()
        Image.fromarray(self.pixels).save(file, "PNG")
        return file.getvalue()

    def save(self, path: str | Path) -> None:
        """Write the picture as a PNG."""
        write_atomically(path, self.png())
