"""`run --args` and `export` on typed programs."""

import json
import subprocess
from pathlib import Path

import pytest

from tensor_computer.__main__ import main
from tensor_computer.isa.disassembler import disassemble
from tensor_computer.language.machine import compile_tree
from tensor_computer.language.schema import Column, Notation, Schema
from tensor_computer.language.tree import Function, call, parameters
from tensor_computer.native.function import NativeFunction
from tests.language.answers import ANSWERS

SHIPPING = str(Path(__file__).with_name("shipping_v1.asm"))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name):
        Path("program.asm").write_text(disassemble(compile_tree(ANSWERS[name])))
        return "program.asm"

    return save


def test_a_stored_program_of_version_1_runs_and_exports(tmp_path, capsys):
    assert main(["run", SHIPPING, "--args", '["99.99", 2, true]']) == 0
    assert capsys.readouterr().out.startswith("shipping: 15.98\nsteps: ")
    for ending, part in [("py", "def shipping("), ("c", "int64_t tc_rule("), ("sql", "CASE"), ("formula", "=IF(A2")]:
        assert main(["export", SHIPPING, "-o", str(output := tmp_path / f"rule.{ending}")]) == 0
        assert part in output.read_text()
    assert main(["export", SHIPPING, "-o", str(output), "--cells", "C7,D7,F7"]) == 0
    assert output.read_text().startswith("=IF(C7 >= 100.00, 0.00, IF(F7")


@pytest.mark.parametrize(
    ("name", "arguments", "result", "arrays"),
    [
        ("tax", [19.99, "EU"], [4.0, 6.99], []),
        ("late_fee", ["2024-08-03", "2024-08-10"], [1.75, "2024-08-05"], []),
        ("initials", ["Émile du Châtelet"], "É.d.C", []),
        ("congruential", [2**64 - 1], 13525302890751722018, []),
        ("sort_and_count", [[2**40, -1, 7], 0], 2, [[-1, 7, 2**40]]),
        ("middles", [[[1, 2, 3], []]], [[2, 3], []], [[[1, 2, 3], []]]),
    ],
)
def test_json_holds_values_as_json_lines_does(saved, capsys, name, arguments, result, arrays):
    assert main(["run", saved(name), "--args", json.dumps(arguments), "--json"]) == 0
    outcome = json.loads(capsys.readouterr().out)
    assert (outcome["result"], outcome["arrays"]) == (result, arrays)


@pytest.mark.parametrize(
    ("name", "words", "status", "message"),
    [
        ("tax", ["run", "--args", "[1]"], 2, "price: decimal2, region: category"),
        ("tax", ["run", "--args", '[1.234, "EU"]'], 2, "'price'"),
        ("tax", ["run", "--args", '[1, "Mars"]'], 1, "undefined for these values"),
        ("tax", ["run", "--args", '[1, "EU"]', "--native"], 2, "four registers"),
        ("collatz", ["run", "--args", f"[{2**62 + 1}]"], 1, "more than 64 bits"),
        ("collatz", ["run", "--args", "[27]", "--max-steps", "50"], 1, "had not halted"),
        ("collatz", ["export", "-o", "a.sql"], 2, "has a loop"),
        ("tax", ["export", "-o", "a.formula", "--cells", "A1,B1)+1"], 2, "as many cells"),
    ],
)
def test_a_refusal_or_a_fault_names_its_cause(saved, capsys, name, words, status, message):
    assert main([words[0], saved(name), *words[1:]]) == status
    assert message in capsys.readouterr().err


def test_a_tree_of_words_is_host_code_too(saved):
    assert NativeFunction(compile_tree(ANSWERS["collatz"]))([1, 27]).tolist() == [0, 111]
    assert main(["export", saved("sort_and_count"), "-o", "exact.c", "--exact"]) == 0
    subprocess.run(["cc", "exact.c", "-o", "exact"], check=True)
    assert subprocess.run(["./exact", "3,-1,2", "0"], capture_output=True, check=True).stdout == b"2\n[-1, 2, 3]\n"


def test_a_shorter_list_is_not_reported_as_its_argument_s_final_contents(tmp_path, capsys):
    schema = Schema((Column("values", depth=1),), (Column("result", depth=1),))
    program = compile_tree(Function("f", schema, (call("unique", *parameters(schema)),)))
    (path := tmp_path / "program.asm").write_text(disassemble(program))
    assert main(["run", str(path), "--args", "[[2, 2, 1]]", "--json"]) == 0
    outcome = json.loads(capsys.readouterr().out)
    assert (outcome["result"], outcome["arrays"]) == ([2, 1], [[2, 2, 1]])


def test_an_argument_may_be_written_as_its_table_writes_it(tmp_path, capsys):
    columns = (
        Column("price", "decimal", places=2, notation=Notation(suffix=" €", point=",", grouping=".")),
        Column("code", hexadecimal=True),
        Column("day", "date", notation=Notation(date="%d/%m/%Y")),
        Column("rush", "boolean"),
    )
    program = compile_tree(Function("f", schema := Schema(columns, columns), tuple(parameters(schema))))
    (path := tmp_path / "program.asm").write_text(disassemble(program))
    for given in (["1.234,50 €", "10", "04/03/2025", "Yes"], ["1234.50", "0x10", "2025-03-04", True]):
        assert main(["run", str(path), "--args", json.dumps(given), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["result"] == [1234.5, 16, "2025-03-04", True]
