"""The fourth phase: compiled search on every core, in rounds of equal work, until a row passes every known case."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import pairwise, takewhile
from operator import call
from typing import Any

from numpy.random import Generator

from tensor_computer.learn.enumeration.enumerator import Enumeration
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.search.grammar import grammars_of
from tensor_computer.learn.search.population import Population, Search
from tensor_computer.learn.search.scoring import Cases, compile_cases
from tensor_computer.learn.search.walker import Walker
from tensor_computer.statements.vocabulary import Row

ENUMERATED_CASES = 200
FEWEST_CHAINS = 8  # by default


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def in_parallel(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run kernels side by side; they release the GIL."""
    return list(_pool().map(call, jobs))


def cases_of(problem: Problem) -> Cases:
    """The problem's current cases, as chains read them."""
    return compile_cases(problem.cases, problem.vocabulary, problem.mask, problem.task.step_budget)


class Refinement:
    """A population of chains and an enumeration, working on one problem."""

    def __init__(
        self,
        problem: Problem,
        settings: Search,
        starts: Sequence[Row],
        holes: Sequence[tuple[int, int]],
        random: Generator,
    ) -> None:
        self.problem, self.settings, self.rounds = problem, settings, 0
        self._starts, self._holes, self._random = starts, holes, random
        self._counterexamples = len(problem.counterexamples)
        # All that enumeration was told, in order: a round's work, or else how many counterexamples there now were.
        self._told = [(0, self._counterexamples)]
        self._enumeration = self._new_enumeration() if settings.enumeration and not holes else None

    def _new_enumeration(self) -> Enumeration:
        problem = self.problem
        cases = [*problem.counterexamples[: self._told[0][1]], *problem.training[:ENUMERATED_CASES]]
        return Enumeration(problem.vocabulary, cases, problem.mask, 2 * problem.statements)

    @cached_property
    def population(self) -> Population:
        """The chains. A short formula is enumerated before they are needed."""
        grammars = grammars_of(self.problem.vocabulary, self.problem.statements, self._holes)
        new_walker = partial(Walker, self.problem.vocabulary, grammars, cases_of(self.problem))
        chains = self.settings.chains or max(FEWEST_CHAINS, 2 * cores())
        return Population(self.settings, chains, new_walker, self._starts, self._random)

    @property
    def candidates(self) -> int:
        """How many programs have been run, and formulas evaluated."""
        enumerated = self._enumeration.candidates if self._enumeration else 0
        return enumerated + (self.population.total("candidates") if self.walking else 0)

    def figures(self) -> dict[str, float]:
        """How the chains are doing."""
        return self.population.figures() if self.walking else {}

    def leaders(self) -> list[Row]:
        """Each chain's best row."""
        return self.population.leaders() if self.walking else []

    def advance(self) -> None:
        """One round. Whatever fits its cases goes to the problem, to be judged."""
        enumeration = self._enumeration if self._enumeration and not self._enumeration.exhausted else None
        walks = self.population.jobs() if self.rounds or not enumeration else []
        # Enumeration has one thread. A round lasts as long as it takes the other threads to get through the chains.
        work = self.settings.round_work * max(len(walks), FEWEST_CHAINS) // max(1, cores() - 1)
        found = in_parallel([partial(enumeration.advance, work), *walks] if enumeration else walks)
        self.rounds += 1
        self._told += [(work, self._counterexamples)] * bool(enumeration)
        rows = [*(found[0] if enumeration else []), *(self.population.collect() if walks else [])]
        for row in sorted(rows, key=len):
            self.problem.submit(self.problem.routine(row))
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the problem's new counterexamples."""
        new, self._counterexamples = (
            self.problem.counterexamples[self._counterexamples :],
            len(self.problem.counterexamples),
        )
        if new and self.walking:
            self.population.use(cases_of(self.problem))
        if new and self._enumeration:
            self._enumeration.add_cases(new)
            self._told.append((0, self._counterexamples))

    @property
    def walking(self) -> bool:
        """Whether the chains have been started."""
        return "population" in vars(self)

    def state_dict(self) -> dict[str, Any]:
        """Everything that changes, for a checkpoint."""
        self.catch_up()
        random = json.dumps(self._random.bit_generator.state)
        population = self.population.state_dict() if self.walking else None
        return {"rounds": self.rounds, "population": population, "told": self._told, "random": random}

    def load_state_dict(self, state: dict[str, Any], stopping: Callable[[], bool]) -> None:
        """Go on from a checkpoint, once the problem has. Enumeration keeps too much to store, so it is replayed."""
        self.rounds, chains = state["rounds"], state["population"]
        if chains is None:
            self._random.bit_generator.state = json.loads(state["random"])
        elif len(chains["walkers"]) == len(self.population.walkers):  # not so with other cores
            self.population.load_state_dict(chains)
        if self._enumeration and "told" in state:
            self._told = state["told"]
            self._enumeration = self._new_enumeration()
            for (_, known), (work, count) in takewhile(lambda _: not stopping(), pairwise(self._told)):
                if work:
                    self._enumeration.advance(work)
                else:
                    self._enumeration.add_cases(self.problem.counterexamples[known:count])
