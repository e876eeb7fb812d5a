"""`run PROGRAM --examples FILE`, and the batches that it runs on."""

import json
from dataclasses import replace
from random import Random

import pytest

from tensor_computer.__main__ import main
from tensor_computer.discrete.batch import Batch
from tensor_computer.discrete.machine import run
from tensor_computer.isa.assembler import assemble
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.language.machine import compile_tree
from tensor_computer.language.stored import with_schema
from tensor_computer.language.tree import Function, call, parameters
from tensor_computer.tasks.examples import ExamplesTask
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


@pytest.fixture
def schema_of(tmp_path):
    def schema_of(text, **layout):
        (tmp_path / "training").write_text(text)
        return ExamplesTask.from_file(tmp_path / "training", **layout).dataset.schema

    return schema_of


def test_a_program_of_words_remembers_how_its_table_was_read(check, schema_of):
    xor = with_schema(assemble("XOR R0, R0, 0x5a"), schema_of("code,check\nc5,9f\n0a,50\n"))
    assert check(disassemble(xor), "code\n10\n42\n")[:2] == (0, "code,check\n10,4a\n42,18\n")
    count = with_schema(assemble("MOV R0, R1"), schema_of("card,digits\n6692148,7\n", digits="card"))
    assert check(disassemble(count), "card\n1234\n")[:2] == (0, "card,digits\n1234,4\n")


def test_results_are_written_in_the_tables_notation(check, schema_of):
    training = "who;day;price;tier;due;total;kind\nAda;13.05.2025;1.200,50 €;Gold;14.05.2025;2.401,00 €;Gold\n"
    schema = schema_of(training + training.partition("\n")[2], result=["due", "total", "kind"])
    schema = replace(schema, arguments=(replace(schema.arguments[0], ignored=True), *schema.arguments[1:]))
    _, day, price, tier = parameters(schema)
    program = disassemble(compile_tree(Function("rule", schema, (day, call("add", price, price), tier))))
    status, out, _ = check(program, "tier;price;day\nGOLD;600,25;2025-03-04\n")
    assert (status, out) == (0, "tier;price;day;due;total;kind\nGOLD;600,25;2025-03-04;04.03.2025;1.200,50 €;Gold\n")
    assert check(program, out)[0] == 0
    assert (
        "expected 1.200,51 € for total, but the program gives 1.200,50 €"
        in check(program, out.replace(",50", ",51"))[1]
    )
    assert '"Iron" is a "tier" that the program never saw' in check(program, "tier;price;day\nIron;1;2025-03-04\n")[2]
    rows = [
        {"args": ["x", "2025-03-04", 1.5, "Gold"], "results": ["2025-03-04", total, "Gold"]} for total in (3, 4, None)
    ]
    report = json.loads(check(program, "\n".join(map(json.dumps, rows)), "--json")[1])
    assert (report["passed"], report["failed"], report["filled"][0]["results"]) == (1, 1, ["2025-03-04", 3.0, "Gold"])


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
