"""Valid programs do what they do under gcc -m32."""

import itertools
import random
from pathlib import Path

import pytest

from benchmarks import csmith
from benchmarks.compiler import PROGRAMS, many_functions, one_function
from cc.api import compile_program, run_program
from cc.bootstrap import installed
from tensor_computer.discrete.devices.folders import MemoryFiles

HERE = Path(__file__).parent
STDIN = b" 12 a line of some length\nno end"

TYPES = ["_Bool", "char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long"]
TYPES += ["unsigned long long"]
OPERATORS = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
EDGES = [sign * 2**bits + step for bits in (0, 3, 7, 8, 15, 16, 31, 32, 63) for sign in (1, -1) for step in (-1, 0, 1)]


def lines(status, output):
    return status, output.decode(errors="replace").splitlines()


@pytest.fixture
def agrees(under_gcc, tmp_path):
    def check(*sources):
        paths = [tmp_path / f"{i}.c" if isinstance(each, str) else each for i, each in enumerate(sources)]
        for path, source in zip(paths, sources, strict=True):
            if isinstance(source, str):
                path.write_text(source)
        outcome = run_program(compile_program(*paths), stdin=STDIN, files=MemoryFiles(), max_steps=10**9)
        assert outcome.output
        assert lines(outcome.status, outcome.output) == lines(*under_gcc(*paths, stdin=STDIN))

    return check


@pytest.mark.parametrize("path", sorted(HERE.glob("cases/*.c")), ids=lambda path: path.stem)
def test_what_other_compilers_got_wrong(path):
    assert run_program(compile_program(path))[:2] == (0, path.with_suffix(".expected").read_bytes())


@pytest.mark.parametrize(
    "path", [*sorted(HERE.glob("programs/*.c")), *sorted(PROGRAMS.glob("*.c"))], ids=lambda path: path.stem
)
def test_program(path, agrees):
    agrees(path)


@pytest.mark.parametrize("operator", OPERATORS)
def test_operator_on_every_pair_of_types_folded_and_not(operator, agrees):
    generator, body = random.Random(operator), []
    for left, right in itertools.product(TYPES, repeat=2):
        x, y = (generator.choice([*EDGES, generator.getrandbits(64)]) % 2**64 for _ in "xy")
        if operator in ("<<", ">>"):
            y %= 64 if "long" in left else 32
        elif operator in ("/", "%") and y % 256 in (0, 255):
            y ^= 2
        a, b = f"({left}){x}u", f"({right}){y}u"
        forms = [f"{p} {operator} {q}" for p in ("a", a) for q in ("b", b)]
        forms += [f"(a {operator} b) ? 3 : 4", f"sizeof(a {operator} b)", "-a", "~b", "!a", "a ? a : b"]
        forms += [f"a {operator}= b", "a++", "--b"] * (OPERATORS.index(operator) < OPERATORS.index("<"))
        body.append(f"{{ {left} a = {a}; {right} b = {b}; {' '.join(f'show({form});' for form in forms)} }}")
    show = 'int printf(const char *, ...); void show(long long x) { printf("%lld\\n", x); }'
    agrees("\n".join([show, "int main(void) {", *body, "}"]))


def test_division_and_shifts_of_64_bits(agrees):
    agrees("""
    #include <stdio.h>
    unsigned long long state = 1;
    unsigned long long draw(void) {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (state >> 20 & 3 ? state : -(state >> 40 & 3)) >> (state >> 58) << (state >> 30 & 16);
    }
    int main(void) {
        unsigned long long hash = 0;
        for (int i = 0; i < 50000; i++) {
            unsigned long long x = draw(), y = draw();
            long long a = x, b = i & 1 ? y : -y;
            if (y && b != -1) hash = (((hash * 31 + x / y) * 31 + x % y) * 31 + a / b) * 31 + a % b;
            hash = ((hash * 31 + (x << i % 64)) * 31 + (x >> i % 64)) * 31 + (a >> i % 64);
        }
        printf("%llx\\n", hash);
    }""")


def test_static_and_extern_across_files(agrees):
    shared = "inline int square(int x) { return x * x; } static int own(void); extern int total, table[];"
    agrees(
        f"""{shared} int printf(const char *, ...), other(void); static int count = 1; int total;
        static int own(void) {{ static int calls; return count + ++calls; }}
        int main(void) {{ int a = other(); printf("%d %d %d %d %s", a, own(), total, square(table[1]), "one"); }}""",
        f"""{shared} extern int square(int); static int count = 20; int table[] = {{3, 4}};
        static int own(void) {{ static int calls = 5; return count + calls + *"two"; }}
        int other(void) {{ total = square(3); return own(); }}""",
    )


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_csmith(seed, system_program, tmp_path):
    system_program("csmith")
    assert csmith.verdict(seed, tmp_path) == csmith.SAME


@pytest.mark.parametrize(
    "shape",
    [
        many_functions,
        one_function,
        lambda lines: "".join(f"#line {i}\nint v{i};\n" for i in range(lines // 2)),
        lambda lines: (
            "union { int a[1]; } t[] = {" + "".join(f"[{lines - i}].a[0] = 1,\n" for i in range(lines)) + "};"
        ),
    ],
    ids=["functions", "one function", "#line", "unions"],
)
def test_the_compiler_s_work_is_linear_up_to_10_000_lines(shape):
    small, large = (
        installed().compiler.translate("a.c", texts={"a.c": shape(n).encode()}).steps for n in (1000, 10_000)
    )
    assert large < 11 * small
