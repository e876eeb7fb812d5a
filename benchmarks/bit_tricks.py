"""The 25 Hacker's Delight problems, against cvc5's SyGuS solver: `python -m benchmarks.bit_tricks [--limit 300]`.

Both sides are warm, and are timed and limited by CPU time over all threads. Ours includes shrinking and the proof.
"""

import argparse
import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.learning_runs import Results, learn_within
from benchmarks.timing import print_table
from tensor_computer.isa.opcodes import Op
from tensor_computer.tasks.bit_tricks import BIT_TRICKS


def ours(name: str, seed: int, limit: float) -> dict[str, Any]:
    """One experiment. It is solved only if it is proved, within the limit. Copies are not operations."""
    learned, seconds = learn_within([f"+experiment={name}", f"seed={seed}"], limit)
    proof = learned.stages[-1].proof
    solved = learned.solved and proof is not None and proof["verdict"] == "proved" and seconds <= limit
    operations = sum(line.op not in (Op.MOV, Op.HALT) for line in learned.program.code)
    found = {"operations": operations, "program": learned.routine.pseudocode, "proof": proof}
    return {"solved": solved, "seconds": seconds, **found}


def theirs(name: str, limit: float) -> dict[str, Any]:
    """cvc5, in a process that the limit can end."""
    command = [sys.executable, "-m", "benchmarks.baselines.sygus", name, str(limit)]
    process = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if process.returncode == -signal.SIGPROF:
        return {"solved": False, "seconds": limit}
    process.check_returncode()
    return dict(json.loads(process.stdout))


def main() -> None:
    """Run what is not yet stored, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", type=int, nargs="*", help="the problems to run, from 1; all by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=300, help="CPU seconds for each problem, for each side")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/bit_tricks.json"))
    options = parser.parse_args()
    results, limit, seed = Results(options.results), options.limit, options.seed
    ours("hd_p17", seed + 1, limit)  # loads the kernels
    rows, ratios, short, solved = [], [], 0, [0, 0]
    for task in [BIT_TRICKS[number - 1] for number in options.numbers] or BIT_TRICKS:
        mine = results.get(f"{task.name}, seed {seed}, {limit:g} s", partial(ours, task.name, seed, limit))
        other = results.get(f"{task.name}, cvc5, {limit:g} s", partial(theirs, task.name, limit))
        times = [run["seconds"] if run["solved"] else "unsolved" for run in (mine, other)]
        rows.append((task.name, task.known, mine["operations"] if mine["solved"] else "", *times))
        if mine["solved"] and other["solved"]:
            ratios.append(other["seconds"] / mine["seconds"])
        short += mine["solved"] and mine["operations"] <= task.known + 1
        solved = [count + run["solved"] for count, run in zip(solved, (mine, other), strict=True)]
    print_table(f"CPU seconds, within {limit:g}", ("Problem", "Known operations", "Ours", "Our time", "cvc5"), rows)
    print(f"\nWe proved {solved[0]}, {short} of them within one operation of the known count. cvc5 solved {solved[1]}.")
    if ratios:
        print(
            f"On the {len(ratios)} that both solved, cvc5 took {geometric_mean(ratios):.2f}x our time (geometric mean)."
        )


if __name__ == "__main__":
    main()
