"""Making trees from solved parts, without the steps that do nothing."""

from collections.abc import Iterable
from functools import partial

from tensor_computer.algebra.terms import combination
from tensor_computer.language.cost import shortest_integer
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    State,
    Tree,
    Variable,
    While,
    bound_by,
    call,
    constant,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL

OPPOSITES = {"equal": "unequal", "unequal": "equal"}
CONVERSES = {"less": "at_most", "at_most": "less"}  # with the operands exchanged


def linear(terms: Iterable[tuple[int, Tree]], offset: int = 0) -> Tree:
    """The sum of multiples of trees, and an offset. What is added comes before what is subtracted."""
    if not (parts := [(weight, tree) for weight, tree in terms if weight]):
        return constant(offset)
    if offset:
        parts.append((1 if offset > 0 else -1, constant(abs(offset))))
    return combination(sorted(parts, key=lambda part: part[0] < 0))


def shifted(tree: Tree, offset: int) -> Tree:
    """A tree plus a constant."""
    return linear([(1, tree)], offset)


def negated(test: Tree) -> Tree:
    """The opposite of a test."""
    match test:
        case Call("not", (inner,)):
            return inner
        case Call(name, (a, b)) if name in OPPOSITES:
            return call(OPPOSITES[name], a, b)
        case Call(name, (a, b)) if name in CONVERSES:
            return call(CONVERSES[name], b, a)
    return call("not", test)


def chosen(test: Tree, then: Tree, otherwise: Tree) -> Tree:
    """`then if test else otherwise`, by `and` and `or` where a branch is a constant truth value."""
    if then.type != BOOL or not (isinstance(then, Constant) or isinstance(otherwise, Constant)):
        return call("if", test, then, otherwise)
    if not isinstance(then, Constant):
        return chosen(negated(test), otherwise, then)
    if isinstance(otherwise, Constant):
        return then if then == otherwise else test if then.value else negated(test)
    return call("or", test, otherwise) if then.value else call("and", negated(test), otherwise)


def at_least(tree: Tree, false: int, true: int) -> Tree:
    """A test that is false up to one value and true from a greater one, with the roundest threshold between them."""
    threshold = shortest_integer(false, true)
    return call("less" if threshold == false else "at_most", threshold, tree)


def at_most(tree: Tree, true: int, false: int) -> Tree:
    """A test that is true up to one value and false from a greater one, with the roundest threshold between them."""
    threshold = shortest_integer(true, false)
    return call("at_most" if threshold == true else "less", tree, threshold)


def applied(body: Tree, variable: Variable, value: Tree) -> Tree:
    """A body with a value for one of its variables, which keeps its name if it is read twice."""
    if isinstance(value, Variable) or sum(node == variable for node in walk(body)) < 2:
        return substituted(body, {variable: value})
    return Let(variable, value, body)


def renamed(tree: Tree, scope: tuple[tuple[Variable, Variable], ...] = ()) -> Tree:
    """A tree whose loops number their variables by depth, since parts that were found apart may share names.

    A name that is a plain word is kept where it is free. `scope` pairs each outer variable with its new one.
    """
    if isinstance(tree, Variable):
        return dict(scope).get(tree, tree)
    inner = scope
    for old in bound_by(tree):
        is_kept = not old.name[-1].isdigit() and all(old.name != new.name for _, new in inner)
        inner += ((old, old if is_kept else Variable(f"local{len(inner)}", old.type)),)
    outside, inside, new = partial(renamed, scope=scope), partial(renamed, scope=inner), dict(inner)
    if isinstance(tree, Constant | Call):
        return rebuilt(tree, outside)
    if isinstance(tree, Let):
        return Let(new[tree.variable], outside(tree.value), inside(tree.body))
    states = tuple(State(new[variable], outside(start), inside(update)) for variable, start, update in tree.states)
    if isinstance(tree, While):
        return While(states, inside(tree.test), inside(tree.result))
    items, sources = tuple(new[item] for item in tree.items), tuple(map(outside, tree.sources))
    index = tree.index and new[tree.index]
    if isinstance(tree, Fold):
        return Fold(items, sources, states, inside(tree.result), index)
    return Comprehension(items, sources, inside(tree.element), tree.test and inside(tree.test), index, states)
