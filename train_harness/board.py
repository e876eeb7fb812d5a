"""TensorBoard events, written with its own message types: torch's writer would import torch."""

import io
import os
import re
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

CRC32C, CRC_MASK, WORD = 0x82F63B78, 0xA282EAD8, 0xFFFFFFFF  # the reflected polynomial, and TFRecord's offset
HEAT_COLOURS = np.array([[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]])  # dark to bright
HEAT_MAP_PIXELS = 640  # cells grow until the longer side is about this long, or the browser would blur them
# The charts of the Custom Scalars page, by category, with patterns for their tags. A run gets those that it fills.
CHARTS = {
    "Search": {
        "Accuracy": "(search|beam|imitation)/accuracy",
        "Loss": "search/loss",
        "Description length, bits": "search/bits",
        "Candidates per second": "search/candidates_per_second",
    },
    "Gradients": {"Accuracy": "gradients/accuracy", "Selector entropy": "gradients/selector_entropy"},
    "Training": {
        "Loss": "(train|validation)/loss",
        "Accuracy": "(train|validation)/accuracy|accuracy/.*",
        "Bits per character": "train/bpc",
    },
    "Agents": {"Score": ".*/score", "Reward": "rl/(best_)?reward", "Success": "success/.*"},
}


class Board:
    """A run's TensorBoard log. With no folder it writes nothing; `enabled` lets a caller skip costly drawing."""

    def __init__(self, folder: Path | None) -> None:
        self.enabled = folder is not None
        self._path = Path(folder or "", f"events.out.tfevents.{time.time():.6f}.{os.getpid()}")
        self._started = False
        self._curves: set[str] = set()

    def scalars(self, values: Mapping[str, float], step: int) -> None:
        """Add a point to each named curve."""
        self._log(step, *({"tag": tag, "simple_value": float(value)} for tag, value in values.items()))
        if self.enabled and not self._curves.issuperset(values):
            self._curves.update(values)
            self._lay_out()

    def table(self, tag: str, figures: Mapping[str, object]) -> None:
        """Show figures that have one value each, and so would make no curve."""
        width = max(map(len, figures), default=0)
        self.text(tag, "\n".join(f"{name:{width}}  {value}" for name, value in figures.items()), 0)

    def hyperparameters(self, settings: Mapping[str, float | str], figures: Mapping[str, float]) -> None:
        """Give the run its line in the HParams page."""
        from tensorboard.plugins.hparams import summary_v2

        self._log(0, *summary_v2.hparams_pb(settings, trial_id=str(self._path.parent)).value)
        self.scalars(figures, 0)

    def text(self, tag: str, text: str, step: int) -> None:
        """Show text verbatim: it is never read as Markdown or HTML."""
        code_block = "\n".join(f"    {line}" for line in text.splitlines()).encode(errors="replace")
        self._log(step, _string(tag, "text", code_block))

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

    def _lay_out(self) -> None:
        from tensorboard.plugins.custom_scalar.layout_pb2 import Layout

        categories = []
        for category, patterns in CHARTS.items():
            charts = [
                {"title": title, "multiline": {"tag": [f"^({pattern})$"]}}
                for title, pattern in patterns.items()
                if any(re.fullmatch(pattern, tag) for tag in self._curves)
            ]
            if charts:
                categories.append({"title": category, "chart": charts})
        if categories:  # TensorBoard reads a run's last layout
            layout = Layout(category=categories).SerializeToString()
            self._log(0, _string("custom_scalars__config__", "custom_scalars", layout))

    def _log(self, step: int, *values: dict[str, Any]) -> None:
        if not self.enabled:
            return
        from tensorboard.compat.proto.event_pb2 import Event

        events = [] if self._started else [Event(wall_time=time.time(), file_version="brain.Event:2")]
        events.append(Event(wall_time=time.time(), step=int(step), summary={"value": values}))
        try:
            with self._path.open("ab") as file:
                file.writelines(_record(event.SerializeToString()) for event in events)
        except OSError as error:
            raise UserError(f"{self._path}: cannot be written: {error.strerror}.") from None
        self._started = True


def _record(contents: bytes) -> bytes:
    """A TFRecord. Importing TensorBoard's own writer would take a twelfth of a short run."""
    length = struct.pack("<Q", len(contents))
    return length + _masked_crc(length) + contents + _masked_crc(contents)


def _masked_crc(contents: bytes) -> bytes:
    crc, table = WORD, _crc_table()
    for byte in contents:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= WORD
    return struct.pack("<I", ((crc >> 15 | crc << 17) + CRC_MASK) & WORD)


@cache
def _crc_table() -> list[int]:
    table = [*range(256)]
    for _ in range(8):
        table = [crc >> 1 ^ CRC32C if crc & 1 else crc >> 1 for crc in table]
    return table


def _string(tag: str, plugin: str, contents: bytes) -> dict[str, Any]:
    tensor = {"dtype": "DT_STRING", "string_val": [contents], "tensor_shape": {"dim": [{"size": 1}]}}
    return {"tag": tag, "tensor": tensor, "metadata": {"plugin_data": {"plugin_name": plugin}}}
