"""Exported programs beside gcc and tcc on the same algorithms. The exports keep every bounds, alignment and stack
check, and the baselines have none.

python -m benchmarks.native_code [learned] [compiled] [exporting]
"""

import ctypes
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_seconds, print_table
from cc.api import compile_program
from cc.bootstrap import installed
from tensor_computer.isa.files import load_program, save_program
from tensor_computer.native.export import Export
from tensor_computer.native.function import NativeFunction

QUICK = True
TITLE = "Host code"
PROGRAMS = Path(__file__).with_name("native_programs")
BASELINES = {"gcc": ["gcc", "-O2"], "tcc": ["tcc"]}
LENGTHS = {"bubble_sort": (100, 3000), "sum_array": (100, 1_000_000), "largest": (100, 1_000_000)}
WORK = 5_000_000  # elements, or comparisons, in one timing
ROWS = 1_000_000

# Calls an export, or the same algorithm in C, on fresh copies of an array. Every side gets the same loop from gcc.
DRIVER = """
#include <string.h>
int drive(void *function, int is_export, int *values, int *copy, int n, int calls) {
    int result = 0;
    for (int call = 0; call < calls; call++) {
        int *given = copy ? memcpy(copy, values, n * sizeof(int)) : values;
        if (!is_export) result = ((int (*)(int *, int))function)(given, n);
        else if (((int (*)(int *, int, int *))function)(given, n, &result)) return -1;
    }
    return copy ? copy[n / 2] : result;
}
"""


def library(compiler: Sequence[str], source: Path, name: str) -> Any:
    """A C source or an object file, built into a shared library and loaded."""
    subprocess.run([*compiler, "-shared", "-fPIC", source, "-o", name], check=True)
    return ctypes.CDLL(str(Path(name).resolve()))


def race(name: str, sides: Sequence[Callable[[], Any]], calls: int = 1) -> list[Any]:
    """A row of microseconds for the export, gcc and tcc, which must agree, and then the ratios."""
    first, *others = (side() for side in sides)
    if not all(np.array_equal(first, other) for other in others):
        raise AssertionError(f"{name}: the results differ")
    ours, gcc, tcc = (1e6 * best_seconds(side) / calls for side in sides)
    return [name, ours, gcc, tcc, ours / gcc, tcc / ours]


def print_races(title: str, rows: list[list[Any]]) -> None:
    """The rows, and the geometric means of their ratios."""
    means = [math.prod(row[column] for row in rows) ** (1 / len(rows)) for column in (-2, -1)]
    header = ["program", "export, µs", "gcc -O2, µs", "tcc, µs", "export / gcc", "tcc / export"]
    print_table(title, header, [*rows, ["geometric mean", "", "", "", *means]])


def learned() -> None:
    """Learned programs as object files, and one as a NumPy function."""
    Path("driver.c").write_text(DRIVER, encoding="ascii")
    drive = library(BASELINES["gcc"], Path("driver.c"), "driver.so").drive
    others = [library(command, PROGRAMS / "learned.c", f"{name}.so") for name, command in BASELINES.items()]
    words, rows = np.random.default_rng(0).integers(-(2**31), 2**31, ROWS, np.int32), []
    for name, lengths in LENGTHS.items():
        Path("export.o").write_bytes(Export(load_program(PROGRAMS / f"{name}.asm"), name).object_file())
        functions = [library(["gcc"], Path("export.o"), f"{name}.so")[f"tc_{name}"], *(each[name] for each in others)]
        for n in lengths:
            sorts, copy = name == "bubble_sort", np.empty(n, np.int32)
            calls = max(1, WORK // (n * n if sorts else n))
            arguments = (words.ctypes, copy.ctypes if sorts else None, n, calls)
            sides = [partial(drive, each, each is functions[0], *arguments) for each in functions]
            rows.append(race(f"{name}, {n:,} words", sides, calls))

    def remainders(baseline: Any) -> Any:
        results = np.empty(ROWS, np.int32)
        baseline.remainders(words.ctypes, ROWS, results.ctypes)
        return results

    ours = partial(NativeFunction(load_program(PROGRAMS / "remainder.asm")), words)
    rows.append(race(f"x % 5 from NumPy, {ROWS:,} rows", [ours, *(partial(remainders, each) for each in others)]))
    print_races("Learned programs", rows)


def compiled() -> None:
    """C programs, compiled for the machine and exported as executables. Times include starting the process."""
    rows = []
    for source in [
        *sorted(set(PROGRAMS.glob("*.c")) - {PROGRAMS / "learned.c"}),
        PROGRAMS.parent / "programs/sha256.c",
    ]:
        Path("export").write_bytes(Export(compile_program(source)).executable())
        Path("export").chmod(0o700)
        for name, command in BASELINES.items():
            subprocess.run([*command, source, "-o", name], check=True)
        sides = [partial(subprocess.check_output, [f"./{name}"]) for name in ("export", *BASELINES)]
        rows.append(race(source.stem, sides))
    print_races("Compiled programs", rows)


def exporting() -> None:
    """The whole export command, on a learned program and on the C compiler."""
    compiler, rows = installed().compiler, []
    save_program(compiler.program, "compiler.bin")
    for path in (PROGRAMS / "bubble_sort.asm", Path("compiler.bin")):
        command = [sys.executable, "-m", "tensor_computer", "export", str(path), "-o", path.stem]
        start = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(PROGRAMS.parents[1])})
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        rows.append([path.stem, len(load_program(path).code), seconds, peak / 1024])
    print_table("Exporting an executable", ["program", "instructions", "seconds", "MiB, at most"], rows)
    source = str(PROGRAMS.parents[1] / "cc/compiler/cc.c")
    os.environ["TC_FILES"] = "/"  # the source and the cached header may share no other folder
    command = ["./compiler", *(f"-I{folder}" for folder in compiler.include_folders), source]
    if subprocess.check_output(command) != compiler.translate(source).output:
        raise AssertionError("the exported compiler's output differs from the machine's")
    sides: dict[str, Callable[[], object]] = {
        "exported": partial(subprocess.check_output, command),
        "on the machine": partial(compiler.translate, source),
    }
    times = [[name, best_seconds(side, repeats=3)] for name, side in sides.items()]
    print_table("The compiler compiling itself, with the same output", ["compiler", "seconds"], times)


def main() -> None:
    """Run the parts that are named, or all of them, in a temporary folder."""
    if missing := [name for name in BASELINES if not shutil.which(name)]:
        print(f"Skipped: needs {' and '.join(missing)}.")
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (exporting, learned, compiled):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()


if __name__ == "__main__":
    main()
