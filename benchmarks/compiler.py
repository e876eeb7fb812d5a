"""The C compiler's speed, and the size and speed of its code: `python -m benchmarks.compiler`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.timing import best_seconds, print_table
from cc import bootstrap
from cc.api import compile_program, run_program, to_assembly

QUICK = True
ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "benchmarks" / "programs"
LINE_COUNTS = (1_250, 2_500, 5_000, 10_000)


def many_functions(lines: int) -> str:
    """Functions of five lines, each with a type, a macro and an object of its own."""
    template = """#define LIMIT{i} ({i} % 7 + 2)
        struct Pair{i} {{ int a, b; }} pair{i} = {{{i}, 1}};
        int f{i}(int x) {{
            for (int k = 0; k < LIMIT{i}; k++) x = x * 3 + pair{i}.a;
            return x; }}\n"""
    return "".join(template.format(i=i) for i in range(lines // 5))


def one_function(lines: int) -> str:
    """A single function, with a new variable and a branch on every line."""
    body = "".join(f"int v{i + 1} = v{i} + v{i // 2}; if (v{i} > {i}) v{i + 1} ^= 3;\n" for i in range(lines))
    return f"int f(int v0) {{\n{body}return v{lines}; }}\n"


def run_hello(**environment: str) -> float:
    """The seconds that `python -m cc hello.c --run` takes."""
    start, command = time.perf_counter(), [sys.executable, "-m", "cc", str(PROGRAMS / "hello.c"), "--run"]
    subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def latencies() -> None:
    """From an empty cache, which also has no kernels, and from a warm one."""
    compiler = bootstrap.installed().compiler
    with tempfile.TemporaryDirectory() as cache:
        cold = run_hello(TC_CACHE_DIR=cache)
    rows = [
        ("hello.c --run, from an empty cache", cold),
        ("hello.c --run, warm", best_seconds(run_hello, 3)),
        ("self-compile, with libc, linked", best_seconds(lambda: bootstrap.rebuilt_by(compiler), 2)),
    ]
    print_table("Latency", ("", "seconds"), rows)


def scaling(shape: Callable[[int], str]) -> None:
    """The compiler's work as a source grows."""
    rows = []
    for lines in LINE_COUNTS:
        source = shape(lines)
        steps = bootstrap.installed().compiler.translate("a.c", texts={"a.c": source.encode()}).steps
        rows.append((lines, best_seconds(partial(to_assembly, source), 1), steps / lines))
    print_table(shape.__name__.replace("_", " ").capitalize(), ("lines", "seconds", "steps a line"), rows)


def programs() -> None:
    """Code size, with the part of libc that is used, and the instructions executed."""
    compiler, rows = bootstrap.installed().compiler, []
    for path in sorted(PROGRAMS.glob("*.c")):
        program = compile_program(path)
        rows.append((path.name, len(program.code), compiler.translate(str(path)).steps, run_program(program).steps))
    steps = compiler.translate(str(bootstrap.COMPILER_SOURCE)).steps
    rows.append(("cc.c, on itself", len(compiler.program.code), steps, steps))
    print_table("Programs", ("", "instructions", "steps to compile", "steps to run"), rows)


if __name__ == "__main__":
    latencies()
    scaling(many_functions)
    scaling(one_function)
    programs()
