"""A field of bits: the wanted values are an entry, shifted and masked. The distance and the mask are solved for."""

from functools import reduce
from operator import or_

import numpy as np

from tensor_computer.language.tree import Tree, call
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.goal import Goal

MOST_OFFERS = 4
WIDEST = 62  # bits, so that every value is a positive word of the bank
ENTRY_WORK = 40


def solve_field(goal: Goal, bank: Bank, effort: int) -> None:
    """Try `(e >> k) & mask` and `(e << k) & mask` on any entry. The mask is the bits that are ever wanted."""
    if goal.type != INT or len(goal.counts) < 3 or min(goal.counts) < 0 or max(goal.counts) >> WIDEST:
        return
    mask, wanted = reduce(or_, goal.counts), np.array(bank.sampled(goal.wanted))
    entries, width = bank.of_type(INT, effort // (4 * ENTRY_WORK)), min(goal.context.setting.bits or WIDEST, WIDEST)
    goal.context.setting.work += ENTRY_WORK * len(entries)
    rows = np.argsort(-np.bitwise_count(wanted).astype(int), kind="stable")  # those that say most come first
    values, places, found = bank.store.values, bank.places(entries), []
    first = values[places + rows[0]]
    for distance in range(1 - (mask & -mask).bit_length(), width - mask.bit_length() + 1):
        left = np.flatnonzero(_shifted(first, distance) & mask == wanted[rows[0]])
        for row in rows[1:]:
            if len(left):
                left = left[_shifted(values[places[left] + row], distance) & mask == wanted[row]]
        found += [(at, distance) for at in left[:MOST_OFFERS].tolist()]
    for at, distance in sorted(found)[:MOST_OFFERS]:
        moved: Tree = bank.tree(entries[at])
        if distance:
            moved = call("shift_right" if distance > 0 else "shift_left", moved, abs(distance))
        if goal.offer(moved):
            goal.offer(call("bit_and", moved, mask))


def _shifted(words: np.ndarray, distance: int) -> np.ndarray:
    return words >> distance if distance >= 0 else words << -distance
