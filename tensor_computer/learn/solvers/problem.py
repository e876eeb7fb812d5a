"""What every solver is given."""

from collections.abc import Sequence
from functools import cached_property

from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.tree import Tree, Variable
from tensor_computer.language.types import INT, Value
from tensor_computer.learn.solvers.evidence import CONVINCING, surprise


class Problem:
    """Rows of arguments with integer results. With `bits`, integers wrap at that width."""

    def __init__(
        self,
        variables: Sequence[Variable],
        arguments: Sequence[Sequence[Value]],
        results: Sequence[int],
        bits: int | None,
    ) -> None:
        self.variables, self.arguments, self.results, self.bits = variables, arguments, results, bits

    @cached_property
    def integers(self) -> dict[Variable, list[int]]:
        """The columns of the integer variables that vary."""
        columns = zip(self.variables, zip(*self.arguments, strict=True), strict=False)
        return {variable: list(column) for variable, column in columns if variable.type == INT and len(set(column)) > 1}

    @cached_property
    def surprise(self) -> float:
        """The bits of the results that there are to explain."""
        return surprise(self.results)

    def determines(self, cost: float) -> bool:
        """Whether the rows over-determine a solution that takes so many bits to fix."""
        return self.surprise - cost >= CONVINCING

    def is_solved_by(self, tree: Tree) -> bool:
        """Whether a tree gives every result."""
        evaluate, names = evaluator(tree, self.bits), [variable.name for variable in self.variables]
        rows = zip(self.arguments, self.results, strict=True)
        return all(value_or_none(evaluate, dict(zip(names, row, strict=True))) == result for row, result in rows)
