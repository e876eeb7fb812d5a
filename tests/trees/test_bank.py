"""The compiled bank against Python's own operations."""

import numpy as np
import pytest

from tensor_computer.language.evaluation import evaluator, value_or_none
from tensor_computer.language.tree import Call, Variable, walk
from tensor_computer.language.types import INT, TEXT, list_of
from tensor_computer.learn.trees.bank import Bank
from tensor_computer.learn.trees.compiled.codes import PRIMITIVES
from tensor_computer.learn.trees.compiled.heap import UNDEFINED
from tensor_computer.learn.trees.context import Context, Setting

COLUMNS = {
    Variable("n", INT): [0, 1, -7, 12, 2**40, 65, -(2**62), 3],
    Variable("m", INT): [3, 0, 2, -5, 2**30, 2, 2**62, 40],
    Variable("values", list_of(INT)): [[], [3], [2, 2, -1], [5, 0, 5, 9], [2**62, 2**62], [1, 2], [7, 7, 7], [0, -4]],
    Variable("table", list_of(list_of(INT))): [
        [],
        [[]],
        [[2], [1]],
        [[0], [0]],
        [[4]],
        [[3], [], [3]],
        [[9], [8]],
        [[1]],
    ],
    Variable("text", TEXT): ["", "a", "José, Ana-7", " two  words ", "-042", "AB\n12", "x.y.z", "Жук"],
}


def wrapped(value, bits):
    if isinstance(value, list):
        return [wrapped(item, bits) for item in value]
    return value % 2**bits if bits and isinstance(value, int) else value


def filled(columns, bits, allowed):
    setting = Setting(np.random.default_rng(0), bits)
    if allowed:
        setting.allowed = frozenset(allowed)
    context = Context(setting, columns, dict.fromkeys(columns, 0.0))
    return context, Bank.filled(context, 400_000)


def checked_operations(context, bank):
    """A kernel may give up on a value that is very large, but may never give one that Python does not."""
    seen, random = set(), np.random.default_rng(0)
    for kind in bank.types:
        for entry in random.permutation(bank.of_type(kind, 10**6))[:40]:
            tree = bank.tree(entry)
            found = bank.keys(bank.matrix(np.array([entry]))[0], kind)
            evaluate = evaluator(tree, context.setting.bits)
            expected = bank.keys(bank.words([value_or_none(evaluate, scope) for scope in context.scopes]), kind)
            assert (found == expected)[found != UNDEFINED].all(), tree
            seen |= {node.operation for node in walk(tree) if isinstance(node, Call)}
    return seen


@pytest.mark.parametrize("bits", [None, 8, 64])
def test_every_operation_and_loop_gives_what_python_gives(bits):
    columns = {variable: wrapped(values, bits) for variable, values in COLUMNS.items()}
    helpers = ["less", "characters", "singleton", "comprehension"]
    seen = checked_operations(*filled(columns, bits, None))
    for at in range(0, len(PRIMITIVES), 3):
        seen |= checked_operations(*filled(columns, bits, [*PRIMITIVES[at : at + 3], *helpers]))
    assert {*PRIMITIVES} - seen == (set() if bits is None else {"abs"})  # which changes no unsigned integer


def test_entries_come_in_order_of_cost_and_no_two_have_the_same_values():
    _, bank = filled(COLUMNS, None, None)
    entries = bank.of_type(INT, 10**6)
    assert (np.diff(bank.cost(entries)) >= 0).all()
    assert len(np.unique(bank.matrix(entries), axis=0)) == len(entries) > 200
