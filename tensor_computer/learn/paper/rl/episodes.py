"""Episodes. The policy adds a statement, the program so far runs, and the policy sees the result.

Any prefix is itself a program, and the best is kept. So a step earns what it adds to the best reward so far, and
trying something after a good prefix costs only the statement.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from tensor_computer.learn.mcmc.scoring import FIRST_VARIABLE
from tensor_computer.learn.paper.rewards.scorer import Scorer
from tensor_computer.learn.paper.rl.networks import Agent, Observation, machine_features
from tensor_computer.learn.paper.rl.writing import ACTION, TERMINATE, ActionSpace, Drafts
from tensor_computer.statements.vocabulary import VARIABLE, Row


class Episodes(NamedTuple):
    """A batch of them. The first four parts have an entry for each step taken, in the order of `taken.nonzero()`."""

    seen: Observation
    decisions: Tensor  # (steps, levels)
    biases: list[Tensor]
    likelihoods: Tensor
    taken: NDArray[np.bool_]  # (slots, episodes), as are the next two
    rewards: NDArray[np.float64]
    values: NDArray[np.float64]
    rows: Row  # each episode's best prefix
    scores: NDArray[np.float64]  # and its reward
    fitting: list[Row]  # the prefixes that passed every case


class Player(NamedTuple):
    """All that playing takes."""

    agent: Agent
    space: ActionSpace
    scorer: Scorer
    statement_cost: float

    @torch.no_grad()
    def play(self, count: int, random: Generator, script: NDArray[np.int64] | None = None) -> Episodes:
        """Sample episodes; or with a `script` of decisions, follow that."""
        agent, space, scorer = self.agent, self.space, self.scorer
        slots, device = len(agent.offsets), agent.offsets.device
        drafts, which = Drafts(space, count, slots), np.arange(count)
        written, rows = np.zeros((count, *agent.offsets.shape), np.int64), drafts.rows.copy()
        taken, (rewards, values) = np.zeros((slots, count), bool), np.zeros((2, slots, count))
        states, now, _ = scorer.score(drafts.rows)
        best, steps, fitting = now.copy(), [], list[Row]()
        while len(which) and (slot := drafts.slot) < slots:
            machine = machine_features(states, scorer.runner.goals, space.variables - VARIABLE - FIRST_VARIABLE)
            earned = np.stack([now, best[which]], -1, dtype=np.float32)
            parts = *machine, np.full(len(which), slot), written[which], earned
            seen = Observation(*(torch.as_tensor(part, device=device) for part in parts))
            state = agent(seen)
            decisions, biases, likelihoods = self._decide(state, drafts, which, random, script)
            steps.append((*seen, *biases, torch.as_tensor(decisions, device=device), likelihoods))
            taken[slot, which], values[slot, which] = True, agent.value(state).cpu().numpy()
            written[which, slot], going = decisions, drafts.write(which, decisions)
            states, now, accuracies = scorer.score(drafts.rows[which])
            gains = np.maximum(0, now - best[which])
            rewards[slot, which] = gains - self.statement_cost * (decisions[:, ACTION] != TERMINATE)
            best[which] += gains
            rows[which[gains > 0]] = drafts.rows[which[gains > 0]]
            fitting += [*drafts.rows[which[accuracies == 1]]]
            which, now, states = which[going], now[going], states.select(going)
        *columns, made, likelihoods = map(torch.cat, zip(*steps, strict=True))
        seen, biases = Observation(*columns[: len(Observation._fields)]), columns[len(Observation._fields) :]
        return Episodes(seen, made, biases, likelihoods, taken, rewards, values, rows, best, fitting)

    def _decide(
        self,
        state: Tensor,
        drafts: Drafts,
        which: NDArray[np.int64],
        random: Generator,
        script: NDArray[np.int64] | None,
    ) -> tuple[NDArray[np.int64], list[Tensor], Tensor]:
        made, biases, chosen, likelihoods = list[NDArray[np.int64]](), [], None, state.new_zeros(len(state))
        for level in range(len(self.space.sizes)):
            biases.append(torch.as_tensor(drafts.bias(which, made), device=state.device))
            logs, state = self.agent.level(level, state, chosen, biases[-1])
            totals = logs.exp().cumsum(-1).cpu().numpy()
            drawn = (totals > random.random((len(totals), 1)) * totals[:, -1:]).argmax(-1)
            made.append(drawn if script is None else np.full_like(drawn, script[drafts.slot, level]))
            chosen = torch.as_tensor(made[-1], device=state.device)
            likelihoods += logs.gather(1, chosen[:, None])[:, 0]
        return np.stack(made, -1), biases, likelihoods


def advantages(
    rewards: NDArray[np.float64], values: NDArray[np.float64], discount: float, decay: float
) -> NDArray[np.float64]:
    """Generalized advantage estimates, from (steps, episodes) that are 0 after an episode's end."""
    estimates = rewards - values
    estimates[:-1] += discount * values[1:]
    for step in reversed(range(len(estimates) - 1)):
        estimates[step] += discount * decay * estimates[step + 1]
    return estimates
