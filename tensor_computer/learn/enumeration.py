"""Enumeration for a stage of statements: the search over trees, on the stage's cases, with its trees as rows.

A word can be read as a signed integer, or as an unsigned one that wraps, and each reading has a search of its own.
Those keep too much to store, so a checkpoint holds what they were told, and replays that.

Statements keep no list in memory, so trees that sort or build one are not searched for here, and nor are `gcd` and
`is_prime`.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from tensor_computer.isa.semantics import unsigned
from tensor_computer.language import schema as typed
from tensor_computer.language.evaluation import runner
from tensor_computer.language.tree import Function, Tree, Variable, call, constant, parameters
from tensor_computer.learn.method import Method
from tensor_computer.learn.odds.model import Guide
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.statements.generating.selection import operations_of, to_row
from tensor_computer.statements.vocabulary import Row, Vocabulary
from tensor_computer.tasks.task import Case

ENUMERATED_CASES = 200
LARGEST_CASE = 1024  # array elements
MOST_CANDIDATES, SUGGESTED_CONSTANTS = 8, 12
MOST_EXCEPTIONS = 2
SLICE = 4_000_000  # of work, between two looks at what has been found
WIDE = 1 << 24  # where words this large are common, they probably wrap
FAVOURED_SHARE = 5  # times the work of the less likely reading


class Target:
    """What trees are sought for. This one is the whole routine."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.signature = vocabulary, vocabulary.signature

    def cases(self, cases: Sequence[Case]) -> list[Case]:
        """What some of the routine's cases ask of it."""
        return [case for case in cases if case.result is not None]

    def row(self, tree: Tree, arguments: Sequence[Variable], *, wrapping: bool) -> Row | None:
        """The routine in which it is this tree."""
        return to_row(tree, arguments, self.vocabulary, wrapping=wrapping)


class Reading:
    """The search for one reading of the words."""

    def __init__(self, target: Target, cases: Sequence[Case], seed: int, *, wrapping: bool) -> None:
        self.target, self.seed, self.wrapping = target, seed, wrapping
        arguments = (typed.Column(each.name, depth=each.is_array) for each in target.signature.arguments)
        self.schema = typed.Schema(tuple(arguments), (typed.Column("result"),), 32 if wrapping else None)
        self._examples = [*map(self._example, cases)]
        self._search: TreeSearch | None = None
        self._seen: set[Tree] = set()
        self.work = self.tried = 0

    @property
    def finished(self) -> bool:
        """Whether more work would find nothing, unless there are new cases."""
        return self._search is not None and self._search.finished

    def advance(self, work: int, refutations: Sequence[Case]) -> list[Row]:
        """Spend about this much work, or less. Gives the best trees that are new, which need not fit.

        Where the best fails only on a few cases that a proof found, it is also offered with those as exceptions.
        """
        search = self._search = self._search or self._new_search()
        before = search.tried
        self.work += max(1, search.advance(work))
        self.tried += search.tried - before
        # Rows on which a signed tree overflows count as wrong for it, though its statements may wrap as they should.
        close = [each for each in search.candidates()[:MOST_CANDIDATES] if 4 * len(each.wrong) < len(search.rows)]
        trees = [each.results[0] for each in close]
        exceptions = [*map(self._example, refutations)]
        if close and 0 < len(wrong := [search.rows[at] for at in close[0].wrong]) <= MOST_EXCEPTIONS:
            trees += [reduce(self._excepting, wrong, trees[0])] if all(row in exceptions for row in wrong) else []
        trees = [tree for tree in trees if tree not in self._seen]
        self._seen.update(trees)
        rows = (self.target.row(tree, parameters(self.schema), wrapping=self.wrapping) for tree in trees)
        return [row for row in rows if row is not None]

    def add_cases(self, cases: Sequence[Case]) -> None:
        """Require these too. If they refute a tree that fitted, which held the search back, its passes start again."""
        examples = [*map(self._example, cases)]
        self._examples = [*examples, *self._examples]
        if self._search is None:
            return
        for best in [each for each in self._search.candidates() if not each.wrong][:1]:
            run = runner(Function("candidate", self.schema, best.results))
            if any(run(example.arguments) != example.results for example in examples):
                state, self._search = self._search.state_dict(), self._new_search()
                self._search.load_state_dict(state | {"trees": [[]], "working": self._search.state_dict()["working"]})

    def _excepting(self, tree: Tree, row: typed.Row) -> Tree:
        words = zip(parameters(self.schema), row.arguments, strict=True)
        tests = [call("equal", each, value) for each, value in words if isinstance(value, int)]
        return call("if", reduce(partial(call, "and"), tests), constant(row.results[0]), tree) if tests else tree

    def _new_search(self) -> TreeSearch:
        operations = operations_of(self.target.vocabulary, wrapping=self.wrapping)
        constants = self.target.vocabulary.constants[:SUGGESTED_CONSTANTS]
        return TreeSearch(self.schema, self._examples, self.seed, operations, constants, guide=Guide())

    def _example(self, case: Case) -> typed.Row:
        def read(value: Any) -> Any:
            return [*map(read, value)] if isinstance(value, list) else int(unsigned(value) if self.wrapping else value)

        return typed.Row(tuple(map(read, case.arguments)), (read(case.result),))


class Enumeration(Method[Row]):
    """Searches for trees that fit a problem's first cases and its counterexamples."""

    def __init__(self, problem: Problem, target: Target, seed: int, stopping: Callable[[], bool]) -> None:
        self.problem, self._target, self._seed, self._stopping = problem, target, seed, stopping
        # In order: the work of an advance, or 0 for new cases; each with the number of counterexamples by then.
        self._log = [(0, len(problem.counterexamples))]
        self._readings = self._new_readings()
        self._rows: list[Row] = []

    @property
    def finished(self) -> bool:
        """Whether more work would find nothing, unless there are new cases."""
        return all(reading.finished for reading in self._readings)

    @property
    def tried(self) -> int:
        """How many expressions have been evaluated."""
        return sum(reading.tried for reading in self._readings)

    def advance(self, work: int) -> int:
        """Spend about this much work, or less if there are new programs."""
        self._log.append((work, self._log[-1][1]))
        return self._advance(work)

    def candidates(self) -> list[Row]:
        """The programs that the last advance found."""
        return self._rows

    def catch_up(self) -> None:
        """Take in the problem's new counterexamples."""
        if new := self.problem.counterexamples[self._log[-1][1] :]:
            self._add_cases(new)
            self._log.append((0, len(self.problem.counterexamples)))

    def state_dict(self) -> dict[str, Any]:
        """The log, up to the problem's current cases."""
        self.catch_up()
        return {"told": self._log}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Replay the log, once the problem has been restored. A stop cuts that short, and leaves the log whole."""
        self._log = state["told"]
        self._readings = self._new_readings()
        for (_, known), (work, count) in pairwise(self._log):
            if self._stopping():
                return
            if work:
                self._advance(work)
            else:
                self._add_cases(self.problem.counterexamples[known:count])

    def _advance(self, work: int) -> int:
        spent, self._rows = 0, []
        while spent < work and not (self._rows or self.finished):
            favoured, waiting = self._readings[0], [each for each in self._readings if not each.finished]
            reading = min(waiting, key=lambda each: each.work * (1 if each is favoured else FAVOURED_SHARE))
            before = reading.work
            self._rows = reading.advance(min(SLICE, work), self.problem.refutations)
            spent += reading.work - before
        return spent

    def _add_cases(self, cases: Sequence[Case]) -> None:
        cases = self._usable(cases) if self._readings else []
        for reading in self._readings:
            reading.add_cases(cases)

    def _usable(self, cases: Sequence[Case]) -> list[Case]:
        return self._target.cases([case for case in cases if case.size <= LARGEST_CASE])

    def _new_readings(self) -> list[Reading]:
        """The likelier one first."""
        problem = self.problem
        cases = self._usable([*problem.counterexamples[: self._log[0][1]], *problem.training[:ENUMERATED_CASES]])
        if not cases:
            return []
        wide = sum(any(abs(word) >= WIDE for word in _words(case)) for case in cases)
        order = (True, False) if 4 * wide > len(cases) else (False, True)
        return [Reading(self._target, cases, self._seed, wrapping=wrapping) for wrapping in order]


def _words(case: Case) -> list[int]:
    scalars = [each for each in (*case.arguments, case.result) if isinstance(each, int)]
    return [*scalars, *(word for array in case.inputs for word in array)]
