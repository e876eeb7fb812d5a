"""A list as a map, zip, scan or filter of others. The loop's body is a smaller task, with a row for each item."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Constant,
    State,
    Tree,
    Variable,
    call,
    constant,
    free_variables,
)
from tensor_computer.language.types import BOOL, INT, TEXT, Type, item_of, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled.heap import LENGTH
from tensor_computer.learn.trees.context import Context, frozen
from tensor_computer.learn.trees.goal import Goal, Subtask

LOOP_BITS = 3.0
MOST_ITEMS = 400  # rows of a body's task
MOST_SOURCES, SCANNED = 4, 30_000
DELAYS = 3  # how many earlier items and results a scan's body can read
OUTER_BITS, DELAY_BITS, INDEX_BITS = 2.0, 1.5, 1.5  # beyond reading the item
EMPTY: dict[str, Any] = {"int": 0, "bool": False, "text": "", "list": []}


class Loop:
    """A loop over some lists of one length, and the variables that its body may read."""

    def __init__(self, goal: Goal, sources: Sequence[Tree], results: list[list[Any]], kind: Type) -> None:
        """`results` has the body's wanted value for each item of each row, or None where any will do."""
        self.goal, self.sources, self.results, self.kind = goal, tuple(sources), results, kind
        context = goal.context
        self.items = tuple(context.fresh(f"item{at}_", item_of(source.type)) for at, source in enumerate(sources))
        self.index = context.fresh("index", INT)
        self.turns = [
            (row, at) for row, values in enumerate(results) for at, value in enumerate(values) if value is not None
        ]
        if len(self.turns) > 4 * MOST_ITEMS:
            self.turns = [
                self.turns[at] for at in context.setting.random.permutation(len(self.turns))[: 4 * MOST_ITEMS]
            ]
        self._lists = dict(zip(self.items, map(context.column, sources), strict=True))

    def body(self, step: str, *, outer: bool, states: Sequence["Delay"] = (), first: bool | None = None) -> Goal | None:
        """The body's task, or None if the variables cannot determine it.

        It reads the items, the outer numbers and the `states`; with `outer`, also the position and the outer lists.
        With `first`, it is about only the first turn, or only the others.
        """
        context = self.goal.context
        turns = [(row, at) for row, at in self.turns if first is None or (at == 0) == first]
        leaves: dict[Tree, float] = {item: at * 0.5 for at, item in enumerate(self.items)}
        leaves |= {each.variable: DELAY_BITS * (each.turns - 1) for each in states}
        leaves |= {
            leaf: bits + (OUTER_BITS if leaf.type.is_sequence else 0.5)
            for leaf, bits in context.leaves.items()
            if outer or not leaf.type.is_sequence
        }
        variables = {item: [lists[row][at] for row, at in turns] for item, lists in self._lists.items()}
        for each in states:
            lists, blank = self._lists[each.origin] if each.origin else self.results, EMPTY[each.variable.type.kind]
            variables[each.variable] = [lists[row][at - each.turns] if at >= each.turns else blank for row, at in turns]
        if outer:
            variables[self.index], leaves[self.index] = [at for _, at in turns], INDEX_BITS
            leaves[call("take", self.sources[0], call("add", self.index, 1))] = OUTER_BITS
            leaves[call("take", self.sources[0], self.index)] = OUTER_BITS
        read = set().union(*map(free_variables, leaves))
        variables |= {
            each: [values[row] for row, _ in turns] for each, values in context.variables.items() if each in read
        }
        context.setting.work += 40 * len(turns) * len(variables)
        if (kept := self._distinct(variables, turns)) is None:
            return None
        inner = Context(context.setting, variables, leaves, context.categories, context.depth + 1).restricted(kept)
        wanted = [self.results[turns[at][0]][turns[at][1]] for at in kept]
        body = self.goal.smaller(step, self.kind, wanted, LOOP_BITS + context.bits_of(self.sources[0]), inner)
        body.tolerance = 0.0 if len(kept) < len(turns) / 2 else body.tolerance / 2
        return body

    def _distinct(self, variables: dict[Variable, list[Any]], turns: list[tuple[int, int]]) -> list[int] | None:
        """One turn for each distinct setting of the variables, unless two such turns want different values."""
        seen: dict[Any, int] = {}
        conflicts, wanted = 0, [self.results[row][at] for row, at in turns]
        columns = [map(frozen, values) if each.type.item else values for each, values in variables.items()]
        for at, key in enumerate(zip(*columns, strict=True)):
            conflicts += wanted[seen.setdefault(key, at)] != wanted[at]
        if not seen or conflicts > self.goal.tolerance * len(turns) / 8:
            return None
        kept = list(seen.values())
        return (
            kept
            if len(kept) <= MOST_ITEMS
            else self.goal.context.setting.random.permutation(kept)[:MOST_ITEMS].tolist()
        )

    def delays(self, *, of_results: bool) -> list["Delay"]:
        """The earlier items, and perhaps results, that the body could read."""
        context, found = self.goal.context, []
        origins: list[Variable | None] = [None, *self.items] if of_results else [*self.items]
        for number, origin in enumerate(origins):
            for turns in range(1, (DELAYS if number < 2 else 1) + 1):
                variable = context.fresh(f"earlier{number}_{turns}_", origin.type if origin else self.kind)
                found.append(Delay(variable, origin, turns))
        return found

    def built(
        self, element: Tree, test: Tree | None = None, states: Sequence["Delay"] = (), start: Tree | None = None
    ) -> Tree:
        """The loop, without the variables that its body does not read."""
        read = free_variables(element) | (set() if test is None else free_variables(test))
        carried = []
        for at, each in enumerate(states):
            if any(
                later.variable in read and later.origin == each.origin and later.turns >= each.turns for later in states
            ):
                update = states[at - 1].variable if each.turns > 1 else each.origin or element
                blank = constant(EMPTY[each.variable.type.kind], each.variable.type)
                carried.append(
                    State(each.variable, start if start is not None and each.origin is None else blank, update)
                )
        read |= {state.update for state in carried if isinstance(state.update, Variable)}
        used = [at for at, item in enumerate(self.items) if item in read] or [0]
        items, sources = tuple(self.items[at] for at in used), tuple(self.sources[at] for at in used)
        return Comprehension(items, sources, element, test, self.index if self.index in read else None, tuple(carried))


class Delay(NamedTuple):
    """A variable that holds what an item, or the result if `origin` is None, was some turns ago."""

    variable: Variable
    origin: Variable | None
    turns: int


def map_items(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where entries are as long as the wanted lists, or can be cut to that length, learn each item from theirs."""
    if goal.type.item is None or goal.context.depth > 1 or not any(goal.wanted):
        return
    lengths = [len(items) for items in goal.wanted]
    given = [source for source in _given_lists(goal.context) if _fits(goal, source, lengths, exactly=False)]
    matching = _as_long(goal, bank, lengths)
    whole = [source for source in given if source in matching]
    if (
        given
        and not whole
        and [min(sizes) for sizes in zip(*(map(len, goal.context.column(each)) for each in given), strict=True)]
        == lengths
    ):
        whole = given  # a zip, which ends with its shortest list
    groups = [whole] if whole else []
    groups += [[source] for source in matching if source not in whole]
    if not whole:
        count = goal.smaller("length", INT, lengths, LOOP_BITS + 4)
        yield Subtask(count, 0.2)
        if count.best is not None and not count.solutions[0].wrong:
            counted: list[Tree] = [call("take", source, count.best) for source in given]
            groups.insert(min(1, len(groups)), counted or [call("range", 0, count.best)])
    kind = goal.type.item
    for rank, sources in enumerate(groups[:MOST_SOURCES]):
        yield from _plain(Loop(goal, sources, goal.wanted, kind), 0.4 / (rank + 1))
    for rank, sources in enumerate(groups[:2]):
        yield from _scanning(Loop(goal, sources, goal.wanted, kind), 0.5 / (1 + 3 * rank))
    if groups:
        loop = Loop(goal, [source for group in groups[:3] for source in group][:4], goal.wanted, kind)
        yield from _plain(loop, 0.4, outer=True)


def _plain(loop: Loop, share: float, outer: bool = False) -> Iterator[Subtask]:
    if (body := loop.body("body", outer=outer)) is not None:
        yield Subtask(body, share)
        if body.best is not None:
            offer_zipped(loop, loop.built(body.best))


def offer_zipped(loop: Loop, tree: Tree) -> None:
    """Offer a loop, and the same with all of its lists if it needs them for its length."""
    if loop.goal.offer(tree) and isinstance(tree, Comprehension) and len(tree.items) < len(loop.items):
        loop.goal.offer(Comprehension(loop.items, loop.sources, tree.element, tree.test, tree.index, tree.states))


def _scanning(loop: Loop, share: float) -> Iterator[Subtask]:
    """The body reads earlier results and items. The first turn has none, so it may follow a rule of its own."""
    goal, delays = loop.goal, loop.delays(of_results=True)
    for states, part in (([each for each in delays if each.turns == 1], 1.0), (delays, 0.5)):
        if (body := loop.body("scan", outer=False, states=states, first=False)) is None:
            continue
        yield Subtask(body, share * part)
        if (update := body.best) is None:
            continue
        starts = [None, constant(1)] if loop.kind == INT else [None]
        for start in starts:
            offer_zipped(loop, loop.built(update, states=states, start=start))
        if not goal.convinced and (first := loop.body("first", outer=False, first=True)) is not None:
            yield Subtask(first, share / 2)
            if first.best is not None:
                element = call("if", call("equal", loop.index, 0), first.best, update)
                offer_zipped(loop, loop.built(element, states=states))
        if goal.convinced:
            return


def filter_items(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted lists are subsequences of an entry, learn the test that keeps their items."""
    if goal.type.item is None or goal.context.depth > 1 or "kept" in goal.steps:
        return
    found = 0
    for source in dict.fromkeys([*_given_lists(goal.context), *bank.cheapest(goal.type, 16)]):
        if (
            source.type != goal.type
            or found == 2
            or (isinstance(source, Call) and source.operation in ("concatenate", "repeat"))
        ):
            continue
        kept = [_kept(items, wanted) for items, wanted in zip(goal.context.column(source), goal.wanted, strict=True)]
        if kept.count(None) > goal.allowed_wrong or not any(False in (row or []) for row in kept):
            continue
        found += 1
        lengths = [len(items or []) for items in goal.context.column(source)]
        others = [
            each for each in _given_lists(goal.context) if each != source and _fits(goal, each, lengths, exactly=True)
        ]
        loop = Loop(goal, [source, *others], [row or [] for row in kept], BOOL)
        yield from _learn_test(loop, 0.4 / found**2, loop.items[0], lambda kept: kept)


def find_first(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the wanted value is a position in a list or one of its items, learn the test that it is the first to pass.

    One other value may stand for there being none.
    """
    context = goal.context
    if context.depth > 1 or "kept" in goal.steps or len(goal.counts) < 3:
        return
    for source in _given_lists(context)[:2]:
        lists = [items or [] for items in context.column(source)]
        for by_position in (True, False):
            if goal.type != (INT if by_position else source.type.item):
                continue
            among = [range(len(items)) for items in lists] if by_position else lists
            found = [
                each.index(value) if value in each else None for each, value in zip(among, goal.wanted, strict=True)
            ]
            missing = [row for row, at in enumerate(found) if at is None]
            if by_position and missing and all(goal.wanted[row] == len(lists[row]) for row in missing):
                default: Tree | None = call("length", source)
            elif len({goal.keys[row] for row in missing}) < 2:
                default = constant(goal.wanted[missing[0]], goal.type) if missing else None
            else:
                continue
            passed = [
                [False] * len(items) if at is None else [False] * at + [True]
                for items, at in zip(lists, found, strict=True)
            ]
            loop = Loop(goal, [source], passed, BOOL)
            yield from _learn_test(loop, 0.2, loop.index if by_position else loop.items[0], partial(_first_of, default))


def _learn_test(loop: Loop, share: float, element: Tree, outer: Callable[[Tree], Tree]) -> Iterator[Subtask]:
    """Learn a filter's test from the items alone, and then with all else in scope. Offer `outer` of the filter."""
    previous = [each for each in loop.delays(of_results=False) if each.turns == 1]
    for everything, states in ((False, []), (True, previous)):
        if (test := loop.body("kept", outer=everything, states=states)) is not None:
            yield Subtask(test, share)
            if test.best is not None:
                loop.goal.offer(outer(loop.built(element, test.best, states)))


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


def _given_lists(context: Context) -> list[Tree]:
    """The leaves that a loop can run over, the innermost loop's first."""
    leaves = [leaf for leaf in context.leaves if isinstance(leaf, Variable) and leaf not in context.categories]
    return [leaf if leaf.type.item else call("characters", leaf) for leaf in leaves if leaf.type.is_sequence]


def _fits(goal: Goal, source: Tree, lengths: list[int], *, exactly: bool) -> bool:
    pairs = zip(goal.context.column(source), lengths, strict=True)
    return all(
        items is not None and (len(items) == length if exactly else len(items) >= length) for items, length in pairs
    )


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
    return [source for source in sources[: 2 * MOST_SOURCES] if _fits(goal, source, lengths, exactly=True)][
        : MOST_SOURCES + 1
    ]
