import json
import random
from dataclasses import replace

import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.printing.python import to_python
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Comprehension, Function, State, call, constant, parameters
from tensor_computer.language.types import INT
from tests.language.answers import ANSWERS, in_own_type, money, rows_for, variables
from tests.language.random_trees import Maker, column_of

LISTS = Schema((Column("xs", depth=1), Column("ys", depth=1), Column("n")), ())


def entry_of(function):
    printed, scope = to_python(function), {}
    exec(printed.source, scope)
    return scope[printed.name], printed.source


def assert_agrees(function, rows):
    (entry, source), run, schema = entry_of(function), runner(function), function.schema
    for row in rows:
        if (wanted := run(row)) is None:
            continue
        arguments = json.loads(json.dumps([*map(in_own_type, row, schema.arguments)], default=str))
        returned = entry(*arguments)
        given = iter(returned if isinstance(returned, tuple) else [returned])
        got = [next(given) if column.replaces is None else arguments[column.replaces] for column in schema.results]
        assert got == [*map(in_own_type, wanted, schema.results)], f"{source}\n{row}"


@pytest.mark.parametrize("bits", [None, 8, 32, 64])
def test_random_trees_mean_the_same_in_python(bits):
    maker = Maker(bits or 0, bits)
    rows = maker.rows(20)
    for tree in (*maker.for_each_operation(rows, depth=1), *maker.deep(rows, 30)):
        assert_agrees(maker.function(tree), rows)
    assert_agrees(maker.function(*maker.deep(rows, 3)), rows)


def test_random_trees_on_money_and_dates_are_exact():
    names = ("add", "subtract", "multiply", "divide", "divide_up", "divide_half_up", "divide_half_even", "min", "less")
    maker = Maker(1, operations=(*names, "if", "lookup", "sum", "item", "weekday", "to_text", "sort"), wide=False)
    choose, plain = random.Random(2).choice, maker.columns
    for _ in range(150):
        maker.columns = plain
        rows = [(n, 738000 + x % 999, *others) for n, x, *others in maker.rows(12)]
        function = maker.function(maker.defined(lambda scope: maker.call(choose(names[:-1]), scope, 2), rows))
        second = choose((Column("x", "date"), Column("x", "decimal", places=3), plain[1]))
        arguments = money("n"), second, *plain[2:5], money("values", depth=1), *plain[6:]
        assert_agrees(replace(function, schema=Schema(arguments, (choose((money("y"), Column("y"))),))), rows)


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_in_each_type_runs(name):
    assert_agrees(ANSWERS[name], rows_for(ANSWERS[name]))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("shipping", ["def shipping(subtotal, items, express):", 'if subtotal >= Decimal("100.00"):']),
        ("tax", ['(price * Decimal("0.35")).quantize(Decimal("0.01"), ROUND_FLOOR)', 'Decimal("0.075")']),
        ("late_fee", ["due < date(2024, 7, 1)", "(date_ - due).days", "due.weekday() >= 5"]),
        ("mixed_units", ["price_hundredths % 7"]),
        ("xorshift", ["x ^= (x << 13) & 0xFFFFFFFF\n    x ^= x >> 17\n"]),
        ("modbus", ["for byte in data:", "crc ^= byte", "for _ in range(8):", "0xA001"]),
        ("initials", ['".".join(word[0] for word in full_name.split())']),
        ("parity", ["for char in sentence:\n        check ^= ord(char)"]),
        ("collatz", ["while n > 1:", "steps += 1"]),
        ("middles", ["[row[1:4] for row in rows]"]),
    ],
)
def test_it_reads_as_a_person_would_write_it(name, lines):
    short = to_python(ANSWERS[name]).short
    assert all(line in short for line in lines), short


def idioms():
    xs, ys, _ = parameters(LISTS)
    x, y, at, best = variables(INT, INT, INT, INT)
    running = call("if", call("equal", at, 0), x, call("max", best, x))
    positive = Comprehension((x,), (xs,), x, call("less", 0, x))
    first, last = (call("singleton", call("to_text", call("item", xs, end))) for end in (0, -1))
    inner = Comprehension((y,), (ys,), call("multiply", x, y))
    total = call("add", y, x)
    carrying = (State(y, constant(0), call("divide", total, 5)),)
    moving = (State(best, constant(0), call("add", best, total)), State(y, constant(0), total))
    return {
        "digit = divmod(": Comprehension((x,), (xs,), call("modulo", total, 5), states=carrying),
        "total += value\n": Comprehension((x,), (xs,), call("multiply", moving[0].update, total), states=moving),
        "list(itertools.accumulate(xs, max))": Comprehension(
            (x,), (xs,), running, None, at, (State(best, constant(0), running),)
        ),
        "next((x for x in xs if x > 0), -1)": call("item", call("concatenate", positive, constant([-1])), 0),
        "[str(xs[0]), str(xs[-1])]": call("concatenate", first, last),
        'f"{xs[0]}-{xs[-1]}"': call("join", "-", call("concatenate", first, last)),
        "[x * y for x in xs for y in ys]": call("flatten", Comprehension((x,), (xs,), inner)),
        "[x + y for x, y in zip(xs, ys)]": Comprehension((x, y), (xs, ys), call("add", y, x)),
        "sorted(set(xs))": call("sort", call("unique", xs)),
        "max(xs, key=abs)": call("largest_by", xs, Comprehension((x,), (xs,), call("abs", x))),
        "previous = x": Comprehension((x,), (xs,), call("subtract", x, y), states=(State(y, constant(0), x),)),
    }


@pytest.mark.parametrize(("text", "tree"), idioms().items())
def test_python_s_idioms(text, tree):
    function = Function("rule", replace(LISTS, results=(column_of("out", tree.type),)), (tree,))
    assert text in to_python(function).short
    assert_agrees(function, [([-3, 2, -9, 5], [1, 2, 3], 0), ([-1], [], 0)])


def test_arguments_may_come_in_any_of_json_s_spellings():
    tax, _ = entry_of(ANSWERS["tax"])
    assert tax(19.99, "north") == tax("19.99", "NORTH")
    assert [*map(str, tax(20, "eu"))] == ["4.00", "7.00"]


def test_a_blank_is_read_as_it_was_in_the_table():
    kinds = {"fee": "decimal", "paid": "date", "note": "text", "tier": "category"}
    columns = [Column(name, kind, places=2 * (kind == "decimal"), blanks=True) for name, kind in kinds.items()]
    fee, paid, note, tier = parameters(schema := Schema(tuple(columns), (money("y"), columns[1], Column("z", "text"))))
    results = call("if", call("equal", paid, 0), call("add", fee, 100), fee), paid, call("concatenate", note, tier)
    entry, _ = entry_of(Function("rule", schema, results))
    assert entry(None, None, None, None) == (1, None, "")
    assert [*map(str, entry("2.50", "2025-03-04", "a", "B"))] == ["2.50", "2025-03-04", "aB"]


def test_any_text_can_name_a_column():
    names = ["class", "len", "2nd", "", "a b", "a-b", "größe", "ﬁ", "fi", "x\n=1", "None", "rule"]
    schema = Schema(tuple(Column(name, "text") for name in names), (Column("y"),))
    total = constant(0)
    for weight, argument in enumerate(parameters(schema)):
        total = call("add", total, call("multiply", call("length", argument), 10**weight))
    assert_agrees(Function("import os", schema, (total,)), [tuple("x" * (at % 9) for at in range(len(names)))])


def test_a_column_that_does_not_matter_leaves_constants_in_decimal():
    _, n = parameters(schema := Schema((Column("id", hexadecimal=True, ignored=True), Column("n")), (Column("y"),)))
    assert "n + 495" in to_python(Function("rule", schema, (call("add", n, 495),))).short


def test_a_change_of_scale_is_not_printed_as_a_product():
    (price,) = parameters(schema := Schema((money("price"),), (Column("y", "decimal", places=3),)))
    function = Function("rule", schema, (call("multiply", 10, price),))
    assert to_python(function).short.endswith("return price\n")
    assert_agrees(function, [(495,)])


def test_a_new_label_in_a_result_keeps_its_letter_case():
    schema = Schema((Column("name", "category", labels=("Jones", "Smith")),), (Column("greeting", "text"),))
    greet, _ = entry_of(Function("rule", schema, (call("concatenate", "Dear ", *parameters(schema)),)))
    assert [greet("SMITH"), greet("McDonald")] == ["Dear Smith", "Dear McDonald"]
