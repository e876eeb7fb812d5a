"""What a race asks of whatever scores its programs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.random import Generator
from numpy.typing import ArrayLike

from tensor_computer.statements.vocabulary import Row, Vocabulary


class Evaluator(ABC):
    """Scores programs on numbered trials, such as episodes or batches of images. Only `score` has to be written."""

    vocabulary: Vocabulary
    ceiling: float | None = None  # a mean score that counts as solved
    suggester: str = "search"  # the phase that `suggest` stands for, in `found_by`
    spent: int = 0  # of whatever is scarce, such as environment steps; the evaluator adds to it

    @abstractmethod
    def score(self, rows: Sequence[Row], trials: range) -> ArrayLike:
        """(programs, trials) finite scores; higher is better. A trial's number fixes it for every program."""

    def shortlist(self, parent: Row, rows: Sequence[Row]) -> Sequence[int]:
        """The positions of the programs that are worth a race, likeliest first. They are new edits of `parent`."""
        return range(len(rows))

    def suggest(self, parent: Row, random: Generator) -> Sequence[Row]:
        """Rows of the evaluator's own making, with every block closed, to race beside the edits of `parent`."""
        return ()

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs besides `spent`: arrays and plain values."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Go on from a `state_dict`."""
