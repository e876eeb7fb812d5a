"""Learned policies beside Stable-Baselines3, and the program that learns when to look. Every part resumes.

python -m benchmarks.agents programs            # within two CPU minutes, or --seconds
python -m benchmarks.agents baselines           # for the CPU time that each program took, or for --seconds
python -m benchmarks.agents looking --data DIR  # the seeds share their encodings
python -m benchmarks.agents table               # whatever has been stored
"""

import argparse
import json
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import hydra
import numpy as np

from benchmarks import optima
from benchmarks.learning_runs import Results
from benchmarks.timing import print_table
from tensor_computer.agents.control.environments import FRESH_EPISODES, make
from tensor_computer.agents.control.episodes import mean_and_error
from tensor_computer.agents.control.policy import load_policy
from train_harness.launcher import CONF
from train_harness.run import Run

# The defaults were tuned on these. Pendulum has no threshold of its own, so it is given one.
TARGETS = ("MountainCar-v0", "Pendulum-v1", "LunarLander-v3", "FrozenLake8x8-v1", "Blackjack-v1")
GOALS = {"Pendulum-v1": -200}
EXACT: dict[str, Callable[..., float]] = {"FrozenLake8x8-v1": optima.frozen_lake, "Blackjack-v1": optima.blackjack}
OTHERS = ("Acrobot-v1", "MountainCarContinuous-v0", "Taxi-v4")  # also met while tuning
# Of these, only HalfCheetah has chosen a setting. The first three need `pip install 'gymnasium[mujoco]'`.
UNTRIED = (
    "InvertedPendulum-v5", "Reacher-v5", "HalfCheetah-v5", "MinAtar/Asterix-v1", "MiniGrid-Dynamic-Obstacles-6x6-v0",
)  # fmt: skip
EXPERIMENTS = {
    "CartPole-v1": "cartpole",
    "MiniGrid-Empty-Random-5x5-v0": "gridworld",
    "MiniGrid-DoorKey-5x5-v0": "gridworld",
    "MinAtar/Breakout-v1": "atari",
    "MinAtar/Freeway-v1": "atari",
}
ENVIRONMENTS = (*TARGETS, *OTHERS, *UNTRIED, *EXPERIMENTS)
LEARNERS = ("PPO", "DQN", "SAC")
SECONDS, EPISODES = 110, 100  # a budget is checked between rounds, so this keeps a run within two minutes


def run_job(
    folder: Path, seed: int, overrides: Sequence[str], seconds: float | None = None, **shared: Any
) -> dict[str, Any]:
    """The result of a run with these settings. Its clock is CPU time, so a busy machine takes nothing from it."""
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [*overrides, *(f"~job.{name}" for name in shared)])
    with (
        mock.patch("train_harness.run.time", SimpleNamespace(monotonic=time.process_time)),
        Run(
            folder, seed=seed, device="cpu", seconds=seconds, resume=folder if folder.exists() else None, quiet=True
        ) as run,
    ):
        hydra.utils.instantiate(config.job, _partial_=True, _convert_="all")(run, **shared)
    if run.interrupted:
        raise SystemExit("Interrupted. The same command goes on from here.")
    return dict(json.loads((folder / "result.json").read_bytes()))


def best_possible(name: str) -> float:
    """A MiniGrid environment's mean return along the shortest way, for an agent that sees the whole room."""
    environment, returns = make(name), []
    for seed in FRESH_EPISODES[:EPISODES]:
        environment.reset(seed=seed)
        returns.append(1 - 0.9 * _fewest_steps(environment.unwrapped) / environment.unwrapped.max_steps)
    return float(np.mean(returns))


def _fewest_steps(room: Any) -> int:
    """Breadth first over place, heading, and progress: 1 with the key, and 2 once the door is open."""
    start = (*map(int, room.agent_pos), int(room.agent_dir), 0)
    steps, queue = {start: 0}, deque([start])
    while True:
        x, y, heading, progress = state = queue.popleft()
        if getattr(room.grid.get(x, y), "type", None) == "goal":
            return steps[state]
        dx, dy = ((1, 0), (0, 1), (-1, 0), (0, -1))[heading]
        ahead = getattr(room.grid.get(x + dx, y + dy), "type", None)
        moves = [(x, y, (heading + turn) % 4, progress) for turn in (1, 3)]
        if (ahead, progress) in (("key", 0), ("door", 1)):
            moves.append((x, y, heading, progress + 1))
        elif ahead in (None, "goal", "key") or (ahead, progress) == ("door", 2):
            moves.append((x + dx, y + dy, heading, progress))
        for move in (move for move in moves if move not in steps):
            steps[move] = steps[state] + 1
            queue.append(move)


def _measurements(options: argparse.Namespace) -> Iterator[tuple[str, Callable[[], dict[str, Any]]]]:
    if options.part == "baselines":
        from benchmarks.baselines.sb3 import train_and_score

        programs = Results(options.folder / "programs.json").results
        for seed, name, learner in product(options.seeds, options.only, options.learners):
            if learner != ("DQN" if make(name).action_space.shape else "SAC") and f"{name} program {seed}" in programs:
                seconds = options.seconds or programs[f"{name} program {seed}"]["cpu_seconds"]
                yield f"{name} {learner} {seed}", partial(train_and_score, learner, name, seed, seconds, EPISODES)
    elif options.part == "programs":
        for seed, name in product(options.seeds, options.only):
            yield f"{name} program {seed}", partial(_learn, options.folder, seed, name, options.seconds or SECONDS)
    else:
        for seed in options.seeds:
            yield str(seed), partial(_look, options.folder, seed, options.data)


def _learn(folder: Path, seed: int, name: str, seconds: float) -> dict[str, Any]:
    folder /= f"{name.replace('/', '-')}-{seed}"
    overrides = [f"+experiment={EXPERIMENTS[name]}" if name in EXPERIMENTS else "task=gym", f"task.id={name}"]
    if name in GOALS:
        overrides.append(f"task.goal={GOALS[name]}")
    result = run_job(folder, seed, overrides, seconds)
    return result | ({"exact": EXACT[name](load_policy(folder))} if name in EXACT else {})


def _return_of(run: dict[str, Any]) -> str:
    return f"{run['exact']:.4f}" if "exact" in run else "{:.4g} ± {:.2g}".format(*mean_and_error(run["returns"]))


def _look(folder: Path, seed: int, data: str | None) -> dict[str, Any]:
    """Every seed has the same images, so it begins with what earlier runs have encoded."""
    from tensor_computer.agents.looking.encoder import Encoder

    encoder = Encoder("google/vit-base-patch16-224")
    for earlier in folder.glob("when_to_look-*"):
        encoder.known.update(Run(resume=earlier, quiet=True).restore("encodings") or {})
    overrides = ["+experiment=when_to_look"]
    if data:
        overrides.append(f"data.path='{data}'")
    return run_job(folder / f"when_to_look-{seed}", seed, overrides, encoder=encoder)


def _print_tables(folder: Path) -> None:
    stored = Results(folder / "programs.json").results | Results(folder / "baselines.json").results
    rows = []
    for name, learner in product(ENVIRONMENTS, ("program", *LEARNERS)):
        if runs := [run for key, run in sorted(stored.items()) if key.startswith(f"{name} {learner} ")]:
            columns = [
                [*map(_return_of, runs)],
                [f"{run.get('cpu_seconds', run['seconds']):.0f}" for run in runs],
                [f"{run.get('environment_steps', run.get('steps')) / 1000:,.0f}" for run in runs],
                [str(run["lines"]) for run in runs if learner == "program"],
            ]
            rows.append([name, learner, *map(" / ".join, columns)])
        if runs and learner == "program" and (name in EXACT or (name in EXPERIMENTS and "MiniGrid" in name)):
            rows.append([name, "optimum", f"{EXACT[name]() if name in EXACT else best_possible(name):.4f}", "", "", ""])
    header = ["Environment", "Learner", "Return", "CPU s", "Thousand steps", "Lines"]
    print_table("Exact, or the mean and its standard error on fresh episodes, by seed", header, rows)
    rows = []
    for seed, run in Results(folder / "looking.json").results.items():
        ways = run, run["every_kth"], run["threshold_same_calls"], run["threshold"]
        cells = [f"{way['accuracy']:.2%} at {way['call_reduction']:.1f}×" for way in ways]
        rows.append([seed, f"{run['accuracy_always']:.2%}", *cells, f"{run['cpu_seconds']:.0f}"])
    header = [
        "Seed",
        "Every frame",
        "Program",
        "Every k-th",
        "Threshold, as often",
        "Threshold, for reward",
        "CPU s of search",
    ]
    print_table("When to look: accuracy, and how many times fewer calls", header, rows)


def main() -> None:
    """Measure what is not yet stored of one part, or print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("programs", "baselines", "looking", "table"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", choices=ENVIRONMENTS, default=ENVIRONMENTS, metavar="ENVIRONMENT")
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--seconds", type=float, help="of CPU time for each run")
    parser.add_argument("--data", help="MNIST's folder")
    parser.add_argument("--folder", type=Path, default=Path("outputs/benchmarks/agents"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.part == "table":
        _print_tables(options.folder)
        return
    results = Results(options.folder / f"{options.part}.json")
    for name, measure in _measurements(options):
        results.get(name, measure)


if __name__ == "__main__":
    main()
