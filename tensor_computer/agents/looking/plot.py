"""When the program looked, in pictures."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tensor_computer.agents import pictures
from tensor_computer.agents.looking.gate import Scenes

SHOWN = 120  # frames
LOOKING = (255, 140, 0)


def timeline(scenes: Scenes, stream: NDArray[np.int64], frames: NDArray[np.uint8], looks: NDArray[np.bool_]) -> bytes:
    """A PNG of a stream's start: frames looked at, as many as fit, above the changes, the cuts and the looks."""
    stream, (looked,) = stream[:SHOWN], np.nonzero(looks[:SHOWN])
    change = scenes.differences[stream, np.append(-1, stream[:-1]), 0]
    figure = Figure((11, 3.6), layout="constrained")
    strip, axes = figure.subplots(2, sharex=True, height_ratios=(1, 5))
    half = len(stream) / 50
    free = 0.0
    for time in looked:
        if time >= free:
            strip.imshow(_coloured(frames[time]), extent=(time - half, time + half, 0, 1), aspect="auto")
            free = time + 2 * half
    strip.set_axis_off()
    cuts = np.flatnonzero(np.diff(stream // scenes.footage.views)) + 1
    axes.vlines(cuts, 0, change.max(), "0.75", label="the image changes")
    axes.plot(change, linewidth=1, label="difference from the previous frame")
    axes.plot(looked, change[looked], "o", color=np.divide(LOOKING, 255), label="the program looks")
    axes.set(xlabel="frame", ylabel="mean squared difference", xlim=(-half, len(stream) + half))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return pictures.png(figure)


def film(frames: NDArray[np.uint8], looks: NDArray[np.bool_]) -> bytes:
    """A GIF of a stream's start. The frames that were looked at have an orange border."""
    shown = []
    for frame, look in zip(frames[:SHOWN], looks, strict=False):
        shown.append(np.full((frame.shape[1] + 4, frame.shape[2] + 4, 3), LOOKING if look else 0, np.uint8))
        shown[-1][2:-2, 2:-2] = _coloured(frame)
    return pictures.gif(shown, per_second=6)


def _coloured(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.broadcast_to(frame, (3, *frame.shape[1:])).transpose(1, 2, 0)
