"""Running trees in Python: the reference for every other form of them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import cache
from typing import Any, TypeAlias

from tensor_computer.language import runtime
from tensor_computer.language.operations import FACTORABLE, LONGEST, OPERATIONS
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Fold,
    Function,
    Let,
    State,
    Tree,
    Variable,
    While,
    parameters,
)
from tensor_computer.language.types import INT, LARGEST, SMALLEST, Value

Scope: TypeAlias = dict[str, Any]
Evaluator: TypeAlias = Callable[[Scope], Any]

MAX_TURNS = 100_000  # of a `While`, after which it counts as endless
TURNS_LEFT = ""  # where a scope keeps count, under a name that no variable has
UNDEFINED = (ArithmeticError, LookupError, ValueError, TypeError)  # what Python raises for an undefined operation
_NAMES = {**vars(runtime), "math": math, "re": re, "date": date, "LONGEST": LONGEST, "FACTORABLE": FACTORABLE}


def runner(function: Function, turns: int | None = None) -> Callable[[Sequence[Value]], tuple[Value, ...] | None]:
    """A function from arguments to results. It gives None where the program is undefined, or needs over `turns`."""
    names = [variable.name for variable in parameters(function.schema)]
    evaluators = [evaluator(tree, function.schema.bits) for tree in function.results]

    def run(arguments: Sequence[Value]) -> tuple[Value, ...] | None:
        scope: Scope = dict(zip(names, arguments, strict=True))
        if turns is not None:
            scope[TURNS_LEFT] = iter(range(turns))
        try:
            return tuple(evaluate(scope) for evaluate in evaluators)
        except UNDEFINED:
            return None

    return run


def value_or_none(evaluate: Evaluator, scope: Scope) -> Any:
    """An evaluator's value, or None where it is undefined."""
    try:
        return evaluate(scope)
    except UNDEFINED:
        return None


def evaluator(tree: Tree, bits: int | None = None) -> Evaluator:
    """A function from the variables by name to the value, which raises one of `UNDEFINED` where there is none."""
    match tree:
        case Constant():
            value = _as_lists(tree.value)
            return lambda scope: value
        case Variable(name):
            return lambda scope: scope[name]
        case Call():
            return _call(tree, bits)
        case Let():
            name, bound, body = tree.variable.name, evaluator(tree.value, bits), evaluator(tree.body, bits)
            return lambda scope: body({**scope, name: bound(scope)})
        case Comprehension():
            return _comprehension(tree, bits)
        case Fold():
            return _fold(tree, bits)
        case While():
            return _while(tree, bits)


def inner_scopes(tree: Tree, outer: Scope, bits: int | None = None) -> Iterator[Scope]:
    """What the body of a `Let` sees, or that of a loop in each of its turns."""
    if isinstance(tree, Let):
        yield outer | {tree.variable.name: evaluator(tree.value, bits)(outer)}
    elif isinstance(tree, Comprehension | Fold | While):
        states = _States(tree.states, bits)
        scope = states.started(outer)
        test = evaluator(tree.test, bits) if isinstance(tree, While) else None
        for _ in range(MAX_TURNS) if isinstance(tree, While) else _turns(tree, bits)(scope):
            yield dict(scope)
            if test is not None and not test(scope):
                return
            states.update(scope)


@cache
def meaning(name: str, bits: int | None = None) -> Callable[..., Any]:
    """An operation as a Python function. Integers wrap at `bits`, or else must fit 64 bits."""
    operation = OPERATIONS[name]
    body = operation.python
    if operation.result == INT:
        body = f"exact({body})" if bits is None else f"({body}) & {(1 << bits) - 1}"
    source = f"lambda {', '.join('abc'[: len(operation.parameters)])}: ({body}) if {operation.requires} else refuse()"
    return eval(source, {**_NAMES, "exact": _exact, "refuse": _refuse})  # the source is the table's, never a user's


def _exact(value: int) -> int:
    if not SMALLEST <= value <= LARGEST:
        raise OverflowError("an integer needs more than 64 bits")
    return value


def _refuse() -> None:
    raise ValueError("an operand is outside the operation's domain")


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if isinstance(value, tuple) else value


def _call(tree: Call, bits: int | None) -> Evaluator:
    apply = meaning(tree.operation, bits)
    match tree.operation, [evaluator(operand, bits) for operand in tree.operands]:
        case "if", [test, then, otherwise]:
            return lambda scope: then(scope) if test(scope) else otherwise(scope)
        case "and", [a, b]:
            return lambda scope: a(scope) and b(scope)
        case "or", [a, b]:
            return lambda scope: a(scope) or b(scope)
        case _, [a]:
            return lambda scope: apply(a(scope))
        case _, [a, b]:
            return lambda scope: apply(a(scope), b(scope))
        case _, [a, b, c]:
            return lambda scope: apply(a(scope), b(scope), c(scope))
    raise TypeError(f"{tree.operation} has {len(tree.operands)} operands")


class _States:
    """Starts and updates a loop's states."""

    def __init__(self, states: Sequence[State], bits: int | None) -> None:
        self._starts = [(state.variable.name, evaluator(state.start, bits)) for state in states]
        self._updates = [(state.variable.name, evaluator(state.update, bits)) for state in states]

    def started(self, scope: Scope) -> Scope:
        return scope | {name: start(scope) for name, start in self._starts}

    def update(self, scope: Scope) -> None:
        if TURNS_LEFT in scope and next(scope[TURNS_LEFT], None) is None:
            raise OverflowError("the loops took too many turns")
        if self._updates:
            scope.update([(name, update(scope)) for name, update in self._updates])


def _turns(tree: Comprehension | Fold, bits: int | None) -> Callable[[Scope], Iterator[None]]:
    """Binds the items and the index in a scope, turn by turn."""
    names, sources = [item.name for item in tree.items], [evaluator(source, bits) for source in tree.sources]

    def turns(scope: Scope) -> Iterator[None]:
        for at, items in enumerate(zip(*[source(scope) for source in sources], strict=False)):
            scope.update(zip(names, items, strict=True))
            if tree.index is not None:
                scope[tree.index.name] = at if bits is None else at & ((1 << bits) - 1)
            yield

    return turns


def _comprehension(tree: Comprehension, bits: int | None) -> Evaluator:
    turns, states, element = _turns(tree, bits), _States(tree.states, bits), evaluator(tree.element, bits)
    test = None if tree.test is None else evaluator(tree.test, bits)

    def evaluate(outer: Scope) -> list[Value]:
        scope, found = states.started(outer), []
        for _ in turns(scope):
            if test is None or test(scope):
                found.append(element(scope))
            states.update(scope)
        return found

    return evaluate


def _fold(tree: Fold, bits: int | None) -> Evaluator:
    turns, states, result = _turns(tree, bits), _States(tree.states, bits), evaluator(tree.result, bits)

    def evaluate(outer: Scope) -> Any:
        scope = states.started(outer)
        for _ in turns(scope):
            states.update(scope)
        return result(scope)

    return evaluate


def _while(tree: While, bits: int | None) -> Evaluator:
    states, test, result = _States(tree.states, bits), evaluator(tree.test, bits), evaluator(tree.result, bits)

    def evaluate(outer: Scope) -> Any:
        scope = states.started(outer)
        for _ in range(MAX_TURNS):
            if not test(scope):
                return result(scope)
            states.update(scope)
        raise OverflowError(f"a loop took more than {MAX_TURNS:,} turns")

    return evaluate
