"""A list as a map, zip, scan or filter of others, and a value as the first to pass a test."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tensor_computer.language.tree import Call, Comprehension, Constant, Tree, call, children, constant, substituted
from tensor_computer.language.types import BOOL, INT, TEXT, item_of, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.body import DELAYS, LOOP_BITS, Loop, given_lists
from tensor_computer.learn.trees.compiled.heap import LENGTH
from tensor_computer.learn.trees.goal import Goal, Subtask

MOST_SOURCES, SCANNED = 4, 30_000


def map_items(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where lists are as long as the wanted ones, or can be cut to that length, learn each item from theirs."""
    if goal.type.item is None or goal.context.depth > 1 or not any(goal.wanted):
        return
    lengths, matching = [len(items) for items in goal.wanted], _as_long(goal, bank, [*map(len, goal.wanted)])
    given = [each for each in given_lists(goal.context) if min(np.subtract(_lengths(goal, each), lengths)) >= 0]
    whole = [source for source in given if source in matching]
    if given and not whole and Loop(goal, given).lengths == lengths:
        whole = given  # a zip, which ends with its shortest list
    groups = [group for group in (whole, *([source] for source in matching if source not in whole)) if group]
    if not whole:
        count = goal.smaller("length", INT, lengths, LOOP_BITS + 4)
        yield Subtask(count, 0.3)
        if count.best is not None and not count.solutions[0].wrong:
            yield from _mapping_kept(goal, count.best)
            groups.insert(min(1, len(groups)), _of_length(count.best, given))
    for rank, sources in enumerate(groups[:MOST_SOURCES]):
        yield from _mapping(Loop(goal, sources), 0.4 / (rank + 1), outer=False)
    for rank, sources in enumerate(groups[:2]):
        yield from _scanning(Loop(goal, sources), 0.5 / (1 + 3 * rank))
    if groups:
        together = list(dict.fromkeys(source for group in groups[:3] for source in group))[:MOST_SOURCES]
        yield from _mapping(Loop(goal, together), 0.5, outer=True)


def _of_length(count: Tree, given: list[Tree]) -> list[Tree]:
    """Lists that are `count` long."""
    match count:
        case Call("length", (counted,)) if counted.type.item:
            return [counted]
    return [call("take", source, count) for source in given] or [call("range", 0, count)]


def _mapping_kept(goal: Goal, count: Tree) -> Iterator[Subtask]:
    """Where the wanted lists have an item for each that passes a test, learn it from the item that passed."""
    match count:
        case Call("length", (Comprehension(test=test, states=()) as counted,)) if test is not None:
            pass
        case Call("sum", (Comprehension(element=term, test=None, states=()) as counted,)):
            is_indicator = isinstance(term, Call) and term.operation == "indicator"
            test = children(term)[0] if is_indicator else call("equal", term, 1)
        case _:
            return
    loop = Loop(goal, counted.sources)
    test = substituted(test, dict(zip((counted.index, *counted.items), (loop.index, *loop.items), strict=True)))
    passes = goal.context.column(loop.built(test))
    if any(row is None or sum(row) != len(items) for row, items in zip(passes, goal.wanted, strict=True)):
        return
    left = map(iter, goal.wanted)
    results = [[next(items) if kept else None for kept in row] for row, items in zip(passes, left, strict=True)]
    for outer in (False, True):
        if (body := loop.body("body", item_of(goal.type), results, outer=outer)) is not None:
            yield Subtask(body, 0.4)
            if body.best is not None:
                loop.offer(loop.built(body.best, test))


def _mapping(loop: Loop, share: float, *, outer: bool) -> Iterator[Subtask]:
    if (body := loop.body("body", item_of(loop.goal.type), loop.goal.wanted, outer=outer)) is not None:
        yield Subtask(body, share)
        if body.best is not None:
            loop.offer(loop.built(body.best))


def _scanning(loop: Loop, share: float) -> Iterator[Subtask]:
    """The body reads earlier results and items. The first turn has none, so it may follow a rule of its own."""
    goal, kind = loop.goal, item_of(loop.goal.type)
    for most, part in ((1, 1.0), (DELAYS, 0.5)):
        states = loop.delays(kind, most)
        if (body := loop.body("scan", kind, goal.wanted, outer=False, states=states)) is None:
            continue
        yield Subtask(body, share * part)
        if (update := body.best) is None:
            continue
        for start in (0, 1) if kind == INT else (0,):
            loop.offer(loop.built(update, states=states, start=start))
        first = loop.body("first", kind, [items[:1] for items in goal.wanted], outer=False)
        if not goal.explained and first is not None:
            yield Subtask(first, share)
            if first.best is not None:
                loop.offer(loop.built(call("if", call("equal", loop.index, 0), first.best, update), states=states))
        if goal.convinced:
            return


def filter_items(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted lists are subsequences of an entry, learn the test that keeps their items."""
    if goal.type.item is None or goal.context.depth > 1 or "kept" in goal.steps:
        return
    given, shares = given_lists(goal.context), [0.1, 0.4]
    for source in dict.fromkeys([*given, *bank.cheapest(goal.type, 16)]):
        grown = isinstance(source, Call) and source.operation in ("concatenate", "repeat")
        if source.type != goal.type or grown or not shares:
            continue
        goal.context.setting.work += 30 * sum(goal.context.sizes)
        kept = [*map(_kept, goal.context.column(source), goal.wanted)]
        if kept.count(None) <= goal.allowed_wrong and any(False in (row or []) for row in kept):
            others = [each for each in given if each != source and _lengths(goal, each) == _lengths(goal, source)]
            loop = Loop(goal, [source, *others])
            yield from _testing(loop, [row or [] for row in kept], shares.pop(), loop.items[0], lambda tree: tree)


def find_first(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted value is a position in a list or one of its items, learn the test that it is the first to pass.

    One other value, or the list's length, may stand for there being none.
    """
    if goal.context.depth > 1 or "kept" in goal.steps or len(goal.counts) < 3:
        return
    for source in given_lists(goal.context)[:2]:
        loop = Loop(goal, [source])
        for element, among in ((loop.index, map(range, loop.lengths)), (loop.items[0], loop.lists[loop.items[0]])):
            if goal.type != element.type:
                continue
            found = [each.index(value) if value in each else -1 for each, value in zip(among, goal.wanted, strict=True)]
            missing = [row for row, at in enumerate(found) if at < 0]
            if len({goal.keys[row] for row in missing}) < 2:
                default: Tree | None = constant(goal.wanted[missing[0]], goal.type) if missing else None
            elif all(goal.wanted[row] == loop.lengths[row] for row in missing):
                default = call("length", source)
            else:
                continue
            passes = [
                [False] * at + [True] if at >= 0 else [False] * n for at, n in zip(found, loop.lengths, strict=True)
            ]
            yield from _testing(loop, passes, 0.3, element, partial(_first_of, default))


def _testing(
    loop: Loop, passes: list[list[Any]], share: float, element: Tree, outer: Callable[[Tree], Tree]
) -> Iterator[Subtask]:
    """Learn a filter's test from the items alone, and then with all else in scope. Offer `outer` of the filter."""
    for everything, states in ((False, []), (True, loop.delays(most=1))):
        if (test := loop.body("kept", BOOL, passes, outer=everything, states=states)) is not None:
            yield Subtask(test, share)
            if test.best is not None:
                loop.offer(loop.built(element, test.best, states), outer)


def _first_of(default: Tree | None, items: Tree) -> Tree:
    return call("item", items if default is None else call("concatenate", items, call("singleton", default)), 0)


def _kept(items: list[Any] | None, wanted: list[Any]) -> list[bool | None] | None:
    """Whether each item must be kept for the wanted subsequence, must not be, or, as None, may be either."""
    if items is None or (earliest := _matched(items, wanted)) is None:
        return None
    latest = [len(items) - 1 - at for at in reversed(_matched(items[::-1], wanted[::-1]) or [])]
    kept: list[bool | None] = [False] * len(items)
    for item, first, last in zip(wanted, earliest, latest, strict=True):
        for at in range(first, last + 1):
            if items[at] == item:
                kept[at] = True if first == last else None
    return kept


def _matched(items: list[Any], wanted: list[Any]) -> list[int] | None:
    found = [-1]
    try:
        for item in wanted:
            found.append(items.index(item, found[-1] + 1))
    except ValueError:
        return None
    return found[1:]


def _lengths(goal: Goal, source: Tree) -> list[int]:
    return [-1 if items is None else len(items) for items in goal.context.column(source)]


def _as_long(goal: Goal, bank: Bank, lengths: list[int]) -> list[Tree]:
    """The cheapest entries with these lengths, but for maps of others, which a body can do for itself."""
    found = []
    for kind in (list_of(INT), list_of(TEXT), list_of(list_of(INT)), list_of(list_of(TEXT))):
        entries = bank.of_type(kind, SCANNED)
        first = bank.field(bank.store.values[bank.places(entries)], LENGTH) == lengths[bank.sample[0]]
        entries = entries[first]
        found += entries[(bank.field(bank.matrix(entries), LENGTH) == np.array(bank.sampled(lengths))).all(axis=1)][
            :40
        ].tolist()
    trees = (bank.tree(entry) for entry in sorted(found))
    sources: list[Tree] = [
        tree
        for tree in trees
        if not (isinstance(tree, Constant) or (isinstance(tree, Comprehension) and tree.test is None))
    ]
    return [source for source in sources[: 2 * MOST_SOURCES] if _lengths(goal, source) == lengths][: MOST_SOURCES + 1]
