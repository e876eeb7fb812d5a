"""What a loop can run over: an array, its neighbouring pairs, a word's digits or bits, or the numbers up to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.isa.semantics import INT_MAX, INT_MIN
from tensor_computer.learn.enumeration.evaluation import Words
from tensor_computer.learn.enumeration.problem import Problem
from tensor_computer.learn.enumeration.terms import (
    POSITION,
    REST,
    STATE,
    Apply,
    Choice,
    Element,
    Fold,
    Input,
    Loop,
    Term,
)
from tensor_computer.statements.forms import Family

LONGEST_COUNT = 1000
ROUND_WORK = 8_000


class Series(NamedTuple):
    """A loop, the items that each round is about, and the ways to say where it is."""

    loop: Loop
    items: tuple[Term, ...]
    places: tuple[Term, ...] = ()


class Reduction(NamedTuple):
    """A way to gather one value from each round, as NumPy does it and as a fold's step."""

    function: np.ufunc
    start: int
    step: Callable[[Term], Term]

    def over(self, loop: Loop, term: Term) -> Fold:
        """The fold."""
        return Fold(loop, self.start, self.step(term))


def _by(function: np.ufunc, start: int, op: Op) -> Reduction:
    return Reduction(function, start, lambda term: Apply(op, STATE, term))


SUM = _by(np.add, 0, Op.ADD)
LARGEST = Reduction(np.maximum, INT_MIN, lambda term: Choice("less", STATE, term, term, STATE))
SMALLEST = Reduction(np.minimum, INT_MAX, lambda term: Choice("less", term, STATE, term, STATE))
OTHER_REDUCTIONS = (
    _by(np.bitwise_xor, 0, Op.XOR),
    _by(np.bitwise_or, 0, Op.OR),
    _by(np.bitwise_and, -1, Op.AND),
    _by(np.multiply, 1, Op.MUL),
    LARGEST._replace(start=0),
    LARGEST,
    SMALLEST,
)


def series_of(problem: Problem) -> Iterator[Series]:
    """Loops over the arrays, or if there are none over the words."""
    if problem.arrays and problem.allows(Family.FOR, Family.LOAD):
        lengths = [problem.leaves[length] for length, _ in problem.arrays]
        for array, (length, _) in enumerate(problem.arrays):
            alike = [other for other in range(len(lengths)) if np.array_equal(lengths[other], lengths[array])]
            if array == alike[0]:
                yield Series(Loop(length), tuple(Element(other, POSITION) for other in alike), _places(length))
            pair = Element(array, POSITION), Element(array, Apply(Op.ADD, POSITION, 1))
            yield Series(Loop(Apply(Op.SUB, length, 1)), pair)
    for word, column in {} if problem.arrays else problem.leaves.items():
        if problem.allows(Family.WHILE):
            yield Series(Loop(word, Apply(Op.DIV, REST, 10)), (Apply(Op.REM, REST, 10),), _places(None))
            yield Series(Loop(word, Apply(Op.SHR, REST, 1)), (Apply(Op.AND, REST, 1),), _places(None))
        if problem.allows(Family.FOR) and column.max() <= LONGEST_COUNT:
            yield Series(Loop(word), (Apply(Op.ADD, POSITION, 1),))


def _places(length: Input | None) -> tuple[Term, ...]:
    """The position from each end, and whether it is odd."""
    distances = (POSITION,) if length is None else (POSITION, Apply(Op.SUB, length, POSITION))
    return (*distances, *(Apply(Op.AND, distance, 1) for distance in distances))


def unrolled(problem: Problem, loop: Loop, terms: Sequence[Term]) -> tuple[Words, Words]:
    """The terms' values (terms, rounds), with each case's rounds after the last case's; and each case's count."""
    scopes = list(problem.scope().rounds(loop))
    active = np.array([scope.active for scope in scopes], bool).reshape(-1, len(problem))
    values = np.array([[scope.value(term) for term in terms] for scope in scopes], np.int64)
    return values.reshape(-1, len(terms), len(problem)).transpose(1, 2, 0)[:, active.T], active.sum(axis=0)


def with_summaries(problem: Problem) -> Problem:
    """The problem, with each array's sum, extremes and ends among its leaves."""
    summaries: list[Term] = []
    for array, (length, _) in enumerate(problem.arrays) if problem.allows(Family.FOR, Family.LOAD) else ():
        summaries += [each.over(Loop(length), Element(array, POSITION)) for each in (SUM, LARGEST, SMALLEST)]
        if problem.leaves[length].all():
            summaries += Element(array, 0), Element(array, Apply(Op.SUB, length, 1))
    return replace(problem, leaves={**problem.leaves, **problem.columns(summaries)})
