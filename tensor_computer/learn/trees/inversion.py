"""Inverting an outermost operation: what its operand would have to be is a smaller task on the same inputs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from tensor_computer.algebra.terms import joined
from tensor_computer.language.evaluation import meaning
from tensor_computer.language.tree import Call, Comprehension, Tree, call
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import applied, linear
from tensor_computer.learn.trees.goal import Goal, Subtask

OPERATION_BITS = 3.0  # that an outer operation takes, at the least
GROUPING_BITS = 20.0
MOST_SEPARATORS, MOST_PARTS = 3, 8
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
UNDOING = {"add": "subtract", "subtract": "add", "bit_xor": "bit_xor"}


class Inverse(NamedTuple):
    """`outer` makes a solution of the goal from one that has the `wanted` values."""

    step: str
    type: Type
    wanted: list[Any]
    outer: Callable[[Tree], Tree]
    share: float


def invert(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Try each operation that could have given the wanted values, but none twice on one path."""
    inverses = {"int": _of_integers, "text": _of_text, "list": _of_lists}.get(goal.type.kind)
    for step, kind, wanted, outer, share in inverses(goal) if inverses else ():
        if step not in goal.steps:
            inner = goal.smaller(step, kind, wanted, OPERATION_BITS)
            yield Subtask(inner, share)
            if inner.best is not None:
                goal.offer(outer(inner.best))


def _of_integers(goal: Goal) -> Iterator[Inverse]:
    wanted, bits = goal.wanted, goal.context.setting.bits
    if set(goal.counts) == {0, 1}:
        yield Inverse("indicator", BOOL, [*map(bool, wanted)], partial(call, "indicator"), 0.7)
    common = [value for value, _ in goal.counts.most_common()]
    if len(common) > 2 and not goal.explained and (step := _common_step(goal, common)) > 1:
        offset = Counter(value % step for value in wanted).most_common(1)[0][0]
        inner = [(value - offset) // step for value in wanted]
        yield Inverse("multiple", INT, inner, lambda tree: linear([(step, tree)], offset), 0.6)
    if bits is not None and not {"negate", "bit_not"} & {*goal.steps[-1:]}:
        for name in ("negate", "bit_not"):
            yield Inverse(name, INT, [*map(meaning(name, bits), wanted)], partial(call, name), 0.5)


def _common_step(goal: Goal, values: list[int]) -> int:
    """The largest number that divides the differences between the wanted values, but for those of mistyped rows."""
    steps = {
        math.gcd(*(value - values[at] for value in values[at : at + 8])) for at in range(0, min(40, len(values)), 8)
    }
    for step in sorted({*steps, math.gcd(*(value - values[0] for value in values))} - {0}, reverse=True):
        if len(goal.wanted) - Counter(value % step for value in goal.wanted).most_common(1)[0][1] <= goal.allowed_wrong:
            return step
    return 1


def _of_text(goal: Goal) -> Iterator[Inverse]:
    wanted = goal.wanted
    if all(INTEGER.fullmatch(text) for text in wanted):
        yield Inverse("to_text", INT, [*map(int, wanted)], partial(call, "to_text"), 0.5)
    elif len(widths := {*map(len, wanted)}) == 1 and all(
        text.isascii() and text.isdigit() and len(text) < 18 for text in wanted
    ):
        width = widths.pop()
        yield Inverse("to_text", INT, [*map(int, wanted)], lambda n: call("pad_zeros", call("to_text", n), width), 0.5)
    if all(len(text) == 1 for text in wanted):
        if len(goal.counts) > 2:
            yield Inverse("from_code", INT, [*map(ord, wanted)], partial(call, "from_code"), 0.4)
        return
    if goal.context.depth > 1 or len(goal.counts) * 4 < len(wanted):
        return
    for mark, share in zip(_separators(wanted), (0.4, 0.2, 0.1), strict=False):
        parts: list[Any] = [text.split(mark) if text else [] for text in wanted]
        yield Inverse("join", list_of(TEXT), parts, partial(call, "join", mark), share)
    yield Inverse("characters", list_of(TEXT), [*map(list, wanted)], partial(call, "join", ""), 0.3)
    yield from _chunks(goal, partial(call, "join", ""))


def _separators(texts: list[str]) -> list[str]:
    """The marks that a third of the texts hold, the commonest first."""
    marks = Counter(
        mark for text in texts for mark in dict.fromkeys(re.findall(r"[^\w]", text) + re.findall(r"[^\w] ", text))
    )
    return [mark for mark, count in marks.most_common(MOST_SEPARATORS) if count * 3 >= len(texts)]


def _of_lists(goal: Goal) -> Iterator[Inverse]:
    wanted, item = goal.wanted, goal.type.item
    assert item is not None
    if all(len(items) == 1 for items in wanted):
        yield Inverse("singleton", item, [items[0] for items in wanted], partial(call, "singleton"), 0.8)
    elif any(items != items[::-1] for items in wanted):
        yield Inverse("reverse", goal.type, [items[::-1] for items in wanted], partial(call, "reverse"), 0.2)
    yield from _chunks(goal, partial(call, "flatten"))
    for mark in _separators([text for texts in wanted for text in texts])[:1] if item == TEXT else ():
        split = [[text.split(mark) for text in texts] for texts in wanted]
        yield Inverse("join each", list_of(goal.type), split, partial(_each_joined, goal, mark), 0.3)


def _each_joined(goal: Goal, mark: str, lists: Tree) -> Tree:
    parts = goal.context.fresh("parts", goal.type)
    return Comprehension((parts,), (lists,), call("join", mark, parts))


def _chunks(goal: Goal, outer: Callable[[Tree], Tree]) -> Iterator[Inverse]:
    """Where every length is a multiple of one number, parts of that length may each come from one item."""
    lengths = {*map(len, goal.wanted)}
    if len(lengths) > 1 and (size := math.gcd(*lengths)) > 1 and goal.type.depth < 2:
        parts = [[whole[at : at + size] for at in range(0, len(whole), size)] for whole in goal.wanted]
        yield Inverse("chunks", list_of(goal.type), parts, outer, 0.6)


def regroup(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where each wanted list is groups of one size, and then perhaps a shorter one, find that size and the whole."""
    if (kind := goal.type.item) is None or not kind.is_sequence or "whole" in goal.steps:
        return
    sizes = [[*map(len, groups)] for groups in goal.wanted]
    rows = [row for row, each in enumerate(sizes) if len(each) > 1]
    if not rows or max(sizes[row][0] for row in rows) < 2:
        return
    if any({*each[:-1]} - {each[0]} or not 0 < each[-1] <= each[0] for each in sizes if each):
        return
    context = goal.context
    size = goal.smaller("size", INT, [sizes[row][0] for row in rows], GROUPING_BITS, context.restricted(rows))
    yield Subtask(size, 0.3)
    if size.best is None:
        return
    wholes = ["".join(groups) if kind == TEXT else meaning("flatten")(groups) for groups in goal.wanted]
    whole = goal.smaller("whole", kind, wholes, GROUPING_BITS + size.solutions[0].bits)
    yield Subtask(whole, 0.8)
    if whole.best is not None:
        start, source = context.fresh("start", INT), context.fresh("whole", kind)
        starts = call("every", call("range", 0, call("length", source)), size.best)
        group = call("take", call("drop", source, start), size.best)
        goal.offer(applied(Comprehension((start,), (starts,), group), source, whole.best))


def unrepeat(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where each wanted value is one item over and over, the item and the count are smaller tasks."""
    if (
        not goal.type.is_sequence
        or max(map(len, goal.wanted)) < 2
        or any(each != each[:1] * len(each) for each in goal.wanted)
    ):
        return
    count = goal.smaller("count", INT, [*map(len, goal.wanted)], 2 * OPERATION_BITS)
    yield Subtask(count, 0.5)
    if count.best is not None:
        rows = [row for row, each in enumerate(goal.wanted) if each]
        context = goal.context if len(rows) == len(goal.wanted) else goal.context.restricted(rows)
        items = [goal.wanted[row][0] for row in rows]
        item = goal.smaller("item", goal.type.item or TEXT, items, count.solutions[0].bits + OPERATION_BITS, context)
        yield Subtask(item, 0.8)
        if item.best is not None:
            goal.offer(call("repeat", item.best if goal.type == TEXT else call("singleton", item.best), count.best))


def take_apart(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted lists all have the same few items, each is a smaller task."""
    if goal.type.item is None or len(lengths := {*map(len, goal.wanted)}) > 1 or not 1 < max(lengths) <= MOST_PARTS:
        return
    parts = []
    for column in zip(*goal.wanted, strict=True):
        part = goal.smaller("part", goal.type.item, list(column), OPERATION_BITS * len(goal.wanted[0]))
        yield Subtask(part, 0.6)
        if part.best is None:
            return
        parts.append(call("singleton", part.best))
    goal.offer(joined("concatenate", parts))


def subtract_entries(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Take a cheap entry to be one operand of `+`, `-` or `^`, and make a smaller task of the other."""
    bits = goal.context.setting.bits
    if goal.type != INT or "operand" in goal.steps or len(goal.counts) < 3:
        return
    operands = [tree for tree in bank.cheapest(INT, 24 if bits else 6) if None not in goal.context.column(tree)]
    for rank, operand in enumerate(operands):
        for name in UNDOING if bits else ("add", "subtract"):
            columns = (goal.wanted, goal.context.column(operand))
            exchanged = name == "subtract"  # operand - rest, since rest - operand is a sum with its negation
            undo = meaning("subtract" if exchanged else UNDOING[name], bits)
            try:
                wanted = [*map(undo, *(columns[::-1] if exchanged else columns))]
            except OverflowError:
                continue
            rest = goal.smaller("operand", INT, wanted, OPERATION_BITS + goal.context.bits_of(operand))
            yield Subtask(rest, (0.5 if bits else 0.1) / (rank + 3))
            if rest.best is not None:
                goal.offer(call(name, operand, rest.best))


def locate(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted value is an item or a slice of an entry, make smaller tasks of its positions."""
    if "position" in goal.steps or len(goal.counts) < 2:
        return
    if goal.type.is_sequence:
        for source, share in zip(_containing(goal, bank, goal.type, _start_of), (0.3, 0.1), strict=False):
            yield from _sliced(goal, source, share)
    holders = _containing(
        goal, bank, list_of(goal.type), lambda items, item: items.index(item) if item in items else -1
    )
    for source, share in zip(holders, (0.25, 0.12, 0.06), strict=False):
        pairs = list(zip(goal.context.column(source), goal.wanted, strict=True))
        rows = [row for row, (items, item) in enumerate(pairs) if items.count(item) == 1]
        for from_end in (False, True) if len(rows) > 1 else ():
            wanted = [pairs[row][0].index(pairs[row][1]) - (len(pairs[row][0]) if from_end else 0) for row in rows]
            position = _position(goal, source, rows, wanted)
            yield Subtask(position, share / 3 if from_end else share)
            if position.best is not None:
                goal.offer(call("item", source, position.best))


def _position(goal: Goal, source: Tree, rows: list[int], wanted: list[int]) -> Goal:
    context = goal.context if len(rows) == len(goal.wanted) else goal.context.restricted(rows)
    return goal.smaller("position", INT, wanted, OPERATION_BITS + context.bits_of(source), context)


def _start_of(whole: Any, part: Any) -> int:
    """Where a slice first occurs, or -1."""
    if isinstance(whole, str):
        return whole.find(part)
    return next((at for at in range(len(whole) - len(part) + 1) if whole[at : at + len(part)] == part), -1)


def _containing(goal: Goal, bank: Bank, kind: Type, find: Callable[[Any, Any], int]) -> Iterator[Tree]:
    for source in bank.cheapest(kind, 12):
        if isinstance(source, Call) and source.operation in ("take", "drop", "concatenate", "repeat", "singleton"):
            continue
        pairs = zip(goal.context.column(source), goal.wanted, strict=True)
        if all(whole is not None and find(whole, part) >= 0 for whole, part in pairs):
            yield source


def _sliced(goal: Goal, source: Tree, share: float) -> Iterator[Subtask]:
    wholes, everywhere = goal.context.column(source), list(range(len(goal.wanted)))
    if all(whole[len(whole) - len(part) :] == part for whole, part in zip(wholes, goal.wanted, strict=True)):
        starts, rows = [len(whole) - len(part) for whole, part in zip(wholes, goal.wanted, strict=True)], everywhere
    else:
        rows = [row for row in everywhere if goal.wanted[row]]
        starts = [_start_of(wholes[row], goal.wanted[row]) for row in rows]
    rest = source
    if any(starts):
        start = _position(goal, source, rows, starts)
        yield Subtask(start, share)
        if start.best is None:
            return
        goal.offer(rest := call("drop", source, start.best))
    if None in (rests := goal.context.column(rest)) or rests == goal.wanted:
        return
    lengths = [len(part) for part in goal.wanted]
    for wanted in (lengths, [length - len(whole) for length, whole in zip(lengths, rests, strict=True)]):
        if wanted is lengths or all(wanted):  # a count of items to keep, or a negative one of items to leave off
            end = _position(goal, rest, everywhere, wanted)
            yield Subtask(end, share if wanted is lengths else share / 3)
            if end.best is not None:
                goal.offer(call("take", rest, end.best))
