"""A task on words as a SyGuS problem, solved by cvc5: `python -m benchmarks.baselines.sygus_words SECONDS < TASK`.

cvc5 gets just the operations that the suite's formulas are made of, and the constants 0 and 1. It prints its time and
whether its answer is right on all rows, or is ended at the limit.
"""

import json
import signal
import sys
import time
from typing import Any

from benchmarks.baselines.sygus import satisfies, solve

OPERATIONS = "(bvnot W) (bvneg W) (bvadd W W) (bvsub W W) (bvmul W W) (bvand W W) (bvor W W) (bvxor W W)"


def _holds(row: dict[str, Any], bits: int) -> str:
    *arguments, result = (f"(_ bv{value} {bits})" for value in (*row["args"], row["result"]))
    return f"(= (f {' '.join(arguments)}) {result})"


def problem(rows: list[dict[str, Any]], bits: int) -> str:
    """The problem, in SyGuS 2.1."""
    word, names = f"(_ BitVec {bits})", [f"x{at}" for at in range(len(rows[0]["args"]))]
    grammar = f"((W {word})) ((W {word} ({' '.join(names)} (_ bv0 {bits}) (_ bv1 {bits}) {OPERATIONS})))"
    declared = " ".join(f"({name} {word})" for name in names)
    constraints = "\n".join(f"(constraint {_holds(row, bits)})" for row in rows)
    return f"(set-logic BV)\n(synth-fun f ({declared}) {word} {grammar})\n{constraints}\n(check-synth)"


def main(limit: str) -> None:
    """Time one problem, after one that warms the library."""
    task = json.load(sys.stdin)
    solve(problem([{"args": [1], "result": 1}], 8))
    signal.setitimer(signal.ITIMER_PROF, float(limit))
    started = time.perf_counter()
    answer = solve(problem(task["train"], task["bits"]))
    seconds = time.perf_counter() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    claims = [_holds(row, task["bits"]) for row in (*task["train"], *task["test"])]
    print(json.dumps({"right": satisfies(answer, claims), "seconds": seconds, "program": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
