"""Simplified expressions equal their originals, by brute force and by gcc, and obfuscation is undone."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from cc.api import compile_function
from tensor_computer.__main__ import main
from tensor_computer.isa.assembler import assemble
from tensor_computer.language.evaluation import evaluator
from tensor_computer.simplify.simplifier import simplify
from tensor_computer.simplify.source import read_expression, read_file, written
from tensor_computer.verify.equivalence import verify

DISGUISES = {
    "+": ["(({0}) ^ ({1})) + 2 * (({0}) & ({1}))", "(({0}) | ({1})) + (({0}) & ({1}))"],
    "-": ["(({0}) & ~({1})) - (~({0}) & ({1}))", "({0}) + ~({1}) + 1"],
    "*": ["(({0}) | ({1})) * (({0}) & ({1})) + (({0}) & ~({1})) * (~({0}) & ({1}))"],
    "&": ["(({0}) + ({1})) - (({0}) | ({1}))"],
    "|": ["(({0}) ^ ({1})) + (({0}) & ({1}))"],
    "^": ["2 * (({0}) | ({1})) - ({0}) - ({1})"],
}


def drawn(random, depth, leaves):
    """An expression and a disguise of it."""
    if depth == 0:
        return (random.choice(leaves),) * 2
    sign, (a, hidden_a), (b, hidden_b) = (
        random.choice("+-*&|^"),
        *(drawn(random, random.randrange(depth), leaves) for _ in "ab"),
    )
    return f"({a}) {sign} ({b})", random.choice(DISGUISES[sign]).format(hidden_a, hidden_b)


def simplified(capsys, *arguments):
    assert main(["simplify", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)["expression"]


def test_every_result_equals_its_input_on_all_three_bit_words():
    random = Random(0)
    for _ in range(25):
        text = drawn(random, 3, ["x", "y", "~x", "-y", "3", "x >> 1", "6", "y << 1"])[random.randrange(2)]
        found = simplify(read_expression(text, 3).tree, 3)
        assert found.size <= found.given_size
        given, result = (evaluator(read_expression(each, 3).tree, 3) for each in (text, written(found.tree, 3)))
        for x, y in itertools.product(range(8), repeat=2):
            assert given({"x": x, "y": y}) == result({"x": x, "y": y}), text


@pytest.mark.parametrize("bits", [8, 64])
def test_a_disguise_is_no_larger_than_its_original_once_simplified(bits):
    random = Random(bits)
    for _ in range(15):
        plain, hidden = (simplify(read_expression(each, bits).tree, bits) for each in drawn(random, 3, "abcd"))
        assert hidden.size <= plain.given_size


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("(x | y) - (x & y)", "x ^ y"),
        ("3*(x&y&z) - 2*(x&y) - 2*(x&z) - 2*(y&z) + x + y + z + (z&x&y)", "x ^ y ^ z"),
        ("(((x ^ y) + 2*(x & y)) * 39 + 23) * 151 + 111", "x + y"),
        ("x+y", "x + y"),
        ("(x & 0xf0) + (x & 0x0f)", "x"),
    ],
)
def test_known_identities_on_bytes(given, wanted, capsys):
    assert sorted(simplified(capsys, "--bits", "8", given).replace("(", "").replace(")", "")) == sorted(wanted)


def test_an_expression_that_differs_on_one_input_is_kept_apart():
    text = "x + (((x ^ 0x1234567) - 1 & ~(x ^ 0x1234567)) >> 63)"
    assert evaluator(simplify(read_expression(text, 64).tree, 64).tree, 64)({"x": 0x1234567}) == 0x1234568


def test_a_product_in_c_is_simplified(capsys):
    assert simplified(capsys, str(Path(__file__).with_name("mba.c"))) == "q * q"


@pytest.mark.parametrize(("other", "verdict"), [("MUL R0, R1, R1", "proved"), ("MUL R0, R0, R1", "refuted")])
def test_a_proof_of_programs_sees_through_a_disguised_product(other, verdict):
    hidden = compile_function(Path(__file__).with_name("mba.c"), "hidden")
    assert verify(hidden, assemble(other), seconds=60).verdict.value == verdict


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_functions_are_read_as_gcc_reads_them(tmp_path):
    source = """#include <stdint.h>
    static uint64_t twice(uint64_t v) { return v << 1; }  // a helper
    uint64_t f(uint64_t a, int64_t b) {
        uint64_t t = (a & ~0u) + (b ^ -1) + (1 << 31) + 010;
        t ^= twice(t) >> 7; t -= (uint64_t)b / 3 + -0x80000000;
        return t;
    }"""
    test = 'int printf(const char *, ...); int main() { printf("%lu", f(0xfedcba9876543210, -77)); }'
    (tmp_path / "f.c").write_text(source + test)
    subprocess.run(["gcc", "-w", "-o", tmp_path / "f", tmp_path / "f.c"], check=True)
    value = evaluator(read_file(tmp_path / "f.c", "f").tree, 64)({"a": 0xFEDCBA9876543210, "b": 2**64 - 77})
    assert value == int(subprocess.check_output(tmp_path / "f"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("int f(int x) { return x >> 1; }", "line 1: >> can be simplified only on unsigned"),
        ("unsigned char f(unsigned char x) { return (x + 1u) >> 1; }", "need every value to have 8 bits"),
        ("long f(int x) { return x; }", "a type of 32 bits is mixed"),
        ("int f(int x) {\n if (x) return 1; return 0; }", "line 2: only declarations"),
        ("int f(int *x) { return *x; }", "integer types"),
        ("int f(int x) { return f(x); }", "can be simplified"),
        ("int f(int x) { return x + ; }", "not C that can be simplified"),
        ("", "defines no function"),
    ],
)
def test_what_cannot_be_simplified_is_refused_by_its_cause(source, cause, tmp_path, capsys):
    (tmp_path / "f.c").write_text(source)
    assert main(["simplify", str(tmp_path / "f.c")]) == 2
    assert cause in capsys.readouterr().err
