"""Meet in the middle under a mask. One operand of `&`, `|` or a wrapping `*` fixes only some bits of the other."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tensor_computer.language.tree import Tree, call
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled import scans
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.goal import Goal, Steps

Bits = NDArray[np.uint64]

MOST_OPERANDS, MOST_TRIED, MOST_ENTRIES = 24, 3000, 300_000
FEWEST_KNOWN_BITS = 48  # over the sample, or pairs would match by chance
ENTRY_WORK = 40  # for one operation on one entry


def meet_under_masks(goal: Goal, bank: Bank, effort: int) -> Steps:
    """For each of the cheapest possible operands, look for two entries that give the other one's known bits."""
    if goal.type != INT or (width := goal.context.setting.bits) is None:
        return
    wanted = np.array(bank.sampled(goal.wanted), np.uint64)
    for op in (Op.BIT_AND, Op.BIT_OR, Op.MULTIPLY):
        for rank, (operand, known, mask) in enumerate(_operands(goal, bank, op, wanted, width)):
            entries = bank.of_type(INT, min(MOST_ENTRIES, effort // (ENTRY_WORK * (rank + 2))))
            values = bank.matrix(entries).view(np.uint64)
            partners = {"bit_xor": known ^ values}
            if op == Op.MULTIPLY:  # which leaves the low bits known, and those of a sum depend on no others
                partners |= {"add": known - values, "subtract": values - known}
            keys = _hashed(values & mask)
            order = np.argsort(keys, kind="stable")
            for name, needed in partners.items():
                sought = _hashed(needed & mask)
                found = order[np.minimum(np.searchsorted(keys, sought, sorter=order), len(keys) - 1)]
                for at in np.flatnonzero(keys[found] == sought)[:2]:
                    other = call(name, bank.tree(entries[at]), bank.tree(entries[found[at]]))
                    goal.offer(call(op.name.lower(), operand, other))
            goal.context.setting.work += ENTRY_WORK * len(entries) * len(partners)
            yield None


def _operands(goal: Goal, bank: Bank, op: int, wanted: Bits, width: int) -> Iterator[tuple[Tree, Bits, Bits]]:
    """Entries that could be an operand, each with the other operand's known bits and their mask."""
    entries, positions = bank.of_type(INT, 300_000), np.zeros(MOST_TRIED, np.int64)
    count = scans.possible_operands(
        bank.store.values, bank.places(entries), int(op), wanted.view(np.int64), width, positions
    )
    whole, masks = np.uint64((1 << width) - 1), list[Bits]()
    for entry, values in zip(
        entries[positions[:count]], bank.matrix(entries[positions[:count]]).view(np.uint64), strict=True
    ):
        if len(masks) == MOST_OPERANDS:
            return
        if op != Op.MULTIPLY:
            known, mask = wanted, values if op == Op.BIT_AND else ~values & whole
            if any((earlier & ~mask == 0).all() for earlier in masks):
                continue  # a cheaper operand asks less of the other
        elif values.all() and (values != values[0]).any():
            lowest = values & -values
            inverses = [pow(int(odd), -1, 1 << 64) for odd in values // lowest]
            known, mask = wanted // lowest * np.array(inverses, np.uint64), whole // lowest
        else:
            continue
        if np.bitwise_count(mask).sum() >= FEWEST_KNOWN_BITS:
            masks.append(mask)
            yield bank.tree(entry), known, mask


def _hashed(values: Bits) -> Bits:
    multipliers = np.random.default_rng(0).integers(0, 1 << 64, values.shape[1], np.uint64) | np.uint64(1)
    return (values ^ (values >> np.uint64(31))) @ multipliers
