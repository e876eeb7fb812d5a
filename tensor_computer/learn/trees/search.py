"""The search over trees as a `Method`: passes of growing effort over each of a task's results.

    search = TreeSearch(schema, rows)
    while not search.candidates()[0].fits:
        search.advance()

A pass depends only on the rows, the seed and the best scores before it, so a checkpoint holds no bank.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.language.cost import RIVAL_BITS, labels_of
from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Row, Schema
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Constant, Function, Tree, call, constant, parameters
from tensor_computer.learn.odds.model import Guide, shipped_model
from tensor_computer.learn.odds.table import Odds
from tensor_computer.learn.trees.building import renamed
from tensor_computer.learn.trees.context import Context, Setting, size_of
from tensor_computer.learn.trees.goal import Goal, Solution
from tensor_computer.learn.trees.guidance import Attempt, odds_of
from tensor_computer.learn.trees.solver import solve
from train_harness.threads import in_parallel, one_blas_thread

ROUND_WORK = 4_000_000
WORKING_ROWS, MOST_ADDED = 600, 100  # of a large table: those that are searched on, and those that one failure adds
WORKING_ITEMS, FEWEST_WORKING = 30_000, 40  # of those rows' lists and texts, unless so few rows would be left
MISTYPED_SHARE, FEWEST_ROWS_TO_MISTYPE = 0.08, 15
DAY_NUMBER_BITS = 30.0  # keeps arithmetic on a date itself out of the bank. Thresholds on it are still found.
MOST_LABELS = 24
DATE_PARTS = ("weekday", "month", "day", "year")


class Candidate(NamedTuple):
    """A tree for each result, their bits, and the positions of the rows that they get wrong."""

    results: tuple[Tree, ...]
    bits: float
    wrong: tuple[int, ...]


class Plan(NamedTuple):
    """How one thread spends its work."""

    splitting: bool  # top-down into smaller tasks, or else one large bank
    first_effort: int
    growth: int
    memory: float  # its share of what one bank may take

    def effort(self, passes: int) -> int:
        """The effort of the pass after this many."""
        return int(self.first_effort * self.growth**passes)


PLANS = (Plan(False, 1_500_000, 5, 1.0), Plan(True, 700_000, 3, 0.5))
SPLITTING = 1  # its place among them
LAST_EFFORT = 10**11


class TreeSearch:
    """`operations` names the operations and loops that may be used. `guide` orders the search."""

    def __init__(
        self,
        schema: Schema,
        rows: Sequence[Row],
        seed: int = 0,
        operations: Collection[str] | None = None,
        constants: Sequence[int] = (),
        library: Sequence[Function] = (),
        guide: Guide | None = None,
        log: list[Attempt] | None = None,
    ) -> None:
        self.schema, self.rows, self.seed = schema, rows, seed
        self._options: dict[str, Any] = {
            "constants": constants,
            "library": library,
            "guide": guide or shipped_model(),
            "log": log,
        }
        if operations is not None:
            self._options["allowed"] = frozenset(operations)
        self._working = _working_rows(rows, seed)
        self._found: list[dict[Tree, Solution]] = [{} for _ in schema.results]  # scored on all the rows
        self._threads = [_Thread(plan, self.setting(0)) for plan in PLANS]
        self._candidates: list[Candidate] | None = None
        for result, column in enumerate(schema.results):
            goal = self.goal(result, self.setting(0), splitting=True)
            self.check(result, goal, constant(goal.counts.most_common(1)[0][0], column.type))

    @property
    def work(self) -> int:
        """The work done so far."""
        return sum(thread.work for thread in self._threads)

    @property
    def tried(self) -> int:
        """The number of expressions tried so far."""
        return sum(thread.tried for thread in self._threads)

    @property
    def finished(self) -> bool:
        """Whether no more effort can be spent."""
        return all(thread.finished for thread in self._threads)

    @property
    def working_rows(self) -> list[Row]:
        """The rows that are searched on."""
        return [self.rows[at] for at in self._working]

    def advance(self, work: int = ROUND_WORK) -> int:
        """Give the threads equal shares of the work, and check what they have found."""
        before, active = self.work, [thread for thread in self._threads if not thread.finished]
        with one_blas_thread():
            in_parallel([partial(thread.advance, self, work // len(active)) for thread in active])
        for thread in active:
            for result, goal in enumerate(thread.goals):
                for solution in [*goal.solutions, *([goal.nearest] if goal.nearest else [])]:
                    self.check(result, goal, solution.tree, solution)
        for thread in active:
            thread.adopt(self)
        return self.work - before

    def candidates(self) -> list[Candidate]:
        """The best programs, best first: the best tree for every result, and then each rival in the place of one."""
        if self._candidates is None:
            ranked = [sorted(found.values(), key=lambda each: each.score) for found in self._found]
            best = [solutions[0] for solutions in ranked]
            choices = [
                best,
                *([*best[:at], rival, *best[at + 1 :]] for at, each in enumerate(ranked) for rival in each[1:]),
            ]
            choices.sort(key=lambda parts: sum(part.score for part in parts))
            self._candidates = [_candidate(parts) for parts in choices]
        return self._candidates

    def state_dict(self) -> dict[str, Any]:
        """The trees found, the rows that are searched on, and the passes that are done."""
        trees = [[tree_to_json(tree) for tree in found] for found in self._found]
        return {"trees": trees, "working": self._working, "threads": [each.state_dict() for each in self._threads]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Go on from the start of the passes that were under way."""
        self._working = [row for row in state["working"] if row < len(self.rows)]
        for result, trees in enumerate(state["trees"]):
            goal = self.goal(result, self.setting(0), splitting=True)
            for tree in trees:
                self.check(result, goal, tree_from_json(tree, self.schema))
        for thread, saved in zip(self._threads, state["threads"], strict=True):
            thread.load_state_dict(saved)

    def setting(self, *stream: int) -> Setting:
        """What the smaller tasks of one pass share."""
        random = np.random.default_rng([self.seed, *stream])
        return Setting(random, self.schema.bits, labels=labels_of(self.schema), **self._options)

    def goal(self, result: int, setting: Setting, *, splitting: bool) -> Goal:
        """The task of finding one result. The thread that does not split tasks treats categories as text too."""
        rows, column = self.working_rows, self.schema.results[result]
        variables = {each: [row.arguments[at] for row in rows] for at, each in enumerate(parameters(self.schema))}
        named = zip(variables, self.schema.arguments, strict=True)
        categories = [each for each, argument in named if argument.kind == "category" and not argument.depth]
        only_compared = frozenset(categories if splitting and column.kind != "text" else ())
        context = Context(setting, variables, _leaves(self.schema), only_compared)
        tolerance = MISTYPED_SHARE if len(rows) >= FEWEST_ROWS_TO_MISTYPE else 0.0
        found = [(tree, each) for tree, each in self._found[result].items() if not isinstance(tree, Constant)]
        near_misses = [(tree, 1 - len(each.wrong) / len(self.rows)) for tree, each in found]
        wanted = [row.results[result] for row in rows]
        return Goal(context, column.type, wanted, tolerance, margin=RIVAL_BITS, near_misses=near_misses)

    def odds(self) -> Odds:
        """The guide's odds for the first result, for other searches to draw on."""
        return odds_of(self.goal(0, self.setting(0), splitting=False))

    def bound(self, result: int) -> float:
        """The score above which a tree for this result is of no use, on the rows that are searched on."""
        share = len(self._working) / len(self.rows)
        fitting = [each for each in self._found[result].values() if len(each.wrong) <= MISTYPED_SHARE * len(self.rows)]
        return min((each.bits + (each.score - each.bits) * share for each in fitting), default=np.inf) + RIVAL_BITS

    def check(self, result: int, goal: Goal, tree: Tree, solution: Solution | None = None) -> None:
        """Score a tree on all the rows. Those of a large table that it fails are searched on from the next pass."""
        if (tree := renamed(tree)) in self._found[result]:
            return
        if solution is None or len(goal.wanted) < len(self.rows):
            run = runner(Function("candidate", self.schema, (tree,)))
            wrong = [at for at, row in enumerate(self.rows) if run(row.arguments) != (row.results[result],)]
            if solution is not None and not solution.wrong and len(self._working) < 2 * WORKING_ROWS:
                self._working = sorted({*self._working, *wrong[:MOST_ADDED]})
            solution = goal.scored(tree, wrong)
        self._found[result][tree], self._candidates = solution._replace(tree=tree), None


class _Thread:
    """One plan's passes, which can be paused anywhere. Nothing refers back to it, so its banks are freed at once."""

    def __init__(self, plan: Plan, setting: Setting) -> None:
        self.plan = plan
        self.goals: list[Goal] = []
        self.begun = 0  # the passes before the one that these goals are of
        self._passes, self._setting = 0, setting
        self._earlier = (0, 0)  # the work and the expressions of earlier passes
        self._steps: Iterator[None] | None = None

    @property
    def work(self) -> int:
        return self._earlier[0] + self._setting.work

    @property
    def tried(self) -> int:
        return self._earlier[1] + self._setting.tried

    @property
    def finished(self) -> bool:
        return self.plan.effort(self._passes) > LAST_EFFORT

    def advance(self, search: TreeSearch, work: int) -> None:
        """Work on one pass. It stops early at a new best solution, which the caller may be content with."""
        if self._steps is None:
            self._earlier, self.begun = (self.work, self.tried), self._passes
            solved, self._setting = self._setting.solved, search.setting(self._passes, self.plan.splitting)
            self._setting.solved, self._setting.memory = solved, self.plan.memory
            results = range(len(search.schema.results))
            self.goals = [search.goal(at, self._setting, splitting=self.plan.splitting) for at in results]
            self.adopt(search)
            self._steps = chain(
                *[solve(goal, self.plan.effort(self._passes), splitting=self.plan.splitting) for goal in self.goals]
            )
        until, best = self.work + work, [goal.best for goal in self.goals]
        for _ in self._steps:
            if self.work >= until or best != [goal.best for goal in self.goals]:
                return
        self._passes, self._steps = self._passes + 1, None

    def adopt(self, search: TreeSearch) -> None:
        """Look only for trees that rival the best that any thread has found."""
        for result, goal in enumerate(self.goals):
            goal.bound = search.bound(result)

    def state_dict(self) -> dict[str, Any]:
        return {"passes": self._passes, "work": self.work, "tried": self.tried}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._passes, self._earlier = state["passes"], (state["work"], state["tried"])


def _working_rows(rows: Sequence[Row], seed: int) -> list[int]:
    """A sample, which is smaller where the rows are long."""
    drawn = np.random.default_rng(seed).permutation(len(rows))[:WORKING_ROWS]
    sizes = np.cumsum([sum(map(size_of, (*rows[at].arguments, *rows[at].results))) for at in drawn])
    return sorted(drawn[: max(FEWEST_WORKING, np.searchsorted(sizes, WORKING_ITEMS))].tolist())


def _candidate(parts: Sequence[Solution]) -> Candidate:
    wrong = sorted({row for part in parts for row in part.wrong})
    return Candidate(tuple(part.tree for part in parts), sum(part.bits for part in parts), tuple(wrong))


def _leaves(schema: Schema) -> dict[Tree, float]:
    """The arguments, the tests for each label of a category, and the parts of dates and the days between them."""
    named = [
        (each, column) for each, column in zip(parameters(schema), schema.arguments, strict=True) if not column.depth
    ]
    leaves: dict[Tree, float] = dict.fromkeys(parameters(schema), 0.0)
    for variable, column in named:
        if column.kind == "category" and len(column.labels) <= MOST_LABELS:
            leaves |= {call("equal", variable, label): 4.0 for label in column.labels}
        if column.kind == "date":
            leaves |= {call(part, variable): 2.0 for part in DATE_PARTS}
            leaves[variable] = 0.0 if any(result.kind == "date" for result in schema.results) else DAY_NUMBER_BITS
    for (a, first), (b, second) in combinations(named, 2):
        if first.kind == second.kind == "date":
            leaves[call("subtract", b, a)] = 0.0
        if {*first.labels} & {*second.labels}:
            leaves[call("equal", a, b)] = 3.0
    return leaves
