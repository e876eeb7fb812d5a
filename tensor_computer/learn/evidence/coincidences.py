"""Parts of a program that may be right only because the rows happen to be alike.

The search keeps one expression for each behaviour on the rows, so it never offers what these parts hide.
"""

from collections.abc import Iterator, Sequence

from tensor_computer.language.evaluation import runner
from tensor_computer.language.tree import Call, Constant, Function, Tree, call, constant, free_variables, parameters
from tensor_computer.language.types import TEXT, Value
from tensor_computer.language.values import leaves
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import edited, places

MOST_SEPARATORS = 8


def cut_at_separators(function: Function, checker: Checker) -> Iterator[Function]:
    """The program with text cut at a separator, where it counts characters and every row has one at that place."""
    texts = [value for value in leaves([*checker.rows[0].arguments]) if isinstance(value, str)]
    separators = [each for each in dict.fromkeys("".join(texts)) if not each.isalnum()][:MOST_SEPARATORS]
    for place, node in places(function):
        others = (edited(function, place, cut) for separator in separators for cut in _cuts(node, separator))
        yield from filter(checker.passes, others)


def with_constant_parts(function: Function, checker: Checker) -> Iterator[Function]:
    """The program with a constant in place of a part that has one value in every row."""
    arguments = set(parameters(function.schema))
    for place, node in places(function):
        if isinstance(node, Constant) or not free_variables(node) <= arguments:
            continue
        value = _only_value(Function(function.name, function.schema, (node,)), checker)
        if value is not None and checker.passes(other := edited(function, place, constant(value[0], node.type))):
            yield other


def _cuts(node: Tree, separator: str) -> list[Tree]:
    """What a slice of text could mean, without the separator and with it."""
    match node:
        case Call("take", (text, Constant())) if node.type == TEXT:
            parts = [call(name, text, separator) for name in ("before", "before_last")]
            return [*parts, *(call("concatenate", part, separator) for part in parts)]
        case Call("drop", (text, Constant(start))) if node.type == TEXT:
            names = ("after_last", "after") if start < 0 else ("after", "after_last")
            parts = [call(name, text, separator) for name in names]
            return [*parts, *(call("concatenate", separator, part) for part in parts)]
    return []


def _only_value(part: Function, checker: Checker) -> Sequence[Value] | None:
    run = runner(part, checker.turns)
    first = run(checker.rows[0].arguments)
    return first if all(run(row.arguments) == first for row in checker.rows) else None
