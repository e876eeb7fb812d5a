"""Applying one operation to values, and a loop's body to the items of a list."""

from tensor_computer.learn.trees.compiled.arithmetic import arithmetic, wrapped
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import (
    LENGTH,
    NESTED,
    START,
    UNDEFINED,
    WIDTH,
    WORK,
    Words,
    has_room,
    key,
    reserve,
    sequence,
)
from tensor_computer.learn.trees.compiled.lists import making, on_sequence
from tensor_computer.learn.trees.compiled.store import (
    FIRST,
    GIVES,
    IS_OPEN,
    IS_SEQUENCE,
    NONE,
    OP,
    PLACE,
    RULE,
    TAKES,
    Store,
)
from tensor_computer.learn.trees.compiled.text import on_text
from train_harness.kernel import inlined, subroutine

# A body is flattened to steps. Each has a value, and the first four are not computed: zero, then the loop's variables.
CODE, OPERANDS, TAKES_SEQUENCE, ENTRY, VALUE, STEP_FIELDS = 0, 1, 4, 5, 6, 7
ZERO, ITEM, OTHER, INDEX, ROOT = range(5)
MOST_STEPS = 96


@inlined
def apply(cells: Words, op: int, a: int, b: int, c: int, takes_sequence: int) -> int:
    """An operation's value. Operands that it does not have are 0; `takes_sequence` is about the first."""
    if op <= Op.INDICATOR:
        return arithmetic(op, a, b, cells[WIDTH])
    if a == UNDEFINED:
        return UNDEFINED
    if op == Op.IF:
        return b if a else c
    if op == Op.AND or op == Op.OR:
        return b if a == (op == Op.AND) else a
    if b == UNDEFINED or c == UNDEFINED or not has_room(cells):
        return UNDEFINED
    if op <= Op.UNEQUAL:
        return int((key(cells, a, takes_sequence) == key(cells, b, takes_sequence)) == (op == Op.EQUAL))
    if op <= Op.FROM_CODE:
        return making(cells, op, a, b, takes_sequence)
    return on_sequence(cells, op, a, b) if op <= Op.ALL else on_text(cells, op, a, b, c)


@inlined
def flatten(store: Store, body: int, steps: Words) -> int:
    """Write an open entry as steps, each before its operands, and return where they end."""
    steps[ROOT, ENTRY], at, end = body, ROOT, ROOT + 1
    while at < end:
        entry = steps[at, ENTRY]
        rule = store.entries[entry, RULE]
        for operand in range(3):
            steps[at, OPERANDS + operand] = ZERO
        if not store.types[store.rules[rule, GIVES], IS_OPEN]:
            steps[at, CODE], steps[at, ENTRY] = Op.GIVEN, store.entries[entry, PLACE]
        else:
            steps[at, CODE] = store.rules[rule, OP]
            for operand in range(3):
                if store.rules[rule, TAKES + operand] != NONE:
                    steps[at, OPERANDS + operand], steps[end, ENTRY] = end, store.entries[entry, FIRST + operand]
                    end += 1
            steps[at, TAKES_SEQUENCE] = store.types[store.rules[rule, TAKES], IS_SEQUENCE]
        at += 1
    return end


@subroutine
def run_loop(
    cells: Words, values: Words, steps: Words, end: int, row: int, op: int, source: int, other: int, nested: int
) -> int:
    """One of `LOOPS` over `source`. `other` is a zip's second list or a fold's start; `nested` is about the body."""
    if source == UNDEFINED or other == UNDEFINED or not has_room(cells):
        return UNDEFINED
    length = min(cells[source + LENGTH], cells[other + LENGTH]) if op == Op.ZIP else cells[source + LENGTH]
    start, count, found = reserve(cells, length), 0, other
    for at in range(length):
        item = cells[cells[source + START] + at]
        steps[ITEM, VALUE], steps[INDEX, VALUE] = item, wrapped(at, cells[WIDTH])
        steps[OTHER, VALUE] = cells[cells[other + START] + at] if op == Op.ZIP else found
        found = item if op == Op.SCAN and at == 0 else _body_value(cells, values, steps, end, row)
        cells[WORK] += 2 * (end - ROOT)
        if found == UNDEFINED:
            return UNDEFINED
        if op != Op.FILTER or found:
            cells[start + count] = item if op == Op.FILTER else found
            count += 1
    if op == Op.FOLD:
        return found
    return sequence(cells, start, count, cells[source + NESTED] if op == Op.FILTER else nested)


@inlined
def _body_value(cells: Words, values: Words, steps: Words, end: int, row: int) -> int:
    for at in range(end - 1, ROOT - 1, -1):
        op = steps[at, CODE]
        if op == Op.GIVEN:
            steps[at, VALUE] = values[steps[at, ENTRY] + row]
        elif op > Op.GIVEN:
            steps[at, VALUE] = steps[op - Op.GIVEN, VALUE]
        else:
            a, b = steps[steps[at, OPERANDS], VALUE], steps[steps[at, OPERANDS + 1], VALUE]
            steps[at, VALUE] = apply(cells, op, a, b, steps[steps[at, OPERANDS + 2], VALUE], steps[at, TAKES_SEQUENCE])
    return steps[ROOT, VALUE]
