"""The operations on lists, and those that text shares with them."""

import numpy as np

from tensor_computer.learn.trees.compiled.arithmetic import FACTORABLE, below, least_factor, plus, times, wrapped
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import (
    LENGTH,
    LONGEST,
    NESTED,
    START,
    TOP,
    UNDEFINED,
    WIDTH,
    WORK,
    Words,
    key,
    reserve,
    sequence,
)
from train_harness.kernel import inlined, subroutine

LAST_CODE_POINT = 0x10FFFF


@inlined
def push(cells: Words, item: int) -> None:
    """Add an item to the sequence that is being made at the top of the heap."""
    cells[reserve(cells, 1)] = item


@inlined
def extend(cells: Words, start: int, count: int) -> None:
    """Add the items from `start` on."""
    to = reserve(cells, count)
    for at in range(count):
        cells[to + at] = cells[start + at]


@inlined
def finish(cells: Words, start: int, nested: int) -> int:
    """The sequence of everything that was added from `start` on."""
    length = cells[TOP] - start
    return sequence(cells, start, length, nested) if length <= cells[LONGEST] else UNDEFINED


@subroutine
def making(cells: Words, op: int, a: int, b: int, nested: int) -> int:
    """An operation of the group `MAKING`."""
    start = cells[TOP]
    if op == Op.SINGLETON:
        push(cells, a)
        return finish(cells, start, nested)
    if cells[WIDTH] and (a < 0 or b < 0):
        return UNDEFINED
    if op == Op.RANGE and (b <= a or np.uint64(b) - np.uint64(a) <= np.uint64(cells[LONGEST])):
        for value in range(a, max(a, b)):  # Numba counts the turns by a subtraction, which could overflow
            push(cells, value)
    elif op == Op.DIGITS and a >= 0 and b > 1:
        _push_digits(cells, a, b, 0)
    elif op == Op.TO_TEXT:
        if a < 0:
            push(cells, ord("-"))
        _push_digits(cells, abs(a), 10, ord("0"))
    elif op == Op.FROM_CODE and 0 <= a <= LAST_CODE_POINT:
        push(cells, a)
    elif op == Op.DIVISORS and 0 < a <= 16 * cells[LONGEST]:
        cells[WORK] += a
        for divisor in range(1, a + 1):
            if a % divisor == 0:
                push(cells, divisor)
    elif op == Op.PRIME_FACTORS and 0 < a < FACTORABLE:
        while a > 1:
            push(cells, least_factor(a))
            a //= cells[cells[TOP] - 1]
    else:
        return UNDEFINED
    return finish(cells, start, 0)


@inlined
def _push_digits(cells: Words, value: int, base: int, zero: int) -> None:
    place = 1
    while value // place >= base:
        place *= base
    while place:
        push(cells, zero + value // place % base)
        place //= base
        cells[WORK] += 4


@subroutine
def on_sequence(cells: Words, op: int, a: int, b: int) -> int:
    """An operation of the group `SEQUENCES`."""
    first, length, nested = cells[a + START], cells[a + LENGTH], cells[a + NESTED]
    if op == Op.LENGTH:
        return wrapped(length, cells[WIDTH])
    if cells[WIDTH] and b < 0:
        return UNDEFINED
    if op == Op.ITEM:
        return cells[first + (b + length if b < 0 else b)] if -length <= b < length else UNDEFINED
    if op == Op.TAKE or op == Op.DROP:
        cut = max(0, b + length) if b < 0 else min(b, length)
        skipped, kept = (0, cut) if op == Op.TAKE else (cut, length - cut)
        return a if kept == length else sequence(cells, first + skipped, kept, nested)
    cells[WORK] += length
    if op >= Op.SUM:
        return _reduced(cells, op, first, length)
    if Op.CONTAINS <= op <= Op.INDEX:
        return _searched(cells, op, first, length, nested, b)
    if Op.SORT <= op <= Op.SMALLEST_BY:
        return _ordered(cells, op, a, a if op == Op.SORT else b)
    if op == Op.MODE:
        return _mode(cells, first, length, nested)
    if op == Op.RUNS:
        return _runs(cells, first, length, nested)
    if op == Op.FLATTEN:
        return joined(cells, first, length, 0, 0)
    return _rearranged(cells, op, first, length, nested, b)


@inlined
def _reduced(cells: Words, op: int, first: int, length: int) -> int:
    width, found = cells[WIDTH], int(op == Op.PRODUCT or op == Op.ALL)
    if op == Op.MINIMUM or op == Op.MAXIMUM:
        found = cells[first] if length else UNDEFINED
    for at in range(first, first + length):
        item = cells[at]
        if op == Op.SUM:
            found = plus(found, item, width)
        elif op == Op.PRODUCT:
            found = times(found, item, width)
        elif below(item, found, width) == (op == Op.MINIMUM or op == Op.ALL):
            found = item
        if found == UNDEFINED:
            break
    return found


@inlined
def _searched(cells: Words, op: int, first: int, length: int, nested: int, item: int) -> int:
    count, sought = 0, key(cells, item, nested)
    for at in range(length):
        if key(cells, cells[first + at], nested) == sought:
            if op != Op.COUNT:
                return wrapped(at, cells[WIDTH]) if op == Op.INDEX else 1
            count += 1
    return UNDEFINED if op == Op.INDEX else wrapped(count, cells[WIDTH])


@inlined
def _mode(cells: Words, first: int, length: int, nested: int) -> int:
    found, most = UNDEFINED, 0
    for at in range(first, first + length):
        count = _searched(cells, Op.COUNT, at, first + length - at, nested, cells[at])
        if count > most:
            found, most = cells[at], count
    cells[WORK] += length * length // 4
    return found


@inlined
def _precedes(cells: Words, a: int, b: int, nested: int) -> bool:
    """Whether a < b, for integers or for sequences of them."""
    if not nested:
        return below(a, b, cells[WIDTH])
    for at in range(min(cells[a + LENGTH], cells[b + LENGTH])):
        mine, theirs = cells[cells[a + START] + at], cells[cells[b + START] + at]
        if mine != theirs:
            return below(mine, theirs, cells[WIDTH])
    return cells[a + LENGTH] < cells[b + LENGTH]


@inlined
def _ordered(cells: Words, op: int, items: int, keys: int) -> int:
    first, length, first_key = cells[items + START], cells[items + LENGTH], cells[keys + START]
    if cells[keys + LENGTH] != length:
        return UNDEFINED
    if op == Op.LARGEST_BY or op == Op.SMALLEST_BY:
        extreme = _reduced(cells, Op.MAXIMUM if op == Op.LARGEST_BY else Op.MINIMUM, first_key, length)
        return cells[first + _searched(cells, Op.INDEX, first_key, length, 0, extreme)] if length else UNDEFINED
    start, nested = reserve(cells, length), cells[keys + NESTED]
    for at in range(length):  # an insertion sort of positions, which is stable
        to = start + at
        while to > start and _precedes(cells, cells[first_key + at], cells[first_key + cells[to - 1]], nested):
            cells[to] = cells[to - 1]
            to -= 1
        cells[to] = at
        cells[WORK] += 2 + start + at - to
    for at in range(start, start + length):
        cells[at] = cells[first + cells[at]]
    return finish(cells, start, cells[items + NESTED])


@inlined
def _runs(cells: Words, first: int, length: int, nested: int) -> int:
    start, count, begun = reserve(cells, length), 0, first
    for at in range(first + 1, first + length + 1):
        if at == first + length or key(cells, cells[at], nested) != key(cells, cells[begun], nested):
            cells[start + count] = sequence(cells, begun, at - begun, nested)
            count, begun = count + 1, at
    return sequence(cells, start, count, 1)


@subroutine
def joined(cells: Words, first: int, count: int, separator: int, separator_length: int) -> int:
    """The `count` sequences from `first` on, end to end, with the items from `separator` on between them."""
    start, nested = cells[TOP], 0
    for at in range(count):
        part = cells[first + at]
        if at:
            extend(cells, separator, separator_length)
        extend(cells, cells[part + START], cells[part + LENGTH])
        nested |= cells[part + NESTED]
        if cells[TOP] - start > cells[LONGEST]:
            break
    return finish(cells, start, nested)


@inlined
def _rearranged(cells: Words, op: int, first: int, length: int, nested: int, b: int) -> int:
    start = cells[TOP]
    if op == Op.CONCATENATE:
        extend(cells, first, length)
        extend(cells, cells[b + START], cells[b + LENGTH])
        nested |= cells[b + NESTED]
    elif op == Op.REVERSE:
        for at in range(length):
            push(cells, cells[first + length - 1 - at])
    elif op == Op.EVERY and b > 0:
        for at in range(0, length, min(b, length + 1)):
            push(cells, cells[first + at])
    elif op == Op.REPEAT and float(b) * length <= cells[LONGEST]:
        for _ in range(b if length else 0):
            extend(cells, first, length)
    elif op == Op.UNIQUE:
        for at in range(first, first + length):
            cells[WORK] += (cells[TOP] - start) // 2
            if not _searched(cells, Op.CONTAINS, start, cells[TOP] - start, nested, cells[at]):
                push(cells, cells[at])
    else:
        return UNDEFINED
    return finish(cells, start, nested)
