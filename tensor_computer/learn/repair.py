"""Every single change to a starting program. A chain would soon drop one that is wrong everywhere by one slip."""

from collections.abc import Callable, Iterator

from tensor_computer.isa.semantics import wrap
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary


def repair(problem: Problem, start: Row, stopping: Callable[[], bool]) -> int:
    """Try the start's neighbours until one is a solution, and say how many were tried."""
    tried = 0
    for routine in map(problem.routine, neighbours(problem.vocabulary, start)):
        tried += 1
        if (problem.sample.passes(routine.program) and problem.submit(routine)) or stopping():
            break
    return tried


def neighbours(vocabulary: Vocabulary, row: Row, *, opcodes_only: bool = False) -> Iterator[Row]:
    """The row with one operator, target or operand replaced, or with two operands exchanged."""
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
        changes += [{FIRST_OPERAND: operands[1], FIRST_OPERAND + 1: operands[0]}] * (form.operands > 1)
        for field, old in enumerate(operands[: form.operands], FIRST_OPERAND):
            nearby = (wrap(old - 1), wrap(old + 1), wrap(-old)) if old < VARIABLE else ()
            changes += [{field: value} for value in dict.fromkeys((*nearby, *sorted(used), *vocabulary.constants))]
        for change in (change for change in changes if KIND in change or not opcodes_only):
            changed = row.copy()
            changed[slot, [*change]] = [*change.values()]
            if (changed != row).any():
                yield changed
