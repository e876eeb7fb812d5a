"""Which variables a tree binds: making them distinct, and binding a new one for each subtree that is repeated."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Let,
    Tree,
    Variable,
    While,
    bound_by,
    children,
    free_variables,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import Type

LAZY = ("if", "and", "or")
RESULTS = "results"
SMALLEST_SHARED = 4  # nodes: `x + 1` is clearer written twice than named
NEVER_FAIL = frozenset(
    {"add", "subtract", "multiply", "negate", "abs", "min", "max", "length", "sum", "days_between", "indicator", *LAZY}
    | {"equal", "unequal", "less", "at_most", "not", "bit_and", "bit_or", "bit_xor", "words", "lower", "upper"}
)
_serials = count()


def fresh(hint: str, type: Type) -> Variable:  # noqa: A002
    """A variable that is distinct from every other."""
    return Variable(f"{hint}#{next(_serials)}", type)


def hint_of(variable: Variable) -> str:
    """The name that a variable had, or was asked for under, before it was made distinct."""
    return variable.name.partition("#")[0]


def together(results: Sequence[Tree]) -> Tree:
    """A function's results as one tree, so that they can share subtrees."""
    return results[0] if len(results) == 1 else Call(RESULTS, tuple(results), Type(RESULTS))


def with_binders(tree: Tree, change: Callable[[Variable], Variable]) -> Tree:
    """A node with `change` applied to the variables that it binds, and not to their uses."""
    if isinstance(tree, Let):
        return replace(tree, variable=change(tree.variable))
    if isinstance(tree, Comprehension | Fold):
        tree = replace(tree, items=tuple(map(change, tree.items)), index=tree.index and change(tree.index))
    if isinstance(tree, Comprehension | Fold | While):
        return replace(tree, states=tuple(state._replace(variable=change(state.variable)) for state in tree.states))
    return tree


def distinct(tree: Tree, renamed: dict[Variable, Variable] | None = None) -> Tree:
    """A copy in which no variable is bound twice, and no node but a variable occurs twice."""
    if isinstance(tree, Variable):
        return (renamed or {}).get(tree, tree)
    if isinstance(tree, Constant):
        return replace(tree)
    inner = (renamed or {}) | {variable: fresh(hint_of(variable), variable.type) for variable in bound_by(tree)}
    return with_binders(rebuilt(tree, lambda child: distinct(child, inner)), inner.__getitem__)


def shared(tree: Tree, *, overflows: bool) -> Tree:
    """A tree that computes each repeated subtree once. Nothing that can fail moves out of the branch that guards it.

    Where arithmetic `overflows`, anything can fail.
    """
    if isinstance(tree, Constant | Variable):
        return tree
    counts = Counter(node for node in walk(tree) if not isinstance(node, Constant | Variable))
    repeated = [node for node, times in counts.items() if times > 1 and _is_worth_a_name(node)]
    if repeated:
        certain, outer = set(_always_evaluated(tree)), free_variables(tree)
        for node in repeated:
            if free_variables(node) <= outer and (node in certain or (not overflows and _never_fails(node))):
                variable = fresh("shared0", node.type)
                return shared(Let(variable, node, substituted(tree, {node: variable})), overflows=overflows)
    return rebuilt(tree, lambda child: shared(child, overflows=overflows))


def _is_worth_a_name(tree: Tree) -> bool:
    if isinstance(tree, Call) and tree.operation in ("words", "split", "sort", "sum", "digits", "days_between"):
        return True
    return sum(1 for _ in walk(tree)) >= SMALLEST_SHARED


def _never_fails(tree: Tree) -> bool:
    return all(
        isinstance(node, Constant | Variable) or (isinstance(node, Call) and node.operation in NEVER_FAIL)
        for node in walk(tree)
    )


def _always_evaluated(tree: Tree) -> Iterator[Tree]:
    yield tree
    inner = children(tree)
    match tree:
        case Call(operation, (first, *others)) if operation in LAZY:
            inner = [first]
            if operation == "if":
                yield from set(_always_evaluated(others[0])) & set(_always_evaluated(others[1]))
        case Comprehension() | Fold():
            inner = [*tree.sources, *(state.start for state in tree.states)]
        case While():
            inner = [tree.test, *(state.start for state in tree.states)]
    for child in inner:
        yield from _always_evaluated(child)
