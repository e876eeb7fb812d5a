"""Whether "solved" means it: `python -m benchmarks.verdicts [labels] [rules] [--tables 200] [--limit 10]`.

`labels` are tables with no rule: 3 to 200 rows of random labels, balanced or rare. `rules` are random rules with 30 to
200 rows, whose programs are then run on 1,000 fresh rows. Being wrong inside a stated gap is counted apart.
"""

import argparse
import math
import string
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, TypeAlias

from benchmarks.learning_runs import Results
from benchmarks.timing import print_table
from tensor_computer.language.evaluation import runner
from tensor_computer.language.values import from_json
from tensor_computer.learn.api import learn
from tensor_computer.learn.cleanup.checking import Checker
from tensor_computer.learn.evidence.gaps import gaps
from tensor_computer.learn.result import Learned
from tensor_computer.tasks.examples import ExamplesTask

Rule: TypeAlias = tuple[Callable[[], tuple[Any, ...]], Callable[..., Any]]  # draws arguments; gives their result

FRESH_ROWS = 1000
VERDICTS = ("solved", "undetermined", "outliers", "unsolved")
TIERS = ("basic", "plus", "pro")


def random_labels(random: Random) -> list[tuple[int, ...]]:
    """One to three columns of numbers, and labels that owe nothing to them."""
    count, columns = round(math.exp(random.uniform(math.log(3), math.log(200)))), random.randint(1, 3)
    weights = random.choice([(1, 1), (1, 1), (1, 1, 1), (9, 1), (19, 1), (32, 1)])
    inputs = zip(*(random.sample(range(random.choice([256, 1000])), count) for _ in range(columns)), strict=True)
    return [(*arguments, *random.choices(range(len(weights)), weights)) for arguments in inputs]


def rule_of_numbers(random: Random) -> Rule:
    """A formula, a test, or a choice between formulas, on two of three columns."""
    top = random.choice([30, 100, 1000])
    a, b, c = random.randint(2, 12), random.randint(2, 9), random.randint(1, 99)
    edge = random.choice([top // 2, random.randint(top // 4, 3 * top // 4)])
    formulas: list[Callable[[int, int], int]] = [
        lambda x, y: a * x + c,
        lambda x, y: a * x - b * y,
        lambda x, y: x * y + c,
        lambda x, y: (x + y) // b,
        lambda x, y: (x + c) % a,
        lambda x, y: abs(x - y),
        lambda x, y: min(x, edge) * b,
        lambda x, y: max(x, y) + c,
        lambda x, y: x ^ y,
    ]
    tests: list[Callable[[int, int], bool]] = [
        lambda x, y: x >= edge,
        lambda x, y: x < y,
        lambda x, y: x % 3 == 0,
        lambda x, y: x + y > top,
        lambda x, y: x >= edge and y < top // 2,
    ]
    (first, second), test = random.sample(formulas, 2), random.choice(tests)
    shape = random.choice([first, first, test, lambda x, y: first(x, y) if test(x, y) else second(x, y)])
    return lambda: tuple(random.randint(0, top) for _ in range(3)), lambda x, _, y: shape(x, y)


def rule_of_categories(random: Random) -> Rule:
    """A rate or a fee that goes by a label."""
    rates, fee = dict(zip(TIERS, random.sample(range(2, 30), 3), strict=True)), 5 * random.randint(1, 20)
    rules = [
        lambda tier, n: rates[tier] * n,
        lambda tier, n: rates[tier] + 3 * n,
        lambda tier, n: 4 * n + (0 if tier == "pro" else fee),
    ]
    return lambda: (random.choice(TIERS), random.randint(1, 200)), random.choice(rules)


def rule_of_lists(random: Random) -> Rule:
    """A reduction, a map or a filter."""
    k = random.randint(2, 5)
    rules = [
        lambda v: sum(v) + k * len(v),
        lambda v: max(v) - min(v),
        lambda v: sum(x > 0 for x in v),
        lambda v: sum(x for x in v if x % 2 == 0),
        lambda v: [k * x for x in v],
        lambda v: [x for x in v if x > 0],
        lambda v: sorted(v)[:k],
    ]
    return lambda: ([random.randint(-20, 40) for _ in range(random.randint(1, 8))],), random.choice(rules)


def rule_of_text(random: Random) -> Rule:
    """A part of a name, or its letters rearranged."""
    rules = [
        lambda name: name.split()[-1],
        lambda name: name[0] + ". " + name.split()[1],
        lambda name: name.lower().replace(" ", "_"),
        lambda name: len(name.split()[0]),
    ]

    def word() -> str:
        return "".join(random.choices(string.ascii_lowercase, k=random.randint(3, 8))).title()

    return lambda: (f"{word()} {word()}",), random.choice(rules)


FAMILIES = (rule_of_numbers, rule_of_numbers, rule_of_numbers, rule_of_categories, rule_of_lists, rule_of_text)


def run(rows: list[tuple[Any, ...]], limit: float) -> tuple[Learned, dict[str, Any]]:
    """One run with default settings, and what is stored of it."""
    started = time.process_time()
    learned = learn(ExamplesTask.from_rows(rows), seconds=limit)
    facts = {"rows": len(rows), "verdict": learned.verdict, "evidence": learned.judgement.evidence}
    return learned, facts | {"program": learned.routine.pseudocode, "seconds": time.process_time() - started}


def measure_labels(number: int, limit: float) -> dict[str, Any]:
    """One table with no rule."""
    return run(random_labels(Random(f"labels {number}")), limit)[1]


def measure_rule(number: int, limit: float) -> dict[str, Any]:
    """One rule, and how its program does on fresh rows."""
    random = Random(f"rules {number}")
    draw, rule = random.choice(FAMILIES)(random)
    count = round(math.exp(random.uniform(math.log(30), math.log(200))))
    shown, fresh = ([(*each, rule(*each)) for each in (draw() for _ in range(n))] for n in (count, FRESH_ROWS))
    learned, facts = run(shown, limit)
    assert learned.dataset is not None
    columns = learned.dataset.schema.arguments + learned.dataset.schema.results
    rows = [[*map(from_json, row, columns)] for row in fresh]
    outputs = learned.answer.outputs([row[:-1] for row in rows])
    wrong = [row for row, output in zip(rows, outputs, strict=True) if output != (row[-1],)]
    if wrong and learned.solved and learned.function:
        found = gaps(learned.function, Checker(learned.function, learned.dataset.rows))
        variants = [runner(variant) for gap in found if gap.description for variant in gap.variants]
        if all(any(variant(row[:-1]) == (row[-1],) for variant in variants) for row in wrong):
            return facts | {"fresh": "wrong only in a stated gap"}
    return facts | {"fresh": "wrong" if wrong else "right"}


def main() -> None:
    """Run what is not yet stored, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["labels", "rules"])
    parser.add_argument("--first", type=int, default=2000, help="tables below 2000 were seen during development")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--limit", type=float, default=10, help="seconds for each run")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/verdicts.json"))
    options = parser.parse_args()
    results = Results(options.results)
    for study in options.studies:
        measure = {"labels": measure_labels, "rules": measure_rule}[study]
        runs = [
            results.get(f"{study} {number}, {options.limit:g} s", partial(measure, number, options.limit))
            for number in range(options.first, options.first + options.tables)
        ]
        counts = Counter((each.get("fresh", "no rule"), each["verdict"]) for each in runs)
        rows = [(kind, *(counts[kind, verdict] for verdict in VERDICTS)) for kind in sorted({k for k, _ in counts})]
        print_table(f"{len(runs)} tables of random {study}", ("On fresh rows", *VERDICTS), rows)


if __name__ == "__main__":
    main()
