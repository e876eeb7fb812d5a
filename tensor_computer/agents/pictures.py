"""The pictures that an agent's run saves: an episode as a GIF, and the learning curve."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tensor_computer.learn.racing.search import Point

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SMALLEST_SIDE = 240  # pixels; smaller frames are enlarged


def gif(frames: Sequence[NDArray[np.uint8]], per_second: float = 10) -> bytes:
    """A looping animation of frames that are (height, width) or (height, width, 3). The last is held for a second."""
    zoom = max(1, SMALLEST_SIDE // max(frames[0].shape[:2]))
    first, *rest = (Image.fromarray(frame.repeat(zoom, 0).repeat(zoom, 1)) for frame in frames)
    file, durations = io.BytesIO(), [1000 / per_second] * len(rest) + [1000]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def png(figure: "Figure") -> bytes:
    """A Matplotlib figure as a file's contents."""
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=120)
    return file.getvalue()


def learning_curve(curves: Mapping[str, Sequence[Point]], spent: str, score: str) -> bytes:
    """A PNG of each named search's best score against what it has spent. `spent` and `score` label the axes."""
    from matplotlib.figure import Figure

    figure = Figure((6, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.step([point.spent for point in curve], [point.score for point in curve], where="post", label=name)
    axes.set(xlabel=spent, ylabel=score)
    for text in axes.legend().get_texts():
        text.set_parse_math(False)
    return png(figure)
