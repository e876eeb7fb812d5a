"""Trying many edits of one program, quickly, on the rows that it gets right."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Row
from tensor_computer.language.tree import Call, Constant, Function, Tree, call, rebuilt, walk
from tensor_computer.language.types import INT

MOST_ROWS, MOST_CHARACTERS = 400, 40_000  # of the rows that edits are tried on
FEWEST_TURNS, MOST_TURNS = 256, 1 << 18


class Checker:
    """An edit may make a loop endless, so it gets only a few times the turns that the program needs."""

    def __init__(self, function: Function, rows: Sequence[Row], barred: Collection[str] = ()) -> None:
        self.rows, self.turns = list(rows), FEWEST_TURNS
        self._barred, self._exact = barred, set[int]()
        self._allowed = self._faults(function)
        while self.turns < MOST_TURNS and not self.passes(function):
            self.turns *= 4
        self.turns *= 4
        # A division that never leaves a remainder is no accident, and would hide small errors in what it divides.
        for divisor in sorted(_divisors(function)):
            self._exact.add(divisor)
            if not self.passes(function):
                self._exact.remove(divisor)

    def passes(self, function: Function) -> bool:
        """Whether a program gets every row right. A row that refutes one is tried first on the next."""
        at = next(self._failures(function), None)
        if at:
            self.rows.insert(0, self.rows.pop(at))
        return at is None and self._faults(function) <= self._allowed

    def failures(self, function: Function, most: int) -> list[Row] | None:
        """The rows that a program gets wrong, or None if there are more than `most`."""
        found = [self.rows[at] for at in islice(self._failures(function), most + 1)]
        return found if len(found) <= most else None

    def _failures(self, function: Function) -> Iterator[int]:
        if self._exact:
            function = replace(function, results=tuple(map(self._with_exact_divisions, function.results)))
        run = runner(function, self.turns)
        return (at for at, row in enumerate(self.rows) if run(row.arguments) != row.results)

    def _with_exact_divisions(self, tree: Tree) -> Tree:
        """A tree that is undefined where one of these divisions leaves a remainder."""
        match tree := rebuilt(tree, self._with_exact_divisions):
            case Call("divide", (dividend, Constant(divisor))) if divisor in self._exact:
                is_exact = call("equal", call("modulo", dividend, divisor), 0)
                return call("divide", dividend, call("if", is_exact, divisor, 0))
        return tree

    def _faults(self, function: Function) -> set[str | int]:
        """What no edit may bring in: a barred operation, or where integers wrap, a constant that is no word."""
        nodes, bits = [node for tree in function.results for node in walk(tree)], function.schema.bits
        numbers = {node.value for node in nodes if isinstance(node, Constant) and node.type == INT}
        operations = {node.operation for node in nodes if isinstance(node, Call)}
        return {number for number in numbers if bits and number >> bits} | operations.intersection(self._barred)


def _divisors(function: Function) -> set[int]:
    calls = (node for tree in function.results for node in walk(tree) if isinstance(node, Call))
    divisors = (node.operands[1] for node in calls if node.operation == "divide")
    return {each.value for each in divisors if isinstance(each, Constant)}


def sample_of(rows: Sequence[Row]) -> list[Row]:
    """An even sample of a large table, the shortest rows first."""
    spread = sorted(rows[:: 1 + len(rows) // MOST_ROWS], key=lambda row: len(str(row.arguments)))
    ends = accumulate(len(str(row.arguments)) for row in spread)
    return [row for row, end in zip(spread, ends, strict=True) if end <= MOST_CHARACTERS] or spread[:1]
