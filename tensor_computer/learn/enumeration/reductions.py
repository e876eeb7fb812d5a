"""Loops that gather an enumerated expression of each round, with constants solved around the total."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import MASK, wrap
from tensor_computer.learn.enumeration.bank import CALL_WORK, Bank, Block
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.fitting import ARITHMETIC, guesses
from tensor_computer.learn.enumeration.problem import Effort, Problem, Search, first
from tensor_computer.learn.enumeration.sequences import (
    OTHER_REDUCTIONS,
    ROUND_WORK,
    SUM,
    Reduction,
    Series,
    series_of,
    unrolled,
)
from tensor_computer.learn.enumeration.terms import Apply, Loop, Term

SAMPLE, FEWEST_CASES, MOST_ROUNDS = 48, 24, 1024
BUDGETS = (1, 2_000, 1_000_000)
SUMS_ONLY_FROM = 2  # the size of expression from which the other reductions cost more than they find
SMALL_ALPHABET = 16
FIELD_BITS = (8, 16)


def reductions(problem: Problem) -> Search:
    """Each budget is spent on every loop, and on a result made of two fields, before the next."""
    for budget in BUDGETS:
        yield from _whole(problem, budget)
        if budget < BUDGETS[-1]:
            yield from problem.fitting(_in_fields(problem, budget))


def _whole(problem: Problem, budget: int) -> Search:
    for series in series_of(problem):
        yield from problem.fitting(_guesses(problem, series, budget))


def _in_fields(problem: Problem, budget: int) -> Iterator[Term | Effort]:
    """Solve for the result with its halves exchanged, and for each half apart."""
    width = int((problem.target & MASK).max()).bit_length()
    for bits in (bits for bits in FIELD_BITS if bits < width <= 2 * bits):
        mask = (1 << bits) - 1
        lows, highs, both = problem.target & mask, problem.target >> bits & mask, wrap(mask << bits | mask)
        exchanged = yield from first(_whole(replace(problem, target=wrap(lows << bits | highs), mask=both), budget))
        if exchanged is not None:
            yield from _joined(exchanged, Apply(Op.SHR, exchanged, bits), bits)
        low = yield from first(_whole(replace(problem, target=lows, mask=mask), budget))
        high = None if low is None else (yield from first(_whole(replace(problem, target=highs, mask=mask), budget)))
        if low is not None and high is not None:
            yield from _joined(high, low, bits)


def _joined(high: Term, low: Term, bits: int) -> Iterator[Term]:
    """Two fields as one word, with and without cutting each to its width."""
    uppers, lowers = ((field, Apply(Op.AND, field, (1 << bits) - 1)) for field in (high, low))
    return (Apply(Op.OR, Apply(Op.SHL, upper, bits), lower) for upper in uppers for lower in lowers)


def _guesses(problem: Problem, series: Series, budget: int) -> Iterator[Term | Effort]:
    sample = problem.take(slice(SAMPLE))
    counts = unrolled(sample, series.loop, [0])[1]
    shortest = np.argsort(counts, kind="stable")
    sample = sample.take(np.sort(shortest[: max(FEWEST_CASES, (counts[shortest].cumsum() <= MOST_ROUNDS).sum())]))
    atoms = [*series.items, *series.places, *sample.leaves]
    yield Effort(ROUND_WORK * int(counts.max()) * len(atoms))
    values, counts = unrolled(sample, series.loop, atoms)
    if not counts.any():
        return
    alphabet = np.unique(values[0]).tolist()
    constants = dict.fromkeys((*sample.constants[:8], *alphabet * (len(alphabet) <= SMALL_ALPHABET)))
    bank = Bank(dict(zip(atoms, values, strict=True)), list(constants), sample.allowed(ARITHMETIC))
    weighted = [Apply(Op.MUL, item, place) for item in series.items for place in series.places]
    bases = [
        {**sample.leaves, **sample.columns([SUM.over(series.loop, term) for term in terms])}
        for terms in (series.items, (*series.items, *weighted))[: 1 + bool(weighted)]
    ]
    totals = (
        _gathered(block, reduction, series.loop, counts)
        for block in bank.blocks(budget)
        for reduction in (SUM, *OTHER_REDUCTIONS * (block.size < SUMS_ONLY_FROM))
    )
    yield from guesses(sample, bases, totals)


def _gathered(block: Block, reduction: Reduction, loop: Loop, counts: Words) -> Block:
    """From a block of values in each round, the block of their folds in each case."""
    totals = np.full((len(block.rows), len(counts)), reduction.start, np.int32)
    starts = (counts.cumsum() - counts)[counts > 0]
    gathered = reduction.function.reduceat(block.rows[:, : counts.sum()], starts, axis=1, dtype=np.int32)
    totals[:, counts > 0] = reduction.function(gathered, np.int32(reduction.start))
    effort = block.effort if reduction == SUM else Effort(CALL_WORK, len(totals))
    effort = effort.plus(totals.size + block.rows.size // 16)
    return block._replace(rows=totals, term=lambda recipe: reduction.over(loop, block.term(recipe)), effort=effort)
