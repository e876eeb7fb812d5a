"""A hash table of 64-bit keys that is used a batch at a time, so that memory is fetched ahead of each probe."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tensor_computer.learn.enumeration.evaluation import Words
from train_harness.kernel import inlined, kernel

ABSENT = -1
FIRST_SLOTS, GROWTH, LOOKAHEAD = 1 << 10, 4, 24


@intrinsic
def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])
        options = [ir.IntType(32)(option) for option in (0, 3, 1)]  # for reading, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])
        return context.get_dummy_value()

    return types.none(array, index), generate


@inlined
def _probe(slots: Words, keys: Words, at: int) -> int:
    """Where a key is, or the free slot where it would go. A slot is a key, or 0, and then its value."""
    last = len(slots) - 2
    _prefetch(slots, (keys[min(at + LOOKAHEAD, len(keys) - 1)] >> 36) & last)
    place = (keys[at] >> 36) & last
    while slots[place] != 0 and slots[place] != keys[at]:
        place = (place + 2) & last
    return int(place)


@kernel
def _insert(slots: Words, keys: Words, values: Words, room: int, fresh: Words) -> int:
    found = 0
    for at in range(len(keys)):
        place = _probe(slots, keys, at)
        if slots[place] == 0:
            if found < room:
                slots[place], slots[place + 1] = keys[at], values[at]
            fresh[found] = at
            found += 1
    return found


@kernel
def _find(slots: Words, keys: Words, values: Words) -> None:
    for at in range(len(keys)):
        place = _probe(slots, keys, at)
        values[at] = slots[place + 1] if slots[place] else ABSENT


@kernel
def _move(old: Words, slots: Words) -> None:
    last = len(slots) - 2
    for at in range(0, len(old), 2):
        if old[at]:
            place = (old[at] >> 36) & last
            while slots[place]:
                place = (place + 2) & last
            slots[place], slots[place + 1] = old[at], old[at + 1]


class Table:
    """Keeps the first value given for each key, until three quarters of `most_slots` are used. No key may be 0."""

    def __init__(self, most_slots: int = 1 << 22) -> None:
        self.slots, self.count, self.most_slots = np.zeros(2 * FIRST_SLOTS, np.int64), 0, most_slots

    def add(self, keys: Words, values: Words) -> Words:
        """The positions of the keys that were not there."""
        while 4 * (self.count + len(keys)) > len(self.slots) < 2 * self.most_slots:
            old, self.slots = self.slots, np.zeros(min(GROWTH * len(self.slots), 2 * self.most_slots), np.int64)
            _move(old, self.slots)
        fresh, room = np.empty_like(keys), len(self.slots) * 3 // 8 - self.count
        found = _insert(self.slots, keys, values, room, fresh)
        self.count += min(found, room)
        return fresh[:found]

    def find(self, keys: Words) -> Words:
        """Each key's value, or ABSENT."""
        values = np.empty_like(keys)
        _find(self.slots, keys, values)
        return values
