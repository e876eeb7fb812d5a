"""Dataflow analysis over any graph of instructions. Facts are sets of registers, as frozen sets or as bit masks."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Facts = TypeVar("Facts", int, frozenset[int])


def forward(
    following: Mapping[Node, Sequence[Node]], through: Callable[[Node, Facts], Facts], empty: Facts
) -> dict[Node, Facts]:
    """The facts before each node: the least sets that hold all that comes `through` the nodes that lead to it."""
    return _fixed_point(following, through, empty, following)


def backward(
    following: Mapping[Node, Sequence[Node]], through: Callable[[Node, Facts], Facts], empty: Facts
) -> dict[Node, Facts]:
    """The facts after each node, such as the live registers. `through` makes those before a node from those after."""
    preceding: dict[Node, list[Node]] = {node: [] for node in following}
    for node, successors in following.items():
        for successor in successors:
            preceding[successor].append(node)
    return _fixed_point(preceding, through, empty, reversed(preceding))


def _fixed_point(
    edges: Mapping[Node, Sequence[Node]], through: Callable[[Node, Facts], Facts], empty: Facts, order: Iterable[Node]
) -> dict[Node, Facts]:
    facts, waiting = dict.fromkeys(edges, empty), dict.fromkeys(reversed([*order]))
    while waiting:
        node, _ = waiting.popitem()
        passed = through(node, facts[node])
        for each in edges[node]:
            if (merged := facts[each] | passed) != facts[each]:
                facts[each], waiting[each] = merged, None
    return facts
