"""The usual executor: a thread for each of this machine's cores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from tensor_computer.learn.mcmc.chain import Chain
from train_harness.threads import cores

NewChain: TypeAlias = Callable[[], Chain]
Job: TypeAlias = Callable[[], Any]

FEWEST_CHAINS = 8  # by default
MOST_AWAITED = 32  # chains, beyond which a round counts as no longer: a cluster would wait for the one thread


def round_length(chains: int, work: int) -> int:
    """The work that one thread gets through while the others give each chain `work`."""
    return work * min(max(chains, FEWEST_CHAINS), max(MOST_AWAITED, 2 * cores())) // max(1, cores() - 1)


class Executor:
    """What advances one population's chains. Every executor leaves a chain exactly as `Chain.advance` would."""

    def __init__(self, new_chain: NewChain) -> None:
        self.new_chain = new_chain

    def usual_chains(self) -> int:
        """How many chains keep it busy."""
        return max(FEWEST_CHAINS, 2 * self.threads())

    def threads(self) -> int:
        """How many chains it advances at once."""
        return cores()

    def jobs(self, chains: Sequence[Chain], work: int) -> list[Job]:
        """One round, in pieces for `in_parallel`."""
        return [partial(chain.advance, work) for chain in chains]

    def round_length(self, chains: int, work: int) -> int:
        """The work that one thread of this machine gets through during a round."""
        return round_length(chains, work)
