"""What a bank starts from: the types worth making, the given values, constants, and the variables of loops."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from tensor_computer.language.cost import literal_bits
from tensor_computer.language.tree import Constant, Tree, Variable, constant
from tensor_computer.language.types import BOOL, INT, TEXT, Type, list_of
from tensor_computer.learn.odds.table import Odds
from tensor_computer.learn.trees.constants import integer_constants, text_constants
from tensor_computer.learn.trees.goal import Goal
from tensor_computer.learn.trees.grammar import Rule, Sort
from tensor_computer.learn.trees.library import applications

Columns: TypeAlias = dict[Tree, list[Any]]
Leaf: TypeAlias = tuple[Rule, Tree | None, list[Any]]  # with its values; a loop's variable has no tree yet

INDEX_BITS = 3  # for reading a loop's position, beyond reading its item
MOST_APPLIED = 6  # ways to apply one of the model's routines


def types_for(goal: Goal) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """The types that are worth making, and those of the items that loops may run over."""
    context = goal.context
    given = {leaf.type for leaf in context.leaves if leaf not in context.categories}
    present = given | {goal.type}
    present |= {each.item for each in present if each.item} | {
        each.item.item for each in present if each.depth > 1 and each.item and each.item.item
    }
    texts = TEXT in present and (any(each.is_sequence for each in given) or len(goal.counts) * 3 > len(context))
    few_numbers = context.depth == 0 and context.setting.bits is None and len(context.leaves) <= 2
    if few_numbers and given == {INT} and len(context.leaves) == 1:  # a long number may be worked on as text
        texts |= max(context.column(next(iter(context.leaves)))) > 999
    lists = texts or few_numbers or any(each.item for each in present)
    types, items = [INT, BOOL], []
    for item in (INT, TEXT) if texts else (INT,) if lists else ():
        types += [item, list_of(item), list_of(list_of(item)), list_of(BOOL)]
        items += [item, list_of(item)] if list_of(list_of(item)) in given else [item]
    return tuple(dict.fromkeys([*types, *sorted(present, key=str)])), tuple(items)


def closed_leaves(
    goal: Goal, columns: Columns, wanted: list[Any], types: tuple[Type, ...], odds: Odds
) -> Iterator[Leaf]:
    """The context's leaves, and constants. `columns` and `wanted` hold the sampled rows."""
    context, setting = goal.context, goal.context.setting
    plain = {leaf: values for leaf, values in columns.items() if leaf not in context.categories}
    kinds = [leaf.type for leaf in plain if isinstance(leaf, Variable)]
    for leaf, values in plain.items():
        bits = math.log2(max(1, kinds.count(leaf.type))) + context.leaves[leaf]
        yield Rule("given", Sort(leaf.type), (), "variable", bits), leaf, values
    inputs = [[values[row] for values in plain.values()] for row in range(len(wanted))]
    constants = integer_constants(inputs, wanted, setting.constants, setting.bits)
    if list_of(TEXT) in types:
        constants |= text_constants(inputs, wanted)
    constants |= {constant([], each): 1.0 for each in types if each == goal.type and each.item}
    for literal, bits in constants.items():
        value = [] if literal.type.item else literal.value
        yield (
            Rule("given", Sort(literal.type), (), "constant", _reweighed(literal, bits, odds)),
            literal,
            [value] * len(wanted),
        )


def routine_leaves(goal: Goal, sample: Sequence[int], types: tuple[Type, ...], odds: Odds) -> Iterator[Leaf]:
    """The likely routines of the model's library, applied to the variables."""
    context = goal.context.restricted(sample)
    variables = [each for each in context.variables if each not in context.categories]
    for routine, bits in odds.routines:
        if routine.results[0].type in types and context.setting.permits(routine.results[0]):
            applied = applications([routine], variables)
            for tree in list(applied)[:MOST_APPLIED]:
                if None not in (values := context.column(tree)):
                    yield Rule("given", Sort(tree.type), (), "variable", bits + applied[tree]), tree, values


def _reweighed(literal: Constant, bits: float, odds: Odds) -> float:
    """A constant's bits by the odds, unless the rows have suggested it."""
    if literal.type != INT or (learned := odds.bits["integer"].get(str(literal.value))) is None:
        return bits
    return min(bits, learned) if bits < literal_bits(literal.value) else learned


def loop_variables(
    item: Type, columns: Columns, rows: int, settings: int, random: np.random.Generator
) -> Iterator[Leaf]:
    """The variables of a loop over items of a type, set in each row to values that such a loop could meet there."""
    pools = [_typical([(values[row], leaf.type) for leaf, values in columns.items()], item) for row in range(rows)]
    pools *= settings

    def drawn() -> list[Any]:
        return [pool[int(share * len(pool))] for pool, share in zip(pools, random.random(len(pools)), strict=True)]

    yield Rule("loop_item", Sort(item, item), (), "variable"), None, drawn()
    yield (
        Rule("loop_index", Sort(INT, item), (), "variable", INDEX_BITS),
        None,
        random.integers(0, 7, len(pools)).tolist(),
    )
    if item == INT:
        yield Rule("loop_other", Sort(INT, INT, True), (), "variable"), None, drawn()


def _typical(values: list[tuple[Any, Type]], item: Type) -> list[Any]:
    """Items of a type that a row's values hold, or give when they are split."""
    found = [each for value, kind in values if value for each in _items_in(value, kind, item)]
    if item == INT:
        return found * (1 + 24 // (len(found) + 1)) + [0, 1, 2, 3, 4, 5, 7, 12]
    return found or ["a" if item == TEXT else []]


def _items_in(value: Any, kind: Type, item: Type) -> list[Any]:
    if kind == item == TEXT:
        return [*value[:40], *value.split()[:20] * 3]
    if kind.item is None or kind.item == item:
        return value if kind.item else []
    return [each for part in value for each in _items_in(part, kind.item, item)]
