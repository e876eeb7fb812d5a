"""Terms that are each right on some of the cases, and together on all: the leaves of a decision tree."""

from collections.abc import Generator, Iterator
from itertools import combinations
from typing import TypeAlias

import numpy as np

from tensor_computer.learn.enumeration.bank import Block
from tensor_computer.learn.enumeration.evaluation import Flags, Words
from tensor_computer.learn.enumeration.fitting import fitted_formulas
from tensor_computer.learn.enumeration.problem import CHECK_WORK, Effort, Problem, first
from tensor_computer.learn.enumeration.terms import Term, size

Pieces: TypeAlias = dict[Term, Flags]  # the cases that each is right on

MOST_PIECES = 8
FIRST_WINDOW = 6
CASES_PER_OPERATION = 1.5  # what an operation must explain to earn its place


def constant_pieces(problem: Problem) -> Pieces | None:
    """The results themselves, if there are few."""
    results = dict.fromkeys(problem.target.tolist())
    return {result: problem.target == result for result in results} if len(results) <= MOST_PIECES else None


def cover(problem: Problem, blocks: list[Block], fit_budget: int) -> Generator[Effort, None, Pieces | None]:
    """Greedily, from constants, the blocks' expressions, and formulas fitted with this budget, if it is not 0."""
    chosen, offered, left = Pieces(), Pieces(), np.ones(len(problem), bool)
    matches = [block.rows[:, : len(problem)] & problem.mask == problem.target for block in blocks]
    while left.any():
        results, counts = np.unique(problem.target[left], return_counts=True)
        terms: list[Term] = [int(results[counts.argmax()])]
        for block, matching in zip(blocks, matches, strict=True):
            terms += [block.term(block.recipes[matching[:, left].sum(axis=1).argmax()])] if len(matching) else []
        yield Effort(CHECK_WORK * len(terms) + sum(matching.size for matching in matches) // 8)
        offered |= {term: ~problem.wrong(term) for term in terms}
        for order in _orders(problem, left) if fit_budget else ():
            yield from _fit_from_end(problem, order, fit_budget, offered)
        best = max(offered, key=lambda term: (offered[term] & left).sum() - CASES_PER_OPERATION * size(term))
        chosen[best] = offered[best]
        left &= ~chosen[best]
        if len(chosen) > MOST_PIECES or (left.sum() > chosen[best].sum() * 2 * MOST_PIECES):
            return None
    for term in reversed(list(chosen)):
        if len(chosen) > 1 and np.any([right for other, right in chosen.items() if other != term], axis=0).all():
            del chosen[term]
    return chosen


def _orders(problem: Problem, left: Flags) -> Iterator[Words]:
    """The cases that are left, in orders that are likely to begin with many from one branch."""
    columns, cases = [*problem.leaves.values()], np.flatnonzero(left)
    keys = [*columns, problem.target, *(a - b for a, b in combinations(columns, 2))]
    keys += [*(np.abs(column) for column in columns if column.min() < 0), *(column & 1 for column in columns)]
    for key in keys:
        order = cases[np.argsort(key[cases], kind="stable")]
        yield from (order, order[::-1])


def _fit_from_end(problem: Problem, order: Words, budget: int, offered: Pieces) -> Iterator[Effort]:
    """Offer formulas for ever more of the first cases, until one cannot be found."""
    window = FIRST_WINDOW + len(problem.leaves) - 1
    while window <= 2 * len(order) - FIRST_WINDOW:
        cases = order[:window]
        if not any(right[cases].all() for term, right in offered.items() if size(term) < len(cases) / 3):
            term = yield from first(fitted_formulas(problem.take(cases), budget, modular=False))
            if term is None:
                return
            offered[term] = ~problem.wrong(term)
        window *= 2
