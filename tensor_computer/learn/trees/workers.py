"""The search over trees on more than two cores. Strategies are Python code, so they need processes and not threads.

A job is one strategy, in one pass, for one result. Each worker takes the earliest job that nobody has begun, and the
search's own thread then skips it. Answers are read after fixed amounts of work, and never when they happen to arrive,
so a seed and the number of workers fix the result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.language.schema import Row, Schema
from tensor_computer.language.tree import Tree
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.search import LAST_EFFORT, PLANS, ROUND_WORK, SPLITTING, TreeSearch
from tensor_computer.learn.trees.solver import MOST_STRATEGY_EFFORT, STRATEGIES, enumerated, solve
from train_harness.actors import Actor, DaskActor, LocalActor, Make
from train_harness.quota import memory_limit
from train_harness.run import Run
from train_harness.threads import cores, one_blas_thread

NewActor: TypeAlias = Callable[[Make], Actor]

FIRST_WORK = 30_000_000  # of the search's own thread, so that an easy task starts no process
STARTING_WORK = 100_000_000  # that it does while they start
TURN_WORK = 25_000_000  # between two answers from a worker
SMALLER_BANK = 6  # times
APPLYING_SHARE = 0.03  # of a pass's effort. A strategy that spends less has nothing to do for this task.
BANK_MEMORY, WORKER_BYTES = 0.25, 1 << 30  # a worker's share of what one bank may take, and the memory set by for it


class Job(NamedTuple):
    """One strategy, in one pass, for one result."""

    passes: int
    result: int
    strategy: str

    @property
    def effort(self) -> int:
        """That of its pass."""
        return PLANS[SPLITTING].effort(self.passes)


class Order(NamedTuple):
    """One turn's work. A job that is new comes with the rows to search on."""

    job: Job
    bound: float
    rows: Sequence[Row] | None


class Report(NamedTuple):
    """A turn's outcome. Once the job is done, `applied` says whether its strategy had anything to do."""

    trees: list[Tree]
    tried: int
    applied: bool | None


class Worker:
    """In another process: works on one job at a time."""

    def __init__(self, schema: Schema, options: dict[str, Any]) -> None:
        self._schema, self._options = schema, options
        self._goal: Goal
        self._steps: Iterator[None]

    def __call__(self, order: Order) -> Report:
        """Work for one turn, or until the job is done."""
        job = order.job
        if order.rows is not None:
            search = TreeSearch(self._schema, order.rows, **self._options)
            setting = search.setting(job.passes, SPLITTING)
            setting.memory = BANK_MEMORY
            self._goal = search.goal(job.result, setting, splitting=True)
            self._goal.skipped = STRATEGIES.keys() - {job.strategy}
            self._steps = _steps(self._goal, job)
        goal, setting = self._goal, self._goal.context.setting
        goal.bound, until, tried = order.bound, setting.work + TURN_WORK, setting.tried
        with one_blas_thread():
            is_paused = any(setting.work >= until for _ in self._steps)
        applied = None if is_paused else _applies(goal, job)
        return Report([each.tree for each in goal.solutions], setting.tried - tried, applied)


@dataclass
class _Remote:
    actor: Actor
    job: Job | None = None
    due: int = 0  # the work of the search's own thread by which its answer is read


class ParallelSearch(TreeSearch):
    """A `TreeSearch` with workers, which start when they are first needed. Close it to end them."""

    def __init__(
        self, actors: Callable[[], list[NewActor]], schema: Schema, rows: Sequence[Row], **options: Any
    ) -> None:
        super().__init__(schema, rows, **options)
        self._actors, self._make = actors, partial(Worker, schema, options)
        self._remotes: list[_Remote] = []
        self._taken: set[Job] = set()
        self._applying: dict[tuple[int, str], bool] = {}  # by result and strategy, once that is known
        self._tried = 0

    @property
    def tried(self) -> int:
        """The number of expressions tried so far, by all."""
        return super().tried + self._tried

    def advance(self, work: int = ROUND_WORK) -> int:
        """Do this much work here, then read the answers that are due and give out new turns."""
        done, own = super().advance(work), self._threads[SPLITTING]
        if own.work >= FIRST_WORK and not (self._unstarted or self._remotes):
            return done
        for result, goal in enumerate(own.goals):
            for job in (Job(own.begun, result, name) for name in goal.spent):
                self._taken.add(job)
                if _applies(goal, job) or job.strategy != next(reversed(goal.spent)):  # or else it has only begun
                    self._applying[result, job.strategy] = _applies(goal, job)
        if own.work >= FIRST_WORK:
            for remote in [each for each in self._remotes if each.due <= own.work]:
                self._exchange(remote, own.work + TURN_WORK)
            while self._unstarted and self._next_job() is not None:
                self._remotes.append(_Remote(self._unstarted.pop()(self._make)))
                self._exchange(self._remotes[-1], own.work + STARTING_WORK)
        for result, goal in enumerate(own.goals):
            goal.skipped = {job.strategy for job in self._taken if job[:2] == (own.begun, result)}
        return done

    def close(self) -> None:
        """End the workers."""
        while self._remotes:
            self._remotes.pop().actor.close()

    @cached_property
    def _unstarted(self) -> list[NewActor]:
        return self._actors()

    def _exchange(self, remote: _Remote, due: int) -> None:
        """Read a worker's answer, if it owes one, and give it another turn. A lost worker's job is free again."""
        if (job := remote.job) is not None:
            try:
                report: Report = remote.actor.receive()
            except ConnectionError:
                self._taken.discard(job)
                self._remotes.remove(remote)
                remote.actor.close()
                return
            self._tried += report.tried
            for tree in report.trees:
                self.check(job.result, self._threads[SPLITTING].goals[job.result], tree)
            if report.applied is not None:
                self._applying[job.result, job.strategy], remote.job = report.applied, None
        rows = None
        if remote.job is None:
            remote.job, rows = self._next_job(), self.working_rows
        if remote.job is not None:
            self._taken.add(remote.job)
            remote.actor.send(Order(remote.job, self.bound(remote.job.result), rows))
        remote.due = due

    def _next_job(self) -> Job | None:
        """The earliest after the pass that is under way here. A strategy that has not been seen to apply goes last."""
        passes = self._threads[SPLITTING].begun + 1
        pairs = product(range(len(self.schema.results)), STRATEGIES)
        useful = sorted(
            (pair for pair in pairs if self._applying.get(pair, True)), key=lambda pair: pair not in self._applying
        )
        while (effort := PLANS[SPLITTING].effort(passes)) <= LAST_EFFORT:
            for result, name in useful:
                if effort >= STRATEGIES[name].least_effort and (job := Job(passes, result, name)) not in self._taken:
                    return job
            passes += 1
        return None


def actors_for(run: Run) -> list[NewActor]:
    """One for each worker of the run's cluster; or else for each spare core of this machine, in half of its memory."""
    if run.cluster is not None:
        return [partial(DaskActor, run.cluster, address) for address in sorted(run.cluster.nthreads())]
    return [LocalActor] * min(cores() - len(PLANS), memory_limit() // (2 * WORKER_BYTES))


def _steps(goal: Goal, job: Job) -> Iterator[None]:
    """A strategy that makes smaller tasks takes little from the bank, which would otherwise be most of its job."""
    bank = yield from enumerated(goal, job.effort // (SMALLER_BANK if STRATEGIES[job.strategy].splits else 1))
    yield from solve(goal, job.effort, bank)


def _applies(goal: Goal, job: Job) -> bool:
    return goal.spent[job.strategy] >= APPLYING_SHARE * min(job.effort, MOST_STRATEGY_EFFORT)
