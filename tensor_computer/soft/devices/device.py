"""What a soft device offers to the bus."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, match, read
from tensor_computer.soft.bus import Memory, Storage
from tensor_computer.soft.loading import words_in


class Use(NamedTuple):
    """A use of a register or of an instruction. It happens with some weight, and changes the storage by as much."""

    storage: Storage
    weight: Tensor
    memories: Sequence[Memory]  # all that the bus maps

    def move(self, name: str, value: Tensor) -> None:
        """Move a vector in the storage toward a new value."""
        self.storage[name] = torch.lerp(self.storage[name], value, self.weight)


Reader: TypeAlias = Callable[[Use], Tensor]  # gives a word
Writer: TypeAlias = Callable[[Use, Tensor], Tensor | None]  # gives the share that it accepts, or None for all
Instruction: TypeAlias = Callable[[Use, Tensor, Tensor], Tensor | None]  # as a Writer, of both operands


class Device(nn.Module):
    """Something on the soft bus. Its state lives in the storage, under names with a `/` for counters."""

    def __init__(self, *memories: Memory) -> None:
        super().__init__()
        self.memories = memories
        self.readers: dict[int, Reader] = {}
        self.writers: dict[int, Writer] = {}
        self.instructions: Mapping[Op, Instruction] = {}

    def regions(self, program: Program) -> Sequence[Region]:
        """The addresses that the exact device maps, of which this one may hold only a part."""
        return ()

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """The device's first state. `mapped` holds the regions of the whole machine."""
        raise NotImplementedError

    def retire(self, storage: Storage, running: Tensor, faults: Tensor) -> None:
        """An instruction is over."""

    def map_variable(self, address: int, name: str) -> None:
        """Map a register that reads back what was written."""
        self.readers[address] = lambda use: use.storage[name]
        self.writers[address] = lambda use, word: use.move(name, word)


def blank(memory: Memory, *regions: Region) -> Storage:
    """The storage of a memory that is all zeros."""
    return memory.holding(regions, torch.zeros(sum(map(words_in, regions)), WORD_BITS))


def counters(*names: str) -> Storage:
    """Counters at 0."""
    return {name: torch.zeros(1) for name in names}


def count(storage: Storage, name: str, amount: Tensor) -> None:
    """Add to a counter."""
    storage[name] = storage[name] + amount


def first_of(size: int) -> Tensor:
    """A position that is surely 0."""
    return (torch.arange(size) == 0).float()


def as_position(word: Tensor, size: int) -> Tensor:
    """The probability of a word being each number below `size`."""
    return match(word, constant(range(size), word)) if word.shape[-1] else constant(1, word, 1)


def as_word(position: Tensor) -> Tensor:
    """A distribution over the numbers from 0, as a word."""
    return read(position, constant(range(position.shape[-1]), position, WORD_BITS))
