"""The operations on text, which is a sequence of code points."""

from tensor_computer.learn.trees.compiled.arithmetic import wrapped
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import (
    AS_LOWER,
    AS_UPPER,
    CLASSES,
    DIGIT,
    KNOWN_LETTERS,
    LENGTH,
    LETTER,
    LETTERS,
    LONGEST,
    LOWER,
    SPACE,
    START,
    TOP,
    UNDEFINED,
    UPPER,
    WIDTH,
    WORK,
    Words,
    reserve,
    sequence,
)
from tensor_computer.learn.trees.compiled.lists import extend, finish, joined, push
from train_harness.kernel import inlined, subroutine

ASCII, MOST_DIGITS = 128, 18


@subroutine
def on_text(cells: Words, op: int, a: int, b: int, c: int) -> int:
    """An operation of the group `TEXT`."""
    first, length = cells[a + START], cells[a + LENGTH]
    if op == Op.CHARACTER:
        inside = (0 if cells[WIDTH] else -length) <= b < length
        return sequence(cells, first + (b + length if b < 0 else b), 1, 0) if inside else UNDEFINED
    if op == Op.CODE:
        return wrapped(cells[first], cells[WIDTH]) if length == 1 else UNDEFINED
    cells[WORK] += 2 * length
    if op == Op.JOIN:
        return joined(cells, cells[b + START], cells[b + LENGTH], first, length)
    if op == Op.CHARACTERS:
        start = reserve(cells, length)
        for at in range(length):
            cells[start + at] = sequence(cells, first + at, 1, 0)
        return sequence(cells, start, length, 1)
    if Op.WORDS <= op <= Op.LETTER_GROUPS:
        return _groups(cells, op, first, length)
    if op == Op.SPLIT or op == Op.REPLACE or op == Op.OCCURRENCES:
        return _at_each(cells, op, first, length, b, c)
    if op <= Op.ENDS_WITH:
        return _at_one(cells, op, first, length, b)
    if op <= Op.PAD_ZEROS:
        return _respelled(cells, op, first, length, b)
    return _integer(cells, first, length) if op == Op.TO_INTEGER else _classified(cells, op, first, length)


@inlined
def _classes(cells: Words, letter: int) -> int:
    return cells[LETTERS + 3 * letter + CLASSES] if letter < KNOWN_LETTERS else LETTER


@inlined
def _groups(cells: Words, op: int, first: int, length: int) -> int:
    start, count, begun = reserve(cells, length), 0, first
    for at in range(first, first + length + 1):
        letter = cells[at] if at < first + length else ord(" ")
        if op == Op.WORDS:
            inside = _classes(cells, letter) & SPACE == 0
        else:
            inside = letter < ASCII and _classes(cells, letter) & (DIGIT if op == Op.DIGIT_GROUPS else LETTER) != 0
        if not inside:
            if at > begun:
                cells[start + count] = sequence(cells, begun, at - begun, 0)
                count += 1
            begun = at + 1
    return sequence(cells, start, count, 1)


@inlined
def occurs_at(cells: Words, at: int, part: int) -> bool:
    """Whether the text `part` lies in the cells from `at` on."""
    first, matched = cells[part + START], 0
    while matched < cells[part + LENGTH] and cells[at + matched] == cells[first + matched]:
        matched += 1
    return matched == cells[part + LENGTH]


@inlined
def _at_each(cells: Words, op: int, first: int, length: int, part: int, replacement: int) -> int:
    size, end = cells[part + LENGTH], first + length
    if size == 0:
        return wrapped(length + 1, cells[WIDTH]) if op == Op.OCCURRENCES else UNDEFINED
    start = reserve(cells, length + 1 if op == Op.SPLIT else 0)
    at, begun, count = first, first, 0
    while at + size <= end and (op != Op.REPLACE or cells[TOP] - start <= cells[LONGEST]):
        if not occurs_at(cells, at, part):
            at += 1
            continue
        if op == Op.SPLIT:
            cells[start + count] = sequence(cells, begun, at - begun, 0)
        elif op == Op.REPLACE:
            extend(cells, begun, at - begun)
            extend(cells, cells[replacement + START], cells[replacement + LENGTH])
        at, begun, count = at + size, at + size, count + 1
    if op == Op.OCCURRENCES:
        return wrapped(count, cells[WIDTH])
    if op == Op.REPLACE:
        extend(cells, begun, end - begun)
        return finish(cells, start, 0)
    cells[start + count] = sequence(cells, begun, end - begun, 0)
    return sequence(cells, start, count + 1, 1)


@inlined
def _at_one(cells: Words, op: int, first: int, length: int, part: int) -> int:
    size = cells[part + LENGTH]
    if op == Op.STARTS_WITH or op == Op.ENDS_WITH:
        return int(size <= length and occurs_at(cells, first if op == Op.STARTS_WITH else first + length - size, part))
    found = -1
    for tried in range(length - size + 1):
        at = length - size - tried if op == Op.BEFORE_LAST or op == Op.AFTER_LAST else tried
        if occurs_at(cells, first + at, part):
            found = at
            break
    if op == Op.FIND:
        return wrapped(found, cells[WIDTH])
    if op == Op.HAS_TEXT:
        return int(found >= 0)
    if size == 0:
        return UNDEFINED
    if found >= 0:
        leading = op == Op.BEFORE or op == Op.BEFORE_LAST
        first, length = (first, found) if leading else (first + found + size, length - found - size)
    return sequence(cells, first, length, 0)


@inlined
def _respelled(cells: Words, op: int, first: int, length: int, width: int) -> int:
    if op == Op.STRIP:
        while length and _classes(cells, cells[first]) & SPACE:
            first, length = first + 1, length - 1
        while length and _classes(cells, cells[first + length - 1]) & SPACE:
            length -= 1
        return sequence(cells, first, length, 0)
    start, in_word = cells[TOP], False
    if op == Op.PAD_ZEROS:
        if not 0 <= width <= cells[LONGEST]:
            return UNDEFINED
        for _ in range(width - length):
            push(cells, ord("0"))
    for at in range(first, first + length):
        letter, capital = cells[at], op == Op.UPPER or (op == Op.TITLE and not in_word)
        in_word = _classes(cells, letter) & (UPPER | LOWER) != 0
        if in_word and op != Op.PAD_ZEROS:
            letter = cells[LETTERS + 3 * letter + (AS_UPPER if capital else AS_LOWER)]
        push(cells, letter)
    return finish(cells, start, 0)


@inlined
def _classified(cells: Words, op: int, first: int, length: int) -> int:
    shared, seen = -1, 0
    for at in range(first, first + length):
        shared &= _classes(cells, cells[at])
        seen |= _classes(cells, cells[at])
    if op == Op.IS_DIGIT or op == Op.IS_LETTER:
        return int(shared & seen & (DIGIT if op == Op.IS_DIGIT else LETTER) != 0)
    return int(seen & (UPPER | LOWER) == (UPPER if op == Op.IS_UPPER else LOWER))


@inlined
def _integer(cells: Words, first: int, length: int) -> int:
    signs = int(length > 0 and (cells[first] == ord("-") or cells[first] == ord("+")))
    if not 0 < length - signs <= MOST_DIGITS:
        return UNDEFINED
    value = 0
    for at in range(first + signs, first + length):
        if not ord("0") <= cells[at] <= ord("9"):
            return UNDEFINED
        value = 10 * value + cells[at] - ord("0")
    return wrapped(-value if cells[first] == ord("-") else value, cells[WIDTH])
