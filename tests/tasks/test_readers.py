"""Files as people save them give the same examples as clean ones, or a message with the line and the cause."""

import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensor_computer.language.notation import to_text
from tensor_computer.language.schema import Column, Notation
from tensor_computer.language.values import schema_from_json, schema_to_json
from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.readers import files
from tensor_computer.tasks.readers.delimited import read_table
from tensor_computer.tasks.readers.examples import Expected, Layout
from tensor_computer.tasks.readers.records import examples_from_json, examples_from_rows
from tensor_computer.tasks.readers.tabular import examples_from_table
from train_harness.errors import UserError

CLEAN = [((3, 4), (31,)), ((-5, 16), (-1,))]
MARCH_4, MAY_13 = date(2025, 3, 4).toordinal(), date(2025, 5, 13).toordinal()


def from_text(text, expected=None, **layout):
    return examples_from_table(read_table(text, "rows", layout.get("header")), Layout(**layout), expected)


def column_of(cells, separator=",", **layout):
    """A table with these cells as its one argument."""
    return from_text(f"x{separator}y\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells), **layout)


@pytest.fixture
def read(tmp_path):
    def read(text, **layout):
        (tmp_path / "rows").write_bytes(text.encode())
        schema, rows, *_ = files.read_examples(tmp_path / "rows", Layout(**layout))
        arguments = ", ".join(column.name + "[]" * column.depth for column in schema.arguments)
        results = ", ".join(column.name for column in schema.results if column.replaces is None)
        return f"({arguments}) -> {results}", [row[:2] for row in rows]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "a,b,result\n3,4,31\n-5,16,-1\n",
        "a;b;result\r\n3;4;31\r\n-5;16;-1",
        "\ufeffa\tb\tresult\r3\t4\t31\r-5\t16\t-1\r",
        ' a , b , result \n "3", "4", "31"\n\n  \n,,\n -5 , 16 , -1 \n',
        "Results, 2024\n\na,b,result\n3,4,31\n-5,16,-1\n",
        "Results,,\nRows:,2,\na,b,result\n3,4,31\n-5,16,-1\n",
        "sep=;\na;b;result\n3,0;4,0;31,0\n-5,0;16,0;-1,0\n",
        "3,4,31\n-5,16,-1\n",
        "Results\n3,4,31,\n-5,16,-1,\n",
        ",a,b,result\n0,3,4,31\n1,-5,16,-1\n",
        "Unnamed: 0,a,b,result\n0,3,4,31\n1,-5,16,-1\n",
        "a,b,result\n3.0,4e0,0x1F\n−5,1.6E+01,-1\n",
        "a,b,result\n0b11,+4,31\n(5),16,1-\n",
        "Exported,2025-03-04\nBy,me\n\na,b,result\nkg,m,N\n3,4,31\n-5,16,-1\nTotal,20,30\nSource: a survey\n",
        "Inputs,,Output\na,b,result\n3,4,31\na,b,result\n# the second day\n-5,16,-1\n",
        "```\n| a | b | result |\n|---|--:|---|\n| 3 | 4 | 31 |\n| -5 | 16 | -1 |\n```\n",
        '{"a": 3, "b": 4, "result": 31}\n{"result": -1, "b": 16, "a": -5}\n',
        '{"args": {"a": 3, "b": 4},\n "result": 31}\n{"args": {"b": 16, "a": -5}, "result": -1}\n',
        "a,b,result,comment\n3,4,31,first try\n-5,16,-1,\n",
        "# a b result\n3.000000e+00 4.000000e+00 3.100000e+01\n-5.000000e+00 1.600000e+01 -1.000000e+00\n",
        '{"args": [3, 4], "result": 31}\r\n\r\n{"result": -1, "args": [-5.0, "0x10"]}',
        '[\n{"args": [3, 4], "result": 31},\n{"args": [-5, 16], "result": -1}\n]',
    ],
)
def test_the_same_examples_however_they_are_saved(read, text):
    assert read(text) == ("(a, b) -> result", CLEAN)


@pytest.mark.parametrize(
    ("text", "layout", "signature", "arguments", "result"),
    [
        ("p,sum\n0a 14 ff,1d\n10 14,24\n", {}, "(p[]) -> sum", ([10, 20, 255],), 29),
        ("p,sum\n0A14FF,0x1D\n1014,0x24\n", {}, "(p[]) -> sum", ([10, 20, 255],), 29),
        ("p,sum\n0a:14:ff,1d 01\n10:14:00,24 00\n", {}, "(p[]) -> sum", ([10, 20, 255],), 0x1D01),
        ("p,sum\n0x10 0x14,36\n", {}, "(p[]) -> sum", ([16, 20],), 36),
        ("p,sum\n10 14,24\n", {"hex": ["p", "sum"]}, "(p[]) -> sum", ([16, 20],), 36),
        ("p,sum\n10 14,24\n", {"decimal": "p"}, "(p[]) -> sum", ([10, 14],), 24),
        ("p,key,at\n[10, 14],14,1\n[],3,-1\n", {}, "(p[], key) -> at", ([10, 14], 14), 1),
        ("p;sum\n1,2,3;6\n4;4\n", {}, "(p[]) -> sum", ([1, 2, 3],), 6),
        ("card,ok\n4539148803436467,TRUE\n", {"digits": 1}, "(card[]) -> ok", ([*map(int, "4539148803436467")],), 1),
        ("b0,b1,b2,b3,key,y\n1,2,3,,9,6\n", {}, "(b[], key) -> y", ([1, 2, 3], 9), 6),
        ("x1,x2,x3,y\n1,2,3,6\n", {}, "(x1, x2, x3) -> y", (1, 2, 3), 6),
        ("x1,x2,x3,y\n1,2,3,6\n", {"arguments": "x1..x3"}, "(x[]) -> y", ([1, 2, 3],), 6),
        ("1,2,3,4,5,15\n", {}, "(values[]) -> result", ([1, 2, 3, 4, 5],), 15),
        ("y,a,b\n7,3,4\n", {"result": "Y"}, "(a, b) -> y", (3, 4), 7),
        ("y,a,b\n7,3,4\n", {"arguments": [3], "result": 1}, "(b) -> y", (4,), 7),
        ("0,1\n3,4\n", {"header": True}, "(0) -> 1", (3,), 4),
        ("word,bits\ndeadbeef,24\n000000ff,8\n", {}, "(word) -> bits", (0xDEADBEEF,), 24),
        ("a,b,c,d,e,f,g,y\n1,2,3,4,5,6,7,8\n", {}, "(a, b, c, d, e, f, g) -> y", (1, 2, 3, 4, 5, 6, 7), 8),
        ("p,hi,lo\n1 2 3,1,2\n", {"result": "hi..lo"}, "(p[]) -> result", ([1, 2, 3],), 0x102),
        ("80,6F,A3,01,02,18\n80,6F,A3,01,02,03,04,4A\n", {}, "(values[]) -> result", ([128, 111, 163, 1, 2],), 24),
        ("v,unique\n3 1 3,1 3\n2,2\n", {}, "(v[]) -> unique", ([3, 1, 3],), [1, 3]),
        ("m,n\n[[1, 2], [3]],3\n", {}, "(m[][]) -> n", ([[1, 2], [3]],), 3),
        ("ab,cd\n1,2\n", {}, "(ab) -> cd", (1,), 2),
        ("who,fee\nAda,free\nBo,5\nCy,free\nDi,7\n", {}, "(who) -> fee", ("Ada",), "free"),
        ("name,initial\nAda King,A\nBo Li,B\n", {}, "(name) -> initial", ("Ada King",), "A"),
        ("zone,2024,2025,sum\nN,1,2,3\nS,2,3,5\nW,3,4,7\n", {}, "(zone, 2024, 2025) -> sum", ("N", 1, 2), 3),
        ("n,said\n1,1\n2,2\n3,Fizz\n4,4\n5,Buzz\n", {}, "(n) -> said", (1,), "1"),
    ],
)
def test_signatures_and_arrays(read, text, layout, signature, arguments, result):
    found, cases = read(text, **layout)
    assert (found, *cases[0]) == (signature, arguments, (result,))


@pytest.mark.parametrize(
    "text",
    [
        "v,sorted\n3 1 2,1 2 3\n",
        "v0,v1,v2,w0,w1,w2\n3,1,2,1,2,3\n",
        '{"args": [[3, 1, 2]], "after": [[1, 2, 3]]}\n',
    ],
)
def test_final_contents(read, text):
    signature, cases = read(text)
    assert signature.endswith("[]) -> ")
    assert cases == [(([3, 1, 2],), ([1, 2, 3],))]


@pytest.mark.parametrize(
    ("cells", "type_name", "values"),
    [
        (["$10", "$1,250", "-$3"], "integer", [10, 1250, -3]),
        (["1.200 €", "3.450 €"], "integer", [1200, 3450]),
        (["$10.00", "$1,204.00"], "decimal2", [1000, 120400]),
        (["1.234,50 €", "-0,99 €"], "decimal2", [123450, -99]),
        (["1\u202f234,5", "7,0"], "decimal1", [12345, 70]),
        (["CHF 1'200.05", "CHF 3.00"], "decimal2", [120005, 300]),
        (["10%", "5%"], "decimal2", [10, 5]),
        (["12.5%", "100.0%"], "decimal3", [125, 1000]),
        (["4 kg", "12 kg"], "integer", [4, 12]),
        (["007", "120"], "integer", [7, 120]),
        (["9007199254740993"], "integer", [2**53 + 1]),
        (["0x0A", "0xFF"], "hex integer", [10, 255]),
        (["c5", "0a", "10"], "hex integer", [0xC5, 10, 16]),
        (["Yes", "No"], "boolean", [True, False]),
        (["2025-03-04"], "date", [MARCH_4]),
        (["04/03/2025", "13/05/2025"], "date", [MARCH_4, MAY_13]),
        (["3/4/25", "5/13/25"], "date", [MARCH_4, MAY_13]),
        (["04.03.2025"], "date", [MARCH_4]),
        (["04-Mar-25"], "date", [MARCH_4]),
        (["March 4, 2025", "May 13, 2025"], "date", [MARCH_4, MAY_13]),
        (["09:30", "14:05"], "list of integer", [[9, 30], [14, 5]]),
        (["[1.5, 2.0]", "[]"], "list of decimal1", [[15, 20], []]),
        (["A", "B", "A", "B"], "category", ["A", "B", "A", "B"]),
        (["A1", "B2", "C3", "D4"], "text", ["A1", "B2", "C3", "D4"]),
        (["12 Main", "7 High"], "text", ["12 Main", "7 High"]),
        (["1" * 25], "text", ["1" * 25]),
        (["x" * 140_000], "text", ["x" * 140_000]),
    ],
    ids=lambda given: f"{given!s:.30}",
)
def test_a_column_is_read_and_written_back_in_its_notation(cells, type_name, values):
    schema, rows, *_ = column_of(cells)
    column = schema_from_json(json.loads(json.dumps(schema_to_json(schema)))).arguments[0]
    assert (column.type_name, [row.arguments[0] for row in rows]) == (type_name, values)
    assert [to_text(value, column) for value in values] == cells


@pytest.mark.parametrize(
    ("cells", "layout", "values"),
    [
        (
            ["Gold", " gold", "GOLD ", "Gold", "Ｇｏｌｄ", "", "Café", "Cafe\u0301"],
            {},
            ["Gold"] * 5 + ["", "Café", "Café"],
        ),
        (["4.5", "", "n/a", "-", "($2.25)"], {}, [450, 0, 0, 0, -225]),
        (["0.30000000000000004", "1e-1", "2"], {}, [3, 1, 20]),
        (["TRUE", "no", "Y", ""], {}, [True, False, True, False]),
        (["Tue, 4th March 2025", "2025-05-13T09:30:00Z", ""], {}, [MARCH_4, MAY_13, 0]),
        (["03/04/2025"], {"dates": "mdy"}, [MARCH_4]),
        (["12.000", "7"], {"decimal_mark": "comma"}, [12000, 7]),
        (["12.000", "7"], {"decimal": "x"}, [12, 7]),
        (["1,200", "950"], {}, [1200, 950]),
        (["007", "1 "], {"types": {"x": "text"}}, ["007", "1 "]),
        (["3", "4.5"], {"types": {"x": "decimal3"}}, [3000, 4500]),
        (["45720"], {"types": {"x": "date"}}, [MARCH_4]),
        (["-1", "4294967295"], {}, [-1, -1]),
        (["-1", "18446744073709551614"], {"bits": 64}, [2**64 - 1, 2**64 - 2]),
    ],
)
def test_other_spellings_and_settings(cells, layout, values):
    assert [row.arguments[0] for row in column_of(cells, **layout).rows] == values


def test_other_columns_settle_what_one_leaves_open():
    rows = from_text("start;end;price;total\n04/03/2025;13/05/2025;1.200;1.200,50\n").rows
    assert rows[0][:2] == ((MARCH_4, MAY_13, 1200), (120050,))


def test_new_rows_are_read_as_the_training_rows_were():
    schema = from_text("code;day;price;tier;y\nc5;13/05/2025;1,500;Gold;1\n0a;13/05/2025;0,250;Gold;2\n").schema
    rows = from_text("Tier,code,day,price\nGOLD,10,04/03/2025,2\n", Expected(schema)).rows
    assert rows[0][:2] == ((16, MARCH_4, 2000, "Gold"), (None,))
    with pytest.raises(UserError, match=r'line 2, column "price": 0.0001 has more than the 3 decimal places'):
        from_text("tier,code,day,price\nGold,10,04/03/2025,0.0001\n", Expected(schema))


def test_a_last_label_is_not_taken_for_a_total():
    assert len(from_text("operation,a,y\nadd,1,2\nsum,3,5\n").rows) == 2


@pytest.mark.parametrize(
    ("last", "count"),
    [("Total (3 items),6,$35", 3), ("Gesamtsumme,6,$35", 3), (",6,$35", 3), (",6,$36", 4), ("d,6,$35", 4)],
)
def test_totals_are_known_by_their_label_or_their_sum(last, count):
    assert len(from_text(f"item,n,price\na,1,$5\nb,2,$10\nc,3,$20\n{last}\n").rows) == count


def test_a_blank_result_is_no_where_the_others_are_all_yes():
    assert [row.results for row in from_text("n,late\n9,Yes\n1,\n8,yes\n").rows] == [(True,), (False,), (True,)]
    assert from_text("n,late\n9,Yes\n1,\n2,No\n").rows[1].results == (None,)


def test_a_formula_s_error_is_no_result():
    assert [row.results for row in from_text("a,b\n1,6\n0,#DIV/0!\n2,3\n").rows] == [(6,), (None,), (3,)]


def test_a_result_that_nobody_named_is_pointed_out():
    text = "a,b,total,difference\n5,2,7,3\n"
    assert 'one result is in column "difference"' in from_text(text).notes[0]
    assert not from_text(text, result=["total", "difference"]).notes


def test_a_blank_label_is_a_result_unless_only_blanks_follow():
    assert [row.results for row in from_text("n,flag\n1,\n9,late\n8,late\n").rows] == [("",), ("late",), ("late",)]
    assert from_text("n,flag\n9,late\n8,late\n1,\n").rows[2].results == (None,)


@pytest.mark.parametrize(
    ("records", "types"),
    [
        ([{"args": [" 007", True], "result": "Yes "}], "(text: text, a: boolean) -> result: text"),
        ([{"args": [[]], "result": []}], "(values: list of integer) -> result: list of integer"),
        (
            [{"args": [[[], ["a"]]], "results": [1, [True]]}, {"args": [[]], "results": [2, []]}],
            "(values: list of list of text) -> result1: integer, result2: list of boolean",
        ),
        ([{"args": ["2025-03-04"], "result": "03"}], "(text: text) -> result: text"),
        ([{"args": [2**64 - 1], "result": 0}], "(a: integer) -> result: integer"),
    ],
)
def test_json_values_stay_exactly_as_given(records, types):
    schema, rows, *_ = examples_from_json("\n".join(map(json.dumps, records)), "rows", Layout())
    assert str(schema) == types
    assert [row[:2] for row in rows] == [
        (tuple(r["args"]), tuple(r.get("results", [r.get("result")]))) for r in records
    ]


def test_json_has_decimals_dates_and_lists_that_grow():
    text = '{"args": ["2025-03-04", 4.95, [1], [7]], "result": 5, "after": [[1, 2], [7]]}'
    schema, rows, *_ = examples_from_json(text, "rows", Layout())
    assert rows[0][:2] == ((MARCH_4, 495, [1], [7]), (5, [1, 2]))
    assert [column.replaces for column in schema.results] == [None, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("a,b\n", "line 1: there is a header, but no example"),
        ("p,sum\n10 14,24\n", 'line 2, column "p": "10 14" could be hex or decimal.*task.hex=p'),
        ("p,sum\n0a 0a,14\n", 'line 2, column "sum": "14" could be hex or decimal'),
        ("a,b\n1,2\n\n3,4\n1,5\n", "line 5: contradicts line 2.* 5 here and 2 there"),
        ("a,b\n03/04/2025,2\n05/06/2025,3\n", "line 2.*day or the month first.*task.dates=dmy"),
        ("a,b\n2025-03-04,2\n2025-02-30,3\n2025-01-01,4\n", 'line 3.*"2025-02-30" is not a date'),
        ("a,b\n10%,2\n15,3\n", "line 3.*no % sign"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quotation mark is left open"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: the row has 2 cells, and the table 3"),
        ("a,b\n1,2\n3,4,5\n", "line 3: the row has 3 cells"),
        ("-1,2\n9223372036854775808,3\n", "line 2: 9223372036854775808 does not fit in 64 bits"),
        ("a,b\n1,1e999999999\n", "line 2.*does not fit"),
        ("a,b\n#DIV/0!,2\n3,4\n5,6\n", r'line 2, column "a": "#DIV/0!" is not a number.*task.types={a:text}'),
        ("a,b\n1,\n3,\n", "line 2: the result is blank"),
        ("a,b\n12a,2\n3,4\n5,6\n", 'line 2.*"12a" is not a number'),
        ("a,b\n1,1\n2,2\n3,3\n4,4\n5 6,5\n", 'line 6.*"5 6" is not a number'),
        ("a,b\n1,1 200\n", "line 2.*could be one number or an array"),
        ("a;b\n1;12.000\n2;7\n", "line 2.*could be in thousands"),
        ("a,b\n1,$3.459\n2,$3.299\n", "line 2.*could be in thousands"),
        ("a;b\n1;1,759 €\n2;1,689 €\n", "line 2.*could be in thousands"),
        ("word,capitals\nAb,1\nAB,2\n", "line 3: contradicts line 2.*letter case matters"),
        ("a\n1\n2\n", "line 2: an example needs an argument and a result"),
        ('{"args": [1], "result": 2}\n{"args": [[1]], "result": 2}', "line 2: a list stands where"),
        ('{"args": [1], "result": 2}\n{"args": [1, 2], "result": 2}', "line 2: the arguments differ in number"),
        ('{"args": [[[[1]]]], "result": 2}', "line 1.*more than 2 deep"),
        ('{"args": [[1, 2]], "after": [[1], [2]]}', "line 1.*final contents of each array"),
        ('{"args": [1], "reslt": 2}', 'no example has a "result"'),
        ('{"args": [1], "result": 2}\n{"args": [1]\n', "line 2: not JSON"),
        (json.dumps({"args": [1] * 17, "result": 2}), "17 arguments, and the limit is 16"),
        (",".join("ghijklmnopqrstuvwx") + "\n" + ",".join("1" * 18), "17 arguments.*task.arguments="),
    ],
)
def test_messages_name_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "rows").write_text(text)
    with pytest.raises(UserError, match=message) as error:
        ExamplesTask.from_file(tmp_path / "rows")
    assert "\n" not in str(error.value)


def test_what_is_dropped_is_said():
    notes = from_text("Title\n,a,b,notes\n0,,2,me\n1,3,4,\nTotal,3,6,\n").notes
    assert [any(word in note for note in notes) for word in ("title", "row numbers", '"notes"', "as 0", "totals")] == [
        True
    ] * 5


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 8)
    with pytest.raises(UserError, match="limit of 8 bytes"):
        read("1,2\n3,4\n5,6\n")


@pytest.mark.parametrize("rows", [[(3, 4, 31), (-5, 16, -1)], np.array([[3.0, 4, 31], [-5, 16, -1]])])
def test_python_rows(rows):
    assert [row[:2] for row in examples_from_rows(rows, Layout()).rows] == CLEAN


WORDS = st.integers(-(2**31), 2**31 - 1)


@given(st.lists(st.tuples(st.lists(WORDS, max_size=5), WORDS, WORDS), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_both_formats_read_back_what_was_written(rows, separator):
    wanted = [((values, key), (result,)) for values, key, result in rows]
    table = "\n".join(separator.join(map(str, row)) for row in [("values", "key", "result"), *rows])
    lines = "\n".join(json.dumps({"args": row[:2], "result": row[2]}) for row in rows)
    assert [row[:2] for row in from_text(table).rows] == wanted
    assert [row[:2] for row in examples_from_json(lines, "rows", Layout()).rows] == wanted


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=6),
    st.sampled_from(
        [Notation("$", grouping=","), Notation("", " €", ",", "."), Notation(point=","), Notation("", "%")]
    ),
)
def test_decimals_read_back_what_was_written(values, notation):
    column = Column("x", "decimal", places=4 if notation.suffix == "%" else 2, notation=notation)
    cells = [to_text(value, column) for value in [1, *values]]
    assert [row.arguments[0] for row in column_of(cells, ";").rows] == [1, *values]


PIECES = [*',,,;\t \n\n\n\r"[]{}:-.#0123e²', "10", "0x", "ff", "b0", "b1", "true", '{"args":', '"result":', '"after":']
PIECES += [*"$%(/", "2025", "Mar", "n/a", "null", '"results":', "Total"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_is_read_or_refused(text):
    for reader in (lambda: from_text(text), lambda: examples_from_json(text, "rows", Layout())):
        try:
            task = ExamplesTask(reader(), "any")
        except UserError as error:
            message = str(error)
        else:
            message = task.dataset.place(task.dataset.known[0])
        assert message.startswith("rows")
