"""Blocks of physical memory, as the DMA and the GPU move them. A block lies within one region."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from tensor_computer.isa.devices import SECTOR_BYTES
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import constant, equals, from_bits, joined, raised, share, stacked, total
from tensor_computer.soft.bus import OFFSET_BITS, Memory, Storage
from tensor_computer.soft.loading import words_in


class SoftBlock:
    """Up to `length` words from a soft address. `fits[..., n]` is the weight of the first n being a valid block."""

    def __init__(self, memories: Sequence[Memory], storage: Storage, address: Tensor, length: int) -> None:
        self.storage, aligned, found = storage, equals(address[..., :OFFSET_BITS], 0), {}
        for memory in memories:
            whole = storage[memory.mapped][..., -1, :]
            follows = pad(from_bits(storage[memory.addresses]).diff() == 1, (1, 0))[: whole.shape[-1]]
            places = [aligned * memory.locate(storage, address) * whole]
            for _ in range(length - 1):
                places.append(raised(places[-1], 1) * follows * whole)
            found[memory] = stacked(places)  # (..., length, words)
        reached = total(attention.sum(-1) for attention in found.values())
        self.attention = {memory: share(attention, reached[..., None]) for memory, attention in found.items()}
        self.fits = joined(constant(1, reached, 1), reached)

    def peek(self) -> Tensor:
        """The words (..., length, width), with no effect on any device."""
        return total(attention @ memory.cells(self.storage) for memory, attention in self.attention.items())

    def read(self, weights: Tensor) -> Tensor:
        """The words, each of which is read with its weight (..., length)."""
        for memory, attention in self.attention.items():
            memory.visit(self.storage, attention * weights[..., None])
        return self.peek()

    def write(self, weights: Tensor, words: Tensor) -> None:
        """Write each word with its weight."""
        for memory, attention in self.attention.items():
            shares, cells = attention * weights[..., None], memory.cells(self.storage)
            memory.visit(self.storage, shares)
            covered = shares.sum(-2)[..., None]  # above 1 where an unsure address lets several words land on one
            memory.replace(self.storage, cells + (shares.mT @ words - covered * cells) / covered.clamp(min=1))


class FixedBlock(NamedTuple):
    """Bytes at a known address."""

    memory: Memory
    first: int  # counted from the memory's first byte
    size: int

    def fits(self, storage: Storage) -> Tensor:
        """The weight of being mapped, which varies in a batch whose arrays differ in length."""
        word, byte = divmod(self.first + self.size - 1, WORD_BYTES)
        return storage[self.memory.mapped][..., byte, word, None]

    def read(self, storage: Storage, weight: Tensor) -> Tensor:
        """The bits, end to end."""
        return self._visited(storage, weight)[..., 8 * self.first : 8 * (self.first + self.size)]

    def write(self, storage: Storage, weight: Tensor, bits: Tensor) -> None:
        """Move the bits toward these."""
        before, old, after = self._visited(storage, weight).tensor_split(
            [8 * self.first, 8 * (self.first + self.size)], -1
        )
        self.memory.replace(
            storage, joined(before, torch.lerp(old, bits, weight), after).unflatten(-1, (-1, 8 * WORD_BYTES))
        )

    def _visited(self, storage: Storage, weight: Tensor) -> Tensor:
        cells, last = self.memory.cells(storage), self.first + self.size - 1
        words = torch.tensor([*range(self.first, last, SECTOR_BYTES), last], device=cells.device) // WORD_BYTES
        self.memory.visit(storage, one_hot(words, cells.shape[-2]) * weight[..., None])
        return cells.flatten(-2)


def fixed_block(memories: Sequence[Memory], storage: Storage, block: Region) -> FixedBlock | None:
    """Where a block that is not empty lies, if it lies within one region."""
    for memory in memories:
        offset = 0
        for region in storage[memory.regions]:
            if region.start <= block.start and block.end <= region.end:
                return FixedBlock(memory, offset + block.start - region.start, block.size)
            offset += WORD_BYTES * words_in(region)
    return None
