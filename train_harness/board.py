"""TensorBoard events, written with its message types alone: the usual writers take a second to import."""

import io
import os
import struct
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from train_harness.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEAT_COLOURS = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])  # dark to bright
HEAT_MAP_PIXELS = 640  # cells grow until the longer side is about this long, or the browser would blur them
CRC32C_POLYNOMIAL = 0x82F63B78
CRC_MASK_OFFSET = 0xA282EAD8


class Board:
    """A run's TensorBoard log. With no folder it writes nothing; `enabled` lets a caller skip costly drawing."""

    def __init__(self, folder: Path | None) -> None:
        self.enabled = folder is not None
        self._path = Path(folder or "", f"events.out.tfevents.{time.time():.6f}.{os.getpid()}")
        self._started = False

    def scalars(self, values: Mapping[str, float], step: int) -> None:
        """Add a point to each named curve."""
        self._log(step, *({"tag": tag, "simple_value": float(value)} for tag, value in values.items()))

    def text(self, tag: str, text: str, step: int) -> None:
        """Show text verbatim: it is never read as Markdown or HTML."""
        code_block = "\n".join(f"    {line}" for line in text.splitlines()).encode(errors="replace")
        tensor = {"dtype": "DT_STRING", "string_val": [code_block], "tensor_shape": {"dim": [{"size": 1}]}}
        self._log(step, {"tag": tag, "tensor": tensor, "metadata": {"plugin_data": {"plugin_name": "text"}}})

    def image(self, tag: str, png: bytes, step: int) -> None:
        """Show the contents of a PNG file."""
        width, height = struct.unpack_from(">II", png, offset=16)
        self._log(step, {"tag": tag, "image": {"width": width, "height": height, "encoded_image_string": png}})

    def figure(self, tag: str, figure: "Figure", step: int) -> None:
        """Show a Matplotlib figure."""
        if self.enabled:
            png = io.BytesIO()
            figure.savefig(png, format="png")
            self.image(tag, png.getvalue(), step)

    def heat_map(self, tag: str, shares: ArrayLike, step: int) -> None:
        """Show a matrix of values from 0 (dark) to 1 (bright), in milliseconds and without Matplotlib."""
        if self.enabled:
            from PIL import Image

            stops, cells = np.linspace(0, 1, len(HEAT_COLOURS)), np.nan_to_num(np.asarray(shares, dtype=float))
            pixels = np.stack([np.interp(cells, stops, channel) for channel in HEAT_COLOURS.T], axis=-1)
            zoom = max(1, HEAT_MAP_PIXELS // max(cells.shape))
            png = io.BytesIO()
            Image.fromarray(pixels.astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1)).save(png, format="png")
            self.image(tag, png.getvalue(), step)

    def _log(self, step: int, *values: dict[str, Any]) -> None:
        if not self.enabled:
            return
        header = b"" if self._started else _record(file_version="brain.Event:2")
        try:
            with self._path.open("ab") as file:
                file.write(header + _record(step=int(step), summary={"value": values}))
        except OSError as error:
            raise UserError(f"{self._path}: cannot be written: {error.strerror}.") from None
        self._started = True


def _record(**fields: Any) -> bytes:
    """An event in TFRecord framing: its length and its bytes, each followed by a checksum."""
    from tensorboard.compat.proto.event_pb2 import Event

    event = Event(wall_time=time.time(), **fields).SerializeToString()
    length = struct.pack("<Q", len(event))
    return length + _checksum(length) + event + _checksum(event)


def _checksum(contents: bytes) -> bytes:
    table, crc = _crc_table(), 0xFFFFFFFF
    for byte in contents:
        crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + CRC_MASK_OFFSET) & 0xFFFFFFFF)


@cache
def _crc_table() -> list[int]:
    table = np.arange(256)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * CRC32C_POLYNOMIAL
    return table.tolist()
