"""Looking or not as an environment, in which the encoder's answers and the frames' differences are looked up."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from tensor_computer.agents.control.encoding import Actions, Encoding, Part
from tensor_computer.agents.control.task import GymTask
from tensor_computer.agents.looking.clips import Clips, Footage
from train_harness.errors import needs_extra

with needs_extra("agents"):
    import gymnasium

# The first six are mean squared differences from black, from the previous frame, and from the last one looked at.
LABELS = ("energy", "coarse_energy", "change", "coarse_change", "departure", "coarse_departure", "age")
COARSE_CELLS = 7  # across a frame that is max-pooled


def pooling_window(shape: tuple[int, ...]) -> int:
    """The side of the windows, which do not overlap, that make a frame of this shape coarse."""
    return max(1, min(shape[1:]) // COARSE_CELLS)


class Scenes(NamedTuple):
    """Some clips, by the numbers of their frames. Frame -1 is black."""

    footage: Footage
    differences: NDArray[np.int32]  # (frames + 1, frames + 1, fine or coarse)
    answers: NDArray[np.int64]  # the encoder's, for each frame
    truths: NDArray[np.int64]

    @classmethod
    def of(cls, footage: Footage, clips: Clips, answers: NDArray[np.int64], truths: NDArray[np.int64]) -> Self:
        """`truths` has one class for each clip."""
        frames = torch.from_numpy(np.concatenate([clips.flat, 0 * clips.flat[:1]])).float()
        scales = frames.flatten(1), torch.max_pool2d(frames, pooling_window(frames.shape[1:])).flatten(1)
        differences = torch.stack([torch.cdist(each, each).square() / each.shape[1] for each in scales], dim=2)
        return cls(footage, differences.round().int().numpy(), answers, truths.repeat(footage.views))

    def stream(self, seed: int) -> NDArray[np.int64]:
        """The numbers of a stream's frames."""
        return self.footage.stream(len(self.truths) // self.footage.views, seed)


class Gate(gymnasium.Env):
    """Action 1 looks, at a price, and 0 keeps the last answer. A wrong answer costs 1."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Box(0, 255**2, (len(LABELS),), np.int32)

    def __init__(self, scenes: Scenes, price: float) -> None:
        self.scenes, self.price = scenes, price
        self._answers, self._truths = scenes.answers.tolist(), scenes.truths.tolist()

    def reset(self, *, seed: int = 0) -> tuple[NDArray[np.int32], dict[str, Any]]:
        """Begin a stream, with 0 as the answer."""
        frames = self.scenes.stream(seed)
        frames = np.append(frames, frames[-1])
        self._seen = np.zeros((len(frames), len(LABELS)), np.int32)
        self._seen[:, :2] = self.scenes.differences[frames, -1]
        self._seen[:, 2:4] = self.scenes.differences[frames, np.append(-1, frames[:-1])]
        self._frames, self._time, self._looked, self._age, self._answer = frames.tolist(), 0, -1, 0, 0
        return self._observation(), {}

    def step(self, action: int) -> tuple[NDArray[np.int32], float, bool, bool, dict[str, Any]]:
        """Answer for this frame, and measure the next."""
        frame = self._frames[self._time]
        if action:
            self._looked, self._age, self._answer = frame, 0, self._answers[frame]
        self._time, self._age = self._time + 1, self._age + 1
        cost = (self._answer != self._truths[frame]) + self.price * action
        return self._observation(), -cost, False, self._time == len(self._frames) - 1, {}

    def _observation(self) -> NDArray[np.int32]:
        seen = self._seen[self._time]
        seen[4:6], seen[6] = self.scenes.differences[self._frames[self._time], self._looked], self._age
        return seen


@dataclass(frozen=True)
class GateTask(GymTask):
    """A gate, for the learner of policies."""

    gate: Gate = field(kw_only=True)

    def open(self, name: str, **options: Any) -> tuple[Any, Encoding]:
        """The gate, whatever the name."""
        return self.gate, Encoding((Part((len(LABELS),)),), Actions((0,), (1,)))

    def goal_of(self, environment: Any) -> None:
        """No return counts as solved."""
