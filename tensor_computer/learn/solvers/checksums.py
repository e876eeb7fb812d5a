"""The families of `learn.checks`, on an argument that is a list, text, a word or a number's digits."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tensor_computer.algebra.terms import byte_swap
from tensor_computer.language.tree import Call, Comprehension, Let, Tree, Variable, call
from tensor_computer.language.types import INT, TEXT, list_of
from tensor_computer.learn.checks.families import DIGIT_FAMILIES, FAMILIES, Family
from tensor_computer.learn.checks.rule import Message, Rule, Sample, sliced
from tensor_computer.learn.solvers.problem import Problem

COMMON = 1.0  # the cost of the families that are tried first
DEEPEST = 10.0  # the cost of a family, a slice and a byte order together
MOST_ROWS, MOST_FOR_TABLES, MOST_TREES = 40, 400, 4
USUAL_ITEMS = 1000  # in the rows that are fitted
STARTS = {0: 0.0, 1: 2.0, 2: 2.5, 3: 3.5, 4: 3.5, 5: 5.0, 6: 5.0, 7: 6.0, 8: 6.0}  # items skipped, and the cost of that
STOPS = {0: 0.0, -1: 3.0, -2: 4.0}


class Source(NamedTuple):
    """An argument, as messages."""

    tree: Tree
    messages: Sequence[Message]
    unit: int
    digits: bool = False


class Checksum(NamedTuple):
    """A rule that gives the results, and its tree over the arguments."""

    cost: float
    family: Family
    rule: Rule
    tree: Tree


def common_checksums(problem: Problem) -> Iterator[Tree]:
    """CRCs, sums and XORs of a whole list or text."""
    return (each.tree for each in checksums(problem, COMMON, of_integers=False))


def other_checksums(problem: Problem) -> Iterator[Tree]:
    """Every family, also on slices, on integers, and with the result's bytes swapped."""
    return (each.tree for each in checksums(problem, DEEPEST, of_integers=True))


def look_random(problem: Problem) -> bool:
    """Whether the results fill most of a byte or more, as checks do."""
    used = max(problem.results).bit_length()
    return used >= 7 and problem.surprise >= 0.6 * used * len(problem.results)


def checksums(problem: Problem, deepest: float, of_integers: bool) -> list[Checksum]:
    """The least costly that the rows over-determine."""
    results = problem.results
    sources = [each for each in _sources(problem) if of_integers or not isinstance(each.tree, Call)]
    if not sources or min(results) < 0 or not problem.determines(0):
        return []
    used, looks_random = max(results).bit_length(), look_random(problem)  # or else slices are not worth their time
    width = 4 if used <= 4 else -(-used // 8) * 8
    items = sum(len(message) for source in sources for message in source.messages[:MOST_ROWS])
    burden = 1.5 * math.log2(max(1, items / USUAL_ITEMS))  # keeps the work bounded on many or long arguments
    slices = itertools.product(STARTS, STOPS) if looks_random else [(0, 0)]
    orders = {False: 0.0, True: 1.5} if looks_random and width > 8 else {False: 0.0}
    trials = [
        (cost, source, start, stop, swapped, family)
        for (start, stop), swapped, source in itertools.product(slices, orders, sources)
        if start - stop < max(map(len, source.messages))
        for family in (DIGIT_FAMILIES if source.digits else FAMILIES)
        if (cost := STARTS[start] + STOPS[stop] + orders[swapped] + family.cost) <= max(COMMON, deepest - burden)
    ]
    found: list[Checksum] = []
    for cost, source, start, stop, swapped, family in sorted(trials, key=lambda trial: trial[0]):
        if found and cost > min(each.cost for each in found):
            break
        part = source._replace(tree=sliced(source.tree, start, stop))
        part = part._replace(messages=[each[start : stop or None] for each in source.messages[:MOST_FOR_TABLES]])
        for rule, tree in _trees(problem, part, family, width, swapped):
            if problem.determines(cost + rule.cost):
                found.append(Checksum(cost + rule.cost, family, rule, tree))
    return sorted(found, key=lambda each: each.cost)[:MOST_TREES]


def _trees(problem: Problem, source: Source, family: Family, width: int, swapped: bool) -> Iterator[tuple[Rule, Tree]]:
    checks = problem.results[:MOST_FOR_TABLES]
    if swapped:
        checks = [int.from_bytes(check.to_bytes(width // 8), "little") for check in checks]
    rows = list(zip(source.messages, checks, strict=True))
    fitted = rows if family.needs_many_rows else sorted(rows[:MOST_ROWS], key=lambda row: len(row[0]))
    sample = Sample([row[0] for row in fitted], [row[1] for row in fitted], source.unit, width, source.digits)
    for rule in family.rules(sample):
        if all(rule.value(message) == check for message, check in rows):
            tree = rule.tree(source.tree)
            if swapped:
                tree = Let(check := Variable("check", INT), tree, byte_swap(check, width // 8))
            elif isinstance(tree, Call) and tree.operation == "bit_and" and problem.is_solved_by(tree.operands[0]):
                tree = tree.operands[0]  # nothing shows that it ever wraps
            yield rule, tree


def _sources(problem: Problem) -> Iterator[Source]:
    columns: Any = zip(*problem.arguments, strict=True)
    has_check_digits = max(problem.results) < 100
    for variable, column in zip(problem.variables, columns, strict=False):
        if variable.type == list_of(INT) and min(items := [x for each in column for x in each], default=-1) >= 0:
            if max(items) < 10 and has_check_digits:
                yield Source(variable, column, 8, digits=True)
            for unit in (1, 8) if max(items) < 2 else [unit for unit in (8, 16, 32) if max(items) >> unit == 0][:1]:
                yield Source(variable, column, unit)
        elif variable.type == TEXT and max(text := "".join(column), default="Ā") < "Ā":
            character = Variable("character", TEXT)
            if text.isascii() and text.isdigit() and has_check_digits:
                digits = Comprehension((character,), (call("characters", variable),), call("to_integer", character))
                yield Source(digits, [list(map(int, each)) for each in column], 8, digits=True)
            codes = Comprehension((character,), (call("characters", variable),), call("code", character))
            yield Source(codes, [each.encode("latin-1") for each in column], 8)
        elif variable.type == INT and min(column) >= 0 and max(column) >= 1 << 12:
            if has_check_digits:
                yield Source(call("digits", variable, 10), [list(map(int, str(each))) for each in column], 8, True)
            size = (max(column).bit_length() + 7) // 8
            shift = Variable("offset", INT)
            byte = call("bit_and", call("shift_right", variable, call("multiply", 8, shift)), 255)
            little = Comprehension((shift,), (call("range", 0, size),), byte)
            yield Source(call("reverse", little), [each.to_bytes(size) for each in column], 8)
