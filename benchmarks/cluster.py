"""A population on Dask workers beside the same on threads, one for each core: `python -m benchmarks.cluster`."""

import time
from functools import partial
from itertools import product

from benchmarks.search import rates, timed_tasks
from benchmarks.timing import print_table
from tensor_computer.learn.mcmc.executors.cluster import ClusterExecutor
from train_harness.cluster import connected
from train_harness.threads import cores

REPEATS = 3  # the best counts


def main() -> None:
    """Both run the very same candidates. The scheduler and this process share the cores with the workers."""
    rows = []
    with connected(cores()) as client:
        executor = partial(ClusterExecutor, client=client)

        def cpu_of_all() -> float:
            return float(time.process_time() + sum(client.run(time.process_time).values()))

        clocks = {"wall": (time.perf_counter, time.perf_counter), "CPU": (time.process_time, cpu_of_all)}
        for (name, (own, joint)), task in product(clocks.items(), timed_tasks()):
            pairs = [(rates(task, clock=own)[0], rates(task, executor, clock=joint)[0]) for _ in range(REPEATS)]
            threads, workers = map(max, zip(*pairs, strict=True))
            rows.append((task.name, name, threads, workers, f"{workers / threads:.0%}"))
    header = ("Task", "Clock", f"{cores()} threads", f"{cores()} workers", "Share")
    print_table("Search, in candidates a second", header, rows)


if __name__ == "__main__":
    main()
