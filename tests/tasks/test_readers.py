"""Files as people save them give the same examples as clean ones, or a message with the line and the cause."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensor_computer.tasks.examples import ExamplesTask
from tensor_computer.tasks.readers import files
from tensor_computer.tasks.readers.examples import Layout
from tensor_computer.tasks.readers.records import examples_from_json, examples_from_rows
from tensor_computer.tasks.readers.tabular import examples_from_table
from train_harness.errors import UserError

CLEAN = [((3, 4), 31, ()), ((-5, 16), -1, ())]


@pytest.fixture
def read(tmp_path):
    def read(text, **layout):
        (tmp_path / "rows").write_bytes(text.encode())
        examples = files.read_examples(tmp_path / "rows", Layout(**layout))
        return str(examples.signature), [case[:3] for case in examples.cases]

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
        "a,b,result\n3.0,4e0,0x1F\n−5,1.6E+01,4294967295\n",
        "a,b,result\n0b11,+4,31\n-5,16,0xFFFFFFFF\n",
        "a,b,result,comment\n3,4,31,first try\n-5,16,-1,\n",
        "# a b result\n3.000000e+00 4.000000e+00 3.100000e+01\n-5.000000e+00 1.600000e+01 -1.000000e+00\n",
        '{"args": [3, 4], "result": 31}\r\n\r\n{"result": 4294967295, "args": [-5.0, "0x10"]}',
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
        ("word,bits\ndeadbeef,24\n000000ff,8\n", {}, "(word) -> bits", (-559038737,), 24),
    ],
)
def test_signatures_and_arrays(read, text, layout, signature, arguments, result):
    found, cases = read(text, **layout)
    assert (found, *cases[0][:2]) == (signature, arguments, result)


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
    assert signature.endswith("[])")
    assert cases == [(([3, 1, 2],), None, ([1, 2, 3],))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("a,b\n", "line 1: there is a header, but no example"),
        ("p,sum\n10 14,24\n", 'line 2, column "p": "10 14" could be hex or decimal.*task.hex=p'),
        ("p,sum\n0a 0a,14\n", 'line 2, column "sum": "14" could be hex or decimal'),
        ("a,b\n1,2\n\n3,4\n1,5\n", "line 5: contradicts line 2.* 5 here and 2 there"),
        ("a,b\n1,2\n3,3.5\n", 'line 3, column "b": 3.5 is not an integer'),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: the row has 2 cells, and the table 3"),
        ("a,b\n1,2\n3,4,5\n", "line 3: the row has 3 cells"),
        ("1,2\n4294967296,3\n", "line 2, column 1: 4294967296 does not fit in 32 bits"),
        ("a,b\n1,-2147483649\n", "line 2.*does not fit"),
        ("a,b\n1,1e999999999\n", "line 2.*does not fit"),
        ("a,b\nn/a,2\n3,4\n", 'line 2, column "a": "n/a" is not a number'),
        ("n/a,2\n3,4\n", 'line 1, column 1: "n/a" is not a number'),
        ("a,b,kind\n1,2,odd\n2,2,even\n3,2,odd\n4,2,even\n", 'line 2, column "kind": "odd" is not.*task.result'),
        ("a,b\n,2\n3,4\n", "line 2.*the cell is empty"),
        ("a,b\n1,\n3,\n", "line 2: the result is blank"),
        ("a,b\n12a,2\n3,4\n5,6\n", 'line 2.*"12a" is not a number'),
        ("a,b\n1,1\n2,2\n3,3\n4,4\n5 6,5\n", 'line 6.*"5 6" is not a number'),
        ('a,b\n1,"1,200"\n', "line 2.*could be one number or an array"),
        ("a;b\n1;12.000\n2;7\n", "line 2.*could be in thousands"),
        ("a\n1\n2\n", "line 2: an example needs an argument and a result"),
        ('{"args": [1], "result": 2}\n{"args": [[1]], "result": 2}', "line 2: the arguments differ"),
        ('{"args": [1], "result": 2.5}', "line 1: 2.5 is not an integer"),
        ('{"args": [[1, 2]], "after": [[1]]}', "line 1.*at the same length"),
        ('{"args": [1], "reslt": 2}', 'no example has a "result"'),
        ('{"args": [1], "result": 2}\n{"args": [1]\n', "line 2: not JSON"),
        ('{"args": [1, 2, 3, 4, 5], "result": 2}', "needs 5 argument registers"),
    ],
)
def test_messages_name_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "rows").write_text(text)
    with pytest.raises(UserError, match=message) as error:
        ExamplesTask.from_file(tmp_path / "rows")
    assert "\n" not in str(error.value)


def test_what_is_dropped_is_said():
    notes = examples_from_table("Title\n,a,b,who\n0,1,2,me\n", "rows", Layout()).notes
    assert [any(word in note for note in notes) for word in ("title", "row numbers", '"who"')] == [True] * 3


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 8)
    with pytest.raises(UserError, match="limit of 8 bytes"):
        read("1,2\n3,4\n5,6\n")


@pytest.mark.parametrize("rows", [[(3, 4, 31), (-5, 16, 2**32 - 1)], np.array([[3.0, 4, 31], [-5, 16, -1]])])
def test_python_rows(rows):
    assert [case[:3] for case in examples_from_rows(rows).cases] == CLEAN


WORDS = st.integers(-(2**31), 2**31 - 1)


@given(st.lists(st.tuples(st.lists(WORDS, max_size=5), WORDS, WORDS), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_both_formats_read_back_what_was_written(rows, separator):
    wanted = [((values, key), result, (values,)) for values, key, result in rows]
    table = "\n".join(separator.join(map(str, row)) for row in [("values", "key", "result"), *rows])
    lines = "\n".join(json.dumps({"args": row[:2], "result": row[2]}) for row in rows)
    assert [case[:3] for case in examples_from_table(table, "rows", Layout()).cases] == wanted
    assert [case[:3] for case in examples_from_json(lines, "rows").cases] == wanted


PIECES = [*',,,;\t \n\n\n\r"[]{}:-.#0123e²', "10", "0x", "ff", "b0", "b1", "true", '{"args":', '"result":', '"after":']


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=24).map("".join))
def test_any_text_is_read_or_refused(text):
    for reader in (lambda: examples_from_table(text, "rows", Layout()), lambda: examples_from_json(text, "rows")):
        try:
            task = ExamplesTask(reader(), "any")
        except UserError as error:
            message = str(error)
        else:
            message = task.known[0].source
        assert message.startswith("rows")
