"""Seeded random programs that cover every operation, and rows to run them on."""

import random
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import count, product

from tensor_computer.language.evaluation import runner
from tensor_computer.language.operations import OPERATIONS, result_type
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Call,
    Comprehension,
    Fold,
    Function,
    Let,
    State,
    Variable,
    While,
    call,
    constant,
    free_variables,
    parameters,
)
from tensor_computer.language.types import BOOL, INT, TEXT, list_of

SCALARS = (INT, BOOL, TEXT)
TYPES = (*SCALARS, *map(list_of, SCALARS), list_of(list_of(INT)))
COLUMNS = (
    Column("n"), Column("x"), Column("flag", "boolean"), Column("name", "text"), Column("note", "text"),
    Column("values", depth=1), Column("words", "text", 1), Column("marks", "boolean", 1), Column("grid", depth=2),
)  # fmt: skip
PIECES = (
    "a",
    "b",
    "ab",
    "Z",
    "The",
    " ",
    " ",
    "  ",
    "-",
    ",",
    "0",
    "7",
    "42",
    "\t",
    "'",
    '"',
    "%",
    "\\",
    "{",
    "*",
    "?",
)
KINDS = {"int": "integer", "bool": "boolean", "text": "text"}


@cache
def signatures(name, types=TYPES):
    """The ways to apply an operation to these types."""
    operation = OPERATIONS[name]
    found = [(each, result_type(operation, each)) for each in product(TYPES, repeat=len(operation.parameters))]
    if name == "lookup":
        return [(each, result) for each, result in found if each[0] in SCALARS and result in types]
    return [(each, result) for each, result in found if result in types and set(each) <= set(types)]


def column_of(name, kind):
    return Column(name, KINDS[(kind.item.item or kind.item if kind.item else kind).kind], kind.depth)


class Maker:
    """Makes values, trees and functions. With `loops` off there are no lists either."""

    def __init__(self, seed, bits=None, operations=tuple(OPERATIONS), loops=True, wide=True, pieces=PIECES):
        self.random, self.bits, self.loops, self.wide, self.pieces = random.Random(seed), bits, loops, wide, pieces
        self.types = TYPES if loops else SCALARS
        self.operations = [name for name in operations if signatures(name, self.types)]
        self.columns = tuple(column for column in COLUMNS if column.type in self.types)
        self.serials = count()

    def value(self, kind):
        choose = self.random.choice
        if kind.item:
            return [self.value(kind.item) for _ in range(choose((0, 1, 2, 3, 3, 5)))]
        if kind == TEXT:
            return "".join(choose(self.pieces) for _ in range(choose((0, 1, 1, 1, 2, 3, 6))))
        if kind == BOOL:
            return choose((True, False))
        if self.random.random() < 0.1:
            return self._wrapped(date(2020, 1, 1).toordinal() + self.random.randrange(2000))
        size = choose((2, 2, 3, 3, 4, 7, 31, 63) if self.wide else (2, 2, 3, 4, 7))
        return self._wrapped(self.random.getrandbits(size) * choose((1, 1, 1, -1)))

    def _wrapped(self, value):
        return value if self.bits is None else value % (1 << self.bits)

    def tree(self, kind, scope, depth):
        roll = self.random.random()
        if depth == 0 or roll < 0.15:
            variables = [each for each in scope if each.type == kind]
            is_variable = variables and self.random.random() < 0.75
            return self.random.choice(variables + variables[-1:]) if is_variable else constant(self.value(kind), kind)
        if roll < 0.25:
            variable = self._variable(self.random.choice(self.types))
            value = self.tree(variable.type, scope, depth - 1)
            return Let(variable, value, self.tree(kind, [*scope, variable], depth - 1))
        if roll < 0.45 and self.loops:
            return self._loop(kind, scope, depth - 1)
        names = [name for name in self.operations if any(r == kind for _, r in signatures(name, self.types))]
        return self.call(self.random.choice(names), scope, depth - 1, kind)

    def call(self, name, scope, depth, kind=None):
        choices = [(each, result) for each, result in signatures(name, self.types) if kind in (None, result)]
        operands, result = self.random.choice(choices)
        if name == "lookup":
            keys, values = ([self.value(each.item) for _ in range(6)] for each in operands[1:])
            tables = constant(keys, operands[1]), constant(values, operands[2])
            return Call(name, (self.tree(operands[0], scope, depth), *tables), result)
        trees = [self.tree(each, scope, depth) for each in operands]
        if name in ("repeat", "pad_zeros", "range", "is_prime", "divisors", "prime_factors"):  # keeps the work small
            trees = [call("modulo", each, 50) if each.type == INT else each for each in trees]
        return call(name, call("max", *trees, 1)) if name == "from_code" else call(name, *trees)  # C's text has no NUL

    def _variable(self, kind):
        return Variable(f"v{next(self.serials)}", kind)

    def _loop(self, kind, scope, depth):
        def states(variables, inner):
            return tuple(State(v, self.tree(v.type, scope, depth), self.tree(v.type, inner, depth)) for v in variables)

        carried = [self._variable(each) for each in (self.random.choice(SCALARS), kind)][self.random.randrange(2) :]
        if self.random.random() < 0.2:
            turn = self._variable(INT)
            inner = [*scope, turn, *carried]
            counting = State(turn, constant(0), call("add", turn, 1))
            test = call("and", call("less", turn, 3), self.tree(BOOL, inner, depth))
            return While((counting, *states(carried, inner)), test, self.tree(kind, inner, depth))
        lists = [self.random.choice(TYPES[3:]) for _ in range(self.random.choice((1, 1, 2)))]
        sources = tuple(self.tree(each, scope, depth) for each in lists)
        items = tuple(self._variable(each.item) for each in lists)
        index = self._variable(INT) if self.random.random() < 0.3 else None
        if kind.item and self.random.random() < 0.8:
            carried = carried if self.random.random() < 0.3 else []
            inner = [*scope, *carried, *filter(None, [index]), *items]
            test = self.tree(BOOL, inner, depth) if self.random.random() < 0.4 else None
            return Comprehension(
                items, sources, self.tree(kind.item, inner, depth), test, index, states(carried, inner)
            )
        inner = [*scope, *filter(None, [index]), *items, *carried]
        return Fold(items, sources, states(carried, inner), self.tree(kind, [*scope, *carried], min(depth, 1)), index)

    def function(self, *trees):
        results = tuple(column_of(f"result {at}", tree.type) for at, tree in enumerate(trees))
        return Function("rule", Schema(self.columns, results, self.bits), trees)

    def selected(self, trees, rows):
        """Few functions that hold all of the trees, each behind a value of a further argument, and rows for them."""
        schema = Schema((*self.columns, Column("which")), (), self.bits)
        for kind in self.types:
            if branches := [tree for tree in trees if tree.type == kind]:
                whole = branches[0]
                for at, tree in enumerate(branches[1:], 1):
                    whole = call("if", call("equal", parameters(schema)[-1], at), tree, whole)
                function = Function("rule", replace(schema, results=(column_of("result", kind),)), (whole,))
                yield function, [(*row, at) for at in range(len(branches)) for row in rows]

    def rows(self, number):
        """Random rows, after one on which nearly every operation is defined."""
        tame = {"n": 3, "x": 2, "name": "7", "values": [4, 1]}
        first = tuple(tame.get(column.name) or self.value(column.type) for column in self.columns)
        return [first, *(tuple(self.value(column.type) for column in self.columns) for _ in range(number - 1))]

    def defined(self, make, rows):
        """A tree from `make` that has a value on some of the rows."""
        scope = list(parameters(Schema(self.columns, ())))
        for _ in range(1000):
            tree = make(scope)
            if any(map(runner(self.function(tree)), rows)):
                return tree
        raise AssertionError(f"no row suits a tree such as {tree}")

    def for_each_operation(self, rows, depth=0):
        """A tree with each operation at its root, and not only constants under it."""

        def make(name, scope):
            tree = self.call(name, scope, depth)
            while not free_variables(tree):
                tree = self.call(name, scope, depth)
            return tree

        return [self.defined(lambda scope, name=name: make(name, scope), rows) for name in self.operations]

    def deep(self, rows, number, depth=3):
        def make(scope):
            return self.tree(self.random.choice(self.types), scope, depth)

        return [self.defined(make, rows) for _ in range(number)]
