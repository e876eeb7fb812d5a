"""What a stage does with a starting program: try it as it is, and then with every single change."""

from collections.abc import Iterator

from tensor_computer.learn.state import CHECK_WORK, StageMethod
from tensor_computer.statements.editing import neighbours


class Start(StageMethod):
    """Begins a pass through the methods."""

    name = finder = "start"

    def steps(self) -> Iterator[int]:
        """One step, if there is a starting program."""
        state = self.state
        state.rounds, state.rows = state.rounds + 1, []
        if state.start is not None:
            state.problem.consider([state.start])
            yield CHECK_WORK


class Repair(StageMethod):
    """Tries the start's neighbours. A chain would soon drop a program that one slip makes wrong everywhere."""

    name = "repair"

    def steps(self) -> Iterator[int]:
        """A step for each neighbour, until one is a solution."""
        state = self.state
        if state.start is not None and not state.holes:
            yield from self.try_each(neighbours(state.problem.vocabulary, state.start), "refinement")
