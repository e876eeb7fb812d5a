"""Assembling, running, compiling, proving and exporting, from the command line and from Python."""

from random import Random

from benchmarks.processes import Job, floor, print_costs, python

QUICK = True
TITLE = "The machine's commands"
LEARNED = "{root}/benchmarks/native_programs"
LOAD = "from tensor_computer.isa.files import load_program"
SIEVE = """\
import sys
n = int(sys.argv[1])
marked, primes = bytearray(n), 0
for i in range(2, n):
    if not marked[i]:
        primes += 1
        for j in range(2 * i, n, i):
            marked[j] = 1
"""
SUM = "int f(int *v, int n) { int sum = 0; while (n--) sum += v[n]; return sum; }"


def assembly(lines: int) -> str:
    """Random arithmetic, with a label and a jump to it on every tenth line."""
    random, operations = Random(0), ("ADD", "SUB", "XOR", "MUL", "SHL")
    return "".join(
        f"{random.choice(operations)} R{random.randrange(12)}, R{random.randrange(12)}, #{random.randrange(999)}\n"
        if line % 10
        else f"JEQ at{line}\nat{line}:\n"
        for line in range(lines)
    )


def many_functions(lines: int) -> str:
    """Functions of five lines, each with a type, a macro and an object of its own."""
    template = """#define LIMIT{i} ({i} % 7 + 2)
        struct Pair{i} {{ int a, b; }} pair{i} = {{{i}, 1}};
        int f{i}(int x) {{
            for (int k = 0; k < LIMIT{i}; k++) x = x * 3 + pair{i}.a;
            return x; }}\n"""
    return "".join(template.format(i=i) for i in range(lines // 5))


def c_program(lines: int) -> str:
    """Those functions, and a `main` that calls each."""
    calls = "".join(f"x = f{i}(x);" for i in range(lines // 5))
    return f"{many_functions(lines)}int main(int x, char **names) {{ {calls} return x == 12345; }}\n"


def sums(rows: int) -> str:
    """Arrays and their sums, as JSON Lines."""
    random = Random(0)
    arrays = ([random.randint(-99, 99) for _ in range(random.randint(1, 12))] for _ in range(rows))
    return "".join(f'{{"args": [{values}], "result": {sum(values)}}}\n' for values in arrays)


NUMBA, CPYTHON, GCC = floor("numba"), ("CPython", "python sieve.py {n}"), ("gcc -O2", "gcc -O2 -fwrapv {n}.c")
JOBS = (
    *(Job(f"`{name} --help`", f"{name} --help", *floor()) for name in ("tc-train", "tc-analyze", "tc-vm", "tc-cc")),
    Job("`tc-vm asm`", "tc-vm asm {n}.asm", *floor(), 1000, "lines", {"{n}.asm": assembly}),
    Job("`tc-vm disasm`", "tc-vm disasm {n}.bin", *floor(), 1000, "lines"),
    Job(
        "`tc-vm run`, a sieve",
        "tc-vm run {root}/examples/sieve.asm --args [{n}]",
        *CPYTHON,
        400_000,
        "numbers",
        {"sieve.py": lambda _: SIEVE},
    ),
    Job(
        "`tc-vm run --native`",
        "tc-vm run {root}/examples/sieve.asm --native --args [{n}]",
        *CPYTHON,
        400_000,
        "numbers",
    ),
    Job(
        "`tc-vm run --examples`",
        f"tc-vm run {LEARNED}/sum_array.asm --examples {{n}}.jsonl",
        *NUMBA,
        2000,
        "rows",
        {"{n}.jsonl": sums},
    ),
    Job("`tc-vm debug`, to its prompt", "tc-vm debug {n}.asm", *NUMBA, 1000, "lines"),
    Job("`tc-cc`", "tc-cc {n}.c -o c{n}.bin", *GCC, 200, "lines", {"{n}.c": c_program}),
    Job("`tc-cc --run`", "tc-cc {n}.c --run", *GCC, 200, "lines"),
    Job("`tc-vm export`", "tc-vm export c{n}.bin -o exported.o", *GCC, 200, "lines of C"),
    Job("`tc-cc --function`", "tc-cc sum.c --function f", *NUMBA, files={"sum.c": lambda _: SUM}),
    Job(
        "`tc-vm verify`",
        f"tc-vm verify {LEARNED}/sum_array.asm sum.bin --array-bound {{n}}",
        *floor("numba", "z3"),
        3,
        "elements",
    ),
    Job(
        "`Machine`, a sieve",
        python(
            LOAD,
            "from tensor_computer.discrete.machine import Machine",
            "Machine(load_program('{root}/examples/sieve.asm'), [{n}]).run()",
        ),
        *CPYTHON,
        400_000,
        "numbers",
    ),
    Job(
        "`Batch`",
        python(
            LOAD,
            "from tensor_computer.discrete.batch import Batch",
            f"Batch([[[i, 3, -i]] for i in range({{n}})]).run(load_program('{LEARNED}/bubble_sort.asm'), 1000)",
        ),
        *NUMBA,
        20_000,
        "sorts",
    ),
    Job(
        "`NativeFunction`",
        python(
            LOAD,
            "from tensor_computer.native.function import NativeFunction",
            "import numpy",
            f"NativeFunction(load_program('{LEARNED}/remainder.asm'))(numpy.arange({{n}}, dtype='i4'))",
        ),
        "NumPy",
        python("import numpy", "numpy.arange({n}, dtype='i4') % 5"),
        1_000_000,
        "rows",
    ),
    Job(
        "`compile_program`",
        python("from cc.api import compile_program", "import pathlib", "compile_program(pathlib.Path('{n}.c'))"),
        *GCC,
        200,
        "lines",
    ),
)

if __name__ == "__main__":
    print_costs("Whole processes", JOBS)
