"""The cache, whose expected misses are a differentiable cost. It keeps only tags, as the exact one does."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from tensor_computer.isa.devices import CACHE_LINES, CACHE_WAYS, LINE_WORDS
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import WORD_BITS, constant, joined, match, share
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.devices.device import Device, as_position, count, counters
from train_harness.errors import UserError

LINE_BITS = (LINE_WORDS * WORD_BYTES - 1).bit_length()
VALID, DIRTY = -2, -1  # an entry is its tag, and then these


def vacant(sets: int, ways: int, tag_bits: int) -> Tensor:
    """Sets with no entries. In each, the most recently used way comes first."""
    return torch.zeros(sets, ways, tag_bits + 2)


def touch(
    entries: Tensor, weights: Tensor, tag: Tensor, dirty: Tensor, eviction: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Bring a tag to the front of each set by its weight. Gives the entries, then the misses and the write-backs.

    A full set gives up each way by its share of `eviction`; by default the last, which was used longest ago.
    """
    valid, ways = entries[..., VALID], entries.shape[-2]
    present = valid * match(tag[..., None, :], entries[..., :VALID])  # (..., sets, ways)
    # As `cumprod`, whose gradient would wait for a GPU.
    absent = joined(*accumulate((1 - present).split(1, -1), torch.mul, initial=constant(1, tag, 1)))
    hits, miss = present * absent[..., :-1], absent[..., -1:]
    oldest = (torch.arange(ways, device=tag.device) == ways - 1).to(tag)
    evicted = miss * (oldest if eviction is None else torch.lerp(oldest, eviction, valid[..., -1:]))
    was_dirty = (hits * entries[..., DIRTY]).sum(-1, keepdim=True)
    front = joined(tag[..., None, :], constant(1, tag, 1), was_dirty + (1 - was_dirty) * dirty[..., None])
    pushed = joined(front, entries[..., :-1, :].flatten(-2)).unflatten(-1, (ways, -1))
    shifts = (hits + evicted).flip(-1).cumsum(-1).flip(-1) * weights[..., None]  # all up to the way that is removed
    costs = (miss[..., 0], (evicted * entries[..., DIRTY]).sum(-1))
    misses, write_backs = ((weights * cost).sum(-1, keepdim=True) for cost in costs)
    return torch.lerp(entries, pushed, shifts[..., None]), misses, write_backs


class Cache(Device):
    """Evicts a set's oldest line, unless given `eviction`: logits to learn, one for each way, newest first."""

    def __init__(self, lines: int = CACHE_LINES, ways: int = CACHE_WAYS, eviction: Tensor | None = None) -> None:
        super().__init__()
        if not 1 <= ways <= lines or lines % ways or (lines // ways).bit_count() != 1:
            raise UserError(f"A soft cache has a power of two sets, which {lines} lines in {ways} ways do not make.")
        if eviction is not None and eviction.shape != (ways,):
            raise UserError(f"A cache of {ways} ways takes {ways} eviction logits.")
        self.sets, self.ways, self.set_bits = lines // ways, ways, (lines // ways - 1).bit_length()
        self.eviction = None if eviction is None else nn.Parameter(eviction)

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Empty."""
        entries = vacant(self.sets, self.ways, WORD_BITS - LINE_BITS - self.set_bits)
        return {"cache": entries} | counters("cache/hits", "cache/misses", "cache/write_backs")

    def forward(self, storage: Storage, address: Tensor, reading: Tensor, writing: Tensor) -> Tensor:
        """Count an access to a physical address, and give the number of lines that cross the bus."""
        line, weight = address[..., LINE_BITS:], reading + writing
        sets = weight * as_position(line[..., : self.set_bits], self.sets)
        eviction = None if self.eviction is None else self.eviction.softmax(-1)
        tag, dirty = line[..., self.set_bits :], share(writing, weight)
        storage["cache"], misses, write_backs = touch(storage["cache"], sets, tag, dirty, eviction)
        for name, amount in ("hits", weight - misses), ("misses", misses), ("write_backs", write_backs):
            count(storage, f"cache/{name}", amount)
        return misses + write_backs
