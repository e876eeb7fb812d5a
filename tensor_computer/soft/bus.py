"""The soft bus. Every part of the machine sees each access, and answers as far as the address is its own."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tensor_computer.isa.memory_map import Layout, Region
from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.program import Program
from tensor_computer.isa.semantics import WORD_BYTES
from tensor_computer.soft.bits import constant, match, stacked, to_bits, total

Storage: TypeAlias = dict[str, Any]  # the state of all that is behind the bus; parts replace their own entries

OFFSET_BITS = 2


class Span(NamedTuple):
    """The bytes of a word that an access moves."""

    offset: int
    size: int

    def bits(self, width: int) -> slice:
        """Its place in a word. A byte is a quarter of a word of any width."""
        return slice(self.offset * width // WORD_BYTES, (self.offset + self.size) * width // WORD_BYTES)


WHOLE = Span(0, WORD_BYTES)


class Request(NamedTuple):
    """A mixture of aligned loads and stores within one word."""

    address: Tensor
    spans: tuple[Span, ...]
    loads: Tensor | None  # (..., spans): the weight of each
    stores: Tensor | None
    value: Tensor  # what a store takes its low bytes from


class Reply(NamedTuple):
    """For each span, how far a load or a store of it would be accepted, and what a load would give."""

    words: Tensor  # (..., spans, width): whole words, each times its `loadable`
    loadable: Tensor  # (..., spans)
    storable: Tensor


def combined(replies: Iterable[Reply]) -> Reply:
    """The answer of several parts, whose addresses differ."""
    return Reply(*map(total, zip(*replies, strict=True)))


@cache
def spans_of(size: int) -> tuple[Span, ...]:
    """The aligned places for an access of this many bytes."""
    return tuple(Span(offset, size) for offset in range(0, WORD_BYTES, size))


def exchange(cells: Tensor, attention: Tensor, request: Request) -> tuple[Tensor, Reply]:
    """Serve a request from cells (..., n, width) under attention (..., spans, n), and give the cells after it."""
    accepted, width = attention.sum(-1), cells.shape[-1]
    words = constant((0,), cells) if request.loads is None else attention @ cells
    if request.stores is not None:
        places = [span.bits(width) for span in request.spans]
        placed = stacked([pad(request.value[..., : at.stop - at.start], (at.start, width - at.stop)) for at in places])
        covered = constant(tuple((1 << at.stop) - (1 << at.start) for at in places), cells)
        shares = (attention * request.stores[..., None]).mT  # (..., n, spans)
        cells = cells * (1 - shares @ covered) + shares @ placed
    return cells, Reply(words, accepted, accepted)


class Memory(nn.Module):
    """Words at any addresses. An access attends over the mapped words only, so its cost grows with nothing else."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.regions, self.addresses, self.mapped = (f"{name}.{part}" for part in ("regions", "addresses", "mapped"))

    def holding(self, regions: Sequence[Region], cells: Tensor, sizes: Tensor | None = None) -> Storage:
        """The storage for regions, given their words end to end and, if they vary in the batch, their sizes."""
        places = [(number, at) for number, region in enumerate(regions) for at in range(0, region.size, WORD_BYTES)]
        numbers, offsets = torch.tensor(places, dtype=torch.int64).reshape(-1, 2).unbind(-1)
        starts, full = torch.tensor(list(regions), dtype=torch.int64).reshape(-1, 2).unbind(-1)
        sizes = full if sizes is None else sizes
        mapped = offsets + torch.arange(WORD_BYTES)[:, None] < sizes[..., None, numbers]  # (..., 4, words)
        addresses = to_bits(starts[numbers] + offsets, cells.shape[-1])[:, OFFSET_BITS:]
        return {self.name: cells, self.regions: tuple(regions), self.addresses: addresses, self.mapped: mapped.float()}

    def cells(self, storage: Storage) -> Tensor:
        """The words, as (..., words, width)."""
        return storage[self.name]

    def replace(self, storage: Storage, cells: Tensor) -> None:
        """Hold these words instead."""
        storage[self.name] = cells

    def visit(self, storage: Storage, attention: Tensor) -> None:
        """Words are about to be read or written, by each row of weights (..., turns, words) in turn."""

    def locate(self, storage: Storage, address: Tensor) -> Tensor:
        """The probability that an address falls in each word."""
        return match(address[..., OFFSET_BITS:], storage[self.addresses])

    def forward(self, storage: Storage, request: Request) -> Reply:
        """Serve a request, as far as its bytes are mapped here."""
        mapped = stacked([storage[self.mapped][..., span.offset + span.size - 1, :] for span in request.spans])
        attention = self.locate(storage, request.address)[..., None, :] * mapped
        cells, reply = exchange(self.cells(storage), attention, request)
        if request.stores is not None:
            self.replace(storage, cells)
        return reply


class Bus(nn.Module):
    """The stack and the rest of RAM, with no devices. Unless `open_stack`, only pushes and pops reach the stack."""

    def __init__(self, *, open_stack: bool = True) -> None:
        super().__init__()
        self.stack, self.ram, self.open_stack = Memory("stack"), Memory("ram"), open_stack

    def start(self, program: Program, layout: Layout, width: int) -> Storage:
        """The storage of whatever else is on the bus."""
        return {}

    def access(self, storage: Storage, request: Request) -> Reply:
        """Serve loads and stores."""
        memories = [self.ram, self.stack] if self.open_stack else [self.ram]
        return combined(memory(storage, request) for memory in memories)

    def access_stack(self, storage: Storage, request: Request) -> Reply:
        """Serve pushes and pops."""
        return self.stack.forward(storage, request)

    def account(self, storage: Storage, reading: Tensor, writing: Tensor) -> None:
        """The latest access has completed, with these weights."""

    def command(self, storage: Storage, op: Op, weight: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        """Serve a device's instruction. Gives the word that it reads, times its weight, and the weight accepted."""
        return constant(0, a), constant(0, weight)

    def retire(self, storage: Storage, running: Tensor, faults: Tensor) -> None:
        """An instruction is over."""
