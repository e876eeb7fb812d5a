"""What a stage does with a starting program: try it as it is, and then with every single change."""

from collections.abc import Iterator

from tensor_computer.isa.semantics import wrap
from tensor_computer.learn.state import StageMethod
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary

CHECK_WORK = 50_000  # to lower one program and run it on the sample


class Start(StageMethod):
    """Begins a pass through the methods."""

    name = finder = "start"

    def steps(self) -> Iterator[int]:
        """One step, if there is a starting program."""
        state = self.state
        state.rounds, state.rows = state.rounds + 1, []
        if state.start is not None:
            state.problem.consider([state.start])
            yield CHECK_WORK


class Repair(StageMethod):
    """Tries the start's neighbours. A chain would soon drop a program that one slip makes wrong everywhere."""

    name = "repair"

    def steps(self) -> Iterator[int]:
        """A step for each neighbour, until one is a solution."""
        state, problem = self.state, self.state.problem
        if state.start is None or state.holes:
            return
        with state.phase("refinement") as phase:
            for routine in map(problem.routine, neighbours(problem.vocabulary, state.start)):
                state.count(phase, 1)
                if (problem.sample.passes(routine.program) and problem.submit(routine)) or state.run.stopping:
                    break
                yield CHECK_WORK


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
