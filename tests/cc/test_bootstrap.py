"""The whole chain, from Python to a program's result."""

import subprocess
from pathlib import Path

import pytest

from cc import bootstrap
from cc.api import Options, compile_program, run_program
from cc.stage0.types import SubsetError
from cc.stage0.unit import compile_sources
from tensor_computer.isa.files import encode

FACTORIAL = """
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
int main(void) { return factorial(5); }
"""


def test_factorial():
    assert run_program(compile_program(FACTORIAL)).status == 120


def test_stages_2_and_3_are_the_same_bytes():
    second = bootstrap.installed()
    third = bootstrap.rebuilt_by(second.compiler)
    assert encode(third.compiler.program) == encode(second.compiler.program)


@pytest.mark.slow
def test_an_empty_or_damaged_cache_is_filled_with_the_same_compiler(command, tmp_path, monkeypatch):
    kernels = bootstrap.cache_folder("kernels")
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "kernels").symlink_to(kernels)
    expected = encode(bootstrap.installed().compiler.program)
    monkeypatch.setenv("TC_CACHE_DIR", str(tmp_path / "cache"))
    assert command("-", "--run", stdin=FACTORIAL).returncode == 120
    assert [path.read_bytes() for path in tmp_path.glob("cache/cc/*/cc.bin")] == [expected]
    (stored,) = tmp_path.glob("cache/cc/*/cc.bin")
    stored.write_bytes(expected[:-100] + bytes(100))
    stored.with_name("device_map.h").write_text("#error")
    assert command("-", "--run", stdin=FACTORIAL).returncode == 120
    assert stored.read_bytes() == expected


def test_the_compiler_built_by_gcc_emits_the_same_code(built_by_gcc):
    compiler = bootstrap.installed().compiler
    folders = [f"-I{folder}" for folder in compiler.include_folders]
    for path in (bootstrap.COMPILER_SOURCE, *bootstrap.LIBC.glob("*.c"), *Path(__file__).parent.glob("*/*.c")):
        on_host = subprocess.run([built_by_gcc, *folders, path], capture_output=True, check=True)
        assert compiler.translate(str(path)).output == on_host.stdout, path


def test_the_soft_machine_agrees_at_low_temperature():
    from tensor_computer.soft.machine import run

    program = compile_program(FACTORIAL, options=Options(stack=256))
    outcome = run(program, temperature=0.01)
    assert (outcome.result, outcome.steps) == (120, run_program(program).steps)


@pytest.mark.parametrize(
    "source", ["long long x;", "union u { int a; };", "struct s { int a : 1; };", "void f(void) { a: goto a; }"]
)
def test_stage_0_refuses_what_is_outside_its_subset(source, tmp_path):
    (tmp_path / "outside.c").write_text(source)
    with pytest.raises(SubsetError, match=r"outside\.c:1"):
        compile_sources(["outside.c"], [tmp_path])
