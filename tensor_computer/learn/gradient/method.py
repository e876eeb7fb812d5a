"""Gradient descent on the soft machine as a stage's method: the paper's warm-up, annealing and crystallization."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tensor_computer.learn.state import StageMethod, StageState
from tensor_computer.statements.vocabulary import Row
from train_harness.errors import UserError

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients


class GradientDescent(StageMethod):
    """If it is the stage's only way to learn, being `alone`, then having nothing to train on is an error."""

    finder, trains = "gradient", True

    def __init__(self, state: StageState, settings: "Gradients", *, alone: bool) -> None:
        super().__init__(state)
        self.settings, self.alone = settings, alone

    def steps(self) -> Iterator[int]:
        """Descend, and hand the hardened programs on."""
        state, run, problem, record = self.state, self.state.run, self.state.problem, self.state.record
        seed = int(state.random().integers(2**31))
        descent = yield from self.settings.descend(
            run, record.task, problem.vocabulary, problem.training, mask=problem.mask, seed=seed, judge=self._judge,
            start=state.start,
        )  # fmt: skip
        if self.alone and not descent.phases and not run.stopping:
            raise UserError("Search is switched off, and gradients have no rounds or no case with short arrays.")
        state.hand_on(descent.rows)
        record.phases += descent.phases
        record.seconds += sum(phase["seconds"] for phase in descent.phases)

    def _judge(self, rows: Sequence[Row]) -> tuple[float, bool]:
        problem = self.state.problem
        self.state.record.candidates += len(rows)
        problem.consider(rows)
        return problem.accuracy, problem.solved
