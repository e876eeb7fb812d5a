"""Rules for a function that is known at consecutive integers: recurrences, and the n-th number that passes a test."""

from collections.abc import Iterator
from typing import Any

from tensor_computer.language.tree import Fold, State, Tree, Variable, While, call, constant, free_variables
from tensor_computer.language.types import BOOL, INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.building import shifted
from tensor_computer.learn.trees.context import Context
from tensor_computer.learn.trees.goal import Goal, Subtask

LOOP_BITS = 16.0
FEWEST_TERMS, MOST_TESTED = 8, 1500
ORDERS = ((1, 0.4), (2, 0.3), (3, 0.15))  # with their shares of the effort


def recur(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Make a smaller task of each term, given its position and the terms before it."""
    if (table := _consecutive(goal)) is None:
        return
    n, first, terms = table
    outer = goal.context
    for order, share in ORDERS:
        position, earlier = outer.fresh("position", INT), [outer.fresh(f"earlier{at}_", INT) for at in range(order)]
        variables = {each: terms[at : len(terms) - order + at] for at, each in reversed(list(enumerate(earlier)))}
        variables[position] = list(range(first + order, first + len(terms)))
        inner = Context(outer.setting, variables, dict.fromkeys(variables, 0.0), depth=outer.depth + 1)
        term = goal.smaller("recurrence", INT, terms[order:], LOOP_BITS, inner)
        yield Subtask(term, share)
        if term.best is not None and (order == 1 or earlier[0] in free_variables(term.best)):
            states = tuple(map(State, earlier, map(constant, terms), [*earlier[1:], term.best]))
            goal.offer(Fold((position,), (call("range", first + order, shifted(n, order)),), states, earlier[0]))


def select(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Where the terms increase, make a smaller task of the test that picks them from all integers."""
    if (table := _consecutive(goal)) is None:
        return
    n, first, terms = table
    if (
        sorted(set(terms)) != terms
        or not len(terms) < terms[-1] - terms[0]
        or terms[FEWEST_TERMS - 1] - terms[0] > MOST_TESTED
    ):
        return
    outer, members = goal.context, set(terms)
    number, left = outer.fresh("number", INT), outer.fresh("left", INT)
    numbers = list(range(terms[0], min(terms[-1], terms[0] + MOST_TESTED) + 1))
    inner = Context(outer.setting, {number: numbers}, {number: 0.0})
    test = goal.smaller("selection", BOOL, [each in members for each in numbers], LOOP_BITS, inner)
    test.tolerance = 0.0
    yield Subtask(test, 0.4)
    if test.best is not None:
        counting = State(left, shifted(n, 1 - first), call("if", test.best, shifted(left, -1), left))
        states = State(number, constant(terms[0]), shifted(number, 1)), counting
        goal.offer(While(states, call("less", 0, left), shifted(number, -1)))


def _consecutive(goal: Goal) -> tuple[Tree, int, list[Any]] | None:
    """The one variable, its first value, and the wanted terms from there on, if there are enough with no gap."""
    variables: list[Variable] = list(goal.context.variables)
    if goal.type != INT or goal.context.depth or [each.type for each in variables] != [INT]:
        return None
    table, terms = dict(zip(goal.context.column(variables[0]), goal.wanted, strict=True)), list[Any]()
    first = min(table)
    while first + len(terms) in table:
        terms.append(table[first + len(terms)])
    return (variables[0], first, terms) if len(terms) >= max(FEWEST_TERMS, len(table) // 2) else None
