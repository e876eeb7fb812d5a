"""Text and lists in one array of words.

A sequence is the position of its header, which holds a hash of its contents, so comparing two takes one step. A slice
shares its items with the sequence that it came from. Whatever was made after a point is freed by resetting `TOP`.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from train_harness.kernel import inlined, kernel, subroutine

Words = NDArray[np.int64]

UNDEFINED = -0x7A5C3E1F9B2D4867  # an arbitrary word, since data often holds the extreme ones
MULTIPLIER = -0x61C8864680B583EB  # 2**64 / the golden ratio

TOP, LONGEST, WIDTH, WORK, LETTERS = range(5)  # the heap's first cells. WIDTH is 0 where integers do not wrap.
KNOWN_LETTERS = 0x500  # Latin, Greek and Cyrillic. Later code points count as letters without case.
FIRST_FREE = LETTERS + 3 * KNOWN_LETTERS
AS_UPPER, AS_LOWER, CLASSES = range(3)  # the cells of one letter
DIGIT, LETTER, UPPER, LOWER, SPACE = (1 << bit for bit in range(5))

HASH, LENGTH, START, NESTED, HEADER = range(5)


def new_heap(size: int, longest: int, width: int) -> Words:
    """An empty heap, in which a sequence of more than `longest` items is undefined."""
    cells = np.empty(FIRST_FREE + size, np.int64)
    cells[:LETTERS] = FIRST_FREE, longest, width, 0
    cells[LETTERS:FIRST_FREE] = _letters()
    return cells


def stored(cells: Words, values: list[Any]) -> Words:
    """Python values as words. None, and whatever is too long or too large, becomes `UNDEFINED`."""
    return np.array([_stored(cells, value) for value in values], np.int64)


def _stored(cells: Words, value: Any) -> int:
    if isinstance(value, int):
        return value - (1 << 64) if value >> 63 == 1 else value
    if value is None or len(value) > cells[LONGEST]:
        return UNDEFINED
    items = list(map(ord, value)) if isinstance(value, str) else [_stored(cells, item) for item in value]
    if UNDEFINED in items or cells[TOP] + len(items) + HEADER > len(cells):
        return UNDEFINED
    nested = isinstance(value, list) and bool(value) and not isinstance(value[0], int)
    return _copied(cells, np.array(items, np.int64), int(nested))


@cache
def _letters() -> Words:
    table = []
    for letter in map(chr, range(KNOWN_LETTERS)):
        tests = letter.isdigit(), letter.isalpha(), letter.isupper(), letter.islower(), letter.isspace()
        table += [ord(letter.upper()[0]), ord(letter.lower()[0]), sum(test << bit for bit, test in enumerate(tests))]
    return np.array(table, np.int64)


@kernel
def _copied(cells: Words, items: Words, nested: int) -> int:
    start = reserve(cells, len(items))
    for at in range(len(items)):
        cells[start + at] = items[at]
    return sequence(cells, start, len(items), nested)


@inlined
def mixed(digest: int, word: int) -> int:
    """A hash with one more word in it."""
    digest = (digest ^ word) * MULTIPLIER
    return digest ^ ((digest >> 32) & 0xFFFFFFFF)


@inlined
def key(cells: Words, value: int, is_sequence: int) -> int:
    """A word that is equal for equal values."""
    return cells[value + HASH] if is_sequence and value != UNDEFINED else value


@inlined
def reserve(cells: Words, count: int) -> int:
    """The start of room for `count` items."""
    cells[TOP] += count
    return cells[TOP] - count


@subroutine
def sequence(cells: Words, start: int, length: int, nested: int) -> int:
    """The sequence of the items from `start` on. They are themselves sequences if `nested`."""
    digest = MULTIPLIER + length
    for at in range(start, start + length):
        digest = mixed(digest, cells[cells[at] + HASH] if nested else cells[at])
    header = reserve(cells, HEADER)
    cells[header + HASH], cells[header + LENGTH] = digest, length
    cells[header + START], cells[header + NESTED] = start, nested
    cells[WORK] += length + HEADER
    return header


@inlined
def has_room(cells: Words) -> bool:
    """Whether the largest result of one operation would fit."""
    return cells[TOP] + (HEADER + 3) * (cells[LONGEST] + 64) < len(cells)
