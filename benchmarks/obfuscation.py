"""The obfuscated formulas of ../shared/suites, simplified and proved: `python -m benchmarks.obfuscation`.

A formula counts if its result is no larger than the formula that was obfuscated, and gives the suite's rows. With
`--peers SECONDS`, Z3 and Bitwuzla are each given our result, and asked only to prove it equal to the obfuscated text.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import z3

from benchmarks.learning_runs import Results
from benchmarks.suites import Record, tasks_of
from benchmarks.timing import print_table
from tensor_computer.language.evaluation import evaluator
from tensor_computer.language.tree import free_variables, walk
from tensor_computer.simplify.bit_vectors import difference
from tensor_computer.simplify.simplifier import deep_recursion, simplify
from tensor_computer.simplify.source import read_expression, written


def ours(task: Record) -> Record:
    """One formula, from its text to the text of its result."""
    started, bits = time.process_time(), task["bits"]
    found = simplify(read_expression(task["obfuscated"], bits).tree, bits)
    text, seconds = written(found.tree, bits), time.process_time() - started
    truth, evaluate = read_expression(task["expr"], bits).tree, evaluator(read_expression(text, bits).tree, bits)
    names = sorted(each.name for each in free_variables(truth))
    rows = (*task["train"], *task["test"])
    holds = all(evaluate(dict(zip(names, row["args"], strict=True))) == row["result"] for row in rows)
    return {"right": holds and found.size <= len(list(walk(truth))), "result": text, "seconds": seconds}


def _z3(claim: Any, seconds: float) -> bool:
    claim.set(timeout=int(1000 * seconds))
    return bool(claim.check() == z3.unsat)


def _bitwuzla(claim: Any, seconds: float) -> bool:
    import bitwuzla

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(1000 * seconds))
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(claim.sexpr(), True, False)
    return bool(parser.bitwuzla().check_sat() == bitwuzla.Result.UNSAT)


PEERS = {"Z3": _z3, "Bitwuzla": _bitwuzla}


def peer(name: str, task: Record, result: str, seconds: float) -> Record:
    """Whether a solver proves our result."""
    given, simplified = (read_expression(each, task["bits"]).tree for each in (task["obfuscated"], result))
    claim = difference(given, simplified, task["bits"])
    started = time.process_time()
    return {"right": PEERS[name](claim, seconds), "seconds": time.process_time() - started}


@deep_recursion()
def main() -> None:
    """Run what is not yet stored, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", choices=["development", "aside", "all"], default="development")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th task")
    parser.add_argument("--peers", type=float, metavar="SECONDS")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/obfuscation.json"))
    options = parser.parse_args()
    results, tasks = Results(options.results), tasks_of("formulas", options.part)[:: options.every]
    runs = {"Ours": [results.get(task["name"], partial(ours, task)) for task in tasks]}
    for name in PEERS if options.peers else ():
        runs[name] = [
            results.get(
                f"{task['name']}, {name}, {options.peers:g} s", partial(peer, name, task, own["result"], options.peers)
            )
            for task, own in zip(tasks, runs["Ours"], strict=True)
        ]
    rows = []
    for name, each in runs.items():
        times = [run["seconds"] for run in each]
        rows.append((name, f"{sum(run['right'] for run in each)} of {len(each)}", median(times), max(times)))
    print_table(f"Part: {options.part}", ("", "Proved", "Median CPU s", "Longest"), rows)


if __name__ == "__main__":
    main()
