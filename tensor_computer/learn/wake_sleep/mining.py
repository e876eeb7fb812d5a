"""Library learning: the fragments that programs of several tasks share, as routines.

Candidates come from anti-unifying pairs of subtrees, as in babble. As in Stitch, the one that saves the most bits is
taken first, and what it covers then counts for no other.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from tensor_computer.language.cost import tree_bits
from tensor_computer.language.tree import (
    Call,
    Constant,
    Function,
    Tree,
    Variable,
    bound_by,
    children,
    free_variables,
    parameters,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.learn.trees.building import renamed
from tensor_computer.learn.wake_sleep.examples import Example, function_of

MOST_HOLES = 3
LEAST_BITS = 10.0  # that one use of a routine must save
MOST_NODES = 40  # in a routine
MOST_ALIKE = 120  # subtrees with the same outermost operations that are paired


class Use(NamedTuple):
    """A subtree of an example's program."""

    task: str
    tree: Tree


def mine(examples: Sequence[Example], most: int) -> list[Function]:
    """Up to `most` routines, the most useful first. Each is used by the programs of at least two tasks."""
    subtrees: dict[tuple[int | None, Hashable], dict[Tree, set[Use]]] = defaultdict(lambda: defaultdict(set))
    for example in examples:
        bits = example.function.schema.bits
        for tree in walk(example.tree):
            if 2 < sum(1 for _ in walk(tree)) <= MOST_NODES:
                subtrees[bits, _outermost(plain := _plain(tree))][plain].add(Use(example.task, tree))
    uses: dict[Function, set[Use]] = {}
    for (bits, _), alike in subtrees.items():
        common = sorted(alike, key=lambda tree: -len(alike[tree]))[:MOST_ALIKE]
        pairs = [*combinations(common, 2), *zip(common, common, strict=True)]
        for routine in dict.fromkeys(filter(None, (_generalised(a, b, bits) for a, b in pairs))):
            if _saving(routine) >= LEAST_BITS:
                uses[routine] = {use for tree in alike if arguments_of(routine, tree) for use in alike[tree]}
    savings, library = {routine: _saving(routine) for routine in uses}, list[Function]()

    def utility(routine: Function) -> float:
        return (len({use.task for use in uses[routine]}) - 1) * savings[routine]

    while len(library) < most and (uses := {routine: own for routine, own in uses.items() if utility(routine) > 0}):
        library.append(best := max(uses, key=utility))
        covered = {Use(task, part) for task, tree in uses[best] for part in _covered(best.results[0], tree)}
        uses = {routine: own - covered for routine, own in uses.items()}
    return library


def arguments_of(routine: Function, tree: Tree) -> dict[Tree, Tree] | None:
    """What each of a routine's parameters stands for, if the tree is the routine applied to something."""
    holes, found = parameters(routine.schema), dict[Tree, Tree]()

    def matches(pattern: Tree, part: Tree, bound: frozenset[Variable]) -> bool:
        if pattern in holes:
            is_closed = not free_variables(part) & bound
            return pattern.type == part.type and is_closed and found.setdefault(pattern, part) == part
        if _outermost(pattern) != _outermost(part):
            return False
        inner = bound.union(bound_by(pattern))
        return all(matches(a, b, inner) for a, b in zip(children(pattern), children(part), strict=True))

    return found if matches(routine.results[0], tree, frozenset()) else None


def called_by(tree: Tree, library: Sequence[Function]) -> set[int]:
    """The numbers of the routines that a tree applies to variables, which is how a bank can use them."""
    roots = [_root(routine.results[0]) for routine in library]
    parts = [(root, _plain(part)) for part in walk(tree) if (root := _root(part)) in roots]
    calls = (
        (at, arguments_of(library[at], part)) for root, part in parts for at in range(len(roots)) if roots[at] == root
    )
    return {at for at, given in calls if given and all(isinstance(each, Variable) for each in given.values())}


def _plain(tree: Tree) -> Tree:
    """A tree with its variables named in order, so that it is the same wherever it stood."""
    free = free_variables(tree)
    order = dict.fromkeys(node for node in walk(tree) if isinstance(node, Variable) and node in free)
    return renamed(substituted(tree, {each: Variable(f"free{at}", each.type) for at, each in enumerate(order)}))


def _root(tree: Tree) -> tuple[object, object]:
    """Less than `_outermost`, and quicker to compare."""
    return tree.type, tree.operation if isinstance(tree, Call) else type(tree)


def _outermost(tree: Tree) -> Tree:
    return rebuilt(tree, lambda child: Variable("", child.type))


def _generalised(first: Tree, second: Tree, bits: int | None) -> Function | None:
    """The most specific routine of which both trees are uses, if it takes few arguments and none is a constant."""
    holes: dict[tuple[Tree, Tree], Variable] = {}

    def common(a: Tree, b: Tree, bound: frozenset[Variable]) -> Tree:
        if _outermost(a) == _outermost(b) and (a in bound or not isinstance(a, Variable)):
            others, inner = iter(children(b)), bound.union(bound_by(a))
            return rebuilt(a, lambda child: common(child, next(others), inner))
        if isinstance(a, Constant) or isinstance(b, Constant) or (free_variables(a) | free_variables(b)) & bound:
            raise ValueError
        return holes.setdefault((a, b), Variable(f"hole{len(holes)}", a.type))

    try:
        body = common(first, second, frozenset())
    except ValueError:
        return None
    return function_of(body, holes.values(), bits) if 0 < len(holes) <= MOST_HOLES else None


def _saving(routine: Function) -> float:
    """The bits of a routine's body, but for naming each argument once."""
    bits = routine.schema.bits
    return tree_bits(routine.results[0], {}, bits) - sum(
        tree_bits(each, {}, bits) for each in parameters(routine.schema)
    )


def _covered(pattern: Tree, tree: Tree) -> Iterator[Tree]:
    """The parts of a tree that a routine's body stands for."""
    if not isinstance(pattern, Variable):
        yield tree
        for a, b in zip(children(pattern), children(tree), strict=True):
            yield from _covered(a, b)
