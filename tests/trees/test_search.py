"""The search finds rules that are right on fresh rows. Each task needs the strategy that it is named after."""

import itertools
import json
import random
import string
from functools import reduce

import numpy as np
import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Call, Function, parameters, walk
from tensor_computer.language.types import INT
from tensor_computer.learn.trees.body import Loop
from tensor_computer.learn.trees.chains import run_chains
from tensor_computer.learn.trees.context import Setting
from tensor_computer.learn.trees.search import TreeSearch

MOST_WORK = 600_000_000
NUMBER, NUMBERS, TEXT = Column("n"), Column("values", depth=1), Column("text", "text")
TIER = Column("tier", "category", labels=("Gold", "Silver", "Standard"))
RATES = {"Gold": 725, "Silver": 600, "Standard": 825}


def number(low, high):
    return NUMBER, lambda r: r.randint(low, high)


def numbers(low, high, shortest=0, longest=9):
    return NUMBERS, lambda r: [r.randint(low, high) for _ in range(r.randint(shortest, longest))]


def text(letters=string.ascii_lowercase):
    return TEXT, lambda r: "".join(r.choices(letters, k=r.randint(0, 10)))


def name(r):
    return " ".join("".join(r.choices("aeinost", k=r.randint(2, 7))).title() for _ in range(r.randint(2, 3)))


def carrying(a, b):
    total = sum((x + y) * 3**at for at, (x, y) in enumerate(zip(a, b, strict=True)))
    return [total // 3**at % 3 for at in range(len(a))]


TASKS = {
    "bank": (lambda v: [x for x in sorted(v) if x > v[0]], NUMBERS, numbers(-9, 9, 1)),
    "meeting": (lambda a, b, c, d: abs(a - c) + abs(b * d - a), NUMBER, *[number(-50, 50)] * 4),
    "remainders": (lambda v: (sum(v) + 11) % 37 + 500, NUMBER, numbers(0, 99)),
    "thresholds": (lambda a, b: a * b >= 1500, Column("yes", "boolean"), number(1, 80), number(1, 80)),
    "rates": (
        lambda n, tier: (n * RATES[tier] + 5000) // 10000,
        NUMBER,
        number(1, 10**6),
        (TIER, lambda r: r.choice(TIER.labels)),
    ),
    "hinges": (lambda n: (10 * n + 12 * max(0, n - 44725) + 50) // 100, NUMBER, number(1, 10**5)),
    "concatenation": (lambda s: f"<{s.split()[-1].upper()}, {s[0]}.>", TEXT, (TEXT, name)),
    "map": (lambda s, k: "".join(chr((ord(c) + k) % 26 + 65) for c in s), TEXT, text(), number(0, 25)),
    "scan": (
        lambda v: list(itertools.accumulate(v, lambda a, x: 3 * a + x + 17, initial=0))[1:],
        NUMBERS,
        numbers(0, 9),
    ),
    "filter": (lambda v: [x for x in v if 23 < x < 71], NUMBERS, numbers(0, 99)),
    "reductions": (lambda s: sum(c in "aeiou" for c in s), NUMBER, text()),
    "flat map": (lambda s: s.replace("a", "1a").replace("b", "b22"), TEXT, text("abcde")),
    "first": (lambda v: next((i for i, x in enumerate(v) if x < -13), -1), NUMBER, numbers(-20, 20)),
    "states": (carrying, NUMBERS, numbers(0, 2, 8, 8), numbers(0, 2, 8, 8)),
    "folds over a count": (
        lambda n, x: reduce(lambda x, _: x + x // 3, range(n), x),
        NUMBER,
        number(0, 19),
        number(0, 5000),
    ),
    "folds over digits": (lambda n, x: int(f"{x:o}"[::-1], 8), NUMBER, number(0, 19), number(0, 5000)),
    "map of a filter": (lambda v: [3 * x + i + 17 for i, x in enumerate(v) if x > 4], NUMBERS, numbers(0, 9)),
    "grouping": (
        lambda s, n: "-".join(s[at : at + n].upper() for at in range(0, len(s), n)),
        TEXT,
        text(),
        number(2, 4),
    ),
    "until": (
        lambda a, b: next(k for k in itertools.count(a) if k * k % b == 1),
        NUMBER,
        number(0, 300),
        number(2, 40),
    ),
    "branches": (lambda n: "low" if n < 30 else "fair" if n < 70 else "high", TEXT, number(0, 99)),
}


def task(key, count=150):
    rule, result, *arguments = TASKS[key]
    generator = random.Random(key)
    drawn = [tuple(draw(generator) for _, draw in arguments) for _ in range(count + 100)]
    rows = [Row(each, (rule(*each),)) for each in drawn]
    return Schema(tuple(column for column, _ in arguments), (result,)), rows[:count], rows[count:]


def failures(schema, candidate, rows):
    run = runner(Function("found", schema, candidate.results))
    return [at for at, row in enumerate(rows) if run(row.arguments) != row.results]


def searched(search, wrong=0):
    while len(search.candidates()[0].wrong) > wrong and search.work < MOST_WORK and not search.finished:
        search.advance()
    return search.candidates()[0]


@pytest.mark.parametrize("key", TASKS)
def test_a_rule_is_found_that_holds_on_fresh_rows(key):
    schema, known, fresh = task(key)
    found = searched(TreeSearch(schema, known))
    assert failures(schema, found, known) == []
    assert len(failures(schema, found, fresh)) <= 2  # a fresh row may lie in the gap at a threshold


def test_chains_solve_a_smaller_task():
    generator = random.Random(0)
    lists = [[generator.randint(-99, 99) for _ in range(5)] for _ in range(40)]
    schema, rows = Schema((NUMBERS,), (NUMBERS,)), [Row((each,), ([x * x - x for x in each],)) for each in lists]
    goal = TreeSearch(schema, rows).goal(0, Setting(np.random.default_rng(0)), splitting=True)
    body = Loop(goal, parameters(schema)).body("body", INT, goal.wanted, outer=False)
    next(None for _ in run_chains(body, None, MOST_WORK) if body.solutions)
    assert body.context.column(body.best) == body.wanted


def test_mistyped_rows_are_listed_and_do_not_change_the_rule():
    schema, known, fresh = task("rates")
    for at in (7, 40, 99):
        known[at] = known[at]._replace(results=(known[at].results[0] * 10 + 3,))
    found = searched(TreeSearch(schema, known), wrong=3)
    assert (found.wrong, failures(schema, found, fresh)) == ((7, 40, 99), [])


def test_a_recurrence_is_found_from_its_first_terms():
    terms = [1, 2]
    for n in range(2, 40):
        terms.append((terms[-1] ^ n) + terms[-2])
    schema, rows = Schema((NUMBER,), (NUMBER,)), [Row((n,), (term,)) for n, term in enumerate(terms)]
    assert failures(schema, searched(TreeSearch(schema, rows[:25])), rows) == []


def test_only_the_allowed_operations_are_used():
    schema, rows = Schema((NUMBER,), (NUMBER,)), [Row((n,), (5 * n,)) for n in range(-20, 20, 3)]
    found = searched(TreeSearch(schema, rows, operations=["add", "shift_left"]))
    assert not found.wrong
    assert {node.operation for node in walk(found.results[0]) if isinstance(node, Call)} <= {"add", "shift_left"}


def test_a_seed_fixes_the_result_and_a_checkpoint_keeps_it():
    schema, known, _ = task("filter")
    first, second, resumed = (TreeSearch(schema, known, seed=3) for _ in range(3))
    assert searched(first) == searched(second)
    assert first.work == second.work
    resumed.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert resumed.candidates()[0] == first.candidates()[0]


def test_a_rare_case_of_a_large_table_is_found():
    schema = Schema((NUMBER, Column("m")), (NUMBER,))
    rows = [Row((n, m), (0 if m == 0 else n + m,)) for n in range(1, 6) for m in range(1200)]
    assert not searched(TreeSearch(schema, rows)).wrong
