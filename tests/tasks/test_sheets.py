"""Workbooks and data frames give the same examples as the CSV file of the same table."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from tensor_computer.tasks.examples import ExamplesTask
from tests.tasks.workbooks import workbook
from train_harness.errors import UserError

NAMES = ["day", "tier", "member", "kg", "list price", "fee"]
ROWS = [
    [date(2025, 3, 4), "Gold", True, 1.125, "$1,200", 0.1 + 0.2],
    [date(2025, 3, 5), "gold", False, None, "$7", 4.95],
]
TYPES = "(day: date, tier: category, member: boolean, kg: decimal3, list price: integer) -> fee: decimal2"
VALUES = [((739314, "Gold", True, 1125, 1200), (30,)), ((739315, "Gold", False, 0, 7), (495,))]


@pytest.fixture
def read(tmp_path):
    def read(contents, **layout):
        (tmp_path / "fees.xlsx").write_bytes(contents)
        return ExamplesTask.from_file(tmp_path / "fees.xlsx", **layout).dataset

    return read


def test_a_workbook(read):
    sheets = {
        "About": [["a", "b"], [1, 2]],
        "Fees": [[], [None, "Fees"], [], *([None, *row] for row in [NAMES, *ROWS])],
    }
    dataset = read(workbook(sheets))
    assert (str(dataset.schema), [row[:2] for row in dataset.rows]) == (TYPES, VALUES)
    assert [row.line for row in dataset.rows] == [5, 6]
    assert read(workbook(sheets), sheet="about").rows[0][:2] == ((1,), (2,))


def test_a_cell_that_spans_rows_belongs_to_each(read):
    rows = [["zone", "kg", "fee"], [7, 1, 2], [None, 2, 3], [None, 3, 4]]
    contents = workbook({"Fees": rows}, merged='<mergeCells><mergeCell ref="A2:A3"/></mergeCells>')
    assert [row.arguments for row in read(contents).rows] == [(7, 1), (7, 2), (0, 3)]


@pytest.mark.parametrize(
    ("contents", "layout", "message"),
    [
        (b"a,b\n1,2\n", {}, "not an .xlsx workbook"),
        (workbook({"Fees": [NAMES, *ROWS]}), {"sheet": "Fess"}, "Did you mean Fees"),
        (workbook({"Fees": [["a", "b"], ["1.200", 1.5]]}), {}, 'line 2, column "a".*could be in thousands'),
        (
            workbook({"Fees": ROWS}, '<row r="999999"><c r="XFD999999"><v>1</v></c></row>'),
            {},
            "limit of 8,388,608 cells",
        ),
    ],
    ids=["text", "sheet", "ambiguous", "far"],
)
def test_mistakes(read, contents, layout, message):
    with pytest.raises(UserError, match=message):
        read(contents, **layout)


def test_a_data_frame():
    frame = pd.DataFrame(ROWS, columns=NAMES).astype({"day": "datetime64[s]", "fee": "float32", "kg": "float32"})
    dataset = ExamplesTask.from_rows(frame[NAMES[-1:] + NAMES[:-1]], result="fee").dataset
    assert (str(dataset.schema), [row[:2] for row in dataset.rows]) == (TYPES, VALUES)


def test_a_data_frame_of_lists():
    frame = pd.DataFrame({"values": [np.array([10, 14]), []], "words": [["a, b"], []], "total": [24, 0]})
    assert [row[:2] for row in ExamplesTask.from_rows(frame).dataset.rows] == [
        (([10, 14], ["a, b"]), (24,)),
        (([], []), (0,)),
    ]
