"""The settings of search: `learn.search` in conf/job/program.yaml."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tensor_computer.learn.mcmc.prior import PRIOR, Prior
from tensor_computer.learn.mcmc.scoring import Rewards
from train_harness.errors import UserError

if TYPE_CHECKING:
    from tensor_computer.learn.paper.evolution import Evolution

MOST_CHAINS = 16384
REWARDS = (
    Rewards(),
    Rewards(miss=16, distance=16),
    Rewards(miss=16, distance=16),
    Rewards(miss=16, distance=0, bits=16),
    Rewards(miss=8, distance=2, trend=16),
)


@dataclass(frozen=True)
class Search:
    """Settings. At each restart a chain draws its own from every list. Costs are in wrong cases, chances in percent."""

    chains: int | None = None  # by default two for each core, and at least eight
    enumeration: bool = True  # of formulas and folds, beside the chains
    round_work: int = 1_000_000  # for each chain, between looks at the population; a unit is one vector instruction
    patience: int = 1_000_000  # work without a gain before a restart; one restart in 2^k waits 2^k times as long
    inherit: float = 0.25  # the share of restarts that begin from a good program of an earlier chain
    temperatures: Sequence[float] = (0.1, 0.2, 0.3, 0.5, 1.0)
    statement_costs: Sequence[float] = (0.1, 0.2, 0.4, 0.8)
    rewards: Sequence[Rewards] = REWARDS
    lengths: Sequence[int] = (7, 9, 9, 12, 16)  # statements; a chain from a longer program may add a few to it
    cap: Sequence[int] = (40, 40, 40, 64, 64, 256, 512)  # steps for each unit of a case's size
    reach: Sequence[int] = (0, 0, 0, 12)  # and for each unit of its largest moderate argument
    more: Sequence[int] = (10, 20, 35)  # the chance that a proposal makes another edit
    afresh: Sequence[int] = (5, 15, 40, 70)  # that it is a new program, not a neighbour
    looping: Sequence[int] = (40, 100, 100)  # that a new program is a loop
    branching: Sequence[int] = (12, 45)  # that a new statement is a branch
    nesting: Sequence[int] = (10, 25)  # that an operand is a new expression
    prior: Prior = PRIOR  # every other chance
    evolution: "Evolution | None" = (
        None  # the learner's `population`: chains then keep their settings, and pass them on
    )

    def __post_init__(self) -> None:
        if self.chains is not None and not 1 <= self.chains <= MOST_CHAINS:
            raise UserError(f"chains={self.chains}: choose from 1 to {MOST_CHAINS}.")
        if self.round_work < 1:
            raise UserError(f"round_work={self.round_work}: a round has to do some work.")
        if empty := [name for name, value in vars(self).items() if value in ([], ())]:
            raise UserError(f"{empty[0]}=[]: a chain needs at least one value to draw.")
        if not all(0 <= chance < 100 for chance in self.more):
            raise UserError(f"more={self.more}: chances go from 0 to 99.")
