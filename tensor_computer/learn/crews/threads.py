"""The usual crew: a thread for each of this machine's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from operator import call
from typing import Any, TypeAlias

from tensor_computer.learn.search.walker import Walker

NewWalker: TypeAlias = Callable[[], Walker]
Job: TypeAlias = Callable[[], Any]

FEWEST_CHAINS = 8  # by default
MOST_AWAITED = 32  # chains, beyond which a round counts as no longer: a cluster would wait for the one thread


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


def in_parallel(jobs: Sequence[Job]) -> list[Any]:
    """Run kernels side by side; they release the GIL."""
    return list(_pool().map(call, jobs))


def round_length(chains: int, work: int) -> int:
    """The work that one thread gets through while the others give each chain `work`."""
    return work * min(max(chains, FEWEST_CHAINS), max(MOST_AWAITED, 2 * cores())) // max(1, cores() - 1)


class Crew:
    """What advances one population's chains. Every crew leaves a chain exactly as `Walker.advance` would."""

    def __init__(self, new_walker: NewWalker) -> None:
        self.new_walker = new_walker

    def usual_chains(self) -> int:
        """How many chains keep it busy."""
        return max(FEWEST_CHAINS, 2 * self.threads())

    def threads(self) -> int:
        """How many chains it advances at once."""
        return cores()

    def jobs(self, walkers: Sequence[Walker], work: int) -> list[Job]:
        """One round, in pieces for `in_parallel`."""
        return [partial(walker.advance, work) for walker in walkers]

    def round_length(self, chains: int, work: int) -> int:
        """The work that one thread of this machine gets through during a round."""
        return round_length(chains, work)
