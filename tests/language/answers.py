"""Hand-written programs in each type, with rows to run them on."""

import random
from datetime import date
from decimal import Decimal

from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import (
    Comprehension,
    Fold,
    Function,
    Let,
    State,
    Variable,
    While,
    call,
    constant,
    parameters,
)
from tensor_computer.language.types import INT, TEXT

REGIONS = ("North", "EU", 'it\'s "far"')
HOSTILE = "'); DROP TABLE t; -- */ \"\\ {x} ??/ =1+1 é€"
ANSWERS = {}


def money(name, **others):
    return Column(name, "decimal", places=2, **others)


def answer(arguments, results, bits=None):
    def register(make):
        schema = Schema(tuple(arguments), tuple(results), bits)
        trees = make(*parameters(schema))
        ANSWERS[make.__name__] = Function(make.__name__, schema, trees if isinstance(trees, tuple) else (trees,))

    return register


def variables(*kinds):
    return [Variable(f"v{at}", kind) for at, kind in enumerate(kinds)]


@answer([money("Subtotal ($)"), Column("items"), Column("express", "boolean")], [money("shipping")])
def shipping(subtotal, items, express):
    base = call("add", 499, call("multiply", items, 150))
    return call("if", call("at_most", 10000, subtotal), 0, call("if", express, call("multiply", base, 2), base))


@answer([money("price"), Column("region", "category", labels=REGIONS)], [money("tax"), money("discount")])
def tax(price, region):
    rate = call("lookup", region, constant(REGIONS), constant([75, 200, 0]))
    return call("divide_half_up", call("multiply", price, rate), 1000), call("divide", call("multiply", price, 7), 20)


@answer([Column("due", "date"), Column("date", "date")], [money("fee"), Column("reminder", "date")])
def late_fee(due, paid):
    days = call("subtract", paid, due)
    is_weekend = call("at_most", 5, call("weekday", due))
    is_old = call("less", due, date(2024, 7, 1).toordinal())
    fee = call("if", is_old, 0, call("min", call("multiply", call("max", days, 0), 25), 5000))
    return fee, call("add", due, call("if", is_weekend, 2, 14))


@answer([money("price"), Column("day", "date")], [money("odd")])
def mixed_units(price, day):
    return call("add", call("modulo", price, 7), call("modulo", day, 3))


@answer([Column("score"), Column(HOSTILE, "text")], [Column("grade", "text")])
def grade(score, name):
    label = call("if", call("less", 89, score), "A", call("if", call("less", 49, score), HOSTILE, "F"))
    return call("concatenate", call("concatenate", name, ": "), label)


@answer([Column("x", hexadecimal=True)], [Column("y", hexadecimal=True)], bits=32)
def xorshift(x):
    a, b = variables(INT, INT)
    last = call("bit_xor", b, call("shift_left", b, 5))
    second = Let(b, call("bit_xor", a, call("shift_right", a, 17)), last)
    return Let(a, call("bit_xor", x, call("shift_left", x, 13)), second)


@answer([Column("state")], [Column("next")], bits=64)
def congruential(state):
    return call("add", call("multiply", state, 6364136223846793005), 1442695040888963407)


@answer([Column("data", depth=1, hexadecimal=True, bytes=True)], [Column("crc", hexadecimal=True)], bits=16)
def modbus(data):
    byte, crc, bit, inner = variables(INT, INT, INT, INT)
    halved = call("shift_right", inner, 1)
    turn = call("if", call("equal", call("bit_and", inner, 1), 1), call("bit_xor", halved, 0xA001), halved)
    bits = Fold((bit,), (call("range", 0, 8),), (State(inner, call("bit_xor", crc, byte), turn),), inner)
    return Fold((byte,), (data,), (State(crc, constant(0xFFFF), bits),), crc)


@answer([Column("full name", "text")], [Column("initials", "text")])
def initials(name):
    (word,) = variables(TEXT)
    return call("join", ".", Comprehension((word,), (call("words", name),), call("character", word, 0)))


@answer([Column("sentence", "text")], [Column("check")])
def parity(sentence):
    character, code, total = variables(TEXT, INT, INT)
    codes = Comprehension((character,), (call("characters", sentence),), call("code", character))
    return Fold((code,), (codes,), (State(total, constant(0), call("bit_xor", total, code)),), total)


@answer([Column("n")], [Column("steps")])
def collatz(start):
    n, steps = variables(INT, INT)
    is_even = call("equal", call("modulo", n, 2), 0)
    following = call("if", is_even, call("divide", n, 2), call("add", call("multiply", 3, n), 1))
    states = State(n, start, following), State(steps, constant(0), call("add", steps, 1))
    return While(states, call("less", 1, n), steps)


@answer([money("prices", depth=1)], [money("totals", depth=1), money("sum")])
def running_total(prices):
    price, total = variables(INT, INT)
    step = call("add", total, price)
    return Comprehension((price,), (prices,), step, states=(State(total, constant(0), step),)), call("sum", prices)


@answer([Column("values", depth=1), Column("limit")], [Column("count"), Column("values", depth=1, replaces=0)])
def sort_and_count(values, limit):
    (x,) = variables(INT)
    return call("length", Comprehension((x,), (values,), x, call("less", limit, x))), call("sort", values)


@answer([Column("rows", depth=2)], [Column("middles", depth=2)])
def middles(rows):
    (row,) = variables(rows.type.item)
    return Comprehension((row,), (rows,), call("take", call("drop", row, 1), 3))


@answer([Column(f"c{at}") for at in range(16)], [Column("total"), Column("ordered", "boolean")])
def sixteen(*columns):
    total = columns[0]
    for at, column in enumerate(columns[1:], 2):
        total = call("add", total, call("multiply", at, column))
    return total, call("less", columns[0], columns[15])


def rows_for(function, number=20):
    generator = random.Random(function.name)

    def value(column, depth):
        if depth:
            return [value(column, depth - 1) for _ in range(generator.randrange(6))]
        if column.kind == "integer" and function.schema.bits:
            return generator.getrandbits(8 if column.depth else function.schema.bits)
        choices = {
            "integer": range(-5, 100),
            "boolean": (True, False),
            "decimal": (9999, 10000, -150, *(generator.randrange(20000) for _ in range(6))),
            "date": range(date(2024, 1, 1).toordinal(), date(2025, 1, 1).toordinal()),
            "category": column.labels,
            "text": ("Ada King Lovelace", "grace  hopper", "Émile", HOSTILE),
        }
        return generator.choice(choices[column.kind])

    return [tuple(value(column, column.depth) for column in function.schema.arguments) for _ in range(number)]


def in_own_type(value, column):
    """A tree's value as a Decimal or a date, if that is what the column holds."""
    if isinstance(value, list):
        return [in_own_type(item, column) for item in value]
    if column.kind == "decimal":
        return Decimal(value).scaleb(-column.places)
    return date.fromordinal(value) if column.kind == "date" else value
