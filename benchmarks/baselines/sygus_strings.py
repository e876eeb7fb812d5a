"""A task on text as a SyGuS problem, solved by cvc5.

    python -m benchmarks.baselines.sygus_strings SECONDS straight|branching < TASK

The suite has rows but no grammars, so cvc5 gets the theory's usual operations and the constants that our own search
would start from. With `ite` in its grammar it can branch, but tends to fit the rows one by one, so the benchmark tries
both. It prints its time and whether its answer is right on all rows, or is ended at the limit.
"""

import json
import signal
import sys
import time
from typing import Any

from benchmarks.baselines.sygus import satisfies, solve
from tensor_computer.learn.trees.constants import text_constants

SORTS = {str: "String", int: "Int", bool: "Bool"}
OPERATIONS = {
    "String": "(str.++ S S) (str.replace S S S) (str.at S I) (str.from_int I) (str.substr S I I)",
    "Int": "0 1 2 3 4 5 (- 1) (+ I I) (- I I) (str.len S) (str.to_int S) (str.indexof S S I)",
    "Bool": "true false (= I I) (= S S) (str.prefixof S S) (str.suffixof S S) (str.contains S S)",
}


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return (
            '"'
            + "".join(each if each.isascii() and each.isalnum() else f"\\u{{{ord(each):x}}}" for each in value)
            + '"'
        )
    return str(value).lower() if value >= 0 else f"(- {-value})"


def _holds(row: dict[str, Any]) -> str:
    return f"(= (f {' '.join(map(_literal, row['args']))}) {_literal(row['result'])})"


def problem(rows: list[dict[str, Any]], *, branching: bool = False) -> str:
    """The problem, in SyGuS 2.1."""
    arguments = [(f"x{at}", SORTS[type(value)]) for at, value in enumerate(rows[0]["args"])]
    result = SORTS[type(rows[0]["result"])]
    constants = text_constants([row["args"] for row in rows], [row["result"] for row in rows])
    sorts, rules = sorted(OPERATIONS, key=lambda sort: sort != result), []
    for sort in sorts:
        leaves = [name for name, kind in arguments if kind == sort]
        leaves += [_literal(each.value) for each in constants if sort == "String"]
        if branching and sort != "Bool":
            leaves.append(f"(ite B {sort[0]} {sort[0]})")
        rules.append(f"({sort[0]} {sort} ({' '.join(leaves)} {OPERATIONS[sort]}))")
    declared = " ".join(f"({name} {sort})" for name, sort in arguments)
    grammar = f"({' '.join(f'({sort[0]} {sort})' for sort in sorts)}) ({' '.join(rules)})"
    constraints = "\n".join(f"(constraint {_holds(row)})" for row in rows)
    return f"(set-logic SLIA)\n(synth-fun f ({declared}) {result} {grammar})\n{constraints}\n(check-synth)"


def main(limit: str, grammar: str) -> None:
    """Time one problem, after one that warms the library."""
    task = json.load(sys.stdin)
    solve(problem([{"args": ["a"], "result": "a"}]))
    signal.setitimer(signal.ITIMER_PROF, float(limit))
    started = time.perf_counter()
    answer = solve(problem(task["train"], branching=grammar == "branching"), "auto")
    seconds = time.perf_counter() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    right = satisfies(answer, [_holds(row) for row in (*task["train"], *task["test"])])
    print(json.dumps({"right": right, "seconds": seconds, "program": answer}))


if __name__ == "__main__":
    main(*sys.argv[1:])
