"""The learner on the public suites in ../shared/suites, with default settings: one run a task.

    python -m benchmarks.suites psb1 sygus_strings            # the two thirds that it was developed on
    python -m benchmarks.suites --part aside --command        # the other third, as whole commands
    python -m benchmarks.suites sygus_strings --cvc5

A task counts if `program.py` is right on all its rows. Results are stored, so a run goes on where it stopped.
"""

import argparse
import gzip
import json
import random
import runpy
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from benchmarks.learning_runs import Results
from benchmarks.timing import print_table
from tensor_computer.learn.api import learn
from tensor_computer.tasks.examples import ExamplesTask

Record: TypeAlias = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
SUITES = ROOT.parent / "shared" / "suites"
SECONDS = {
    "psb1": 60, "dreamcoder_lists": 30, "lambdabeam_synthetic": 30, "sygus_strings": 30, "oeis": 20, "mips": 30,
    "formulas": 60,
}  # fmt: skip
SPLIT_SEED = 21  # fixed before the search was written


def tasks_of(suite: str, part: str) -> list[Record]:
    """A suite's tasks: the third that is set `aside`, the rest (`development`), or `all`."""
    if not (path := SUITES / f"{suite}.jsonl.gz").exists():
        raise SystemExit(f"{path} is missing. The suites are not part of the repository.")
    tasks = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    names = sorted(task["name"] for task in tasks)
    aside = set(random.Random(SPLIT_SEED).sample(names, len(names) // 3))
    return [task for task in tasks if part == "all" or (task["name"] in aside) == (part == "aside")]


def measure(task: Record, seconds: float, *, as_command: bool) -> Record:
    """Learn from the training rows, and run the Python that comes out on all the rows."""
    with tempfile.TemporaryDirectory() as scratch:
        rows, folder = Path(scratch, "task.jsonl"), Path(scratch, "run")
        rows.write_text("".join(json.dumps(row) + "\n" for row in task["train"]))
        started = time.perf_counter()
        if as_command:
            settings = [f"task.path={rows}", f"task.bits={task.get('bits', 'null')}", f"budget.seconds={seconds}"]
            command = [sys.executable, str(ROOT / "train.py"), "task=examples", *settings, f"hydra.run.dir={folder}"]
            subprocess.run(command, capture_output=True, check=False)
        else:
            learn(ExamplesTask.from_file(rows, bits=task.get("bits")), seconds=seconds, folder=folder)
        elapsed = time.perf_counter() - started
        result = json.loads((folder / "result.json").read_bytes())
        function = runpy.run_path(str(folder / "program.py"))[result["function"]]
        return {
            "right": all(_passes(function, row) for row in [*task["train"], *task["test"]]),
            "verdict": result["verdict"],
            "seconds": elapsed - result["compile_seconds"],
            "has_test_rows": bool(task["test"]),
            "program": (folder / "program.py").read_text(),
        }


def _passes(function: Any, row: Record) -> bool:
    try:
        found = function(*deepcopy(row["args"]))
    except (ArithmeticError, LookupError, ValueError, TypeError):
        return False
    return bool(found == (tuple(row["results"]) if "results" in row else row["result"]))


def _cvc5(task: Record, seconds: float) -> Record:
    """Its best run. On text it has one with each grammar, and the test rows choose between them, in its favour."""
    runs = []
    for module, *grammar in [["words"]] if "bits" in task else [["strings", "straight"], ["strings", "branching"]]:
        command = [sys.executable, "-m", f"benchmarks.baselines.sygus_{module}", str(seconds), *grammar]
        done = subprocess.run(command, input=json.dumps(task), capture_output=True, text=True, cwd=ROOT, check=False)
        if done.returncode == -signal.SIGPROF:
            continue
        done.check_returncode()
        if (run := json.loads(done.stdout))["right"]:
            runs.append(run)
            seconds = run["seconds"]
    return min(runs, key=lambda run: run["seconds"], default={"right": False, "seconds": seconds})


def _summary(suite: str, runs: list[Record]) -> tuple[object, ...]:
    right = [run for run in runs if run["right"]]
    solved = [run for run in runs if run["verdict"] == "solved" and run["has_test_rows"]]
    tested = [run for run in runs if run["has_test_rows"]]
    return (
        suite,
        f"{len(right)} of {len(runs)}",
        f"{sum(run['right'] for run in tested)} of {len(tested)}",
        f"{sum(not run['right'] for run in solved)} of {len(solved)}",
        statistics.median(run["seconds"] for run in right) if right else "",
    )


def _compare(runs: list[Record], peers: list[Record]) -> None:
    both = [
        (ours["seconds"], peer["seconds"])
        for ours, peer in zip(runs, peers, strict=True)
        if ours["right"] and peer["right"]
    ]
    print(f"cvc5 is right on {sum(peer['right'] for peer in peers)} of {len(peers)}.")
    if both:
        ours, theirs = (statistics.geometric_mean(seconds) for seconds in zip(*both, strict=True))
        print(f"On the {len(both)} that both solve, in geometric mean: {ours:.3f} s, and {theirs:.3f} s for cvc5.")


def _plot(runs: dict[str, list[Record]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for suite, each in runs.items():
        times = sorted(run["seconds"] for run in each if run["right"])
        axes.step(times, [100 * (at + 1) / len(each) for at in range(len(times))], where="post", label=suite)
    axes.set(xscale="log", xlabel="Seconds", ylabel="Tasks right on all rows, %", ylim=(0, 100))
    axes.legend()
    figure.savefig(path)


def main() -> None:
    """Run what is not yet stored, print a table, and plot tasks solved against time."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", default=list(SECONDS), metavar="SUITE", help=", ".join(SECONDS))
    parser.add_argument("--part", choices=["development", "aside", "all"], default="development")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th task")
    parser.add_argument("--limit", type=float, help="seconds for each task, in place of the suite's")
    parser.add_argument("--cvc5", action="store_true", help="run cvc5 beside each task on text or on words")
    parser.add_argument("--command", action="store_true", help="time whole commands, and not calls from Python")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/suites.json"))
    options = parser.parse_args()
    results, runs = Results(options.results), dict[str, list[Record]]()
    for suite in options.suites:
        seconds, tasks = options.limit or SECONDS[suite], tasks_of(suite, options.part)[:: options.every]
        setting = f"{seconds:g} s, {'command' if options.command else 'Python'}"
        runs[suite] = [
            results.get(
                f"{suite}/{task['name']}, {setting}", partial(measure, task, seconds, as_command=options.command)
            )
            for task in tasks
        ]
        if options.cvc5:
            peers = [
                results.get(f"{suite}/{task['name']}, {seconds:g} s, cvc5", partial(_cvc5, task, seconds))
                for task in tasks
            ]
            _compare(runs[suite], peers)
    header = ("Suite", "Right", "Of those with test rows", "Called solved, but wrong", "Median seconds, if right")
    print_table(f"Part: {options.part}", header, [_summary(suite, each) for suite, each in runs.items()])
    _plot(runs, options.results.with_suffix(".png"))


if __name__ == "__main__":
    main()
