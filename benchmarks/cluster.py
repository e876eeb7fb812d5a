"""A population on Dask workers beside the same on threads, one for each core: `python -m benchmarks.cluster`."""

from functools import partial

from benchmarks.search import rates, timed_tasks
from benchmarks.timing import print_table
from tensor_computer.learn.crews.cluster import ClusterCrew
from tensor_computer.learn.crews.threads import cores
from train_harness.cluster import connected

REPEATS = 4  # the best counts


def main() -> None:
    """Both run the very same candidates. The scheduler and this process share the cores with the workers."""
    rows = []
    with connected(cores()) as client:
        for task in timed_tasks():
            pairs = [(rates(task)[0], rates(task, partial(ClusterCrew, client=client))[0]) for _ in range(REPEATS)]
            threads, workers = map(max, zip(*pairs, strict=True))
            rows.append((task.name, threads, workers, f"{workers / threads:.0%}"))
    header = ("Task", f"{cores()} threads", f"{cores()} workers", "Share")
    print_table("Search, in candidates a second", header, rows)


if __name__ == "__main__":
    main()
