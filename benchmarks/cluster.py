"""A population on Dask workers beside the same on threads, one for each core: `python -m benchmarks.cluster`."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.processes import Cost
from benchmarks.search import CHAINS_ONLY, timed_tasks
from benchmarks.timing import print_table
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.executors.cluster import ClusterExecutor
from tensor_computer.learn.mcmc.executors.threads import Executor, NewChain
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.problem import Problem
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks.task import Task
from train_harness.cluster import connected
from train_harness.threads import cores

ROUNDS = 40
PAUSE = 0.3  # seconds, in which the workers end the round that they began after the last


def rounds(task: Task, executor: Callable[[NewChain], Executor], cpu_clock: Callable[[], float]) -> Cost:
    """The cost of some rounds, after two that load the kernels and hand out the chains."""
    problem = Problem(task, Limits(), (), "length", np.random.default_rng(0))
    mcmc = MCMC(problem, CHAINS_ONLY, [NO_ROW], (), np.random.default_rng(0), executor)
    mcmc.advance(mcmc.round_work)
    cpu_started = cpu_clock()
    mcmc.advance(mcmc.round_work)  # uses up any lead that the workers gained while they were asked for the time
    started = time.perf_counter()
    for _ in range(ROUNDS):
        mcmc.advance(mcmc.round_work)
    cost = Cost(time.perf_counter() - started, cpu_clock() - cpu_started)
    time.sleep(PAUSE)
    return cost


def costs() -> dict[str, tuple[Cost, Cost]]:
    """For each task, on workers and on threads. Both run the same candidates, and the scheduler shares their cores."""
    with connected(cores()) as client:
        workers = partial(ClusterExecutor, client=client)

        def cpu_of_all() -> float:
            return float(time.process_time() + sum(client.run(time.process_time).values()))

        return {
            task.name: (rounds(task, workers, cpu_of_all), rounds(task, Executor, time.process_time))
            for task in timed_tasks()
        }


def main() -> None:
    """Print the workers' speed as a share of the threads'."""
    rows = [
        (name, here.seconds, there.seconds, here.seconds / there.seconds, here.cpu_seconds / there.cpu_seconds)
        for name, (there, here) in costs().items()
    ]
    header = "Task", f"{cores()} threads", f"{cores()} workers", "Speed", "For the same CPU time"
    print_table(f"Seconds for {ROUNDS} rounds of search", header, rows)


if __name__ == "__main__":
    main()
