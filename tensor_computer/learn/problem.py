"""One task while it is being learned: its known cases, and the best routines so far. Every phase works on this."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.random import Generator

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.examiner import Examiner
from tensor_computer.learn.limits import Limits
from tensor_computer.statements.library import Subroutine
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.vocabulary import NO_ROW, Row
from tensor_computer.tasks.task import Case, Task

Objective: TypeAlias = Literal["length", "steps"]

TRAINING_CASES = 512  # drawn from the task, and all given to gradients
FIRST_CASES = 64  # what search is scored on before any counterexample
SAMPLED_CASES = 128  # on which accuracy and speed are compared
NEW_COUNTEREXAMPLES = 4  # from one wrong program
MOST_COUNTEREXAMPLES = 480  # search is scored on the latest


class Solution(NamedTuple):
    """A routine that passes every known case. The lowest cost is the best."""

    cost: tuple[int, ...]
    routine: Routine


class Problem:
    """Judges rows on the exact machine, and keeps the cases that wrong rows fail."""

    def __init__(
        self, task: Task, limits: Limits, library: Sequence[Subroutine], objective: Objective, random: Generator
    ) -> None:
        self.task, self.limits, self.objective = task, limits, objective
        self.training = task.training(random, TRAINING_CASES)
        known = sorted({id(c): c for c in (*self.training, *task.validation(random))}.values(), key=lambda c: c.size)
        writes_arrays = any(case.inputs != list(case.arrays) for case in known)
        self.vocabulary = limits.vocabulary(task, library, writes_arrays)
        self.mask = task.result_mask if Op.AND in self.vocabulary.operations else None
        self.statements = min(limits.statements, limits.instructions or limits.statements)
        self.known = Examiner(known, task.step_budget)
        self.sample = Examiner(self.training[:SAMPLED_CASES], task.step_budget)
        self.counterexamples: list[Case] = []
        self.refutations: list[Case] = []
        self.solutions: list[Solution] = []
        self._judged: set[tuple[bytes, int | None]] = set()
        self._closest = self.routine(NO_ROW, masked=False)
        self._closest_accuracy = self.sample.accuracy(self._closest.program)

    @property
    def cases(self) -> list[Case]:
        """What search is scored on. Counterexamples have rejected a program before, so small ones come first."""
        first = self.training[:FIRST_CASES]
        usual = max(case.size for case in first)
        return sorted(
            [*self.counterexamples[::-1][:MOST_COUNTEREXAMPLES], *first], key=lambda case: max(usual, case.size)
        )

    @property
    def best(self) -> Routine:
        """The best solution, or else the routine that passes the most cases."""
        return self.solutions[0].routine if self.solved else self._closest

    @property
    def solved(self) -> bool:
        """Whether a routine within the limits passes every known case."""
        return bool(self.solutions) and self._within_limits(self.solutions[0].routine)

    @property
    def accuracy(self) -> float:
        """The best routine's share of a sample of the training cases."""
        return 1.0 if self.solved else self._closest_accuracy

    def routine(self, row: Row, masked: bool = True) -> Routine:
        """A row as a routine for this task."""
        return Routine(self.task.name, self.vocabulary, row, self.mask if masked else None)

    def cost(self, routine: Routine) -> tuple[int, ...]:
        """What the objective makes of a routine. Library routines are free, but for the calls."""
        length, steps = routine.instructions, sum(self.sample.steps(routine.program))
        order = (length, routine.statements, steps) if self.objective == "length" else (steps, length)
        return (not self._within_limits(routine), *order, len(routine.pseudocode))

    def consider(self, rows: Iterable[Row]) -> None:
        """Keep any of these rows that is closer than the closest so far, or that is a solution."""
        for routine in map(self.routine, rows):
            accuracy = self.sample.accuracy(routine.program)
            if accuracy == 1:
                self.submit(routine)
            if accuracy > self._closest_accuracy and self._within_limits(routine):
                self._closest, self._closest_accuracy = routine, accuracy

    def submit(self, routine: Routine) -> bool:
        """Check a routine on every known case. It becomes a solution, or its smallest failures join `cases`."""
        key = routine.row.tobytes(), routine.mask
        if key in self._judged or routine.statements > self.limits.statements:
            return False
        self._judged.add(key)
        failures = list(islice(self.known.failures(routine.program), NEW_COUNTEREXAMPLES))
        if failures:
            self._learn_from([case for case in failures if case.size <= 2 * failures[0].size + 8])
        else:
            self.solutions = sorted([*self.solutions, Solution(self.cost(routine), routine)], key=lambda s: s.cost)
        return not failures

    def refute(self, case: Case) -> None:
        """Add a case that was not known, and drop the solutions that fail it."""
        self.known = Examiner([case, *self.known.cases], self.task.step_budget)
        self.refutations.append(case)
        self._learn_from([case])
        check = Examiner([case], self.task.step_budget)
        self.solutions = [solution for solution in self.solutions if check.accuracy(solution.routine.program)]

    def state_dict(self) -> dict[str, Any]:
        """What has been found out, for a checkpoint."""
        routines = [self._closest, *(solution.routine for solution in self.solutions)]
        return {
            "counterexamples": self.counterexamples,
            "refutations": self.refutations,
            "routines": [(routine.row, routine.mask) for routine in routines],
            "judged": list(self._judged),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        for case in state["refutations"]:
            self.refute(Case(*case))
        self.counterexamples = [Case(*case) for case in state["counterexamples"]]
        self._closest, *solved = (self.routine(row, mask is not None) for row, mask in state["routines"])
        self._closest_accuracy, self._judged = self.sample.accuracy(self._closest.program), set(state["judged"])
        self._judged -= {(routine.row.tobytes(), routine.mask) for routine in solved}
        for routine in solved:  # the user's examples may have changed since
            self.submit(routine)

    def _learn_from(self, failures: Sequence[Case]) -> None:
        scored = self.cases
        self.counterexamples += [case for case in failures if case not in scored]

    def _within_limits(self, routine: Routine) -> bool:
        return len(routine.program.code) <= (self.limits.instructions or len(routine.program.code))
