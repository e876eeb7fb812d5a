"""The fourth phase: compiled search, in rounds of equal work, until a row passes every known case."""

import heapq
import json
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise, takewhile
from typing import Any

from numpy.random import Generator

from tensor_computer.learn.crews.threads import Crew, NewWalker, in_parallel, round_length
from tensor_computer.learn.enumeration.enumerator import Enumeration
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.search.grammar import grammars_of
from tensor_computer.learn.search.population import Population, Search
from tensor_computer.learn.search.scoring import Cases, compile_cases
from tensor_computer.learn.search.walker import Walker
from tensor_computer.statements.vocabulary import Row

ENUMERATED_CASES = 200
MOST_JUDGED = 64  # rows at a time, since a GPU has thousands of chains


def cases_of(problem: Problem) -> Cases:
    """The problem's current cases, as chains read them."""
    return compile_cases(problem.cases, problem.vocabulary, problem.mask, problem.task.step_budget, problem.task.size)


class Refinement:
    """A population of chains and an enumeration, working on one problem."""

    def __init__(
        self,
        problem: Problem,
        settings: Search,
        starts: Sequence[Row],
        holes: Sequence[tuple[int, int]],
        random: Generator,
        crew: Callable[[NewWalker], Crew] = Crew,
    ) -> None:
        self.problem, self.settings, self.rounds = problem, settings, 0
        self._starts, self._holes, self._random, self._new_crew = starts, holes, random, crew
        self._counterexamples = len(problem.counterexamples)
        # All that enumeration was told, in order: a round's work, or else how many counterexamples there now were.
        self._told = [(0, self._counterexamples)]
        self._enumeration = self._new_enumeration() if settings.enumeration and not holes else None

    def _new_enumeration(self) -> Enumeration:
        problem = self.problem
        cases = [*problem.counterexamples[: self._told[0][1]], *problem.training[:ENUMERATED_CASES]]
        return Enumeration(problem.vocabulary, cases, problem.mask, 2 * problem.statements)

    @cached_property
    def crew(self) -> Crew:
        """Where the chains run."""
        grammars = grammars_of(self.problem.vocabulary, self.problem.statements, self._holes)
        return self._new_crew(partial(Walker, self.problem.vocabulary, grammars, cases_of(self.problem)))

    @cached_property
    def population(self) -> Population:
        """The chains. A short formula is enumerated before they are needed."""
        chains = self.settings.chains or self.crew.usual_chains()
        return Population(self.settings, chains, self.crew.new_walker, self._starts, self._random)

    @property
    def candidates(self) -> int:
        """How many programs have been run, and formulas evaluated."""
        enumerated = self._enumeration.candidates if self._enumeration else 0
        return enumerated + (self.population.total("candidates") if self.walking else 0)

    def figures(self) -> dict[str, float]:
        """How the chains are doing."""
        return self.population.figures() if self.walking else {}

    def leaders(self) -> list[Row]:
        """The best row of each chain, or of the best chains if there are many."""
        if not self.walking:
            return []
        rows, passed = self.population.leaders(), [walker.state["best_passed"] for walker in self.population.walkers]
        return [rows[n] for n in sorted(heapq.nlargest(MOST_JUDGED, range(len(rows)), key=passed.__getitem__))]

    def advance(self) -> None:
        """One round. Whatever fits its cases goes to the problem, to be judged."""
        enumeration = self._enumeration if self._enumeration and not self._enumeration.exhausted else None
        walkers, work = self.population.walkers if self.rounds or not enumeration else [], self.settings.round_work
        walks = self.crew.jobs(walkers, work) if walkers else []
        # Enumeration has one thread. A round lasts as long as it takes the rest of the crew to get through the chains.
        work = self.crew.round_length(len(walkers), work) if walkers else round_length(0, work)
        found = in_parallel([partial(enumeration.advance, work), *walks] if enumeration else walks)
        self.rounds += 1
        self._told += [(work, self._counterexamples)] * bool(enumeration)
        rows = [*(found[0] if enumeration else []), *(self.population.collect() if walks else [])]
        for row in [*{row.tobytes(): row for row in sorted(rows, key=len)}.values()][:MOST_JUDGED]:
            self.problem.submit(self.problem.routine(row))
        if walks and (evolution := self.settings.evolution) and self.rounds % evolution.rounds == 0:
            self.population.evolve(evolution, self.problem.fitness)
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
        else:
            self.population.load_state_dict(chains)
        if self._enumeration and "told" in state:
            self._told = state["told"]
            self._enumeration = self._new_enumeration()
            for (_, known), (work, count) in takewhile(lambda _: not stopping(), pairwise(self._told)):
                if work:
                    self._enumeration.advance(work)
                else:
                    self._enumeration.add_cases(self.problem.counterexamples[known:count])
