"""Bus arbitration, whose cycles and stalls are differentiable costs. Each master owes a real number of words."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from tensor_computer.isa.devices import PRIORITIES, Master
from tensor_computer.isa.memory_map import Region
from tensor_computer.isa.program import Program
from tensor_computer.soft.bus import Storage
from tensor_computer.soft.devices.device import Device, count, counters

OWED = {master: f"bus.{master.name.lower()}_owed" for master in Master}
AWAITED = {master: f"bus.{master.name.lower()}_awaited" for master in Master}
WORDS = {master: f"bus/{master.name.lower()}_words" for master in Master}
STALLS = {master: f"bus/{master.name.lower()}_stalls" for master in Master}


def occupy(storage: Storage, master: Master, words: Tensor) -> None:
    """Give a master words to move, if an arbiter is counting."""
    if OWED[master] in storage:
        count(storage, OWED[master], words)


def wait_for(storage: Storage, master: Master, weight: Tensor) -> None:
    """Make the current instruction last until a master has no words left."""
    if AWAITED[master] in storage:
        count(storage, AWAITED[master], weight)


class Arbiter(Device):
    """Grants each cycle to the master of highest priority that has words to move."""

    def __init__(self, priorities: Mapping[Master, float] = PRIORITIES) -> None:
        super().__init__()
        self.order = sorted(Master, key=lambda master: -{**PRIORITIES, **priorities}[master])

    def start(self, program: Program, mapped: Sequence[Region]) -> Storage:
        """Idle."""
        return counters("bus/cycles", *(name for names in (OWED, AWAITED, WORDS, STALLS) for name in names.values()))

    def retire(self, storage: Storage, running: Tensor, faults: Tensor) -> None:
        """Pass the cycles of one instruction: one, and as many more as its words and any awaited master's need."""
        cycles, ahead = running - faults, torch.zeros_like(running)
        asking = {master: storage[OWED[master]].clamp(max=1) for master in Master}
        for master in self.order:
            ahead = ahead + storage[OWED[master]]
            waits = asking[master] * (1 if master == Master.CPU else storage[AWAITED[master]])
            cycles = cycles + waits * (ahead - cycles).clamp(min=0)
            storage[AWAITED[master]] = torch.zeros_like(running)
        count(storage, "bus/cycles", cycles)
        used = torch.zeros_like(running)
        for master in self.order:
            granted = torch.minimum(storage[OWED[master]], cycles - used)
            count(storage, STALLS[master], asking[master] * used)
            count(storage, WORDS[master], granted)
            count(storage, OWED[master], -granted)
            used = used + granted
