"""Proposals: small edits to a program. Most just leave blanks in it, for `completion` to fill."""

import numpy as np

from tensor_computer.discrete.words import signed
from tensor_computer.learn.mcmc.chain_state import ChainState
from tensor_computer.learn.mcmc.completion import (
    ASSIGNMENT,
    LOOP,
    LOOP_HEAD,
    RECURSION,
    UPDATE,
    block_end,
    fresh_variable,
    insert,
)
from tensor_computer.learn.mcmc.drawing import any_kind, any_of, below, chance, nearby_constant
from tensor_computer.learn.mcmc.grammar import ANY_SELF_CALL, BLANK, Grammar
from tensor_computer.learn.mcmc.prior import Move, Odds
from tensor_computer.learn.mcmc.pruning import bit, copy_slot
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import EMPTY, END, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined


@inlined
def edit_field(state: ChainState, grammar: Grammar, row: Row, slot: int, field: int) -> None:
    """Change one field."""
    odds: Odds = grammar.odds[0]
    if field == KIND:
        row[slot, KIND] = any_kind(state, grammar, grammar.forms[np.uint64(row[slot, KIND])].family)
    elif row[slot, field] < VARIABLE and chance(state, odds.nudge_constant):
        row[slot, field] = nearby_constant(state, row[slot, field])
    else:
        row[slot, field] = BLANK


@inlined
def edit(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Change any one field that a statement uses, or exchange its operands."""
    odds: Odds = grammar.odds[0]
    form = grammar.forms[np.uint64(row[slot, KIND])]
    field = below(state, FIRST_OPERAND + form.operands + 1)
    field -= field == FIRST_OPERAND + form.operands
    if field == TARGET and (
        not form.has_target
        or form.family == Family.FOR
        or (form.operands == 2 and chance(state, odds.exchange_operands))
    ):
        row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1] = row[slot, FIRST_OPERAND + 1], row[slot, FIRST_OPERAND]
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def wrap_in_block(state: ChainState, grammar: Grammar, row: Row, slot: int, kind: int) -> None:
    """Put a branch or a loop around one or more statements."""
    odds: Odds = grammar.odds[0]
    stop = block_end(grammar, row, state.slots, slot)
    while stop < state.slots and row[stop, KIND] != END and chance(state, odds.wrap_one_more):
        stop = block_end(grammar, row, state.slots, stop)
    insert(state, row, stop, END, BLANK)
    if kind != LOOP_HEAD and chance(state, odds.wrap_with_else):
        insert(
            state, row, stop, UPDATE, row[stop - 1, TARGET] if bit(row[stop - 1, TARGET]) & grammar.writable else BLANK
        )
        insert(state, row, stop, any_kind(state, grammar, Family.ELSE.value), BLANK)
    insert(state, row, slot, kind, BLANK)


@inlined
def add_variable(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Have a statement, or a new one after it, read a new variable that a nearby statement updates."""
    odds: Odds = grammar.odds[0]
    form, variable = grammar.forms[np.uint64(row[slot, KIND])], fresh_variable(state, grammar)
    state.running |= bit(variable)
    if form.operands and chance(state, odds.added_variable_read_here):
        row[slot, FIRST_OPERAND + below(state, signed(form.operands))] = variable
    else:
        state.unread |= bit(variable)
        insert(state, row, slot + 1, UPDATE, BLANK)
    insert(state, row, max(0, min(state.slots, slot + below(state, 6) - 2)), UPDATE, variable)
    if chance(state, odds.added_variable_initialised):
        insert(state, row, 0, grammar.copy, variable)


@inlined
def remove(state: ChainState, grammar: Grammar, row: Row, slot: int) -> None:
    """Empty a slot. A block loses its `end` too, and sometimes everything in it."""
    odds: Odds = grammar.odds[0]
    form = grammar.forms[np.uint64(row[slot, KIND])]
    stop, whole = block_end(grammar, row, state.slots, slot), chance(state, odds.remove_whole_block)
    for other in range(slot, stop):
        if whole or other == slot or other == stop - 1:
            row[other, KIND] = EMPTY
    state.room += 1
    if form.writes and chance(state, odds.bypass_removed):  # its readers take its input instead
        old, new = row[slot, TARGET], row[slot, FIRST_OPERAND + below(state, max(1, signed(form.operands)))]
        for other in range(stop, state.slots):
            for field in range(FIRST_OPERAND, FIELDS):
                row[other, field] = new if row[other, field] == old else row[other, field]


@inlined
def relocate(state: ChainState, row: Row, slot: int, keep: bool) -> None:
    """Move a slot, or copy it."""
    gap = below(state, state.slots + 1)
    insert(state, row, gap, END, BLANK)
    slot += gap <= slot
    copy_slot(row, slot, row, gap)
    row[slot, KIND] = row[slot, KIND] if keep else EMPTY


@inlined
def reopen(state: ChainState, row: Row, slot: int, kind: int, target: int) -> None:
    """Make a slot blank."""
    row[slot, KIND], row[slot, TARGET] = kind, target
    for field in range(FIRST_OPERAND, FIELDS):
        row[slot, field] = BLANK


@inlined
def fill_hole(state: ChainState, grammar: Grammar, row: Row) -> None:
    """Change one of a sketch's holes. Where all of a slot's fields are holes, so is its statement."""
    odds: Odds = grammar.odds[0]
    hole = below(state, len(grammar.holes))
    slot, field = grammar.holes[hole, 0], grammar.holes[hole, 1]
    first = hole - field
    whole = (
        first >= 0
        and first + FIELDS <= len(grammar.holes)
        and grammar.holes[first, 0] == slot == grammar.holes[first + FIELDS - 1, 0]
    )
    if whole and (row[slot, KIND] <= EMPTY or field >= FIRST_OPERAND + 2):
        target = any_of(state, grammar.writable) if chance(state, odds.hole_any_target) else BLANK
        reopen(state, row, slot, ASSIGNMENT if chance(state, odds.hole_filled) else EMPTY, target)
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def move(state: ChainState, grammar: Grammar, row: Row) -> None:
    """Make one edit to the first `state.slots` slots."""
    odds: Odds = grammar.odds[0]
    if len(grammar.holes):
        fill_hole(state, grammar, row)
        return
    slot, chosen = below(state, state.slots), grammar.moves[np.uint64(below(state, 100))]
    form = grammar.forms[np.uint64(max(row[slot, KIND], EMPTY))]
    has_no_fields = form.family <= Family.ELSE
    if not state.slots:
        can_recur = grammar.kinds[ANY_SELF_CALL, 0] != EMPTY and grammar.kinds[Family.IF.value, 0] != EMPTY
        recurs = can_recur and chance(state, odds.recursion)
        insert(state, row, 0, RECURSION if recurs else LOOP if chance(state, state.looping) else UPDATE, BLANK)
    elif chosen <= Move.INSERT or form.family == Family.EMPTY or (has_no_fields and chosen <= Move.EDIT_FIELD):
        insert(state, row, below(state, state.slots + 1), LOOP if chosen == Move.INSERT_LOOP else UPDATE, BLANK)
    elif chosen <= Move.EXTEND and form.writes and form.family != Family.FOR:
        insert(state, row, slot + 1, UPDATE, row[slot, TARGET])
    elif chosen <= Move.WRAP_IN_LOOP:
        opener = LOOP_HEAD if chosen == Move.WRAP_IN_LOOP else any_kind(state, grammar, Family.IF.value)
        wrap_in_block(state, grammar, row, slot, opener)
    elif chosen <= Move.ADD_VARIABLE:
        add_variable(state, grammar, row, slot)
    elif chosen <= Move.REWRITE and form.family >= Family.COMPUTE:
        reopen(state, row, slot, UPDATE, row[slot, TARGET] if form.writes else BLANK)
    elif chosen <= Move.EDIT_FIELD:
        edit(state, grammar, row, slot)
    elif chosen <= Move.REMOVE and form.family != Family.END:
        remove(state, grammar, row, slot)
    else:
        relocate(state, row, slot, chosen == Move.DUPLICATE and form.family >= Family.COMPUTE)
