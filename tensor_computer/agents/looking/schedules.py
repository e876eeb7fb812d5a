"""Ways to look that are not learned: every frame, every k-th, and past a threshold on a difference."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.agents.looking.gate import LABELS, Scenes

TUNING_STREAMS = 64
THRESHOLDS = 200  # tried for each difference
DIFFERENCES, LARGEST = LABELS[2:6], 255**2


class Watched(NamedTuple):
    """Whether each frame of each stream was looked at, and whether its answer was right: (..., streams, frames)."""

    looks: NDArray[np.bool_]
    right: NDArray[np.bool_]

    def reward(self, price: float) -> NDArray[np.float64]:
        """For a frame, on average."""
        return self.right.mean(axis=(-2, -1)) - price * self.looks.mean(axis=(-2, -1))

    def figures(self, price: float) -> dict[str, float | None]:
        """For a result."""
        calls = int(self.looks.sum())
        reduction = self.looks.size / calls if calls else None
        reward = float(self.reward(price))
        return {"accuracy": float(self.right.mean()), "calls": calls, "call_reduction": reduction, "reward": reward}


def watched(scenes: Scenes, streams: NDArray[np.int64], looks: NDArray[np.bool_]) -> Watched:
    """What comes of looking at these frames. The answer is 0 before the first look."""
    last = np.maximum.accumulate(np.where(looks, np.arange(streams.shape[1]), -1), axis=-1)
    answers = scenes.answers[streams[np.arange(len(streams))[:, None], last]] * (last >= 0)
    return Watched(looks, answers == scenes.truths[streams])


def evenly(streams: NDArray[np.int64], calls: int) -> NDArray[np.bool_]:
    """At least this many looks in all, evenly spaced from each stream's first frame."""
    count, frames = streams.shape
    each = -(-calls // count)
    return np.tile(np.isin(np.arange(frames), np.arange(each) * frames // max(1, each)), (count, 1))


class Threshold(NamedTuple):
    """Looks at the first frame, and whenever one of the gate's differences passes a level."""

    difference: str
    level: int

    @classmethod
    def tuned(cls, scenes: Scenes, streams: NDArray[np.int64], price: float) -> "Threshold":
        """The difference and the level with the best reward on these streams."""
        rewards = {}
        for difference in DIFFERENCES:
            steps = scenes.differences[streams[:, 1:], streams[:, :-1], LABELS.index(difference) % 2]
            levels = np.linspace(0, steps.max(), THRESHOLDS).astype(int)
            for level, looks in zip(levels.tolist(), _looks(scenes, streams, difference, levels), strict=True):
                rewards[cls(difference, level)] = float(watched(scenes, streams, looks).reward(price))
        return max(rewards, key=rewards.__getitem__)

    @classmethod
    def spending(cls, difference: str, scenes: Scenes, streams: NDArray[np.int64], share: float) -> "Threshold":
        """The level at which looks fall to this share of the frames, and no lower. It reads no answers."""
        below = bisect_left(
            range(LARGEST), True, key=lambda level: cls(difference, level).looks(scenes, streams).mean() < share
        )
        return cls(difference, below - 1)

    @classmethod
    def best_difference(cls, scenes: Scenes, streams: NDArray[np.int64], share: float) -> str:
        """The one that is right most often on these streams, when it may look at this share of the frames."""

        def accuracy(difference: str) -> float:
            looks = cls.spending(difference, scenes, streams, share).looks(scenes, streams)
            return float(watched(scenes, streams, looks).right.mean())

        return max(DIFFERENCES, key=accuracy)

    def looks(self, scenes: Scenes, streams: NDArray[np.int64]) -> NDArray[np.bool_]:
        """(streams, frames)."""
        return _looks(scenes, streams, self.difference, np.array([self.level]))[0]


def thresholds(
    training: Scenes, scenes: Scenes, streams: NDArray[np.int64], price: float, share: float
) -> dict[str, dict[str, Any]]:
    """The figures of two thresholds, tuned on `training`: for the reward, and for a program's share of looks."""
    tuning = np.array([*map(training.stream, range(TUNING_STREAMS))])
    difference = Threshold.best_difference(training, tuning, share)
    ways = {
        "threshold": Threshold.tuned(training, tuning, price),
        "threshold_same_calls": Threshold.spending(difference, scenes, streams, share),
    }
    return {
        name: way._asdict() | watched(scenes, streams, way.looks(scenes, streams)).figures(price)
        for name, way in ways.items()
    }


def _looks(scenes: Scenes, streams: NDArray[np.int64], difference: str, levels: NDArray[np.int64]) -> NDArray[np.bool_]:
    """(levels, streams, frames)."""
    looks, reference = np.ones((streams.shape[1], len(levels), len(streams)), bool), streams[:, 0]
    for time, frames in enumerate(streams.T[1:], 1):
        looks[time] = scenes.differences[frames, reference, LABELS.index(difference) % 2] > levels[:, None]
        reference = np.where(looks[time], frames, reference) if difference.endswith("departure") else frames
    return looks.transpose(1, 2, 0)
