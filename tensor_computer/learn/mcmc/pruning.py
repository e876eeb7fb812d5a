"""Dropping the statements that cannot affect a routine's outputs, so that search never runs a program twice over."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import END, FIELDS, FIRST_OPERAND, KIND, TARGET, Row
from train_harness.kernel import inlined

# Sets of variables have one bit for each register.
NOTE = np.dtype(
    [(name, "i8") for name in ("family", "reads", "writes", "partner", "live", "needed", "inside")], align=True
)
OPEN = np.dtype([(name, "i8") for name in ("slot", "after", "other", "needed", "writes", "effects")], align=True)


class Notes(NamedTuple):
    """Room for `prune` to work in."""

    slots: NDArray[Any]  # a NOTE for each slot
    blocks: NDArray[Any]  # an OPEN for each enclosing block


def notes_for(slots: int) -> Notes:
    """Room for a program of this many slots, with all of its blocks still to be closed."""
    return Notes(np.zeros(2 * slots, NOTE), np.zeros(slots + 1, OPEN))


@inlined
def bit(operand: int) -> int:
    """The set that holds a variable, or the empty set for a constant."""
    return 1 << (operand & 15) if operand >> 32 == 1 else 0


@intrinsic
def copy_slot(_context: Any, source: Any, old: Any, destination: Any, new: Any) -> Any:
    """Copy one slot, as a single vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def slot(row: int) -> Any:
            first = context.make_array(signature.args[row])(context, builder, values[row]).data
            place = builder.gep(first, [builder.mul(values[row + 1], values[row + 1].type(FIELDS))])
            return builder.bitcast(place, ir.VectorType(ir.IntType(64), FIELDS).as_pointer())

        builder.store(builder.load(slot(0), align=8), slot(2), align=8)

    return types.none(source, types.int64, destination, types.int64), generate


@inlined
def annotate(forms: NDArray[Any], row: Row, length: int, notes: Notes) -> int:
    """Note what each slot reads and writes, and which block each `end` closes. Returns the number of notes."""
    depth = 0
    for slot in range(length):
        form, note = forms[np.uint64(row[slot, KIND])], notes.slots[slot]
        reads, target = 0, bit(row[slot, TARGET])
        for operand in range(form.operands):
            reads |= bit(row[slot, FIRST_OPERAND + operand])
        note.family, note.live, note.needed, note.inside = form.family, 0, form.stores, 0
        note.reads = reads | (target if form.family == Family.STORE else 0)
        note.writes = target if form.writes else 0
        if form.family == Family.END or form.family == Family.ELSE:
            opener = notes.blocks[depth - 1].slot if depth else slot
            if not depth or (form.family == Family.ELSE and notes.slots[opener].family != Family.IF):
                note.family = Family.EMPTY.value
                continue
            note.partner, depth = opener, depth - 1
        if Family.ELSE <= form.family <= Family.WHILE:
            notes.blocks[depth].slot, depth = slot, depth + 1
    for unclosed in range(depth):
        note = notes.slots[length + unclosed]
        note.family, note.partner = Family.END.value, notes.blocks[depth - 1 - unclosed].slot
    return length + depth


@inlined
def trace_liveness(notes: Notes, count: int, returned: int) -> tuple[bool, bool]:
    """One backward pass that marks needed slots. Says whether another is due, and whether the program is sound."""
    live, needed, writes, effects, depth, again, sound = returned, 0, 0, 0, 0, False, True
    for slot in range(count - 1, -1, -1):
        note = notes.slots[np.uint64(slot)]
        if note.family == Family.RETURN:
            sound &= (
                depth > 0 and not needed and notes.slots[notes.blocks[np.uint64(depth - 1)].slot].family <= Family.IF
            )
            live, note.needed, needed = note.reads, 1, 1
        elif note.family >= Family.COMPUTE:
            if note.needed or note.writes & live:
                live = note.reads | live & ~note.writes
                note.needed, needed, writes, effects = 1, 1, writes | note.writes, effects | (not note.writes)
        elif note.family == Family.END:
            block = notes.blocks[np.uint64(depth)]
            block.after, block.other, block.needed, block.writes, block.effects = live, live, needed, writes, effects
            block.slot, live = note.partner, live | notes.slots[note.partner].live
            needed, writes, effects, depth = 0, 0, 0, depth + 1
        elif note.family == Family.ELSE:
            block = notes.blocks[np.uint64(depth - 1)]
            note.needed, block.other, live = needed, live, block.after
            block.needed, needed = block.needed | needed, 0
        elif note.family != Family.EMPTY:
            depth -= 1
            block = notes.blocks[np.uint64(depth)]
            otherwise = block.slot != slot and notes.slots[block.slot].needed
            note.needed = needed or otherwise or (note.writes & block.after) != 0
            carries = effects or live & writes or note.reads & writes
            live |= block.other | (note.reads | note.writes if note.needed else 0)
            if note.family != Family.IF:
                again |= live != note.live
                note.live, note.inside = live, writes
                counted = (writes & (note.reads | note.writes)) | ((note.reads | block.after) & note.writes) == 0
                ends = counted if note.family == Family.FOR else writes & note.reads != 0
                sound &= not note.needed or (ends and carries != 0)
            live &= ~note.writes | note.reads
            needed, writes = note.needed | block.needed, writes | block.writes | (note.writes if note.needed else 0)
            effects |= block.effects | note.needed
    return again, sound


@inlined
def prune(
    forms: NDArray[Any], row: Row, length: int, given: int, returned: int, kept: Row, notes: Notes
) -> tuple[int, bool]:
    """Copy the needed slots to `kept`, closing every block. The sets `given` and `returned` are inputs and outputs.

    Returns their number, and whether they are sound: a `for` keeps its counter to itself and leaves its bounds alone,
    a `while` changes something that it tests, a loop's rounds build on each other, a `return` ends a branch, and no
    variable is just another name for 0.
    """
    count = annotate(forms, row, length, notes)
    again, sound = True, True
    while again:
        again, sound = trace_liveness(notes, count, returned)
    size, assigned = 0, given
    for slot in range(count):
        note = notes.slots[slot]
        if note.family == Family.END:
            opener = notes.slots[note.partner]
            if notes.slots[opener.partner].needed if opener.family == Family.ELSE else opener.needed:
                kept[size, KIND], size = END, size + 1
        elif note.needed:
            sound &= note.reads & ~(assigned | note.inside) == 0
            assigned |= note.writes | note.inside
            copy_slot(row, slot, kept, size)
            size += 1
    return size, sound
