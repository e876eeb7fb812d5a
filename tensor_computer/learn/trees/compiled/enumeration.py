"""Bottom-up enumeration by cost, with observational equivalence: an expression is kept if its values are new."""

from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.compiled.heap import TOP, UNDEFINED, WORK, Words, key
from tensor_computer.learn.trees.compiled.interpreter import apply, flatten, run_loop
from tensor_computer.learn.trees.compiled.store import (
    COST,
    FIRST,
    GIVES,
    IS_OPEN,
    IS_SEQUENCE,
    KEY,
    LITERAL,
    NONE,
    OP,
    PLACE,
    RULE,
    SECOND,
    TAKES,
    THIRD,
    Store,
    slot_of,
    vector_key,
)
from train_harness.kernel import inlined, kernel

# Where the enumeration stands. A block is one rule on operands of given costs, and DONE counts its candidates.
LEVEL, AT_RULE, FIRST_COST, SECOND_COST, DONE, COUNT, FREE, HITS, TRIED, STORING, CURSOR_FIELDS = range(11)
LAG = 5  # a loop costs at least this much more than its body, so bodies are enumerated this many levels late
STORED_WORK, CHECKED_WORK = 50, 6  # for a candidate, beside the work on its values
HEAP_RESERVE = 8  # one part in this many of the heap is left for candidates that are only checked


@kernel
def enumerate_bank(
    store: Store, cursor: Words, steps: Words, hits: Words, kind: int, wanted: Words, last_level: int, work: int
) -> None:
    """Go on until the heap's WORK reaches `work`, `last_level` is done, or a level ends with new hits.

    A hit is a candidate of the type `kind` with the `wanted` values. Once STORING is off, which a full bank does for
    itself, candidates are only checked for that, and most are dropped after one row.
    """
    before = cursor[HITS]
    while cursor[LEVEL] <= last_level:
        while cursor[AT_RULE] < len(store.rules):
            useful = cursor[STORING] != 0 or store.rules[cursor[AT_RULE], GIVES] == kind
            if useful and not _blocks(store, cursor, steps, hits, kind, wanted, work):
                return
            cursor[AT_RULE], cursor[FIRST_COST], cursor[SECOND_COST] = cursor[AT_RULE] + 1, 0, 0
        cursor[LEVEL], cursor[AT_RULE] = cursor[LEVEL] + 1, 0
        if cursor[HITS] > before:
            return


@inlined
def _span(store: Store, kind: int, cost: int) -> tuple[int, int]:
    """The first entry of a type and cost, and their number. An operand that is absent has one, which is free."""
    if kind == NONE:
        return 0, int(cost == 0)
    return store.spans[kind, cost, 0], store.spans[kind, cost, 1] - store.spans[kind, cost, 0]


@inlined
def _blocks(store: Store, cursor: Words, steps: Words, hits: Words, kind: int, wanted: Words, work: int) -> bool:
    """Apply the current rule at the current level, and say whether that was finished."""
    rule = cursor[AT_RULE]
    cost = cursor[LEVEL] - LAG * store.types[store.rules[rule, GIVES], IS_OPEN]
    spare = cost - store.rules[rule, COST]
    while cursor[FIRST_COST] <= spare:
        a = _span(store, store.rules[rule, TAKES], cursor[FIRST_COST])
        while a[1] and cursor[FIRST_COST] + cursor[SECOND_COST] <= spare:
            b = _span(store, store.rules[rule, TAKES + 1], cursor[SECOND_COST])
            c = _span(store, store.rules[rule, TAKES + 2], spare - cursor[FIRST_COST] - cursor[SECOND_COST])
            if b[1] and c[1] and not _block(store, cursor, steps, hits, kind, wanted, work, cost, a, b, c):
                return False
            cursor[SECOND_COST], cursor[DONE] = cursor[SECOND_COST] + 1, 0
        cursor[FIRST_COST], cursor[SECOND_COST] = cursor[FIRST_COST] + 1, 0
    return True


@inlined
def _block(
    store: Store, cursor: Words, steps: Words, hits: Words, kind: int, wanted: Words, work: int, cost: int,
    firsts: tuple[int, int], seconds: tuple[int, int], thirds: tuple[int, int],
) -> bool:  # fmt: skip
    rule, cells = cursor[AT_RULE], store.cells
    op, gives = store.rules[rule, OP], store.rules[rule, GIVES]
    ordered = _commutes(op) and store.rules[rule, TAKES] == store.rules[rule, TAKES + 1]
    if ordered and firsts[0] < seconds[0]:
        return True
    body, end = NONE, 0
    while cursor[DONE] < firsts[1] * seconds[1] * thirds[1]:
        if cells[WORK] >= work:
            return False
        pair, c = divmod(cursor[DONE], thirds[1])
        a, b, c = firsts[0] + pair // seconds[1], seconds[0] + pair % seconds[1], thirds[0] + c
        cursor[DONE] += 1
        if (ordered and a < b) or _all_literal(store, rule, a, b, c):
            continue
        if Op.MAP <= op <= Op.FOLD and a != body:
            body, end = a, flatten(store, a, steps)
        top, storing = cells[TOP], cursor[STORING]
        cursor[TRIED] += 1
        cells[WORK] += STORED_WORK if storing else CHECKED_WORK
        defined, matches = _evaluate(store, cursor[FREE], steps, end, rule, a, b, c, gives == kind, wanted, storing)
        if matches and cursor[HITS] < len(hits):
            _note(hits, cursor[HITS], rule, a, b, c)
            cursor[HITS] += 1
        if not (storing and defined and _keep(store, cursor, cost, rule, a, b, c)):
            cells[TOP] = top
        if not cursor[STORING] and gives != kind:
            break
    return True


@inlined
def _commutes(op: int) -> bool:
    arithmetic = op == Op.ADD or op == Op.MULTIPLY or op == Op.MIN or op == Op.MAX or op == Op.GCD
    return arithmetic or Op.BIT_AND <= op <= Op.BIT_XOR or op == Op.EQUAL or op == Op.UNEQUAL


@inlined
def _all_literal(store: Store, rule: int, a: int, b: int, c: int) -> bool:
    """Whether the candidate would only be a dearer way to write a number."""
    if store.rules[rule, OP] > Op.IF or not store.entries[a, LITERAL]:
        return False
    return store.rules[rule, TAKES + 1] == NONE or store.entries[b, LITERAL] != 0


@inlined
def _operand(store: Store, rule: int, position: int, entry: int) -> tuple[int, int]:
    """Where an operand's values are, and how far they move with each setting. The first values of all are zeros."""
    kind = store.rules[rule, TAKES + position]
    return (0, 0) if kind == NONE else (store.entries[entry, PLACE], store.rows * store.types[kind, IS_OPEN])


@inlined
def _evaluate(
    store: Store, to: int, steps: Words, end: int, rule: int, a: int, b: int, c: int,
    checking: bool, wanted: Words, storing: int,
) -> tuple[bool, bool]:  # fmt: skip
    """Write a candidate's values from `to` on. Say whether enough are defined, and whether they are the wanted ones."""
    cells, values, rows = store.cells, store.values, store.rows
    op, gives = store.rules[rule, OP], store.rules[rule, GIVES]
    (at_a, by_a), (at_b, by_b) = _operand(store, rule, 0, a), _operand(store, rule, 1, b)
    at_c, by_c = _operand(store, rule, 2, c)
    takes_sequence, gives_sequence = store.types[store.rules[rule, TAKES], IS_SEQUENCE], store.types[gives, IS_SEQUENCE]
    settings = store.settings if store.types[gives, IS_OPEN] else 1
    spare = rows * settings // 2
    for setting in range(settings):
        for row in range(rows):
            second, third = values[at_b + by_b * setting + row], values[at_c + by_c * setting + row]
            if op < Op.MAP:
                value = apply(cells, op, values[at_a + by_a * setting + row], second, third, takes_sequence)
            elif op <= Op.FOLD:
                value = run_loop(cells, values, steps, end, row, op, second, third, takes_sequence)
            else:
                value = values[store.leaves[rule, 0] + setting * rows + row]
            values[to + setting * rows + row] = value
            checking = checking and key(cells, value, gives_sequence) == wanted[row]
            spare -= value == UNDEFINED
            cells[WORK] += 2
            if spare < 0 or not (checking or storing):
                return False, False
    return True, checking


@inlined
def _note(entries: Words, at: int, rule: int, a: int, b: int, c: int) -> None:
    entries[at, RULE], entries[at, FIRST], entries[at, SECOND], entries[at, THIRD] = rule, a, b, c


@inlined
def _keep(store: Store, cursor: Words, cost: int, rule: int, a: int, b: int, c: int) -> bool:
    """Enter the candidate whose values were just written, unless an earlier one has them."""
    gives, entry, place = store.rules[rule, GIVES], cursor[COUNT], cursor[FREE]
    size = store.rows * (store.settings if store.types[gives, IS_OPEN] else 1)
    digest = vector_key(store.cells, store.values, place, size, gives, store.types[gives, IS_SEQUENCE])
    slot = slot_of(store.table, store.entries, digest)
    if store.table[slot]:
        return False
    store.table[slot] = entry + 1
    _note(store.entries, entry, rule, a, b, c)
    store.entries[entry, PLACE], store.entries[entry, KEY] = place, digest
    store.entries[entry, LITERAL] = store.leaves[rule, 1]
    if store.spans[gives, cost, 1] == 0:
        store.spans[gives, cost, 0] = entry
    store.spans[gives, cost, 1] = entry + 1
    cursor[COUNT], cursor[FREE] = entry + 1, place + size
    cursor[STORING] = (
        cursor[COUNT] < len(store.entries)
        and cursor[FREE] + 2 * store.rows * store.settings < len(store.values)
        and store.cells[TOP] < len(store.cells) - len(store.cells) // HEAP_RESERVE
    )
    return True
