"""Typed expression trees.

    x = Variable("x", INT)
    call("add", call("multiply", constant(3), x), constant(1))

Trees are immutable and hashable. A name is never bound again inside its own scope, so substitution needs no renaming.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.language.operations import OPERATIONS, result_type
from tensor_computer.language.schema import Schema
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of


@dataclass(frozen=True, slots=True)
class Constant:
    """A literal. A list is held as a tuple."""

    value: Any
    type: Type


@dataclass(frozen=True, slots=True)
class Variable:
    """An argument, or a name that a loop or a `Let` binds."""

    name: str
    type: Type


@dataclass(frozen=True, slots=True)
class Call:
    """One of `OPERATIONS`, applied. Make it with `call`, which checks the types."""

    operation: str
    operands: tuple[Tree, ...]
    type: Type


@dataclass(frozen=True, slots=True)
class Let:
    """`variable = value`, and then `body`."""

    variable: Variable
    value: Tree
    body: Tree

    @property
    def type(self) -> Type:
        """The type of the body."""
        return self.body.type


class State(NamedTuple):
    """A variable that a loop carries. All of a loop's states are updated at once, at the end of each turn."""

    variable: Variable
    start: Tree
    update: Tree


@dataclass(frozen=True, slots=True)
class Comprehension:
    """`[element for index, items in enumerate(zip(*sources)) if test]`: a map, filter, zip or, with states, a scan.

    Sources are lists. `test` and `element` see the states as they were before the turn.
    """

    items: tuple[Variable, ...]
    sources: tuple[Tree, ...]
    element: Tree
    test: Tree | None = None
    index: Variable | None = None
    states: tuple[State, ...] = ()

    @property
    def type(self) -> Type:
        """A list of the elements."""
        return list_of(self.element.type)


@dataclass(frozen=True, slots=True)
class Fold:
    """Update the states once for each item of the zipped sources. `result` then sees the states, but not the items."""

    items: tuple[Variable, ...]
    sources: tuple[Tree, ...]
    states: tuple[State, ...]
    result: Tree
    index: Variable | None = None

    @property
    def type(self) -> Type:
        """The type of the result."""
        return self.result.type


@dataclass(frozen=True, slots=True)
class While:
    """Update the states for as long as `test` holds. `result` then sees them."""

    states: tuple[State, ...]
    test: Tree
    result: Tree

    @property
    def type(self) -> Type:
        """The type of the result."""
        return self.result.type


Tree: TypeAlias = Constant | Variable | Call | Let | Comprehension | Fold | While


@dataclass(frozen=True)
class Function:
    """A whole program: one tree for each of the schema's results, over the variables of `parameters(schema)`."""

    name: str
    schema: Schema
    results: tuple[Tree, ...]


def parameters(schema: Schema) -> tuple[Variable, ...]:
    """The variables that stand for the arguments. Printers give them the columns' names."""
    return tuple(Variable(f"argument{at}", column.type) for at, column in enumerate(schema.arguments))


def constant(value: Any, type: Type | None = None) -> Constant:  # noqa: A002
    """A literal. Only an empty list needs its type given."""
    if isinstance(value, list | tuple):
        items = [constant(item, type and type.item) for item in value]
        return Constant(tuple(item.value for item in items), type or list_of(items[0].type))
    found = type or (BOOL if isinstance(value, bool) else TEXT if isinstance(value, str) else INT)
    return Constant(value if found == TEXT else bool(value) if found == BOOL else int(value), found)


def call(operation: str, *operands: Tree | int | str) -> Call:
    """An operation on trees. A plain number or text stands for that constant."""
    trees = tuple(constant(each) if isinstance(each, int | str) else each for each in operands)
    types = [each.type for each in trees]
    if (result := result_type(OPERATIONS[operation], types)) is None:
        raise TypeError(f"{operation} does not take ({', '.join(map(str, types))})")
    return Call(operation, trees, result)


def rebuilt(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """A tree with `change` applied to each of its children."""

    def states(old: tuple[State, ...]) -> tuple[State, ...]:
        return tuple(State(each.variable, change(each.start), change(each.update)) for each in old)

    match tree:
        case Call():
            return Call(tree.operation, tuple(map(change, tree.operands)), tree.type)
        case Let():
            return Let(tree.variable, change(tree.value), change(tree.body))
        case Comprehension():
            sources, test = tuple(map(change, tree.sources)), tree.test and change(tree.test)
            return replace(tree, sources=sources, test=test, element=change(tree.element), states=states(tree.states))
        case Fold():
            sources = tuple(map(change, tree.sources))
            return replace(tree, sources=sources, states=states(tree.states), result=change(tree.result))
        case While():
            return While(states(tree.states), change(tree.test), change(tree.result))
    return tree


def children(tree: Tree) -> list[Tree]:
    """The trees directly inside a tree."""
    if isinstance(tree, Call):
        return list(tree.operands)
    found: list[Tree] = []

    def note(child: Tree) -> Tree:
        found.append(child)
        return child

    rebuilt(tree, note)
    return found


def bound_by(tree: Tree) -> list[Variable]:
    """The variables that a loop or a `Let` binds."""
    match tree:
        case Let():
            return [tree.variable]
        case Comprehension() | Fold():
            index = [] if tree.index is None else [tree.index]
            return [*tree.items, *index, *(state.variable for state in tree.states)]
        case While():
            return [state.variable for state in tree.states]
    return []


def walk(tree: Tree) -> Iterator[Tree]:
    """A tree and everything inside it, outermost first."""
    yield tree
    for child in children(tree):
        yield from walk(child)


def free_variables(tree: Tree) -> set[Variable]:
    """The variables that a tree reads and does not bind."""
    if isinstance(tree, Variable):
        return {tree}
    return set().union(*map(free_variables, children(tree))) - set(bound_by(tree))


def substituted(tree: Tree, replacements: Mapping[Any, Tree]) -> Tree:
    """A tree with each occurrence of the given subtrees, usually variables, replaced."""
    return replacements[tree] if tree in replacements else rebuilt(tree, lambda child: substituted(child, replacements))
