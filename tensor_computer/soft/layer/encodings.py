"""How a tensor stands for a word: as a distribution over some values, or as soft bits. An array is a row of either."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from tensor_computer.isa.calling import as_word
from tensor_computer.soft.bits import WORD_BITS, constant, match, to_bits
from train_harness.errors import UserError

MAX_VALUES = 1 << 16


class Encoding(ABC):
    """The meaning of a tensor's last dimension."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of that dimension."""

    @property
    @abstractmethod
    def values(self) -> Sequence[int]:
        """The words that it can stand for."""

    @abstractmethod
    def distribution(self, tensor: Tensor) -> Tensor:
        """The probability of each of the `values`."""

    @abstractmethod
    def coded(self, words: Sequence[int]) -> Tensor:
        """Words that a program may give, as `total` takes them."""

    @abstractmethod
    def total(self, codes: Tensor, cases: Tensor, count: int, weights: Tensor) -> Tensor:
        """For each of `count` cases, the sum of its n words by their weights (..., n): (..., count, size)."""


class Values(Encoding):
    """A probability for each of these integers."""

    def __init__(self, values: Sequence[int]) -> None:
        if not isinstance(values, range | list | tuple) or not 0 < len(values) <= MAX_VALUES:
            raise UserError(f"{values!r:.40}: list from 1 to {MAX_VALUES:,} values, as range(10) does, or give Bits.")
        self._values = tuple(map(as_word, values))
        self._positions = {value: position for position, value in enumerate(self._values)}
        if len(self._positions) < len(values):
            raise UserError(f"{values!r:.40}: a value is listed twice.")

    @property
    def size(self) -> int:
        """How many there are."""
        return len(self._values)

    @property
    def values(self) -> Sequence[int]:
        """As signed words."""
        return self._values

    def distribution(self, tensor: Tensor) -> Tensor:
        """The tensor itself."""
        return tensor

    def coded(self, words: Sequence[int]) -> Tensor:
        """Each word's position among the values, or the one past them."""
        return torch.tensor([self._positions.get(word, self.size) for word in words])

    def total(self, codes: Tensor, cases: Tensor, count: int, weights: Tensor) -> Tensor:
        """A word that is not among the values adds nothing."""
        classes = self.size + 1
        return summed(weights, cases * classes + codes, count * classes).unflatten(-1, (count, classes))[..., :-1]


@dataclass(frozen=True)
class Bits(Encoding):
    """Soft bits, lowest first. An argument's are independent; a result gives the chance of each of its low bits."""

    width: int
    signed: bool = False

    def __post_init__(self) -> None:
        if self.width not in range(1, WORD_BITS + 1):
            raise UserError(f"Bits({self.width!r}): a word has from 1 to {WORD_BITS} bits.")

    @property
    def size(self) -> int:
        """The width."""
        return self.width

    @property
    def values(self) -> range:
        """Every integer of this width."""
        if 1 << self.width > MAX_VALUES:
            widest = MAX_VALUES.bit_length() - 1
            raise UserError(f"Bits({self.width}): an argument has at most {widest} bits. SoftMachine takes wider ones.")
        least = -(1 << self.width - 1) if self.signed else 0
        return range(least, least + (1 << self.width))

    def distribution(self, tensor: Tensor) -> Tensor:
        """The product over the bits."""
        return match(tensor, constant(self.values, tensor))

    def coded(self, words: Sequence[int]) -> Tensor:
        """Their bits, as (width, words)."""
        return to_bits(words, self.width).T.bool()

    def total(self, codes: Tensor, cases: Tensor, count: int, weights: Tensor) -> Tensor:
        """A word adds its weight to each bit that it has set."""
        return summed(codes * weights[..., None, :], cases, count).mT


@dataclass(frozen=True)
class ArrayOf:
    """An array argument, with a dimension for its elements before the last. If `returned`, it is an output too."""

    element: Sequence[int] | Encoding
    returned: bool = False


Kind: TypeAlias = Sequence[int] | Encoding | ArrayOf


def summed(weights: Tensor, places: Tensor, count: int) -> Tensor:
    """The total of the weights (..., n) that go to each of `count` places."""
    return weights.new_zeros(*weights.shape[:-1], count).scatter_add(-1, places.expand_as(weights), weights)


def encoding_of(kind: Kind) -> Encoding:
    """That of a word, or of an array's elements."""
    element = kind.element if isinstance(kind, ArrayOf) else kind
    return element if isinstance(element, Encoding) else Values(element)
