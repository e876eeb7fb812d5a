"""What each strategy of the search over trees adds: `python -m benchmarks.ablation [--every 4]`.

Each task of the public suites is searched once in full. It is then searched again without each strategy that had a
part in its program. Limits are in work, so the counts do not depend on the machine's load. A run resumes.
"""

import argparse
import statistics
from collections import defaultdict
from functools import partial
from pathlib import Path
from unittest import mock

from benchmarks.learning_runs import Results
from benchmarks.odds import search
from benchmarks.suites import SECONDS, Record, tasks_of
from benchmarks.timing import print_table
from tensor_computer.learn.odds.model import shipped_model
from tensor_computer.learn.trees.solver import STRATEGIES
from tensor_computer.learn.wake_sleep.waking import wake
from tensor_computer.tasks.examples import ExamplesTask


def in_full(task: Record, limit: float) -> Record:
    """The search with every strategy, and those whose trees went into its program."""
    run, used = search(task, shipped_model(), limit), set()
    if run["right"]:
        dataset = ExamplesTask.from_rows(task["train"], bits=task.get("bits")).dataset
        _, tallies = wake(dataset, shipped_model(), run["work"], 0, lambda: False)
        used = {tally.strategy for tally in tallies if tally.succeeded}
    return run | {"used": sorted(used & STRATEGIES.keys())}


def without(strategies: list[str], task: Record, limit: float) -> Record:
    """The search with these left out."""
    kept = {name: strategy for name, strategy in STRATEGIES.items() if name not in strategies}
    with mock.patch.dict(STRATEGIES, kept, clear=True):
        return search(task, shipped_model(), limit)


def main() -> None:
    """Run what is not yet stored, and print a row for each strategy, and one for all of them together."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=4, help="take only every n-th task")
    parser.add_argument("--work", type=float, default=1e8, help="for each search; 1e8 is about a second of one core")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/ablation.json"))
    options = parser.parse_args()
    results, limit = Results(options.results), options.work
    tasks = [(suite, task) for suite in SECONDS for task in tasks_of(suite, "all")[:: options.every]]
    lost, ratios, solved = defaultdict[str, list[str]](list), defaultdict[str, list[float]](list), 0
    for suite, task in tasks:
        key = f"{suite}/{task['name']}, {limit:g}"
        full = results.get(key, partial(in_full, task, limit))
        solved += full["right"]
        omissions = {name: [name] for name in full["used"]} | ({"all": [*STRATEGIES]} if full["right"] else {})
        for name, strategies in omissions.items():
            run = results.get(f"{key}, without {name}", partial(without, strategies, task, limit))
            if run["right"]:
                ratios[name].append(run["work"] / full["work"])
            else:
                lost[name].append(suite)
    rows = [
        (
            name,
            len(lost[name]) + len(ratios[name]),
            len(lost[name]),
            len(set(lost[name])),
            statistics.geometric_mean(ratios[name]) if ratios[name] else "",
        )
        for name in sorted(["all", *STRATEGIES], key=lambda name: -len(lost[name]))
    ]
    header = ("Without", "Tasks that used it", "Lost", "From suites", "Times the work, on the rest")
    print_table(f"With every strategy, {solved} of {len(tasks)} are solved", header, rows)


if __name__ == "__main__":
    main()
