"""What the rows leave open at a program's edges: where exactly a threshold lies, and which way a tie goes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tensor_computer.language.evaluation import runner
from tensor_computer.language.notation import to_text
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column
from tensor_computer.language.tree import Call, Constant, Function, Tree, call, free_variables, parameters
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import Place, edited, places
from tensor_computer.learn.cleanup.thresholds import Threshold, column_of, slack, thresholds

MOST_TRIED = 64  # rows, moved into a gap to see whether it matters
OTHER_WAY = {
    "less": "at_most",
    "at_most": "less",
    "divide_half_up": "divide_half_even",
    "divide_half_even": "divide_half_up",
}


class Gap(NamedTuple):
    """Inputs that no row decides, and programs that fit as well and decide them otherwise."""

    description: str  # empty where the programs may well be the same function
    variants: tuple[Function, ...]


def gaps(function: Function, checker: Checker) -> Iterator[Gap]:
    """The gaps of a program that passes the checker."""
    for threshold in thresholds(function):
        low, high = slack(function, threshold, checker)
        if low < high:
            variants = threshold.moved(function, low), threshold.moved(function, high)
            yield Gap(_describe(function, threshold, low, high, checker), variants)
    for place, node in places(function):
        if not (isinstance(node, Call) and node.operation in OTHER_WAY):
            continue
        is_rounding = node.operation.startswith("divide")
        if not is_rounding and any(isinstance(operand, Constant) for operand in node.operands):
            continue
        if not checker.passes(variant := edited(function, place, call(OTHER_WAY[node.operation], *node.operands))):
            continue
        if is_rounding:
            yield Gap("No row shows whether an exact half rounds up or to the even number.", (variant,))
            continue
        if _meets(function, place, node.operands[0], node.operands[1], checker):
            yield Gap("", (variant,))
        else:
            yield Gap(f"No row shows what a tie does in {_printed(function, node) or 'a comparison'}.", (variant,))


def _meets(function: Function, place: Place, a: Tree, b: "Tree | int", checker: Checker) -> bool:
    """Whether some row makes the test at a place with a equal to b. If so, it fails a program that divides by a - b."""
    test = dict(places(function))[place]
    undefined_if_equal = call("less", call("divide", 0, call("subtract", a, b)), 1)
    return not checker.passes(edited(function, place, call("and", undefined_if_equal, test)))


def _describe(function: Function, threshold: Threshold, low: int, high: int, checker: Checker) -> str:
    if (column := column_of(function, threshold.quantity)) is None:
        if high - low == 1 and _meets(function, threshold.place, threshold.quantity, low, checker):
            return ""
        first, last = (_printed(function, threshold.test(boundary)) for boundary in (low, high))
        if first is None or last is None:
            return f"A threshold could lie anywhere between {low - 1} and {high}: no row decides it."
        return f"A test could be anything from {first} to {last}: no row decides it."
    position = parameters(function.schema).index(threshold.quantity)
    first_way, last_way = (runner(threshold.moved(function, boundary)) for boundary in (low, high))
    inside = ((*row.arguments[:position], low, *row.arguments[position + 1 :]) for row in checker.rows[:MOST_TRIED])
    if high - low == 1 and all(first_way(arguments) == last_way(arguments) for arguments in inside):
        return ""
    below, above = (to_text(value, column) for value in (low - 1, high))
    return f"The threshold of {column.name} could lie anywhere between {below} and {above}: no row decides it."


def _printed(function: Function, test: Tree) -> str | None:
    """A test as Python, if it reads only arguments and takes one line."""
    if not free_variables(test) <= set(parameters(function.schema)):
        return None
    schema = replace(function.schema, results=(Column("test", "boolean"),))
    _, *lines = to_python(Function("test", schema, (test,))).short.splitlines()
    return f"`{lines[0].strip().removeprefix('return ')}`" if len(lines) == 1 else None
