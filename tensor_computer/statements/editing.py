"""Every small edit of one kind to a program of statements."""

from collections.abc import Iterator

import numpy as np

from tensor_computer.isa.semantics import wrap
from tensor_computer.statements.forms import Family
from tensor_computer.statements.pseudocode import nested
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary


def deletions(vocabulary: Vocabulary, row: Row) -> Iterator[Row]:
    """The program without its empty slots, or without one statement, one block, or one block's opening and end."""
    depths = [depth for _, depth in nested(vocabulary, row)]
    families = [vocabulary.forms[kind].family for kind in row[:, KIND]]

    def without(*slots: int) -> Row:
        return row[~np.isin(np.arange(len(row)), slots)]

    if None in depths:
        yield without(*(slot for slot, depth in enumerate(depths) if depth is None))
    for slot, family in enumerate(families):
        if family >= Family.COMPUTE:
            yield without(slot)
        elif family >= Family.ELSE:
            later = range(slot + 1, len(row))
            end = next((k for k in later if depths[k] == depths[slot] and families[k] == Family.END), len(row))
            if family == Family.ELSE:
                yield without(*range(slot, end))
            else:
                yield without(*range(slot, end + 1))
                yield without(slot, end)


def neighbours(vocabulary: Vocabulary, row: Row, *, opcodes_only: bool = False) -> Iterator[Row]:
    """The program with one operator, target or operand replaced, or with two operands exchanged."""
    used = {
        *row[:, TARGET].tolist(),
        *(variable for variable in vocabulary.readable if variable not in vocabulary.locals),
    }
    for slot, (kind, _, *operands) in enumerate(row.tolist()):
        form = vocabulary.forms[kind]
        if form.family <= Family.ELSE:
            continue
        changes = [{KIND: other} for other, rival in enumerate(vocabulary.forms) if rival.family == form.family]
        changes += [{TARGET: variable} for variable in vocabulary.writable if form.has_target and variable in used]
        if form.operands > 1:
            changes.append({FIRST_OPERAND: operands[1], FIRST_OPERAND + 1: operands[0]})
        for field, old in enumerate(operands[: form.operands], FIRST_OPERAND):
            nearby = (wrap(old - 1), wrap(old + 1), wrap(-old)) if old < VARIABLE else ()
            changes += [{field: value} for value in dict.fromkeys((*nearby, *sorted(used), *vocabulary.constants))]
        for change in (change for change in changes if KIND in change or not opcodes_only):
            changed = row.copy()
            changed[slot, [*change]] = [*change.values()]
            if (changed != row).any():
                yield changed
