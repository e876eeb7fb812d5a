"""Twenty small tasks from 200 examples each, beside the untuned search and DEAP: `python -m benchmarks.synthesis`.

`default` is a whole run of the learner, which must also be right on fresh inputs. The other three are timed to the
first program that passes every example that is not held out; one that finds none is charged only the limit. All times
are CPU time, summed over threads.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path
from random import Random
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.baselines import deap_search, plain_search
from benchmarks.learning_runs import Results, learn_within
from benchmarks.small_tasks import TASKS, examples
from benchmarks.timing import print_table
from tensor_computer.learn.examiner import Examiner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.refinement import Refinement
from tensor_computer.learn.search.population import Search
from tensor_computer.statements.vocabulary import NO_ROW
from tensor_computer.tasks.examples import ExamplesTask

EXAMPLES, FRESH_EXAMPLES = 200, 1000
DEFAULT_CPU_SECONDS = 120  # the default budget, on two cores


def our_search(problem: Problem, seed: int, seconds: float) -> bool:
    """Chains and enumeration, with their default settings."""
    deadline = time.process_time() + seconds
    refinement = Refinement(problem, Search(), [NO_ROW], (), np.random.default_rng(seed))
    while not problem.solutions and time.process_time() < deadline:
        refinement.advance()
    return bool(problem.solutions)


SEARCHES = {"search": our_search, "untuned": plain_search.solve, "deap": deap_search.solve}


def measure(contender: str, name: str, seed: int, limit: float) -> dict[str, Any]:
    """One run."""
    random = Random(seed)
    records = examples(name, random, EXAMPLES)
    if contender in SEARCHES:
        problem = Problem(
            ExamplesTask.from_rows(records, seed=seed), Limits(), (), "length", np.random.default_rng(seed)
        )
        started = time.process_time()
        solved = SEARCHES[contender](problem, seed, limit)
        return {"solved": solved, "seconds": min(limit, time.process_time() - started)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.jsonl")
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        learned, seconds = learn_within(["task=examples", f"task.path={path}", f"seed={seed}"], limit)
    fresh = ExamplesTask.from_rows(examples(name, random, FRESH_EXAMPLES))
    accuracy = Examiner([*fresh.known, *fresh.held], fresh.step_budget).accuracy(learned.program)
    found = {"held_out": learned.held_out, "fresh_accuracy": accuracy, "program": learned.routine.pseudocode}
    return {"solved": learned.solved and accuracy == 1, "seconds": seconds, **found}


def warm_up(contender: str) -> None:
    """Compile or load every kernel that a timed run could use."""
    for name in ("taxi_fare", "count_odd_digits", "longest_run", "shift_in") * (contender != "deap"):
        measure(contender, name, seed=2**20, limit=2)


def main() -> None:
    """Run what is not yet stored, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for each search")
    parser.add_argument("--only", nargs="+", choices=["default", *SEARCHES], default=["default", *SEARCHES])
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/synthesis.json"))
    options = parser.parse_args()
    results, runs = Results(options.results), dict[str, dict[str, list[dict[str, Any]]]]()
    for contender in options.only:
        warm_up(contender)
        limit = DEFAULT_CPU_SECONDS if contender == "default" else options.limit
        runs[contender] = {
            name: [
                results.get(
                    f"{contender}, {name}, seed {seed}, {limit:g} s", partial(measure, contender, name, seed, limit)
                )
                for seed in range(options.seeds)
            ]
            for name in TASKS
        }
    rows = [[name, *(_summary(by_task[name]) for by_task in runs.values())] for name in TASKS]
    overall = [_summary([run for each in by_task.values() for run in each]) for by_task in runs.values()]
    print_table("CPU seconds, in geometric mean, and runs solved", ["Task", *runs], [*rows, ["All", *overall]])


def _summary(runs: list[dict[str, Any]]) -> str:
    return f"{geometric_mean(run['seconds'] for run in runs):.3g} ({sum(run['solved'] for run in runs)}/{len(runs)})"


if __name__ == "__main__":
    main()
