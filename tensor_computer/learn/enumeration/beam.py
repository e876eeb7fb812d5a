"""Long formulas, a few operations at a time: the terms nearest to the target become leaves of the next enumeration."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.bank import CALL_WORK, Bank, Rows, fingerprints, padded
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.meet_in_the_middle import LOGIC, Dialect, MeetInTheMiddle
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search
from tensor_computer.learn.enumeration.terms import Term, operations_in, size

SAMPLE = 64
LONGEST, LONGEST_STEP = 16, 3
SHIFTING = Dialect(LOGIC, (1, 2, 4, 8, 16))
DIVIDING = Dialect((*LOGIC, Op.MUL, Op.DIVU, Op.SLTU), (0, 1, 2))


def _wrong_bits(rows: Rows, target: Rows, mask: int) -> Words:
    return np.asarray(np.bitwise_count(((rows ^ target) & mask).view(np.uint32)).sum(axis=1))


def _doublings(rows: Rows, target: Rows, mask: int) -> Words:
    """The sum of the differences' logarithms, which a float's bits give."""
    return np.asarray(((np.abs(((rows & mask) - target).astype(np.float32)) + 1).view(np.int32) >> 20).sum(axis=1))


class Beam(NamedTuple):
    """For each size the `width` nearest terms are kept. Each is extended, with its last `memory` parts as leaves."""

    dialect: Dialect
    width: int
    memory: int
    budget: int


BEAMS = (
    Beam(SHIFTING, 2, 1, 8_000),
    Beam(SHIFTING, 12, 1, 8_000),
    Beam(DIVIDING, 2, 3, 100_000),
    Beam(SHIFTING, 16, 1, 30_000),
    Beam(DIVIDING, 1, 3, 20_000_000),
    Beam(SHIFTING, 64, 2, 100_000),
    Beam(DIVIDING, 8, 4, 20_000_000),
)


def beam_searches(problem: Problem) -> Search:
    """Beam searches, by arithmetic and by bitwise distance."""
    for settings in () if problem.arrays else BEAMS:
        for distance in (_doublings, _wrong_bits):
            yield from problem.refining(partial(_guesses, settings, distance), SAMPLE)


def _guesses(settings: Beam, distance: Callable[[Rows, Rows, int], Words], sample: Problem) -> Iterator[Term | Effort]:
    target, nearest, smallest = padded(sample.target[None]), np.inf, LONGEST
    beams = defaultdict[int, dict[int, tuple[float, Term]]](dict)  # by size, then by fingerprint
    beams[0][0] = (0.0, 0)
    for length in range(LONGEST):
        chosen = sorted(beams[length].values(), key=lambda entry: entry[0])[: settings.width]
        if length >= smallest or (length >= LONGEST_STEP and not (chosen and chosen[0][0] < nearest)):
            continue
        nearest = chosen[0][0] if length and chosen else nearest
        for _, term in chosen:
            leaves = {**sample.columns(operations_in(term)[::-1][: settings.memory]), **sample.leaves}
            bank = Bank(leaves, settings.dialect.constants, sample.allowed(settings.dialect.operations))
            matcher = MeetInTheMiddle(sample, bank)
            for block in bank.blocks(settings.budget):
                for event in matcher.matches(block, smallest):
                    smallest = smallest if isinstance(event, Effort) else size(event)
                    yield event
                if not 0 < block.size <= LONGEST_STEP:
                    continue
                distances, beam = distance(block.rows, target, sample.mask), beams[length + block.size]
                bar = sorted(entry[0] for entry in beam.values())[settings.width - 1 : settings.width] or [np.inf]
                near = np.flatnonzero(distances < bar[0])
                near = near[np.argsort(distances[near], kind="stable")[: settings.width]]
                for row, key in zip(near, fingerprints(block.rows[near]).tolist(), strict=True):
                    beam.setdefault(key, (distances[row], block.term(block.recipes[row])))
                yield Effort(CALL_WORK + 1000 * len(near) + block.rows.size // 8)
