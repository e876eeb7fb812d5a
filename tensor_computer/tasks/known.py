"""Tasks whose cases are all known beforehand: some to learn from, and the others held out."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.random import Generator

from tensor_computer.isa.calling import Signature
from tensor_computer.tasks.constants import result_mask, suggested_constants
from tensor_computer.tasks.task import Case, Task
from train_harness.errors import UserError

SHORT = range(2, 7)  # array elements in a case that is quick to run and still shows a loop
STUDIED = 4096  # about the most cases that training draws from, and that suggest the constants


class KnownTask(Task):
    """Only the `known` cases suggest constants or a width. `steps` replaces the step budget of every case."""

    def __init__(
        self, name: str, signature: Signature, known: list[Case], held: list[Case], notes: list[str], steps: int | None
    ) -> None:
        if steps is not None and steps < 1:
            raise UserError(f"task.steps={steps}: allow at least one step.")
        self.name, self.signature, self.steps, self.held = name, signature, steps, held
        studied, others = _representatives(known)
        sizes, magnitudes = _measures(studied, signature)
        order = np.lexsort((magnitudes, sizes))
        studied = [studied[at] for at in order.tolist()]
        self.known, self._weights = studied + others, _weights(studied, sizes[order], magnitudes[order])
        self.result_mask, self.constants = result_mask(known), suggested_constants(studied)
        self.notes = summary(f"{name}{signature}", notes, len(known), len(held))
        if self.result_mask:
            bits = self.result_mask.bit_length()
            self.notes.append(f"The results fill {bits} bits, so only a program's low {bits} bits count.")

    def training(self, random: Generator, count: int) -> list[Case]:
        """A weighted draw that favours short arrays, small words and rare outcomes."""
        order = np.argsort(random.exponential(size=len(self._weights)) / self._weights)
        return [self.known[at] for at in order[:count].tolist()]

    def validation(self, random: Generator) -> list[Case]:
        """Every case that is not held out, small ones first."""
        return self.known

    def held_out(self, random: Generator) -> list[Case]:
        """Cases whose arguments are in no other."""
        return self.held

    def step_budget(self, case: Case) -> int:
        """Room for a loop over a word's digits or bits, one up to a moderate argument, and two over the arrays."""
        if self.steps is not None:
            return self.steps
        total = size = 0
        for argument in case.arguments:
            if isinstance(argument, int):
                total += abs(argument)
            else:
                size += len(argument)
        return 2**14 + 32 * min(total, 2**15) + 64 * (size + 2) * min(size + 2, 2**9)

    def report(self) -> dict[str, Any]:
        """What was assumed, and how the cases were divided."""
        return {
            "examples": {"learned_from": len(self.known), "held_out": len(self.held)},
            "constants": list(self.constants),
            "result_mask": self.result_mask,
            "notes": self.notes,
        }


def summary(signature: str, notes: list[str], known: int, held: int) -> list[str]:
    """What a run first says of its task."""
    return [f"The signature is {signature}.", *notes, f"Cases: {known:,} to learn from, {held:,} held out."]


def outcome_of(case: Case) -> Hashable:
    """The result; where there is none, whether any array changed."""
    return (list(case.arrays) != case.inputs,) if case.result is None else case.result


def _representatives(cases: list[Case]) -> tuple[list[Case], list[Case]]:
    """An even sample, with more of any outcome that it would all but miss; then the other cases."""
    stride = 1 + len(cases) // STUDIED
    outcomes = [*map(outcome_of, cases)]
    counts = Counter(outcomes)
    few = len(counts) <= STUDIED // 64
    strides = {outcome: min(stride, 1 + count // 64) for outcome, count in counts.items()} if few else {}
    parts: tuple[list[Case], list[Case]] = [], []
    for at, (case, outcome) in enumerate(zip(cases, outcomes, strict=True)):
        parts[at % strides.get(outcome, stride) > 0].append(case)
    return parts


def _measures(cases: list[Case], signature: Signature) -> tuple[Any, Any]:
    """Each case's number of array elements, and its largest magnitude."""
    sizes, magnitudes = np.zeros((2, len(cases)), np.int64)
    for at, argument in enumerate(signature.arguments):
        column: list[Any] = [case.arguments[at] for case in cases]
        if argument.is_array:
            sizes += [*map(len, column)]
            column = [max(map(abs, array), default=0) for array in column]
        magnitudes = np.maximum(magnitudes, np.abs(column))
    return sizes, magnitudes


def _weights(cases: list[Case], sizes: Any, magnitudes: Any) -> Any:
    """Half of the weight follows the outcomes' frequencies, and half is shared equally among the outcomes."""
    ranks = np.argsort(np.argsort(magnitudes, kind="stable"))
    weights = np.where(sizes < SHORT.start, 0.3, (SHORT.stop / np.maximum(sizes + 1, SHORT.stop)) ** 4)
    weights /= ranks + max(32, len(cases) // 16)
    outcomes = [*map(outcome_of, cases)]
    numbers = {outcome: number for number, outcome in enumerate(Counter(outcomes))}
    groups = np.array([*map(numbers.__getitem__, outcomes)])
    if len(numbers) > len(cases) // 8:  # where most outcomes are rare, none is
        return weights
    return weights / weights.sum() + weights / np.bincount(groups, weights)[groups] / len(numbers)
