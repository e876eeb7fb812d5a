"""Local search from the rows that earlier phases left: beam search, and the opcode sweep, which is a beam of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from tensor_computer.learn.credit.rewards import Shaping
from tensor_computer.learn.credit.scorer import Scorer
from tensor_computer.learn.phases.attempt import Attempt
from tensor_computer.learn.repair import neighbours
from tensor_computer.statements.vocabulary import Row
from train_harness.checks import check_whole
from train_harness.errors import UserError


@dataclass(frozen=True)
class Beam:
    """conf/refiner/beam.yaml describes the settings."""

    width: int = 8
    changes: Literal["opcodes", "all"] = "all"
    patience: int = 3
    cases: int = 32
    rewards: Shaping = field(default_factory=Shaping)

    finder: ClassVar[str] = "search"
    trains: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_whole(self, width=1, patience=1, cases=1)
        if self.changes not in ("opcodes", "all"):
            raise UserError(f"changes={self.changes}: choose opcodes or all.")

    @property
    def exceptions(self) -> Sequence[str]:
        """A reward that presumes something of the task."""
        return self.rewards.exceptions

    def improve(self, attempt: Attempt) -> None:
        """Keep the best of all single changes to the rows in the beam, until its leader stops improving."""
        beam = [*attempt.rows, *([] if attempt.start is None else [attempt.start])][: self.width]
        if not beam:
            return
        with attempt.phase("opcode sweep" if self.changes == "opcodes" else "beam search") as phase:
            attempt.hand_on(self._climb(attempt, phase, beam))

    def _climb(self, attempt: Attempt, phase: dict[str, Any], beam: list[Row]) -> list[Row]:
        run, problem = attempt.run, attempt.problem
        scorer, seen, best, idle = Scorer(problem, self.rewards, self.cases), set[bytes](), -np.inf, 0
        leaders = beam
        while idle < self.patience and not (problem.solved or run.stopping):
            if scorer.catch_up():
                seen, best = set(), -np.inf
            scored: list[tuple[float, float, Row]] = []
            for row in beam:
                changed = neighbours(problem.vocabulary, row, opcodes_only=self.changes == "opcodes")
                new = {each.tobytes(): each for each in (*changed, row) if each.tobytes() not in seen}
                seen |= {*new}
                if rows := [*new.values()]:
                    _, rewards, accuracies = scorer.score(rows)
                    scored += zip(rewards, accuracies, rows, strict=True)
            if not scored:
                break
            attempt.count(phase, len(scored))
            scorer.submit([row for _, accuracy, row in scored if accuracy == 1])
            scored.sort(key=lambda entry: -entry[0])
            beam, reward = [row for *_, row in scored[: self.width]], scored[0][0]
            if reward > best:
                best, idle, leaders = reward, 0, beam
            else:
                idle += 1
            run.steps += 1
            run.board.scalars(figures := {"beam/reward": reward, "beam/accuracy": scored[0][1]}, run.steps)
            run.progress.show(f"{problem.task.name}: {phase['phase']}", figures=figures)
        return leaders
