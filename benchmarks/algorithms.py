"""The classical algorithms, learned over seeds and then checked: `python -m benchmarks.algorithms`.

Each run is an experiment as `train.py` would set it up, all stages included. Results are stored as they come, so the
study goes on where it stopped.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.growth import BOUNDS, keeps_to, steps_over_bound
from benchmarks.learning_runs import Results, learn_within
from benchmarks.timing import print_table
from tensor_computer.learn.suite import Suite
from tensor_computer.tasks.specified import TASKS

SUITE = (
    *("add", "multiply", "max", "abs", "sum_array"),
    *("find_max", "linear_search", "bubble_sort", "binary_search", "gcd"),
)
FURTHER = (
    *("multiply_without_mul", "is_prime", "mod_exp", "insertion_sort", "selection_sort"),
    *("merge_sort", "quicksort", "stack", "queue", "linked_list"),
)
LENGTHS, CASES = (64, 128, 256), 100


def measure(name: str, seed: int, limit: float, settings: list[str]) -> dict[str, Any]:
    """One run, and what its program does on inputs that it never saw."""
    learned, seconds = learn_within([f"+experiment={name}", f"seed={seed}", *settings], limit)
    task, random = TASKS[name], np.random.default_rng([seed, *LENGTHS])
    kept = ("solved", "found_by", "held_out", "instructions", "exceptions", "sort", "pseudocode")
    result = {key: value for key, value in learned.as_json().items() if key in kept}
    result |= {"seconds": seconds, "stages": {stage.task: stage.seconds for stage in learned.stages}}
    if learned.solved and task.signature.arrays:
        examiners = (Suite(task.of_length(random, n, CASES), task.step_budget) for n in LENGTHS)
        result["accuracies"] = [examiner.accuracy(learned.program) for examiner in examiners]
    if learned.solved and name in BOUNDS:
        result["ratios"] = steps_over_bound(learned.program, BOUNDS[name])
    return result


def success_row(name: str, runs: list[dict[str, Any]]) -> list[object]:
    """A run counts if it passed every held-out case, with no help besides inputs and outputs."""
    solved = [run for run in runs if run["solved"] and not run["exceptions"]]
    seconds, lengths = [run["seconds"] for run in runs], [run["instructions"] for run in solved]
    long = sum(min(run["accuracies"]) == 1 for run in solved) if TASKS[name].signature.arrays else ""
    return [name, f"{len(solved)} of {len(runs)}", long, median(seconds), max(seconds), median(lengths or [0])]


def growth_row(name: str, runs: list[dict[str, Any]]) -> list[object]:
    """The medians over the solved runs."""
    ratios = [run["ratios"] for run in runs if run["solved"]]
    shown = Counter(run["sort"] or "none of the five" for run in runs if run["solved"] and TASKS[name].sort)
    medians = ", ".join(f"{median(column):.1f}" for column in zip(*ratios, strict=True))
    sorts = ", ".join(f"{sort} ({count})" for sort, count in shown.items())
    return [name, BOUNDS[name].name, medians, f"{sum(map(keeps_to, ratios))} of {len(ratios)}", sorts]


def main() -> None:
    """Seeds go round the tasks, so that a study cut short has covered them all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help="for every run, such as learn=search_only")
    parser.add_argument("--tasks", nargs="+", choices=SUITE + FURTHER, default=SUITE + FURTHER, metavar="TASK")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--limit", type=float, default=900, help="CPU seconds for each run")
    parser.add_argument("--results", type=Path, default=Path("outputs/algorithms.json"))
    options = parser.parse_args()
    results, runs = Results(options.results), {name: list[dict[str, Any]]() for name in options.tasks}
    learn_within(["+experiment=order", *options.settings], options.limit)  # imports, and loads the kernels
    for seed in range(options.first, options.first + options.seeds):
        for name in options.tasks:
            key = " ".join([name, f"seed={seed}", f"limit={options.limit:g}", *options.settings])
            runs[name].append(results.get(key, partial(measure, name, seed, options.limit, options.settings)))
    header = ("Task", "Solved", "Right at 64, 128, 256", "Median CPU s", "Longest", "Instructions")
    print_table("Success", header, [success_row(*each) for each in runs.items()])
    columns = ("Task", "Bound", "Steps / bound, at three sizes", "Within it", "Memory trace")
    print_table("Growth", columns, [growth_row(*each) for each in runs.items() if each[0] in BOUNDS])


if __name__ == "__main__":
    main()
