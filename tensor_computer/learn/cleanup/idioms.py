"""Plain code for clever code. The shortest test for an even number is `x < (x ^ 1)`, but people write `x % 2 == 0`.

A part that uses a trick is searched for again without it, on the values that it meets in the rows.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from tensor_computer.language.cost import labels_of
from tensor_computer.language.evaluation import UNDEFINED, Scope, inner_scopes
from tensor_computer.language.schema import Row, Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    Function,
    Tree,
    Variable,
    bound_by,
    children,
    free_variables,
    parameters,
    walk,
)
from tensor_computer.language.types import TEXT
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import Place, edited, places, with_fresh_names
from tensor_computer.learn.trees.context import EVERYTHING, Context, Setting, frozen
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.solver import solve

TRICK_BITS = 12.0  # how much longer a part may be for each trick that it loses
EFFORT, MOST_SEARCHES = 1_000_000, 6
MOST_BITS, MOST_CASES, MOST_SCOPES = 70.0, 200, 2000  # of a part that is searched for again
MASKS = frozenset({"bit_and", "bit_or", "bit_xor", "bit_not", "shift_left", "shift_right"})
ON_FACTORS = frozenset({"gcd", "is_prime", "divisors", "prime_factors"})
RARE = MASKS | ON_FACTORS | {"binomial", "power", "factorial", "isqrt", "bit_count", "bit_length", "digits", "mode"}
EDITS = frozenset({"take", "drop", "replace", "before", "after", "before_last", "after_last", "reverse", "every"})


def without_tricks(function: Function, checker: Checker, barred: Collection[str]) -> Function:
    """The program with plainer parts where there are any, the outermost first."""
    tried: set[Tree] = set()
    while len(tried) < MOST_SEARCHES:
        parts = ((place, node) for place, node in places(function) if node not in tried)
        goals = ((place, node, _goal(function, place, node, checker.rows, barred)) for place, node in parts)
        if (found := next((each for each in goals if each[2] is not None), None)) is None:
            break
        place, node, goal = found
        assert goal is not None
        tried.add(node)
        for _ in solve(goal, EFFORT):
            pass
        ranked = sorted(
            (_length(each.tree, goal.context, function.schema), at) for at, each in enumerate(goal.solutions)
        )
        plainer = (edited(function, place, goal.solutions[at].tree) for bits, at in ranked if bits < goal.bound)
        if (better := next(filter(checker.passes, map(with_fresh_names, plainer)), None)) is not None:
            function = better
    return function


def _is_trick(node: Tree, schema: Schema) -> bool:
    """Whether an operation is put to a use that it is not known for."""
    match node:
        case Call(operation, operands) if operation in MASKS:
            on_bits = schema.bits or any(each.hexadecimal or each.bytes for each in schema.arguments + schema.results)
            return not on_bits and (operation == "bit_not" or isinstance(operands[-1], Constant))
        case Call("binomial" | "power", (Constant(base), _)):
            return node.operation == "binomial" or base < 2
        case Call("divide" | "modulo", (a, b)):
            return (isinstance(b, Constant) and b.value < 0) or (isinstance(a, Constant) and abs(a.value) < 2)
        case Call("is_prime" | "isqrt" | "bit_count" | "bit_length", (Call("modulo"),)):
            return True
        case Call(operation, (Constant() as text, *_)) if operation in EDITS:
            return text.type == TEXT
        case Call("join", (separator, _)):
            return not isinstance(separator, Constant)
        case Call("length", (Call("repeat" | "range" | "concatenate") | Comprehension(test=None),)):
            return True
        case Call("equal" | "unequal", (a, b)) if a.type.is_sequence:
            return any(y in children(x) and _grows(x) for x, y in ((a, b), (b, a)))
    return False


def _grows(tree: Tree) -> bool:
    return isinstance(tree, Comprehension) or (isinstance(tree, Call) and tree.operation in ("concatenate", "repeat"))


def _length(tree: Tree, context: Context, schema: Schema) -> float:
    return context.bits_of(tree) + TRICK_BITS * sum(_is_trick(node, schema) for node in walk(tree))


def _goal(function: Function, place: Place, part: Tree, rows: Sequence[Row], barred: Collection[str]) -> Goal | None:
    """The task of writing a short part without its tricks, or None if it has none."""
    schema, variables = function.schema, sorted(free_variables(part), key=lambda each: each.name)
    if not variables or not any(_is_trick(node, schema) for node in walk(part)):
        return None
    calls = [node for node in walk(part) if isinstance(node, Call)]
    tricks = {node.operation for node in calls if _is_trick(node, schema)} & RARE
    unused = RARE - {node.operation for node in calls}
    allowed = EVERYTHING - tricks - unused - {*barred}
    setting = Setting(np.random.default_rng(0), schema.bits, allowed, labels=labels_of(schema))
    if Context(setting, {each: [] for each in variables}, {}).bits_of(part) > MOST_BITS:
        return None
    names = [each.name for each in variables]
    met = [[scope[name] for name in names] for scope in islice(_scopes(function, place, rows), MOST_SCOPES)]
    goal = _matching(part, variables, met, setting, schema)
    if goal is not None and goal.information < goal.bound:  # so few values could be matched by chance
        goal = _matching(part, variables, [*met, *chain.from_iterable(map(_neighbours, met))], setting, schema)
    return goal


def _matching(
    part: Tree, variables: list[Variable], cases: list[list[Any]], setting: Setting, schema: Schema
) -> Goal | None:
    """The task of giving a part's values, in those of the cases where it has one."""
    cases = list({tuple(map(frozen, case)): case for case in cases}.values())[:MOST_CASES]
    columns = {each: [case[at] for case in cases] for at, each in enumerate(variables)}
    context = Context(setting, columns, dict.fromkeys(variables, 0.0))
    values = context.column(part) if cases else []
    if not (defined := [row for row, value in enumerate(values) if value is not None]):
        return None
    wanted, bound = [values[row] for row in defined], _length(part, context, schema)
    return Goal(context.restricted(defined), part.type, wanted, bound=bound, margin=TRICK_BITS)


def _neighbours(case: list[Any]) -> Iterator[list[Any]]:
    """A case with one value changed a little."""
    for at, value in enumerate(case):
        if isinstance(value, list | str):
            changed: list[Any] = [value[1:], value[:-1], value[:1], value[-2:]]
        else:
            changed = [not value] if isinstance(value, bool) else [value + 1, value + 2, value // 2]
        yield from ([*case[:at], each, *case[at + 1 :]] for each in changed)


def _scopes(function: Function, place: Place, rows: Sequence[Row]) -> Iterator[Scope]:
    """The variables' values each time that the node at a place could be reached."""

    def inside(tree: Tree, path: Place, scope: Scope) -> Iterator[Scope]:
        if not path:
            yield scope
            return
        child = children(tree)[path[0]]
        reads_bound = free_variables(child) & set(bound_by(tree))
        for inner in inner_scopes(tree, scope, function.schema.bits) if reads_bound else [scope]:
            yield from inside(child, path[1:], inner)

    names = [each.name for each in parameters(function.schema)]
    for row in rows:
        with suppress(*UNDEFINED):
            yield from inside(function.results[place[0]], place[1:], dict(zip(names, row.arguments, strict=True)))
