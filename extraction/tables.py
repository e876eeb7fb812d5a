"""From a table of (variables, input) → value to a short expression, by the tree search.

Shapes: P positions, R distinct rows, C columns.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from extraction.cost import CLOSE, cost
from extraction.subject import Integers, numbered, usual
from extraction.transducer import unshared_bits
from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import (
    Call,
    Function,
    Tree,
    Variable,
    call,
    constant,
    parameters,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.cleanup.trees import cleaned
from tensor_computer.learn.trees.building import linear
from tensor_computer.learn.trees.context import EVERYTHING
from tensor_computer.learn.trees.search import TreeSearch

MOST_ROWS, MOST_CANDIDATES = 600, 8
RARE = 0.005  # the rarest rows, which together are this share of the positions, are not searched on
ROUND_WORK, WORK_PER_BIT, SHORT_BITS = 2_000_000, 200_000, 60
BRIEF_WORK, FULL_WORK = 20_000_000, 100_000_000  # for one table; a core does about 10⁸ a second
# On a small table these often fit by coincidence, as `is_prime(x)` does for `x >= 2`, so they are tried last.
UNUSUAL = frozenset({
    "power", "gcd", "isqrt", "factorial", "binomial", "is_prime", "divisors", "prime_factors", "digits", "bit_and",
    "bit_or", "bit_not", "shift_left", "shift_right", "bit_count", "bit_length", "divide_up", "divide_half_up",
    "divide_half_even", "year", "month", "day", "weekday",
})  # fmt: skip
COUNTERPARTS = {"divide": "modulo", "modulo": "divide"}


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct rows, the commonest first, each with the value that it most often has."""

    variables: Sequence[Variable]
    rows: Integers  # (R, C)
    wanted: Integers  # (R,)
    counts: Integers  # (R,)

    @classmethod
    def of(cls, variables: Sequence[Variable], rows: Integers, wanted: Integers) -> "Table":
        """From the row (P, C) and the value (P,) at each position."""
        groups = numbered(rows)
        counts = np.bincount(groups)
        order = np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))
        places = usual(groups, wanted)[1][order]
        return cls(variables, rows[places], wanted[places], counts[order])

    def values(self, tree: Tree, count: int | None = None) -> list[Any]:
        """A tree's value in each of the first `count` rows."""
        evaluate = evaluator(tree)
        return [value_or_none(evaluate, scope) for scope in self._scopes[:count]]

    def error(self, tree: Tree) -> float:
        """The positions that a tree gets wrong, as a share of those that the best constant does."""
        wrong = [got != wanted for got, wanted in zip(self.values(tree), self.wanted.tolist(), strict=True)]
        totals = np.bincount(numbered(self.wanted[:, None]), self.counts)
        return float(self.counts[wrong].sum() / max(1, totals.sum() - totals.max()))

    @cached_property
    def _scopes(self) -> list[dict[str, int]]:
        names = [variable.name for variable in self.variables]
        return [dict(zip(names, row, strict=True)) for row in self.rows.tolist()]


def ambiguity(rows: Integers, wanted: Integers) -> float:
    """How far the values (P, O) are from being a function of the rows (P, C): 0 if they are, and about 1 at most."""

    def disagreement(groups: Integers) -> float:
        kept = usual(groups, wanted)[1]
        return float((wanted != wanted[kept][groups]).any(1).sum() / max(1, len(groups) - len(kept)))

    return disagreement(numbered(rows)) / max(1e-9, disagreement(np.zeros(len(rows), np.int64)))


class Learner:
    """Learns expressions for tables, unless it is `stopping`."""

    def __init__(self, seed: int, stopping: Callable[[], bool]) -> None:
        self.seed, self.stopping = seed, stopping

    def expression(
        self, table: Table, features: Sequence[Tree], work: int, known: Sequence[Tree] = (), whole: Tree | None = None
    ) -> Tree:
        """The best expression over `features`. It may reuse parts of the `known` trees, or be the `whole` table."""
        reused = [
            tree for tree in reusable(known, table.variables) if table.values(tree, 8) == table.wanted[:8].tolist()
        ]
        if not (candidates := [tree for tree in reused if not table.error(tree)]):
            candidates = [*reused, *([whole] if whole else []), *self._searched(table, features, work, UNUSUAL)]
            if work >= FULL_WORK and all(table.error(tree) > CLOSE for tree in candidates if tree != whole):
                candidates += self._searched(table, features, work, frozenset())
        written = {part for tree in known for part in walk(tree)}
        return min(
            candidates, key=lambda tree: cost(unshared_bits(tree, written, len(table.variables)), table.error(tree))
        )

    def _searched(self, table: Table, features: Sequence[Tree], work: int, barred: frozenset[str]) -> list[Tree]:
        if not work:
            return []
        count = min(MOST_ROWS, 1 + int(np.searchsorted(table.counts.cumsum(), (1 - RARE) * table.counts.sum())))
        columns = [
            Column(f"c{at}", "boolean" if f.type == BOOL else "integer", f.type.depth) for at, f in enumerate(features)
        ]
        schema = Schema(tuple(columns), (Column("result"),))
        arguments = zip(*(table.values(feature, count) for feature in features), strict=True)
        pairs = {
            repr(given): Row(given, (wanted,)) for given, wanted in zip(arguments, table.wanted.tolist(), strict=False)
        }
        rows = list(pairs.values())
        search, best, until = TreeSearch(schema, rows, self.seed, EVERYTHING - barred), None, work
        while search.work < until and not (search.finished or self.stopping()):
            search.advance(ROUND_WORK)
            if (leader := search.candidates()[0]) != best:
                best, is_short = leader, leader.bits <= SHORT_BITS and not leader.wrong
                until = min(work, search.work + int(WORK_PER_BIT * leader.bits)) if is_short else work
        trees: list[Tree] = []
        for candidate in search.candidates()[:MOST_CANDIDATES]:
            function = Function("entry", schema, candidate.results)
            if not trees:
                function = cleaned(function, [row for at, row in enumerate(rows) if at not in candidate.wrong], barred)
            trees += [function.results[0], *candidate.results]
        replacements = dict(zip(parameters(schema), features, strict=True))
        return [substituted(tree, replacements) for tree in dict.fromkeys(trees)]


def reusable(known: Sequence[Tree], variables: Sequence[Variable]) -> Iterator[Tree]:
    """The variables, the integer parts of trees, and the remainder that goes with a quotient and the reverse."""
    yield from variables
    for part in dict.fromkeys(part for tree in known for part in walk(tree)):
        if isinstance(part, Call) and part.type == INT:
            yield part
            if part.operation in COUNTERPARTS:
                yield call(COUNTERPARTS[part.operation], *part.operands)


def position(variables: Sequence[Variable], rows: Integers) -> Tree:
    """An expression for which of the distinct `rows` (R, C) the variables hold."""
    sizes = rows.max(0) - rows.min(0) + 1
    weights = np.append(np.cumprod(sizes[:0:-1])[::-1], 1)
    key, keys = linear(zip(weights.tolist(), variables, strict=True)), (rows @ weights).tolist()
    if keys == list(range(len(keys))):
        return key
    return call("lookup", key, constant(keys), constant(list(range(len(keys)))))
