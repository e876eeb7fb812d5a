"""MCMC search as a method: a population of chains, on an executor, scored on a problem's current cases."""

import heapq
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from numpy.random import Generator

from tensor_computer.learn.mcmc.chain import Chain
from tensor_computer.learn.mcmc.executors.threads import Executor, NewChain
from tensor_computer.learn.mcmc.grammar import grammars_of
from tensor_computer.learn.mcmc.population import Population
from tensor_computer.learn.mcmc.scoring import Cases, compile_cases
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import Method
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import Row
from train_harness.randomness import generator_state, set_generator_state
from train_harness.threads import in_parallel


def cases_of(problem: Problem) -> Cases:
    """The problem's current cases, as chains read them."""
    return compile_cases(problem.cases, problem.vocabulary, problem.mask, problem.task.step_budget, problem.task.size)


class MCMC(Method[Row]):
    """The chains set out from `starts`. They are made when first needed, since enumeration may be quicker."""

    def __init__(
        self,
        problem: Problem,
        settings: Search,
        starts: Sequence[Row],
        holes: Sequence[tuple[int, int]],
        random: Generator,
        executor: Callable[[NewChain], Executor] = Executor,
    ) -> None:
        self.problem, self.settings = problem, settings
        self._starts, self._holes, self._random, self._new_executor = starts, holes, random, executor
        self._counterexamples = len(problem.counterexamples)
        self._population: Population | None = None
        self._fitting: list[Row] = []

    @cached_property
    def executor(self) -> Executor:
        """Where the chains run."""
        grammars = grammars_of(self.problem.vocabulary, self.problem.statements, self._holes, self.settings.prior)
        return self._new_executor(partial(Chain, self.problem.vocabulary, grammars, cases_of(self.problem)))

    @property
    def population(self) -> Population:
        """The chains."""
        if self._population is None:
            count = self.settings.chains or self.executor.usual_chains()
            self._population = Population(self.settings, count, self.executor.new_chain, self._starts, self._random)
        return self._population

    @property
    def started(self) -> bool:
        """Whether the chains have been made."""
        return self._population is not None

    @property
    def finished(self) -> bool:
        """Never: a chain that stalls starts again."""
        return False

    @property
    def round_work(self) -> int:
        """The work of one round, over all chains."""
        return self.settings.round_work * len(self.population.chains)

    @property
    def tried(self) -> int:
        """How many programs have been run."""
        return self.population.total("candidates") if self.started else 0

    def advance(self, work: int) -> int:
        """Share the work among the chains, and restart those that have stalled or found a program that fits."""
        chains = self.population.chains
        in_parallel(self.executor.jobs(chains, work // len(chains)))
        self._fitting = self.population.collect()
        return work

    def candidates(self) -> list[Row]:
        """The programs of the last advance that fit the chains' cases."""
        return self._fitting

    def leaders(self, most: int) -> list[Row]:
        """The best program of each chain, or of the best chains if there are more than `most`."""
        if not self.started:
            return []
        rows, passed = self.population.leaders(), [chain.state["best_passed"] for chain in self.population.chains]
        return [rows[n] for n in sorted(heapq.nlargest(most, range(len(rows)), key=passed.__getitem__))]

    def catch_up(self) -> None:
        """Take in the problem's new counterexamples."""
        if self.started and len(self.problem.counterexamples) > self._counterexamples:
            self.population.use(cases_of(self.problem))
        self._counterexamples = len(self.problem.counterexamples)

    def state_dict(self) -> dict[str, Any]:
        """The chains, on the problem's current cases."""
        self.catch_up()
        population = self.population.state_dict() if self.started else None
        return {"population": population, "random": generator_state(self._random)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from a checkpoint, once the problem has."""
        if state["population"] is None:
            set_generator_state(self._random, state["random"])
        else:
            self.population.load_state_dict(state["population"])
