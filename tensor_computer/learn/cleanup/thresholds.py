"""Comparisons with a constant: how far the rows let the constant move, and the roundest place for it."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Column, Row
from tensor_computer.language.tree import Call, Constant, Function, Tree, call, free_variables, parameters
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.cleanup.edits import Place, edited, places

FARTHEST = 1 << 62
NEAREST_ROWS = 32  # on each side of a threshold


class Threshold(NamedTuple):
    """A test that parts the values of `quantity` below `boundary` from those at it or above."""

    place: Place
    quantity: Tree
    boundary: int
    holds_below: bool

    def test(self, boundary: int, inclusive: bool = False) -> Tree:
        """The test at another boundary: with `<`, or with `<=` and the number before it."""
        if self.holds_below:
            return call("at_most" if inclusive else "less", self.quantity, boundary - inclusive)
        return call("less" if inclusive else "at_most", boundary - inclusive, self.quantity)

    def moved(self, function: Function, boundary: int) -> Function:
        """The program with the test at another boundary."""
        return edited(function, self.place, self.test(boundary))


def thresholds(function: Function) -> Iterator[Threshold]:
    """Each comparison of a program with a constant."""
    for place, node in places(function):
        match node:
            case Call("less" | "at_most" as operation, (quantity, Constant(value))):
                yield Threshold(place, quantity, value + (operation == "at_most"), holds_below=True)
            case Call("less" | "at_most" as operation, (Constant(value), quantity)):
                yield Threshold(place, quantity, value + (operation == "less"), holds_below=False)


def slack(function: Function, threshold: Threshold, checker: Checker) -> tuple[int, int]:
    """The lowest and the highest boundary at which the program still fits."""

    def fits(boundary: int) -> bool:
        return checker.passes(threshold.moved(function, boundary))

    below = _farthest(lambda distance: fits(threshold.boundary - distance))
    return threshold.boundary - below, threshold.boundary + _farthest(lambda up: fits(threshold.boundary + up))


def with_round_thresholds(function: Function, checker: Checker) -> Function:
    """The program with each threshold at the roundest number that the rows allow: from 100.00, not above 100.32."""
    for position, _ in enumerate(list(thresholds(function))):
        threshold = list(thresholds(function))[position]
        low, high = slack(function, threshold, checker)
        choices = (
            (number + inclusive, inclusive)
            for numbers in _round_numbers(low - 1, high, column_of(function, threshold.quantity), function)
            for inclusive in (False, True)
            for number in numbers
        )
        boundary, inclusive = next(choice for choice in choices if low <= choice[0] <= high)
        rounded = edited(function, threshold.place, threshold.test(boundary, inclusive))
        function = rounded if checker.passes(rounded) else function
    return function


def rows_near_thresholds(function: Function, rows: Sequence[Row]) -> list[Row]:
    """The rows of a large table that pin its thresholds down, which a sample would miss."""
    near = []
    for threshold in thresholds(function):
        if free_variables(threshold.quantity) <= set(parameters(function.schema)):
            values = zip(_values(function, threshold.quantity, rows), rows, strict=True)
            offsets = [(value - threshold.boundary, row) for value, row in values if value is not None]
            offsets.sort(key=lambda pair: abs(pair[0]))
            near += [row for offset, row in offsets if offset < 0][:NEAREST_ROWS]
            near += [row for offset, row in offsets if offset >= 0][:NEAREST_ROWS]
    return near


def column_of(function: Function, quantity: Tree) -> Column | None:
    """The argument that a tree is, if it is one."""
    columns: dict[Tree, Column] = dict(zip(parameters(function.schema), function.schema.arguments, strict=True))
    return columns.get(quantity)


def _values(function: Function, quantity: Tree, rows: Sequence[Row]) -> list[Any]:
    """A quantity's value in each row, or None. Most are plain arguments, which need no evaluating."""
    if quantity in (arguments := parameters(function.schema)):
        position = arguments.index(quantity)
        return [row.arguments[position] for row in rows]
    run = runner(Function(function.name, function.schema, (quantity,)))
    return [results[0] if (results := run(row.arguments)) else None for row in rows]


def _farthest(fits: Callable[[int], bool]) -> int:
    """The greatest distance that fits, by doubling and then bisection."""
    good, bad = 0, 1
    while bad < FARTHEST and fits(bad):
        good, bad = bad, 2 * bad
    while bad - good > 1 and bad < FARTHEST:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if fits(middle) else (good, middle)
    return good


def _round_numbers(low: int, high: int, column: Column | None, function: Function) -> Iterator[list[int]]:
    """Groups of equally round numbers about a range, the roundest first, and in each the most central first."""
    middle = (low + high + 1) // 2
    if column and column.kind == "date" and 1 < middle < date.max.toordinal() - 366:
        day = date.fromordinal(middle)
        for months in (12, 3, 1):
            first = day.year * 12 + (day.month - 1) // months * months
            yield [date(month // 12, month % 12 + 1, 1).toordinal() for month in (first, first + months)]
    if function.schema.bits or (column and column.hexadecimal):
        steps = [1 << power for power in range(64)]
    else:
        steps = sorted({unit * 10**power for power in range(19) for unit in (1, 5, 25)})
    for step in sorted(steps, reverse=True):
        below = middle // step * step
        yield sorted((below, below + step), key=lambda number: abs(number - middle))
