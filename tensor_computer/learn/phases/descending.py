"""The first three phases: warm-up, annealing and crystallization, by gradient descent on the soft machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from tensor_computer.learn.phases.attempt import Attempt
from tensor_computer.statements.vocabulary import Row
from train_harness.errors import UserError

if TYPE_CHECKING:
    from tensor_computer.learn.gradient.descent import Gradients


@dataclass(frozen=True)
class Descending:
    """Gradient descent as a stage's method. If it is `alone`, having nothing to train on is an error."""

    gradients: "Gradients"
    alone: bool

    finder: ClassVar[str] = "gradient"
    trains: ClassVar[bool] = True
    exceptions: ClassVar[Sequence[str]] = ()

    def improve(self, attempt: Attempt) -> None:
        """Descend, and hand the hardened rows on."""
        run, problem, record = attempt.run, attempt.problem, attempt.record

        def judge(rows: Sequence[Row]) -> tuple[float, bool]:
            record.candidates += len(rows)
            problem.consider(rows)
            return problem.accuracy, problem.solved

        seed = int(attempt.random().integers(2**31))
        descent = self.gradients.descend(
            run, record.task, problem.vocabulary, problem.training, mask=problem.mask, seed=seed, judge=judge,
            start=attempt.start,
        )  # fmt: skip
        if self.alone and not descent.phases and not run.stopping:
            raise UserError("Search is switched off, and gradients have no rounds or no case with short arrays.")
        attempt.hand_on(descent.rows)
        record.phases += descent.phases
        record.seconds += sum(phase["seconds"] for phase in descent.phases)
