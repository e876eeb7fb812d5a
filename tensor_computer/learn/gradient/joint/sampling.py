"""Which cases a step trains on: mostly those that the programs still get wrong."""

from collections.abc import Iterable, Sequence
from itertools import islice

import torch
from torch import Generator, Tensor

from tensor_computer.soft.joint.machine import FLOOR
from tensor_computer.tasks.task import Case

EASY = 0.02  # the weight of a case that every program gets right
OUT_OF_REACH = 0.1  # that of one which gives no gradient
STRESSED, MOST_STRESSED = 8.0, 4


class HardCases:
    """Only a few cases are in play, since each has a graph to build. Those in `reserve` come in only if stressed."""

    def __init__(self, cases: Sequence[Case], reserve: Sequence[Case], count: int, generator: Generator) -> None:
        self.numbers = {id(case): number for number, case in enumerate([*cases, *reserve])}
        self.difficulties, self.generator = torch.zeros(len(cases) + len(reserve), device=generator.device), generator
        self.difficulties[torch.randperm(len(cases), generator=generator, device=generator.device)[:count]] = 1

    def draw(self, count: int) -> list[int]:
        """The numbers of at most so many different cases."""
        count = min(count, int(self.difficulties.count_nonzero()))
        return torch.multinomial(self.difficulties, count, generator=self.generator).tolist()

    def observe(self, batch: list[int], right: Tensor) -> None:
        """Take in each program's chance of being right on each of these cases."""
        self.difficulties[batch] = torch.where(right.amax(0) > FLOOR, (1 - right.mean(0)).clamp(0) + EASY, OUT_OF_REACH)

    def stress(self, failures: Iterable[Case]) -> None:
        """Have a few cases that a promising program fails drawn soon."""
        self.difficulties[[self.numbers[id(case)] for case in islice(failures, MOST_STRESSED)]] = STRESSED
