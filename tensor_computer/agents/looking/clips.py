"""Real images as short looping clips that drift and flicker, and streams that cut from one clip to another."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.agents.networks import mnist
from tensor_computer.agents.networks.pictures import ImageFormat, read_picture
from train_harness.errors import UserError

PICTURE = ImageFormat((3, 96, 96), digits=False)  # what a user's pictures are scaled to
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm")
FEWEST_IMAGES, MOST_FRAMES = 4, 4096  # the second counts the frames of all training clips, or of all test clips
STEPS_ACROSS = 28  # a drift is at most this fraction of the width, and at least a pixel


class Clips(NamedTuple):
    """`labels` is None for pictures that have none."""

    stills: NDArray[np.uint8]  # (clips, channels, height, width)
    frames: NDArray[np.uint8]  # (clips, views, channels, height, width)
    labels: NDArray[np.int64] | None

    @property
    def flat(self) -> NDArray[np.uint8]:
        """All frames in a row, as streams number them."""
        return self.frames.reshape(-1, *self.frames.shape[2:])


@dataclass(frozen=True)
class Footage:
    """Settings. The clips are the same for every seed, so that encodings can be shared."""

    path: str | Path | None = None  # a folder of MNIST's files or of pictures; None downloads MNIST
    training: int = 240  # images
    test: int = 50
    views: int = 6  # frames in a clip
    flicker: float = 0.4  # the largest share of its brightness that a frame loses
    noise: float = 4.0  # the standard deviation, in levels of 255
    shortest: int = 5  # frames between cuts
    longest: int = 25
    frames: int = 500  # in a stream

    def __post_init__(self) -> None:
        if min(self.training, self.test) < 2 or not 0 < self.views * max(self.training, self.test) <= MOST_FRAMES:
            raise UserError(f"data: training and test each need 2 images or more, and at most {MOST_FRAMES:,} views.")
        if not (1 <= self.shortest <= self.longest and self.frames >= 2 and 0 <= self.flicker <= 1 and self.noise >= 0):
            raise UserError("data: give 1 <= shortest <= longest, frames >= 2, flicker from 0 to 1 and noise >= 0.")

    def clips(self) -> tuple[Clips, Clips]:
        """For training, and for the test. They share no image."""
        random = np.random.default_rng(0)
        if self.path is not None and not any(Path(self.path).glob("*idx3-ubyte*")):
            training, test = ((stills, None) for stills in self._pictures(Path(self.path), random))
            return self._filmed(*training, random), self._filmed(*test, random)
        parts = []
        for images, count in (
            (mnist.read("train", self.path), self.training),
            (mnist.read("t10k", self.path), self.test),
        ):
            pixels, labels, _ = images.part(random.permutation(len(images.labels))[:count])
            parts.append(self._filmed(pixels, labels, random))
        return parts[0], parts[1]

    def stream(self, clips: int, seed: int) -> NDArray[np.int64]:
        """The numbers of a stream's frames. It steps back or forth in a clip, and now and then cuts to another."""
        random = np.random.default_rng(seed)
        lengths = random.integers(self.shortest, self.longest + 1, self.frames // self.shortest + 1)
        shot = np.searchsorted(np.cumsum(lengths), np.arange(self.frames), side="right")
        clip = (random.integers(clips) + np.cumsum(random.integers(1, clips, len(lengths)))) % clips
        view = random.integers(self.views, size=len(lengths))[shot] + np.cumsum(random.choice([-1, 1], self.frames))
        return clip[shot] * self.views + view % self.views

    def _pictures(self, folder: Path, random: Generator) -> list[NDArray[np.uint8]]:
        """Where there are too few for both parts, they share them in proportion. Copies count once."""
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
        paths = sorted(folder / path for path in found if not any(part[0] == "." for part in path.parts))
        wanted, stills = self.training + self.test, dict[bytes, NDArray[np.uint8]]()
        for number in random.permutation(len(paths)):
            if len(stills) < wanted:
                still = read_picture(paths[number], PICTURE)
                stills[still.tobytes()] = still
        if len(stills) < FEWEST_IMAGES:
            raise UserError(
                f"data.path={folder}: is not a folder of MNIST's files or of {FEWEST_IMAGES} or more pictures."
            )
        test = min(max(2, len(stills) * self.test // wanted), len(stills) - 2)
        return np.split(np.array([*stills.values()]), [len(stills) - test])

    def _filmed(self, stills: NDArray[np.uint8], labels: NDArray[np.int64] | None, random: Generator) -> Clips:
        """Each clip goes once around an ellipse of its own. Each frame has its own brightness and noise."""
        height, width = stills.shape[2:]
        reach = max(1, round(width / STEPS_ACROSS))
        padded = np.pad(stills, [(0, 0), (0, 0), (reach, reach), (reach, reach)], mode="edge")
        frames = np.empty((len(stills), self.views, *stills.shape[1:]), np.uint8)
        for still, clip in zip(padded, frames, strict=True):
            phases = random.random(2)
            for view in range(self.views):
                top, left = np.rint(reach + reach * np.sin(2 * np.pi * (phases + view / self.views))).astype(int)
                lit = still[:, top : top + height, left : left + width] * (1 - self.flicker * random.random())
                clip[view] = np.rint(lit + random.normal(0, self.noise, lit.shape)).clip(0, 255)
        return Clips(stills, frames, labels)
