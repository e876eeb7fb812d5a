"""Bus arbitration. It never changes a result: it counts the cycles that traffic takes, and who stalls.

The bus moves one word a cycle, for the master of highest priority among those that have words to move. Each of the
others that has any stalls for that cycle.

    Master  Priority  Words to move
    CPU     1.0       1 for an access that is not cached; 0 for a hit, 8 for a miss and 8 more for a write-back; 2 more
                      for a TLB miss
    DMA     0.8       2 for each word copied
    GPU     0.6       The block of each LOAD and STORE, rounded up to words, from when it is issued

An instruction adds its words and then takes one cycle, and as many more as it needs for the CPU to have none left. A
read of `DMA_WAIT` also lasts until the DMA has none left, and `GPU_SYNC` until the GPU has none. On equal priorities,
the master listed first wins. Counters: `bus/cycles`, and `bus/cpu_words`, `bus/cpu_stalls` and their like for `dma` and
`gpu`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.devices import PRIORITIES, Master
from train_harness.kernel import inlined

MASTERS = len(Master)
ACCOUNT = np.dtype([(name, "i8") for name in ("is_cpu", "awaited", "owed", "words", "stalls")], align=True)


class State(NamedTuple):
    """The bus's accounts. With no masters, none are kept."""

    masters: NDArray[Any]  # ACCOUNT records, from the highest priority down
    cycles: NDArray[np.int64]  # one value


def state(order: Sequence[Master]) -> State:
    """An idle bus."""
    masters = np.zeros(len(order), ACCOUNT)
    masters["is_cpu"] = [master == Master.CPU for master in order]
    return State(masters, np.zeros(1, np.int64))


class Arbiter(Device):
    """Grants each cycle to the master of highest priority that has words to move."""

    def __init__(self, priorities: Mapping[Master, float] = PRIORITIES) -> None:
        self.priorities = {**PRIORITIES, **priorities}

    def attach(self, bus: Bus) -> None:
        """Have the other masters report their traffic."""
        order = sorted(Master, key=lambda master: -self.priorities[master])
        self._state = bus.stages["arbiter"] = state(order)
        self._accounts = dict(zip(order, self._state.masters, strict=True))
        bus.occupy, bus.wait_for = self._occupy, self._wait_for

    @property
    def counters(self) -> dict[str, int]:
        """The cycles, and each master's words and stalls."""
        return {"bus/cycles": self._state.cycles.item()} | {
            f"bus/{master.name.lower()}_{name}": int(self._accounts[master][name])
            for master in Master
            for name in ("words", "stalls")
        }

    def _occupy(self, master: Master, words: int) -> None:
        self._accounts[master]["owed"] += words

    def _wait_for(self, master: Master) -> None:
        self._accounts[master]["awaited"] = True


@inlined
def record(arbiter: State, cpu_words: int) -> None:
    """Pass the cycles of one instruction: one, and as many more as its words and any awaited master's need."""
    masters = arbiter.masters
    if len(masters) == 0:
        return
    cycles, ahead = 1, 0
    for rank in range(MASTERS):
        master = masters[rank]
        master.owed += cpu_words * master.is_cpu
        ahead += master.owed
        if master.owed and (master.is_cpu or master.awaited):
            cycles = ahead
        master.awaited = False
    arbiter.cycles[0] += cycles
    used = 0
    for rank in range(MASTERS if ahead else 0):
        master = masters[rank]
        granted = min(master.owed, cycles - used)
        master.stalls += used if master.owed else 0
        master.owed -= granted
        master.words += granted
        used += granted
