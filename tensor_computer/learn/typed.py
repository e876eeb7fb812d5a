"""From a user's task and settings to a result: which searches take part, and the verdict on what they find."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.learn.answers import TreeAnswer
from tensor_computer.learn.checks.tables import recognised
from tensor_computer.learn.evidence.choice import choose
from tensor_computer.learn.evidence.narrowing import with_narrowed_gaps
from tensor_computer.learn.evidence.outliers import lines_of
from tensor_computer.learn.evidence.verdict import Choice, judge, known_table
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.prior import guided
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import drive
from tensor_computer.learn.odds.model import load_model
from tensor_computer.learn.pipeline import HEAD_START, Pipeline, routine_fits
from tensor_computer.learn.result import Learned
from tensor_computer.learn.state import Record
from tensor_computer.learn.trees.context import LOOPS
from tensor_computer.learn.trees.workers import ParallelSearch, actors_for
from tensor_computer.statements.loading import load_library
from tensor_computer.statements.trees import library_trees
from tensor_computer.tasks.dataset import divided
from tensor_computer.tasks.task import Task
from tensor_computer.tasks.typed import TypedTask, word_cases
from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.learner import Learner
    from tensor_computer.learn.stage import Stage

WARM_UPS = ("tensor_computer.learn.warm_up:machine", "tensor_computer.learn.warm_up:chains")

# The tree operations that need each of the machine's, and those that branch or loop
NEEDS = {
    "ADD": "add sum",
    "SUB": "subtract negate",
    "MUL": "multiply product power factorial binomial",
    "DIV": "divide divide_up divide_half_up divide_half_even digits binomial",
    "REM": "modulo gcd digits is_prime divisors prime_factors",
    "AND": "bit_and bit_count",
    "OR": "bit_or",
    "XOR": "bit_xor",
    "NOT": "bit_not",
    "SHL": "shift_left",
    "SRA": "shift_right bit_length isqrt",
    "CMOV_N": "min max abs minimum maximum",
    "IF": "if lookup",
    "FOR": "comprehension fold",
    "WHILE": "while",
}


def without_text(run: Run, task: TypedTask, learner: "Learner", curriculum: Sequence[Task]) -> TypedTask:
    """A table without its columns of text and dates, if a setting needs statements and they then can state it."""
    dataset, arguments = task.dataset, task.dataset.schema.arguments
    if task.words is not None or not dataset.known[0].line:
        return task
    setting = _steering(task, learner, curriculum) or ("learn.library" if _unusable_routines(task, learner) else None)
    kept = [at for at, column in enumerate(arguments) if column.kind not in ("text", "category", "date")]
    replaces_another = any(column.replaces not in (None, *kept) for column in dataset.schema.results)
    if setting is None or not kept or replaces_another:
        return task
    narrowed = dataset.keeping(kept)
    if word_cases(narrowed) is None:
        return task
    names = ", ".join(column.name for at, column in enumerate(arguments) if at not in kept)
    run.progress.say(note := f"Left out, since {setting} applies to programs on numbers: {names}.")
    rows = [row._replace(line=line) for row in narrowed.rows for line in lines_of(dataset, row)]
    rows.sort(key=lambda row: row.line)
    return TypedTask(
        divided(task.name, narrowed.schema, rows, [*dataset.notes, note], dataset.source, run.seed), task.steps
    )


def searches_trees(task: TypedTask, learner: "Learner", curriculum: Sequence[Task]) -> bool:
    """Whether trees take part. They stay out if the user has steered the search over statements."""
    steering = _steering(task, learner, curriculum)
    if steering and task.words is None:
        raise UserError(
            f"{steering} applies to programs of statements, which take at most four 32-bit words (a list is two) "
            f"and give one. {task.name}{task.dataset.schema} does not fit: choose columns with task.arguments."
        )
    return steering is None


def learn_typed(run: Run, task: TypedTask, learner: "Learner") -> Learned:
    """Search trees and, where they can state the task, statements."""
    dataset, limits = task.dataset, learner.limits
    table, barred = known_table(dataset), _barred_in_trees(limits)
    library = load_library(learner.library, [task.name])
    functions = library_trees(library, dataset.schema.bits)
    if task.words is None and (unusable := _unusable_routines(task, learner)):
        raise UserError(
            f"learn.library: {min(unusable)} cannot be part of an expression, as {task.name}{dataset.schema} needs. "
            "It must be pseudocode that returns a value, changes no array and does not call itself."
        )
    if not barred and (checksum := recognised(run, task)):
        return checksum
    allowed = {*OPERATIONS, *LOOPS} - barred if barred else None
    guide = None if learner.odds_file is None else load_model(str(learner.odds_file))
    options = {"seed": run.seed, "operations": allowed, "constants": limits.constants, "library": functions}
    with timing_compilation(run, WARM_UPS) as compilation, ExitStack() as resources:
        trees = ParallelSearch(partial(actors_for, run), dataset.schema, table.rows, guide=guide, **options)
        resources.callback(trees.close)
        new_stage = partial(_chains_beside, trees, run, task.words, learner) if task.words else None
        is_asked_for = library or run.cluster or run.requested_device.startswith("cuda")
        pipeline = Pipeline(run, task.name, table, trees, new_stage, 0 if is_asked_for else HEAD_START, barred)
        drive(run, pipeline, "typed")
        choice = pipeline.conclude()
        answer = replace(choice.fit.answer, max_steps=task.steps or choice.fit.answer.max_steps)
        choice = choice._replace(fit=choice.fit._replace(answer=answer))
        learned = _concluded(task, choice, [pipeline.record()])
    if library or learner.odds_file is not None:  # odds bring routines from earlier runs
        learned.exceptions.append("library")
    if isinstance(learned.answer, TreeAnswer):
        run.board.text("program/best", learned.answer.pseudocode, run.steps)
    learned.seconds, learned.compile_seconds = run.elapsed, compilation.seconds
    return learned


def judged(task: TypedTask, stage: "Stage", records: list[Record]) -> Learned:
    """The result of a search over statements alone. Its program stays one of statements."""
    table = known_table(task.dataset)
    best, *others = routine_fits(table, stage)  # by the user's objective, which is not their bits
    choice = choose(table, [best], "as they are" if stage.state.holes else "cleaned")
    choice = choice._replace(others=[fit.answer for fit in others])
    return _concluded(task, choice, records, stage.problem.shortest_over_limit)


def _chains_beside(trees: ParallelSearch, run: Run, task: Task, learner: "Learner") -> "Stage":
    """The search over statements, which shares the trees' odds and leaves enumeration to them."""
    search = replace(learner.search or Search(), enumeration=False, prior=guided(trees.odds()))
    return replace(learner, search=search).stage(run, task)


def _steering(task: TypedTask, learner: "Learner", curriculum: Sequence[Task]) -> str | None:
    """The first setting that only the search over statements can obey."""
    limits = replace(learner.limits, constants=(), operations=None, without=())
    given = {
        "curriculum": curriculum,
        "learn.trees=false": not learner.trees,
        "learn.search": learner.search is None or replace(learner.search, chains=None) != Search(),
        "gradients": learner.gradients and task.words,  # as they are by default in Python, so never an error
        "learn.limits": limits != Limits() or (learner.limits.barred and task.words),  # or else the trees keep to them
        "learn.optimize": learner.optimize != "length",
        "learn.start": learner.start is not None,
        "learn.shared_library": learner.shared_library,
        "learn.methods": learner.methods,
        **{name: getattr(learner, name) for name in ("imitation", "rl", "refiner", "population", "ladder")},
    }
    return next((name for name, value in given.items() if value), None)


def _unusable_routines(task: TypedTask, learner: "Learner") -> set[str]:
    """The names of the library's routines that cannot be part of a tree."""
    library = load_library(learner.library, [task.name])
    return {each.name for each in library} - {each.name for each in library_trees(library, task.dataset.schema.bits)}


def _concluded(task: TypedTask, choice: Choice, records: list[Record], too_long: int | None = None) -> Learned:
    dataset, choice = with_narrowed_gaps(task.dataset, choice)
    learned = Learned(task, choice.fit.answer, judge(dataset, choice), records, too_long)
    if moved := dataset.known[len(task.dataset.known) :]:
        named = "; ".join(dataset.place(row) or f"{row.arguments!r:.60}" for row in moved)
        learned.remarks.append(f"No longer held out, since a gap was narrowed to fit them: {named}.")
    return learned


def _barred_in_trees(limits: Limits) -> set[str]:
    return {name for mnemonic in limits.barred for name in NEEDS.get(mnemonic, "").split()}
