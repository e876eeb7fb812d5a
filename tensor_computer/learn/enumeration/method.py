"""Enumeration as a method. It keeps too much to store, so a checkpoint holds what it was told, and replays that."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tensor_computer.learn.enumeration.enumerator import Enumeration
from tensor_computer.learn.method import Method
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import Row

ENUMERATED_CASES = 200


class ReplayedEnumeration(Method[Row]):
    """Enumerates formulas and folds that fit a problem's first cases and its counterexamples."""

    def __init__(self, problem: Problem, stopping: Callable[[], bool]) -> None:
        self.problem, self._stopping = problem, stopping
        # In order: the work of an advance, or 0 for new cases; each with the number of counterexamples by then.
        self._log = [(0, len(problem.counterexamples))]
        self._enumeration = self._new_enumeration()
        self._fitting: list[Row] = []

    @property
    def finished(self) -> bool:
        """Whether more work would find nothing, unless there are new cases."""
        return self._enumeration.exhausted

    @property
    def tried(self) -> int:
        """How many formulas have been evaluated."""
        return self._enumeration.candidates

    def advance(self, work: int) -> int:
        """Spend about this much work, or less if there is an answer."""
        before = self._enumeration.work
        self._fitting = self._enumeration.advance(work)
        self._log.append((work, self._log[-1][1]))
        return self._enumeration.work - before

    def candidates(self) -> list[Row]:
        """The programs of the last advance that fit its cases, shortest first."""
        return self._fitting

    def catch_up(self) -> None:
        """Take in the problem's new counterexamples."""
        if new := self.problem.counterexamples[self._log[-1][1] :]:
            self._enumeration.add_cases(new)
            self._log.append((0, len(self.problem.counterexamples)))

    def state_dict(self) -> dict[str, Any]:
        """The log, up to the problem's current cases."""
        self.catch_up()
        return {"told": self._log}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Replay the log, once the problem has been restored. A stop cuts that short, and leaves the log whole."""
        self._log = state["told"]
        self._enumeration = self._new_enumeration()
        for (_, known), (work, count) in pairwise(self._log):
            if self._stopping():
                return
            if work:
                self._enumeration.advance(work)
            else:
                self._enumeration.add_cases(self.problem.counterexamples[known:count])

    def _new_enumeration(self) -> Enumeration:
        problem = self.problem
        cases = [*problem.counterexamples[: self._log[0][1]], *problem.training[:ENUMERATED_CASES]]
        return Enumeration(problem.vocabulary, cases, problem.mask, 2 * problem.statements)
