"""What the learned odds add to the search. Results are stored, so a run goes on where it stopped.

python -m benchmarks.odds tasks         # write the tasks that +experiment=odds_shipped trains on
python -m benchmarks.odds trees         # learned, hand-set and uniform odds, on tasks that were set aside
python -m benchmarks.odds chains        # the same for the operations that MCMC proposes
python -m benchmarks.odds algorithms    # a library grown from the classical algorithms' final tasks alone
"""

import argparse
import json
import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.learning_runs import Results, learn_within
from benchmarks.suites import SECONDS, Record, tasks_of
from benchmarks.timing import print_table
from tensor_computer.language.evaluation import runner
from tensor_computer.language.tree import Function
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.mcmc.method import MCMC
from tensor_computer.learn.mcmc.prior import PRIOR, guided
from tensor_computer.learn.mcmc.settings import Search
from tensor_computer.learn.odds.model import SHIPPED, Guide, load_model
from tensor_computer.learn.odds.signatures import Column
from tensor_computer.learn.odds.table import KINDS, Odds, prior
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.trees.search import TreeSearch
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks.dataset import Dataset
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.typed import TypedTask

TASKS = Path("outputs/odds_tasks")
TRAINED_EVERY, MEASURED_EVERY = {"formulas": 2, "oeis": 2}, {"formulas": 2, "oeis": 3}  # strides in the large suites
VALIDATION = slice(1, None, 4)  # of the development tasks: not trained on, so that defaults can be chosen on them
ROUND_WORK, TEST_ROWS = 1_000_000, 200
FINAL_TASKS = """add multiply max abs sum_array find_max linear_search gcd linked_list multiply_without_mul is_prime
mod_exp stack queue binary_search bubble_sort insertion_sort selection_sort merge_sort quicksort"""


class Uniform(Guide):
    """Every node of a kind is as likely as any other. Constants keep their lengths."""

    def odds(self, arguments: Sequence[Column], result: Column, bits: int | None) -> Odds:
        """The same for every task."""
        return self.reweighted(prior(bits is not None), ())

    def reweighted(self, odds: Odds, near_misses: object) -> Odds:
        """This also reaches the banks that are not shown to a model."""
        even = {kind: dict.fromkeys(odds.bits[kind], math.log2(len(odds.bits[kind]))) for kind in KINDS}
        return replace(odds, bits={**odds.bits, **even})


def write_tasks(options: argparse.Namespace) -> None:
    """The training rows of the development tasks, in a folder for each width of integer.

    A suite may hold one task under two names, so any that shares most of its rows with a measured one is left out.
    """
    for suite in SECONDS:
        development = tasks_of(suite, "development")
        unseen = [_rows(task["train"] + task["test"]) for task in tasks_of(suite, "aside") + development[VALIDATION]]
        for task in development[:: TRAINED_EVERY.get(suite, 1)]:
            rows = _rows(task["train"])
            if all(2 * len(rows & other) <= len(rows) for other in unseen):
                (folder := TASKS / str(task.get("bits", "exact"))).mkdir(parents=True, exist_ok=True)
                lines = "".join(json.dumps(row) + "\n" for row in task["train"])
                (folder / f"{suite}_{task['name']}.jsonl").write_text(lines)


def _rows(rows: list[Record]) -> set[str]:
    return {*map(json.dumps, rows)}


def search(task: Record, guide: Guide, limit: float) -> Record:
    """The work and the CPU time until the best tree is right on the test rows too. Running those is not timed."""
    dataset = _dataset(task)
    tests = [(row.arguments, row.results) for row in dataset.held_out]
    tests += [(row["args"], tuple(row.get("results") or [row["result"]])) for row in task["test"][:TEST_ROWS]]
    started, right = time.process_time(), False
    trees = TreeSearch(dataset.schema, dataset.known, guide=guide)
    while not (right or trees.finished) and trees.work < limit:
        trees.advance(ROUND_WORK)
        if not (best := trees.candidates()[0]).wrong:
            paused, run = time.process_time(), runner(Function("best", dataset.schema, best.results))
            right = all(run(arguments) == results for arguments, results in tests)
            started += time.process_time() - paused
    return {"right": right and trees.work <= limit, "work": trees.work, "seconds": time.process_time() - started}


def compare_trees(options: argparse.Namespace) -> None:
    """The search over trees alone, under each kind of odds in turn, so that a machine's load falls on all alike."""
    results, limit = Results(options.results), options.work
    guides = {"uniform": Uniform(), "hand-set": Guide(), "learned": load_model(options.odds)}
    runs: dict[str, dict[tuple[str, str], Record]] = {name: {} for name in guides}
    for suite in SECONDS:
        tasks = _measured(suite, options.part)
        search(tasks[0], guides["learned"], 10 * ROUND_WORK)  # loads the kernels
        for task, (name, guide) in product(tasks, guides.items()):
            key = f"{suite}/{task['name']}, {name}, {limit:g}"
            runs[name][suite, task["name"]] = results.get(key, partial(search, task, guide, limit))
    _print_counts({name: [*own.values()] for name, own in runs.items()}, options)
    table = [_compared(runs, [suite]) for suite in SECONDS] + [("all", *_compared(runs, [*SECONDS])[1:])]
    header = ("Suite", "Tasks", *guides, "Times less CPU time than uniform", "than hand-set")
    print_table("Solved at the limit; and on tasks that both solve, in geometric mean", header, table)


def _measured(suite: str, part: str) -> list[Record]:
    tasks = tasks_of(suite, "development")[VALIDATION] if part == "validation" else tasks_of(suite, part)
    return tasks[:: MEASURED_EVERY.get(suite, 1)]


def _dataset(task: Record) -> Dataset:
    return ExamplesTask.from_rows(task["train"], bits=task.get("bits")).dataset


def _print_counts(runs: dict[str, list[Record]], options: argparse.Namespace) -> None:
    """How many tasks each kind of odds solves within a limit, and what it spends to solve as many as each other."""
    limits = [options.work / 3**power for power in (4, 3, 2, 1, 0)]
    solved = {name: [run for run in own if run["right"]] for name, own in runs.items()}
    rows = [(name, *(sum(run["work"] <= most for run in own) for most in limits)) for name, own in solved.items()]
    header = ("Odds", *(f"{most / 1e6:.3g} M" for most in limits))
    print_table(f"Solved, of {len(runs['learned'])} ({options.part}), within so much work", header, rows)
    counts = sorted({len(own) for own in solved.values()} - {0})
    for measure, unit in (("work", 1e6), ("seconds", 1)):
        spent = {name: sorted(run[measure] / unit for run in own) for name, own in solved.items()}
        rows = [(name, *(own[n - 1] if n <= len(own) else "" for n in counts)) for name, own in spent.items()]
        print_table(f"The limit on a task's {measure} that solves so many", ("Odds", *map(str, counts)), rows)


def _compared(runs: dict[str, dict[tuple[str, str], Record]], suites: list[str]) -> tuple[object, ...]:
    learned = {key: run for key, run in runs["learned"].items() if key[0] in suites}
    ratios = [
        [own[key]["seconds"] / run["seconds"] for key, run in learned.items() if run["right"] and own[key]["right"]]
        for own in (runs["uniform"], runs["hand-set"])
    ]
    solved = (sum(own[key]["right"] for key in learned) for own in runs.values())
    return suites[0], len(learned), *solved, *(statistics.geometric_mean(each) if each else "" for each in ratios)


def walk(task: TypedTask, style: str, guide: Guide, limit: float) -> Record:
    """The chains' work until a program fits a task's known rows."""
    random, started, table = np.random.default_rng(0), time.process_time(), PRIOR
    if style == "uniform":
        table = PRIOR._replace(styles=({"while": 1},), outside_style=1)
    elif style == "learned":
        table = guided(TreeSearch(task.dataset.schema, task.dataset.known, guide=guide).odds())
    problem = Problem(task, Limits(), [], "length", random)
    chains, work = MCMC(problem, Search(chains=4, prior=table), [NO_ROW], [], random), 0
    while not problem.solved and work < limit:
        work += chains.advance(ROUND_WORK)
        for row in chains.candidates():
            problem.submit(problem.routine(row))
        chains.catch_up()
    return {"right": problem.solved, "work": work, "seconds": time.process_time() - started}


def compare_chains(options: argparse.Namespace) -> None:
    """MCMC alone, on the tasks that statements can state."""
    results, guide, limit = Results(options.results), load_model(options.odds), options.work
    tasks = {
        f"{suite}/{task['name']}": TypedTask(_dataset(task))
        for suite in SECONDS
        for task in _measured(suite, options.part)
    }
    runs = {
        style: [
            results.get(f"chains/{name}, {style}, {limit:g}", partial(walk, task, style, guide, limit))
            for name, task in tasks.items()
            if task.words
        ]
        for style in ("uniform", "hand-set", "learned")
    }
    _print_counts(runs, options)


def attempt(name: str, library: Path, seed: int, seconds: float) -> Record:
    """One task with no stages. It may call any routine of the library, and joins the library if it is solved."""
    settings = ["task=builtin", f"task.name={name}", "learn=search_only", f"learn.shared_library={library}"]
    learned, spent = learn_within([*settings, f"seed={seed}"], seconds)
    return {"right": learned.solved, "seconds": spent}


def grow_library(options: argparse.Namespace) -> None:
    """Go round the unsolved tasks in a random order, with twice the time in each round."""
    results, library = Results(options.results), options.results.with_name("odds_library.txt")
    left, rows = FINAL_TASKS.split(), []
    for turn in range(options.rounds):
        seconds, order = options.seconds * 2**turn, Random(turn).sample(left, len(left))
        runs = {
            name: results.get(f"algorithms/{name}, {seconds:g} s", partial(attempt, name, library, turn, seconds))
            for name in order
        }
        rows.append((turn + 1, seconds, ", ".join(name for name in order if runs[name]["right"])))
        left = [name for name in left if not runs[name]["right"]]
    print_table(f"Unsolved: {', '.join(left)}", ("Round", "CPU seconds for each", "Solved"), rows)


def main() -> None:
    """Run one of the commands."""
    commands = {"tasks": write_tasks, "trees": compare_trees, "chains": compare_chains, "algorithms": grow_library}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=list(commands))
    parser.add_argument("--part", choices=["validation", "aside"], default="aside")
    parser.add_argument("--work", type=float, default=2e8, help="for each search; a core does about 1e8 a second")
    parser.add_argument("--odds", type=Path, default=SHIPPED, help="the learned ones")
    parser.add_argument("--rounds", type=int, default=2, help="over the algorithms")
    parser.add_argument("--seconds", type=float, default=4, help="of CPU time for each algorithm in the first round")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/odds.json"))
    options = parser.parse_args()
    commands[options.command](options)


if __name__ == "__main__":
    main()
