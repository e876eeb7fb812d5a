"""The disk. Only chosen sectors are held, so its cost does not grow with the disk's size."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import torch
from torch import Tensor

from tensor_computer.isa.devices import DISK_SECTORS, DISK_START, SECTOR_BYTES, Register
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.soft.bits import WORD_BITS, constant, total
from tensor_computer.soft.bus import Memory, Reply, Request, Storage
from tensor_computer.soft.devices.device import Device, blank, count, counters
from train_harness.errors import UserError

BUFFERED = "disk.buffered"  # the weight of each sector being the one in the buffer


class Disk(Device):
    """Holds the sectors in `held`, of a disk of `sectors`; the others fault. It has no image, so no journal."""

    def __init__(self, held: Iterable[int] = range(4), sectors: int = DISK_SECTORS) -> None:
        super().__init__(_Sectors("disk"))
        self.held, self.sectors = sorted(set(held)), sectors
        if not self.held or not 0 <= self.held[0] <= self.held[-1] < sectors <= DISK_SECTORS:
            raise UserError(f"A soft disk holds some of its sectors, and has at most {DISK_SECTORS:,}.")
        self.readers[Register.DISK_SECTORS] = lambda use: constant(sectors, use.weight, WORD_BITS)
        self.writers[Register.DISK_SYNC] = lambda use, word: None

    def regions(self, program: Program) -> Sequence[Region]:
        """The whole disk."""
        return [Region(DISK_START, SECTOR_BYTES * self.sectors)]

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Zeros, with nothing in the buffer."""
        runs = ([sector for _, sector in run] for _, run in groupby(enumerate(self.held), lambda at: at[1] - at[0]))
        regions = (Region(DISK_START + SECTOR_BYTES * run[0], SECTOR_BYTES * len(run)) for run in runs)
        return blank(self.memories[0], *regions) | {BUFFERED: torch.zeros(len(self.held))} | counters("disk/loads")


class _Sectors(Memory):
    def visit(self, storage: Storage, attention: Tensor) -> None:
        for touched in attention.unflatten(-1, (storage[BUFFERED].shape[-1], -1)).sum(-1).unbind(-2):
            count(storage, "disk/loads", (touched * (1 - storage[BUFFERED])).sum(-1, keepdim=True))
            storage[BUFFERED] = touched + (1 - touched.sum(-1, keepdim=True)) * storage[BUFFERED]

    def forward(self, storage: Storage, request: Request) -> Reply:
        weight = total(each.sum(-1, keepdim=True) for each in (request.loads, request.stores) if each is not None)
        self.visit(storage, (weight * self.locate(storage, request.address))[..., None, :])
        return super().forward(storage, request)
