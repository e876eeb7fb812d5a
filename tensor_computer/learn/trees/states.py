"""Scans with a small hidden state, such as a carry. An update is right if it leaves the results a function of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tensor_computer.language.tree import Comprehension, State, Tree, Variable, call, constant
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled import scans
from tensor_computer.learn.trees.compiled.codes import Op
from tensor_computer.learn.trees.context import Context, frozen
from tensor_computer.learn.trees.goal import Goal, Subtask

LOOP_BITS = 12.0
MOST_CELLS, MOST_STATES, MOST_TURNS = 400, 20, 3000  # a cell is one setting of the items with one state
TURNS_PER_CELL = 2.0  # fewer would make any update look right
SIMULATION_WORK = 25  # for one entry
MOST_UPDATES = 2


def scan_with_state(goal: Goal, bank: Bank, effort: int) -> Iterator[Subtask]:
    """Enumerate updates of the state as tables. Under each that could be right, the result is a smaller task."""
    context = goal.context
    if goal.type.item is None or context.depth:
        return
    lengths = [len(values) for values in goal.wanted]
    lists = [
        each for each in context.variables if each.type.item == INT and [*map(len, context.column(each))] == lengths
    ]
    rows = [list(zip(*items, strict=True)) for items in zip(*map(context.column, lists), strict=True)]
    settings = sorted({setting for row in rows for setting in row})
    states = min(
        MOST_STATES, MOST_CELLS // max(1, len(settings)), int(sum(lengths) / TURNS_PER_CELL / max(1, len(settings)))
    )
    if not settings or states < 2:
        return
    items, state = tuple(context.fresh(f"item{at}_", INT) for at in range(len(lists))), context.fresh("state", INT)
    cells = [(*setting, value) for setting in settings for value in range(states)]
    table = _context(context, (*items, state), cells)
    turns = _turns(rows, goal.wanted, settings)
    for update in _updates(table, states, turns, effort):
        results = _results(table.column(update), states, turns, [value for row in goal.wanted for value in row])
        inner = _context(context, (*items, state), [cells[cell] for cell in results])
        body = goal.smaller("state", goal.type.item, list(results.values()), LOOP_BITS + table.bits_of(update), inner)
        body.tolerance, body.repeats = 0.0, len(turns) / len(results)
        yield Subtask(body, 0.4)
        if body.best is not None:
            goal.offer(Comprehension(items, tuple(lists), body.best, states=(State(state, constant(0), update),)))


def _context(outer: Context, variables: tuple[Variable, ...], rows: list[tuple[int, ...]]) -> Context:
    columns = {variable: [row[at] for row in rows] for at, variable in enumerate(variables)}
    return Context(outer.setting, columns, dict.fromkeys(variables, 0.0), depth=outer.depth + 1)


def _turns(rows: list[list[tuple[int, ...]]], wanted: list[Any], settings: list[tuple[int, ...]]) -> Any:
    """Rows of (the items' number, the result's number, whether a list starts)."""
    numbers, results = {setting: at for at, setting in enumerate(settings)}, dict[Any, int]()
    turns = [
        (numbers[setting], results.setdefault(frozen(result), len(results)), at == 0)
        for row, values in zip(rows, wanted, strict=True)
        for at, (setting, result) in enumerate(zip(row, values, strict=True))
    ]
    return np.array(turns[:MOST_TURNS], np.int64)


def _updates(table: Context, states: int, turns: Any, effort: int) -> list[Tree]:
    """The shortest updates that pass, among a bank's entries and their quotients and remainders by small numbers."""
    bank = Bank.filled(table, effort // 2)
    seen, found, updates = np.zeros(len(table), np.int64), np.zeros(MOST_UPDATES, np.int64), list[Tree]()
    divisions = [(op, divisor) for divisor in range(2, states + 1) for op in (Op.DIVIDE, Op.MODULO)]
    for op, divisor in [(Op.DIVIDE, 1), *divisions]:
        entries = bank.of_type(INT, effort // (SIMULATION_WORK * len(divisions)))
        count = scans.state_updates(
            bank.store.values, bank.places(entries), op.value, divisor, states, turns, seen, found
        )
        table.setting.work += SIMULATION_WORK * len(entries)
        trees = map(bank.tree, entries[found[:count]])
        updates += trees if divisor == 1 else [call(op.name.lower(), tree, divisor) for tree in trees]
    return sorted(updates, key=table.bits_of)[:MOST_UPDATES]


def _results(update: list[int], states: int, turns: Any, wanted: list[Any]) -> dict[int, Any]:
    """The result that each cell must give."""
    results, state = {}, 0
    for (setting, _, starts), result in zip(turns.tolist(), wanted, strict=False):
        cell = setting * states + (0 if starts else state)
        results[cell], state = result, update[cell]
    return results
