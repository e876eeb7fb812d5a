"""Cases as columns, and what every solver of enumeration has in common."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tensor_computer.isa.opcodes import Op
from tensor_computer.learn.enumeration.evaluation import Flags, Scope, Words
from tensor_computer.learn.enumeration.terms import Input, Term
from tensor_computer.statements.forms import Family
from tensor_computer.statements.vocabulary import VARIABLE, Vocabulary
from tensor_computer.tasks.task import Case

USUAL_CONSTANTS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 24, 31, 32, 60, 100, 255, 256, 1000)
SUGGESTED_CONSTANTS = 12
CHECK_WORK = 15_000
NEW_CASES, MOST_SAMPLED = 4, 128


class Effort(NamedTuple):
    """What a solver has just spent, in units of about 10 ns. With a `delay`, the others spend that much first."""

    work: int
    candidates: int = 0
    delay: int = 0

    def plus(self, work: int) -> "Effort":
        """With this much more work."""
        return self._replace(work=self.work + work)


# A solver yields terms that fit all of its problem's cases, and its effort often enough to be paused.
Search: TypeAlias = Iterator[Term | Effort]


@dataclass(frozen=True)
class Problem:
    """Find a term whose bits under `mask` equal `target`."""

    vocabulary: Vocabulary
    leaves: Mapping[Term, Words]  # what expressions are built from, besides constants
    arrays: tuple[tuple[Input, Words], ...]
    target: Words
    mask: int  # -1 for the whole word

    def __len__(self) -> int:
        return len(self.target)

    @property
    def constants(self) -> tuple[int, ...]:
        """The constants that the task suggests, and those that formulas often have."""
        return tuple(dict.fromkeys((*self.vocabulary.constants[:SUGGESTED_CONSTANTS], *USUAL_CONSTANTS)))

    def allowed(self, operations: Iterable[Op]) -> tuple[Op, ...]:
        """Those of the operations that may be used."""
        return tuple(op for op in operations if op.name in self.vocabulary.kinds)

    def allows(self, *families: Family) -> bool:
        """Whether all these kinds of statement may be used."""
        return {form.family for form in self.vocabulary.forms} >= set(families)

    def take(self, cases: Any) -> "Problem":
        """The problem on the cases that a NumPy index selects."""
        leaves = {leaf: column[cases] for leaf, column in self.leaves.items()}
        arrays = tuple((length, words[cases]) for length, words in self.arrays)
        return replace(self, leaves=leaves, arrays=arrays, target=self.target[cases])

    def scope(self) -> Scope:
        """Where terms are evaluated on all the cases."""
        return Scope(self.leaves, self.arrays, np.ones(len(self), bool), np.zeros(len(self), bool))

    def values(self, terms: Iterable[Term]) -> Words:
        """An array (terms, cases)."""
        return np.array([self.scope().value(term) for term in terms], np.int64).reshape(-1, len(self))

    def columns(self, terms: Sequence[Term]) -> dict[Term, Words]:
        """Each term's values."""
        return dict(zip(terms, self.values(terms), strict=True))

    def wrong(self, term: Term) -> Flags:
        """The cases on which a term faults or misses the target."""
        scope = self.scope()
        return np.asarray((scope.value(term) & self.mask != self.target) | scope.faults)

    def fitting(self, guesses: Iterable[Term | Effort]) -> Search:
        """Pass on the efforts, and the terms that are right on every case."""
        for guess in guesses:
            if isinstance(guess, Effort):
                yield guess
                continue
            yield Effort(CHECK_WORK * (1 + sum(words.shape[1] for _, words in self.arrays)))
            if not self.wrong(guess).any():
                yield guess

    def refining(self, guesses: Callable[["Problem"], Iterator[Term | Effort]], cases: int) -> Search:
        """Guess from the first cases. Where others refute a guess, start again with some of those among the first.

        Going on would not do: a bank may have kept the wrong one of two terms that its cases could not tell apart.
        """
        problem = self
        while True:
            for guess in guesses(problem.take(slice(cases))):
                if isinstance(guess, Effort) or not (wrong := problem.wrong(guess)).any():
                    yield guess
                elif not wrong[:cases].any():
                    refuting = np.flatnonzero(wrong)[:NEW_CASES]
                    problem = problem.take([*refuting, *np.delete(np.arange(len(problem)), refuting)])
                    cases = min(MOST_SAMPLED, 2 * cases)
                    break
            else:
                return


def problem_of(vocabulary: Vocabulary, cases: Sequence[Case], mask: int | None) -> Problem:
    """The cases in their order, but with one of each result before any result's second, so that a few are varied."""
    seen, turns = Counter[int | None](), []
    for case in cases:
        turns.append(seen[case.result])
        seen[case.result] += 1
    cases = [cases[number] for number in np.argsort(turns, kind="stable")]
    leaves, arrays = dict[Term, Words](), []
    for register, column in zip(vocabulary.arguments, zip(*(c.arguments for c in cases), strict=True), strict=True):
        if register not in vocabulary.bases:
            leaves[Input(VARIABLE + register)] = np.array(column, np.int64)
            continue
        length = Input(VARIABLE + register + 1)
        leaves[length] = lengths = np.array([*map(len, column)], np.int64)
        words = np.zeros((len(cases), max(1, lengths.max())), np.int64)
        words[np.arange(words.shape[1]) < lengths[:, None]] = [word for array in column for word in array]
        arrays.append((length, words))
    target = np.array([case.result for case in cases], np.int64)
    return Problem(vocabulary, leaves, tuple(arrays), target & (mask or -1), mask or -1)


def first(search: Search) -> Generator[Effort, None, Term | None]:
    """Run a search as far as its first term, and return that."""
    for event in search:
        if not isinstance(event, Effort):
            return event
        yield event
    return None
