"""The two-level policy and the critic. They share an encoding of the machine's state and of the program so far."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, relu

from tensor_computer.learn.paper.rewards.running import Goals, States

WORD_FEATURES, STATUS_FEATURES, KEY_WIDTH = 4, 3, 8
OBSERVED_CASES = 4


class Observation(NamedTuple):
    """The machine after a program so far has run, on a few cases; and that program."""

    registers: Tensor  # (batch, cases, variables, WORD_FEATURES)
    memory: Tensor  # (batch, cases, cells, WORD_FEATURES)
    flags: Tensor  # (batch, cases, STATUS_FEATURES)
    pc: Tensor  # (batch,): the slot to be written
    written: Tensor  # (batch, slots, levels): the decisions so far, and 0 after them
    rewards: Tensor  # (batch, 2): of the program so far, and the best of its prefixes


def machine_features(states: States, goals: Goals, variables: NDArray[np.int64]) -> list[NDArray[np.float32]]:
    """The first three parts of an observation. No statement reads another's flags, so these tell how the run ended."""
    (values, outputs, steps, faults, halted), wanted = states.select(np.s_[:, :OBSERVED_CASES]), goals.outputs
    present = goals.present[:OBSERVED_CASES]
    registers = _words(values[..., variables], wanted[:OBSERVED_CASES, :1])
    memory = _words(outputs[..., 1:], wanted[:OBSERVED_CASES, 1:]) * present[:, 1:, None]
    flags = np.stack([halted, faults > 0, np.minimum(1, steps / goals.budgets[:OBSERVED_CASES])], -1)
    return [part.astype(np.float32) for part in (registers, memory, flags)]


def _words(words: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.float32]:
    """A word's sign and size, whether it is the one wanted, and on which side of that it lies."""
    size = np.log2(1 + np.abs(words), dtype=np.float32) / 16
    return np.stack([np.sign(words), size, words == wanted, np.sign(words - wanted)], -1, dtype=np.float32)


class MachineEncoder(nn.Module):
    """Embeds the registers, the flags and the PC. A query made from those attends over the cells of memory."""

    def __init__(self, variables: int, cells: int, slots: int, width: int) -> None:
        super().__init__()
        self.registers = nn.Linear(variables * WORD_FEATURES + STATUS_FEATURES, width // 2)
        self.pc, self.addresses = nn.Embedding(slots, width), nn.Embedding(cells, 2 * KEY_WIDTH)
        self.query, self.cells = nn.Linear(width // 2, KEY_WIDTH), nn.Linear(WORD_FEATURES, 2 * KEY_WIDTH)
        self.read, self.pooled = nn.Linear(KEY_WIDTH, width // 2), nn.Linear(width // 2, width)
        nn.init.normal_(self.pc.weight, std=0.3)

    def forward(self, seen: Observation) -> Tensor:
        """(batch, width)"""
        state = self.registers(torch.cat([seen.registers.flatten(-2), seen.flags], -1))  # (batch, cases, width / 2)
        if count := seen.memory.shape[-2]:
            keys, values = (self.cells(seen.memory) + self.addresses.weight[:count]).chunk(2, -1)
            scores = (keys * self.query(state)[..., None, :]).sum(-1) / KEY_WIDTH**0.5
            attention = scores.masked_fill(~seen.memory.any(-1) & seen.memory.any((-2, -1))[..., None], -1e9).softmax(
                -1
            )
            state = state + self.read((attention[..., None] * values).sum(-2))
        return self.pooled(relu(state).mean(-2)) + self.pc(seen.pc)


class Agent(nn.Module):
    """The first level chooses to terminate, to emit a statement or to call a routine; the rest fill in its fields."""

    offsets: Tensor

    def __init__(self, sizes: Sequence[int], variables: int, cells: int, slots: int, width: int) -> None:
        super().__init__()
        self.machine = MachineEncoder(variables, cells, slots, width)
        self.row, self.rewards = nn.Embedding(slots * sum(sizes), width), nn.Linear(2, width)
        offsets = torch.arange(slots)[:, None] * sum(sizes) + torch.tensor([*accumulate(sizes, initial=0)][:-1])
        self.register_buffer("offsets", offsets, persistent=False)
        self.chosen = nn.ModuleList(nn.Embedding(size, width) for size in sizes[:-1])
        self.heads = nn.ModuleList(nn.Linear(width, size) for size in sizes)
        self.critic = nn.Sequential(nn.Tanh(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        nn.init.normal_(self.row.weight, std=0.1)
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)

    def forward(self, seen: Observation) -> Tensor:
        """The state's encoding: (batch, width)."""
        row = embedding_bag((seen.written + self.offsets).flatten(1), self.row.weight, mode="sum")
        return self.machine(seen) + row + self.rewards(seen.rewards)

    def value(self, state: Tensor) -> Tensor:
        """The reward that the critic expects from here on."""
        return self.critic(state)[:, 0]

    def level(self, level: int, state: Tensor, previous: Tensor | None, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The log probabilities at one level, after the `previous` level's choice; and the state that knows that."""
        state = state if previous is None else state + self.chosen[level - 1](previous)
        return (self.heads[level](state.tanh()) + bias).log_softmax(-1), state

    def assess(self, state: Tensor, decisions: Tensor, biases: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The log probability of each decision, and the entropy along it."""
        likelihood = entropy = state.new_zeros(len(state))
        for level, bias in enumerate(biases):
            logs, state = self.level(level, state, decisions[:, level - 1] if level else None, bias)
            likelihood = likelihood + logs.gather(1, decisions[:, level, None])[:, 0]
            entropy = entropy - (logs.exp() * logs).sum(-1)
        return likelihood, entropy
