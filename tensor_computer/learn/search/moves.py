"""Proposals: small random edits to a row. Most keep the row's data flow whole, so that they can change what it does."""

from typing import Any

import numpy as np

from tensor_computer.discrete.words import semantics, signed
from tensor_computer.learn.search.grammar import ANY_OPENER, ANY_PLAIN, ANY_VALUE, TABLE, Grammar
from tensor_computer.learn.search.pruning import bit, copy_slot
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import EMPTY, END, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined

MOST_ADDED = 8  # slots, by one move

# SETS[s] lists the registers in the set s >> 4, then how many there are.
SETS = np.array(
    [[*([4 + r for r in range(8) if s >> r & 1] + [4] * 8)[:8], s.bit_count()] for s in range(256)], np.uint8
)


@inlined
def below(state: Any, bound: int) -> int:
    """A random integer from 0 up to `bound`, from the top half of a 64-bit linear congruential generator."""
    state.random = state.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (signed(state.random >> np.uint64(32)) * bound) >> 32


@inlined
def chance(state: Any, percent: int) -> bool:
    """True this often."""
    return below(state, 100) < percent


@inlined
def any_of(state: Any, variables: int) -> int:
    """A random member of a set that is not empty."""
    members = SETS[np.uint64(variables >> 4)]
    return VARIABLE + signed(members[np.uint64(below(state, signed(members[8])))])


@inlined
def any_kind(state: Any, grammar: Grammar, group: int) -> int:
    """A random kind from a family or a group of them, or -1 if it has none."""
    return grammar.kinds[np.uint64(group), np.uint64(below(state, TABLE))]


@inlined
def any_constant(state: Any, grammar: Grammar) -> int:
    """Mostly one of the vocabulary's constants; otherwise any small number."""
    if chance(state, 85):
        return grammar.constants[np.uint64(below(state, TABLE))]
    return below(state, 2 << below(state, 8))


@inlined
def nearby_constant(state: Any, value: int) -> int:
    """A constant moved by a step of any size, with a bit flipped, or negated."""
    step, way = 1 << below(state, 1 + below(state, 12)), below(state, 8)
    if way < 6:
        return semantics.wrap(value + (1 + below(state, step)) * (1 - 2 * (way & 1)))
    return semantics.wrap(value ^ (1 << below(state, 32)) if way == 6 else -value)


@inlined
def any_variable(state: Any, grammar: Grammar) -> int:
    """A variable that holds something. One that the last move introduced is the likeliest."""
    if state.focus and chance(state, 40):
        return state.focus
    return any_of(state, state.used & ~grammar.lengths or state.used if chance(state, 70) else state.used)


@inlined
def any_target(state: Any, grammar: Grammar) -> int:
    """A variable that something may read."""
    if grammar.returned and chance(state, 35):
        return any_of(state, grammar.returned)
    return any_of(state, state.used & grammar.writable & ~state.counters or grammar.writable)


@inlined
def fresh_variable(state: Any, grammar: Grammar) -> int:
    """The first variable that the row does not use, so that equal programs are spelt alike; else any."""
    free = grammar.writable & ~state.used
    state.focus = any_of(state, free & -free or grammar.writable)
    state.used |= bit(state.focus)
    return state.focus


@inlined
def any_operand(state: Any, grammar: Grammar, family: int, position: int) -> int:
    """An operand that suits its place: indices are mostly counters, and loops mostly run from 0 to a length."""
    if family == Family.FOR and chance(state, 75):
        if position == 0:
            return signed(chance(state, 35))
        if grammar.lengths:
            return any_of(state, grammar.lengths)
    indexes = family == Family.LOAD or family == Family.STORE
    if (indexes or family == Family.CALL) and state.counters and chance(state, 60):
        return any_of(state, state.counters)
    if chance(state, 15 if indexes or position == 0 else 45):
        return any_constant(state, grammar)
    return any_variable(state, grammar)


@inlined
def fill(state: Any, grammar: Grammar, row: Row, slot: int, kind: int) -> None:
    """Make a slot a random statement of this kind."""
    form = grammar.forms[np.uint64(max(kind, EMPTY))]
    row[slot, KIND] = max(kind, EMPTY)
    row[slot, TARGET] = any_variable(state, grammar) if form.family == Family.STORE else any_target(state, grammar)
    for position in range(max(2, form.operands)):
        row[slot, FIRST_OPERAND + position] = any_operand(state, grammar, form.family, position)
    if form.family == Family.COMPUTE and form.operands == 2 and chance(state, 55):
        row[slot, FIRST_OPERAND] = row[slot, TARGET]
    if form.operands == 1 and form.family != Family.LOAD and form.family != Family.STORE and chance(state, 35):
        row[slot, FIRST_OPERAND] = any_constant(state, grammar)


@inlined
def open_slot(row: Row, length: int, slot: int) -> int:
    """Make room at a slot, and return the new length."""
    for moved in range(length, slot, -1):
        copy_slot(row, moved - 1, row, moved)
    return length + 1


@inlined
def block_end(grammar: Grammar, row: Row, length: int, slot: int) -> int:
    """The slot just past a statement, with its block if it opens one."""
    depth = 0
    while slot < length:
        family = grammar.forms[np.uint64(row[slot, KIND])].family
        depth += signed(Family.IF <= family <= Family.WHILE) - signed(family == Family.END)
        slot += 1
        if depth <= 0:
            break
    return slot


@inlined
def edit_field(state: Any, grammar: Grammar, row: Row, slot: int, field: int) -> None:
    """Change one field."""
    form, value = grammar.forms[np.uint64(row[slot, KIND])], row[slot, field]
    if field == KIND:
        row[slot, KIND] = any_kind(state, grammar, form.family)
    elif field == TARGET:
        row[slot, TARGET] = any_variable(state, grammar) if form.family == Family.STORE else any_target(state, grammar)
    elif value < VARIABLE and chance(state, 50):
        row[slot, field] = nearby_constant(state, value)
    else:
        row[slot, field] = any_operand(state, grammar, form.family, field - FIRST_OPERAND)


@inlined
def edit(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Change any one field that a statement uses, or exchange its operands."""
    form = grammar.forms[np.uint64(row[slot, KIND])]
    field = below(state, FIRST_OPERAND + form.operands)
    if field == TARGET and (not form.has_target or form.family == Family.FOR or chance(state, 20)):
        row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1] = row[slot, FIRST_OPERAND + 1], row[slot, FIRST_OPERAND]
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def define(state: Any, grammar: Grammar, row: Row, length: int, slot: int) -> int:
    """Replace something that a statement reads with a new variable, computed just before it."""
    form = grammar.forms[np.uint64(row[slot, KIND])]
    if not form.operands:
        return length
    stored = form.family == Family.STORE and chance(state, 70)
    field = TARGET if stored else FIRST_OPERAND + below(state, signed(form.operands))
    old, length = row[slot, field], open_slot(row, length, slot)
    fill(state, grammar, row, slot, any_kind(state, grammar, ANY_VALUE))
    if grammar.forms[np.uint64(row[slot, KIND])].family == Family.COMPUTE:
        row[slot, FIRST_OPERAND] = old if old >= VARIABLE and chance(state, 60) else any_variable(state, grammar)
    row[slot, TARGET] = row[slot + 1, field] = fresh_variable(state, grammar)
    return length


@inlined
def enclose(state: Any, grammar: Grammar, row: Row, length: int, slot: int) -> int:
    """Put a branch or a loop around the statements from `slot` on, or around a new one."""
    kind, stop = any_kind(state, grammar, ANY_OPENER), slot
    if kind < 0:
        return length
    family = grammar.forms[np.uint64(kind)].family
    while stop < length and row[stop, KIND] != END and chance(state, 55):
        stop = block_end(grammar, row, length, stop)
    empty = stop == slot
    length = open_slot(row, length, stop)
    row[stop, KIND] = END
    length = open_slot(row, length, slot)
    fill(state, grammar, row, slot, kind)
    tested, body = row[slot, FIRST_OPERAND + below(state, 2)], slot + 1
    if family == Family.FOR:
        row[slot, TARGET] = fresh_variable(state, grammar)
        state.counters |= bit(state.focus)
        if grammar.kinds[Family.LOAD.value, 0] >= 0 and chance(state, 60):
            length = open_slot(row, length, body)
            row[body, KIND], row[body, FIRST_OPERAND] = any_kind(state, grammar, Family.LOAD.value), state.focus
            row[body, TARGET] = fresh_variable(state, grammar)
            body, stop = body + 1, stop + 1
    if family == Family.WHILE:
        tested = tested if bit(tested) & grammar.writable else row[slot, FIRST_OPERAND]
        if bit(tested) & grammar.writable and chance(state, 80):  # something has to move the loop toward its end
            length = open_slot(row, length, stop + 1)
            fill(state, grammar, row, stop + 1, any_kind(state, grammar, Family.COMPUTE.value))
            row[stop + 1, TARGET] = row[stop + 1, FIRST_OPERAND] = tested
    if empty:
        length = open_slot(row, length, body)
        fill(state, grammar, row, body, any_kind(state, grammar, ANY_PLAIN))
    state.place = body
    return length


@inlined
def remove(state: Any, grammar: Grammar, row: Row, length: int, slot: int) -> None:
    """Empty a slot. A block loses its `end` too, and sometimes everything in it."""
    form = grammar.forms[np.uint64(row[slot, KIND])]
    stop, whole = block_end(grammar, row, length, slot), chance(state, 30)
    for other in range(slot, stop):
        if whole or other == slot or other == stop - 1:
            row[other, KIND] = EMPTY
    if form.writes and chance(state, 40):  # its readers take its input instead
        old, new = row[slot, TARGET], row[slot, FIRST_OPERAND + below(state, max(1, signed(form.operands)))]
        for other in range(stop, length):
            for field in range(FIRST_OPERAND, FIELDS):
                row[other, field] = new if row[other, field] == old else row[other, field]


@inlined
def fill_hole(state: Any, grammar: Grammar, row: Row) -> None:
    """Change one of a sketch's holes."""
    hole = below(state, len(grammar.holes))
    slot, field = grammar.holes[hole, 0], grammar.holes[hole, 1]
    state.used |= grammar.writable if chance(state, 30) else 0
    if field == KIND and chance(state, 60):
        fill(state, grammar, row, slot, any_kind(state, grammar, ANY_PLAIN) if chance(state, 90) else EMPTY)
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def move(state: Any, grammar: Grammar, row: Row, length: int) -> int:
    """Make one edit, often next to the last, and return the new length."""
    if len(grammar.holes):
        fill_hole(state, grammar, row)
        return length
    gap = below(state, length + 1)
    if state.place >= 0 and chance(state, 60):
        gap = min(length, state.place + below(state, 2))
    slot, way = gap if gap < length else below(state, length), below(state, 100) if length else below(state, 36)
    family = grammar.forms[np.uint64(row[slot, KIND])].family if length else 0
    state.place = slot
    if way < 36:
        state.place = gap
        if way < 14:
            return enclose(state, grammar, row, length, gap)
        length = open_slot(row, length, gap)
        fill(state, grammar, row, gap, any_kind(state, grammar, Family.ELSE.value if way == 14 else ANY_PLAIN))
        if way == 14 and length < len(row):
            length = open_slot(row, length, gap + 1)
            fill(state, grammar, row, gap + 1, any_kind(state, grammar, ANY_PLAIN))
    elif way < 44 or family == Family.END:
        gap = below(state, length + 1)
        length = open_slot(row, length, gap)
        slot += gap <= slot
        copy_slot(row, slot, row, gap)
        state.place = gap
        if way >= 38 or family < Family.COMPUTE:
            row[slot, KIND] = EMPTY
    elif way < 58:
        return define(state, grammar, row, length, slot)
    elif way < 66:
        remove(state, grammar, row, length, slot)
    elif way < 74 and family != Family.FOR:
        target = row[slot, TARGET]
        fill(state, grammar, row, slot, any_kind(state, grammar, ANY_PLAIN if family >= Family.COMPUTE else family))
        row[slot, TARGET] = target if bit(target) & grammar.writable and chance(state, 70) else row[slot, TARGET]
    else:
        edit(state, grammar, row, slot)
    return length
