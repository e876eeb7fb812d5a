"""Local search from what earlier phases left: beam search, and the opcode sweep, which is a beam of one."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from tensor_computer.learn.paper.rewards.scorer import Scorer
from tensor_computer.learn.paper.rewards.shaping import Shaping
from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.statements.editing import neighbours
from tensor_computer.statements.vocabulary import Row
from train_harness.checks import check_whole
from train_harness.errors import UserError

SCORING_WORK = 5_000  # for one program


@dataclass(frozen=True)
class Beam:
    """conf/refiner/beam.yaml describes the settings."""

    width: int = 8
    changes: Literal["opcodes", "all"] = "all"
    patience: int = 3
    cases: int = 32
    rewards: Shaping = field(default_factory=Shaping)

    def __post_init__(self) -> None:
        check_whole(self, width=1, patience=1, cases=1)
        if self.changes not in ("opcodes", "all"):
            raise UserError(f"changes={self.changes}: choose opcodes or all.")

    def __call__(self, state: StageState) -> StageMethod:
        """The method, for one stage."""
        return _BeamSearch(state, self)


class _BeamSearch(StageMethod):
    def __init__(self, state: StageState, settings: Beam) -> None:
        super().__init__(state)
        self.settings, self.exceptions = settings, settings.rewards.exceptions

    def steps(self) -> Iterator[int]:
        """Keep the best of all single changes to the programs in the beam, until its leader stops improving."""
        state = self.state
        beam = [*state.rows, *([] if state.start is None else [state.start])][: self.settings.width]
        if not beam:
            return
        with state.phase("opcode sweep" if self.settings.changes == "opcodes" else "beam search") as phase:
            state.hand_on((yield from self._search(phase, beam)))

    def _search(self, phase: dict[str, Any], beam: list[Row]) -> Generator[int, None, list[Row]]:
        state, run, problem = self.state, self.state.run, self.state.problem
        scorer, seen, best, idle = Scorer(problem, self.settings.rewards, self.settings.cases), set[bytes](), -np.inf, 0
        leaders = beam
        while idle < self.settings.patience and not (problem.solved or run.stopping):
            if scorer.catch_up():
                seen, best = set(), -np.inf
            scored: list[tuple[float, float, Row]] = []
            for row in beam:
                changed = neighbours(problem.vocabulary, row, opcodes_only=self.settings.changes == "opcodes")
                new = {each.tobytes(): each for each in (*changed, row) if each.tobytes() not in seen}
                seen |= {*new}
                if rows := [*new.values()]:
                    _, rewards, accuracies = scorer.score(rows)
                    scored += zip(rewards, accuracies, rows, strict=True)
            if not scored:
                break
            state.count(phase, len(scored))
            scorer.submit([row for _, accuracy, row in scored if accuracy == 1])
            scored.sort(key=lambda entry: -entry[0])
            beam, reward = [row for *_, row in scored[: self.settings.width]], scored[0][0]
            if reward > best:
                best, idle, leaders = reward, 0, beam
            else:
                idle += 1
            run.steps += 1
            run.board.scalars(figures := {"beam/reward": reward, "beam/accuracy": scored[0][1]}, run.steps)
            run.progress.show(f"{problem.task.name}: {phase['phase']}", figures=figures)
            yield SCORING_WORK * len(scored)
        return leaders
