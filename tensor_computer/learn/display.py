"""The line that a search shows while it works on a user's task."""

import math

from tensor_computer.learn.answers import Answer
from train_harness.run import Run

WIDEST_PROGRAM = 70


def show_best(run: Run, name: str, accuracy: float, best: Answer) -> None:
    """Show the time left, and the best program so far on one line."""
    if run.progress.quiet:
        return
    lines = best.pseudocode.splitlines()
    head = next(at for at, line in enumerate(lines) if line.startswith("def "))
    body = "; ".join(line.strip() for line in lines[head + 1 :]).replace(":; ", ": ").removeprefix("return ")
    shown = body if len(body) <= WIDEST_PROGRAM else body[: WIDEST_PROGRAM - 3] + "..."
    figures = {"best so far": f"({math.floor(100 * accuracy)}% of rows): {shown}"}
    if run.budget is None:
        run.progress.show(f"{name}: no time limit", figures=figures)
    else:
        run.progress.show(f"{name}: {run.remaining:.0f} s left", figures=figures)
