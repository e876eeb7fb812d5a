"""What PPO, the rewards, the refiners, the plateau detector and imitation each achieve, and the paper's whole recipe.

python -m benchmarks.strategy [ppo rewards descent imitation paper] [--seeds 10]

Times and limits are CPU seconds. Results are stored as they come, so a study that is stopped goes on where it was.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.learning_runs import Results, learn_within
from benchmarks.timing import print_table
from tensor_computer.learn.learner import Learner
from tensor_computer.learn.limits import Limits
from tensor_computer.learn.paper.beam import Beam
from tensor_computer.learn.paper.rewards.shaping import Shaping
from tensor_computer.learn.problem import Problem
from tensor_computer.learn.stage import Stage
from tensor_computer.learn.state import StageState
from tensor_computer.statements.editing import neighbours
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.tasks.classical import bubble_sort
from train_harness.run import Run

SPARSE = dict.fromkeys(("closeness", "partial", "efficiency", "safety", "endless"), 0.0)
POLICIES = {
    "PPO": [],
    "PPO, rewarded only for right cases": [f"rl.rewards.{name}=0" for name in SPARSE],
    "An untrained policy": ["rl.optimizer.lr=0"],
}
DESCENTS = {
    "Gradients": [],
    "and the opcode sweep": ["refiner=sweep"],
    "and beam search": ["refiner=beam"],
    "and noise on plateaus": ["gradients/plateau=noise"],
    "and cooling on plateaus": ["gradients/plateau=cooling"],
}
GUIDED = {"Gradients": [], "and the auxiliary loss": ["gradients.auxiliary=0.3"]}  # which only a loop can use
REWARDS = {
    "Right cases only": Shaping(**SPARSE),  # type: ignore[arg-type]
    **{f"Shaped, with `{name}`": Shaping(name) for name in ("norm", "relative_error", "inversions", "edit_distance")},
    "Shaped, with `norm` and checkpoints": Shaping(auxiliary=0.3),
}
CLONED = ("gcd", "binary_search", "bubble_sort", "insertion_sort", "selection_sort", "quicksort", "merge_sort")
SORT = """def sort(v):
    for i in range(0, len(v)):
        for j in range(1, len(v)):
            x = v[j - 1]
            y = v[j]
            if y < x:
                v[j] = x
                v[j - 1] = y
"""
DAMAGE, DAMAGED_SORTS = 3, 4  # changes to the sort; damaged sorts for each seed
POLICY_SECONDS, DESCENT_SECONDS, CLONING_SECONDS, PAPER_SECONDS = 4, 2, 60, 90


def learned(settings: Sequence[str], limit: float) -> dict[str, Any]:
    """One run."""
    result, seconds = learn_within(settings, limit)
    episodes = sum(phase.get("episodes", 0) for stage in result.stages for phase in stage.phases)
    kept = {key: value for key, value in result.as_json().items() if key in ("solved", "instructions", "stages")}
    return kept | {"seconds": seconds, "episodes": episodes}


def mended(shaping: Shaping, seed: int) -> dict[str, Any]:
    """Beam search from a sort that random changes have broken."""
    random = np.random.default_rng(seed)
    problem = Problem(bubble_sort, Limits(), (), "length", random)
    row = right = read_sketch(SORT, problem.vocabulary).row
    while problem.sample.passes(problem.routine(row).program):
        row = right
        for _ in range(DAMAGE):
            row = random.choice(np.array([*neighbours(problem.vocabulary, row)]))
    started = time.process_time()
    run = Run(quiet=True)
    state = StageState(run, 0, problem, partial(Learner(None).stage, run), row)
    Stage(state, [Beam(rewards=shaping)], None).learn()
    return {"solved": problem.solved, "seconds": time.process_time() - started}


class Study:
    """Each public method prints one table."""

    def __init__(self, results: Results, seeds: int) -> None:
        self.results, self.seeds = results, seeds

    def ppo(self) -> None:
        """PPO alone, against sparse rewards and against not learning."""
        runs = self._grid(POLICIES, ("add", "max", "abs"), ["learn=rl_only"], POLICY_SECONDS)
        rows = [[name, task, *_summary(each, "episodes", "seconds")] for (name, task), each in runs.items()]
        print_table("PPO", ["Policy", "Task", "Solved", "Episodes", "Seconds"], rows)

    def rewards(self) -> None:
        """How often each reward leads beam search back to a sort."""
        seeds = range(DAMAGED_SORTS * self.seeds)
        runs = {
            name: [self.results.get(f"{name} {seed}", partial(mended, shaping, seed)) for seed in seeds]
            for name, shaping in REWARDS.items()
        }
        print_table("Rewards", ["Reward", "Mended", "Seconds"], [[n, *_summary(r, "seconds")] for n, r in runs.items()])

    def descent(self) -> None:
        """What each addition does for gradients, with the chains off."""
        runs = self._grid(DESCENTS, ["abs"], ["learn.search=null"], DESCENT_SECONDS)
        runs |= self._grid(GUIDED, ["sum_array"], ["learn.search=null"], DESCENT_SECONDS)
        rows = [[name, task, *_summary(each, "seconds")] for (name, task), each in runs.items()]
        print_table("Descent", ["Method", "Task", "Solved", "Seconds"], rows)

    def imitation(self) -> None:
        """Cloning alone, with no curriculum and no fine-tuning."""
        settings = ["imitation=c", "learn=search_only", "learn.search=null", "learn.limits.scratch=4096"]
        runs = self._grid({"": []}, CLONED, settings, CLONING_SECONDS)
        rows = [[task, *_summary(each, "instructions", "seconds")] for (_, task), each in runs.items()]
        print_table("Imitation", ["Task", "Solved", "Instructions", "Seconds"], rows)

    def paper(self) -> None:
        """Each phase of each stage that the paper's recipe reaches."""
        ((*runs,),) = self._grid({"": []}, ["bubble_sort"], ["+experiment=bubble_sort_paper"], PAPER_SECONDS).values()
        rows = [
            [seed, stage["task"], stage["found_by"] or "unsolved", stage["best_accuracy"], *_work(stage["phases"])]
            for seed, run in enumerate(runs)
            for stage in run["stages"]
        ]
        print_table("The paper's recipe", ["Seed", "Stage", "Found by", "Accuracy", "Gradient steps", "Episodes"], rows)

    def _grid(
        self, variants: Mapping[str, list[str]], tasks: Sequence[str], shared: list[str], limit: float
    ) -> dict[tuple[str, str], list[dict[str, Any]]]:
        shared = ["task=builtin", *shared]
        learn_within([*shared, "task.name=add"], POLICY_SECONDS)  # loads the kernels

        def run(*settings: str) -> dict[str, Any]:
            return self.results.get(" ".join(settings), partial(learned, settings, limit))

        return {
            (name, task): [run(*shared, f"task.name={task}", *own, f"seed={seed}") for seed in range(self.seeds)]
            for name, own in variants.items()
            for task in tasks
        }


def _summary(runs: list[dict[str, Any]], *figures: str) -> list[object]:
    """How many were solved, and the medians over those."""
    solved = [run for run in runs if run["solved"]]
    medians = [statistics.median(run[figure] for run in solved) if solved else "" for figure in figures]
    return [f"{len(solved)}/{len(runs)}", *medians]


def _work(phases: list[dict[str, Any]]) -> tuple[int, int]:
    steps = sum(phase.get("steps", 0) for phase in phases if phase["phase"] != "rl")
    return steps, sum(phase.get("episodes", 0) for phase in phases)


def main() -> None:
    """Print the chosen tables."""
    parts: dict[str, Callable[[Study], None]] = {name: part for name, part in vars(Study).items() if name[0] != "_"}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[[], *parts], metavar="PART")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--results", type=Path, default=Path("outputs/strategy.json"))
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](Study(Results(options.results), options.seeds))


if __name__ == "__main__":
    main()
