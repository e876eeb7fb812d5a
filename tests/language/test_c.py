"""Exported C against the trees' own meaning, in gcc."""

import json
import shutil
import subprocess

import pytest

from tensor_computer.language.evaluation import runner
from tensor_computer.language.printing.c import to_c
from tensor_computer.language.schema import Column, Schema
from tensor_computer.language.tree import Function, call, constant, parameters
from tests.language.answers import ANSWERS, rows_for
from tests.language.random_trees import Maker

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
CHECKS = "-fsanitize=undefined", "-fno-sanitize=shift-base", "-fno-sanitize-recover"


def built(source, folder, *flags):
    (folder / "rule.c").write_text(source, encoding="utf-8")
    subprocess.run(["gcc", "-std=c11", *flags, "rule.c", "-o", "rule"], cwd=folder, check=True)
    return folder / "rule"


def output_of(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="surrogatepass")


def printed(value):
    if isinstance(value, list):
        return f"[{', '.join(map(printed, value))}]"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def argument(value, column, integer):
    """A value in C, as the exported function takes it."""

    def array(items, kind):
        return f"({kind}[]){{{', '.join(items)}}}, {len(items)}" if items else "NULL, 0"

    def literal(each):
        return json.dumps(each) + ("u" if type(each) is int and integer[0] == "u" else "")

    if column.depth == 2:
        return f"(IntListList){{{array([f'{{{array([*map(literal, row)], integer)}}}' for row in value], 'IntList')}}}"
    if column.depth == 0:
        return literal(value)
    items = array([*map(literal, value)], {"integer": integer, "boolean": "bool", "text": "Text"}[column.kind])
    return f"(TextList){{{items}}}" if column.kind == "text" else items


@pytest.mark.parametrize("bits", [None, 16, 64])
def test_random_trees_mean_the_same_in_gcc(bits, tmp_path):
    """One function holds every tree, and says whether the tree that is selected has the value that it should."""
    maker = Maker(1 + (bits or 0), bits)
    rows = maker.rows(8)
    schema = Schema((*maker.columns, Column("row"), Column("tree")), (Column("is right", "boolean"),), bits)
    row, selected = parameters(schema)[-2:]
    whole, cases = constant(False), []
    for at, tree in enumerate([*(maker.for_each_operation(rows) if bits != 16 else ()), *maker.deep(rows, 15)]):
        values = dict(enumerate(map(runner(maker.function(tree)), rows)))
        values = {
            n: value[0] for n, value in values.items() if value and len(str(value)) < 99 and "x00" not in str(value)
        }
        if values:
            wanted = call(
                "lookup", row, constant([*values]), constant([*values.values()], call("singleton", tree).type)
            )
            whole = call("if", call("equal", selected, at), call("equal", tree, wanted), whole)
            cases += [(number, at) for number in values]
    integer = {None: "int64_t", 16: "uint32_t", 64: "uint64_t"}[bits]
    lines = ["#include <stdio.h>", 'int main(void) { int row, tree; while (scanf("%d %d", &row, &tree) == 2) {']
    for number, values in enumerate(rows):
        given = ", ".join(argument(*pair, integer) for pair in zip(values, maker.columns, strict=True))
        lines.append(f'if (row == {number} && !tc_rule({given}, row, tree)) printf("%d %d\\n", row, tree);')
    program = built(
        to_c(Function("rule", schema, (whole,))) + "\n".join([*lines, "} tc_rule_free(); }"]),
        tmp_path,
        *(() if bits else CHECKS),
        "-w",
    )
    done = subprocess.run(
        [program], input=" ".join(f"{a} {b}" for a, b in cases), capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert len(cases) > 80


@pytest.mark.parametrize("name", [name for name in ANSWERS if name != "middles"])
def test_an_answer_in_each_type_builds_without_warnings_and_runs_from_a_shell(name, tmp_path):
    function = ANSWERS[name]
    program = built(to_c(function), tmp_path, "-Wall", "-Werror", "-pedantic")
    for row in rows_for(function, 6):
        assert output_of(program, *map(printed, row)) == "".join(f"{printed(x)}\n" for x in runner(function)(row))


def test_bytes_are_a_pointer_and_a_length_and_nothing_needless_is_carried():
    source = to_c(ANSWERS["modbus"]).partition("#ifndef TC_NO_MAIN")[0]
    assert "uint16_t tc_modbus(const uint8_t *data, size_t data_length) {" in source
    assert "static" not in source


@pytest.mark.parametrize(("operation", "wanted"), [("sum", "458\n"), ("minimum", "3\n"), ("maximum", "255\n")])
def test_a_total_of_bytes_is_a_loop_that_allocates_nothing(operation, wanted, tmp_path):
    schema = Schema((Column("packet", depth=1, bytes=True),), (Column("check"),))
    source = to_c(Function("rule", schema, (call(operation, *parameters(schema)),)))
    assert "malloc" not in source.partition("#ifndef TC_NO_MAIN")[0]
    assert output_of(built(source, tmp_path, "-Wall", "-Werror"), "200,3,255") == wanted


def test_any_text_can_name_a_column(tmp_path):
    names = ["int", "NULL", "strcmp", "2nd", "", "größe", "*/", "size_t", "int_min", "position", "IntList", "TABLE"]
    schema = Schema(tuple(map(Column, names)), (Column("return"), Column("EOF")))
    total = constant(0)
    for each in parameters(schema):
        total = call("add", call("multiply", total, 10), call("min", each, 9))
    program = built(to_c(Function("main", schema, (total, total))), tmp_path)
    assert output_of(program, *"123456789012") == "123456789012\n" * 2
