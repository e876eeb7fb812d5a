"""One task while it is being learned: its known cases, and the best routines so far. Every phase works on this."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

from numpy.random import Generator

from tensor_computer.isa.calling import Signature
from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.growth import Growth
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.arrays import TAIL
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
MANY_CASES = 8192  # beyond which sorting them all, or running every rival on them, would be felt


class Solution(NamedTuple):
    """A routine that passes every known case. The lowest cost is the best."""

    cost: tuple[int, ...]
    routine: Routine


class Problem:
    """Judges programs on the exact machine, and keeps the cases that wrong programs fail."""

    def __init__(
        self, task: Task, limits: Limits, library: Sequence[Subroutine], objective: Objective, random: Generator
    ) -> None:
        self.task, self.limits, self.objective = task, limits, objective
        self.training = task.training(random, TRAINING_CASES)
        drawn = {*map(id, self.training)}
        known = [*self.training, *(case for case in task.validation(random) if id(case) not in drawn)]
        known[:MANY_CASES] = sorted(known[:MANY_CASES], key=task.size)
        changes_arrays = _changes_arrays(known, task.signature)
        self.is_function = bool(task.signature.arguments and task.signature.result is not None and not changes_arrays)
        self.vocabulary = limits.vocabulary(task, library, changes_arrays)
        self.mask = task.result_mask if Op.AND in self.vocabulary.operations else None
        self.statements = min(limits.statements, limits.instructions or limits.statements)
        self.known = Suite(known, task.step_budget)
        self.sample = Suite(self.training[:SAMPLED_CASES], task.step_budget)
        self._growth = Growth(task, known)
        self.counterexamples: list[Case] = []
        self.refutations: list[Case] = []
        self.solutions: list[Solution] = []
        self.rivals: list[Solution] = []  # no better than the best, so as yet run only on the sample
        self._judged: set[tuple[bytes, int | None]] = set()
        self._costs: dict[tuple[bytes, int | None], tuple[int, ...]] = {}
        self._closest = self.routine(NO_ROW, masked=False)

    @property
    def cases(self) -> list[Case]:
        """What search is scored on. Counterexamples have rejected a program before, so small ones come first."""
        first, size = self.training[:FIRST_CASES], self.task.size
        usual = max(map(size, first))
        return sorted([*self.counterexamples[::-1][:MOST_COUNTEREXAMPLES], *first], key=lambda c: max(usual, size(c)))

    @property
    def best(self) -> Routine:
        """The best solution, or else the routine that passes the most cases."""
        return self.solutions[0].routine if self.solved else self._closest

    @property
    def solved(self) -> bool:
        """Whether a routine within the limits passes every known case."""
        return bool(self.solutions) and self.within_limits(self.solutions[0].routine)

    @property
    def shortest_over_limit(self) -> int | None:
        """The instructions of the shortest routine that passes every known case, if none does within the limits."""
        return None if self.solved else min((len(each.routine.program.code) for each in self.solutions), default=None)

    @property
    def accuracy(self) -> float:
        """The best routine's share of a sample of the training cases."""
        return 1.0 if self.solved else self._closest_accuracy

    def routine(self, row: Row, masked: bool = True) -> Routine:
        """A program as a routine for this task."""
        return Routine(self.task.name, self.vocabulary, row, self.mask if masked else None)

    def within_limits(self, routine: Routine) -> bool:
        """Whether it has no more statements and instructions than the user allows."""
        length = len(routine.program.code)
        return routine.statements <= self.limits.statements and length <= (self.limits.instructions or length)

    def cost(self, routine: Routine) -> tuple[int, ...]:
        """What the objective makes of a routine. Library routines are free, but for the calls.

        Being over the limits is worse than any length, and so, less gravely, is being too slow for long arrays.
        """
        if (key := (routine.row.tobytes(), routine.mask)) not in self._costs:
            length, steps = routine.instructions, sum(self.sample.steps(routine.program))
            order = (length, routine.statements, steps) if self.objective == "length" else (steps, length)
            demerits = 2 * (not self.within_limits(routine)) + self._growth.outgrows(routine.program)
            self._costs[key] = (demerits, *order, len(routine.pseudocode))
        return self._costs[key]

    def fitness(self, row: Row) -> float:
        """A program's accuracy on known cases other than those that search is first scored on."""
        return self._validating.accuracy(self.routine(row).program)

    def consider(self, rows: Iterable[Row]) -> None:
        """Keep any of these programs that is closer than the closest so far, or that is a solution."""
        for routine in map(self.routine, rows):
            accuracy = self.sample.accuracy(routine.program)
            self._keep_if_closest(routine, accuracy)
            if accuracy == 1:
                self.submit(routine)

    def submit(self, routine: Routine) -> bool:
        """Check a routine on every known case. It becomes a solution, or its smallest failures join `cases`."""
        key = routine.row.tobytes(), routine.mask
        if key in self._judged or routine.statements > self.limits.statements:
            return False
        self._judged.add(key)
        if self.solved and len(self.known.cases) > MANY_CASES and self.sample.passes(routine.program):
            rival = Solution(self.cost(routine), routine)
            if rival.cost >= self.solutions[0].cost:
                self.rivals.append(rival)
                return False
        failures = list(islice(self.known.failures(routine.program), NEW_COUNTEREXAMPLES))
        if failures:
            size = self.task.size
            self._learn_from([case for case in failures if size(case) <= 2 * size(failures[0]) + 8])
            if not self.solved:
                self._keep_if_closest(routine, self.sample.accuracy(routine.program))
        else:
            self.solutions = sorted([*self.solutions, Solution(self.cost(routine), routine)], key=lambda s: s.cost)
        return not failures

    def refute(self, case: Case) -> None:
        """Add a case that was not known, and drop the solutions that fail it."""
        self.known = Suite([case, *self.known.cases], self.task.step_budget)
        self.refutations.append(case)
        self._learn_from([case])
        check = Suite([case], self.task.step_budget)
        self.solutions = [solution for solution in self.solutions if check.passes(solution.routine.program)]

    def state_dict(self) -> dict[str, Any]:
        """What has been found out, for a checkpoint."""
        routines = [self._closest, *(solution.routine for solution in self.solutions)]
        return {
            "fingerprint": self._fingerprint,
            "counterexamples": list(self.counterexamples),
            "refutations": list(self.refutations),
            "rivals": [(cost, routine.row, routine.mask) for cost, routine in self.rivals],
            "routines": [(routine.row, routine.mask) for routine in routines],
            "judged": list(self._judged),
        }

    def continues(self, state: dict[str, Any]) -> bool:
        """Whether a checkpoint still applies: the user may have corrected an example or a library routine since."""
        counterexamples = [Case(*case) for case in state["counterexamples"] if case not in state["refutations"]]
        still_known = {*map(repr, counterexamples)} <= {*map(repr, self.known.cases)}
        return still_known and bool(state["fingerprint"] == self._fingerprint)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint."""
        for case in state["refutations"]:
            self.refute(Case(*case))
        self.counterexamples = [Case(*case) for case in state["counterexamples"]]
        self._closest, *solved = (self.routine(row, mask is not None) for row, mask in state["routines"])
        self._closest_accuracy, self._judged = self.sample.accuracy(self._closest.program), set(state["judged"])
        self._judged -= {(routine.row.tobytes(), routine.mask) for routine in solved}
        self.rivals = [Solution(cost, self.routine(row, bool(mask))) for cost, row, mask in state.get("rivals", ())]
        for routine in solved:  # examples may have been added since
            self.submit(routine)

    @cached_property
    def _closest_accuracy(self) -> float:
        """Not worked out at once, so that making a problem loads no kernel."""
        return self.sample.accuracy(self._closest.program)

    @cached_property
    def _validating(self) -> Suite:
        return Suite(self.training[FIRST_CASES:][-SAMPLED_CASES:] or self.training, self.task.step_budget)

    @cached_property
    def _fingerprint(self) -> str:
        vocabulary = self.vocabulary
        kinds = [name for name in vocabulary.kinds if not name.endswith(TAIL)]  # these follow from the rest
        given = self.training, self.mask, kinds, vocabulary.linked.code
        return hashlib.sha256(repr(given).encode()).hexdigest()

    def _keep_if_closest(self, routine: Routine, accuracy: float) -> None:
        closer = (accuracy, -routine.instructions) > (self._closest_accuracy, -self._closest.instructions)
        if closer and self.within_limits(routine):
            self._closest, self._closest_accuracy = routine, accuracy

    def _learn_from(self, failures: Sequence[Case]) -> None:
        scored = self.cases
        self.counterexamples += [case for case in failures if case not in scored]


def _changes_arrays(cases: Sequence[Case], signature: Signature) -> bool:
    places = [at for at, argument in enumerate(signature.arguments) if argument.is_array]
    return any(case.arguments[at] != case.arrays[array] for array, at in enumerate(places) for case in cases)
