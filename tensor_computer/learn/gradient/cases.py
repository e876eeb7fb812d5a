"""Cases as the soft machine learns from them: short ones, on the narrowest words that hold enough of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tensor_computer.isa.semantics import MASK, WORD_BYTES
from tensor_computer.learn.suite import Outputs
from tensor_computer.soft.bits import WORD_BITS, to_bits
from tensor_computer.soft.loading import GAP
from tensor_computer.tasks.task import Case

ENOUGH = 12  # cases
MOST_ELEMENTS = 16  # beyond this a step costs too much to be worth taking


class SoftCases(NamedTuple):
    """Cases, and the bits that they ask for: of the result, then of each array as long as its longest."""

    cases: list[Case]
    wanted: Tensor  # (cases, words, width)
    counted: Tensor  # 1 for a bit that matters

    @property
    def width(self) -> int:
        """The bits in a word."""
        return self.wanted.shape[-1]

    @property
    def longest(self) -> int:
        """The length of the longest array."""
        return max((len(array) for case in self.cases for array in case.inputs), default=0)


def soft_cases(cases: Sequence[Case], mask: int | None, *, width: int, elements: int) -> SoftCases | None:
    """Words have at least `width` bits, and cases at most `elements` elements unless too few are that short."""
    if not cases:
        return None
    sizes = sorted(case.size for case in cases)
    elements = min(max(elements, sizes[:ENOUGH][-1]), MOST_ELEMENTS)
    if not (short := [case for case in cases if case.size <= elements]):
        return None
    needs = [_bits_needed(case) for case in short]
    addresses = len(short[0].inputs) * (GAP + WORD_BYTES * max(case.size for case in short))
    width = max(width, sorted(needs)[:ENOUGH][-1], (addresses + WORD_BYTES).bit_length())
    width = min(WORD_BITS, -(-width // WORD_BYTES) * WORD_BYTES)
    chosen = [case for case, need in zip(short, needs, strict=True) if need <= width]

    wanted, present, _ = Outputs.of(chosen)
    counted = np.where(present, MASK, 0)
    counted[:, 0] &= mask or MASK
    return SoftCases(chosen, to_bits(torch.from_numpy(wanted), width), to_bits(torch.from_numpy(counted), width))


def _bits_needed(case: Case) -> int:
    values = integers_of(case)
    return 1 + int(max(*values, ~min(values))).bit_length()


def integers_of(case: Case) -> list[int]:
    """The words of a case's inputs and outputs."""
    values = [case.result or 0]
    for part in (*case.arguments, *case.arrays):
        values += part if isinstance(part, list) else [part]
    return values
