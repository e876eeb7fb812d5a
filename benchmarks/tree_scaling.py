"""How the search over trees would scale to more cores than this machine has, by simulation.

    python -m benchmarks.tree_scaling psb1 x-word-lines super-anagrams --cores 2 4 16 64

The workers are the real ones, but take their turns in this process. Their answers are read after fixed amounts of the
search's own work, so that work, until a tree fits, stands for the time. It leaves out waiting for a slow worker.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.learning_runs import Results
from benchmarks.suites import Record, tasks_of
from benchmarks.timing import print_table
from tensor_computer.learn.pipeline import SECOND
from tensor_computer.learn.trees.search import PLANS
from tensor_computer.learn.trees.workers import NewActor, ParallelSearch
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.actors import Actor, Make


class SimulatedActor(Actor):
    """Works out each answer when it is read."""

    def __init__(self, make: Make) -> None:
        self._answer, self._message = make(), None

    def send(self, message: Any) -> None:
        """Keep the message."""
        self._message = message

    def receive(self) -> Any:
        """Answer it."""
        return self._answer(self._message)

    def close(self) -> None:
        """It holds nothing."""


def measure(task: Record, cores: int, limit: float) -> Record:
    """The simulated seconds until a tree fits the rows that are learned from."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "task.jsonl")).write_text("".join(json.dumps(row) + "\n" for row in task["train"]))
        dataset = ExamplesTask.from_file(path, bits=task.get("bits")).dataset
    actors: list[NewActor] = [SimulatedActor] * (cores - len(PLANS))
    search = ParallelSearch(lambda: actors, dataset.schema, dataset.known)
    while (seconds := search.work / len(PLANS) / SECOND) < limit and search.candidates()[0].wrong:
        search.advance()
    return {"seconds": seconds, "fits": not search.candidates()[0].wrong}


def main() -> None:
    """Run what is not yet stored, and print a table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite")
    parser.add_argument("names", nargs="+", help="of the suite's tasks")
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 4, 16, 64])
    parser.add_argument("--limit", type=float, default=30.0, help="simulated seconds")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/tree_scaling.json"))
    options = parser.parse_args()
    results, tasks, rows = Results(options.results), {task["name"]: task for task in tasks_of(options.suite, "all")}, []
    for name in options.names:
        runs = [
            results.get(
                f"{name}, {cores} cores, {options.limit:g} s", partial(measure, tasks[name], cores, options.limit)
            )
            for cores in options.cores
        ]
        rows.append([name, *(run["seconds"] if run["fits"] else "none" for run in runs)])
    print_table("Simulated seconds until a tree fits", ["Task", *(f"{cores} cores" for cores in options.cores)], rows)


if __name__ == "__main__":
    main()
