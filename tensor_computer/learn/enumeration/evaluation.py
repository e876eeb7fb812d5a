"""The values of a term on many cases at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tensor_computer.isa import semantics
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

Words: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

MAX_ROUNDS = 1 << 12
TESTS = {"equal": np.equal, "unequal": np.not_equal, "less": np.less, "at_most": np.less_equal}


@semantics.quotient.register(np.ndarray)
def _quotient(a: Words, b: Words) -> Words:
    return (a - np.fmod(a, b)) // b


@dataclass(frozen=True)
class Scope:
    """What a term is evaluated in. Only the `active` cases reach it; those that fault there are marked in `faults`."""

    known: Mapping[Term, Words]
    arrays: tuple[tuple[Input, Words], ...]  # each array's length, and its words padded to (cases, longest)
    active: Flags
    faults: Flags

    def value(self, term: Term) -> Words:
        """One word for each case."""
        if isinstance(term, int):
            return np.full(len(self.active), term)
        if term in self.known:
            return self.known[term]
        match term:
            case Apply(op, left, right):
                a, b = self.value(left), self.value(right)
                if semantics.divides(op):
                    b = np.where(self._fault(b == 0), 1, b)
                return np.asarray(semantics.execute(op, a, b, 0, 0)[0])
            case Element(array, index):
                (length, words), at = self.arrays[array], self.value(index)
                return words[np.arange(len(at)), np.where(self._fault((at < 0) | (at >= self.known[length])), 0, at)]
            case Choice(test, a_term, b_term, then, otherwise):
                holds = TESTS[test](self.value(a_term), self.value(b_term))
                return np.where(holds, self._within(holds).value(then), self._within(~holds).value(otherwise))
            case Fold(loop, start, step):
                state = self.value(start)
                for inner in self.rounds(loop):
                    following = replace(inner, known={**inner.known, STATE: state}).value(step)
                    state = np.where(inner.active, following, state)
                return state
        raise KeyError(term)

    def rounds(self, loop: Loop) -> Iterator["Scope"]:
        """The scope of each round. A count above MAX_ROUNDS is a fault."""
        rest = self.value(loop.over)
        if loop.shrink is None:
            rest = np.where(self._fault(rest > MAX_ROUNDS), 0, rest)
        for position in range(MAX_ROUNDS):
            inner = self._within(position < rest if loop.shrink is None else rest != 0)
            if not inner.active.any():
                return
            inner = replace(inner, known={**self.known, POSITION: self.value(position), REST: rest})
            yield inner
            rest = rest if loop.shrink is None else inner.value(loop.shrink)

    def _within(self, chosen: Flags) -> "Scope":
        return replace(self, active=self.active & chosen)

    def _fault(self, faulting: Flags) -> Flags:
        self.faults[faulting & self.active] = True
        return faulting
