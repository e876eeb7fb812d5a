"""Small changes to a policy. Each puts a constant in one place, so several can be made together."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tensor_computer.language.cost import shortest_integer, tree_bits
from tensor_computer.language.evaluation import evaluator
from tensor_computer.language.schema import Schema
from tensor_computer.language.tree import (
    Call,
    Constant,
    Function,
    Let,
    Tree,
    call,
    constant,
    rebuilt,
    substituted,
    walk,
)
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.cleanup.edits import Place, edited, places

Edit: TypeAlias = tuple[Place, Tree]

SCOPE = {INT: 16}  # so that a reading costs the same in every environment
STATEMENT_BITS = 10.0
NUDGE = 0.15  # of a constant


def statements_in(tree: Tree) -> int:
    """Its tests, branches and arithmetic operations."""
    return sum(isinstance(node, Call) and node.type.item is None for node in walk(tree))


def length_of(tree: Tree) -> float:
    """Its description length, in statements of a usual length."""
    return tree_bits(tree, SCOPE) / STATEMENT_BITS


def edits(tree: Tree, *, nudging: bool = False) -> Iterator[Edit]:
    """Drop a rule, a test or a term, or round a weight or a threshold. With `nudging`, also move one either way."""
    for place, node in places(_function(tree)):
        if not isinstance(node, Call):
            continue
        for at, operand in enumerate(node.operands):
            if operand.type == BOOL:
                truths = {"and": [True], "or": [False]}.get(node.operation, [False, True])
                yield from (((*place, at), constant(truth)) for truth in truths)
            elif isinstance(operand, Constant) and node.operation in ("less", "at_most", "multiply", "add", "subtract"):
                value, reach = operand.value, int(abs(operand.value) * NUDGE)
                values = {0, shortest_integer(value - reach, value + reach)}
                values |= {value - reach - 1, value + reach + 1} if nudging else set()
                yield from (((*place, at), constant(each)) for each in sorted(values - {value}))
            elif node.operation in ("add", "subtract") and getattr(operand, "operation", "") not in ("add", "multiply"):
                yield (*place, at), constant(0)


def with_edits(tree: Tree, chosen: Iterable[Edit]) -> Tree:
    """The policy after these edits, less what they leave idle."""
    function = _function(tree)
    for place, new in sorted(chosen, key=lambda edit: -len(edit[0])):
        function = edited(function, place, new)
    return folded(function.results[0])


def folded(tree: Tree) -> Tree:
    """The same policy, with its constants folded."""
    match tree := rebuilt(tree, folded):
        case Let(variable, value, body) if isinstance(value, Constant) or [*walk(body)].count(variable) < 2:
            return folded(substituted(body, {variable: value}))
        case Call(_, operands, kind) if kind.item is None and all(isinstance(each, Constant) for each in operands):
            return constant(evaluator(tree)({}))
        case Call("if", (test, a, b)) if isinstance(test, Constant) or a == b:
            return a if test == constant(True) else b
        case Call("and" | "or" as operation, (Constant(value) as known, other) | (other, Constant(value) as known)):
            return other if value == (operation == "and") else known
        case Call("add" | "subtract", (a, Constant(0))) | Call("add", (Constant(0), a)):
            return a
        case Call("subtract", (Constant(0), a)):
            return call("negate", a)
        case Call("multiply", (Constant(0 | 1 as factor), a)):
            return a if factor else constant(0)
        case Call("at_most", (Call("max", (Constant() as known, a) | (a, Constant() as known)), Constant() as limit)):
            return call("at_most", a, limit) if known.value <= limit.value else constant(False)
    return tree


def within_choices(tree: Tree, count: int) -> Tree:
    """The tree held from 0 to `count` - 1, unless every branch plainly ends there."""
    return tree if _leaves(tree) <= {*map(constant, range(count))} else call("min", call("max", tree, 0), count - 1)


def _leaves(tree: Tree) -> set[Tree]:
    if isinstance(tree, Call) and tree.operation == "if":
        return _leaves(tree.operands[1]) | _leaves(tree.operands[2])
    return {tree}


def _function(tree: Tree) -> Function:
    return Function("policy", Schema((), ()), (tree,))
