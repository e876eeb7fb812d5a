"""The speed of the search's chains, on one core and on all: `python -m benchmarks.search`."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from benchmarks.timing import print_table
from tensor_computer.learn.crews.threads import cores, in_parallel
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.refinement import Refinement
from tensor_computer.learn.search.population import Search
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks import classical
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.task import Task

QUICK = True
ROUNDS, REPEATS = 10, 4  # the best of the repeats counts


def rates(task: Task, run_jobs: Callable[[Sequence[Callable[[], None]]], Any]) -> tuple[float, float, float, float]:
    """Candidates and proposals a second; for each candidate, the instructions over all cases, and as vectors."""
    problem = Problem(task, Limits(), (), "length", np.random.default_rng(0))
    population = Refinement(problem, Search(enumeration=False), [NO_ROW], (), np.random.default_rng(0)).population
    started = time.perf_counter()
    for _ in range(ROUNDS):
        run_jobs(population.jobs())
        population.collect()
    seconds, candidates = time.perf_counter() - started, population.total("candidates")
    each = (population.total(counter) / candidates for counter in ("steps", "executed"))
    return candidates / seconds, population.total("proposals") / seconds, next(each), next(each)


def main() -> None:
    """A candidate is a program that was run. A proposal may be dropped unrun, as idle or already seen."""
    noise = np.random.default_rng(0).integers(10**6, size=(200, 3)).tolist()
    rates(classical.add, in_parallel)  # loads the kernels
    rows = []
    for task in (ExamplesTask.from_rows(noise, name="two_words"), classical.order, classical.bubble_sort):
        pairs = [(rates(task, lambda jobs: [job() for job in jobs]), rates(task, in_parallel)) for _ in range(REPEATS)]
        alone, together = map(max, zip(*pairs, strict=True))
        rows.append((task.name, *alone, together[0] / alone[0]))
    header = ("Task", "Candidates/s", "Proposals/s", "Instructions each", "As vectors", f"Speed-up on {cores()} cores")
    print_table("Search on one core", header, rows)


if __name__ == "__main__":
    main()
