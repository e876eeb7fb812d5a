"""Proposals: small edits to a row. Most just leave blanks in it, for `completion` to fill."""

from typing import Any

import numpy as np

from tensor_computer.discrete.words import signed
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
from tensor_computer.learn.mcmc.pruning import bit, copy_slot
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import EMPTY, END, FIELDS, FIRST_OPERAND, KIND, TARGET, VARIABLE, Row
from train_harness.kernel import inlined


@inlined
def edit_field(state: Any, grammar: Grammar, row: Row, slot: int, field: int) -> None:
    """Change one field."""
    if field == KIND:
        row[slot, KIND] = any_kind(state, grammar, grammar.forms[np.uint64(row[slot, KIND])].family)
    elif row[slot, field] < VARIABLE and chance(state, 50):
        row[slot, field] = nearby_constant(state, row[slot, field])
    else:
        row[slot, field] = BLANK


@inlined
def edit(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Change any one field that a statement uses, or exchange its operands."""
    form = grammar.forms[np.uint64(row[slot, KIND])]
    field = below(state, FIRST_OPERAND + form.operands + 1)
    field -= field == FIRST_OPERAND + form.operands
    if field == TARGET and (
        not form.has_target or form.family == Family.FOR or (form.operands == 2 and chance(state, 50))
    ):
        row[slot, FIRST_OPERAND], row[slot, FIRST_OPERAND + 1] = row[slot, FIRST_OPERAND + 1], row[slot, FIRST_OPERAND]
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def enclose(state: Any, grammar: Grammar, row: Row, slot: int, kind: int) -> None:
    """Put a branch or a loop around one or more statements."""
    stop = block_end(grammar, row, state.slots, slot)
    while stop < state.slots and row[stop, KIND] != END and chance(state, 45):
        stop = block_end(grammar, row, state.slots, stop)
    insert(state, row, stop, END, BLANK)
    if kind != LOOP_HEAD and chance(state, 20):
        insert(
            state, row, stop, UPDATE, row[stop - 1, TARGET] if bit(row[stop - 1, TARGET]) & grammar.writable else BLANK
        )
        insert(state, row, stop, any_kind(state, grammar, Family.ELSE.value), BLANK)
    insert(state, row, slot, kind, BLANK)


@inlined
def carry(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Have a statement, or a new one after it, read a new variable that is kept up somewhere else."""
    form, variable = grammar.forms[np.uint64(row[slot, KIND])], fresh_variable(state, grammar)
    state.running |= bit(variable)
    if form.operands and chance(state, 50):
        row[slot, FIRST_OPERAND + below(state, signed(form.operands))] = variable
    else:
        state.unread |= bit(variable)
        insert(state, row, slot + 1, UPDATE, BLANK)
    insert(state, row, max(0, min(state.slots, slot + below(state, 6) - 2)), UPDATE, variable)
    if chance(state, 35):
        insert(state, row, 0, grammar.copy, variable)


@inlined
def remove(state: Any, grammar: Grammar, row: Row, slot: int) -> None:
    """Empty a slot. A block loses its `end` too, and sometimes everything in it."""
    form = grammar.forms[np.uint64(row[slot, KIND])]
    stop, whole = block_end(grammar, row, state.slots, slot), chance(state, 40)
    for other in range(slot, stop):
        if whole or other == slot or other == stop - 1:
            row[other, KIND] = EMPTY
    state.room += 1
    if form.writes and chance(state, 50):  # its readers take its input instead
        old, new = row[slot, TARGET], row[slot, FIRST_OPERAND + below(state, max(1, signed(form.operands)))]
        for other in range(stop, state.slots):
            for field in range(FIRST_OPERAND, FIELDS):
                row[other, field] = new if row[other, field] == old else row[other, field]


@inlined
def relocate(state: Any, row: Row, slot: int, keep: bool) -> None:
    """Move a slot, or copy it."""
    gap = below(state, state.slots + 1)
    insert(state, row, gap, END, BLANK)
    slot += gap <= slot
    copy_slot(row, slot, row, gap)
    row[slot, KIND] = row[slot, KIND] if keep else EMPTY


@inlined
def reopen(state: Any, row: Row, slot: int, kind: int, target: int) -> None:
    """Make a slot blank."""
    row[slot, KIND], row[slot, TARGET] = kind, target
    for field in range(FIRST_OPERAND, FIELDS):
        row[slot, field] = BLANK


@inlined
def fill_hole(state: Any, grammar: Grammar, row: Row) -> None:
    """Change one of a sketch's holes. Where all of a slot's fields are holes, so is its statement."""
    hole = below(state, len(grammar.holes))
    slot, field = grammar.holes[hole, 0], grammar.holes[hole, 1]
    first = hole - field
    whole = (
        first >= 0
        and first + FIELDS <= len(grammar.holes)
        and grammar.holes[first, 0] == slot == grammar.holes[first + FIELDS - 1, 0]
    )
    if whole and (row[slot, KIND] <= EMPTY or field >= FIRST_OPERAND + 2):
        target = any_of(state, grammar.writable) if chance(state, 40) else BLANK
        reopen(state, row, slot, ASSIGNMENT if chance(state, 90) else EMPTY, target)
    else:
        edit_field(state, grammar, row, slot, field)


@inlined
def move(state: Any, grammar: Grammar, row: Row) -> None:
    """Make one edit to the first `state.slots` slots."""
    if len(grammar.holes):
        fill_hole(state, grammar, row)
        return
    slot, way = below(state, state.slots), below(state, 100)
    form = grammar.forms[np.uint64(max(row[slot, KIND], EMPTY))]
    if not state.slots:
        recurs = (
            grammar.kinds[ANY_SELF_CALL, 0] != EMPTY
            and grammar.kinds[Family.IF.value, 0] != EMPTY
            and chance(state, 60)
        )
        insert(state, row, 0, RECURSION if recurs else LOOP if chance(state, state.looping) else UPDATE, BLANK)
    elif way < 20 or form.family == Family.EMPTY or (form.family <= Family.ELSE and way < 80):
        insert(state, row, below(state, state.slots + 1), LOOP if way < 3 else UPDATE, BLANK)
    elif way < 26 and form.writes and form.family != Family.FOR:
        insert(state, row, slot + 1, UPDATE, row[slot, TARGET])
    elif way < 34:
        enclose(state, grammar, row, slot, LOOP_HEAD if way >= 32 else any_kind(state, grammar, Family.IF.value))
    elif way < 40:
        carry(state, grammar, row, slot)
    elif way < 48 and form.family >= Family.COMPUTE:
        reopen(state, row, slot, UPDATE, row[slot, TARGET] if form.writes else BLANK)
    elif way < 80:
        edit(state, grammar, row, slot)
    elif way < 92 and form.family != Family.END:
        remove(state, grammar, row, slot)
    else:
        relocate(state, row, slot, way >= 98 and form.family >= Family.COMPUTE)
