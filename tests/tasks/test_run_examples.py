"""`run PROGRAM --examples FILE`, and the batches that it runs on."""

import json
from random import Random

import pytest

from tensor_computer.__main__ import main
from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from train_harness.errors import UserError

DIVIDE = '.argument "a"\n.argument "b"\n.result "q"\nDIV R0, R0, R1\n'
FIRST = '.array "p"\n.result "first"\nRAM_LOAD R0, R0\n'
CLEAR = '.array "p"\nRAM_STORE R2, R0\n'


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(program, rows, *options):
        (tmp_path / "p.asm").write_text(program)
        (tmp_path / "rows").write_text(rows)
        status = main(["run", "p.asm", "--examples", "rows", *options])
        assert (tmp_path / "rows").read_text() == rows
        return status, *capsys.readouterr()

    return check


@pytest.mark.parametrize(
    ("program", "rows", "filled"),
    [
        (DIVIDE, "a;b;q\n8;2;4\n9;3;\n", "a;b;q\n8;2;4\n9;3;3\n"),
        (DIVIDE, "B,A\n2,8\n", "B,A,q\n2,8,4\n"),
        (DIVIDE, "8,2\n", "8,2,4\n"),
        (DIVIDE, "8,2,\n", "8,2,4\n"),
        (DIVIDE, "x,y,z\n0x80,2,0x40\n0x20,2,\n", "x,y,z\n0x80,2,0x40\n0x20,2,0x10\n"),
        (DIVIDE, "a,b,q,who\n8,2,,=me()\n", "a,b,q,who\n8,2,4,'=me()\n"),
        (DIVIDE, '{"args": [8, 2], "id": "x"}\n', '{"args": [8, 2], "id": "x", "result": 4}\n'),
        (FIRST, "p,first\nff 01,ff\n0a 02,\n", "p,first\nff 01,ff\n0a 02,0a\n"),
        (FIRST, "p,first\n01 ff,01\n1a 02,\n", "p,first\n01 ff,01\n1a 02,1a\n"),
        (FIRST, "p,first\n1a 02,\n", "p,first\n1a 02,0x1a\n"),
        (FIRST, "p\n1a 02\n", "p,first\n1a 02,0x1a\n"),
        (FIRST, "p0,p1,p2\n7,8,9\n", "p0,p1,p2,first\n7,8,9,7\n"),
        (CLEAR, "p,q\n1 2,0 2\n3 4,\n", "p,q\n1 2,0 2\n3 4,0 4\n"),
        (CLEAR, "p\n1 2\n", 'p,p after\n1 2,"[0, 2]"\n'),
        (CLEAR, '{"args": [[1, 2]]}\n', '{"args": [[1, 2]], "after": [[0, 2]]}\n'),
    ],
)
def test_blanks_are_filled_in(check, program, rows, filled):
    assert check(program, rows)[:2] == (0, filled)
    assert check(program, filled)[0] == 0


def test_wrong_rows_and_faults_are_listed(check):
    status, out, _ = check(DIVIDE, "a,b,q\n8,2,4\n9,3,4\n1,0,0\n")
    assert status == 1
    assert "line 3: expected 4, but the program gives 3" in out
    assert "line 4: fault at PC 0: division by zero" in out
    assert "1 right, 2 wrong" in out
    assert json.loads(check(CLEAR, "p,q\n1 2,1 2\n", "--json")[1])["failed"] == 1


def test_mistakes(check):
    assert check(DIVIDE, "a,b,q\n8,2,\n", "--output", "rows")[0] == 2
    assert "do not fit the program" in check(DIVIDE, "a,q\n8,2\n")[2]
    assert "--hex=p" in check(FIRST, "p,first\n10 14,16\n")[2]
    assert check(FIRST, "p,first\n10 14,16\n", "--hex=p", "--decimal=first")[0] == 0


def test_a_batch_agrees_with_single_runs():
    source = """
        RAM_LOAD R5, SP       ; what an earlier run left on the stack must not show
        PUSH R2
        SHL R3, R2, 2
        RAM_LOAD R4, R0, R3   ; faults outside the array
        RAM_STORE R2, R0
    spin:
        SUB R4, R4, 1
        JGT spin
        ADD R0, R4, R5
    """
    program, random = assemble(source), Random(0)
    inputs = [
        ([random.randint(-99, 99) for _ in range(random.randrange(6))], random.randint(-1, 5)) for _ in range(999)
    ]
    batch = Batch(inputs)
    outcomes = batch.run(program, 100)
    for at, arguments in enumerate(inputs):
        try:
            wanted = tuple(run(program, *arguments, max_steps=100))
        except UserError:
            wanted = None
        got = (outcomes.results[at], list(batch.arrays(outcomes, at)), outcomes.steps[at])
        assert (got if outcomes.halted[at] else None) == wanted
