"""One value from many items: a sum, count, extreme or streak of some term, or the item at which the term is extreme."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from tensor_computer.language.tree import Call, Comprehension, State, Tree, call, constant
from tensor_computer.language.types import BOOL, INT, TEXT, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.body import LOOP_BITS, Loop, given_lists
from tensor_computer.learn.trees.building import at_least, at_most, linear, shifted
from tensor_computer.learn.trees.compiled.heap import Words
from tensor_computer.learn.trees.context import frozen
from tensor_computer.learn.trees.goal import Goal, Steps, Subtask

MOST_VALUES, MOST_ROWS, FEWEST_ROWS = 110, 20, 4  # that tell terms apart
MOST_UNKNOWNS, SPARE_ROWS = 250, 5
MOST_TURNS = 1000
MOST_OFFERS = 4  # for each reduction
SMALL = 2**40
REDUCING_WORK, COMPARING_WORK = 250, 80  # for one term, and for one pair of them
COMPARISONS = {"at_most": np.less_equal, "less": np.less, "equal": np.equal}


class Reduction(NamedTuple):
    """`of` takes each term's values in one row, (terms, items), to one value. `build` makes the loop and its result."""

    term: Any  # the term's type
    of: Callable[[Words], Words]
    build: Callable[[Loop, Tree], tuple[Comprehension, Callable[[Tree], Tree]]]


def _plain(operation: str, loop: Loop, term: Tree) -> tuple[Comprehension, Callable[[Tree], Tree]]:
    return loop.built(term), partial(call, operation)


def _count(loop: Loop, test: Tree) -> tuple[Comprehension, Callable[[Tree], Tree]]:
    return loop.built(loop.items[0], test), partial(call, "length")


def _peak(loop: Loop, term: Tree) -> tuple[Comprehension, Callable[[Tree], Tree]]:
    """The highest that a running total gets, or for a test, a count that starts again whenever it fails."""
    total = loop.goal.context.fresh("total", INT)
    update = call("if", term, shifted(total, 1), 0) if term.type == BOOL else call("add", total, term)
    scan = replace(loop.built(update), states=(State(total, constant(0), update),))
    return scan, lambda totals: call("maximum", call("concatenate", constant([0]), totals))


def _longest_streak(passes: Words) -> Words:
    totals = passes.cumsum(axis=1)
    return (totals - np.maximum.accumulate(totals * (1 - passes), axis=1)).max(axis=1)


TOTALS = (
    Reduction(INT, lambda terms: terms.sum(axis=1), partial(_plain, "sum")),
    Reduction(BOOL, lambda passes: passes.sum(axis=1), _count),
    Reduction(INT, lambda terms: terms.max(axis=1), partial(_plain, "maximum")),
    Reduction(INT, lambda terms: terms.min(axis=1), partial(_plain, "minimum")),
    Reduction(INT, lambda terms: terms.cumsum(axis=1).max(axis=1, initial=0), _peak),
    Reduction(BOOL, _longest_streak, _peak),
)
QUANTIFIERS = (
    Reduction(BOOL, lambda passes: passes.max(axis=1), partial(_plain, "any")),
    Reduction(BOOL, lambda passes: passes.min(axis=1), partial(_plain, "all")),
)


def reduce_items(goal: Goal, bank: Bank, effort: int) -> Steps:
    """For each likely loop, enumerate terms in a bank of their own, and try every reduction of each."""
    if goal.context.depth > 1 or len(goal.counts) < 2 or goal.steps.count("term"):
        return
    for rank, (loop, outer) in enumerate(_loops(goal, bank)):
        share = 1.5 / (rank + 4)
        _enumerate_terms(loop, bank, int(share * effort), outer=outer)
        if goal.type == INT and not outer and not goal.explained:
            _solve_threshold(loop)
            yield from _solve_terms(loop, share)
        yield None


def _loops(goal: Goal, bank: Bank) -> Iterator[tuple[Loop, bool]]:
    """Over the given lists, alone and side by side; over their neighbouring items; and over a few cheap entries."""
    given = given_lists(goal.context)[:3]
    made = [tree for kind in (INT, TEXT) for tree in bank.cheapest(list_of(kind), 24)]
    kinds = ("sort", "words", "digits", "split", "divisors", "runs", "unique")
    others = [
        tree
        for tree in made
        if isinstance(tree, Call) and tree.operation in kinds and None not in goal.context.column(tree)
    ]
    others = list({tree.operation: tree for tree in reversed(others)}.values())[::-1][:2]
    counts = [each for each in goal.context.variables if each.type == INT and not given][:2]
    others += [call("range", 1, shifted(each, 1)) for each in counts if _are_counts(goal.context.column(each))]
    groups = [*([given] if len(given) > 1 else []), *([source] for source in [*given, *others])]
    yield from ((Loop(goal, group), False) for group in groups)
    for source in [*given[:1], *others[:1]]:
        yield Loop(goal, [source, call("drop", source, 1)]), False
    for source in given[:1]:
        yield Loop(goal, [source]), True
        yield Loop(goal, [source, call("drop", source, 1), call("drop", source, 2)]), False


def _are_counts(values: list[int]) -> bool:
    """Whether numbers could be a loop's turns, with some few enough for its terms to be told apart."""
    return (
        min(values) >= 0 and max(values) <= MOST_TURNS and sum(0 < each < MOST_ROWS for each in values) >= FEWEST_ROWS
    )


def _enumerate_terms(loop: Loop, outer_bank: Bank, effort: int, *, outer: bool) -> None:
    goal, rows, room = loop.goal, list[int](), MOST_VALUES
    refuting = sorted(goal.solutions[0].wrong if goal.solutions else (), key=loop.lengths.__getitem__)[:FEWEST_ROWS]
    for row in dict.fromkeys([*refuting, *outer_bank.sample, *range(len(loop.lengths))]):
        if 0 < loop.lengths[row] <= min(room, MOST_VALUES // FEWEST_ROWS) and len(rows) < MOST_ROWS:
            rows, room = [*rows, row], room - loop.lengths[row]
    picks = goal.type == loop.items[0].type and all(goal.wanted[row] in loop.lists[loop.items[0]][row] for row in rows)
    too_large = goal.type == INT and any(abs(goal.wanted[row]) > SMALL for row in rows)
    if len({goal.keys[row] for row in rows}) < 2 or too_large or not (goal.type in (INT, BOOL) or picks):
        return
    turns = [(row, at) for row in rows for at in range(loop.lengths[row])]
    bank = Bank.filled(loop.context(turns, outer=outer), effort, goal.limit - LOOP_BITS)
    ends, wanted = np.cumsum([loop.lengths[row] for row in rows])[:-1], [goal.wanted[row] for row in rows]
    for kind in (BOOL, INT):
        entries = bank.of_type(kind, effort // REDUCING_WORK)
        values = bank.matrix(entries)
        defined = (np.abs(values) < SMALL).all(axis=1)
        entries, parts = entries[defined], np.split(values[defined], ends, axis=1)
        goal.context.setting.work += REDUCING_WORK * len(entries) + 100_000
        for term, of, build in TOTALS if goal.type == INT else QUANTIFIERS if goal.type == BOOL else ():
            if term == kind:
                for at, scale, offset in _matching(np.stack([*map(of, parts)], axis=1), wanted):
                    made, reduce = build(loop, bank.tree(entries[at]))
                    loop.offer(made, partial(_adjusted, scale, offset, reduce))
        if goal.type == BOOL and kind == INT:
            _compare_terms(loop, wanted, parts, bank, entries[: math.isqrt(effort // COMPARING_WORK)])
        if picks and kind == INT and len(loop.items) == 1:
            _pick(loop, rows, parts, bank, entries)


def _matching(totals: Words, wanted: list[Any]) -> Iterator[tuple[int, int, int]]:
    """The terms whose totals are the wanted values, each with the scale and the offset that make them so."""
    target = np.array(wanted, float)
    for at in np.flatnonzero((totals == target).all(axis=1))[:MOST_OFFERS]:
        yield at, 1, 0
    if isinstance(wanted[0], bool):
        return
    steps, other = (totals - totals[:, :1]).astype(float), int(np.flatnonzero(target != target[0])[0])
    rise = target[other] - target[0]
    in_line = (steps * rise == steps[:, other, None] * (target - target[0])).all(axis=1) & (steps[:, other] != 0)
    for at in [at for at in np.flatnonzero(in_line)[: 10 * MOST_OFFERS] if rise % steps[at, other] == 0][:MOST_OFFERS]:
        scale = int(rise / steps[at, other])
        yield at, scale, wanted[0] - scale * int(totals[at, 0])


def _adjusted(scale: int, offset: int, reduce: Callable[[Tree], Tree], items: Tree) -> Tree:
    return linear([(scale, reduce(items))], offset)


def _compare_terms(loop: Loop, wanted: list[bool], parts: list[Words], bank: Bank, terms: Words) -> None:
    """Offer `all` and `any` of a comparison between two terms, which is far longer than the bank's own tests."""
    loop.goal.context.setting.work += COMPARING_WORK * len(terms) ** 2 // 2
    for (name, compare), (_, of, build) in product(COMPARISONS.items(), QUANTIFIERS):
        a, b = np.indices((len(terms), len(terms))).reshape(2, -1)
        for part, value in sorted(zip(parts, wanted, strict=True), key=lambda pair: pair[0].shape[1]):
            right = of(compare(part[a], part[b])) == value
            a, b = a[right], b[right]
        for at in np.argsort(bank.cost(terms[a]) + bank.cost(terms[b]), kind="stable")[:MOST_OFFERS]:
            loop.offer(*build(loop, call(name, bank.tree(terms[a[at]]), bank.tree(terms[b[at]]))))


def _pick(loop: Loop, rows: list[int], parts: list[Words], bank: Bank, terms: Words) -> None:
    """Offer the item with the largest or the smallest term."""
    lists = loop.lists[loop.items[0]]
    places = [lists[row].index(loop.goal.wanted[row]) for row in rows]
    for operation, position in (("largest_by", np.argmax), ("smallest_by", np.argmin)):
        right = np.all([position(part, axis=1) == place for part, place in zip(parts, places, strict=True)], axis=0)
        for at in np.flatnonzero(right)[:MOST_OFFERS]:
            loop.offer(loop.built(bank.tree(terms[at])), partial(call, operation, loop.sources[0]))


def _solve_threshold(loop: Loop) -> None:
    """Offer the number, or the sum, of the items above or below any threshold."""
    goal, item = loop.goal, loop.items[0]
    if len(loop.items) > 1 or item.type != INT or not 0 < sum(loop.lengths) * len(loop.lengths) < 4_000_000:
        return
    values, ranks = np.unique(np.array([x for items in loop.lists[item] for x in items], object), return_inverse=True)
    counts = np.zeros((len(values), len(loop.lengths)))
    np.add.at(counts, (ranks, np.repeat(np.arange(len(loop.lengths)), loop.lengths)), 1)
    goal.context.setting.work += 10_000 + 4 * counts.size + 50 * len(ranks)
    for operation, terms in (("length", counts), ("sum", counts * values.astype(float)[:, None])):
        below = terms.cumsum(axis=0)[:-1]
        for totals, test in ((below, at_most), (terms.sum(axis=0) - below, at_least)):
            for at in np.flatnonzero((totals != np.array(goal.wanted, float)).sum(axis=1) <= goal.allowed_wrong)[
                :MOST_OFFERS
            ]:
                loop.offer(loop.built(item, test(item, values[at], values[at + 1])), partial(call, operation))


def _solve_terms(loop: Loop, share: float) -> Iterator[Subtask]:
    """Where the items take few values, a sum is a linear system in each value's term. That table is a smaller task."""
    if (terms := terms_of(loop, loop.goal.wanted)) is None:
        return
    is_test = {term for row in terms for term in row} <= {0, 1, None}
    if is_test:
        terms = [[None if term is None else bool(term) for term in row] for row in terms]
    if (body := loop.body("term", BOOL if is_test else INT, terms, outer=False)) is not None:
        yield Subtask(body, 2 * share)
        if body.best is not None:
            loop.offer(*(_count(loop, body.best) if is_test else _plain("sum", loop, body.best)))


def terms_of(loop: Loop, totals: list[int]) -> list[list[Any]] | None:
    """Each item's term, if equal items have equal terms that add up to the totals. One that is left open is None."""
    numbers: dict[Any, int] = {}
    columns = [[map(frozen, items) for items in lists] for lists in loop.lists.values()]
    rows = [
        [numbers.setdefault(key, len(numbers)) for key in zip(*row, strict=False)] for row in zip(*columns, strict=True)
    ]
    if not 0 < len(numbers) <= min(MOST_UNKNOWNS, len(rows) - SPARE_ROWS) or max(map(abs, totals)) > SMALL:
        return None
    counts = np.array(
        [np.bincount(row, minlength=len(numbers)) for row in map(partial(np.array, dtype=int), rows)], float
    )
    loop.goal.context.setting.work += 50_000 + counts.size * len(numbers) // 3
    inverse = np.linalg.pinv(counts)
    solution = inverse @ totals
    if np.abs(counts @ solution - totals).max() > 1e-4:
        return None
    settled = (np.abs((inverse * counts.T).sum(axis=1) - 1) < 1e-6) & (np.abs(solution - solution.round()) < 1e-4)
    return [[round(solution[at]) if settled[at] else None for at in row] for row in rows] if settled.any() else None


def flat_map(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where each item gives a part of the wanted value, the parts' lengths are a linear system, and so cut it up."""
    if not goal.type.is_sequence or goal.context.depth or not any(goal.wanted):
        return
    for source in given_lists(goal.context)[:2]:
        loop = Loop(goal, [source])
        sizes = terms_of(loop, [*map(len, goal.wanted)]) or []
        distinct = {size for row in sizes for size in row} - {None}
        if len(distinct) < 2 or distinct == {0, 1}:  # a map, or a map of a filter
            continue
        parts: list[list[Any]] = []
        for row, whole in zip(sizes, goal.wanted, strict=True):
            ends = [] if None in row or min(row, default=0) < 0 else np.cumsum([0, *row]).tolist()
            parts.append([whole[start:end] for start, end in pairwise(ends)])
        if (body := loop.body("part", goal.type, parts, outer=False)) is not None:
            yield Subtask(body, 0.5)
            if body.best is not None:
                loop.offer(
                    loop.built(body.best), partial(call, "join", "") if goal.type == TEXT else partial(call, "flatten")
                )
