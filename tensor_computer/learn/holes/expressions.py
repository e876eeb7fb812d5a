"""A hole such as `?int` as a smaller task: from the variables in scope, to the value that each case needs there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tensor_computer.discrete.batch import Batch
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.language.tree import Tree, Variable
from tensor_computer.learn.enumeration import Target
from tensor_computer.learn.holes.unknowns import Unknowns
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.forms import Family
from tensor_computer.statements.generating.registers import Site
from tensor_computer.statements.generating.selection import to_row
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import Expression
from tensor_computer.statements.vocabulary import FIRST_OPERAND, KIND, TARGET, VARIABLE, Row, Vocabulary
from tensor_computer.tasks.task import Case
from tensor_computer.verify.solving import Prover, UndecidedError, all_of

MOST_CASES = 120
SOLVER_STEPS, SOLVER_SECONDS = 20_000_000, 60.0


class ExpressionHole(Target):
    """The only hole of a sketch, outside any loop."""

    def __init__(self, problem: Problem, row: Row, hole: Expression) -> None:
        super().__init__(problem.vocabulary)
        self.problem, self.hole, vocabulary = problem, hole, problem.vocabulary
        self._before, self._after = row[: hole.slots.start], row[hole.slots.stop :]
        assigned = {slot[TARGET] for slot in self._before.tolist() if vocabulary.forms[slot[KIND]].writes_target}
        scope = [*vocabulary.arguments, *(each - VARIABLE for each in vocabulary.locals if each in assigned)]
        used = {vocabulary.result, *_mentioned(vocabulary, self._before), *_mentioned(vocabulary, self._after)}
        self._site = Site(scope, hole.target, [*(each for each in vocabulary.locals if each not in used), hole.target])
        self.signature = Signature(tuple(Argument(f"R{each}", each in vocabulary.bases) for each in scope))

    def cases(self, cases: Sequence[Case]) -> list[Case]:
        """Those that leave the hole only one value."""
        cases = cases[:MOST_CASES]
        if not (wanted := self._values(cases)):
            return []
        cases = [cases[at] for at in wanted]
        columns = [self._column(register, cases) for register in self._site.arguments]
        rows = zip(zip(*columns, strict=True), wanted.values(), cases, strict=True)
        return [Case(arguments, value, tuple(case.inputs)) for arguments, value, case in rows]

    def row(self, tree: Tree, arguments: Sequence[Variable], *, wrapping: bool) -> Row | None:
        """The sketch with a tree in its hole."""
        filling = to_row(tree, arguments, self.vocabulary, self._site, wrapping=wrapping)
        return None if filling is None else self._filled(filling)

    def _filled(self, filling: Row) -> Row:
        return np.concatenate([self._before, filling, self._after])

    def _values(self, cases: Sequence[Case]) -> dict[int, int]:
        """By each case's position. Bits that the task's mask hides are taken to be 0."""
        unknowns, found = Unknowns(1, Prover(SOLVER_SECONDS, SOLVER_STEPS)), dict[int, int]()
        filled = self._filled(self.vocabulary.row(("MOV", self.hole.target, *unknowns.markers)))
        if not unknowns.are_in(program := self.problem.routine(filled).program):
            return found
        highest = 1 if self.hole.type == "bool" else self.problem.mask
        possible = unknowns.within(0, highest) if highest else unknowns.within(INT_MIN, INT_MAX)
        try:
            for at, case in enumerate(cases):
                passing = all_of((possible, unknowns.passing(program, case)))
                if values := unknowns.prover.values(unknowns.words[0], passing, limit=1):
                    found[at] = values[0]
        except UndecidedError:
            pass  # the cases so far may be enough
        return found

    def _column(self, register: int, cases: Sequence[Case]) -> list[int] | list[list[int]]:
        """A variable's values at the hole, from a routine that returns it there."""
        if register in self.vocabulary.bases:
            return [case.inputs[self.vocabulary.bases.index(register)] for case in cases]
        vocabulary = replace(
            self.vocabulary, families=tuple(Family), signature=Signature(self.vocabulary.signature.arguments)
        )
        statements = self.problem.routine(self._before).named_statements
        program = Routine("probe", vocabulary, vocabulary.row(*statements, ("return", VARIABLE + register))).program
        budgets = np.array([*map(self.problem.task.step_budget, cases)])
        return list(Batch([case.arguments for case in cases]).run(program, budgets).results.tolist())


def _mentioned(vocabulary: Vocabulary, row: Row) -> set[int]:
    found: set[int] = set()
    for slot in row.tolist():
        form = vocabulary.forms[slot[KIND]]
        found.update(slot[TARGET if form.has_target else FIRST_OPERAND : FIRST_OPERAND + form.operands])
    return found
