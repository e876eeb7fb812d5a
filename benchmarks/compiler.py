"""The C compiler's speed, and the size and speed of its code. Sizes include the part of libc that is used."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.machine_commands import many_functions
from benchmarks.timing import best_seconds, print_table
from cc import bootstrap
from cc.api import compile_program, run_program, to_assembly

QUICK = True
TITLE = "The C compiler"
ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "benchmarks" / "programs"
LINE_COUNTS = (1_000, 10_000)


def one_function(lines: int) -> str:
    """A single function, with a new variable and a branch on every line."""
    body = "".join(f"int v{i + 1} = v{i} + v{i // 2}; if (v{i} > {i}) v{i + 1} ^= 3;\n" for i in range(lines))
    return f"int f(int v0) {{\n{body}return v{lines}; }}\n"


def self_compile() -> None:
    """The compiler's own build, on the machine."""
    seconds = best_seconds(partial(bootstrap.rebuilt_by, bootstrap.installed().compiler), 2)
    print(f"Compiling the compiler and libc on the machine, and linking them, takes {seconds:.2f} s.")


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
    self_compile()
    scaling(many_functions)
    scaling(one_function)
    programs()
