"""What one descent learns with search off, over seeds. Any further arguments are settings, as for train.py.

python -m benchmarks.gradients add,max 10 gradients=thorough gradients/relaxation=softmax
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from benchmarks.timing import print_table
from tensor_computer.learn.gradient.descent import Gradients
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.suite import Suite
from tensor_computer.statements.vocabulary import Row
from tensor_computer.tasks.catalogue import named
from tensor_computer.tasks.task import Task
from train_harness.loop import completed
from train_harness.run import Run


class Trial(NamedTuple):
    """One seed. It is solved if its program passes every held-out case."""

    solved: bool
    steps: int
    seconds: float


def trial(gradients: Gradients, task: Task, seed: int) -> Trial:
    """Descend once, and time it on the processor's clock."""
    random = np.random.default_rng(seed)
    problem = Problem(task, Limits(), [], "length", random)

    def judge(rows: list[Row]) -> tuple[float, bool]:
        problem.consider(rows)
        return problem.accuracy, problem.solved

    start = time.process_time()
    descent = completed(
        gradients.descend(
            Run(quiet=True), task.name, problem.vocabulary, problem.training, mask=problem.mask, seed=seed, judge=judge
        )
    )
    seconds = time.process_time() - start
    solved = problem.solved and Suite(task.held_out(random), task.step_budget).accuracy(problem.best.program) == 1
    return Trial(solved, sum(phase["steps"] for phase in descent.phases), seconds)


def main() -> None:
    """Print a row for each task."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=lambda names: names.split(","))
    parser.add_argument("seeds", type=int)
    parser.add_argument("settings", nargs="*")
    options = parser.parse_args()
    with initialize_config_dir(str(Path(__file__).parents[1] / "conf"), version_base="1.3"):
        gradients = instantiate(compose("train", ["task=builtin", *options.settings]).gradients)
    rows = []
    for task in map(named, options.tasks):
        solved, steps, seconds = zip(*(trial(gradients, task, seed) for seed in range(options.seeds)), strict=True)
        rows.append([task.name, f"{sum(solved)}/{options.seeds}", *map(statistics.median, (steps, seconds))])
    print_table(" ".join(options.settings) or "Defaults", ["Task", "Solved", "Median steps", "Median seconds"], rows)


if __name__ == "__main__":
    main()
