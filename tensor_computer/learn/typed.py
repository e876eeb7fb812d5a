"""From a user's task and settings to a result: which searches take part, and the verdict on what they find."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tensor_computer.language.operations import OPERATIONS
from tensor_computer.learn.answers import TreeAnswer
from tensor_computer.learn.checks.tables import recognised
from tensor_computer.learn.evidence.choice import choose
from tensor_computer.learn.evidence.verdict import judge, known_table
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.method import drive
from tensor_computer.learn.pipeline import HEAD_START, Pipeline, routine_fits
from tensor_computer.learn.result import Learned
from tensor_computer.learn.state import Record
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.statements.loading import load_library
from tensor_computer.statements.trees import library_trees
from tensor_computer.tasks.task import Task
from tensor_computer.tasks.typed import TypedTask
from train_harness.compiling import timing_compilation
from train_harness.errors import UserError
from train_harness.run import Run

if TYPE_CHECKING:
    from tensor_computer.learn.learner import Learner
    from tensor_computer.learn.stage import Stage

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


def searches_trees(task: TypedTask, learner: "Learner", curriculum: Sequence[Task]) -> bool:
    """Whether trees take part. They stay out if the user has steered the search over statements."""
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
    steering = next((name for name, value in given.items() if value), None)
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
    if task.words is None and (unusable := {each.name for each in library} - {each.name for each in functions}):
        raise UserError(
            f"learn.library: {min(unusable)} cannot be part of an expression, as {task.name}{dataset.schema} needs. "
            "It must be pseudocode that returns a value, changes no array and does not call itself."
        )
    if not barred and (checksum := recognised(run, task)):
        return checksum
    with timing_compilation(run) as compilation:
        allowed = {*OPERATIONS, "comprehension", "fold", "while"} - barred if barred else None
        trees = TreeSearch(dataset.schema, table.rows, run.seed, allowed, limits.constants, functions)
        chains = replace(learner, search=replace(learner.search or Search(), enumeration=False))  # that is these trees
        new_stage = partial(chains.stage, run, task.words) if task.words else None
        is_asked_for = library or run.cluster or run.requested_device.startswith("cuda")
        pipeline = Pipeline(run, task.name, table, trees, new_stage, 0 if is_asked_for else HEAD_START, barred)
        drive(run, pipeline, "typed")
        choice = pipeline.conclude()
        answer = replace(choice.fit.answer, max_steps=task.steps or choice.fit.answer.max_steps)
        choice = choice._replace(fit=choice.fit._replace(answer=answer))
        learned = Learned(task, answer, judge(dataset, choice), [pipeline.record()])
    if library:
        learned.exceptions.append("library")
    if isinstance(answer, TreeAnswer):
        run.board.text("program/best", answer.pseudocode, run.steps)
    learned.seconds, learned.compile_seconds = run.elapsed, compilation.seconds
    return learned


def judged(task: TypedTask, stage: "Stage", records: list[Record]) -> Learned:
    """The result of a search over statements alone. Its program stays one of statements."""
    table = known_table(task.dataset)
    best, *others = routine_fits(table, stage)  # by the user's objective, which is not their bits
    choice = choose(table, [best], "as they are" if stage.state.holes else "cleaned")
    choice = choice._replace(others=[fit.answer for fit in others])
    return Learned(task, choice.fit.answer, judge(task.dataset, choice), records, stage.problem.shortest_over_limit)


def _barred_in_trees(limits: Limits) -> set[str]:
    return {name for mnemonic in limits.barred for name in NEEDS.get(mnemonic, "").split()}
