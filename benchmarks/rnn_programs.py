"""Programs from trained networks, beside what the learner finds from the same networks' outputs alone.

    python -m benchmarks.rnn_programs mips --part aside             # the third that was set aside
    python -m benchmarks.rnn_programs mips --part all --queries 10  # and the learner, with 10 s for each task
    python -m benchmarks.rnn_programs hidden --queries 10           # tasks whose state hardly shows in their outputs

A program counts if it is right on the task's test rows and long rows. A run goes on where it stopped.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.automata import Grammar, random_grammar
from benchmarks.learning_runs import Results
from benchmarks.suites import tasks_of
from benchmarks.timing import print_table
from extraction.experiments import mips
from tensor_computer.language.machine import run_rows
from tensor_computer.learn.api import learn
from tensor_computer.tasks.examples import ExamplesTask
from train_harness.run import Run

CAUSAL = 0.95
SIZES = {"train": (1000, 20), "test": (300, 20), "long": (20, 200)}  # rows, and their length
Step = Callable[[Any, int], tuple[Any, int]]


def hidden_tasks() -> list[dict[str, Any]]:
    """Random automata, and counters behind a mode or a test."""

    def automaton(grammar: Grammar, state: int, x: int) -> tuple[int, int]:
        return grammar.successors[state][x], int(grammar.successors[state][x] in grammar.accepting)

    def signed(state: tuple[int, int], x: int) -> tuple[tuple[int, int], int]:
        sign, total = (-state[0] if x == 0 else state[0]), state[1] + state[0] * (x == 1)
        return (sign, total), total % 4

    def ahead(lead: int, x: int) -> tuple[int, int]:
        return (lead := lead + (2, -1, -1, 0)[x]), int(lead > 0)

    steps: dict[str, tuple[Step, Any, int]] = {
        f"Automaton_{states}_{seed}": (partial(automaton, random_grammar(states, seed)), 0, 2)
        for states in (5, 10, 20)
        for seed in (100, 101)
    }
    steps |= {"Signed_Count_Mod_4": (signed, (1, 0), 3), "Weighted_Lead": (ahead, 0, 4)}
    return [_task(name, *each) for name, each in steps.items()]


def _task(name: str, step: Step, start: Any, symbols: int) -> dict[str, Any]:
    draw = random.Random(name)

    def row(length: int) -> dict[str, Any]:
        inputs, state, results = draw.choices(range(symbols), k=length), start, []
        for x in inputs:
            state, result = step(state, x)
            results.append(result)
        return {"args": [inputs], "result": results}

    return {"name": name} | {part: [row(length) for _ in range(count)] for part, (count, length) in SIZES.items()}


def extracted(task: mips.Task) -> dict[str, Any]:
    """What `+experiment=mips` records, and the CPU seconds of the extraction."""
    mips.train(task.train, 0)
    started = time.process_time()
    return asdict(mips.measure(task, Run(quiet=True))[0]) | {"seconds": time.process_time() - started}


@torch.no_grad()
def queried(task: mips.Task, seconds: float) -> dict[str, Any]:
    """The learner on the network's answers to the training rows' inputs."""
    network = mips.train(task.train, 0)
    inputs, targets = network.encoded(task.train)
    outputs = network.model(inputs)[0]
    answers = outputs.round().long() if targets.is_floating_point() else outputs.argmax(2, keepdim=True)
    pairs = zip(task.train.inputs.permute(1, 2, 0).tolist(), answers.permute(1, 2, 0).tolist(), strict=True)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rows.jsonl")
        path.write_text("".join(json.dumps({"args": lists, "results": answer}) + "\n" for lists, answer in pairs))
        started = time.process_time()
        learned = learn(ExamplesTask.from_file(path), seconds=seconds)
    seconds = time.process_time() - started
    outcomes = (run_rows(learned.program, rows.inputs.permute(1, 2, 0).tolist(), 10**7) for rows in task.tests)
    right = all(
        [outcome.results for outcome in found] == [*map(tuple, rows.results.permute(1, 2, 0).tolist())]
        for found, rows in zip(outcomes, task.tests, strict=True)
    )
    return {"right": right, "seconds": seconds}


def main() -> None:
    """Run what is not yet stored, and print the counts."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["mips", "hidden"])
    parser.add_argument("--part", choices=["development", "aside", "all"], default="development")
    parser.add_argument("--queries", type=float, metavar="SECONDS", help="also run the learner, for at most this long")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/rnn_programs.json"))
    options = parser.parse_args()
    tasks = [*map(mips.task_of, tasks_of("mips", options.part) if options.suite == "mips" else hidden_tasks())]
    results = Results(options.results)
    runs = [mips.Result(**results.get(task.name, partial(extracted, task))) for task in tasks]
    print(f"\n{mips.summary(runs)}\n\nWrong: {', '.join(run.name for run in runs if not run.right)}")
    scores = [(*score, run.name) for run in runs if run.right for score in run.causal]
    agreement, control = np.average([each[:2] for each in scores], 0, [each[2] for each in scores])
    print(f"Interventions on {len(scores)} variables: {agreement:.1%}; random pushes: {control:.1%}.")
    print("Below 95%:", ", ".join(f"{name} {share:.1%}" for share, *_, name in scores if share < CAUSAL))
    if options.queries:
        alone = [results.get(f"{t.name}, {options.queries:g} s", partial(queried, t, options.queries)) for t in tasks]
        rows = [[a.name, a.right, b["right"]] for a, b in zip(runs, alone, strict=True) if a.right != b["right"]]
        rows.append(["All", sum(run.right for run in runs), sum(run["right"] for run in alone)])
        print_table("Where they differ", ["Task", "With hidden states", "From outputs alone"], rows)


if __name__ == "__main__":
    main()
