"""Where a task's arguments come from. Each domain draws small values for training and extreme ones for checks."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tensor_computer.isa.calling import Value
from tensor_computer.isa.semantics import INT_MAX, INT_MIN, MASK, wrap

WIDTH = 32
SMALL_BITS = (3, 5, 8, 8, 12, 32)
ANY_BITS = (1, 2, 4, 8, 16, 24, 32, 32, 32)
EDGES = np.array([INT_MIN, INT_MIN + 1, -1, 0, 1, INT_MAX - 1, INT_MAX])
SMALL_LENGTH, LONGEST = 6, 256


class Domain(Protocol):
    """The values of one argument."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One value. `earlier` holds the arguments before this one."""


@dataclass(frozen=True)
class Word:
    """An integer from `low` to `high`, of any magnitude."""

    low: int = INT_MIN
    high: int = INT_MAX

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One word."""
        return int(self.several(random, small, 1)[0])

    def several(self, random: Generator, small: bool, count: int) -> NDArray[np.int64]:
        """Words of one magnitude, so that narrow ones repeat; unless `small`, sometimes with extremes among them."""
        choices = SMALL_BITS if small else ANY_BITS
        reach, centre = 1 << choices[random.integers(len(choices))], min(max(0, self.low), self.high)
        words = random.integers(max(self.low, centre - reach), min(self.high, centre + reach), count, endpoint=True)
        if not small and random.random() < 0.25:
            words = np.where(random.random(count) < 0.5, random.choice(EDGES, count).clip(self.low, self.high), words)
        return words


@dataclass(frozen=True)
class Bits:
    """A bit pattern: random or sparse between two positions, and all 0s or all 1s below and above them."""

    mask: int = MASK
    nonzero: bool = False

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One word."""
        noise, first, second, shape = random.bit_generator.random_raw(4).tolist()
        low, high = sorted((first % WIDTH, second % WIDTH))
        low, high = [(low, high), (0, high), (low, WIDTH), (0, WIDTH), (low, low)][shape % 5]
        noise = 1 << low | 1 << noise % WIDTH if shape >> 13 & 3 == 0 else noise
        word = (noise & (1 << high) - (1 << low)) | 1 << high
        word ^= (1 << low) - 1 if shape >> 8 & 3 == 0 else 0
        word ^= MASK if shape >> 10 & 7 == 0 else 0
        return int(wrap(word & self.mask)) or int(self.nonzero)


@dataclass(frozen=True)
class Array:
    """Words in any order, sorted and reversed among them."""

    min_length: int = 0
    element: Word = Word()
    ascending: bool = False

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One array."""
        longest = SMALL_LENGTH if small else LONGEST if random.random() < 0.5 else 2 * SMALL_LENGTH
        shortest = max(self.min_length, 1 if small else 0)
        length = int(random.integers(shortest, longest, endpoint=True))
        if longest == LONGEST and random.random() < 0.02:
            length = LONGEST
        words, order = self.element.several(random, small, length), random.random()
        if self.ascending or order < 0.2:
            words = np.sort(words)[:: 1 if self.ascending or order < 0.1 else -1]
        return list(words.tolist())


@dataclass(frozen=True)
class Index:
    """A position in the first argument."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One index."""
        return int(random.integers(np.size(earlier[0])))
