"""How observations become words, and words become actions."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from train_harness.errors import UserError
from train_harness.kernel import inlined

MOST_CELLS = 1 << 18  # in an observation; a 210 × 160 colour screen has 100,800
MOST_ACTIONS = 256
ARRAY_SPACES = ("Box", "Discrete", "MultiBinary", "MultiDiscrete")


class Encoding(NamedTuple):
    """An observation is its cells in row-major order, each times `scale`. Actions count from `first_action`."""

    shape: tuple[int, ...]
    scale: int
    actions: int
    first_action: int = 0

    @classmethod
    def of(cls, environment: Any, fraction_bits: int) -> Self:
        """For an environment's spaces. Floats keep `fraction_bits` binary places, and integers stay as they are."""
        name, seen, done = environment.spec.id, environment.observation_space, environment.action_space
        if type(done).__name__ != "Discrete":
            raise UserError(f"{name}: its actions are a {type(done).__name__} space. Programs need a Discrete one.")
        if type(seen).__name__ not in ARRAY_SPACES:
            raise UserError(
                f"{name}: its observations are a {type(seen).__name__} space. Programs need one of "
                f"{', '.join(ARRAY_SPACES)}."
            )
        if seen.dtype == np.float16:
            raise UserError(f"{name}: its observations are float16. Programs read float32, float64 and integers.")
        if math.prod(seen.shape) > MOST_CELLS or done.n > MOST_ACTIONS:
            raise UserError(f"{name}: the limits are {MOST_CELLS:,} observed numbers and {MOST_ACTIONS} actions.")
        return cls(tuple(seen.shape), 1 << fraction_bits if seen.dtype.kind == "f" else 1, int(done.n))

    @property
    def size(self) -> int:
        """The words in an observation."""
        return math.prod(self.shape)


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
