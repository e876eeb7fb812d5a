"""A program with some arguments to run it on: what the model learns from, whether it was found or made up."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tensor_computer.language.schema import Column, Kind, Schema
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Function, Tree, Variable, parameters, substituted
from tensor_computer.language.types import Type, Value
from tensor_computer.language.values import schema_from_json, schema_to_json
from tensor_computer.learn.trees.building import renamed

KINDS: dict[str, Kind] = {"int": "integer", "bool": "boolean", "text": "text"}


class Example(NamedTuple):
    """`task` names the task that the program, which has one result, solves or is a part of."""

    function: Function
    rows: Sequence[Sequence[Value]]  # of arguments
    task: str = ""

    @property
    def tree(self) -> Tree:
        """The program."""
        return self.function.results[0]

    def to_json(self) -> list[Any]:
        """Plain values, for a checkpoint."""
        return [schema_to_json(self.function.schema), tree_to_json(self.tree), [*map(list, self.rows)], self.task]

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> "Example":
        """What `to_json` stored."""
        schema = schema_from_json(stored[0])
        return cls(Function("example", schema, (tree_from_json(stored[1], schema),)), stored[2], stored[3])


def function_of(tree: Tree, variables: Iterable[Variable], bits: int | None) -> Function:
    """A tree as a function of these variables."""
    variables = list(variables)
    schema = Schema(tuple(_column(each.type) for each in variables), (_column(tree.type),), bits)
    return Function(
        "example", schema, (renamed(substituted(tree, dict(zip(variables, parameters(schema), strict=True)))),)
    )


def _column(kind: Type) -> Column:
    innermost = kind
    while innermost.item is not None:
        innermost = innermost.item
    return Column("value", KINDS[innermost.kind], kind.depth)
