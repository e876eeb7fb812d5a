"""Shapes that a search makes and a Python programmer would not, rewritten as what they would.

The trees that come out are only for printing. They may hold `accumulate_add`, `accumulate_max` and `accumulate_min`.
"""

from dataclasses import replace
from functools import reduce

from tensor_computer.language.operations import COMMUTATIVE
from tensor_computer.language.printing.binding import fresh
from tensor_computer.language.printing.code import flattened
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    Tree,
    Variable,
    While,
    children,
    free_variables,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import TEXT, item_of

ACCUMULATED = ("add", "max", "min")
READ_TWICE = ("mode",)  # their Python names the list twice


def with_idioms(tree: Tree) -> Tree:
    """The same values, more plainly. The tree's variables must be `distinct`."""
    tree = rebuilt(tree, with_idioms)
    if isinstance(tree, Comprehension | Fold):
        tree = _in_order(_unnested(tree))
    match tree:
        case Comprehension((item,), (source,), element, None, _, ()) if element == item:
            return source
        case Comprehension((item,), (source,), element, None, index, (state,)) if element == state.update:
            return _accumulated(element, item, source, index, state.variable, state.start) or tree
        case Call("join", (Constant() as separator, parts)) if items := listed(parts):
            return joined(separator, items)
        case Call(operation, (items,)) if operation in READ_TWICE and not isinstance(items, Variable):
            return Let(name := fresh("items0", items.type), items, Call(operation, (name,), tree.type))
    return tree


def listed(tree: Tree) -> list[Tree] | None:
    """The items of a list that is put together from single ones."""
    items: list[Tree] = []
    for part in flattened(tree, "concatenate"):
        match part:
            case Call("singleton", (item,)):
                items.append(item)
            case Constant(tuple(values), kind):
                items += (Constant(value, item_of(kind)) for value in values)
            case _:
                return None
    return items


def joined(separator: Tree, items: list[Tree]) -> Tree:
    """Texts with a separator between them, and no list."""
    pieces = [each for item in items for each in (separator, item)][1:]
    return reduce(lambda a, b: Call("concatenate", (a, b), TEXT), pieces)


def _unnested(loop: Comprehension | Fold) -> Comprehension | Fold:
    """A loop over a mapped list as one loop, where that repeats no work."""
    match loop.items, loop.sources:
        case (item,), (Comprehension(items, sources, element, None, None, ()),):
            inside = [node for child in children(loop) for node in walk(child)]
            inner_loops = [node for node in inside if isinstance(node, Comprehension | Fold | While)]
            if inside.count(item) == 1 and not any(item in free_variables(node) for node in inner_loops):
                single = substituted(replace(loop, items=items, sources=sources), {item: element})
                assert isinstance(single, Comprehension | Fold)
                return single
    return loop


def _in_order(loop: Comprehension | Fold) -> Tree:
    """`x + y`, not `y + x`, where x and y are the items of a zip."""

    def ordered(tree: Tree) -> Tree:
        match tree:
            case Call(operation, (a, b)) if operation in COMMUTATIVE and a in loop.items and b in loop.items:
                return Call(operation, tuple(sorted((a, b), key=loop.items.index)), tree.type)
        return rebuilt(tree, ordered)

    return ordered(loop) if len(loop.items) > 1 else loop


def _accumulated(
    step: Tree, item: Variable, source: Tree, index: Variable | None, state: Variable, start: Tree
) -> Tree | None:
    match step, start:
        case Call("if", (Call("equal", (a, Constant(0)) | (Constant(0), a)), first, later)), _ if (a, first) == (
            index,
            item,
        ):
            step = later
        case Call("add"), Constant(0):
            pass
        case _:
            return None
    if isinstance(step, Call) and step.operation in ACCUMULATED and {*step.operands} == {state, item}:
        return Call(f"accumulate_{step.operation}", (source,), source.type)
    return None
