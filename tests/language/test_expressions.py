"""SQL and formulas against the trees' own meaning, in SQLite and IronCalc."""

import sqlite3
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from tensor_computer.language.evaluation import evaluator, runner, value_or_none
from tensor_computer.language.operations import OPERATIONS
from tensor_computer.language.printing.code import BITWISE
from tensor_computer.language.printing.formula import to_formulas
from tensor_computer.language.printing.scalars import InexpressibleError
from tensor_computer.language.printing.sql import to_sql
from tensor_computer.language.schema import Column, Notation, Schema
from tensor_computer.language.tree import Call, Function, call, parameters, walk
from tensor_computer.language.types import TEXT
from tests.language.answers import ANSWERS, in_own_type, money, rows_for
from tests.language.random_trees import PIECES, SCALARS, Maker, signatures

NEEDS_A_LOOP = {"is_prime", "bit_count", "bit_length", "reverse", "every"}
LACKING = {"sql": NEEDS_A_LOOP | {"gcd", "binomial", "title"}, "formula": NEEDS_A_LOOP | {"is_letter"}}
NEED_A_CONSTANT = {"before_last", "after_last", "power"}
SPACED = tuple(piece for piece in PIECES if piece != "\t")
WITHOUT_LOOPS = ("shipping", "tax", "late_fee", "mixed_units", "grade", "xorshift", "sixteen")


def in_sqlite(function, rows):
    connection, schema = sqlite3.connect(":memory:"), function.schema
    names = ", ".join('"{}"'.format(column.name.replace('"', '""')) for column in schema.arguments)
    connection.execute(f"CREATE TABLE t ({names})")
    cells = [[cell(value, column, str) for value, column in zip(row, schema.arguments, strict=True)] for row in rows]
    connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(schema.arguments))})", cells)
    return connection.execute(f"SELECT {to_sql(function)} FROM t").fetchall()


def in_a_spreadsheet(function, rows):
    sheet, schema = pytest.importorskip("ironcalc").create("sheet", "en", "UTC", "en"), function.schema
    for number, row in enumerate(rows, 1):
        for at, (value, column) in enumerate(zip(row, schema.arguments, strict=True), 1):
            value = cell(value, column, serial)
            kind = "text" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"
            getattr(sheet, f"update_cell_with_{kind}")(0, number, at, value)
        for at, formula in enumerate(
            to_formulas(function, [f"{c}{number}" for c in "ABCDEFGHIJKLMNOP"[: len(row)]]), 20
        ):
            sheet.update_cell_with_formula(0, number, at, formula)
    sheet.evaluate()
    return [[sheet.get_cell_value(0, n + 1, 20 + at) for at in range(len(schema.results))] for n in range(len(rows))]


def serial(day):
    return (day - date(1899, 12, 30)).days


def cell(value, column, write_date):
    value = in_own_type(value, column)
    return write_date(value) if isinstance(value, date) else float(value) if isinstance(value, Decimal) else value


ENGINES = {"sql": (in_sqlite, str), "formula": (in_a_spreadsheet, serial)}


def is_within_a_spreadsheet(function, row):
    """Whether every step has at most 15 digits, no bit operation sees a negative number, and dates are from 1901."""
    scope = {variable.name: value for variable, value in zip(parameters(function.schema), row, strict=True)}
    for node in (node for tree in function.results for node in walk(tree) if isinstance(node, Call)):
        values = [value_or_none(evaluator(each, function.schema.bits), scope) for each in (node, *node.operands)]
        least = (
            0
            if node.operation.startswith("bit_")
            else 694000
            if OPERATIONS[node.operation].python[:4] == "date"
            else -1e14
        )
        if any(type(value) is int and not least <= value < 1e14 for value in values[1:]):
            return False
        if (type(values[0]) is int and abs(values[0]) > 1e14) or not str(values[0]).isprintable():
            return False
    return True


def compared(engine, function, rows):
    """How many rows were compared. Where a tree is undefined, an expression may give anything."""
    (run, write_date), evaluate = ENGINES[engine], runner(function)
    rows = [row for row in rows if evaluate(row) and (engine == "sql" or is_within_a_spreadsheet(function, row))]
    for row, got in zip(rows, run(function, rows), strict=True):
        wanted = [cell(*pair, write_date) for pair in zip(evaluate(row), function.schema.results, strict=True)]
        assert list(got) == wanted, (row, to_sql(function) if engine == "sql" else to_formulas(function))
    return len(rows)


@pytest.mark.parametrize("engine", ENGINES)
def test_every_operation_on_scalars_has_a_form_or_is_known_to_need_a_loop(engine):
    maker = Maker(3, loops=False, wide=False, pieces=SPACED)
    number, _, _, text, _ = parameters(Schema(maker.columns, ()))
    rows, lacking = maker.rows(40), set()
    assert {name for name in OPERATIONS if signatures(name, SCALARS)} == set(maker.operations)
    for name, tree in zip(maker.operations, maker.for_each_operation(rows), strict=True):
        if name in NEED_A_CONSTANT or name in BITWISE:
            tree = call(name, text, " ") if tree.type == TEXT else call(name, number, 3)
        try:
            assert compared(engine, maker.function(tree), rows), name
        except InexpressibleError:
            lacking.add(name)
    assert lacking == LACKING[engine]


@pytest.mark.parametrize("bits", [None, 8, 32])
@pytest.mark.parametrize("engine", ENGINES)
def test_random_trees_mean_the_same_as_one_expression(engine, bits):
    beyond = LACKING[engine] | NEED_A_CONSTANT | {"from_code", "factorial", "binomial", "to_integer"}
    names = [name for name in OPERATIONS if name not in beyond]
    maker = Maker(bits or 0, bits, names, loops=False, wide=bool(bits), pieces=SPACED)
    rows = maker.rows(10)
    trees = (
        [*maker.deep(rows, 60), *(maker.for_each_operation(rows) if bits else ())]
        if bits != 8
        else maker.deep(rows, 30)
    )
    assert sum(compared(engine, maker.function(tree), rows) for tree in trees) > 200


@pytest.mark.parametrize("engine", ENGINES)
def test_random_trees_on_money_are_exact_as_one_expression(engine):
    names = ("add", "subtract", "multiply", "divide", "divide_half_up", "min", "if", "lookup", "less", "equal")
    maker = Maker(4, operations=names, loops=False, wide=False)
    rows = [row for row in maker.rows(14) if max(row[:2]) < 1000]  # decimals keep 15 digits
    schema = Schema((money("n"), Column("x", "decimal", places=1), *maker.columns[2:]), (money("y"),))
    trees = [maker.defined(lambda scope, name=name: maker.call(name, scope, 2), rows) for name in names[:6] * 10]
    assert sum(compared(engine, replace(maker.function(tree), schema=schema), rows) for tree in trees) > 300


@pytest.mark.parametrize("engine", ENGINES)
def test_parts_of_text_need_no_list(engine):
    schema = Schema((Column("text", "text"),), (Column("part", "text"),))
    (text,), rows = parameters(schema), [("  a bb  c d ",), ("x,,y, z",), ("one",)]
    for parts in (call("words", text), call("split", text, ",")):
        assert all(compared(engine, Function("f", schema, (call("item", parts, at),)), rows) for at in (0, 1, 2, -1))


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("engine", ENGINES)
def test_an_answer_without_loops_is_one_expression(engine, name):
    function = ANSWERS[name]
    if name in WITHOUT_LOOPS:
        assert compared(engine, function, rows_for(function)) == 20
    else:
        with pytest.raises(InexpressibleError, match="C or Python"):
            (to_sql if engine == "sql" else to_formulas)(function)


@pytest.mark.parametrize("engine", ENGINES)
def test_labels_and_truth_are_read_as_the_table_writes_them(engine):
    columns = (
        Column("tier", "category", labels=("Gold", "Plain")),
        Column("rush", "boolean", notation=Notation(truth=("no", "yes"))),
    )
    tier, rush = parameters(schema := Schema(columns, (Column("y", "boolean"),)))
    function = Function("f", schema, (call("and", call("equal", tier, "Gold"), rush),))
    rows = [("GOLD", "Yes"), ("gold", "no"), ("Plain", "yes")]
    assert [bool(got) for (got,) in ENGINES[engine][0](function, rows)] == [True, False, False]


@pytest.mark.parametrize("truth", [("false", "true"), ("No", "Yes"), ("falsch", "wahr")])
def test_sql_takes_a_table_s_truth_as_a_word_or_a_number(truth):
    schema = Schema((Column("rush", "boolean", notation=Notation(truth=truth, loose=True)),), (Column("y"),))
    function = Function("f", schema, (call("if", *parameters(schema), 7, 3),))
    query = f"SELECT {to_sql(function)} FROM (SELECT ? AS rush)"
    assert [sqlite3.connect(":memory:").execute(query, [x]).fetchone()[0] for x in (*truth, 0, 1)] == [3, 7, 3, 7]


@pytest.mark.parametrize("rounding", ["divide", "divide_up", "divide_half_up", "divide_half_even"])
@pytest.mark.parametrize("engine", ENGINES)
def test_money_is_rounded_beside_a_date(engine, rounding):
    day, net = parameters(schema := Schema((Column("day", "date"), money("net")), (money("tax"),)))
    rate = call("if", call("less", call("weekday", day), 5), 19, 7)
    function = Function("f", schema, (call(rounding, call("multiply", rate, net), 100),))
    assert compared(engine, function, [(739_000 + n, 50 * n - 251) for n in range(9)] + [(739_000, 150)]) == 10


@pytest.mark.parametrize("engine", ENGINES)
def test_joining_a_few_parts_needs_no_list(engine):
    (n,) = parameters(schema := Schema((Column("n"),), (Column("code", "text"),)))
    parts = call("concatenate", call("singleton", "INV"), call("singleton", call("pad_zeros", call("to_text", n), 5)))
    assert compared(engine, Function("f", schema, (call("join", "-", parts),)), [(12,), (123456,)]) == 2


def test_money_reads_in_its_own_units():
    assert '"Subtotal ($)" >= 100.00 THEN 0.00' in to_sql(ANSWERS["shipping"])
    assert to_formulas(ANSWERS["shipping"])[0].startswith("=IF(A2 >= 100.00, 0.00, ")
