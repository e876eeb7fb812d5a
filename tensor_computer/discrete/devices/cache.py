"""The write-back cache. It never changes a result, so it keeps tags and counts, and RAM keeps the bytes.

`Cache(lines=256, ways=4)` is a write-back, write-allocate cache of 8-word lines in front of the stack and RAM. Devices
are not cached. The line at a physical address is `address // 32`, and its set is that modulo `lines / ways`; `ways=1`
is direct-mapped. A miss evicts the line of the set that was used longest ago.

Counters: `cache/hits`, `cache/misses`, and `cache/write_backs`, the dirty lines evicted.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.discrete.bus import Bus, Device
from tensor_computer.isa.devices import CACHE_LINES, CACHE_WAYS, LINE_WORDS
from tensor_computer.isa.semantics import WORD_BYTES
from train_harness.errors import UserError
from train_harness.kernel import inlined

COUNTS = np.dtype([(name, "i8") for name in ("hits", "misses", "write_backs")], align=True)
MAX_LINES = 2**21  # all of RAM
LINE_BYTES = LINE_WORDS * WORD_BYTES
VACANT = -2  # an entry is `tag << 1 | dirty`


class State(NamedTuple):
    """A cache. With no sets, there is none."""

    lines: NDArray[np.int64]  # (sets, ways), the most recently used first
    counts: NDArray[Any]  # one COUNTS record


def state(sets: int, ways: int) -> State:
    """An empty cache."""
    return State(np.full((sets, ways), VACANT, np.int64), np.zeros(1, COUNTS))


class Cache(Device):
    """A set-associative cache in front of the stack and RAM. `ways=1` is direct-mapped."""

    def __init__(self, lines: int = CACHE_LINES, ways: int = CACHE_WAYS) -> None:
        if not 1 <= ways <= lines <= MAX_LINES or lines % ways:
            raise UserError(f"A cache has up to {MAX_LINES:,} lines and ways that divide them, not {lines} and {ways}.")
        self.lines, self.ways = lines, ways

    def attach(self, bus: Bus) -> None:
        """Start empty."""
        self._state = bus.stages["cache"] = state(self.lines // self.ways, self.ways)

    @property
    def counters(self) -> dict[str, int]:
        """Hits, misses, and dirty lines evicted."""
        return {f"cache/{name}": self._state.counts[name].item() for name in COUNTS.names or ()}


@inlined
def touch(entries: NDArray[np.int64], tag: int, dirty: int) -> int:
    """Bring a tag to the front of a set. Gives its old entry on a hit, and on a miss the entry that it evicts."""
    moved = tag << 1
    for way in range(len(entries)):
        moved, entries[way] = entries[way], moved
        if moved >> 1 == tag:
            dirty |= moved & 1
            break
    entries[0] |= dirty
    return moved


@inlined
def record(cache: State, address: int, writing: int) -> int:
    """Count an access to a physical address, and give the number of lines that cross the bus."""
    line, counts = address // LINE_BYTES, cache.counts[0]
    displaced = touch(cache.lines[np.uint32(line) % np.uint32(len(cache.lines))], line, writing)
    if displaced >> 1 == line:
        counts.hits += 1
        return 0
    counts.misses += 1
    counts.write_backs += displaced & 1
    return 1 + (displaced & 1)
