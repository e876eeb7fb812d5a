"""Pseudocode read back as statements, judged by Python itself and by the rows that it was printed from."""

from random import Random
from textwrap import indent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensor_computer.discrete.machine import run
from tensor_computer.isa.calling import Argument, Signature
from tensor_computer.isa.opcodes import JUMPS, Op
from tensor_computer.statements.forms import Family
from tensor_computer.statements.loading import load_callees, load_library, load_routines
from tensor_computer.statements.routine import Routine
from tensor_computer.statements.sketch import read_sketch
from tensor_computer.statements.vocabulary import (
    ALL_OPERATIONS,
    FIELDS,
    FIRST_OPERAND,
    KIND,
    PAPER_OPERATIONS,
    TARGET,
    Vocabulary,
)
from train_harness.errors import UserError

ROUNDS = 150
WORDS = Signature((Argument("a"), Argument("b")))
ARRAY = Signature((Argument("v", True), Argument("k")))


def outcome(program, arguments, steps=3000):
    try:
        return run(program, *arguments, max_steps=steps)[:2]
    except UserError:
        return None


def inputs(signature, low=0):
    random = Random(0)
    for _ in range(25):
        array = [random.randint(low, 9) for _ in range(random.randint(1, 5))]
        yield [array if is_array else random.randint(low, 30) for _, is_array in signature.arguments]


def assert_agrees_with_python(text, vocabulary, python=None):
    program, scope = Routine("f", vocabulary, read_sketch(text + "\n", vocabulary).row).program, {}
    exec(python or text, scope)
    for arguments in inputs(vocabulary.signature):
        got = outcome(program, arguments)
        assert got == (scope["f"](*arguments), [value for value in arguments if isinstance(value, list)])


@pytest.mark.parametrize(
    "body",
    [
        "return ((a * b + 3) * a - (b << 2) ^ ~a) * -b + 2 * 3 + a ** 2",
        "while b: a, b = b, a % b\n return a",
        "n = 0\n while a // 3 > n * 2 and not a == b: n += 1\n return n",
        "if 3 < a <= b or a > 25: return a or b\n elif not b: return -1\n else: return a and b",
        "return max(a, b, 7) - min(a, 9) + abs(a - b) + (a >= b) + (a if a != b else 0)",
        "x = y = 1\n for i in range(a, b, 3): x += i\n for i in range(a, 0, -2): y += i\n return x * y",
        "x: int = 0\n for i in range(a, b, -1): x = 2 * x % 99 + i\n for j in range(a + 1): x += j\n return x",
        "'''Why?'''\n while True:\n  a += 7  # ?\n  if a > b: return a",
        "i = s = 0\n for i in range(a): a -= 1; s += i; i += 2\n for b in range(b, b + s % 3): pass\n return i + b",
        "c = a + 1; d = c * b; e = d - c; g = e * e; h = g + d; i = h ^ e; j = i + 1; m = j * 2\n return m",
    ],
)
def test_programs_on_words(body):
    assert_agrees_with_python(f"def f(a, b):\n {body}", Vocabulary(WORDS, ALL_OPERATIONS))


@pytest.mark.parametrize(
    "body",
    [
        "s = 0\n for x in v: s = s * 3 + x\n for x in reversed(v): s ^= x + s\n return s + v[-1]",
        "for i, x in enumerate(v):\n  if x == k: return i\n return -1",
        "for i in range(len(v)):\n  while i and v[i-1] > v[i]:\n   v[i], v[i-1] = v[i-1], v[i]\n   k += 1\n return k",
        "for i in range(len(v)): v[i] += max(k, 5) * abs(i - 2)\n v[0] = 7\n return len(v) == 2",
    ],
)
@pytest.mark.parametrize("operations", [ALL_OPERATIONS, PAPER_OPERATIONS])
def test_programs_on_arrays(body, operations):
    assert_agrees_with_python(f"def f(v, k):\n {body}", Vocabulary(ARRAY, operations))


POP = "def pop(v):\n v[0] += 1\n return v[0] % len(v)\n"


@pytest.mark.parametrize(
    "body",
    [
        "a, b = pop(v), pop(v)\n return a * 100 + b",
        "a, b = v[0], pop(v)\n return a * 100 + b",
        "for i in range(0, v[0], 2): v[0] = 0; k += 1\n return k",
        "for i in range(0, pop(v) + 5, 2): k += i\n return k",
        "for i in range(0, 19, v[-1] + 1): v[-1] += 1; k += i\n return k",
        "while pop(v) > 0: k += 1\n return k",
    ],
)
def test_arrays_are_read_and_changed_in_pythons_order(body):
    text, vocabulary = f"def f(v, k):\n {body}\n", Vocabulary(ARRAY, ALL_OPERATIONS, library=tuple(load_routines(POP)))
    assert_agrees_with_python(text, vocabulary, POP + text)


@pytest.mark.parametrize("line", ["v[pop(v)] += 1", "v[0] = 0 < pop(v) < 3", "v[0] = pop(v) > v[0]"])
def test_a_change_that_would_come_twice_or_out_of_turn_is_refused(line):
    with pytest.raises(UserError, match="line 5: pop changes an array"):
        load_routines(f"{POP}def f(v):\n {line}\n")
    assert load_routines(f"def pop(v):\n return v[0]\ndef f(v):\n {line}\n")


def test_a_call_to_itself_may_come_out_of_turn_unless_the_routine_stores():
    text = "def f(v):\n if len(v) < 2: return v[0]\n {}\n return v[0] > f(v[1:])\n"
    assert load_routines(text.format("pass"))
    with pytest.raises(UserError, match="f changes an array"):
        load_routines(text.format("v[0] = 1"))


def random_routine(random, vocabulary, mask):
    operands = [*vocabulary.readable[:5] * 2, 0, 1, -1, 3, 2**31 - 1]
    shares = {Family.END: 15, Family.ELSE: 5, Family.FOR: 3, Family.RETURN: 2, Family.WHILE: 0.3, Family.CALL: 2}
    kinds = random.choices(range(len(vocabulary.forms)), [shares.get(form.family, 1) for form in vocabulary.forms], k=9)
    slots = [[kind, random.choice(vocabulary.writable[:4]), *random.choices(operands, k=4)] for kind in kinds]
    for slot in slots:
        if vocabulary.forms[slot[KIND]].family == Family.WHILE:  # search keeps no loop that tests only constants
            slot[FIRST_OPERAND + random.randrange(2)] = random.choice(vocabulary.readable[:5])
    return Routine("f", vocabulary, np.array(slots), mask)


@pytest.mark.parametrize("signature", [WORDS, ARRAY])
def test_what_is_printed_reads_back(signature):
    library = load_routines("def bump(v, k):\n v[0] += k\n return v[0] + len(v)")
    random, vocabulary, compared = Random(0), Vocabulary(signature, ALL_OPERATIONS, library=tuple(library)), 0
    for mask in (None, 0xFF) * ROUNDS:
        printed = random_routine(random, vocabulary, mask)
        read = Routine("f", vocabulary, read_sketch(printed.pseudocode, vocabulary, mask).row, mask)
        for arguments in inputs(signature, -3):
            if (wanted := outcome(printed.program, arguments, 500)) is not None:
                assert outcome(read.program, arguments) == wanted, printed.pseudocode
                compared += 1
    assert compared > 10 * ROUNDS


@pytest.mark.parametrize(
    "body",
    [
        "return 3 * k + v[0] - 12",
        "return trunc_div((k - (v[1] - k)) * -k, trunc_rem(k, 7))",
        "return ((k >>> 3) ^ (k + 1) ^ 0x5a) & ~k",
        "result = 0\nfor i in range(len(v)):\n    result += v[i]\nreturn result",
        "if v[0] < v[k]:\n    k += v[1]\nelif k > 3:\n    v[k] *= 2\nreturn k",
        "x = v[0]\nv[0] = k\nreturn x + 1",
        "x = k * k\nreturn x * x",
    ],
)
def test_printed_programs_read_as_they_were_written(body):
    text, vocabulary = "def f(v, k):\n" + indent(body, "    "), Vocabulary(ARRAY, ALL_OPERATIONS)
    assert Routine("f", vocabulary, read_sketch(text, vocabulary).row).pseudocode == text


def test_a_for_that_is_not_pythons_is_printed_as_a_while():
    vocabulary = Vocabulary(WORDS)
    a, b, result = vocabulary.readable[:3]
    routine = Routine("f", vocabulary, vocabulary.row(("for_up", result, a, b), ("ADD", b, b, -1)))
    lines = ["result = a", "while result < b:", "b -= 1", "result += 1", "return result"]
    assert [line.strip() for line in routine.pseudocode.splitlines()[1:]] == lines


def test_columns_and_tasks_named_like_functions_do_not_hide_them():
    vocabulary = Vocabulary(Signature((Argument("len", True), Argument("max"), Argument("min"))), ALL_OPERATIONS)
    row = read_sketch("def f(v, a, b):\n return abs(max(a, b)) + len(v)", vocabulary).row
    routine, scope = Routine("abs", vocabulary, row), {}
    exec(routine.pseudocode, scope)
    assert routine.pseudocode.startswith("def abs_(len_, max_, min):")
    assert scope["abs_"]([0, 0], -9, -5) == run(routine.program, [0, 0], -9, -5).result == 7


def test_a_result_is_computed_where_it_is_returned():
    vocabulary = Vocabulary(WORDS)
    a, b, result = vocabulary.readable[:3]
    program = Routine("f", vocabulary, vocabulary.row(("MUL", result, a, b), ("ADD", result, result, a))).program
    assert [line.op for line in program.code] == [Op.MUL, Op.ADD, Op.HALT]
    assert run(program, 3, 5).result == 18


def test_no_jump_leads_to_a_jump_and_no_code_is_unreachable():
    text = "while a < b:\n if a & 1:\n  return a\n elif b & 1:\n  a += 3\n else:\n  b -= 1\nreturn b"
    vocabulary = Vocabulary(WORDS)
    code = Routine("f", vocabulary, read_sketch(text, vocabulary).row).program.code
    targets = {line.imm for line in code if line.op in JUMPS}
    assert all(code[target].op != Op.JMP for target in targets)
    assert all(at + 1 in targets for at, line in enumerate(code) if line.op == Op.JMP)


def test_holes():
    vocabulary = Vocabulary(WORDS)
    row, holes, _ = read_sketch("x = a ? b\n?\nif x ? 3:\n    x >>>= ?\nreturn x", vocabulary)
    families = [vocabulary.forms[kind].family for kind in row[:, KIND]]
    assert families == [Family.COMPUTE, Family.EMPTY, Family.IF, Family.COMPUTE, Family.END]
    assert holes == ((0, KIND), *((1, field) for field in range(FIELDS)), (2, KIND), (3, FIRST_OPERAND + 1))
    assert (row[3, KIND], row[3, TARGET]) == (vocabulary.kinds["SHR"], vocabulary.result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ny = (\n", "line 2: .*never closed"),
        ("total = a\nreturn totl + 1", "line 2: nothing is ever assigned to totl. Did you mean total"),
        ("x = a\nreturn x * b", "line 2: this needs MUL"),
        ("x = 1.5\nreturn x", "line 1: every number must be an integer"),
        ("while a:\n break\nreturn a", "line 2: the machine has no break"),
        ("x = a\ny = b", "line 2: the routine must end by returning"),
        ("x = a[0]\nreturn x", "line 1: the machine has no such expression"),
        ("x = gcd(a, b)\nreturn x", "line 1: there is no routine gcd"),
        ("for x in a: pass\nreturn a", "line 1: a for loop runs over"),
        ("def f(a):\n return a", "line 1: f takes 1 arg"),
        ("c=d=e=f=g=h=i=a\nreturn c+d+e+f+g+h+i", "line 1: this needs more than the 6 registers"),
        ("x = a\nreturn " + "-" * 900 + "a", "nested too deeply"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        read_sketch(text, Vocabulary(WORDS, (Op.ADD, Op.SUB)))


EXPRESSIONS = st.recursive(
    st.sampled_from(["v", "k", "x", "?", "1", "-1", "None", "()", "len(v)", "'a'", "..."]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["({}?{})", "{}[{}]", "v[{}:{}]", "max({},{})", "({},{})", "({}<{})", "range({},{})", "({} or {})"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
LINES = st.sampled_from(["{}={}", "x={}#{}", "{}+={}", "if {}:x={}", "while {}:{}", "for {} in {}:?", "return {};{}"])


@settings(max_examples=300)
@given(st.builds(str.format, LINES, EXPRESSIONS, EXPRESSIONS))
def test_any_text_is_read_or_refused(line):
    vocabulary = Vocabulary(ARRAY)
    try:
        text = Routine("f", vocabulary, read_sketch(f"x = k\n{line}\nreturn x", vocabulary).row).pseudocode
    except UserError as error:
        text = str(error)
    assert text.startswith(("def f(v, k):", "<text>, line 2"))


TOTAL = "def total(v):\n s = 0\n for x in v: s += square(x)\n return s\ndef square(x):\n return x * x\n"
CALLER = "def f(v, k):\n x = k + 1\n return total(v) + total(v[1:]) * k + x\n"


def test_a_sketch_brings_its_own_routines():
    library = load_callees(TOTAL + CALLER)
    assert [f"{routine.name}{routine.signature}" for routine in library] == ["total(v[]) -> result"]
    assert_agrees_with_python(TOTAL + CALLER, Vocabulary(ARRAY, library=tuple(library)))


ASSEMBLY = """.array "v"\n.result "s"
total:  CMP R5, R1      ; R4 and R5 start at 0, and the caller keeps its own values in them
        JGE done
        RAM_LOAD R6, R0
        MUL R6, R6, R6
        ADD R4, R4, R6
        ADD R0, R0, 4
        ADD R5, R5, 1
        JMP total
done:   MOV R0, R4
"""


@pytest.mark.parametrize("ending", ["", "HALT", "RET", "learned"])
def test_assembly_joins_the_library(tmp_path, ending):
    vocabulary = Vocabulary(Signature(ARRAY.arguments[:1]), library=tuple(load_callees(TOTAL)))
    learned = Routine("total", vocabulary, read_sketch(TOTAL, vocabulary).row).assembly
    (tmp_path / "program.asm").write_text(learned if ending == "learned" else ASSEMBLY + ending)
    library = load_library([tmp_path / "program.asm"])
    assert_agrees_with_python(CALLER, Vocabulary(ARRAY, library=tuple(library)), TOTAL + CALLER)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.asm", "ADD R0, R0, R1", "needs a signature"),
        ("a.asm", '.argument "x"\nJMP R0', "cannot hold `JMP R0`"),
        ("a.asm", '.argument "x"\nPUSH R0\nHALT', "could not return"),
        ("a.txt", "def g(x):\n return h(x)\ndef h(x):\n return g(x)", "line 1: g is called by a routine that it calls"),
        ("a.txt", "def g(x):\n return x + ?", "line 1: g has a hole"),
        ("a.py", "def task(x):\n return x", "another routine named task"),
    ],
)
def test_routines_that_cannot_join(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        load_library([tmp_path / name], taken=["task"])


def test_a_routine_calls_earlier_ones():
    (caller,) = load_routines(CALLER, load_routines(TOTAL))
    assert caller.signature == ARRAY
