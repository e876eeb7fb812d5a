"""Filling a row's blanks at random, in one pass that knows what is in scope. This is search's prior over programs.

A blank slot becomes a statement, a branch or a loop, with blanks of its own. A blank operand becomes a constant, a
variable, an array element, or a new temporary whose statement goes just before. Nothing here depends on the task.
"""

from typing import Any

import numpy as np

from tensor_computer.discrete.words import signed
from tensor_computer.learn.mcmc.drawing import any_constant, any_kind, any_of, below, chance
from tensor_computer.learn.mcmc.grammar import (
    ANY_EFFECT,
    ANY_LOOP,
    ANY_RUNNING,
    ANY_SELF_CALL,
    ANY_STEP,
    ANY_TERM,
    BLANK,
    Grammar,
)
from tensor_computer.learn.mcmc.pruning import bit, copy_slot
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import EMPTY, END, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined

# Blank slots, by their kinds: any statement; one that is no branch; a `while`'s step; a loop; the head of one;
# a branch in which the routine calls itself.
UPDATE, ASSIGNMENT, STEP, LOOP, LOOP_HEAD, RECURSION = range(-1, -7, -1)
MOST_ADDED = 12  # slots, by one move or one blank
IN_BRANCH, IN_WHILE = 1, 2  # in `state.blocks`, four bits for each open block; a `for` has its counter's register


@inlined
def insert(state: Any, row: Row, slot: int, kind: int, target: int) -> None:
    """Add a slot whose operands are blank."""
    for moved in range(state.slots, slot, -1):
        copy_slot(row, moved - 1, row, moved)
    row[slot, KIND], row[slot, TARGET] = kind, target
    for field in range(FIRST_OPERAND, FIELDS):
        row[slot, field] = BLANK
    state.slots, state.room = state.slots + 1, state.room - (kind != END)


@inlined
def fresh_variable(state: Any, grammar: Grammar) -> int:
    """The first variable that the row does not use, so that equal programs are spelt alike; else a temporary."""
    free = grammar.writable & ~state.used
    variable = any_of(state, free & -free or grammar.writable & ~(state.running | state.counters) or grammar.writable)
    state.used |= bit(variable)
    return variable


@inlined
def any_variable(state: Any, grammar: Grammar, other: int) -> int:
    """A variable that holds something, and if possible is not `other`."""
    way, held = below(state, 100), state.values & ~bit(other)
    liked = state.unread if way < 65 else 0
    way = below(state, 100)
    liked = liked & held or (
        state.recent if way < 35 else state.running if way < 60 else state.counters if way < 72 else 0
    )
    variable = any_of(state, liked & held or (held & ~grammar.lengths if way < 95 else 0) or held or grammar.writable)
    state.unread &= ~bit(variable)
    return variable


@inlined
def any_target(state: Any, grammar: Grammar) -> int:
    """A variable that something may read."""
    way, free = below(state, 100), grammar.writable & ~state.counters
    liked = grammar.returned if way < 45 else state.running if way < 70 else state.recent if way < 80 else 0
    return any_of(state, liked & free or state.values & free or grammar.writable)


@inlined
def any_element(state: Any, grammar: Grammar, row: Row, slot: int) -> int:
    """A variable that holds an array element. If no earlier statement loads it, one is added."""
    kind, index, way = any_kind(state, grammar, Family.LOAD.value), BLANK, below(state, 100)
    if way < 88 and state.counters:
        index = any_of(state, state.counters)
    elif way < 75:
        indices = state.values & ~grammar.lengths & (grammar.arguments | state.running)
        index = any_of(state, indices) if indices and way < 50 else 0
    elif way >= 90 and grammar.lengths & (grammar.lengths - 1):  # the length of one array may be a place in another
        index = any_of(state, grammar.lengths)
    state.elements += 1
    for earlier in range(slot):
        opens = grammar.forms[np.uint64(row[earlier, KIND])].family == Family.FOR and row[earlier, TARGET] == index
        if opens and grammar.quirks[np.uint64(kind)].neighbour < 0 and row[earlier, FIRST_OPERAND] == 0 and state.room:
            row[earlier, FIRST_OPERAND] = 1  # the first element has none before it
        if (
            row[earlier, KIND] == kind
            and row[earlier, FIRST_OPERAND] == index
            and state.values & bit(row[earlier, TARGET])
        ):
            return row[earlier, TARGET]
    # Reading at the top of the block gives the element as it was before any store.
    early = index != BLANK and not bit(index) & state.running
    variable, place = fresh_variable(state, grammar), min(slot, state.top) if early else slot
    insert(state, row, place, kind, variable)
    row[place, FIRST_OPERAND] = index
    state.values, state.slot = state.values | bit(variable), state.slot + early
    return variable


@inlined
def any_place(state: Any, grammar: Grammar, family: int, field: int) -> int:
    """Mostly the usual index, or bound of a loop; otherwise BLANK."""
    way = below(state, 100)
    if family != Family.FOR:
        return any_of(state, state.counters) if state.counters and way < 75 else BLANK
    if state.counters and way < 30:
        return any_of(state, state.counters)
    if field == FIRST_OPERAND:
        return signed(chance(state, 15 if grammar.lengths else 40)) if way < 95 else BLANK
    bounds = grammar.lengths or grammar.arguments
    return any_of(state, bounds) if bounds and way < 85 else BLANK


@inlined
def any_passed(state: Any, grammar: Grammar, row: Row, slot: int, field: int) -> int:
    """For a call, often the caller's own argument; or a slice from one end to a place that moves. Otherwise BLANK."""
    usual = grammar.usual[np.uint64(row[slot, KIND]), field - FIRST_OPERAND]
    starts, ends = usual == 0, bit(usual) & grammar.lengths != 0
    if usual != BLANK and chance(state, 35 if starts else 70 if not ends else 10 if row[slot, field - 1] == 0 else 85):
        return usual
    moving = state.values & (state.counters | state.running)
    return any_of(state, moving) if (starts or ends) and moving and chance(state, 65) else BLANK


@inlined
def fill_operand(state: Any, grammar: Grammar, row: Row, field: int) -> None:
    """Fill one blank that the current slot reads."""
    slot = state.slot
    kind, before = row[slot, KIND], state.slots
    form = grammar.forms[np.uint64(kind)]
    other = (
        row[slot, 2 * FIRST_OPERAND + 1 - field]
        if form.operands == 2
        else row[slot, TARGET]
        if kind == grammar.copy
        else BLANK
    )
    indexes = Family.LOAD <= form.family <= Family.CALL and field != TARGET
    places = indexes or form.family == Family.FOR
    value = any_passed(state, grammar, row, slot, field) if form.family == Family.CALL else BLANK
    value = any_place(state, grammar, form.family, field) if places and value == BLANK else value
    last = field == FIRST_OPERAND + form.operands - 1
    looks = grammar.kinds[Family.LOAD.value, 0] != EMPTY and state.room > 0
    owed = state.unread & state.values or (
        looks and state.counters and not state.elements
    )  # something is yet to be read
    share = grammar.quirks[np.uint64(kind)].constants if last else 4
    constant = other >= VARIABLE and chance(state, share >> 1 if owed and share < 50 else share)
    nests = state.room > 0 and (constant or chance(state, 35 if places or field == TARGET else state.nesting))
    loads = looks and chance(state, 8 if places else 35 if not state.counters else 50 if state.elements else 85)
    if value != BLANK:
        pass
    elif constant and field != TARGET:
        value = any_constant(state, grammar, kind if last else EMPTY)
    elif kind == grammar.copy and (nests or (loads and not state.loops)):  # the value is made here, not copied
        row[slot, KIND] = any_kind(state, grammar, ANY_TERM if nests else Family.LOAD.value)
        row[slot, FIRST_OPERAND] = BLANK if nests else 0
        return
    elif nests:
        value = fresh_variable(state, grammar)
        insert(state, row, slot, grammar.copy if constant else any_kind(state, grammar, ANY_TERM), value)
        if places and grammar.lengths and chance(state, 60):
            row[slot, FIRST_OPERAND] = any_of(state, grammar.lengths)
    elif loads:
        value = any_element(state, grammar, row, slot)
    if value in (BLANK, other):
        value = any_variable(state, grammar, other)
    row[slot + state.slots - before, field] = value


@inlined
def hand_down(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Around an update in a loop, pass the target's old value on to a second variable, for the update to read."""
    target, arguments = row[slot, TARGET], grammar.arguments & grammar.writable & ~bit(row[slot, TARGET])
    spare = grammar.returned & ~bit(target)
    old = any_of(state, spare) if spare and chance(state, 40) else fresh_variable(state, grammar)
    second = any_of(state, arguments) if arguments and chance(state, 50) else fresh_variable(state, grammar)
    row[slot, KIND], row[slot, FIRST_OPERAND + below(state, 2)] = any_kind(state, grammar, ANY_TERM), second
    row[slot, FIRST_OPERAND + (row[slot, FIRST_OPERAND] == second)] = target if chance(state, 70) else BLANK
    insert(state, row, slot + 1, grammar.copy, second)
    insert(state, row, slot, grammar.copy, old)
    row[slot, FIRST_OPERAND], row[slot + 2, FIRST_OPERAND] = target, old
    if not bit(second) & state.values and chance(state, 60):
        insert(state, row, 0, grammar.copy, second)
        row[0, FIRST_OPERAND] = any_constant(state, grammar, grammar.copy)
        state.slot, state.top = state.slot + 1, state.top + 1
    state.values, state.running = state.values | bit(second), state.running | bit(second)


@inlined
def expand_update(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot an assignment to its target, a store, a call or a return; or a branch around more of them."""
    blank, target, way = row[slot, KIND], row[slot, TARGET], below(state, 100)
    guarded = state.blocks & 15 == IN_BRANCH
    if (
        blank == UPDATE
        and state.room > 0
        and way < (15 if guarded else state.branching)
        and grammar.kinds[Family.IF.value, 0]
    ):
        insert(state, row, slot + 1, END, BLANK)
        way = below(state, 100)
        if way < 30 and state.room > 2:
            insert(state, row, slot + 1, UPDATE, target if way < 20 else BLANK)
            if way < 20:
                insert(state, row, slot + 1, any_kind(state, grammar, Family.ELSE.value), BLANK)
        insert(state, row, slot, any_kind(state, grammar, Family.IF.value), BLANK)
        return
    if state.loops and target != BLANK and state.room > 2 and way >= 92:
        hand_down(state, grammar, row, slot)
        return
    kind = any_kind(state, grammar, ANY_STEP if blank == STEP else ANY_RUNNING if state.loops else ANY_TERM)
    way = below(state, 100)
    if target == BLANK and grammar.kinds[ANY_EFFECT, 0] and way < 65:
        kind = any_kind(state, grammar, ANY_EFFECT)
    elif guarded and blank != STEP and way >= 60:
        returns = way >= 85 and grammar.kinds[Family.RETURN.value, 0] and state.loops
        kind = any_kind(state, grammar, Family.RETURN.value) if returns else grammar.copy
    form = grammar.forms[np.uint64(kind)]
    target = any_target(state, grammar) if target == BLANK and form.writes else target
    row[slot, KIND], row[slot, TARGET] = kind, target if form.writes else BLANK
    if form.family == Family.COMPUTE and kind != grammar.copy:
        if bit(target) & state.values and chance(state, 90 if blank == STEP else 80):
            row[slot, FIRST_OPERAND] = target
        if blank == STEP and chance(state, 60):
            row[slot, FIRST_OPERAND + 1] = any_constant(state, grammar, kind)
        if blank == UPDATE and state.room > 0 and chance(state, 15):
            insert(state, row, slot + 1, ASSIGNMENT, target)
    elif form.family == Family.LOAD and blank == STEP and bit(target) & state.values:
        row[slot, FIRST_OPERAND] = target
    elif form.stores and state.room > 0 and chance(state, 20):
        insert(state, row, slot + 1, UPDATE, BLANK)


@inlined
def expand_loop(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a loop that updates the result or the arrays, and perhaps a second variable, maybe set first."""
    row[slot, KIND], end = LOOP_HEAD, slot + 2
    result = any_of(state, grammar.returned) if grammar.returned and chance(state, 90) else BLANK
    insert(state, row, slot + 1, END, BLANK)
    insert(state, row, slot + 1, LOOP if state.room > 5 and chance(state, 5) else UPDATE, result)
    second = BLANK
    if state.room > 1 and chance(state, 40):
        arguments = grammar.arguments & grammar.writable
        second = any_of(state, arguments) if arguments and chance(state, 30) else fresh_variable(state, grammar)
        if result != BLANK and state.room > 2 and chance(state, 20):
            insert(state, row, end + 1, ASSIGNMENT, result)
        insert(state, row, slot + 1 + below(state, 2), UPDATE, second)
        state.unread |= bit(second)
    for variable in (result, second):
        if variable != BLANK:
            state.running |= bit(variable)
            if not bit(variable) & state.values and state.room > 0 and chance(state, 35):
                insert(state, row, slot, grammar.copy, variable)


@inlined
def expand_recursion(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a test of an argument, around one or two calls of the routine on less, and perhaps more work."""
    words = grammar.arguments & grammar.writable
    measure = any_of(state, words if words and chance(state, 70) else grammar.arguments or grammar.writable)
    row[slot, KIND] = any_kind(state, grammar, Family.IF.value)
    if chance(state, 85):
        row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1] = below(state, 2), measure
    result, less = any_of(state, grammar.returned) if grammar.returned else BLANK, fresh_variable(state, grammar)
    insert(state, row, slot + 1, END, BLANK)
    if chance(state, 65):
        insert(state, row, slot + 1, UPDATE, result)
    for second in range(1 + chance(state, 25 if result != BLANK else 50)):
        kind = any_kind(state, grammar, ANY_SELF_CALL)
        insert(state, row, slot + 1, kind, fresh_variable(state, grammar) if second and result != BLANK else result)
        state.unread |= bit(row[slot + 1, TARGET])
        for operand in range(grammar.forms[np.uint64(kind)].operands if bit(measure) & words and not second else 0):
            row[slot + 1, FIRST_OPERAND + operand] = (
                less if grammar.usual[np.uint64(kind), operand] == measure else BLANK
            )
    if bit(measure) & words or chance(state, 70):
        insert(state, row, slot + 1, any_kind(state, grammar, ANY_STEP) or grammar.copy, less)
        if grammar.forms[np.uint64(row[slot + 1, KIND])].family == Family.COMPUTE:
            row[slot + 1, FIRST_OPERAND] = measure
        state.unread, state.running = state.unread | bit(less), state.running | bit(less)
    if result != BLANK and chance(state, 35):
        insert(state, row, slot, grammar.copy, result)


@inlined
def block_end(grammar: Grammar, row: Row, length: int, slot: int) -> int:
    """The slot just past a statement, with its block if it opens one."""
    depth = 0
    while slot < length:
        kind = row[slot, KIND]
        family = grammar.forms[np.uint64(max(kind, EMPTY))].family
        depth += signed(Family.IF <= family <= Family.WHILE or kind == LOOP_HEAD) - signed(family == Family.END)
        slot += 1
        if depth <= 0:
            break
    return slot


@inlined
def expand_head(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a `for` with a new counter, or a `while` with a step that moves what it tests."""
    kind, end = any_kind(state, grammar, ANY_LOOP), block_end(grammar, row, state.slots, slot) - 1
    row[slot, KIND] = kind
    if grammar.forms[np.uint64(kind)].family == Family.FOR:
        row[slot, TARGET] = fresh_variable(state, grammar)
        return
    moving = any_of(state, state.values & grammar.writable & ~grammar.returned or grammar.writable)
    first = chance(state, 25)
    row[slot, FIRST_OPERAND + (not first)] = moving
    row[slot, FIRST_OPERAND + first] = signed(chance(state, 20)) if chance(state, 70) else BLANK
    insert(state, row, end if chance(state, 75) else slot + 1, STEP if chance(state, 88) else UPDATE, moving)
    state.running, state.unread = state.running | bit(moving), state.unread | bit(moving)


@inlined
def step_over(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Bring the scope past a finished statement."""
    form, target = grammar.forms[np.uint64(row[slot, KIND])], bit(row[slot, TARGET])
    state.slot = slot + 1
    if form.family == Family.FOR:
        state.unread &= ~bit(row[slot, FIRST_OPERAND + 1])
    if form.family == Family.END:
        block, state.blocks = state.blocks & 15, state.blocks >> 4
        state.loops -= block >= IN_WHILE
        gone = 1 << block if block > IN_WHILE else 0
        state.counters, state.values, state.recent = state.counters & ~gone, state.values & ~gone, 0
        state.top = state.top if block == IN_BRANCH else slot + 1
    elif Family.IF <= form.family <= Family.WHILE:
        counted = form.family == Family.FOR
        block = row[slot, TARGET] & 15 if counted else IN_BRANCH if form.family == Family.IF else IN_WHILE
        state.blocks = state.blocks << 4 | block
        state.recent = target if counted else bit(row[slot, FIRST_OPERAND]) | bit(row[slot, FIRST_OPERAND + 1])
        if block != IN_BRANCH:
            state.elements = 0
            state.loops, state.top, state.values = state.loops + 1, slot + 1, state.values | state.running
        if counted:
            state.counters, state.values = state.counters | target, state.values | target
    elif form.writes:
        state.values, state.recent = state.values | target, target
        state.elements += form.family == Family.LOAD


@inlined
def complete(state: Any, grammar: Grammar, row: Row) -> bool:
    """Fill every blank in the first `state.slots` slots, and say whether there was room to."""
    state.slot = state.top = state.blocks = state.loops = state.counters = state.recent = state.elements = 0
    state.values = grammar.arguments
    while state.slot < state.slots:
        slot = state.slot
        kind = row[slot, KIND]
        if 2 * (state.slots + MOST_ADDED) > len(row):
            return False
        if kind == LOOP:
            expand_loop(state, grammar, row, slot)
        elif kind == RECURSION:
            expand_recursion(state, grammar, row, slot)
        elif kind == LOOP_HEAD:
            expand_head(state, grammar, row, slot)
        elif kind < 0:
            expand_update(state, grammar, row, slot)
        else:
            form = grammar.forms[np.uint64(kind)]
            field = TARGET if form.has_target else FIRST_OPERAND
            while field < FIRST_OPERAND + form.operands and row[slot, field] != BLANK:
                field += 1
            if field == FIRST_OPERAND + form.operands:
                step_over(state, grammar, row, slot)
            elif field == TARGET and form.writes:
                row[slot, TARGET] = any_target(state, grammar)
            else:
                fill_operand(state, grammar, row, field)
    return True
