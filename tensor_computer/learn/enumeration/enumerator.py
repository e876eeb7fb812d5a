"""Enumeration as one job of the learner: its solvers share the work, and what they find comes back as rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from tensor_computer.learn.enumeration.beam import beam_searches
from tensor_computer.learn.enumeration.branching import decision_trees
from tensor_computer.learn.enumeration.coding import row_of
from tensor_computer.learn.enumeration.fitting import fitted_formulas
from tensor_computer.learn.enumeration.iteration import iterations
from tensor_computer.learn.enumeration.meet_in_the_middle import formulas, shortenings
from tensor_computer.learn.enumeration.problem import CHECK_WORK, Effort, Problem, problem_of
from tensor_computer.learn.enumeration.recurrences import recurrences
from tensor_computer.learn.enumeration.reductions import reductions
from tensor_computer.learn.enumeration.terms import Apply, Input, Term, parts
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import Row, Vocabulary
from tensor_computer.tasks.task import Case

Solver: TypeAlias = Callable[[Problem], Iterator[Term | Row | Effort]]

# Each solver's share of the work, where the arguments are words, and where there is an array.
SOLVERS: dict[Solver, tuple[int, int]] = {
    formulas: (8, 1),
    fitted_formulas: (4, 1),
    decision_trees: (4, 1),
    beam_searches: (8, 1),
    reductions: (2, 8),
    recurrences: (1, 8),
    iterations: (12, 1),
}
LARGEST_CASE = 1024  # array elements
LEAST_PATIENCE, MOST_PATIENCE = 50_000, 100_000_000


@dataclass
class _Running:
    solver: Solver
    share: int
    spent: int = 0
    search: Iterator[Term | Row | Effort] | None = None
    finished: bool = False
    terms: list[Term] = field(default_factory=list)


class Enumeration:
    """Looks for rows of at most `max_statements` slots that give every case's result, under `mask` if there is one.

    It works best with one or two hundred cases, and ignores any above LARGEST_CASE. The same calls always give the
    same rows.
    """

    def __init__(self, vocabulary: Vocabulary, cases: Sequence[Case], mask: int | None, max_statements: int) -> None:
        self.vocabulary, self.mask, self.max_statements = vocabulary, mask, max_statements
        self.candidates = self.work = 0
        self._cases: list[Case] = []
        self._problem: Problem | None = None
        self._found: list[tuple[Term, Row]] = []  # each shorter than the one before
        self._loops: list[Row] = []  # those that no term can express; the caller finds out if they fit every case
        self._reported = self._report_at = 0
        self._shortening: _Running | None = None  # it goes before all others
        useful = vocabulary.signature.arguments and Family.COMPUTE in vocabulary.families
        self._running = [
            _Running(solver, shares[bool(vocabulary.bases)]) for solver, shares in SOLVERS.items() if useful
        ]
        self.add_cases(cases)

    @property
    def exhausted(self) -> bool:
        """Whether more work would find nothing, unless there are new cases."""
        return not self._cases or (self._reported == len(self._found) and all(r.finished for r in self._running))

    def add_cases(self, cases: Sequence[Case]) -> None:
        """Require these too. Solvers whose answers they refute start again, as do those that had given up."""
        if any(case.result is None or list(case.arrays) != case.inputs for case in cases):
            self._running, self._found, self._reported = [], [], 0
        self._cases = [*(case for case in cases if case.size <= LARGEST_CASE), *self._cases]
        self._problem = self._shortening = None
        for running in self._running:
            if running.finished or not all(map(self._fits, running.terms)):
                running.search, running.finished, running.terms = None, False, []
        standing = [self._fits(term) for term, _ in self._found]
        self._reported = sum(standing[: self._reported])
        self._found = [found for found, stands in zip(self._found, standing, strict=True) if stands]
        for running in () if all(standing) else self._running:
            for term in running.terms:  # they may have lost to one that has now fallen
                self._offer(term)

    def advance(self, work: int) -> list[Row]:
        """Spend about this much work, or less if there is an answer. Rows come shortest first.

        Each is shorter than all earlier ones that still fit. A row is held back until the work that it took has been
        spent again, since a shorter one is often close behind.
        """
        stop = self.work + work
        while not self.exhausted:
            if self._shortening and self.work < stop:
                self._step(self._shortening)
                self._shortening = None if self._shortening.finished else self._shortening
                continue
            waiting = [running for running in self._running if not running.finished]
            due = not self._shortening and (self.work >= self._report_at or not waiting)
            if self._reported < len(self._found) and due:
                rows, self._reported = [row for _, row in self._found[self._reported :]], len(self._found)
                return rows[::-1]
            if self.work >= stop or (self._loops and self._reported == len(self._found)):
                break
            self._step(min(waiting, key=lambda running: running.spent / running.share))
        loops, self._loops = self._loops, []
        return [row for row in loops if len(row) <= self.max_statements]

    def _step(self, running: _Running) -> None:
        running.search = running.search or running.solver(self._current())
        event = next(running.search, None)
        if event is None:
            running.search, running.finished = None, True
        elif isinstance(event, Effort):
            running.spent += event.work + event.delay
            self.work += event.work
            self.candidates += event.candidates
        elif isinstance(event, np.ndarray):
            self._loops.append(event)
        elif self._fits(event):
            running.terms.append(event)
            self._offer(event)
        else:  # the solver has not seen the latest cases
            running.search, running.terms = None, []

    def _offer(self, term: Term) -> None:
        self.work += CHECK_WORK
        row = row_of(term, self.vocabulary)
        if row is not None and len(row) <= (len(self._found[-1][1]) - 1 if self._found else self.max_statements):
            if self._reported == len(self._found):
                self._report_at = self.work + max(LEAST_PATIENCE, min(self.work, MOST_PATIENCE))
            self._found.append((term, row))
            if not self._shortening and all(isinstance(part, int | Input | Apply) for part in parts(term)):
                self._shortening = _Running(partial(shortenings, term), 1)

    def _current(self) -> Problem:
        self._problem = self._problem or problem_of(self.vocabulary, self._cases, self.mask)
        return self._problem

    def _fits(self, term: Term) -> bool:
        return not self._current().wrong(term).any()
