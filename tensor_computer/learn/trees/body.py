"""The body of a loop as a task of its own, with a row for each item."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from tensor_computer.language.tree import (
    Comprehension,
    State,
    Tree,
    Variable,
    call,
    constant,
    free_variables,
    substituted,
)
from tensor_computer.language.types import INT, Type, item_of
from tensor_computer.learn.trees.context import Context, frozen
from tensor_computer.learn.trees.goal import Goal

Turn: TypeAlias = tuple[int, int]  # a row, and a position in its lists

LOOP_BITS = 3.0
MOST_ITEMS = 400  # rows of a body's task
DELAYS = 3  # how many earlier items and results a scan's body can read
OUTER_BITS, DELAY_BITS, INDEX_BITS = 2.0, 1.5, 1.5  # beyond reading the item
EMPTY: dict[str, Any] = {"int": 0, "bool": False, "text": "", "list": []}


class Delay(NamedTuple):
    """A variable that holds what an item, or the result if `origin` is None, was some turns ago."""

    variable: Variable
    origin: Variable | None
    turns: int


class Loop:
    """A loop over some lists side by side, and the variables that its body may read."""

    def __init__(self, goal: Goal, sources: Sequence[Tree]) -> None:
        context = goal.context
        self.goal, self.sources, self.index = goal, tuple(sources), context.fresh("index", INT)
        self.items = tuple(context.fresh(f"item{at}_", item_of(source.type)) for at, source in enumerate(sources))
        self.lists = dict(zip(self.items, map(context.column, sources), strict=True))
        self.lengths = [min(len(items or ()) for items in row) for row in zip(*self.lists.values(), strict=True)]

    def delays(self, result: Type | None = None, most: int = DELAYS) -> list[Delay]:
        """The earlier items that the body could read, and the earlier results if their type is given."""
        origins = [*([(None, result)] if result else []), *((item, item.type) for item in self.items)]
        return [
            Delay(self.goal.context.fresh(f"earlier{number}_{turns}_", kind), origin, turns)
            for number, (origin, kind) in enumerate(origins)
            for turns in range(1, (most if number < 2 else 1) + 1)
        ]

    def context(
        self, turns: Sequence[Turn], *, outer: bool, states: Sequence[Delay] = (), results: Sequence[Any] = ()
    ) -> Context:
        """The items, the outer numbers and the `states`; with `outer`, also the position and the outer lists."""
        context = self.goal.context
        leaves: dict[Tree, float] = {item: at * 0.5 for at, item in enumerate(self.items)}
        variables = {item: [lists[row][at] for row, at in turns] for item, lists in self.lists.items()}
        for variable, origin, delay in states:
            lists, blank = self.lists[origin] if origin else results, EMPTY[variable.type.kind]
            variables[variable] = [lists[row][at - delay] if at >= delay else blank for row, at in turns]
            leaves[variable] = DELAY_BITS * (delay - 1)
        leaves |= {leaf: bits + 0.5 for leaf, bits in context.leaves.items() if not leaf.type.is_sequence}
        if outer:
            variables[self.index], leaves[self.index] = [at for _, at in turns], INDEX_BITS
            leaves |= {leaf: bits + OUTER_BITS for leaf, bits in context.leaves.items() if leaf.type.is_sequence}
            leaves |= {
                call("take", self.sources[0], end): OUTER_BITS for end in (call("add", self.index, 1), self.index)
            }
        read = set().union(*map(free_variables, leaves))
        variables |= {
            each: [context.column(each)[row] for row, _ in turns] for each in context.variables if each in read
        }
        context.setting.work += 40 * len(turns) * len(variables)
        return Context(context.setting, variables, leaves, context.categories, context.depth + 1)

    def body(
        self, step: str, kind: Type, results: list[list[Any]], *, outer: bool, states: Sequence[Delay] = ()
    ) -> Goal | None:
        """The body's task, or None if the variables cannot determine it. A result of None means that any will do.

        Where the body reads earlier results, the first turn is left out, since it has none.
        """
        random, skipped = self.goal.context.setting.random, int(any(state.origin is None for state in states))
        turns = [
            (row, at) for row, each in enumerate(results) for at in range(skipped, len(each)) if each[at] is not None
        ]
        if len(turns) > 4 * MOST_ITEMS:
            turns = [turns[at] for at in random.permutation(len(turns))[: 4 * MOST_ITEMS]]
        context = self.context(turns, outer=outer, states=states, results=results)
        wanted, first = [results[row][at] for row, at in turns], dict[Any, int]()
        columns = [map(frozen, values) if each.type.item else values for each, values in context.variables.items()]
        conflicts = sum(
            wanted[first.setdefault(key, at)] != wanted[at] for at, key in enumerate(zip(*columns, strict=True))
        )
        if not first or conflicts > self.goal.tolerance * len(turns) / 8:
            return None
        kept = random.permutation(list(first.values()))[:MOST_ITEMS].tolist()
        spent = LOOP_BITS + self.goal.context.bits_of(self.sources[0])
        body = self.goal.smaller(step, kind, [wanted[at] for at in kept], spent, context.restricted(kept))
        repeats = len(turns) / len(first)
        return replace(body, repeats=repeats, tolerance=0.0 if repeats > 2 else body.tolerance / 2)

    def built(
        self, element: Tree, test: Tree | None = None, states: Sequence[Delay] = (), start: int = 0
    ) -> Comprehension:
        """The loop, with the states that its body needs. `start` is the result before the first turn."""
        read, carried = free_variables(element) | (set() if test is None else free_variables(test)), []
        for at, (variable, origin, turns) in enumerate(states):
            if any(later.variable in read and later.origin == origin and later.turns >= turns for later in states):
                first = start if start and origin is None else EMPTY[variable.type.kind]
                update = states[at - 1].variable if turns > 1 else origin or element
                carried.append(State(variable, constant(first, variable.type), update))
        index = self.index if self.index in read else None
        return Comprehension(self.items, self.sources, element, test, index, tuple(carried))

    def offer(self, loop: Comprehension, outer: Callable[[Tree], Tree] = lambda tree: tree) -> None:
        """Offer `outer` of a loop: without the lists that it does not read, unless they set its length."""
        parts = [loop.element, *([] if loop.test is None else [loop.test]), *(state.update for state in loop.states)]
        read = set().union(*map(free_variables, parts))
        used = [at for at, item in enumerate(loop.items) if item in read] or [0]
        lean = replace(loop, items=tuple(loop.items[at] for at in used), sources=tuple(loop.sources[at] for at in used))
        if self.goal.offer(outer(_fused(lean))) and lean != loop:
            self.goal.offer(outer(loop))


def _fused(loop: Comprehension) -> Comprehension:
    """A map of a filter as one loop."""
    match loop:
        case Comprehension((item,), (Comprehension(test=test, states=()) as inner,), element, None, None, ()) if test:
            return replace(inner, element=substituted(element, {item: inner.element}))
    return loop


def given_lists(context: Context) -> list[Tree]:
    """The variables that a loop can run over, text as its characters."""
    leaves = [leaf for leaf in context.leaves if isinstance(leaf, Variable) and leaf not in context.categories]
    return [leaf if leaf.type.item else call("characters", leaf) for leaf in leaves if leaf.type.is_sequence]
