"""The speed of the search's chains, on one core and on all. A candidate is a proposal that was run."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.timing import print_table
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.executors.threads import Executor, Job, NewChain
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.task import Task
from train_harness.threads import cores, in_parallel

QUICK = True
TITLE = "Search"
ROUNDS, REPEATS = 10, 4  # the best of the repeats counts
CHAINS_ONLY = Search(enumeration=False)


def in_turn(jobs: Sequence[Job]) -> None:
    """On one core."""
    for job in jobs:
        job()


def rates(
    task: Task,
    executor: Callable[[NewChain], Executor] = Executor,
    run_jobs: Callable[[Sequence[Job]], Any] = in_parallel,
    settings: Search = CHAINS_ONLY,
    rounds: int = ROUNDS,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[float, float, float, float]:
    """Candidates and proposals a second; for each candidate, the instructions over all cases, and as vectors."""
    problem = Problem(task, Limits(), (), "length", np.random.default_rng(0))
    mcmc = MCMC(problem, settings, [NO_ROW], (), np.random.default_rng(0), executor)
    population = mcmc.population
    run_jobs(mcmc.executor.jobs(population.chains, 0))  # loads the kernels, and hands out the chains
    started = clock()
    for _ in range(rounds):
        run_jobs(mcmc.executor.jobs(population.chains, settings.round_work))
        population.collect()
    seconds, candidates = clock() - started, population.total("candidates")
    each = (population.total(counter) / candidates for counter in ("steps", "executed"))
    return candidates / seconds, population.total("proposals") / seconds, next(each), next(each)


def timed_tasks() -> list[Task]:
    """Words with no rule behind them, a short program on an array, and one with loops."""
    noise = np.random.default_rng(0).integers(10**6, size=(200, 3)).tolist()
    return [ExamplesTask.from_rows(noise, name="two_words"), classical.order, classical.bubble_sort]


def main() -> None:
    """A candidate is a program that was run. A proposal may be dropped unrun, as idle or already seen."""
    rows = []
    for task in timed_tasks():
        pairs = [(rates(task, run_jobs=in_turn), rates(task)) for _ in range(REPEATS)]
        alone, together = map(max, zip(*pairs, strict=True))
        rows.append((task.name, *alone, together[0] / alone[0]))
    header = ("Task", "Candidates/s", "Proposals/s", "Instructions each", "As vectors", f"Speed-up on {cores()} cores")
    print_table("Search on one core", header, rows)


if __name__ == "__main__":
    main()
