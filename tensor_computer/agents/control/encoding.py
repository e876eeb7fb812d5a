"""How observations become words, and words become actions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from train_harness.errors import UserError
from train_harness.kernel import inlined, kernel

MOST_CELLS = 1 << 18  # in an observation; a 210 × 160 colour screen has 100,800
MOST_CHOICES, MOST_OUTPUTS = 256, 32  # values of one discrete number, and numbers in an action
LARGEST_OUTPUT = 1 << 28  # in words, for an action with no bounds
ARRAY_SPACES = ("Box", "Discrete", "MultiBinary", "MultiDiscrete")


class Part(NamedTuple):
    """An array in an observation, and the keys that lead to it. Its words are its cells times `scale`."""

    shape: tuple[int, ...]
    scale: int = 1
    path: tuple[int | str, ...] = ()


class Actions(NamedTuple):
    """An action is a word for each of its numbers. A Box's are times `scale`, and others count from 0."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    space: str = "Discrete"
    dtype: str = "int64"
    shape: tuple[int, ...] = ()
    scale: int = 1

    @property
    def bounds(self) -> list[tuple[int, int]]:
        """Each word's least and greatest value."""
        pairs = zip(self.low, self.high, strict=True)
        return [(low, high) if self.space == "Box" else (0, high - low) for low, high in pairs]

    @property
    def counts(self) -> tuple[int, ...]:
        """How many values each word has, if the actions are discrete and few enough to list."""
        counts = tuple(high + 1 for _, high in self.bounds)
        return counts if self.space != "Box" and math.prod(counts) <= MOST_CHOICES else ()

    def decoded(self, words: Sequence[int]) -> Any:
        """The action as the environment takes it."""
        if self.space == "Discrete":
            return words[0] + self.low[0]
        numbers = [word / self.scale for word in words] if self.space == "Box" else np.add(words, self.low)
        return np.array(numbers, self.dtype).reshape(self.shape)


@dataclass(frozen=True)
class Encoding:
    """A policy's array holds the parts' words, one of memory, and room for the action's words if they are several."""

    parts: tuple[Part, ...]
    actions: Actions

    @classmethod
    def of(cls, environment: Any, fraction_bits: int) -> Self:
        """For an environment's spaces. Floats keep `fraction_bits` binary places, and integers stay as they are."""
        try:
            parts = tuple(_parts(environment.observation_space, 1 << fraction_bits, ()))
            encoding = cls(parts, _actions(environment.action_space, 1 << fraction_bits))
            if not 0 < encoding.size <= MOST_CELLS:
                raise UserError(f"it observes {encoding.size:,} numbers. Programs read from 1 to {MOST_CELLS:,}.")
        except UserError as error:
            raise UserError(f"{environment.spec.id}: {error}") from None
        return encoding

    @cached_property
    def size(self) -> int:
        """The words in an observation."""
        return sum(math.prod(part.shape) for part in self.parts)

    def write(self, observation: Any, words: NDArray[np.int32]) -> None:
        """Put an observation at the start of `words`."""
        for shape, scale, path in self.parts:
            cells = np.asarray(reduce(getitem, path, observation))
            if cells.shape != shape:
                raise UserError(f"The policy takes observations of shape {shape}, not {cells.shape}.")
            _observe(cells, scale, words)
            words = words[cells.size :]


def _parts(space: Any, scale: int, path: tuple[int | str, ...]) -> Iterator[Part]:
    if (kind := type(space).__name__) in ("Tuple", "Dict"):
        for key, inner in space.items() if kind == "Dict" else enumerate(space):
            yield from _parts(inner, scale, (*path, key))
    elif kind not in ARRAY_SPACES:
        raise UserError(f"it observes a {kind} space. Programs read {', '.join(ARRAY_SPACES)}, Tuple and Dict.")
    elif space.dtype == np.float16:
        raise UserError("its observations are float16. Programs read float32, float64 and integers.")
    else:
        yield Part(tuple(space.shape), scale if space.dtype.kind == "f" else 1, path)


def _actions(space: Any, scale: int) -> Actions:
    if (kind := type(space).__name__) not in ARRAY_SPACES:
        raise UserError(f"its actions are a {kind} space. Programs need one of {', '.join(ARRAY_SPACES)}.")
    scale = scale if space.dtype.kind == "f" else 1
    if kind == "Box":
        low, high = np.clip(np.array([space.low, space.high], float) * scale, -LARGEST_OUTPUT, LARGEST_OUTPUT)
        if ((np.ceil(low) >= np.floor(high)) & (space.low < space.high) | (np.ceil(low) > high)).any():
            raise UserError(f"its actions' bounds do not suit steps of 1/{scale}. Change task.fraction_bits.")
    else:
        low = np.broadcast_to(getattr(space, "start", 0), space.shape)
        high = low + (1 if kind == "MultiBinary" else getattr(space, "nvec", getattr(space, "n", 0)) - 1)
    if not 0 < low.size <= MOST_OUTPUTS or (kind != "Box" and (high - low).max() >= MOST_CHOICES):
        raise UserError(f"an action may have {MOST_OUTPUTS} numbers, and a discrete one {MOST_CHOICES} values.")
    lows, highs = (tuple(map(int, np.ravel(each))) for each in (np.ceil(low), np.floor(high)))
    return Actions(lows, highs, kind, space.dtype.name, tuple(space.shape), scale)


@inlined
def encode(observation: NDArray[Any], scale: int, words: NDArray[np.int32]) -> None:
    """Write each cell times `scale`, rounded to the nearest word. NaN becomes 0."""
    if observation.itemsize == 1:  # nothing to round, so the loop is a few vector instructions
        for place in range(observation.size):
            words[np.uint64(place)] = observation.flat[place] * scale
        return
    for place in range(observation.size):
        value = np.rint(np.float64(observation.flat[place]) * scale)
        words[np.uint64(place)] = 0 if np.isnan(value) else min(max(value, INT_MIN), INT_MAX)


@kernel
def _observe(observation: NDArray[Any], scale: int, words: NDArray[np.int32]) -> None:
    encode(observation, scale, words)
