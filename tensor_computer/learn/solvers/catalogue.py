"""The solvers, in the order in which to try them.

    for solver in SOLVERS:
        trees = list(solver(variables, arguments, results, bits))

Each does a bounded and deterministic amount of work, and gives only trees that are right on every row and that the
rows over-determine. The names that these trees bind are words, and never end in a digit.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tensor_computer.language.tree import Tree, Variable
from tensor_computer.language.types import Value
from tensor_computer.learn.solvers import checksums, mixed, polynomials, recurrences, words
from tensor_computer.learn.solvers.problem import Problem

FEWEST_ROWS = 3


class Solver(NamedTuple):
    """A cheap one takes about a millisecond on thirty rows, and a dear one up to a few hundred where it applies."""

    name: str
    propose: Callable[[Problem], Iterator[Tree]]
    dear: bool

    def __call__(
        self,
        variables: Sequence[Variable],
        arguments: Sequence[Sequence[Value]],
        results: Sequence[int],
        bits: int | None,
    ) -> Iterator[Tree]:
        """Trees over the variables that give each row of arguments its result."""
        if len(results) < FEWEST_ROWS or len(set(results)) < 2:
            return
        problem, seen = Problem(variables, arguments, results, bits), set()
        for tree in self.propose(problem):
            if tree not in seen and problem.is_solved_by(tree):
                yield tree
            seen.add(tree)


SOLVERS = (
    Solver("linear mixed boolean-arithmetic", mixed.linear_mixed, dear=False),
    Solver("polynomials", polynomials.exact_polynomials, dear=False),
    Solver("modular polynomials", polynomials.modular_polynomials, dear=False),
    Solver("common checksums", checksums.common_checksums, dear=False),
    Solver("quasi-polynomials", polynomials.quasi_polynomials, dear=True),
    Solver("linear recurrences", recurrences.linear_recurrences, dear=True),
    Solver("linear maps of words", words.linear_maps, dear=True),
    Solver("generators", recurrences.generators, dear=True),
    Solver("other checksums", checksums.other_checksums, dear=True),
)
