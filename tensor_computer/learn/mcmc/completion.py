"""Filling a program's blanks at random, in one pass that knows what is in scope. `prior.Odds` has the chances.

A blank slot becomes a statement, a branch or a loop, with blanks of its own. A blank operand becomes a constant, a
variable, an array element, or a new temporary whose statement goes just before. Nothing here depends on the task.
"""

import numpy as np

from tensor_computer.discrete.words import signed
from tensor_computer.learn.mcmc.chain_state import ChainState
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
from tensor_computer.learn.mcmc.prior import Odds
from tensor_computer.learn.mcmc.pruning import bit, copy_slot
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import EMPTY, END, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined

# The kinds of blank slot
UPDATE = -1  # any statement
ASSIGNMENT = -2  # any but a branch
STEP = -3  # the one that takes a `while` toward its end
LOOP = -4  # a whole loop
LOOP_HEAD = -5  # a `for` or a `while`, around a body that is there already
RECURSION = -6  # a branch in which the routine calls itself

MOST_ADDED = 12  # slots, by one move or one blank
# `state.blocks` is a stack with four bits for each open block: one of these, or for a `for` its counter's register.
IN_BRANCH, IN_WHILE = 1, 2


@inlined
def insert(state: ChainState, row: Row, slot: int, kind: int, target: int) -> None:
    """Add a slot whose operands are blank."""
    for moved in range(state.slots, slot, -1):
        copy_slot(row, moved - 1, row, moved)
    row[slot, KIND], row[slot, TARGET] = kind, target
    for field in range(FIRST_OPERAND, FIELDS):
        row[slot, field] = BLANK
    state.slots, state.room = state.slots + 1, state.room - (kind != END)


@inlined
def fresh_variable(state: ChainState, grammar: Grammar) -> int:
    """The first variable that the program does not use, so that equal programs are spelt alike; else a temporary."""
    free = grammar.writable & ~state.used
    first_free = free & -free
    variable = any_of(state, first_free or grammar.writable & ~(state.running | state.counters) or grammar.writable)
    state.used |= bit(variable)
    return variable


@inlined
def any_variable(state: ChainState, grammar: Grammar, other: int) -> int:
    """A variable that holds something, and if possible is not `other`."""
    odds: Odds = grammar.odds[0]
    held = state.values & ~bit(other)
    liked = state.unread & held if chance(state, odds.read_unread) else 0
    way = below(state, 100)
    if not liked:
        if way < odds.read_recent:
            liked = state.recent & held
        elif way < odds.read_recent + odds.read_running:
            liked = state.running & held
        elif way < odds.read_recent + odds.read_running + odds.read_counter:
            liked = state.counters & held
    if not liked and way < 100 - odds.read_length:
        liked = held & ~grammar.lengths
    variable = any_of(state, liked or held or grammar.writable)
    state.unread &= ~bit(variable)
    return variable


@inlined
def any_target(state: ChainState, grammar: Grammar) -> int:
    """A variable that something may read."""
    odds: Odds = grammar.odds[0]
    way, free, liked = below(state, 100), grammar.writable & ~state.counters, 0
    if way < odds.write_result:
        liked = grammar.returned
    elif way < odds.write_result + odds.write_running:
        liked = state.running
    elif way < odds.write_result + odds.write_running + odds.write_recent:
        liked = state.recent
    return any_of(state, liked & free or state.values & free or grammar.writable)


@inlined
def any_element(state: ChainState, grammar: Grammar, row: Row, slot: int) -> int:
    """A variable that holds an array element. If no earlier statement loads it, one is added."""
    odds: Odds = grammar.odds[0]
    kind, index, way = any_kind(state, grammar, Family.LOAD.value), BLANK, below(state, 100)
    if way < odds.index_counter and state.counters:
        index = any_of(state, state.counters)
    elif way < odds.index_variable + odds.index_zero:
        indices = state.values & ~grammar.lengths & (grammar.arguments | state.running)
        index = any_of(state, indices) if indices and way < odds.index_variable else 0
    elif way >= 100 - odds.index_length and grammar.lengths & (grammar.lengths - 1):  # if there are two arrays
        index = any_of(state, grammar.lengths)
    state.elements += 1
    for earlier in range(slot):
        opens = grammar.forms[np.uint64(row[earlier, KIND])].family == Family.FOR and row[earlier, TARGET] == index
        if opens and grammar.traits[np.uint64(kind)].previous and row[earlier, FIRST_OPERAND] == 0 and state.room:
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
def any_place(state: ChainState, grammar: Grammar, family: int, field: int) -> int:
    """Mostly the usual index, or bound of a loop; otherwise BLANK."""
    odds: Odds = grammar.odds[0]
    way = below(state, 100)
    if family != Family.FOR:
        return any_of(state, state.counters) if state.counters and way < odds.place_counter else BLANK
    if state.counters and way < odds.bound_counter:
        return any_of(state, state.counters)
    if field == FIRST_OPERAND:
        at_one = odds.start_at_one_over_arrays if grammar.lengths else odds.start_at_one
        return signed(chance(state, at_one)) if way < 100 - odds.start_anywhere else BLANK
    bounds = grammar.lengths or grammar.arguments
    return any_of(state, bounds) if bounds and way < odds.stop_at_argument else BLANK


@inlined
def any_passed(state: ChainState, grammar: Grammar, row: Row, slot: int, field: int) -> int:
    """For a call, often the caller's own argument; or a slice from one end to a place that moves. Otherwise BLANK."""
    odds: Odds = grammar.odds[0]
    usual = grammar.usual[np.uint64(row[slot, KIND]), field - FIRST_OPERAND]
    starts, ends = usual == 0, bit(usual) & grammar.lengths != 0
    share = odds.slice_from_start if starts else odds.pass_own_argument
    if ends:
        share = odds.slice_to_end_from_start if row[slot, field - 1] == 0 else odds.slice_to_end
    if usual != BLANK and chance(state, share):
        return usual
    moving = state.values & (state.counters | state.running)
    return any_of(state, moving) if (starts or ends) and moving and chance(state, odds.slice_at_moving_place) else BLANK


@inlined
def partner(grammar: Grammar, row: Row, slot: int, field: int) -> int:
    """What an operand should differ from: the other of two operands, or the target of a copy. Otherwise BLANK."""
    if grammar.forms[np.uint64(row[slot, KIND])].operands == 2:
        return row[slot, 2 * FIRST_OPERAND + 1 - field]
    return row[slot, TARGET] if row[slot, KIND] == grammar.copy else BLANK


@inlined
def element_share(state: ChainState, odds: Odds, is_place: bool) -> int:
    """How often an operand is an array element."""
    if is_place:
        return odds.place_element
    if not state.counters:
        return odds.element_outside_loop
    return odds.further_element_in_loop if state.elements else odds.first_element_in_loop


@inlined
def fill_operand(state: ChainState, grammar: Grammar, row: Row, field: int) -> None:
    """Fill one blank that the current slot reads."""
    odds: Odds = grammar.odds[0]
    slot = state.slot
    kind, before = row[slot, KIND], state.slots
    form, other = grammar.forms[np.uint64(kind)], partner(grammar, row, slot, field)
    is_place = (Family.LOAD <= form.family <= Family.CALL and field != TARGET) or form.family == Family.FOR
    value = any_passed(state, grammar, row, slot, field) if form.family == Family.CALL else BLANK
    if is_place and value == BLANK:
        value = any_place(state, grammar, form.family, field)
    last = field == FIRST_OPERAND + form.operands - 1
    can_load = grammar.kinds[Family.LOAD.value, 0] != EMPTY and state.room > 0
    has_unread = state.unread & state.values or (can_load and state.counters and not state.elements)
    share = signed(grammar.traits[np.uint64(kind)].constants) if last else odds.early_constant
    if has_unread and share < odds.mostly_constant:
        share >>= 1
    constant = other >= VARIABLE and chance(state, share)
    nesting = odds.place_expression if is_place or field == TARGET else state.nesting
    nests = state.room > 0 and (constant or chance(state, nesting))
    loads = can_load and chance(state, element_share(state, odds, is_place))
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
        if is_place and grammar.lengths and chance(state, odds.place_from_length):
            row[slot, FIRST_OPERAND] = any_of(state, grammar.lengths)
    elif loads:
        value = any_element(state, grammar, row, slot)
    if value in (BLANK, other):
        value = any_variable(state, grammar, other)
    row[slot + state.slots - before, field] = value  # the statement has moved down past any that were added


@inlined
def fibonacci_idiom(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Make an update in a loop `saved = current; current = f(previous, current); previous = saved`."""
    odds: Odds = grammar.odds[0]
    current, arguments = row[slot, TARGET], grammar.arguments & grammar.writable & ~bit(row[slot, TARGET])
    spare = grammar.returned & ~bit(current)
    saved = (
        any_of(state, spare)
        if spare and chance(state, odds.fibonacci_saves_in_result)
        else fresh_variable(state, grammar)
    )
    previous = (
        any_of(state, arguments)
        if arguments and chance(state, odds.fibonacci_previous_is_argument)
        else fresh_variable(state, grammar)
    )
    row[slot, KIND], row[slot, FIRST_OPERAND + below(state, 2)] = any_kind(state, grammar, ANY_TERM), previous
    row[slot, FIRST_OPERAND + (row[slot, FIRST_OPERAND] == previous)] = (
        current if chance(state, odds.fibonacci_reads_both) else BLANK
    )
    insert(state, row, slot + 1, grammar.copy, previous)
    insert(state, row, slot, grammar.copy, saved)
    row[slot, FIRST_OPERAND], row[slot + 2, FIRST_OPERAND] = current, saved
    if not bit(previous) & state.values and chance(state, odds.fibonacci_initialised):
        insert(state, row, 0, grammar.copy, previous)
        row[0, FIRST_OPERAND] = any_constant(state, grammar, grammar.copy)
        state.slot, state.top = state.slot + 1, state.top + 1
    state.values, state.running = state.values | bit(previous), state.running | bit(previous)


@inlined
def expand_update(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot an assignment to its target, a store, a call or a return; or a branch around more of them."""
    odds: Odds = grammar.odds[0]
    blank, target, way = row[slot, KIND], row[slot, TARGET], below(state, 100)
    guarded = state.blocks & 15 == IN_BRANCH
    branching = odds.branch_in_branch if guarded else state.branching
    if blank == UPDATE and state.room > 0 and way < branching and grammar.kinds[Family.IF.value, 0]:
        insert(state, row, slot + 1, END, BLANK)
        way = below(state, 100)
        if way < odds.with_else + odds.with_second_statement and state.room > 2:
            insert(state, row, slot + 1, UPDATE, target if way < odds.with_else else BLANK)
            if way < odds.with_else:
                insert(state, row, slot + 1, any_kind(state, grammar, Family.ELSE.value), BLANK)
        insert(state, row, slot, any_kind(state, grammar, Family.IF.value), BLANK)
        return
    if state.loops and target != BLANK and state.room > 2 and way >= 100 - odds.fibonacci:
        fibonacci_idiom(state, grammar, row, slot)
        return
    kind = any_kind(state, grammar, ANY_STEP if blank == STEP else ANY_RUNNING if state.loops else ANY_TERM)
    way = below(state, 100)
    if target == BLANK and grammar.kinds[ANY_EFFECT, 0] and way < odds.side_effect:
        kind = any_kind(state, grammar, ANY_EFFECT)
    elif guarded and blank != STEP and way >= 100 - odds.guarded_return - odds.guarded_copy:
        returns = way >= 100 - odds.guarded_return and grammar.kinds[Family.RETURN.value, 0] and state.loops
        kind = any_kind(state, grammar, Family.RETURN.value) if returns else grammar.copy
    form = grammar.forms[np.uint64(kind)]
    target = any_target(state, grammar) if target == BLANK and form.writes else target
    row[slot, KIND], row[slot, TARGET] = kind, target if form.writes else BLANK
    if form.family == Family.COMPUTE and kind != grammar.copy:
        if bit(target) & state.values and chance(
            state, odds.step_reads_target if blank == STEP else odds.update_reads_target
        ):
            row[slot, FIRST_OPERAND] = target
        if blank == STEP and chance(state, odds.step_by_constant):
            row[slot, FIRST_OPERAND + 1] = any_constant(state, grammar, kind)
        if blank == UPDATE and state.room > 0 and chance(state, odds.update_continues):
            insert(state, row, slot + 1, ASSIGNMENT, target)
    elif form.family == Family.LOAD and blank == STEP and bit(target) & state.values:
        row[slot, FIRST_OPERAND] = target
    elif form.stores and state.room > 0 and chance(state, odds.store_continues):
        insert(state, row, slot + 1, UPDATE, BLANK)


@inlined
def expand_loop(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a loop that updates the result or the arrays, and perhaps a second variable."""
    odds: Odds = grammar.odds[0]
    row[slot, KIND], end = LOOP_HEAD, slot + 2
    result = any_of(state, grammar.returned) if grammar.returned and chance(state, odds.loop_updates_result) else BLANK
    insert(state, row, slot + 1, END, BLANK)
    insert(state, row, slot + 1, LOOP if state.room > 5 and chance(state, odds.loop_in_loop) else UPDATE, result)
    second = BLANK
    if state.room > 1 and chance(state, odds.second_variable):
        arguments = grammar.arguments & grammar.writable
        second = (
            any_of(state, arguments)
            if arguments and chance(state, odds.second_is_argument)
            else fresh_variable(state, grammar)
        )
        if result != BLANK and state.room > 2 and chance(state, odds.statement_after_loop):
            insert(state, row, end + 1, ASSIGNMENT, result)
        insert(state, row, slot + 1 + below(state, 2), UPDATE, second)
        state.unread |= bit(second)
    for variable in (result, second):
        if variable != BLANK:
            state.running |= bit(variable)
            if not bit(variable) & state.values and state.room > 0 and chance(state, odds.initialised):
                insert(state, row, slot, grammar.copy, variable)


@inlined
def expand_recursion(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a test of an argument, around one or two calls of the routine on a smaller one."""
    odds: Odds = grammar.odds[0]
    words = grammar.arguments & grammar.writable
    measure = any_of(
        state, words if words and chance(state, odds.recursion_on_word) else grammar.arguments or grammar.writable
    )
    row[slot, KIND] = any_kind(state, grammar, Family.IF.value)
    if chance(state, odds.recursion_tests_size):
        row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1] = below(state, 2), measure
    result, less = any_of(state, grammar.returned) if grammar.returned else BLANK, fresh_variable(state, grammar)
    insert(state, row, slot + 1, END, BLANK)
    if chance(state, odds.recursion_combines):
        insert(state, row, slot + 1, UPDATE, result)
    twice = chance(state, odds.second_call_with_result if result != BLANK else odds.second_call_in_place)
    for second in range(1 + twice):
        kind = any_kind(state, grammar, ANY_SELF_CALL)
        insert(state, row, slot + 1, kind, fresh_variable(state, grammar) if second and result != BLANK else result)
        state.unread |= bit(row[slot + 1, TARGET])
        for operand in range(grammar.forms[np.uint64(kind)].operands if bit(measure) & words and not second else 0):
            row[slot + 1, FIRST_OPERAND + operand] = (
                less if grammar.usual[np.uint64(kind), operand] == measure else BLANK
            )
    if bit(measure) & words or chance(state, odds.recursion_splits_array):
        insert(state, row, slot + 1, any_kind(state, grammar, ANY_STEP) or grammar.copy, less)
        if grammar.forms[np.uint64(row[slot + 1, KIND])].family == Family.COMPUTE:
            row[slot + 1, FIRST_OPERAND] = measure
        state.unread, state.running = state.unread | bit(less), state.running | bit(less)
    if result != BLANK and chance(state, odds.recursion_initialised):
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
def expand_head(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Make the slot a `for` with a new counter, or a `while` with a step that moves what it tests."""
    odds: Odds = grammar.odds[0]
    kind, end = any_kind(state, grammar, ANY_LOOP), block_end(grammar, row, state.slots, slot) - 1
    row[slot, KIND] = kind
    if grammar.forms[np.uint64(kind)].family == Family.FOR:
        row[slot, TARGET] = fresh_variable(state, grammar)
        return
    moving = any_of(state, state.values & grammar.writable & ~grammar.returned or grammar.writable)
    first = chance(state, odds.tested_on_left)
    row[slot, FIRST_OPERAND + (not first)] = moving
    row[slot, FIRST_OPERAND + first] = (
        signed(chance(state, odds.tested_against_one)) if chance(state, odds.tested_against_constant) else BLANK
    )
    insert(
        state,
        row,
        end if chance(state, odds.step_last) else slot + 1,
        STEP if chance(state, odds.step_is_simple) else UPDATE,
        moving,
    )
    state.running, state.unread = state.running | bit(moving), state.unread | bit(moving)


@inlined
def step_over(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Move past a statement that has no blanks left, and update what is in scope."""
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
def complete(state: ChainState, grammar: Grammar, row: Row) -> bool:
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
