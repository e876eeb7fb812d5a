"""The fourth phase: compiled search on every core, in rounds of equal work, until a row passes every known case."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from operator import call
from typing import Any, TypeVar

from numpy.random import Generator

from tensor_computer.learn.problem import Problem
from tensor_computer.learn.search.population import Population, Search
from tensor_computer.learn.search.scoring import Cases, compile_cases
from tensor_computer.learn.search.walker import Walker
from tensor_computer.statements.vocabulary import Row

Value = TypeVar("Value")


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def in_parallel(jobs: Sequence[Callable[[], Value]]) -> list[Value]:
    """Run kernels side by side; they release the GIL."""
    return list(_pool().map(call, jobs))


def cases_of(problem: Problem) -> Cases:
    """The problem's current cases, as chains read them."""
    return compile_cases(problem.cases, problem.vocabulary, problem.mask, problem.task.step_budget)


class Refinement:
    """The population of chains, working on one problem."""

    def __init__(
        self,
        problem: Problem,
        settings: Search,
        starts: Sequence[Row],
        holes: Sequence[tuple[int, int]],
        random: Generator,
    ) -> None:
        self.problem, self.settings, self.rounds = problem, settings, 0
        new_walker = partial(Walker, problem.vocabulary, problem.statements, cases_of(problem), holes)
        self.population = Population(settings, settings.chains or max(8, 2 * cores()), new_walker, starts, random)
        self._counterexamples = len(problem.counterexamples)

    @property
    def candidates(self) -> int:
        """How many programs have been run."""
        return self.population.total("candidates")

    def advance(self) -> None:
        """One round. Whatever fits the chains' cases goes to the problem, to be judged."""
        in_parallel(self.population.jobs())
        self.rounds += 1
        for row in sorted(self.population.collect(), key=len):
            self.problem.submit(self.problem.routine(row))
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the problem's new counterexamples."""
        if len(self.problem.counterexamples) > self._counterexamples:
            self._counterexamples = len(self.problem.counterexamples)
            self.population.use(cases_of(self.problem))

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        return {"rounds": self.rounds, "population": self.population.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint, once the problem has."""
        self.rounds = state["rounds"]
        self.population.load_state_dict(state["population"])
