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
SMALL_LENGTH, LONGEST_SEEN, LONGEST = 6, 32, 256  # of arrays: in training, in validation, and held out


class Domain(Protocol):
    """The values of one argument."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One value. `earlier` holds the arguments before this one."""


@dataclass(frozen=True)
class Word:
    """An integer from `low` to `high`, of any magnitude."""

    low: int = INT_MIN
    high: int = INT_MAX
    favoured: tuple[int, ...] = ()  # if there are any, each draw takes its words from four of these

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One word."""
        return int(self.several(random, small, 1)[0])

    def several(self, random: Generator, small: bool, count: int) -> NDArray[np.int64]:
        """Words of one magnitude, so that narrow ones repeat; unless `small`, sometimes with extremes among them."""
        if self.favoured:
            few = np.array(self.favoured)[random.integers(len(self.favoured), size=4)]
            return np.asarray(few[random.integers(4, size=count)].clip(self.low, self.high))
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
    """Words in any order. Some are sorted or reversed; unless `small`, some nearly sorted, or rising then falling."""

    min_length: int = 0
    element: Word = Word()
    ascending: bool = False
    max_length: int = LONGEST
    small_length: int = SMALL_LENGTH

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One array."""
        length = self.length(random, small)
        words, order = self.element.several(random, small, length), random.random()
        if self.ascending or order < 0.2:
            words = np.sort(words)[:: 1 if self.ascending or order < 0.1 else -1]
        elif not small and length and order < 0.25:
            words, pair = np.sort(words), random.integers(length, size=2)
            words[pair] = words[pair[::-1]]
        elif not small and order < 0.3:
            words = np.sort(words)
            words = np.concatenate([words[::2], words[1::2][::-1]])
        return list(words.tolist())

    def length(self, random: Generator, small: bool) -> int:
        """Any length, with short ones and the longest drawn more often."""
        longest = self.small_length if small else self.max_length if random.random() < 0.5 else 2 * SMALL_LENGTH
        shortest = max(self.min_length, 1 if small else 0)
        length = int(random.integers(shortest, max(shortest, min(longest, self.max_length)), endpoint=True))
        return longest if not small and longest == self.max_length and random.random() < 0.02 else length


@dataclass(frozen=True)
class Index:
    """A position in the first argument, from `first` on; `beyond` admits that many past its end."""

    first: int = 0
    beyond: int = 0

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One index."""
        return int(random.integers(self.first, np.size(earlier[0]) + self.beyond))


@dataclass(frozen=True)
class Key:
    """A word to look for in the first argument: mostly an element, else an element's neighbour or any word."""

    def draw(self, random: Generator, small: bool, earlier: list[Value]) -> Value:
        """One word."""
        way = random.random()
        if way < 0.15 or not np.size(earlier[0]):
            return Word().draw(random, small, earlier)
        return int(wrap(int(random.choice(earlier[0])) + (int(random.choice((-1, 1))) if way < 0.35 else 0)))
