"""A population on Dask workers beside the same on threads, one for each core: `python -m benchmarks.cluster`."""

from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.search import CHAINS_ONLY, rates, timed_tasks
from benchmarks.timing import print_table
from tensor_computer.learn.crews.cluster import ClusterCrew
from tensor_computer.learn.crews.threads import Crew, cores
from train_harness.cluster import connected

REPEATS = 3  # the median counts
ROUNDS = {CHAINS_ONLY.round_work: 16, 4 * CHAINS_ONLY.round_work: 4}  # by a round's work


def main() -> None:
    """Both run the very same candidates. The scheduler and this process share the cores with the workers."""
    rows = []
    with connected(cores()) as client:
        for task in timed_tasks():
            for work, rounds in ROUNDS.items():
                rate = partial(rates, task, settings=replace(CHAINS_ONLY, round_work=work), rounds=rounds)
                pairs = [(rate(Crew)[0], rate(partial(ClusterCrew, client=client))[0]) for _ in range(REPEATS)]
                threads, workers = map(median, zip(*pairs, strict=True))
                rows.append((task.name, work, threads, workers, f"{workers / threads:.0%}"))
    header = ("Task", "Work in a round", f"{cores()} threads", f"{cores()} workers", "Share")
    print_table("Search, in candidates a second", header, rows)


if __name__ == "__main__":
    main()
