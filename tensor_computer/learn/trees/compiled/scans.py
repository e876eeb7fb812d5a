"""One pass over a bank's entries, for those that an outer operation could turn into the wanted values."""

import math

from tensor_computer.learn.trees.compiled.arithmetic import arithmetic, below, wrapped
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import HASH, LENGTH, NESTED, START, UNDEFINED, WIDTH, Words, mixed
from tensor_computer.learn.trees.compiled.store import IS_SEQUENCE, PLACE, Store, slot_of, vector_key
from train_harness.kernel import inlined, kernel

SMALL = 1 << 61  # differences of such integers cannot overflow


@kernel
def find(store: Store, kind: int, wanted: Words) -> int:
    """The entry of a type that has the wanted values, or `NONE`."""
    digest = vector_key(store.cells, wanted, 0, store.rows, kind, store.types[kind, IS_SEQUENCE])
    return store.table[slot_of(store.table, store.entries, digest)] - 1


@kernel
def partners(store: Store, entries: Words, kind: int, wanted: Words, found: Words) -> int:
    """Meet in the middle: for each entry, look up the operand that `+`, `-` or `^` needs beside it.

    Fills `found` with rows of (operation, first entry, second entry), and returns their number.
    """
    count, width, seed = 0, store.cells[WIDTH], mixed(1, kind)
    for entry in entries:
        place, addend, minuend, subtrahend, flipped = store.entries[entry, PLACE], seed, seed, seed, seed
        for row in range(store.rows):
            value = store.values[place + row]
            addend = mixed(addend, wrapped(wanted[row] - value, width))
            minuend = mixed(minuend, wrapped(wanted[row] + value, width))
            subtrahend = mixed(subtrahend, wrapped(value - wanted[row], width))
            flipped = mixed(flipped, wanted[row] ^ value)
        for which, digest in enumerate((addend, minuend, subtrahend, flipped)):
            partner = store.table[slot_of(store.table, store.entries, digest)] - 1
            if partner >= 0 and count < len(found):
                found[count, 0] = Op.ADD.value if which == 0 else Op.BIT_XOR.value if which == 3 else Op.SUBTRACT.value
                found[count, 1], found[count, 2] = (partner, entry) if which < 2 else (entry, partner)
                count += 1
    return count


@inlined
def _could_give(op: int, value: int, wanted: int, width: int) -> bool:
    """Whether some other operand would make `op` give `wanted`."""
    if value == UNDEFINED:
        return False
    if op == Op.BIT_AND:
        return value & wanted == wanted
    if op == Op.BIT_OR:
        return value | wanted == wanted
    if op == Op.MIN:
        return not below(value, wanted, width)
    if op == Op.MAX:
        return not below(wanted, value, width)
    if wanted == 0 or value == 0:
        return wanted == 0
    return wanted & ((value & -value) - 1) == 0 if width else wanted % value == 0


@kernel
def possible_operands(values: Words, places: Words, op: int, wanted: Words, width: int, found: Words) -> int:
    """The positions in `places` of the entries that `&`, `|`, `*`, min or max could turn into the wanted values."""
    count = 0
    for at in range(len(places)):
        row = 0
        while row < len(wanted) and _could_give(op, values[places[at] + row], wanted[row], width):
            row += 1
        if row == len(wanted) and count < len(found):
            found[count] = at
            count += 1
    return count


@kernel
def pairs(matrix: Words, op: int, wanted: Words, width: int, most: int, found: Words) -> int:
    """Pairs of the matrix's rows on which `op` gives the wanted values, trying about `most`, the early rows oftener."""
    count, share = 0, most // (2 + int(math.log(len(matrix) + 1)))
    for a in range(len(matrix)):
        for b in range(min(a + 1, 1 + share // (a + 1))):
            row = 0
            while row < len(wanted) and arithmetic(op, matrix[a, row], matrix[b, row], width) == wanted[row]:
                row += 1
            if row == len(wanted):
                found[count, 0], found[count, 1] = b, a
                count += 1
                if count == len(found):
                    return count
    return count


@kernel
def remainders(values: Words, places: Words, wanted: Words, found: Words) -> int:
    """Entries e with wanted = (sign * e + k) % m + j. Fills `found` with rows of (position, sign, m)."""
    count, low, high = 0, wanted[0], wanted[0]
    for value in wanted:
        low, high = min(low, value), max(high, value)
    for at in range(len(places)):
        for sign in (1, -1):
            modulus, first = 0, sign * values[places[at]] - wanted[0]
            for row in range(len(wanted)):
                value = values[places[at] + row]
                modulus = math.gcd(modulus, sign * value - wanted[row] - first) if -SMALL < value < SMALL else 1
                if 0 < modulus <= high - low:
                    break
            if modulus > high - low and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = at, sign, modulus
                count += 1
    return count


@kernel
def separators(values: Words, places: Words, wanted: Words, found: Words) -> int:
    """Entries on which no false row lies within the range of the true ones. Fills `found` with their positions."""
    count = 0
    for at in range(len(places)):
        low, high, inside = SMALL, -SMALL, False
        for row in range(len(wanted)):
            if wanted[row]:
                low, high = min(low, values[places[at] + row]), max(high, values[places[at] + row])
        for row in range(len(wanted)):
            value = values[places[at] + row]
            inside |= value == UNDEFINED or (not wanted[row] and low <= value <= high)
        if not inside and count < len(found):
            found[count] = at
            count += 1
    return count


@kernel
def continuations(
    cells: Words, values: Words, places: Words, wanted: Words, done: Words, step: int, found: Words
) -> int:
    """Entries that go on with each wanted sequence after `done` items, from its start or, if `step` is -1, its end."""
    count = 0
    for at in range(len(places)):
        row, total = 0, 0
        while row < len(wanted) and _continues(cells, values[places[at] + row], wanted[row], done[row], step):
            total += cells[values[places[at] + row] + LENGTH]
            row += 1
        if row == len(wanted) and total and count < len(found):
            found[count] = at
            count += 1
    return count


@inlined
def _continues(cells: Words, part: int, whole: int, done: int, step: int) -> bool:
    if part == UNDEFINED or done + cells[part + LENGTH] > cells[whole + LENGTH]:
        return False
    length, nested = cells[part + LENGTH], cells[part + NESTED]
    at = cells[whole + START] + (done if step > 0 else cells[whole + LENGTH] - done - length)
    for offset in range(length):
        mine, theirs = cells[cells[part + START] + offset], cells[at + offset]
        if mine != theirs and not (nested and cells[mine + HASH] == cells[theirs + HASH]):
            return False
    return True


@kernel
def state_updates(
    values: Words, places: Words, op: int, divisor: int, states: int, turns: Words, seen: Words, found: Words
) -> int:
    """Entries that, as the update of a hidden state from 0, make each result a function of the item and the state.

    An entry's values are its table: `states` for each item. It is divided by `divisor` first, with the operation `op`.
    `turns` has rows of (item, result, whether a list starts), and `seen` has room for one table.
    """
    count = 0
    for at in range(len(places)):
        for cell in range(len(seen)):
            seen[cell] = -1
        state, turn = 0, 0
        while turn < len(turns):
            state = 0 if turns[turn, 2] else state
            cell = turns[turn, 0] * states + state
            if not 0 <= state < states or (seen[cell] >= 0 and seen[cell] != turns[turn, 1]):
                break
            seen[cell], state = turns[turn, 1], arithmetic(op, values[places[at] + cell], divisor, 0)
            turn += 1
        if turn == len(turns) and count < len(found):
            found[count] = at
            count += 1
    return count
