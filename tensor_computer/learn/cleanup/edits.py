"""Small changes to a tree. None need keep its meaning: the rows decide which do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from tensor_computer.language.operations import COMMUTATIVE, OPERATIONS
from tensor_computer.language.tree import (
    Call,
    Constant,
    Function,
    Tree,
    Variable,
    call,
    children,
    constant,
    free_variables,
    rebuilt,
    walk,
)
from tensor_computer.language.types import BOOL, INT, TEXT, Type
from tensor_computer.learn.trees.building import renamed

PART_LEVELS = 3
Place = tuple[int, ...]  # the position of a result, and then that of a child at each level


def places(function: Function) -> list[tuple[Place, Tree]]:
    """Every node with its place, outermost first. A lookup's table is left out."""

    def inside(place: Place, tree: Tree) -> Iterator[tuple[Place, Tree]]:
        yield place, tree
        is_lookup = isinstance(tree, Call) and tree.operation == "lookup"
        for at, child in enumerate(children(tree)[: 1 if is_lookup else None]):
            yield from inside((*place, at), child)

    return [each for at, tree in enumerate(function.results) for each in inside((at,), tree)]


def edited(function: Function, place: Place, new: Tree) -> Function:
    """A program with another node at one place."""

    def inside(tree: Tree, path: Place) -> Tree:
        if not path:
            return new
        positions = count()
        return rebuilt(tree, lambda child: inside(child, path[1:]) if next(positions) == path[0] else child)

    results = (inside(tree, place[1:]) if at == place[0] else tree for at, tree in enumerate(function.results))
    return replace(function, results=tuple(results))


def with_fresh_names(function: Function) -> Function:
    """An edit that moves one loop into another may bind a name twice, and such a tree could not be read back."""
    return replace(function, results=tuple(map(renamed, function.results)))


def parts(tree: Tree) -> list[Tree]:
    """The trees a few levels inside a node that could stand in its place, such as one branch of an `if`."""
    inner, level = list[Tree](), [tree]
    for _ in range(PART_LEVELS):
        level = [child for node in level for child in children(node)]
        inner += (node for node in level if node.type == tree.type)
    if all(isinstance(node, Call | Constant | Variable) for node in walk(tree)):  # so no variable is bound in it
        return inner
    visible = free_variables(tree)
    return [part for part in inner if free_variables(part) <= visible]


def on_one_branch(tree: Tree) -> Iterator[Tree]:
    """For a test of `a if c else b`: the test of only a or b, where the other may always pass, or always fail."""
    if not (isinstance(tree, Call) and tree.type == BOOL):
        return
    for at, operand in enumerate(tree.operands):
        if isinstance(operand, Call) and operand.operation == "if":
            holds, fails = operand.operands[0], call("not", operand.operands[0])
            for branch, taken, skipped in ((operand.operands[1], holds, fails), (operand.operands[2], fails, holds)):
                test = call(tree.operation, *tree.operands[:at], branch, *tree.operands[at + 1 :])
                yield from (call("and", taken, test), call("or", skipped, test))


def plain_values(tree: Tree) -> list[Tree]:
    """The plainest constants of a node's type."""
    plainest: dict[Type, tuple[object, ...]] = {INT: (0, 1), BOOL: (False, True), TEXT: ("",)}
    return [constant(value) for value in plainest.get(tree.type, ()) if constant(value) != tree]


def nearby_constants(tree: Tree) -> list[Tree]:
    """For an integer constant, the `nearby_numbers`."""
    return [*map(constant, nearby_numbers(tree.value))] if isinstance(tree, Constant) and tree.type == INT else []


def nearby_numbers(value: int) -> list[int]:
    """A number's neighbours, itself to fewer digits, and its low bits."""
    steps = [unit * 10**power for power in range(len(str(abs(value)))) for unit in (1, 5)]
    rounded = [value // step * step + up for step in steps for up in (0, step)]
    low_bits = [value % (1 << width) for width in (5, 8, 16, 32)]
    return [each for each in dict.fromkeys([value - 1, *rounded, *low_bits]) if each != value]


def look_alikes(tree: Tree, arguments: Sequence[Variable]) -> list[Tree]:
    """A node with another argument, another operation of the same types, or its operands exchanged."""
    if isinstance(tree, Variable):
        return [other for other in arguments if other.type == tree.type and other != tree]
    if not isinstance(tree, Call):
        return []
    own = OPERATIONS[tree.operation]
    others = [each for each in OPERATIONS.values() if (each.parameters, each.result) == (own.parameters, own.result)]
    found: list[Tree] = [Call(other.name, tree.operands, tree.type) for other in others if other is not own]
    if len(tree.operands) == 2 and tree.operands[0].type == tree.operands[1].type and own.name not in COMMUTATIVE:
        found.append(Call(own.name, tree.operands[::-1], tree.type))
    return found
