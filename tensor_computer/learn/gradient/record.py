"""What the rounds of a descent have found, and the work that it took."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch

from tensor_computer.statements.vocabulary import FIELDS, Row

Judge = Callable[[list[Row]], tuple[float, bool]]  # the best accuracy of some programs, and whether one is a solution

KEPT_ROWS, JUDGED_ROWS = 64, 3


class Descent(NamedTuple):
    """What the gradient phases leave."""

    rows: list[Row]  # hardened, best first; none if every case is too long for the soft machine
    phases: list[dict[str, Any]]  # phase, steps, hardened, seconds, best_accuracy, curve


class Findings:
    """The best hardened programs with their losses, and the work of each phase, over all rounds."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.since = judge, time.monotonic()
        self.losses: dict[bytes, float] = {}
        self.judged: list[Row] = []
        self.phases: dict[str, dict[str, Any]] = {}
        self.solved, self.accuracy = False, 0.0

    def consider(self, rows: Iterable[Row], losses: list[float]) -> None:
        """Keep the best. The judge sees the first few new ones, if they beat all before them or have no loss."""
        new = [(row, loss) for row, loss in zip(rows, losses, strict=True) if row.tobytes() not in self.losses]
        for rank, (row, loss) in enumerate(sorted(new, key=lambda pair: pair[1])):
            if self.solved:
                break
            if rank < JUDGED_ROWS and (loss == 0 or loss < min(self.losses.values(), default=math.inf)):
                accuracy, self.solved = self.judge([row])
                self.judged.append(row)
                self.accuracy = max(self.accuracy, accuracy)
            self.losses[row.tobytes()] = -math.inf if self.solved else loss
        self.losses = dict(sorted(self.losses.items(), key=lambda item: item[1])[:KEPT_ROWS])

    def charge(self, phase: str, steps: int, hardened: int = 0) -> None:
        """Charge steps, hardened programs and the time since the last charge, to a phase."""
        entry = self.phases.setdefault(phase, {"phase": phase, "steps": 0, "seconds": 0.0, "best_accuracy": 0.0})
        before, self.since = self.since, time.monotonic()
        entry["steps"] += steps
        entry["hardened"] = entry.get("hardened", 0) + hardened
        entry["seconds"] += self.since - before
        entry["best_accuracy"] = self.accuracy

    def plot(self, phase: str, point: dict[str, float]) -> None:
        """Add an evaluation to a phase's curve."""
        step = sum(each["steps"] for each in self.phases.values())
        self.phases[phase].setdefault("curve", []).append({"step": step, **point})

    def descent(self) -> Descent:
        """What there is to hand on."""
        rows = [np.frombuffer(row, np.int64).reshape(-1, FIELDS).copy() for row in self.losses]
        return Descent(rows, [*self.phases.values()])

    def state_dict(self, generator: torch.Generator) -> dict[str, Any]:
        """Everything that changes, with the state of the rounds' generator."""
        record = self.losses, self.phases, self.accuracy
        return {"generator": generator.get_state(), "record": record, "judged": self.judged}

    def load_state_dict(self, state: dict[str, Any], generator: torch.Generator) -> None:
        """The judge learns from the programs that it sees, so it is shown them again."""
        if len(state["generator"]) == len(generator.get_state()):  # not so on another device
            generator.set_state(state["generator"])
        self.losses, self.phases, self.accuracy = state["record"]
        for row in state.get("judged", [])[len(self.judged) :]:
            _, self.solved = self.judge([row])
            self.judged.append(row)
