"""On any schema and any rows, the search raises nothing, and is truthful about the rows that its programs fail."""

import json
from random import Random

import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.stored import tree_from_json, tree_to_json
from tensor_computer.language.tree import Function
from tensor_computer.learn.evidence.choice import choose
from tensor_computer.learn.evidence.hypotheses import Table
from tensor_computer.learn.trees import fitting, search, solver

LABELS = ("a", "B", "cc")
EXTREMES = (0, 1, 7, 2**40, 2**62, 2**63 - 1, 1 - 2**63)
MOST_WORK = 12_000_000


@pytest.fixture(autouse=True)
def every_strategy_in_the_first_pass(monkeypatch):
    monkeypatch.setattr(search, "PLANS", (search.Plan(True, 900_000, 3, 0.5),))
    monkeypatch.setattr(fitting, "RICH_EFFORT", 800_000)
    for name, strategy in solver.STRATEGIES.items():
        monkeypatch.setitem(solver.STRATEGIES, name, strategy._replace(least_effort=strategy.least_effort // 5))


def odd_column(random, name, bits):
    kind = random.choice(["integer"] * 5 + ["text", "text", "boolean", "category", "integer" if bits else "date"])
    return Column(name, kind, random.choice([0, 0, 0, 1, 1, 2]), labels=LABELS if kind == "category" else ())


def drawing(random, column, bits):
    """Draws a column's values, all in one style: few, ordinary, extreme or long."""
    numbers, letters, length = random.choice(
        [(range(3), "ab1 ", 5), (range(-50, 51), "0123", 3), (EXTREMES, "aß𝄞İ \n,", 8), (range(10**9), "x", 300)]
    )
    single = {
        "integer": lambda: random.choice(numbers) % 2**bits if bits else random.choice(numbers),
        "text": lambda: "".join(random.choices(letters, k=random.randint(0, length))),
        "boolean": lambda: random.random() < 0.5,
        "category": lambda: random.choice(LABELS),
        "date": lambda: random.choice([0, 738_000 + random.randint(0, 900)]),
    }[column.kind]

    def draw(depth=column.depth):
        return [draw(depth - 1) for _ in range(random.randint(0, 4))] if depth else single()

    return draw


def odd_table(random):
    """Results that are noise, or that come from an argument in some rows, so that strategies find a way in."""
    bits = random.choice([None, None, None, 8, 64])
    arguments = [odd_column(random, f"a{at}", bits) for at in range(random.choice([0, 1, 1, 1, 2, 2, 3, 6]))]
    results = [
        random.choice([*arguments, *arguments, odd_column(random, "r", bits)]) for _ in range(random.choice([1, 1, 2]))
    ]
    draws = {column: drawing(random, column, bits) for column in arguments + results}
    noise, rows = random.choice([0, 0, 0.3, 1]), {}

    def result(column, given):
        if column not in given or random.random() < noise:
            return draws[column]()
        value = given[column]
        return value[::-1] + value[random.randint(0, 1) :] if column.depth or column.kind == "text" else value

    for _ in range(random.choice([1, 2, 3, 8, 20, 60])):
        given = {column: draws[column]() for column in arguments}
        rows[repr(given)] = Row(tuple(given.values()), tuple(result(column, given) for column in results))
    return Schema(tuple(arguments), tuple(results), bits), list(rows.values())


@pytest.mark.parametrize("seed", range(24))
def test_candidates_are_well_typed_storable_and_wrong_just_where_they_say(seed):
    schema, rows = odd_table(Random(seed))
    trees, table, fits = search.TreeSearch(schema, rows, seed), Table(schema, rows), []
    while trees.work < MOST_WORK and not trees.finished:
        trees.advance()
    for candidate in trees.candidates():
        run = runner(function := Function("f", schema, candidate.results))
        assert candidate.wrong == tuple(at for at, row in enumerate(rows) if run(row.arguments) != row.results)
        assert [tree.type for tree in candidate.results] == [column.type for column in schema.results]
        for tree in candidate.results:
            assert tree_from_json(json.loads(json.dumps(tree_to_json(tree))), schema) == tree
        fits.append(table.fit(function, candidate.wrong))
    chosen = choose(table, fits).fit
    assert chosen.wrong == table.fit(chosen.answer).wrong
