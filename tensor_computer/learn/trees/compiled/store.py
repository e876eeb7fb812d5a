"""The arrays of a bank, and its hash table.

A *closed* entry has a value for each sampled row. An *open* entry is the body of a loop: it also reads the loop's
variables, so it has values for several typical settings of those in each row.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensor_computer.learn.trees.compiled.heap import Words, key, mixed
from train_harness.kernel import inlined

RULE, FIRST, SECOND, THIRD, PLACE, KEY, LITERAL, ENTRY_FIELDS = range(8)  # columns of `entries`
OP, GIVES, COST, TAKES, RULE_FIELDS = 0, 1, 2, 3, 6  # columns of `rules`. A leaf has no operands, which is type -1.
IS_SEQUENCE, IS_OPEN = range(2)  # columns of `types`
NONE = -1


class Store(NamedTuple):
    """One expression for each distinct vector of values, in order of cost."""

    cells: Words  # the heap
    values: Words  # each entry's vector, from its PLACE on
    entries: Words  # (capacity, ENTRY_FIELDS)
    table: NDArray[np.int32]  # open addressing on KEY: an entry's number plus one, or 0
    spans: Words  # (types, costs, 2): the first entry of that type and cost, and the one after the last
    rules: Words  # (rules, RULE_FIELDS), sorted by the type that they give
    leaves: Words  # (rules, 2): where a leaf's vector is in `values`, and whether it is a literal
    types: Words  # (types, 2)
    rows: int
    settings: int  # of the loop variables, for each row


@inlined
def vector_key(cells: Words, values: Words, place: int, count: int, kind: int, is_sequence: int) -> int:
    """The hash of `count` values of the type `kind`."""
    digest = mixed(1, kind)
    for at in range(place, place + count):
        digest = mixed(digest, key(cells, values[at], is_sequence))
    return digest


@inlined
def slot_of(table: NDArray[np.int32], entries: Words, digest: int) -> int:
    """The slot that holds the entry with this key, or else the empty one where it belongs."""
    slot = digest & (len(table) - 1)
    while table[slot] and entries[table[slot] - 1, KEY] != digest:
        slot = (slot + 1) & (len(table) - 1)
    return slot
